import sys

import numpy as np
import pytest
import torch
from loopback_only import run_isolated
from torch import nn
from transformers import (
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
    Idefics3Config,
    Idefics3ForConditionalGeneration,
)

pytest.importorskip("onnx", reason="models are converted only on x86")

from groundnli.backends.converted import deberta, sessions
from groundnli.backends.converted.linear import linear
from groundnli.backends.smolvlm.converted_layers import ConvertedLayers
from groundnli.backends.smolvlm.torch_layers import TorchLayers

pytestmark = pytest.mark.slow

VERSION_THREE = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
}
SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4}
PHOTO_TOKEN = 49


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(sessions, "conversions_folder", lambda: tmp_path / "converted")
    return tmp_path / "converted"


def as_session(layer, bits=7, name="a/layer", loads=None):
    def write(graph):
        graph.output("y", linear(graph.input("x", np.float32, "n", layer.in_features), layer))

    def load():
        (loads if loads is not None else []).append(name)
        return {"layer": write}

    session = sessions.converted(name, bits, load)["layer"]
    return lambda tokens: torch.tensor(session.run(None, {"x": tokens.numpy()})[0])


def with_random_norms(model):
    """As they are made, norms and biases do nothing, and a graph could leave them out unseen."""
    for weights in model.parameters():
        if weights.ndim == 1:
            weights.data += 0.2 * torch.randn_like(weights)
    return model.eval()


@torch.no_grad()
def test_a_token_keeps_its_precision_beside_a_huge_channel_and_a_huge_batch_mate():
    layer, tokens = nn.Linear(256, 96), torch.randn(10, 256)
    tokens[:, 3] = 60
    tokens[5:] *= 1000
    quick = as_session(layer)
    errors = (quick(tokens) - layer(tokens)).norm(dim=-1) / layer(tokens).norm(dim=-1)
    assert errors.max() < 0.03
    assert torch.equal(quick(tokens)[:1], quick(tokens[:1]))
    assert torch.allclose(quick(torch.zeros(1, 256))[0], layer.bias)


@torch.no_grad()
@pytest.mark.parametrize(("bits", "tolerance"), [(None, 0.003), (7, 0.15)])
def test_deberta_gives_the_logits_of_the_plain_model_near_and_far(bits, tolerance):
    config = DebertaV2Config(
        **SIZES,
        **VERSION_THREE,
        vocab_size=50,
        num_hidden_layers=2,
        num_labels=3,
        pooler_hidden_size=64,
        max_position_embeddings=32,
        initializer_range=0.1,
    )
    model = with_random_norms(DebertaV2ForSequenceClassification(config))
    real = torch.arange(30) < torch.tensor([[30], [3], [17]])
    inputs = {"input_ids": torch.randint(1, 50, real.shape) * real, "attention_mask": real.long()}
    expected = model(**inputs).logits
    ours = deberta.ConvertedDeberta("tiny/deberta", config, bits, lambda: model)(inputs)
    assert deberta.is_convertible(config)
    assert torch.allclose(ours, expected, atol=tolerance)


@pytest.mark.parametrize("part", [{"conv_kernel_size": 3}, {"share_att_key": False}])
def test_a_deberta_with_parts_that_the_graph_lacks_is_left_to_torch(part):
    assert not deberta.is_convertible(DebertaV2Config(**VERSION_THREE | part))


class Inputs(dict):
    def to(self, _):
        return self


def tiny_smolvlm(bits):
    shared = {**SIZES, "num_hidden_layers": 6, "initializer_range": 0.1}
    config = Idefics3Config(
        text_config={**shared, "vocab_size": 50, "num_key_value_heads": 2, "pad_token_id": 0},
        vision_config={**shared, "image_size": 32, "patch_size": 8},
        image_token_id=PHOTO_TOKEN,
        pad_token_id=0,
    )
    model = with_random_norms(Idefics3ForConditionalGeneration(config))
    inputs = Inputs(
        input_ids=torch.tensor([[1, *[PHOTO_TOKEN] * 4, 2, 3]]),
        pixel_values=torch.randn(1, 1, 3, 32, 32),
    )
    ours = ConvertedLayers("tiny/smolvlm", config, bits, lambda: model, (4, 5))
    return ours, TorchLayers(model, (4, 5)), inputs


@torch.no_grad()
def test_smolvlm_computes_what_the_plain_model_does():
    *both, inputs = tiny_smolvlm(None)

    def everything(layers):
        (opening,) = layers.read_photos(inputs)
        other, _ = layers.extended(layers.shortened(opening, 2), torch.tensor([[7, 8, 9]]))
        texts = [(opening, [11, 12]), (other, [13]), (opening, [14, 15, 16, 17])]
        states = torch.cat(layers.read(texts))
        batch, _ = layers.extended(other, torch.tensor([[20], [21]]))
        return [
            states @ layers.yes_less_no,
            torch.cat(layers.read(texts, depth=0.5)),
            layers.log_probabilities(states, list(range(7))),
            layers.logits(layers.extended(batch, torch.tensor([[22], [23]]))[1]),
        ]

    for ours, plain in zip(*map(everything, both), strict=True):
        assert torch.allclose(ours, plain, atol=0.02)  # The embeddings are stored in float16.


def test_in_integers_a_texts_states_do_not_depend_on_its_batch():
    layers, _, inputs = tiny_smolvlm(7)
    (opening,) = layers.read_photos(inputs)
    texts = [(opening, torch.randint(48, (length,)).tolist()) for length in range(2, 40)]
    for text, states in zip(texts, layers.read(texts), strict=True):
        assert torch.equal(states, layers.read([text])[0])


@torch.no_grad()
def test_a_conversion_is_announced_kept_and_made_anew_if_damaged_or_of_other_weights(
    kept, tmp_path, caplog
):
    caplog.set_level("INFO", "groundnli")
    layer, tokens, loads = nn.Linear(64, 64), torch.randn(2, 64), []
    (model := tmp_path / "model").mkdir()

    def outputs():
        return as_session(layer, name=str(model), loads=loads)(tokens)

    first = outputs()
    assert torch.equal(outputs(), first)
    assert (len(loads), caplog.text.count("Converting")) == (1, 1)
    next(kept.glob("*/layer.weights")).write_bytes(b"cut short")
    assert torch.equal(outputs(), first)
    (model / "model.safetensors").write_bytes(b"trained again")
    outputs()
    assert len(loads) == 3


@torch.no_grad()
def test_a_model_runs_even_if_its_conversion_cannot_be_kept(kept, caplog):
    kept.write_text("a file, where the folder would go")
    layer, tokens = nn.Linear(64, 8), torch.randn(2, 64)
    assert torch.allclose(as_session(layer)(tokens), layer(tokens), atol=0.1)
    assert "GROUNDNLI_CACHE" in caplog.text


IN_A_NEW_PROCESS = """
import os, pathlib, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
at_import = []
sys.addaudithook(
    lambda event, about: event == "import" and about[0] == "onnxruntime"
    and at_import.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
)
import groundnli.backends.cross_encoder, groundnli.backends.smolvlm.backend
from groundnli.backends.converted.sessions import open_session
open_session(pathlib.Path(sys.argv[1]))
assert at_import == ["1"], at_import
"""


def test_telemetry_is_off_before_the_runtime_is_imported_and_nothing_calls_out(kept):
    as_session(nn.Linear(64, 8))
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, str(next(kept.glob("*/layer.onnx")))]
    assert run_isolated(command)[0] == 0
