"""The default judge, with fake back ends."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest
import torch
from fake_backends import OnlyMargins
from helpers import write

import groundnli
from groundnli import Example, GroundnliError
from groundnli.judging import signals
from groundnli.loading import JudgeSpec

CHECK = ("check", "--input", "d.csv", "--images", "photos")


@pytest.fixture
def rows(cli, photos):
    lines = [
        f"{c}.png,A {w} wall {n}.,{c == w}"
        for n in range(3)
        for c in ("red", "blue")
        for w in ("red", "blue")
    ]
    return write("d.csv", "image,claim,label", *lines)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("preset", signals.PRESETS)
def test_a_preset_reads_its_signals_and_finishes_one_photo_before_the_next(
    backends, photos, preset, whole
):
    red, blue = photos / "red.png", photos / "blue.png"
    examples = [Example(c, image=p) for c in ("A red wall.", "A blue wall.") for p in (red, blue)]
    labels = [
        v.label for v in groundnli.load_judge(preset=preset, whole=whole).check_many(examples)
    ]
    assert labels == ["entailment", "contradiction", "contradiction", "entailment"]
    assert [photo for photo, _ in groupby(query.photo for query in backends.vision.asked)] == [
        red,
        blue,
    ]
    (reading,) = JudgeSpec(preset=preset, whole=whole).scoring.from_photos(examples[:1])
    listed = signals.WHOLE_PRESETS if whole else signals.PRESETS
    assert reading.scores.keys() >= listed[preset].keys()


def test_accurate_judges_the_positive_form_by_a_description(backends, photos):
    judge = groundnli.load_judge(preset="accurate")
    assert judge.check("The wall is not red.", image=photos / "red.png").label == "contradiction"
    assert backends.text.asked[-1] == ("A red wall.", "The wall is red.")


def test_a_bad_photo_or_claim_fails_alone(backends, photos):
    red, cut = photos / "red.png", (photos / "blue.png").read_bytes()[:-30]
    examples = [
        Example("A wall.", image=cut),
        Example(" ".join(f"wall {n}" for n in range(200)), image=red),
    ]
    judge = groundnli.load_judge(preset="accurate")
    verdicts = judge.check_many([*examples, Example("A red wall.", image=red)])
    assert [verdict.label for verdict in verdicts] == [None, None, "entailment"]


def test_a_back_end_with_only_margins_serves_the_preset_that_needs_no_more(backends, photos):
    backends.vision = OnlyMargins()
    claim = ("A red wall.", photos / "red.png")
    assert groundnli.load_judge(preset="fast").check(*claim).label == "entailment"
    with pytest.raises(GroundnliError, match="takes a vision model with Likelihoods"):
        groundnli.load_judge().check(*claim)


def test_a_calibration_outlives_a_change_to_its_preset(cli, backends, rows, monkeypatch):
    cli("calibrate", "--data", rows, "--images", "photos", "--out", "mine.json")
    before = cli(*CHECK, "--calibration", "mine.json", "--json").records
    monkeypatch.setitem(signals.PRESETS, "balanced", signals.PRESETS["fast"])
    assert cli(*CHECK, "--calibration", "mine.json", "--json").records == before != []


@pytest.mark.parametrize(
    ("change", "words"), [({"revision": "0123456"}, "0123456"), ({"arithmetic": "int8"}, "int8")]
)
def test_other_weights_or_arithmetic_are_told_and_stop_nothing(cli, backends, rows, change, words):
    cli("calibrate", "--data", rows, "--images", "photos", "--out", "mine.json")
    assert words not in cli(*CHECK, "--output", "o.jsonl").err
    backends.vision.identity = replace(backends.vision.identity, **change)
    for flags in (["--calibration", "mine.json"], ["--output", "o.jsonl", "--resume"]):
        outcome = cli(*CHECK, *flags)
        assert (outcome.status, words in outcome.err) == (0, True), outcome.err


@pytest.mark.parametrize(
    "command",
    [["evaluate"], ["calibrate", "--out", "c.json", "--force"], ["audit"]],
    ids=lambda c: c[0],
)
@pytest.mark.slow
def test_an_interrupted_pass_goes_on_to_the_same_figures(cli, backends, rows, tiny, command):
    command = [*command, "--data", rows, "--images", "photos", "--preset", "fast", "--json"]
    command += ["--backbone", tiny.backbone] if "audit" in command else []
    whole, vision = cli(*command).json, backends.vision
    questions, margins = len(vision.asked), vision.margins

    def one_photo(queries):
        yield next(margins(queries))
        raise KeyboardInterrupt

    vision.margins = one_photo
    assert cli(*command).fails_with("--resume", status=130)
    vision.margins, vision.asked = margins, []
    assert cli(*command, "--resume").json == whole
    assert len(vision.asked) == questions - 1
    assert list(Path("cache/unfinished").iterdir()) == []


def test_a_full_gpu_gets_one_line(cli, backends, rows):
    def full(queries):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB.")

    backends.vision.margins = full
    assert cli(*CHECK).fails_with("out of memory", "--device cpu")
    with pytest.raises(GroundnliError, match="device='cpu'"):
        groundnli.load_judge().check("A wall.", image="photos/red.png")
