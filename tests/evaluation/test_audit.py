import random
from pathlib import Path

import pytest
from helpers import COLOURS, write
from PIL import Image

import groundnli
from groundnli.evaluation.foils import choose_foils


@pytest.fixture
def audit(cli, tiny, word_judge):
    rows, noise = ["id,image,premise,claim,label"], random.Random(0)
    for number in range(36):
        colour, other = COLOURS[number % 3], COLOURS[(number + 1) % 3]
        shade = tuple(noise.randrange(90) + 160 * (name == colour) for name in COLOURS)
        Image.new("RGB", (8, 8), shade).save(f"{number}.png")
        rows.append(f"{number}e,{number}.png,It is {colour}.,<b>{colour}</b>,entailment")
        rows.append(f"{number}c,{number}.png,It is {colour}.,<b>{other}</b>,contradiction")
    write("data.csv", *rows)
    return lambda *more: cli("audit", "--data", "data.csv", "--backbone", tiny.backbone, *more)


def test_a_judge_that_looks_is_found_to(audit):
    figures = audit("--json", "--report", "audit.html").json
    assert (figures["conclusion"], figures["accuracy"]) == ("uses_image", 1)
    least = figures["conditions"]["least_similar"]
    assert least["per_class"]["entailment"]["change"] < -0.9
    assert least["changed"] == round(-least["change"] * 72)
    assert figures["conditions"]["swapped_premise"]["changed"] == 0
    page = Path("audit.html").read_text()
    assert "It uses the photo" in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert page.count("data:image/jpeg") >= 2


def test_a_judge_that_takes_photos_and_ignores_them_gives_no_evidence(audit, monkeypatch):
    monkeypatch.setattr("helpers.colour_of", lambda photo: "red")
    assert audit("--json").json["conclusion"] == "no_evidence"


def test_a_judge_that_reads_no_photo_gives_no_evidence_and_misses_its_premise(audit):
    figures = audit("--use", "premise", "--limit", 6, "--json").json
    assert figures["conclusion"] == "no_evidence"
    assert figures["conditions"].keys() == {"no_premise", "swapped_premise"}
    assert figures["conditions"]["no_premise"]["change"] == -0.5


@pytest.mark.parametrize(
    ("rows", "conclusion"), [(1, "too_few"), (58, "too_few"), (60, "uses_image")]
)
@pytest.mark.slow
def test_fewer_than_thirty_photos_are_too_few(audit, rows, conclusion):
    assert audit("--limit", rows, "--json").json["conclusion"] == conclusion


def test_listed_foils_are_replayed(audit):
    write("foils.txt", "0.png 3.png", "0.png 3.png", "1.png 4.png", "2.png absent.png")
    figures = audit("--foils", "foils.txt", "--json").json
    assert (figures["n"], figures["skipped"]) == (4, 68)
    assert figures["conditions"]["least_similar"]["changed"] == 0


@pytest.mark.slow
def test_a_model_outside_python_takes_the_same_audit(audit, cli):
    assert audit("--write-foils", "elsewhere/trials.tsv").status == 0
    assert cli("check", "--input", "elsewhere/trials.tsv", "--output", "answers.csv").status == 0
    outside, inside = audit("--predictions", "answers.csv", "--json").json, audit("--json").json
    assert outside | {"signature": ""} == inside | {"signature": ""}


def test_foils_go_by_cosine_and_are_neither_the_photo_nor_a_copy():
    foils = choose_foils([[1, 0], [9, 0], [1, 1], [-1, 0.1]], seed=0)
    assert (foils["least_similar"], foils["most_similar"]) == ([3, 3, 3, 0], [2, 2, 0, 2])
    assert all(foil != place for place, foil in enumerate(foils["random"]))


def test_the_complement_has_another_caption_and_the_same_label(cli):
    write("pairs.csv", "image,premise,claim,label", "a.jpg,One.,C,neutral", "b.jpg,Two.,D,neutral")
    write("captions.token", "a.jpg#0\tOne .", "a.jpg#1\tAnother one .", "b.jpg#0\tTwo .")
    cli(
        "data",
        "complement",
        "--data",
        "pairs.csv",
        "--captions",
        "captions.token",
        "--out",
        "c.tsv",
    )
    (pair,) = groundnli.read_examples("c.tsv")
    assert (pair.premise, pair.claim, pair.label) == ("Another one.", "C", "neutral")
