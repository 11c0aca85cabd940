import json
import re
from pathlib import Path

import numpy as np
import pytest
from guarantee import simulated
from helpers import write

from groundnli.curation.reviewing.review import Review


def kept(cli, *options):
    outcome = cli("filter", "r.jsonl", "--output", "out.csv", "--force", *options)
    assert outcome.status == 0, outcome.err
    return Path("out.csv").read_text().splitlines()[1:]


def checked(cli, photos, header, rows, *options):
    write("in.csv", header, *rows)
    cli("check", "--input", "in.csv", "--images", photos, "--output", "r.jsonl", *options)


def test_the_best_caption_says_most_or_else_is_the_likeliest(cli, backends, photos):
    rows = [
        "red.png,A wall m9.",
        "green.png,A mayor owns it.",
        "red.png,A tall red brick wall m4 with a wooden door.",
        "red.png,A tall red brick wall m3 with a wooden door and ivy.",
        "red.png,A tall red brick wall with a wooden door and ivy and a dog.",
        "green.png,A dog.",
        "blue.png,A dog.",
    ]
    checked(cli, photos, "image,caption", rows)
    assert kept(cli, "--best") == rows[1:3]
    assert kept(cli, "--best", "--strict") == rows[2:3]
    Review(Path("r.jsonl")).decide(3, "drop")
    assert kept(cli, "--best") == [rows[1], rows[3]]


def test_several_caption_columns_are_checked_and_the_others_emptied(cli, backends, photos):
    rows = ["red.png,A dog.,A red wall.,1", "blue.png,A blue wall.,,2", "green.png,A bus.,A cat.,3"]
    checked(cli, photos, "image,short,long,n", rows, "--column=claim=short", "--column=claim=Long")
    results = list(map(json.loads, Path("r.jsonl").read_text().splitlines()))
    assert [
        own["extra"]["claim_column"] for own in results
    ] == "short long short short long".split()
    assert kept(cli, "--best") == ["red.png,,A red wall.,1", "blue.png,A blue wall.,,2"]


@pytest.fixture
def label(cli, backends, photos):
    """Of 300 rows, the judge doubts a third, and half of those are wrong. One has no photo."""
    rows = [f"red.png,A wall m{n % 3 * 3}.{n:03}." for n in range(300)]
    checked(cli, photos, "image,caption", [*rows, "gone.png,A wall."])

    def decide(count, is_wrong=lambda n: n % 6 == 0):
        review = Review(Path("r.jsonl"))
        for number in review.sample(count):
            review.decide(number, "drop" if is_wrong(number - 1) else "keep")

    return decide


def test_with_too_few_labels_it_says_how_many_more_and_writes_nothing(cli, label):
    label(10, lambda _: False)
    outcome = cli("filter", "r.jsonl", "--output", "out.csv", "--max-wrong", 0.1)
    assert outcome.fails_with("With 10 labels", "nothing was written")
    assert not Path("out.csv").exists()
    label(10 + int(re.search(r"about (\d+) more", outcome.err)[1]), lambda _: False)
    assert len(kept(cli, "--max-wrong", 0.1)) == 300


def test_the_guarantee_holds_and_leaves_out_what_was_not_judged(cli, label):
    label(150)
    numbers = [int(row[-4:-1]) for row in kept(cli, "--max-wrong", 0.1)]
    assert 200 <= len(numbers) < 300
    assert np.mean([n % 6 == 0 for n in numbers]) <= 0.1


def test_where_even_the_best_rows_are_wrong_it_asks_for_no_more_labels(cli, label):
    label(100, lambda n: n % 2)
    outcome = cli("filter", "r.jsonl", "--output", "out.csv", "--max-wrong", 0.01)
    assert outcome.fails_with("more labels would not help")


def test_the_bound_seldom_fails_and_keeps_most_of_what_it_could():
    random = np.random.default_rng(0)
    failed, share = simulated(random.beta(4, 2, 500), random.beta(2, 3, 500), 100, rows=3000)
    assert failed <= 0.05
    assert share > 0.7
