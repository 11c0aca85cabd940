"""Batching texts by length, so that little of a batch is padding."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray


def length_batches(
    indices: Iterable[int], lengths: Sequence[int], max_tokens: int, max_texts: int | None = None
) -> Iterator[list[int]]:
    """Batches of indices, the longest texts first. `max_tokens` counts the padding too."""
    waiting = sorted(indices, key=lengths.__getitem__, reverse=True)
    while waiting:
        size = max(1, max_tokens // lengths[waiting[0]])
        batch = waiting[:size][:max_texts]
        yield batch
        del waiting[: len(batch)]


def pad(texts: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Token ids padded with zeros, and the mask of real tokens. Both are (texts, longest)."""
    lengths = np.array(list(map(len, texts)))
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(texts)
    return ids, mask
