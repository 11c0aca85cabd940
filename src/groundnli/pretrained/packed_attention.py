"""Attention for several questions packed into one sequence, after an opening that they share.

One masked call over the whole pack would be shorter, but in sixteen bits its rounding depends on
a question's place in the pack, which moved scores by up to 0.24. Here each question gets the very
call that it would get alone, while the far costlier linear layers still see the whole pack.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, Cache

PACKED_ATTENTION = "groundnli_packed"


@dataclass(frozen=True)
class Pack:
    opening: Cache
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
    opening: Any = pack.opening.layers[module.layer_idx]
    start = opening.keys.shape[2]
    longest = max(pack.lengths)
    sees = query.new_ones(longest, start + longest, dtype=torch.bool).tril(start)
    attended = [
        scaled_dot_product_attention(
            q,
            torch.cat([opening.keys, k], dim=2),
            torch.cat([opening.values, v], dim=2),
            sees[:length, : start + length],
            scale=options["scaling"],
            enable_gqa=True,
        )
        for length, q, k, v in zip(
            pack.lengths,
            *(tensor.split(pack.lengths, dim=2) for tensor in (query, key, value)),
            strict=True,
        )
    ]
    return torch.cat(attended, dim=2).transpose(1, 2), None


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
AttentionMaskInterface.register(PACKED_ATTENTION, AttentionMaskInterface()["sdpa"])
