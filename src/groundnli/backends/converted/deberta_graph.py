"""The graph of a DeBERTa-v3 classifier (He et al. 2021)."""

from typing import Any

import numpy as np

from groundnli.backends.converted.graph import Graph
from groundnli.backends.converted.linear import float_linear, linear


def write_classifier(graph: Graph, model: Any) -> None:
    """`near` lists the distances that occur in the batch. `distances` has each pair of tokens'
    place in that list. `padding` is minus infinity at padded tokens. -> logits: (pairs, labels)
    """
    body, width, heads = model.deberta, model.config.hidden_size, model.config.num_attention_heads
    tokens = graph.input("tokens", np.int64, "pairs", "longest")
    padding = graph.input("padding", np.float32, "pairs", 1, 1, "longest")
    near = graph.input("near", np.int64, "near")
    distances = graph.input("distances", np.int64, "longest", "longest")
    by_pair = tokens.then("Shape").then("Concat", [-1], axis=0)
    by_head = tokens.then("Shape").then("Concat", [heads, -1], axis=0)
    of_queries, of_keys = (
        own.then("Expand", tokens.then("Shape", end=1).then("Concat", [heads, 1, 1], axis=0))
        for own in (distances, distances.transpose(1, 0))
    )
    scale = (3 * width / heads) ** -0.5
    positions = body.encoder.LayerNorm.float()(body.encoder.rel_embeddings.weight.float())

    def by_distance(projection: Any) -> Any:
        """(heads, a head's width, near)"""
        table = positions @ projection.weight.float().T + projection.bias.float()
        rows = graph.constant(scale * table.unflatten(1, (heads, -1))).then("Gather", near)
        return rows.transpose(1, 2, 0)

    x = graph.embedded(body.embeddings.word_embeddings, tokens).reshape(-1, width)
    x = x.layer_norm(body.embeddings.LayerNorm)
    for layer in body.encoder.layer:
        own, after = layer.attention.self, layer.attention.output
        made = linear(x, own.query_proj, own.key_proj, own.value_proj).split(width, width, width)
        query, key, value = (part.then("Reshape", by_head).transpose(0, 2, 1, 3) for part in made)
        to_position = (query @ by_distance(own.key_proj)).then("GatherElements", of_queries, axis=3)
        to_content = (key @ by_distance(own.query_proj)).then("GatherElements", of_keys, axis=3)
        bias = to_position + to_content.transpose(0, 1, 3, 2) + padding
        attended = query.then("Attention", key, value, bias, scale=scale).transpose(0, 2, 1, 3)
        x = (x + linear(attended.reshape(-1, width), after.dense)).layer_norm(after.LayerNorm)
        wide = linear(x, layer.intermediate.dense).then("com.microsoft.Gelu")
        x = (x + linear(wide, layer.output.dense)).layer_norm(layer.output.LayerNorm)
    first = x.then("Reshape", by_pair).then("Gather", 0, axis=1)
    pooled = float_linear(first, model.pooler.dense).then("com.microsoft.Gelu")
    graph.output("logits", float_linear(pooled, model.classifier))
