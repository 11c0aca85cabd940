"""The graphs of a SmolVLM model: its vision tower, its language model and its word scores."""

from typing import Any

import numpy as np
import torch
from torch import nn

from groundnli.backends.converted.graph import Graph, Value, stacked
from groundnli.backends.converted.linear import float_linear, linear

_FIRST_LAYERS = 4


def write_tower(graph: Graph, model: Any) -> None:
    """pixels: (3, side, side) -> photo: (tokens, the language model's width)"""
    tower, connector = model.vision_model, model.connector
    config = tower.config
    side, patch, width = config.image_size, config.patch_size, config.hidden_size
    across, pooled = side // patch, connector.scale_factor
    pixels = graph.input("pixels", np.float32, 3, side, side)
    patches = pixels.reshape(3, across, patch, across, patch).transpose(1, 3, 0, 2, 4)
    embedding = tower.embeddings.patch_embedding
    x = patches.reshape(across**2, -1) @ embedding.weight.flatten(1).T
    x += tower.embeddings.position_embedding.weight.float() + embedding.bias.float()
    for layer in tower.encoder.layers:
        own = layer.self_attn
        heads = linear(x.layer_norm(layer.layer_norm1), own.q_proj, own.k_proj, own.v_proj)
        query, key, value = heads.reshape(1, -1, 3 * width).split(width, width, width)
        attended = query.then(
            "com.microsoft.MultiHeadAttention", key, value, num_heads=own.num_heads
        )
        x += linear(attended, own.out_proj)
        wide = linear(x.layer_norm(layer.layer_norm2), layer.mlp.fc1)
        x += linear(wide.then("com.microsoft.FastGelu"), layer.mlp.fc2)
    squares = x.layer_norm(tower.post_layernorm).reshape(
        -1, pooled, across // pooled, pooled * width
    )
    tokens = squares.transpose(0, 2, 1, 3).reshape(-1, pooled**2 * width)
    graph.output("photo", float_linear(tokens, connector.modality_projection.proj))


def write_language(graph: Graph, model: Any) -> None:
    """Several texts go on from one opening, or each from its own. They are padded into a grid for
    attention only: the linear layers, which cost far more, see their tokens in one row.

    -> states: (layers + 1, tokens, width); memory: (2 * layers, tokens, keys or values)
    """
    config = model.config
    heads, shared = config.num_attention_heads, config.num_key_value_heads
    queries, keys = heads * config.head_dim, shared * config.head_dim
    tokens = graph.input("tokens", np.int64, "tokens")
    photo = graph.input("photo", np.float32, "photo", config.hidden_size)
    photo_places = graph.input("photo_places", np.int64, "photo", 1)
    to_grid = graph.input("to_grid", np.int64, "texts", "longest")
    from_grid = graph.input("from_grid", np.int64, "tokens")
    positions = graph.input("positions", np.int64, "texts", "longest")
    sees = graph.input("sees", np.float32, "longest", "all")
    angles = torch.arange(config.max_position_embeddings)[:, None] * model.rotary_emb.inv_freq
    cosines, sines = graph.constant(angles.cos()), graph.constant(angles.sin())
    for_each_text = to_grid.then("Shape", end=1).then("Concat", [1, 1], axis=0)

    x = graph.embedded(model.embed_tokens, tokens).then("ScatterND", photo_places, photo)
    sensitive = _sensitive_layers(model)
    states, memory = list[Value](), list[Value]()
    for place, layer in enumerate(model.layers):
        states.append(x)
        own, mlp = layer.self_attn, layer.mlp
        made = linear(_rms_norm(x, layer.input_layernorm), own.q_proj, own.k_proj, own.v_proj)
        turning, value = made.then("Gather", to_grid).split(queries + keys, keys)
        turned = turning.then(
            "RotaryEmbedding", cosines, sines, positions, num_heads=heads + shared
        )
        query, key = turned.split(queries, keys)
        seen = []
        for new in (key, value):
            before = graph.input(f"before{len(memory)}", np.float32, "openings", "before", keys)
            seen.append(before.then("Expand", for_each_text).then("Concat", new, axis=1))
            memory.append(new.reshape(-1, keys).then("Gather", from_grid))
        attended = query.then("Attention", *seen, sees, q_num_heads=heads, kv_num_heads=shared)
        x += linear(attended.reshape(-1, queries).then("Gather", from_grid), own.o_proj)
        wide = linear(_rms_norm(x, layer.post_attention_layernorm), mlp.gate_proj, mlp.up_proj)
        gate, up = wide.split(config.intermediate_size, config.intermediate_size)
        down = float_linear if place in sensitive else linear
        x += down(gate.then("com.microsoft.QuickGelu", alpha=1.0) * up, mlp.down_proj)
    graph.output("states", stacked([*states, _rms_norm(x, model.norm)]))
    graph.output("memory", stacked(memory))


def write_words(graph: Graph, output: nn.Linear, yes_less_no: torch.Tensor) -> None:
    states = graph.input("states", np.float32, "tokens", output.in_features)
    logits = linear(states, output)
    graph.output("logits", logits)
    graph.output("log_probabilities", logits.then("LogSoftmax"))
    graph.output("yes_less_no", graph.constant(yes_less_no))


def _sensitive_layers(model: Any) -> set[int]:
    """The first ones, and the one that writes a few huge channels into the first token. In eight
    bits, their last linear layers would add most of the error."""
    first_token = torch.tensor([[model.config.bos_token_id or 0]])
    states = model(input_ids=first_token, use_cache=False, output_hidden_states=True).hidden_states
    growth = torch.stack([state.abs().max().float() for state in states]).diff()
    return {*range(_FIRST_LAYERS), int(growth.argmax())}


def _rms_norm(x: Value, norm: Any) -> Value:
    return x.then("RMSNormalization", norm.weight, epsilon=norm.variance_epsilon)
