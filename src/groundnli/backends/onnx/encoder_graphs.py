"""The graphs of BERT (Devlin et al. 2019) and of a DeBERTa-v3 classifier (He et al. 2021)."""

from typing import Any

import numpy as np

from groundnli.backends.onnx.checkpoint import Module
from groundnli.backends.onnx.graph import Graph, Value
from groundnli.backends.onnx.linear import float_linear, linear


def bert(graph: Graph, model: Module, config: dict[str, Any]) -> None:
    """ids: (texts, longest); lengths: (texts) -> states: (texts, longest, width)"""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    epsilon, embeddings = config["layer_norm_eps"], model["embeddings"]
    ids = graph.input("ids", np.int64, "texts", "longest")
    lengths = graph.input("lengths", np.int32, "texts")
    by_text = ids.then("Shape").then("Concat", [-1], axis=0)
    offsets = embeddings["position_embeddings"].weight
    offsets = offsets + embeddings["token_type_embeddings"].weight[0]
    x = graph.embed(embeddings["word_embeddings"], ids)
    x += graph.constant(offsets).then("Slice", [0], ids.then("Shape", start=1))
    x = x.reshape(-1, width).layer_norm(embeddings["LayerNorm"], epsilon)
    for layer in model["encoder.layer"].layers(config["num_hidden_layers"]):
        qkv = linear(x, *(layer["attention.self"][name] for name in ("query", "key", "value")))
        query, key, value = qkv.then("Reshape", by_text).split(width, width, width)
        attended = query.then(
            "com.microsoft.MultiHeadAttention", key, value, None, lengths, num_heads=heads
        )
        x = _after_attention(x, attended.reshape(-1, width), layer, epsilon)
    graph.output("states", x.then("Reshape", by_text))


def deberta_classifier(graph: Graph, model: Module, config: dict[str, Any]) -> None:
    """ids: (pairs, longest) -> logits: (pairs, labels)

    `used_buckets` lists the relative positions that occur in the batch, and `bucket_indices` has
    each pair of tokens' index in that list. `padding_bias` is minus infinity at padded tokens.
    """
    width, heads = config["hidden_size"], config["num_attention_heads"]
    epsilon, embeddings = config["layer_norm_eps"], model["deberta.embeddings"]
    encoder = model["deberta.encoder"]
    ids = graph.input("ids", np.int64, "pairs", "longest")
    padding_bias = graph.input("padding_bias", np.float32, "pairs", 1, 1, "longest")
    used_buckets = graph.input("used_buckets", np.int64, "buckets")
    bucket_indices = graph.input("bucket_indices", np.int64, "longest", "longest")
    by_pair = ids.then("Shape").then("Concat", [-1], axis=0)
    by_head = ids.then("Shape").then("Concat", [heads, -1], axis=0)
    of_queries, of_keys = (
        indices.then("Expand", ids.then("Shape", end=1).then("Concat", [heads, 1, 1], axis=0))
        for indices in (bucket_indices, bucket_indices.transpose(1, 0))
    )
    scale = (3 * width / heads) ** -0.5
    positions = _layer_norm(encoder["rel_embeddings"].weight, encoder["LayerNorm"], epsilon)

    def position_scores(content: Value, projection: Module, indices: Value) -> Value:
        """(pairs, heads, longest, a head's width) -> (pairs, heads, longest, longest)"""
        table = scale * (positions @ projection.weight.T + projection.bias)
        rows = graph.constant(table.reshape(len(table), heads, -1)).then("Gather", used_buckets)
        return (content @ rows.transpose(1, 2, 0)).then("GatherElements", indices, axis=3)

    x = graph.embed(embeddings["word_embeddings"], ids).reshape(-1, width)
    x = x.layer_norm(embeddings["LayerNorm"], epsilon)
    for layer in encoder["layer"].layers(config["num_hidden_layers"]):
        projections = [layer[f"attention.self.{name}_proj"] for name in ("query", "key", "value")]
        qkv = linear(x, *projections).split(width, width, width)
        query, key, value = (part.then("Reshape", by_head).transpose(0, 2, 1, 3) for part in qkv)
        to_position = position_scores(query, projections[1], of_queries)
        to_content = position_scores(key, projections[0], of_keys).transpose(0, 1, 3, 2)
        bias = to_position + to_content + padding_bias
        attended = query.then("Attention", key, value, bias, scale=scale).transpose(0, 2, 1, 3)
        x = _after_attention(x, attended.reshape(-1, width), layer, epsilon)
    first = x.then("Reshape", by_pair).then("Gather", 0, axis=1)
    pooled = float_linear(first, model["pooler.dense"]).then("com.microsoft.Gelu")
    graph.output("logits", float_linear(pooled, model["classifier"]))


def _after_attention(x: Value, attended: Value, layer: Module, epsilon: float) -> Value:
    """The rest of a layer: the attention's output projection, then the feed-forward block."""
    x += linear(attended, layer["attention.output.dense"])
    x = x.layer_norm(layer["attention.output.LayerNorm"], epsilon)
    hidden = linear(x, layer["intermediate.dense"]).then("com.microsoft.Gelu")
    x += linear(hidden, layer["output.dense"])
    return x.layer_norm(layer["output.LayerNorm"], epsilon)


def _layer_norm(x: Any, norm: Module, epsilon: float) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + epsilon) * norm.weight + norm.bias
