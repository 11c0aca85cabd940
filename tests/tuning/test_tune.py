"""`tune` from end to end, on a vision model of a few thousand random weights."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from fake_backends import FakeEncoder, FakeText, kinds_by_cue
from helpers import COLOURS, write
from PIL import Image
from tiny_vision_models import saved, smolvlm

from groundnli.backends.adapter import Adapter, AdapterInfo
from groundnli.backends.protocols import Query
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.backends.smolvlm.processor import Processor
from groundnli.judging.backends import Backends
from groundnli.judging.features.prompts import QUESTION_LEAD
from groundnli.runtime.hardware import Compute
from groundnli.tuning.network import Network, Pack
from groundnli.tuning.photos import Claim

pytestmark = pytest.mark.slow

PHOTO = Image.effect_mandelbrot((64, 64), (-2, -1, 1, 1), 20).convert("RGB")
CLAIMS = [
    Claim(("A", "wall"), True, "caption"),
    Claim(("No", "dog", "sits", "there"), False, "replaced", (1,)),
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    saved(folder := tmp_path_factory.mktemp("smolvlm"), *smolvlm())
    return folder


@pytest.fixture(autouse=True)
def _in_float32(monkeypatch):
    monkeypatch.setattr("groundnli.tuning.network.fastest_dtype", lambda _: torch.float32)


@pytest.fixture
def network(model):
    """With random factors and heads, as if it were trained."""
    made = Network(model, Processor(model, QUESTION_LEAD), torch.device("cpu"), None)
    for weights in made.weights:
        weights.data = (0.1 * torch.randn_like(weights)).half().float()
    return made


@pytest.fixture
def tune(cli, monkeypatch, model):
    monkeypatch.setattr(Backends, "text", FakeText())
    monkeypatch.setattr(Backends, "encoder", FakeEncoder())
    monkeypatch.setattr(Backends, "identity", lambda backends, _: backends.vision.identity)
    monkeypatch.setattr("groundnli.judging.splitting.kinds_of", kinds_by_cue)
    rows = []
    for n, colour in enumerate(list(COLOURS) * 20):
        photo = Image.new("RGB", (8, 8), colour)
        photo.putpixel((n % 8, n // 8), (9, 9, 9))
        photo.save(f"{n}.png")
        rows += [f"{n}.png,A {colour} wall", f"{n}.png,The wall is {colour}"]
    write("d.csv", "image,caption", *rows)
    return lambda *more: cli(
        "tune", "--data", "d.csv", "--vision-model", model, "--out", "t", *more
    )


@pytest.mark.parametrize("side", [42, 56])
@pytest.mark.parametrize("runtime", ["onnx", "torch"])
@torch.no_grad()
def test_an_adapter_judges_in_either_runtime_as_it_was_trained(model, network, runtime, side):
    backend = SmolVLM(str(model), Compute("cpu", runtime), QUESTION_LEAD)
    adapter = network.adapter(AdapterInfo(model=str(model), revision=None, side=side))
    claims, words = network.logits(Pack(backend.image_tokens([PHOTO], side)[0], CLAIMS))
    (found,) = backend.adapter_logits([Query(PHOTO, (), [c.words for c in CLAIMS], side)], adapter)
    assert [own.claim for own in found] == pytest.approx(claims.tolist(), abs=2e-3)
    assert np.hstack([own.words for own in found]) == pytest.approx(np.hstack(words), abs=2e-3)


def test_both_runtimes_read_a_smaller_photo_alike(model):
    onnx, plain = (SmolVLM(str(model), Compute("cpu", r), QUESTION_LEAD) for r in ("onnx", "torch"))
    assert onnx.image_tokens([PHOTO], 42) == pytest.approx(
        plain.image_tokens([PHOTO], 42), abs=1e-3
    )
    assert onnx.image_tokens([PHOTO], 42) != pytest.approx(onnx.image_tokens([PHOTO], 56), abs=1e-3)


@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_an_adapter_leaves_the_models_own_answers_untouched(model, network, runtime):
    backend = SmolVLM(str(model), Compute("cpu", runtime), QUESTION_LEAD)
    query = Query(PHOTO, [f"{QUESTION_LEAD} a wall"], [("A", "wall")])
    before = list(backend.margins([query]))
    adapter = network.adapter(AdapterInfo(model=str(model), revision=None, side=56))
    list(backend.adapter_logits([query], adapter))
    assert list(backend.margins([query])) == before


def test_packed_claims_score_as_alone_and_every_weight_gets_a_gradient(network):
    tokens = np.random.default_rng(0).normal(size=(4, 64)).astype(np.float16)
    together = network.loss(Pack(tokens, CLAIMS))
    alone = sum(network.loss(Pack(tokens, [claim])).item() for claim in CLAIMS)
    assert together.item() == pytest.approx(alone, abs=1e-3)
    together.backward()
    assert all(weights.grad.any() for weights in network.weights)


def test_tuning_on_true_captions_teaches_a_model_that_knew_nothing(cli, tune, model):
    report = tune("--epochs", 10, "--json").json
    assert report["helped"]
    assert report["after"] > 0.9 > report["before"]
    assert (report["trained_photos"], report["measured_photos"]) == (45, 9)
    assert sorted(file.name for file in Path("t").iterdir()) == [
        "adapter.safetensors",
        "calibration.json",
        "tuned.json",
    ]
    assert not list(Path("cache/unfinished").iterdir())
    check = ("check", "--image", "0.png", "--calibration", "t", "--vision-model", model, "--json")
    true, false = cli(*check, *(f"A {colour} wall" for colour in list(COLOURS)[:2])).records
    assert true["probabilities"]["entailment"] > false["probabilities"]["entailment"]


def test_it_says_so_if_it_did_not_help(tune, monkeypatch):
    monkeypatch.setattr("groundnli.tuning.training.LEARNING_RATE", 0)
    assert "did not help" in tune().out


def test_a_killed_tuning_goes_on_to_the_same_adapter(tune, monkeypatch):
    tune("--seed", 1)
    expected, loss, calls = Adapter.load(Path("t/adapter.safetensors")).digest, Network.loss, []

    def counted(network, pack):
        calls.append(pack)
        if len(calls) == 21:
            raise KeyboardInterrupt
        return loss(network, pack)

    monkeypatch.setattr(Network, "loss", counted)
    monkeypatch.setattr("groundnli.tuning.training._CHECKPOINT_SECONDS", 0)
    assert tune("--seed", 1, "--force").status == 130
    assert "Going on from step 10 of 23" in tune("--seed", 1, "--force", "--resume").err
    assert len(calls) == 45 + 1
    assert Adapter.load(Path("t/adapter.safetensors")).digest == expected
    assert tune("--seed", 1, "--resume").status == 0
    assert len(calls) == 45 + 1


def test_bad_input_gets_one_line_and_no_file_of_the_users_is_lost(cli, tune):
    assert tune("--limit", 78).fails_with("at least 40 photos", "39")
    Path("t").mkdir()
    write("t/notes.txt", "mine")
    assert tune("--force").fails_with("notes.txt")
    assert cli("check", "--image", "0.png", "A wall", "--calibration", "t").fails_with("tuned.json")
    write("t/tuned.json", json.dumps({"format": 2, "report": {}}))
    assert cli("check", "--image", "0.png", "A wall", "--calibration", "t").fails_with("Upgrade")
