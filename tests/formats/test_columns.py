"""Which column is judged: settled once, said aloud, and stored with the results."""

import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
from helpers import write
from pyarrow import parquet

from groundnli import GroundnliError, read_examples
from groundnli.claims.overlap import words_in
from groundnli.formats.examples import ExampleFile
from groundnli.formats.results import read_results
from groundnli.formats.sources import input_of


def table(folder, *records):
    return write(folder / "in.jsonl", *map(json.dumps, records))


@pytest.mark.parametrize(
    ("record", "question"),
    [
        ({"question": "Why?", "answer": "reference", "prediction": "judged"}, "Why?"),
        ({"text": "Why?", "answer": "judged"}, "Why?"),
        ({"text": "Describe it.", "answer": "reference", "prediction": "judged"}, "Describe it."),
        ({"prompt": "Why?", "text": "judged", "answer_id": "x"}, "Why?"),
        ({"query": "Why?", "response": "judged", "gt_answer": "reference"}, "Why?"),
        ({"prompt": "Why?", "predict": "judged", "label": "reference"}, "Why?"),
        ({"claim": "judged", "caption": "other", "answer": "other"}, None),
        ({"hypothesis": "judged", "caption": "other"}, None),
        ({"caption": "judged", "negative_caption": "other", "comment": "blurred"}, None),
        ({"caption": "judged", "prediction": "entailment", "query": "dogs"}, None),
    ],
)
def test_a_known_layout_settles_the_claim(tmp_path, record, question):
    (example,) = read_examples(table(tmp_path, {"image": "a.jpg", **record}))
    assert example.claim == "judged"
    assert example.question == question


@pytest.mark.parametrize(
    "rivals",
    [
        {"caption": "A dog.", "text": "A cat."},
        {"answer": "A dog.", "response": "A cat."},
        {"answer": "2", "modelAnswer": "3"},
        {"text": "A dog.", "answer": "A cat."},
        {"caption": "A dog.", "blip_caption": "A cat."},
        {"caption_1": "A dog.", "caption_2": "A cat."},
        {"claim": "A dog.", "Claim": "A cat."},
        {"caption": "A dog.", "caption (2)": "A cat."},
        {"comment": "A dog.", "response": "A cat."},
        {"text": "Dogs in the photo:", "answer": "2"},
        {"chosen": "A dog.", "rejected": "A cat."},
        {"hypothesis": "A dog.", "sentence2": "A cat."},
    ],
)
def test_two_possible_claims_are_both_named_and_either_can_be_chosen(tmp_path, rivals):
    path = table(tmp_path, {"image": "a.jpg", **rivals})
    with pytest.raises(GroundnliError, match=re.escape('in "{}" or "{}"'.format(*rivals))):
        read_examples(path)
    for name, text in rivals.items():
        assert next(read_examples(path, columns={"claim": name})).claim == text


def test_a_key_that_rows_spell_differently_is_one_column(tmp_path):
    path = table(tmp_path, {"Response": "a"}, {"response": "b"})
    assert [example.claim for example in read_examples(path)] == ["a", "b"]


def test_a_title_above_a_header_of_unusual_names_is_skipped(tmp_path):
    path = write(tmp_path / "a.csv", "Run 3,", "filename,response", "a.jpg,photo")
    assert [(e.image_name, e.claim) for e in read_examples(path)] == [("a.jpg", "photo")]


def test_a_late_row_keeps_the_claims_column_and_may_bring_a_premise(tmp_path):
    late = {"response": "judged", "text": "other", "premise": "late"}
    *_, example = read_examples(table(tmp_path, *[{"response": "early"}] * 40, late))
    assert example.claim == "judged"
    assert example.premise == "late"


def test_every_shard_is_read_by_the_first_ones_columns(tmp_path):
    write(tmp_path / "0.jsonl")
    write(tmp_path / "1.jsonl", '{"response": "a"}')
    write(tmp_path / "2.jsonl", '{"caption": "other", "response": "b"}')
    assert [example.claim for example in read_examples(tmp_path)] == ["a", "b"]
    write(tmp_path / "3.jsonl", '{"caption": "other"}')
    with pytest.raises(GroundnliError, match=r'3\.jsonl has no column "response"'):
        list(read_examples(tmp_path))


@pytest.mark.parametrize(
    "command", [("check", "--input"), ("evaluate", "--data"), ("data", "stats")]
)
def test_the_mapping_is_printed_once(cli, word_judge, photos, command):
    write("in.csv", "file_name,answer,prediction,label", "red.png,red,blue,false")
    outcome = cli(*command, "in.csv", "--images", "photos")
    said = "Reading in.csv: claim=prediction, image=file_name, label=label; photos in photos."
    assert outcome.status == 0
    assert [line for line in outcome.err.splitlines() if "Reading" in line] == [said]


def test_the_mapping_of_a_table_with_no_claims_is_logged_too(tmp_path, caplog):
    caplog.set_level("INFO", "groundnli")
    list(ExampleFile(write(tmp_path / "a.csv", "sentence1", "A dog.")).read_sources())
    assert caplog.messages == [f"Reading {tmp_path / 'a.csv'}: premise=sentence1."]


@pytest.mark.parametrize("results", ["r.jsonl", "r.csv", "r.parquet"])
def test_results_store_the_mapping_that_their_input_is_read_by(cli, word_judge, results):
    write("in.csv", "premise,a=b&é,answer", "red,red,blue")
    cli("check", "--input", "in.csv", "--column", "claim=2", "--output", results)
    source = next(read_results(Path(results))).example.source
    assert input_of(source, Path(results)).settled == {"claim": "a=b&é", "premise": "premise"}


@pytest.mark.parametrize(
    "record",
    [
        {"answer": "judged then", "prediction": "judged now"},
        {"text": "judged then", "answer": "other"},
        {"answer": "other", "response": "judged then"},
        {"output": "other", "messages": [{"role": "assistant", "content": "judged then"}]},
    ],
)
def test_results_with_no_mapping_point_at_the_column_that_their_release_judged(tmp_path, record):
    source = {"format": 1, "input": table(tmp_path, record).name}
    (example,) = input_of(source, tmp_path / "r.jsonl").read()
    assert example.claim == "judged then"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["check", "--question", "a", "--question=b", "claim"], "--question"),
        (["check", "--input", "a", "--column", "image=a", "--column", "Image=b"], "Image="),
        (["filter", "r.jsonl", "--output", "a", "--output", "a"], "--output"),
        (["data", "stats", "a", "--images", "a", "--images", "b"], "--images"),
    ],
)
def test_an_option_of_one_value_cannot_be_given_twice(cli, arguments, named):
    assert cli(*arguments).fails_with(named, "twice", status=2)


def test_flags_and_claims_may_repeat(cli, word_judge):
    outcome = cli("check", "--json", "--json", "--premise", "--premise", "--", "--use", "--use")
    assert [record["claim"] for record in outcome.records] == ["--use", "--use"]


@pytest.mark.parametrize(
    ("premise", "column"),
    [(["a", "b"], "contexts"), (["a", "b"], "contexts.*"), ({"a": "b"}, "contexts")],
)
def test_a_premise_of_several_texts_is_never_read_in_part(tmp_path, premise, column):
    record, columns = {"contexts": premise, "captions": ["x", "y"]}, {"premise": column}
    first, second = read_examples(table(tmp_path, record), columns=columns)
    assert first.premise == second.premise
    assert words_in(first.premise) == ["a", "b"]


def test_paths_through_the_claims_list_give_each_claim_its_own_values(tmp_path):
    items = [{"q": f"q{n}", "a": f"a{n}", "on": f"p{n}", "n": n} for n in (1, 2)]
    del items[0]["q"]
    columns = {"claim": "qa.*.a", "question": "qa.*.q", "premise": "qa.*.on", "id": "qa.*.n"}
    examples = read_examples(table(tmp_path, {"qa": items}), columns=columns)
    assert [(e.id, e.claim, e.question, e.premise) for e in examples] == [
        ("1", "a1", None, "p1"),
        ("2", "a2", "q2", "p2"),
    ]


def test_a_list_of_questions_goes_with_a_list_of_answers_only_if_as_long(tmp_path):
    records = [{"question": ["q1", "q2"], "answer": own} for own in (["a1", "a2"], ["a3"])]
    first, second, third = read_examples(table(tmp_path, *records))
    assert [first.question, second.question] == ["q1", "q2"]
    assert "several questions" in third.problem


def test_a_long_question_is_read_whole_up_to_its_limit(cli, word_judge):
    asked = [
        {"question": "Why? " + "x" * n, "premise": "red", "claim": "red"} for n in (9000, 10**6)
    ]
    short, long = cli("check", "--input", table(Path(), *asked), "--json").records
    assert short["question"] == asked[0]["question"]
    assert long["error"] == "the question has 1,000,005 characters; the limit is 200,000"


@pytest.mark.parametrize("claim", ["'=1+1", "'-ish red", "'@home", "=1+1", "''=x"])
def test_an_apostrophe_in_a_users_csv_is_text(tmp_path, claim):
    (example,) = read_examples(write(tmp_path / "a.csv", "id,claim", f"1,{claim}"))
    assert example.claim == claim


@pytest.mark.parametrize("claim", ["=1+1", "-ish red", "'=1+1", "'tis red"])
def test_csv_results_give_back_the_claim(cli, word_judge, claim):
    cli("check", "--premise", "red", "--output", "r.csv", "--", claim)
    assert next(read_results(Path("r.csv"))).example.claim == claim
    assert next(read_examples("r.csv")).claim == claim


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="this pyarrow has no JSON type")
def test_parquets_json_columns_are_decoded(tmp_path):
    turns = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Café."}]
    each = pa.array(map(json.dumps, turns), pa.json_())
    columns = {
        "messages": pa.ListArray.from_arrays([0, 2], each),
        "premise": pa.array([json.dumps('A "café".')], pa.json_()),
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    (example,) = ExampleFile(tmp_path / "a.parquet").read()
    assert example.claim == "Café."
    assert example.question == "Why?"
    assert example.premise == 'A "café".'
