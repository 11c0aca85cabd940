"""Attention for several questions packed into one sequence, each after a KV cache of its own.

One masked call over the whole pack would be shorter, but in sixteen bits its rounding depends on
a question's place in the pack, which moved scores by up to 0.24. Here each question gets the very
call that it would get alone, while the far costlier linear layers still see the whole pack.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from more_itertools import constrained_batches
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, Cache

from groundnli.core.limits import MAX_CLAIM_TOKENS

PACKED_ATTENTION = "groundnli_packed"
_PACKED_TOKENS = 2 * MAX_CLAIM_TOKENS


@dataclass(frozen=True)
class Pack:
    caches: list[Cache]
    lengths: list[int]


def packed_hidden_states(
    model: Any, texts: Sequence[tuple[Cache, list[int]]], depth: float = 1
) -> list[Tensor]:
    """Each text's hidden states at `depth` of the layers. It sees only its cache and itself."""
    states: list[Tensor] = []
    for pack in constrained_batches(
        texts, _PACKED_TOKENS, get_len=lambda text: len(text[1]), strict=False
    ):
        lengths = [len(text) for _, text in pack]
        ids = torch.tensor([token for _, text in pack for token in text])
        positions = torch.cat(
            [past.get_seq_length() + torch.arange(len(text)) for past, text in pack]
        )
        layers = model(
            input_ids=ids[None].to(model.device),
            position_ids=positions[None].to(model.device),
            pack=Pack([cache for cache, _ in pack], lengths),
            use_cache=False,
            output_hidden_states=True,
        ).hidden_states
        states += layers[round(depth * (len(layers) - 1))][0].split(lengths)
    return states


def packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    pack: Pack | None = None,
    **options: Any,
) -> Any:
    """query, key, value: (1, heads, tokens, width) -> (1, tokens, heads, width), no weights."""
    if pack is None:
        return AttentionInterface()["sdpa"](module, query, key, value, attention_mask, **options)
    attended = []
    pieces = (tensor.split(pack.lengths, dim=2) for tensor in (query, key, value))
    for cache, q, k, v in zip(pack.caches, *pieces, strict=True):
        past: Any = cache.layers[module.layer_idx]
        start, length = past.keys.shape[2], q.shape[2]
        attended.append(
            scaled_dot_product_attention(
                q,
                torch.cat([past.keys, k], dim=2),
                torch.cat([past.values, v], dim=2),
                _causal_mask(start, length, q.device),
                scale=options["scaling"],
                enable_gqa=True,
            )
        )
    return torch.cat(attended, dim=2).transpose(1, 2), None


@lru_cache
def _causal_mask(start: int, length: int, device: torch.device) -> Tensor:
    return torch.ones(length, start + length, dtype=torch.bool, device=device).tril(start)


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
AttentionMaskInterface.register(PACKED_ATTENTION, AttentionMaskInterface()["sdpa"])
