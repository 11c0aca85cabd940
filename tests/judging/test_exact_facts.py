"""Passages, records, values and print, with fake back ends whose text model agrees to anything."""

import json
import sys
from pathlib import Path

import pytest
from helpers import leaning, write
from loopback_only import run_isolated
from PIL import Image, ImageDraw

import groundnli
from groundnli import Example, Judge, Verdict
from groundnli.backends.ocr import Line
from groundnli.core.parts import Place
from groundnli.core.validation import ValidatingJudge
from groundnli.formats.results import read_results
from groundnli.judging.features.printed import passages_of

PASSAGES = ["The ferry leaves at 9:15.", "A ticket costs $4.2 million."]
RECORD = {"id": "A-1042", "items": [{"name": "lamp", "qty": 2}, {"name": "cable", "qty": 5}]}
RECORD |= {"total_eur": 84.5, "gift_wrap": None}
TABLE = "| Plan | Seats |\n|---|---|\n| Team | 10 |\n| Large | 100 |"


@pytest.fixture
def credulous(backends, monkeypatch):
    monkeypatch.setattr(backends.text, "_probabilities", lambda *_: leaning("entailment", 0.9999))
    return groundnli.load_judge()


@pytest.mark.parametrize(
    ("premise", "held", "unheld", "failing"),
    [
        (
            PASSAGES,
            "A ticket costs $4,200,000.",
            "A ticket costs \u20ac4.2 million.",
            "4.2 million",
        ),
        (RECORD, "The id is A-1042.", "The id is A-1024.", "A-1024"),
        (RECORD, "The total is \u20ac84.50.", "The total is $84.50.", "84.50"),
        (RECORD, "It has five cables.", "It has five lamps.", "five"),
        (TABLE, "The Team plan has 10 seats.", "The Team plan has 100 seats.", "100"),
        ("An unused pump is sold.", "An unused pump exists.", "A used pump exists.", "used"),
        (PASSAGES, "The ferry goes at 9:15 [1].", "The ferry goes at 9:15 [2].", "9:15"),
    ],
)
def test_a_value_that_the_source_lacks_is_not_supported_whatever_the_model_says(
    credulous, premise, held, unheld, failing
):
    assert credulous.check(held, premise=premise).label == "entailment"
    verdict = credulous.check(unheld, premise=premise)
    assert verdict.label != "entailment"
    assert verdict.failed_words == (failing,)


def test_the_model_reads_a_value_as_the_source_spells_it_and_never_a_null(judge, backends):
    judge.check("A ticket costs 4,200,000 dollars.", premise=PASSAGES)
    assert backends.text.asked[0][1] == "A ticket costs $4.2 million."
    judge.check("It has gift wrap.", premise=RECORD)
    assert "gift" not in backends.text.asked[-1][0]


def test_a_passage_that_does_not_exist_supports_nothing(credulous):
    assert credulous.check("The ferry leaves [7].", premise=PASSAGES).label == "neutral"


def test_a_fact_names_its_passage_or_field_and_has_offsets_into_the_text(credulous):
    verdict = credulous.check("Each ticket costs a lot.", premise=PASSAGES)
    (part,) = verdict.parts
    assert part.rests_on == (Place(passage=2),)
    assert verdict.example.premise[slice(*part.passages[0])] == PASSAGES[1]
    (part,) = credulous.check("The cable qty is 5.", premise=RECORD).parts
    assert part.rests_on == (Place(field="items.1.qty"),)


def test_the_outer_list_of_scores_premises_has_one_for_each_claim(judge):
    claims = ["The ferry leaves at 9:15."] * 2
    first, second = judge.score(claims, premises=PASSAGES)
    assert first > 0.9 > second
    assert judge.score(claims, premises=[PASSAGES, PASSAGES]) == [first, first]
    assert len(judge.score(claims, premises=RECORD)) == 2


def test_a_users_own_judge_gets_text():
    class Echo(Judge):
        def check_many(self, examples):
            return (Verdict(e, "neutral", failed_words=(e.premise,)) for e in examples)

    (as_list,), (as_record,) = (
        ValidatingJudge(Echo()).check("A.", premise=own).failed_words for own in (PASSAGES, RECORD)
    )
    assert as_list == "\n\n".join(PASSAGES)
    assert json.loads(as_record) == RECORD


@pytest.mark.parametrize(
    "row",
    [
        {"user_input": "When?", "retrieved_contexts": PASSAGES, "response": PASSAGES[0]},
        {"question": "When?", "contexts": PASSAGES, "answer": PASSAGES[0]},
        {"input": "When?", "actual_output": PASSAGES[0], "expected_output": PASSAGES[0]}
        | {"context": ["Else."], "retrieval_context": PASSAGES},
    ],
)
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_files_of_ragas_and_deepeval_need_no_option_and_keep_their_lists(
    cli, backends, row, suffix
):
    write("in.jsonl", json.dumps(row))
    cli("check", "--input", "in.jsonl", "--output", f"out.{suffix}")
    (verdict,) = read_results(Path(f"out.{suffix}"))
    assert (verdict.label, verdict.example.question) == ("entailment", "When?")
    assert verdict.parts[0].rests_on == (Place(passage=1),)
    kept = [json.loads(v) if str(v).startswith('["') else v for v in verdict.example.extra.values()]
    assert PASSAGES in kept


@pytest.mark.parametrize("between", [", ", "\n ", ",\N{NO-BREAK SPACE}"])
def test_a_list_in_a_csv_and_a_repeated_option_are_passages(cli, backends, between):
    write("in.csv", "contexts,answer", f'"[{between.join(map(repr, PASSAGES))}]",{PASSAGES[1]}')
    from_file = cli("check", "--input", "in.csv", "--json").json
    typed = cli("check", *(f"--premise={own}" for own in PASSAGES), PASSAGES[1], "--json").json
    assert from_file["parts"] == typed["parts"]
    assert typed["parts"][0]["rests_on"] == [{"passage": 2}]


@pytest.fixture
def receipt(backends):
    backends.ocr.printed = ["Coffee 3.50", "Total 20.10"]
    page = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(page).multiline_text((5, 5), "A receipt with many lines of print\n" * 9, "black")
    return page


def test_print_confirms_a_value_and_shows_its_line(credulous, receipt):
    (part,) = credulous.check("The total is 20.10.", receipt).parts
    assert part.label == "entailment"
    assert part.rests_on == (Place(print="Total 20.10", box=(0, 0.1, 1, 0.18)),)
    for false in ("The total is 26.10.", "The total is 3.50."):
        assert credulous.check(false, receipt).label != "entailment"


@pytest.mark.parametrize("margin", ["m9", "m-9"])
def test_print_that_cannot_be_read_gives_cant_tell(judge, red, margin):
    assert judge.check(f'A sign {margin} says "Open daily".', red).label == "neutral"


def test_a_photo_is_read_once_and_only_for_a_claim_that_needs_it(judge, backends, red):
    judge.check("Two walls are red.", red)
    assert backends.ocr.asked == []
    backends.ocr.printed = ["OPEN"]
    claims = ['A red wall says "open".', 'A red wall says "closed".', 'A blue wall says "open".']
    verdicts = list(judge.check_many(Example(claim, image=red) for claim in claims))
    assert [verdict.label == "entailment" for verdict in verdicts] == [True, False, False]
    assert len(backends.ocr.asked) == 1


def test_a_name_needs_print_or_a_premise(judge, red):
    assert judge.check("A red wall in Paris.", red).label == "neutral"
    assert judge.check("A red wall in Paris.", red, "This is Paris.").label == "entailment"


def test_print_is_read_in_rows_on_a_tilted_page_and_under_a_row_of_labels():
    def line(text, left, top):
        top -= 0.1 * left
        return Line(text, (left, top, left + 0.1, top + 0.05), slope=-0.1)

    cells = [("Tea", "2.10"), ("Cake", "4.00"), ("Gate", "Seat"), ("B7", "14C")]
    lines = [
        line(t, 0.8 * n, 0.2 + 0.08 * r) for r, row in enumerate(cells) for n, t in enumerate(row)
    ]
    texts = [passage.text for passage in passages_of(lines)]
    assert texts == ["Tea: 2.10.", "Cake: 4.00.", "Gate: B7.", "Seat: 14C."]


@pytest.mark.model
def test_the_real_reader_finds_a_line_and_connects_to_nothing(tmp_path):
    page = Image.new("RGB", (600, 200), "white")
    ImageDraw.Draw(page).text((40, 120), "Total 20.10", "black", font_size=40)
    page.save(tmp_path / "page.png")
    program = f"""
from PIL import Image
from groundnli.backends.ocr import Ocr
(line,) = Ocr().lines({str(tmp_path / "page.png")!r})
assert line.text == "Total 20.10" and line.box[1] > 0.5, line
assert Ocr().lines(Image.new("RGB", (1, 5000))) == []
"""
    attempts, _ = run_isolated([sys.executable, "-c", program])
    assert attempts == 0
