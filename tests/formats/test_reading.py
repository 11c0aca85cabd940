import csv
import gzip
import json

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from groundnli import GroundnliError, read_examples
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.formats.examples import ExampleFile

CLEAN = [("007", "NA", "a.jpg", "entailment"), ("8", "A café, shut.", "b.jpg", None)]
OBJECTS = [
    {"id": "007", "claim": "NA", "image": "a.jpg", "label": "entailment"},
    {"id": 8, "claim": "A café, shut.", "image": "b.jpg", "label": -1},
]
ROWS = '007,NA,a.jpg,entailment\n8,"A café, shut.",b.jpg,-\n'
CSV = "id,claim,image,label\n" + ROWS
BARE = "id\tclaim\timage\tlabel\n007\tNA\ta.jpg\tentailment\n8\tA café, shut.\tb.jpg\t\n"
SAVED_AS = {
    "plain.csv": CSV,
    "bom-crlf.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": BARE.replace("\t", ";"),
    "tabs.csv": BARE,
    "bare.tsv": BARE,
    "commas.tsv": CSV,
    "title.csv": "Claims to check,,,\nText\n\n" + CSV,
    "blank-rows.csv": "\n" + CSV.replace("\n", "\n,,,\n\n"),
    "UPPER.CSV": " Pair ID , HYPOTHESIS,File_Name, Gold Label\n" + ROWS.replace("ent", "Ent", 1),
    "all-quoted.tsv": '"' + BARE.replace("\t", '"\t"').replace("\n", '"\n"')[:-1],
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "list.json": "\ufeff" + json.dumps(OBJECTS, indent=2, ensure_ascii=False),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "list.jsonl": json.dumps(OBJECTS),
}


def essentials(path):
    return [(e.id, e.claim, e.image_name, e.label) for e in read_examples(path)]


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(SAVED_AS[name].encode()))
    assert essentials(tmp_path / name) == essentials(tmp_path / f"{name}.gz") == CLEAN


def test_quotation_marks_in_an_unquoted_tsv_are_text(tmp_path):
    claims = ['"Stop', "plain", 'go"', '"Open" says the sign', '"Whole"', 'a 5" nail']
    path = write(tmp_path / "a.tsv", "id\tclaim", *(f"1\t{claim}" for claim in claims))
    assert [example.claim for example in read_examples(path)] == claims


@given(
    st.lists(st.text('ab ,;"\t\n', min_size=1).map(str.strip).filter(bool), min_size=1),
    st.sampled_from(",;"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, claims, delimiter):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "claim"), *enumerate(claims)])
    assert [example.claim for example in read_examples(path)] == claims


@pytest.mark.parametrize("claims", [['a "sign"', "b"], ["two\nlines", 'a "sign"'], ["a\ttab"]])
def test_a_spreadsheets_quoted_tsv_is_unquoted(tmp_path, claims):
    with (tmp_path / "a.tsv").open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows([("id", "claim"), *enumerate(claims)])
    assert [example.claim for example in read_examples(tmp_path / "a.tsv")] == claims


def test_a_broken_row_costs_only_itself(tmp_path):
    path = write(tmp_path / "a.csv", "id,claim", '1,"open', "2,fine", "3,one,two", '4,"a, b"')
    rows = list(read_examples(path))
    assert [row.origin[-5:] for row in rows if row.problem] == ["row 2", "row 4"]
    assert [row.claim for row in rows if not row.problem] == ["fine", "a, b"]

    path = write(tmp_path / "a.jsonl", "{oops", '{"claim": "fine"}', "3", '{"claim": {"a": 1}}')
    assert [bool(row.problem) for row in read_examples(path)] == [True, False, True, True]


def test_other_columns_are_kept_and_a_foreign_label_is_only_an_error_when_labels_count(tmp_path):
    path = write(tmp_path / "a.csv", ",alt,text,label,note,note", "0,A dog.,x,dog,p,q")
    (example,) = read_examples(path, columns={"claim": "ALT"})
    assert (example.claim, example.label) == ("A dog.", None)
    assert list(example.extra.values()) == ["0", "x", "dog", "p", "q"]
    with pytest.raises(GroundnliError, match=r'a\.csv, row 2: label "dog" is not one of'):
        list(ExampleFile(path).read(labelled=True))


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("Flickr30K_ID", "12", "12.jpg"),
        ("Flikr30kID", "12.jpg", "12.jpg"),
        ("captionID", "12.jpg#3", "12.jpg"),
        ("captionID", "vg_len1.jpg#0", None),
        ("photo", "trip\\a.jpg", "trip/a.jpg"),
    ],
)
def test_the_photo_is_found_from_any_usual_column(tmp_path, column, cell, expected):
    (example,) = read_examples(write(tmp_path / "a.csv", f"{column},text", f"{cell},A dog."))
    assert example.image == (expected and tmp_path / expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "has no rows"),
        ("a.csv", b"id,claim\n", "has no rows"),
        ("a.csv", b"id,alt\n1,x\n", "no claim column; it has id, alt.*columns="),
        ("a.csv", b"claim\ncaf\xe9\n", "not UTF-8"),
        ("a.csv", b"claim\n" + b"x" * 20_000_001, "row 2: longer than the limit"),
        ("a.json", b'[{"claim": "a"}, {"cl', "row 2: not valid JSON"),
        ("a.csv.gz", b"claim\n", "cannot be read"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GroundnliError, match=message):
        list(read_examples(tmp_path / name))


def test_another_caption_is_never_the_pairs_own(tmp_path):
    captions = write(
        tmp_path / "c.token",
        "1.jpg#0\tA dog runs .",
        "1.jpg#1\tA pup 's leap .",
        "2.jpg#0\tA cat .",
    )
    pairs = write(
        tmp_path / "p.csv", "image,premise,claim", "1.jpg,A dog runs.,x", "2.jpg,A cat.,y"
    )
    for seed in range(5):
        swapped = with_other_captions(read_examples(pairs), read_captions(captions), seed)
        assert [(e.premise, e.caption_id) for e in swapped] == [("A pup's leap.", "1.jpg#1")]


@pytest.mark.parametrize(
    ("name", "rows", "photo", "has_premise"),
    [
        ("formats/snli.jsonl", 92, "485054073.jpg", True),
        ("formats/snli.txt", 92, "485054073.jpg", True),
        ("formats/vsnli.tsv", 60, "2832076014.jpg", True),
        ("formats/snli_ve.jsonl", 89, "485054073.jpg", True),
        ("formats/snli_ve_2018.jsonl", 5, "555378351.jpg", True),
        ("formats/esnlive.csv", 60, "2735558076.jpg", False),
        ("formats/flickr30k_results.csv", 50, "1000268201.jpg", False),
        ("formats/flickr30k.token", 50, "1000268201.jpg", False),
        ("snli/test.tsv", 9824, "2677109430.jpg", True),
    ],
)
def test_published_files_are_read_as_they_are(shared, name, rows, photo, has_premise):
    examples = list(read_examples(shared / name))
    assert len(examples) == rows
    assert examples[0].image_name == photo
    assert all(e.claim and not e.problem and bool(e.premise) == has_premise for e in examples)
