"""The default judge, with fake back ends."""

import pickle
import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest
import torch
from fake_backends import OnlyMargins
from helpers import write

import groundnli
from groundnli import Example, GroundnliError
from groundnli.judging.config import pipeline_hash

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
@pytest.mark.parametrize("preset", ["fast", "balanced", "accurate"])
def test_a_preset_finishes_one_photo_before_the_next(backends, photos, preset, whole):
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


@pytest.mark.parametrize(
    "file",
    ["claims/splitting.py", "judging/kinds.json", "judging/splitting.py", "core/aggregate.py"],
)
def test_the_signature_changes_with_the_code_that_decides_a_verdict(judge, tmp_path, file):
    package = Path(groundnli.__file__).parent
    assert f"pipeline:{pipeline_hash(package)}" in judge.signature
    shutil.copytree(package, copy := tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    assert pipeline_hash.__wrapped__(copy) == pipeline_hash(package)
    (copy / file).write_text((copy / file).read_text() + " ")
    assert pipeline_hash.__wrapped__(copy) != pipeline_hash(package)


def test_the_signature_changes_with_each_setting_and_with_a_cut_off(cli, backends, rows):
    cli("calibrate", "--data", rows, "--images", "photos", "--out", "mine.json")
    stored = Path("mine.json").read_text()
    Path("other.json").write_text(stored.replace('"entailment": 0.5', '"entailment": 0.6'))
    settings = [
        *({}, {"preset": "fast"}, {"whole": True}, {"trust": "premise"}, {"use": "image"}),
        *({"calibration": "mine.json"}, {"calibration": "other.json"}),
    ]
    assert len({groundnli.load_judge(**own).signature for own in settings}) == len(settings)


def test_a_used_judge_can_be_pickled(judge, red):
    verdict = judge.check("A red wall.", red, "A man waits. A wall stands.")
    copy = pickle.loads(pickle.dumps(judge))
    assert copy.check("A red wall.", red, "A man waits. A wall stands.") == verdict


def test_a_bad_photo_or_claim_fails_alone(backends, photos):
    red, cut = photos / "red.png", (photos / "blue.png").read_bytes()[:-30]
    examples = [
        Example("A wall.", image=cut),
        Example(" ".join(f"wall {n}" for n in range(200)), image=red),
    ]
    judge = groundnli.load_judge(preset="accurate")
    verdicts = judge.check_many([*examples, Example("A red wall.", image=red)])
    assert [verdict.label for verdict in verdicts] == [None, None, "entailment"]


def test_a_back_end_with_only_margins_serves_a_judge_that_needs_no_more(backends, red, unfitted):
    backends.vision = OnlyMargins()
    plain = groundnli.load_judge(preset="fast", calibration=unfitted)
    assert plain.check("A red wall.", red).label == "entailment"
    with pytest.raises(GroundnliError, match="takes a vision model with Adapters"):
        groundnli.load_judge().check("A red wall.", red)


@pytest.mark.parametrize(
    ("change", "words"), [({"revision": "0123456"}, "0123456"), ({"dtype": "int8"}, "int8")]
)
def test_other_weights_or_arithmetic_are_told_and_stop_nothing(cli, backends, rows, change, words):
    cli("calibrate", "--data", rows, "--images", "photos", "--out", "mine.json")
    with rows.open("a") as file:
        file.write(",".join(["missing.png"] * len(rows.read_text().splitlines()[0].split(","))))
    assert words not in cli(*CHECK, "--output", "o.jsonl").err  # Its error row keeps it unfinished.
    backends.vision.identity = replace(backends.vision.identity, **change)
    for flags in (["--calibration", "mine.json"], ["--output", "o.jsonl", "--resume"]):
        outcome = cli(*CHECK, *flags)
        assert words in outcome.err
        assert "6 entailment" in outcome.err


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
    questions, logits = len(vision.asked), vision.adapter_logits

    def one_photo(queries, adapter):
        yield next(logits(queries, adapter))
        raise KeyboardInterrupt

    vision.adapter_logits = one_photo
    assert cli(*command).fails_with("--resume", status=130)
    vision.adapter_logits, vision.asked = logits, []
    assert cli(*command, "--resume").json == whole
    assert len(vision.asked) == questions - 2  # One of the adapter, and one of the model.
    assert list(Path("cache/unfinished").iterdir()) == []


def test_a_full_gpu_gets_one_line(cli, backends, rows):
    def full(queries):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB.")

    backends.vision.margins = full
    assert cli(*CHECK).fails_with("out of memory", "--device cpu")
    with pytest.raises(GroundnliError, match="device='cpu'"):
        groundnli.load_judge().check("A wall.", image="photos/red.png")
