"""The graphs of a SmolVLM model: its vision tower, its language model and its output layer."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.backends.onnx.checkpoint import Module
from groundnli.backends.onnx.graph import Graph, Value, stack
from groundnli.backends.onnx.linear import float_linear, linear
from groundnli.backends.onnx.sessions import Builders
from groundnli.backends.smolvlm.config import Config, TextConfig

_FIRST_LAYERS = 4


def builders(folder: Path, config: Config, yes_no: Sequence[int]) -> Builders:
    model = Module.of_checkpoint(folder)
    text_model = model["model.text_model"]
    is_tied = config.tie_word_embeddings and "lm_head.weight" not in model
    head = text_model["embed_tokens"] if is_tied else model["lm_head"]
    return {
        "vision": partial(_vision_tower, model=model["model"], config=config),
        "language": partial(_language_model, model=text_model, config=config.text_config),
        "head": partial(_output_layer, head=head, yes_no=yes_no),
    }


def _vision_tower(graph: Graph, model: Module, config: Config) -> None:
    """pixels: (3, side, side) -> image_features: (tokens, the language model's width)"""
    tower, vision = model["vision_model"], config.vision_config
    side, patch, width = vision.image_size, vision.patch_size, vision.hidden_size
    across, pooled, epsilon = side // patch, config.scale_factor, vision.layer_norm_eps
    pixels = graph.input("pixels", np.float32, 3, side, side)
    patches = pixels.reshape(3, across, patch, across, patch).transpose(1, 3, 0, 2, 4)
    embedding = tower["embeddings.patch_embedding"]
    x = patches.reshape(across**2, -1) @ embedding.weight.reshape(width, -1).T
    x += tower["embeddings.position_embedding"].weight + embedding.bias
    for layer in tower["encoder.layers"].layers(vision.num_hidden_layers):
        qkv = linear(x.layer_norm(layer["layer_norm1"], epsilon), *_qkv(layer))
        query, key, value = qkv.reshape(1, -1, 3 * width).split(width, width, width)
        attended = query.then(
            "com.microsoft.MultiHeadAttention", key, value, num_heads=vision.num_attention_heads
        )
        x += linear(attended.reshape(-1, width), layer["self_attn.out_proj"])
        hidden = linear(x.layer_norm(layer["layer_norm2"], epsilon), layer["mlp.fc1"])
        x += linear(hidden.then("com.microsoft.FastGelu"), layer["mlp.fc2"])
    # The pixel shuffle: each square of patches becomes one token.
    x = x.layer_norm(tower["post_layernorm"], epsilon)
    squares = x.reshape(-1, pooled, across // pooled, pooled * width).transpose(0, 2, 1, 3)
    tokens = squares.reshape(-1, pooled**2 * width)
    projection = model["connector.modality_projection.proj"]
    graph.output("image_features", float_linear(tokens, projection))


def _language_model(graph: Graph, model: Module, config: TextConfig) -> None:
    """Llama. The texts share one KV cache, or each has its own. They are padded into a grid for
    attention only: the linear layers, which cost far more, see their tokens in one row.

    -> states: (layers + 1, tokens, width); new_key_values: (2 * layers, tokens, kv_width)
    """
    heads, kv_heads = config.num_attention_heads, config.kv_heads
    q_width, kv_width = heads * config.head_width, kv_heads * config.head_width
    ids = graph.input("ids", np.int64, "tokens")
    image_features = graph.input("image_features", np.float32, "image", config.hidden_size)
    image_indices = graph.input("image_indices", np.int64, "image", 1)
    to_grid = graph.input("to_grid", np.int64, "texts", "longest")
    from_grid = graph.input("from_grid", np.int64, "tokens")
    positions = graph.input("positions", np.int64, "texts", "longest")
    causal_bias = graph.input("causal_bias", np.float32, "longest", "all")
    cosines, sines = (graph.constant(wave(_rotary_angles(config))) for wave in (np.cos, np.sin))
    for_each_text = to_grid.then("Shape", end=1).then("Concat", [1, 1], axis=0)

    def rms_norm(x: Value, norm: Module) -> Value:
        return x.then("RMSNormalization", norm.weight, epsilon=config.rms_norm_eps)

    x = graph.embed(model["embed_tokens"], ids).then("ScatterND", image_indices, image_features)
    # In eight bits, the last linear layers of these would add most of the error.
    sensitive = {*range(_FIRST_LAYERS), _outlier_layer(model, config)}
    states, new_key_values = list[Value](), list[Value]()
    for index, layer in enumerate(model["layers"].layers(config.num_hidden_layers)):
        states.append(x)
        qkv = linear(rms_norm(x, layer["input_layernorm"]), *_qkv(layer))
        qk, value = qkv.then("Gather", to_grid).split(q_width + kv_width, kv_width)
        qk = qk.then("RotaryEmbedding", cosines, sines, positions, num_heads=heads + kv_heads)
        query, key = qk.split(q_width, kv_width)
        key_value = []
        for new in (key, value):
            past = graph.input(f"past{len(new_key_values)}", np.float32, "caches", "past", kv_width)
            key_value.append(past.then("Expand", for_each_text).then("Concat", new, axis=1))
            new_key_values.append(new.reshape(-1, kv_width).then("Gather", from_grid))
        attended = query.then(
            "Attention", *key_value, causal_bias, q_num_heads=heads, kv_num_heads=kv_heads
        )
        attended = attended.reshape(-1, q_width).then("Gather", from_grid)
        x += linear(attended, layer["self_attn.o_proj"])
        normed, mlp = rms_norm(x, layer["post_attention_layernorm"]), layer["mlp"]
        gate_up = linear(normed, mlp["gate_proj"], mlp["up_proj"])
        gate, up = gate_up.split(config.intermediate_size, config.intermediate_size)
        down = float_linear if index in sensitive else linear
        x += down(gate.then("com.microsoft.QuickGelu", alpha=1.0) * up, mlp["down_proj"])
    graph.output("states", stack([*states, rms_norm(x, model["norm"])]))
    graph.output("new_key_values", stack(new_key_values))


def _output_layer(graph: Graph, head: Module, yes_no: Sequence[int]) -> None:
    """states: (tokens, width) -> logits, logprobs: (tokens, vocabulary)"""
    yes, no = head.weight[list(yes_no)]
    logits = linear(graph.input("states", np.float32, "tokens", len(yes)), head)
    graph.output("logits", logits)
    graph.output("logprobs", logits.then("LogSoftmax"))
    graph.output("yes_minus_no", graph.constant(yes - no))


def _qkv(layer: Module) -> list[Module]:
    return [layer[f"self_attn.{name}_proj"] for name in "qkv"]


def _rotary_angles(config: TextConfig) -> Any:
    """(positions, half a head's width)"""
    exponents = np.arange(0, config.head_width, 2) / config.head_width
    frequencies = 1 / (config.rope["rope_theta"] ** exponents).astype(np.float32)
    return np.arange(config.max_position_embeddings, dtype=np.float32)[:, None] * frequencies


def _outlier_layer(model: Module, config: TextConfig) -> int:
    """The layer that writes a few huge channels into the first token, found by running that token.

    A lone token attends only to itself, so its attention is just its value.
    """

    def rms_norm(x: Any, norm: Module) -> Any:
        return x / np.sqrt(np.mean(x**2) + config.rms_norm_eps) * norm.weight

    x = model["embed_tokens"].weight[config.bos_token_id or 0]
    peaks = [abs(x).max()]
    for layer in model["layers"].layers(config.num_hidden_layers - 1):
        value = layer["self_attn.v_proj"].weight @ rms_norm(x, layer["input_layernorm"])
        repeats = config.num_attention_heads // config.kv_heads
        attended = value.reshape(config.kv_heads, -1).repeat(repeats, axis=0).ravel()
        x = x + layer["self_attn.o_proj"].weight @ attended
        normed = rms_norm(x, layer["post_attention_layernorm"])
        gate, up = (layer[f"mlp.{name}_proj"].weight @ normed for name in ("gate", "up"))
        x = x + layer["mlp.down_proj"].weight @ (gate * (1 + np.tanh(gate / 2)) / 2 * up)
        peaks.append(abs(x).max())
    return int(np.diff(peaks).argmax())
