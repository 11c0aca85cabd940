"""Which rows `filter` keeps, and what a repair cuts."""

import csv
from pathlib import Path

import pytest
from helpers import write

ROWS = {
    "supported": "A red wall stands.",
    "doubtful": "A wall m0 stands.",
    "unseeable": "A mayor owns this horse.",
    "contradicted": "A bus stands.",
    "comment": "It feels cosy.",
    "nonsense": "x x x",
    "mixed": "A red wall stands. A bus stands.",
    "mixed and doubtful": "A wall m0 stands. A bus stands.",
}


@pytest.fixture
def filtered(cli, backends, photos, unfitted):
    write(
        "in.csv", "image,name,caption", *(f"red.png,{name},{text}" for name, text in ROWS.items())
    )
    cli(
        "check",
        "--input",
        "in.csv",
        "--images",
        photos,
        "--output",
        "r.jsonl",
        "--calibration",
        unfitted,
    )
    return lambda *flags: cli("filter", "r.jsonl", "--output", "c.csv", "--force", *flags)


def kept():
    with Path("c.csv").open() as file:
        return {row["name"]: row["caption"] for row in csv.DictReader(file)}


def test_by_default_only_contradicted_rows_and_those_with_no_fact_go(filtered):
    reasons = filtered("--json").json["by_reason"]
    assert list(kept()) == ["supported", "doubtful", "unseeable"]
    assert reasons == {"supported": 1, "cant_tell": 2, "contradicted": 3, "no_fact": 2}


def test_it_says_why_rows_went_and_how_to_be_stricter(filtered):
    said = filtered().out
    assert "Dropped 5: 3 contradicted, 2 with no fact." in said
    assert "--strict" in said


def test_strict_keeps_only_supported_rows(filtered):
    assert "--strict" not in filtered("--strict").out
    assert list(kept()) == ["supported"]
    assert filtered("--strict", "--threshold", "0.5").status == 2


def test_a_low_threshold_does_not_keep_text_with_no_fact(filtered):
    filtered("--threshold", "0.0001")
    assert not kept().keys() & {"comment", "nonsense"}


def test_a_repair_cuts_the_contradicted_parts_and_no_others(filtered):
    assert filtered("--repair", "--json").json["by_reason"]["repaired"] == 2
    assert kept() == {
        **{name: ROWS[name] for name in ("supported", "doubtful", "unseeable")},
        "mixed": ROWS["supported"],
        "mixed and doubtful": ROWS["doubtful"],
    }


@pytest.mark.parametrize("bar", [["--strict"], ["--threshold", "0.7"], ["--keep", "0.125"]])
def test_what_a_repair_leaves_must_pass_the_users_bar(filtered, bar):
    filtered("--repair", *bar)
    assert kept() == dict.fromkeys(["supported", "mixed"], ROWS["supported"])


def test_a_row_that_passes_is_not_repaired(filtered):
    filtered("--repair", "--threshold", "0")
    assert kept() == ROWS
