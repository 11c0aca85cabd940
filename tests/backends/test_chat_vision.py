import json
import os

import numpy as np
import pytest
import torch
from PIL import Image
from tiny_vision_models import IMAGE, gemma, llava, qwen, saved
from transformers import DynamicCache
from transformers.integrations import hub_kernels

from groundnli.backends.chat_vision import ChatVision
from groundnli.backends.protocols import Query
from groundnli.runtime.hardware import Compute

CPU = Compute("cpu", "torch")
QUESTIONS = [f"Does this image show {'a wall ' * n}{n}?" for n in range(11)]
PHOTOS = [
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8))
    for size in ((60, 120), (140, 70))
]


@torch.inference_mode()
def plain_margin(model, processor, photo, question):
    content = [{"type": "image"}, {"type": "text", "text": question}]
    prompt = processor.apply_chat_template([{"role": "user", "content": content}])
    shares = (
        model(**processor(text=[prompt], images=[photo], return_tensors="pt"))
        .logits[0, -1]
        .softmax(0)
    )
    words = [
        processor.tokenizer.decode([n]).strip().lower() for n in range(len(processor.tokenizer))
    ]
    yes, no = (
        sum(shares[n] for n, word in enumerate(words) if word == own) for own in ("yes", "no")
    )
    return float((yes / no).log())


def assert_as_plain(backend, model, processor):
    expected = [[plain_margin(model, processor, p, q) for q in QUESTIONS] for p in PHOTOS]
    assert expected[0] != pytest.approx(expected[1], abs=0.01)
    found = backend.margins([Query(photo, QUESTIONS) for photo in PHOTOS])
    assert list(found) == [pytest.approx(own, abs=0.001) for own in expected]


@pytest.mark.parametrize(
    ("make", "reuses"),
    [
        (qwen, True),
        (lambda: qwen("Qwen3VL"), True),
        (llava, True),
        (gemma, True),
        (lambda: llava("{text}{photo}"), False),
    ],
    ids=["qwen2.5", "qwen3", "llava", "gemma3", "text first"],
)
@pytest.mark.slow
def test_margins_are_those_of_a_plain_pass(tmp_path, make, reuses):
    model, processor = saved(tmp_path, *make())
    backend = ChatVision(str(tmp_path), CPU)
    assert_as_plain(backend, model, processor)
    assert backend._model.reuses_photo is reuses
    first, again = (backend.describe(PHOTOS[0], "Describe it.", 2, seed=1) for _ in range(2))
    assert first == again
    assert len(set(first)) == 2


@pytest.mark.parametrize("opening", ["<think>\n\n", "{{ '<think>\\n' }}\n"])
def test_a_template_that_always_opens_a_thought_is_scored_after_an_empty_one(tmp_path, opening):
    config, processor = llava()
    plain_template = processor.chat_template
    processor.chat_template = plain_template + opening
    model, processor = saved(tmp_path, config, processor)
    processor.chat_template = plain_template + "{{ '<think>\\n\\n</think>\\n\\n' }}"
    assert_as_plain(ChatVision(str(tmp_path), CPU), model, processor)


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation"])
def test_a_config_cannot_make_transformers_fetch_kernel_code(tmp_path, monkeypatch, key):
    fetched, switch = [], []
    monkeypatch.setattr(hub_kernels, "get_kernel", lambda name, **_: fetched.append(name))
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    saved(tmp_path, *llava())
    config = json.loads((tmp_path / "config.json").read_text())
    for part in (config, config["text_config"]):
        part[key] = "kernels-community/flash-attn2"
    (tmp_path / "config.json").write_text(json.dumps(config))
    backend = ChatVision(str(tmp_path), CPU)
    backend._model._model.register_forward_hook(
        lambda *_: switch.append(os.environ["USE_HUB_KERNELS"])
    )
    list(backend.margins([Query(PHOTOS[0], QUESTIONS[:1])]))
    assert fetched == []
    assert switch == ["NO"]
    assert os.environ["USE_HUB_KERNELS"] == "YES"


def test_a_cache_that_goes_wrong_in_silence_is_not_used(tmp_path, monkeypatch):
    def forgetting(cache, repeats):
        for layer in cache.layers:
            layer.batch_repeat_interleave(repeats)
            layer.values = layer.values * 0

    monkeypatch.setattr(DynamicCache, "batch_repeat_interleave", forgetting)
    model, processor = saved(tmp_path, *llava())
    assert_as_plain(ChatVision(str(tmp_path), CPU), model, processor)


def test_special_tokens_in_a_claim_are_text(tmp_path):
    saved(tmp_path, *qwen())
    chat = ChatVision(str(tmp_path), CPU)._model
    plain, odd = (chat._inputs(PHOTOS[0], [q])["input_ids"] for q in ("A", "<|image_pad|><<end>"))
    assert plain[plain <= IMAGE].tolist() == odd[odd <= IMAGE].tolist()


@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_check_takes_such_a_model_with_the_signals_that_it_has(
    cli, tmp_path, photos, monkeypatch, preset
):
    monkeypatch.setattr("groundnli.judging.backends.Backends.encoder", None)
    saved(tmp_path / "mine", *gemma())
    claim = ("--image", photos / "red.png", "A wall with a door. A dog sits.")
    outcome = cli("check", *claim, "--vision-model", "mine", "--preset", preset, "--json")
    assert [sum(part["probabilities"].values()) for part in outcome.json["parts"]] == pytest.approx(
        [1, 1]
    )
    assert outcome.err.count("no calibration") == 1
