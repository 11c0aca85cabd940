"""The ONNX graphs against the same tiny models in transformers."""

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.numpy import load_file, save_file
from tiny_text_models import LABELS, VOCABULARY, saved_bert, saved_deberta
from tiny_vision_models import saved, smolvlm
from transformers import Idefics3Config, SmolVLMConfig

from groundnli import GroundnliError
from groundnli.backends.cross_encoder import CrossEncoder
from groundnli.backends.onnx import sessions, smolvlm_graphs
from groundnli.backends.onnx.checkpoint import Module
from groundnli.backends.onnx.linear import linear
from groundnli.backends.protocols import Query
from groundnli.backends.sentence_encoder import SentenceEncoder
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.backends.smolvlm.config import Config
from groundnli.backends.smolvlm.onnx_model import OnnxModel
from groundnli.runtime.hardware import Compute

pytestmark = pytest.mark.usefixtures("conversions")

TORCH, FLOAT32, INTEGERS = Compute(), Compute("cpu", "onnx"), Compute("cpu", "onnx", True)
RANDOM = np.random.default_rng(0)
PHOTO = Image.fromarray(RANDOM.integers(0, 255, (40, 90, 3), np.uint8))
LEAD = "Does this image show"
QUESTIONS = [f"{LEAD} a wall?", "Is it a wall?", f"{LEAD} {'a ' * 9}?"]


def test_a_token_keeps_its_precision_beside_a_huge_channel_and_a_huge_batch_mate(tmp_path):
    weight, bias, tokens = (
        RANDOM.standard_normal(shape, np.float32) for shape in ((96, 256), 96, (10, 256))
    )
    tokens[:, 3] = 60
    tokens[5:] *= 1000
    save_file({"weight": weight, "bias": bias}, tmp_path / "model.safetensors")

    def build(graph):
        x = graph.input("x", np.float32, "tokens", 256)
        graph.output("y", linear(x, Module.of_checkpoint(tmp_path)))

    session = sessions.load_sessions("a/layer", 7, lambda: {"layer": build})["layer"]

    def quantized(x):
        return session.run(None, {"x": x})[0]

    exact = tokens @ weight.T + bias
    errors = np.linalg.norm(quantized(tokens) - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert errors.max() < 0.04
    assert np.array_equal(quantized(tokens)[:1], quantized(tokens[:1]))
    assert quantized(np.zeros((1, 256), np.float32))[0] == pytest.approx(bias, abs=1e-6)


@pytest.mark.parametrize(
    ("machine", "flags", "bits"),
    [
        ("x86_64", "avx2", 7),
        ("x86_64", "avx2 avx512f", 7),
        ("x86_64", "avx2 avx_vnni", 8),
        ("x86_64", "avx2 avx512f avx512_vnni", 8),
        ("AMD64", "", 7),
        ("aarch64", "", 8),
        ("arm64", "", 8),
    ],
)
def test_weights_get_eight_bits_only_where_those_cannot_overflow(monkeypatch, machine, flags, bits):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr(sessions, "_cpu_flags", lambda: set(flags.split()))
    assert sessions.weight_bits(INTEGERS) == bits
    assert sessions.weight_bits(FLOAT32) is None


@pytest.mark.parametrize(
    ("compute", "tolerance"), [(TORCH, 1e-4), (FLOAT32, 1e-4), (INTEGERS, 0.15)]
)
@torch.no_grad()
def test_deberta_scores_as_in_transformers_near_and_far(tmp_path, compute, tolerance):
    model, tokenizer = saved_deberta(tmp_path / "model")
    pairs = [("a dog runs over a wide green lawn", "it moves"), ("a", "b"), ("a cat", "a dog sits")]
    found = CrossEncoder(str(tmp_path / "model"), compute).infer(pairs)
    for pair, scores in zip(pairs, found, strict=True):
        logprobs = model(**tokenizer(*pair, return_tensors="pt")).logits[0].log_softmax(0)
        expected = {label.lower(): float(logprobs[index]) for index, label in LABELS.items()}
        assert scores == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("part", [{"conv_kernel_size": 3}, {"share_att_key": False}])
def test_a_deberta_with_parts_that_the_graph_lacks_runs_in_torch(tmp_path, conversions, part):
    saved_deberta(tmp_path / "model", **part)
    backend = CrossEncoder(str(tmp_path / "model"), INTEGERS)
    assert len(backend.infer([("a", "b")])[0]) == 3
    assert "float" in backend.identity.dtype
    assert not conversions.exists()


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["onnx", "torch"])
@torch.no_grad()
def test_sentence_vectors_are_the_mean_and_maximum_of_berts_states(tmp_path, device):
    model, tokenizer = saved_bert(tmp_path / "model")
    texts = ["a b c", "", "d [SEP] e", "f g " * 100]
    found = SentenceEncoder(str(tmp_path / "model"), device).encode(texts)
    for text, vectors in zip(texts, found, strict=True):
        ids = tokenizer.encode(text, truncation=True, max_length=128, split_special_tokens=True)
        states = model(torch.tensor([ids])).last_hidden_state[0]
        assert vectors == pytest.approx(np.stack([states.mean(0), states.amax(0)]), abs=1e-4)


def test_a_model_with_only_a_vocabulary_file_gets_its_tokenizer_from_transformers(tmp_path):
    saved_bert(folder := tmp_path / "model")
    expected = SentenceEncoder(str(folder), "cpu").encode(["a b c"])
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY), encoding="utf-8")
    assert np.array_equal(SentenceEncoder(str(folder), "cpu").encode(["a b c"]), expected)


@pytest.fixture(scope="module")
def tiny_smolvlm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smolvlm")
    saved(folder, *smolvlm())
    return str(folder)


def test_smolvlm_answers_alike_in_both_runtimes(tiny_smolvlm):
    query = Query(PHOTO, QUESTIONS, [["a", "wall"], ["No", "dog", "sits"]])
    ours, plain = (SmolVLM(tiny_smolvlm, compute, LEAD) for compute in (FLOAT32, TORCH))
    for found, expected in zip(
        *(next(b.weigh([query], "Say")) for b in (ours, plain)), strict=True
    ):
        assert np.hstack(found) == pytest.approx(np.hstack(expected), abs=1e-3)
    found, expected = (np.array(next(b.states([query], depth=0.5))) for b in (ours, plain))
    assert found == pytest.approx(expected, abs=1e-3)
    assert ours.describe(PHOTO, "Say", 3, seed=1) == plain.describe(PHOTO, "Say", 3, seed=1)


def test_a_seed_changes_every_description_but_the_first(tiny_smolvlm):
    backend = SmolVLM(tiny_smolvlm, FLOAT32, LEAD)
    first, second = (backend.describe(PHOTO, "Say", 2, seed) for seed in (1, -2))
    assert first[0] == second[0]
    assert first[1] != second[1]


def test_in_integers_a_margin_does_not_depend_on_its_batch(tiny_smolvlm):
    backend = SmolVLM(tiny_smolvlm, INTEGERS, LEAD)
    questions = [f"{LEAD} {'x' * length}" for length in range(1, 40)]
    alone = [margin for (margin,) in backend.margins([Query(PHOTO, [q]) for q in questions])]
    assert next(backend.margins([Query(PHOTO, questions)])) == alone


@torch.no_grad()
def test_the_layer_that_makes_huge_channels_is_found(tmp_path):
    model, _ = saved(tmp_path, *smolvlm())
    model.model.text_model.layers[4].mlp.down_proj.weight[7] *= 1000
    model.save_pretrained(tmp_path)
    config = Config(**model.config.to_dict()).text_config
    weights = Module.of_checkpoint(tmp_path)["model.text_model"]
    assert smolvlm_graphs._outlier_layer(weights, config) == 4


def test_what_a_config_leaves_out_has_the_defaults_of_transformers():
    for kind in (Idefics3Config, SmolVLMConfig):
        ours, theirs = Config(), Config(**kind(text_config={}, vision_config={}).to_dict())
        filled_in = {"text_config": {"num_key_value_heads", "head_dim", "rope_parameters"}}
        assert ours.model_dump(exclude=filled_in) == theirs.model_dump(exclude=filled_in)
        for name in ("kv_heads", "head_width", "rope"):
            assert getattr(ours.text_config, name) == getattr(theirs.text_config, name)


def test_a_smolvlm_with_scaled_positions_runs_in_torch(tmp_path, conversions):
    rope = {"rope_type": "linear", "factor": 2.0, "rope_theta": 100.0}
    saved(tmp_path / "model", *smolvlm(rope_parameters=rope))
    backend = SmolVLM(str(tmp_path / "model"), FLOAT32, LEAD)
    assert len(next(backend.margins([Query(PHOTO, QUESTIONS)]))) == len(QUESTIONS)
    assert not conversions.exists()


def test_a_checkpoint_that_lacks_a_tensor_is_refused(tmp_path):
    saved(tmp_path / "model", *smolvlm())
    tensors = load_file(tmp_path / "model/model.safetensors")
    del tensors["lm_head.weight"]
    save_file(tensors, tmp_path / "model/model.safetensors")
    backend = SmolVLM(str(tmp_path / "model"), FLOAT32, LEAD)
    with pytest.raises(GroundnliError, match=r"no weights for lm_head\.weight"):
        list(backend.margins([Query(PHOTO, QUESTIONS)]))


def test_an_identity_and_a_length_need_no_conversion(tiny_smolvlm, conversions):
    backend = SmolVLM(tiny_smolvlm, INTEGERS, LEAD)
    backend.get_ready()
    assert backend.identity.dtype in ("int7", "int8")
    assert "tokens" in str(backend.length_problem("x " * 600))
    assert not conversions.exists()


def test_photos_that_are_encoded_together_score_as_alone(tiny_smolvlm):
    queries = [Query(photo, QUESTIONS) for photo in (PHOTO, PHOTO.rotate(180))]
    alone, together = (SmolVLM(tiny_smolvlm, TORCH, LEAD) for _ in range(2))
    together.photo_batch_size = 8
    expected = np.array(list(alone.margins(queries)))
    assert np.array(list(together.margins(queries))) == pytest.approx(expected, abs=1e-4)


def test_the_blank_photo_is_read_once_for_all_processes(tiny_smolvlm, conversions, monkeypatch):
    photos_read, prefill = [], OnnxModel._prefill
    monkeypatch.setattr(OnnxModel, "_prefill", lambda *a: photos_read.append(1) or prefill(*a))

    def weighed():
        backend = SmolVLM(tiny_smolvlm, INTEGERS, LEAD)
        backend.get_ready()
        return next(backend.weigh([Query(PHOTO, QUESTIONS, [["a", "wall"]])], "Say"))

    first = weighed()
    assert weighed() == first
    assert len(photos_read) == 3
    (kept,) = conversions.glob("*/blank-*")
    kept.write_bytes(kept.read_bytes()[:200])
    assert weighed() == first
