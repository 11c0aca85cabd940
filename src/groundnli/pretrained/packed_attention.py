"""Attention for several questions packed into one sequence, each after an opening of its own.

One masked call over the whole pack would be shorter, but in sixteen bits its rounding depends on
a question's place in the pack, which moved scores by up to 0.24. Here each question gets the very
call that it would get alone, while the far costlier linear layers still see the whole pack.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, Cache

PACKED_ATTENTION = "groundnli_packed"


@dataclass(frozen=True)
class Pack:
    openings: list[Cache]
    lengths: list[int]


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
    for opening, q, k, v in zip(pack.openings, *pieces, strict=True):
        before: Any = opening.layers[module.layer_idx]
        start, length = before.keys.shape[2], q.shape[2]
        attended.append(
            scaled_dot_product_attention(
                q,
                torch.cat([before.keys, k], dim=2),
                torch.cat([before.values, v], dim=2),
                _sees(start, length, q.device),
                scale=options["scaling"],
                enable_gqa=True,
            )
        )
    return torch.cat(attended, dim=2).transpose(1, 2), None


@lru_cache
def _sees(start: int, length: int, device: torch.device) -> Tensor:
    return torch.ones(length, start + length, dtype=torch.bool, device=device).tril(start)


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
AttentionMaskInterface.register(PACKED_ATTENTION, AttentionMaskInterface()["sdpa"])
