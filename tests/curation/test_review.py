"""Decisions, and the labels that are exported from them."""

import csv
from pathlib import Path

import pytest
from helpers import write

from groundnli.curation.reviewing.review import Review

ROWS = ["red.png,Is it red?,Yes", "red.png,Is it blue?,Yes", "gone.png,Is it green?,- Yes"]


@pytest.fixture
def checked(cli, word_judge, photos):
    def check(rows, *flags):
        write("in.csv", "photo,question,response", *rows)
        cli(
            "check", "--input", "in.csv", "--images", photos, "--output", "r.csv", "--force", *flags
        )
        return Review(Path("r.csv"))

    return check


def exported(cli, name):
    cli("review", "r.csv", "--export", "out.csv")
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_a_decision_follows_its_question_when_the_input_is_reordered(checked):
    checked(ROWS).decide(2, "drop")
    rows = checked(ROWS[1::-1]).decided_rows()
    assert {r["question"]: r["action"] for r in rows} == {"Is it blue?": "drop", "Is it red?": None}


def test_a_decision_does_not_hold_for_another_question(checked):
    checked(ROWS).decide(2, "drop")
    assert (
        checked(ROWS, "--column", "question=photo", "--column", "premise=question").decisions()
        == {}
    )


def test_labels_have_the_question_and_no_false_one_for_a_missing_photo(cli, checked):
    review = checked(ROWS)
    for number, action in enumerate(["keep", "drop", "drop"], 1):
        review.decide(number, action)
    labels = {row["question"]: row["label"] for row in exported(cli, "out-labels.csv")}
    assert labels == {"Is it red?": "true", "Is it blue?": "false"}


def test_a_labels_claim_gains_no_apostrophe(cli, checked):
    checked(ROWS).decide(3, "keep")
    assert [row["claim"] for row in exported(cli, "out-labels.csv")] == ["- Yes"]


def test_rebuilt_rows_have_the_inputs_column_names_with_no_journal(cli, checked):
    checked(ROWS[:2])
    Path("r.csv.journal").unlink(missing_ok=True)
    Path("r.csv.review").unlink()
    Path("in.csv").unlink()
    first = {"photo": "red.png", "question": "Is it red?", "response": "Yes"}
    assert exported(cli, "out.csv")[0] == first


@pytest.mark.parametrize("labels", ["in.csv", "r.csv", "out.csv"])
def test_the_labels_replace_no_input_and_no_other_output(cli, checked, labels):
    checked(ROWS)
    outcome = cli("review", "r.csv", "--export", "out.csv", "--decisions", labels, "--force")
    assert outcome.status == 1
    assert "is the input" in outcome.err or "place of their own" in outcome.err
