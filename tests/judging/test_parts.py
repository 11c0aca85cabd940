"""Claims by parts, premises by passages, and both sources at once, with fake back ends."""

import json

import numpy as np
import pytest
import torch
from helpers import write

import groundnli
from groundnli import Example, GroundnliError
from groundnli.formats.results import read_results

MIXED = "**A red wall** stands, while a dog sleeps. It feels cosy."
FILLER = " ".join(f"Shelf {n} holds jar {n + 1}." for n in range(4000))


def test_a_verdict_comes_from_its_facts_and_points_at_the_failed_words(judge, red, backends):
    verdict = judge.check(MIXED, red)
    assert [(MIXED[part.start : part.end], part.label) for part in verdict.parts] == [
        ("A red wall** stands", "entailment"),
        ("a dog sleeps", "contradiction"),
        ("It feels cosy", None),
    ]
    assert (verdict.label, verdict.failed_words) == ("contradiction", ("dog",))
    assert [MIXED[slice(*span)] for span in verdict.parts[1].failed] == ["dog"]
    assert "cosy" not in str(backends.vision.asked)


@pytest.mark.parametrize(
    ("claim", "label"),
    [
        ("A red wall. It feels cosy.", "entailment"),
        ("It feels cosy.", "neutral"),
        ("There appears to be a dog.", "contradiction"),
        ("A mayor owns the red wall.", "neutral"),
        ("There is no dog.", "entailment"),
        ("The wall is not red.", "contradiction"),
        ("x " * 75, "neutral"),
        ("A red wall. " * 40, "entailment"),
        ("A red wall. " * 40 + "A bus.", "contradiction"),
    ],
)
def test_labels_by_a_photo(judge, red, claim, label):
    assert judge.check(claim, red).label == label


def test_sentences_group_the_same_parts_and_whole_has_none(cli, backends, red):
    plain, grouped, whole = (
        cli("check", "--image", red, MIXED, "--json", *flags).json
        for flags in ([], ["--sentences"], ["--whole"])
    )
    sentences = grouped.pop("sentences")
    assert grouped == plain
    assert [part for sentence in sentences for part in sentence["parts"]] == plain["parts"]
    assert [MIXED[s["start"] : s["end"]] for s in sentences] == [s["claim"] for s in sentences]
    assert "parts" not in whole


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_parts_read_back_from_every_output(cli, backends, photos, judge, red, suffix):
    rows = [
        {"image": "red.png", "claim": "A red wall."},
        {"image": "red.png", "claim": MIXED, "premise": "A dog sleeps.", "question": "What is it?"},
    ]
    write("in.jsonl", *map(json.dumps, [rows[1], rows[0]]))
    cli("check", "--input", "in.jsonl", "--images", photos, "--output", f"out.{suffix}")
    first, second = read_results(photos.parent / f"out.{suffix}")
    assert first.parts == judge.check(MIXED, red, "A dog sleeps.", question="What is it?").parts
    assert first.conflict
    assert not second.conflict
    assert first.example.question == first.example.extra["question"] == "What is it?"


def test_a_long_premise_is_prepared_once_and_the_verdict_points_into_it(backends, unfitted):
    judge = groundnli.load_judge(calibration=unfitted)
    premise = f"{FILLER} The gate is green today. {FILLER[:200]}"
    assert len(premise.split()) > 20_000
    claims = ["The gate is green.", "The gate is blue.", "The gate is locked."]
    verdicts = list(judge.check_many(Example(claim, premise=premise) for claim in claims))
    assert [v.label for v in verdicts] == ["entailment", "contradiction", "neutral"]
    assert {premise[slice(*v.parts[0].passages[0])] for v in verdicts} == {
        "The gate is green today."
    }
    assert [v.failed_words for v in verdicts] == [(), ("blue",), ("locked",)]
    assert backends.encoder.asked.count("The gate is green today.") == 1
    with pytest.raises(GroundnliError, match="the limit is 200,000"):
        judge.check("A gate.", premise=FILLER * 2)


def test_what_a_premise_states_is_supported_whatever_its_tone(judge, backends):
    premise = "A man waits. The room feels cosy. It is false that the wall is red."
    assert judge.check("The room feels cosy.", premise=premise).label == "entailment"
    assert backends.text.asked == []
    judge.check("The wall is red.", premise=premise)
    assert backends.text.asked != []


@pytest.mark.parametrize(
    ("claim", "premise", "label", "conflict"),
    [
        ("A red wall.", "A man waits.", "entailment", False),
        ("A dog sleeps.", "A man waits.", "contradiction", False),
        ("A mayor owns the wall.", "A mayor owns the old wall.", "entailment", False),
        ("The wall m3 is red.", "The wall m3 is blue.", "contradiction", True),
        ("The wall m9 is red e2 c85.", "The wall m9 is blue.", "neutral", True),
    ],
)
def test_either_source_settles_a_claim(
    cli, backends, unfitted, red, claim, premise, label, conflict
):
    command = ("check", "--image", red, "--premise", premise, claim, "--calibration", unfitted)
    record = cli(*command, "--json").json
    assert record["label"] == label
    assert record.get("conflict", False) == ("disagree" in cli(*command).out) == conflict


def test_short_answers_are_judged_with_their_questions(cli, backends, photos, red):
    asked = [("wall", "Yes", "yes"), ("horse", "Yes", "no"), ("horse", "No", "YES")]
    lines = [f"red.png,Is there a {thing} in the image?,{a},{gold}" for thing, a, gold in asked]
    write("d.csv", "image,prompt,text,label", *lines)
    assert cli("evaluate", "--data", "d.csv", "--images", photos, "--json").json["accuracy"] == 1
    answered = cli("check", "--image", red, "--question", "Is there a dog?", "No", "--json")
    assert answered.json["label"] == "entailment"


def test_questions_with_yes_and_no_labels_are_a_benchmark(cli, backends, photos):
    write("d.csv", "image,text,label", "red.png,Is there a wall?,yes", "red.png,Is there a bus?,no")
    assert cli("evaluate", "--data", "d.csv", "--images", photos, "--json").json["accuracy"] == 1


def test_foreign_text_gets_one_warning(cli, backends, photos):
    write("d.csv", "image,claim", *(f"red.png,Ein Hund läuft über die Wiese {n}." for n in "ab"))
    assert cli("check", "--input", "d.csv", "--images", photos).err.count("English") == 1


def test_score_gives_floats_for_paths_arrays_and_tensors(judge, red):
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[..., 0] = 255
    tensor = torch.from_numpy(pixels).permute(2, 0, 1) / 255
    claims = ["A red wall.", "A blue wall."]
    true, false = scores = judge.score(claims, images=red)
    assert (type(true), true > 0.5 > false) == (float, True)
    for images in (pixels, tensor, [pixels, red], torch.stack([tensor, tensor])):
        assert judge.score(claims, images=images) == scores
    with pytest.raises(GroundnliError, match="2 claims and 1 images"):
        judge.score(claims, images=[red])
    with pytest.raises(GroundnliError, match="before it is normalised"):
        judge.score(claims, images=tensor * 4 - 2)


def test_a_notebook_shows_marked_text_as_text(judge, red):
    html = judge.check("A wall <script>. A dog sleeps.", red)._repr_html_()
    assert "<u>dog</u>" in html
    assert "<script" not in html


def test_evaluate_and_calibrate_read_spans(cli, backends, photos):
    def row(n, thing):
        claim = f"A red wall {n}. A {thing} stands. It feels cosy."
        start = claim.index(f"A {thing}")
        spans = [{"start": len(claim) - 14, "end": len(claim), "kind": "subjective"}]
        spans += [{"start": start, "end": start + 5, "kind": "false"}] * (thing == "dog")
        return {"image": "red.png", "claim": claim, "label": thing != "dog", "spans": spans}

    write("d.jsonl", *(json.dumps(row(n, thing)) for n in range(6) for thing in ("dog", "man")))
    data = ("--data", "d.jsonl", "--images", photos, "--json")
    levels = cli("evaluate", *data).json["spans"]
    assert {name: (of["n"], of["false"], of["auroc"]) for name, of in levels.items()} == {
        "parts": (36, 6, 1),
        "sentences": (36, 6, 1),
        "factual_sentences": (24, 6, 1),
        "rows": (12, 6, 1),
    }
    assert [of["no_fact"] for of in levels.values()] == [12, 12, 0, 0]
    assert cli("calibrate", *data, "--out", "mine.json").json["pairs"] == {"image": 24}


def test_phrases_are_asked_about_only_for_a_doubtful_part_and_only_once(backends, photos):
    claim = "A red wall with a door. A dog sits by a window. A cat sits by a window. How cosy."
    verdict = groundnli.load_judge().check(claim, photos / "red.png")
    asked = [question.split('"')[1] for query in backends.vision.asked for question in query[1]]
    assert len(asked) == len(set(asked))
    assert "a window" in asked
    assert not [text for text in asked if text == "a door" or "cosy" in text]
    assert verdict.failed_words == ("dog", "cat")
