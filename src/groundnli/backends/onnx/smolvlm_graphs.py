"""The graphs of a SmolVLM model: its vision tower, its language model and its output layer.

The language model is in two graphs, so that an adapter can stop after the first.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.backends.adapter import LINEAR_MAPS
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
        "lower": partial(_lower_layers, model=text_model, config=config.text_config),
        "upper": partial(_upper_layers, model=text_model, config=config.text_config),
        "head": partial(_output_layer, head=head, yes_no=yes_no),
    }


def _vision_tower(graph: Graph, model: Module, config: Config) -> None:
    """A square grid of patches, of any size -> image_features: (tokens, the text model's width)"""
    tower, vision = model["vision_model"], config.vision_config
    across, width, pooled = vision.patches_a_side, vision.hidden_size, config.scale_factor
    epsilon, embedding = vision.layer_norm_eps, tower["embeddings.patch_embedding"]
    patches = graph.input("patches", np.float32, "patches", 3 * vision.patch_size**2)
    shrink = graph.input("shrink", np.float32, "small", across)
    stretch = graph.input("stretch", np.float32, across, "small")
    table = tower["embeddings.position_embedding"].weight + embedding.bias
    positions = shrink @ (shrink @ table.reshape(across, -1)).reshape(-1, across, width)
    x = patches @ embedding.weight.reshape(width, -1).T + positions.reshape(-1, width)
    for layer in tower["encoder.layers"].layers(vision.num_hidden_layers):
        qkv = linear(
            x.layer_norm(layer["layer_norm1"], epsilon),
            *(layer[name] for name in LINEAR_MAPS["qkv"]),
        )
        query, key, value = qkv.reshape(1, -1, 3 * width).split(width, width, width)
        attended = query.then(
            "com.microsoft.MultiHeadAttention", key, value, num_heads=vision.num_attention_heads
        )
        x += linear(attended.reshape(-1, width), layer["self_attn.out_proj"])
        hidden = linear(x.layer_norm(layer["layer_norm2"], epsilon), layer["mlp.fc1"])
        x += linear(hidden.then("com.microsoft.FastGelu"), layer["mlp.fc2"])
    x = x.layer_norm(tower["post_layernorm"], epsilon)
    rows = x.then("Reshape", shrink.then("Shape", end=1).then("Concat", [-1], axis=0))
    x = stretch @ (stretch @ rows).reshape(across, -1, width)
    # The pixel shuffle: each square of patches becomes one token.
    squares = x.reshape(-1, pooled, across // pooled, pooled * width).transpose(0, 2, 1, 3)
    tokens = squares.reshape(-1, pooled**2 * width)
    projection = model["connector.modality_projection.proj"]
    graph.output("image_features", float_linear(tokens, projection))


def _lower_layers(graph: Graph, model: Module, config: TextConfig) -> None:
    """From the embeddings to the last layer that an adapter has factors for."""
    ids = graph.input("ids", np.int64, "tokens")
    image_features = graph.input("image_features", np.float32, "image", config.hidden_size)
    image_indices = graph.input("image_indices", np.int64, "image", 1)
    x = graph.embed(model["embed_tokens"], ids).then("ScatterND", image_indices, image_features)
    graph.output("states", stack(_llama(x, model, config, range(config.adapted_layers.stop))))


def _upper_layers(graph: Graph, model: Module, config: TextConfig) -> None:
    x = graph.input("lower_states", np.float32, "tokens", config.hidden_size)
    *states, x = _llama(
        x, model, config, range(config.adapted_layers.stop, config.num_hidden_layers)
    )
    graph.output("states", stack([*states, _rms_norm(x, model["norm"], config)]))


def _llama(x: Value, model: Module, config: TextConfig, layers: range) -> list[Value]:
    """The states before and after each layer. The texts share one KV cache, or each has its own.
    They are padded into a grid for attention only: the linear layers, which cost far more, see
    their tokens in one row.

    It adds the output new_key_values: (2 * layers, tokens, kv_width)
    """
    graph, heads, kv_heads = x.graph, config.num_attention_heads, config.kv_heads
    q_width, kv_width = heads * config.head_width, kv_heads * config.head_width
    to_grid = graph.input("to_grid", np.int64, "texts", "longest")
    from_grid = graph.input("from_grid", np.int64, "tokens")
    positions = graph.input("positions", np.int64, "texts", "longest")
    causal_bias = graph.input("causal_bias", np.float32, "longest", "all")
    cosines, sines = (graph.constant(wave(_rotary_angles(config))) for wave in (np.cos, np.sin))
    for_each_text = to_grid.then("Shape", end=1).then("Concat", [1, 1], axis=0)
    # In eight bits, the last linear layers of these would add most of the error.
    sensitive = {*range(_FIRST_LAYERS), _outlier_layer(model, config)}

    def project(x: Value, index: int, group: str) -> Value:
        maps = [model[f"layers.{index}.{name}"] for name in LINEAR_MAPS[group]]
        y = (float_linear if group == "down" and index in sensitive else linear)(x, *maps)
        return _plus_lora(y, x, f"{index}.{group}", maps) if index in config.adapted_layers else y

    states, new_key_values = [x], list[Value]()
    for index in layers:
        layer = model[f"layers.{index}"]
        qkv = project(_rms_norm(x, layer["input_layernorm"], config), index, "qkv")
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
        x += project(attended.reshape(-1, q_width).then("Gather", from_grid), index, "out")
        gate_up = project(_rms_norm(x, layer["post_attention_layernorm"], config), index, "gate_up")
        gate, up = gate_up.split(config.intermediate_size, config.intermediate_size)
        x += project(gate.then("com.microsoft.QuickGelu", alpha=1.0) * up, index, "down")
        states.append(x)
    graph.output("new_key_values", stack(new_key_values))
    return states


def _plus_lora(y: Value, x: Value, name: str, maps: Sequence[Module]) -> Value:
    """y + x A B. The factors are inputs, so any adapter fits. By default their rank is zero."""
    inputs, outputs = maps[0].shape[1], sum(own.shape[0] for own in maps)
    a = x.graph.optional_input(f"{name}.a", np.zeros((inputs, 0), np.float32))
    b = x.graph.optional_input(f"{name}.b", np.zeros((0, outputs), np.float32))
    return (x @ a).then("Gemm", b, y)


def _rms_norm(x: Value, norm: Module, config: TextConfig) -> Value:
    return x.then("RMSNormalization", norm.weight, epsilon=config.rms_norm_eps)


def _output_layer(graph: Graph, head: Module, yes_no: Sequence[int]) -> None:
    """states: (tokens, width) -> logits, logprobs: (tokens, vocabulary)"""
    yes, no = head.weight[list(yes_no)]
    logits = linear(graph.input("states", np.float32, "tokens", len(yes)), head)
    graph.output("logits", logits)
    graph.output("logprobs", logits.then("LogSoftmax"))
    graph.output("yes_minus_no", graph.constant(yes - no))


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
