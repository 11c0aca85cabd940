import json
from pathlib import Path

import numpy as np
import pytest
from corrected_coverage import simulated
from helpers import leaning, write
from scipy.stats import beta

from groundnli import LABELS
from groundnli.curation.reviewing.browsing import Browser, View
from groundnli.curation.reviewing.review import Review
from groundnli.evaluation.statistics.assisted import assisted_rate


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
    assert covered >= 0.93
    assert width < own_width


def summary_of_failures(cli, **groups):
    """Each group has a list for each photo: whether each of its rows is unsupported."""
    rows = (
        {"image": f"{photo}.png", "claim": "x", "label": LABELS[fails], "extra": {"model": name}}
        for name, photos in groups.items()
        for photo, own in enumerate(photos)
        for fails in own
    )
    return cli(
        "summarize", write("r.jsonl", *map(json.dumps, rows)), "--by", "model", "--json"
    ).json


@pytest.mark.parametrize("photo", [[1], [0] * 50, [0, 1] * 25])
def test_two_photos_that_agree_give_the_widest_interval(cli, photo):
    few, many = summary_of_failures(cli, few=[photo] * 2, many=[[0], [1]] * 20)["groups"]
    assert np.diff(few["interval"]) > 0.6 > np.diff(many["interval"])
    assert few["interval"][0] <= few["unsupported"] <= few["interval"][1]


def test_with_a_row_a_photo_the_interval_is_jeffreys(cli):
    (group,) = summary_of_failures(cli, only=[[1]] * 3 + [[0]] * 9)["groups"]
    assert group["interval"] == pytest.approx(beta(3.5, 9.5).ppf([0.025, 0.975]), abs=0.02)


def test_two_photos_show_no_real_difference(cli):
    (difference,) = summary_of_failures(cli, a=[[1]] * 2, b=[[0]] * 2)["differences"]
    assert difference["difference"] == 1
    assert difference["interval"][0] < 0


def test_a_sample_whose_predictions_hardly_vary_gives_them_little_weight():
    labels = np.array([1.0] + [0.0] * 9)
    predicted = 0.05 + 0.01 * labels
    everyone = np.concatenate([predicted, np.tile([0.05, 0.95], 100)])
    rate, (low, high) = assisted_rate(labels, predicted, everyone)
    assert rate == pytest.approx(0.1, abs=0.005)
    assert low < 0.1 < high < 0.45


def test_the_weight_of_the_predictions_is_at_most_one():
    labels = np.array([1.0, 0.0] * 5)
    predicted = 0.4 + 0.1 * labels
    everyone = np.concatenate([predicted, np.full(90, 0.5)])
    rate, _ = assisted_rate(labels, predicted, everyone)
    assert rate == pytest.approx(0.5 + everyone.mean() - predicted.mean())


@pytest.fixture
def models(cli, backends, photos):
    answers = {
        "full": "A wall stands. A man waits. A man waits. A dog sleeps. A mayor owns it.",
        "terse": "A wall stands.",
        "silent": "I can't help with that.",
    }
    for name, answer in answers.items():
        rows = [f"{c}.png,{answer},A wall stands. A man waits." for c in ("red", "green", "blue")]
        write("in.csv", "image,answer,reference", *rows)
        cli("check", "--input", "in.csv", "--images", photos, "--output", f"{name}.csv")
    return [f"{name}.csv" for name in answers]


def test_each_file_is_a_group_with_what_it_said_and_what_was_wrong(cli, models):
    figures = cli("summarize", *models, "--json", "--report", "s.html").json
    names = ("name", "refused", "supported_facts", "coverage")
    assert [[group[name] for name in names] for group in figures["groups"]] == [
        ["full", 0, 2, 1],
        ["terse", 0, 1, 0.5],
        ["silent", 1, 0, 0],
    ]
    full = figures["groups"][0]
    assert (full["contradicted_facts"], full["cant_tell_facts"]) == (0.2, 0.2)
    first, second, _ = figures["differences"]
    assert (first["facts_difference"], first["paired"]) == (0.4, True)
    assert "facts_difference" not in second
    assert "Truth against how much was said" in Path("s.html").read_text()


def test_a_gate_fails_on_too_many_unsupported_facts_and_on_none_at_all(cli, models):
    full, terse, silent = models
    assert cli("summarize", full, terse, "--fail-above", 0.4).status == 0
    assert cli("summarize", full, "--fail-above", 0.3).fails_with("40.0%", status=3)
    assert cli("summarize", terse, silent, "--fail-above", 1).fails_with("silent has no", status=3)


def test_it_says_in_words_whether_a_difference_is_real(cli, results, models):
    assert "real: a has a lower share" in cli("summarize", results, "--by", "model").out
    assert "could be chance" in cli("summarize", *models[::2]).out
