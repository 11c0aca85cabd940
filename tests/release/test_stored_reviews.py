"""Reviews of format 1 (8888ce2) and 2 (12bf18f) keep their decisions, photos and layout."""

import csv
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import write

from groundnli.curation.reviewing.review import Review
from groundnli.runtime.files import text_hash

SECOND_RELEASE = pytest.mark.parametrize("release", ["12bf18f"])
ASKED = {"Is there a circle?": "keep", "Is there a dog?": "drop", "Is there a square?": "edit"}


def actions(results, by):
    return {row[by]: row["action"] for row in Review(Path(results)).decided_rows() if row["action"]}


def check_in_reverse(cli):
    header, *rows = Path("questions.csv").read_text().splitlines()
    write("questions.csv", header, *reversed(rows))
    assert (
        cli("check", "--input", "questions.csv", "--output", "asked.jsonl", "--force").status == 0
    )


@pytest.mark.parametrize("release", ["8888ce2", "12bf18f"])
def test_decisions_stay_on_their_rows():
    with closing(sqlite3.connect("results.jsonl.review")) as stored:
        query = "SELECT number, action FROM rows JOIN decisions USING (key)"
        before = dict(stored.execute(query))
    assert len(before) == 3
    assert actions("results.jsonl", "number") == before


@SECOND_RELEASE
@pytest.mark.parametrize("is_opened_first", [True, False])
def test_decisions_follow_their_questions_into_another_order(cli, word_judge, is_opened_first):
    if is_opened_first:
        assert actions("asked.jsonl", "question") == ASKED
    check_in_reverse(cli)
    assert actions("asked.jsonl", "question") == ASKED


def test_format_1_knows_a_question_by_its_column(cli, word_judge):
    """It stored the column among the user's own, so the specimen's rows are given one there."""
    with closing(sqlite3.connect("results.jsonl.review")) as stored, stored:
        stored.execute(
            "UPDATE rows SET result = json_set(result, '$.extra.question', number || '?')"
        )
    old = map(json.loads, Path("results.jsonl").read_text().splitlines())
    rows = [
        {name: row[name] for name in ("id", "image", "premise", "claim")} | {"question": f"{n}?"}
        for n, row in enumerate(old, 1)
    ]
    write("in.jsonl", *map(json.dumps, reversed(rows)))
    cli("check", "--input", "in.jsonl", "--output", "results.jsonl", "--force")
    assert actions("results.jsonl", "question") == {"1?": "keep", "3?": "drop", "4?": "edit"}


@SECOND_RELEASE
def test_a_decision_holds_where_only_the_reading_of_the_question_is_new(cli, word_judge):
    with closing(sqlite3.connect("asked.jsonl.review")) as stored, stored:
        stored.execute(
            "UPDATE rows SET result = json_remove(result, '$.question', '$.extra.question')"
        )
    cli("check", "--input", "questions.csv", "--output", "asked.jsonl", "--force")
    assert actions("asked.jsonl", "question") == ASKED


@SECOND_RELEASE
def test_the_sample_keeps_its_order_and_undo_its_steps():
    with closing(sqlite3.connect("asked.jsonl.review")) as stored:
        keys = dict(stored.execute("SELECT number, key FROM rows"))
    review = Review(Path("asked.jsonl"))
    assert review.sample(4) == sorted(keys, key=lambda number: text_hash(keys[number]))
    review.undo(2)
    assert actions("asked.jsonl", "number") == {1: "keep", 3: "edit"}


@SECOND_RELEASE
def test_a_review_exports_as_it_did_and_its_labels_gain_the_question(cli):
    cli("review", "results.jsonl", "--export", "now.tsv")
    assert Path("now.tsv").read_bytes() == Path("clean.tsv").read_bytes()
    assert Path("now-labels.tsv").read_bytes() == Path("clean-labels.tsv").read_bytes()
    cli("review", "asked.jsonl", "--export", "now.csv")
    assert Path("now.csv").read_bytes() == Path("asked-clean.csv").read_bytes()
    now, then = (
        list(csv.DictReader(Path(name).read_text().splitlines()))
        for name in ("now-labels.csv", "asked-clean-labels.csv")
    )
    assert [row.pop("question") for row in now] == [*ASKED, "Is there a square?"]
    assert now == then


@SECOND_RELEASE
@pytest.mark.parametrize("results", ["held.jsonl", "shards.jsonl"])
def test_old_results_show_their_photos_and_can_be_filtered(cli, results):
    review = Review(Path(results))
    assert review.photos.shown(review.row(3)) == Path("circle.png").read_bytes()
    counts = cli("filter", results, "--output", "c.parquet", "--json").json
    assert counts["kept"] == counts["rows"] * 2 / 3


@SECOND_RELEASE
def test_without_the_input_an_old_journal_gives_the_photos_and_the_layout(cli):
    Path("held.parquet").unlink()
    review = Review(Path("held.jsonl"))
    assert review.photos.shown(review.row(1)) == Path("circle.png").read_bytes()
    cli("review", "held.jsonl", "--export", "now.csv")
    assert Path("now.csv").read_text().splitlines()[0] == "image,caption"
