import json
from pathlib import Path

import numpy as np
import pytest
from corrected_coverage import simulated
from helpers import leaning, write

from groundnli.curation.reviewing.browsing import Browser, View
from groundnli.curation.reviewing.review import Review


@pytest.fixture
def results(cli):
    """Both models fail on every other photo, and `b` on a tenth of the rest too."""

    def result(photo, model):
        fails = photo % 2 == 0 or (model == "b" and photo % 20 == 1)
        label = "contradiction" if fails else "entailment"
        parts = [{"start": 0, "end": 1, "label": own} for own in (label, "entailment")]
        return {
            "image": f"{photo}.png",
            "claim": f"{model} {photo}",
            "label": label,
            "probabilities": leaning(label),
            "parts": [*parts, {"start": 1, "end": 2}],
            "failed_words": ["a Dog"] * fails,
            "extra": {"Model": model},
        }

    rows = [result(photo, model) for photo in range(200) for model in "ab"]
    return write("r.jsonl", *map(json.dumps, [*rows, {"claim": "x", "error": "no photo"}]))


def test_groups_have_shares_and_a_paired_difference(cli, results):
    figures = cli("summarize", results, "--by", "model", "--json", "--report", "s.html").json
    a, b = figures["groups"]
    assert (a["name"], a["rows"], a["unsupported"], b["unsupported"]) == ("a", 200, 0.5, 0.55)
    assert (a["facts"], a["unsupported_facts"], a["failed_words"]) == (400, 0.25, {"dog": 100})
    assert a["interval"] == pytest.approx([0.43, 0.57], abs=0.01)
    (difference,) = figures["differences"]
    assert difference["difference"] == pytest.approx(-0.05)
    assert difference["interval"][1] < 0 < a["interval"][1] - b["interval"][0]
    assert (figures["errors"], "data:image/png" in Path("s.html").read_text()) == (1, True)


def test_one_group_resamples_photos_and_not_rows(cli, results):
    (group,) = cli("summarize", results, "--json").json["groups"]
    assert np.diff(group["interval"]) == pytest.approx(2 * 1.96 * 0.49 / 200**0.5, abs=0.012)
    assert cli("summarize", results, "--by", "nothing").fails_with('no column "nothing"', "Model")
    assert cli("summarize", results, "--by", "image").fails_with("more than 50 groups")


def test_only_a_random_sample_corrects_the_rate(cli, results):
    def label(review, starts, sample=0):
        for row in (
            row
            for start in starts
            for row in Browser(review).page(View(start=start, sample=sample))["rows"]
        ):
            review.decide(row["number"], "drop" if int(row["claim"][2:]) % 4 == 0 else "keep")
        return cli("summarize", results, "--json").json.get("corrected")

    assert label(Review(results), [0, 20]) is None
    true = label(Review(results), range(0, 100, 20), sample=100)
    on_the_page = Browser(Review(results)).progress("", 100)["sample"]
    assert [on_the_page["rate"], list(on_the_page["interval"])] == [true["rate"], true["interval"]]
    assert (true["labelled"], true["interval"][0] < 0.25 < true["interval"][1] < 0.4) == (100, True)
    assert label(Review(results), [40, 60]) == true


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_the_corrected_interval_covers_the_truth_and_is_narrower(rate):
    draw = np.random.default_rng(0)
    wrong = (draw.random(5000) < rate).astype(float)
    doubt = 1 / (1 + np.exp(-draw.normal(3 * wrong - 1, 1.3)))
    covered, width, own_width = simulated(wrong, doubt)
    assert (covered >= 0.93, width < own_width) == (True, True)
