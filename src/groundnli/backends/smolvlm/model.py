"""What the back end needs of a SmolVLM model, whichever runtime holds its weights."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from groundnli.backends.adapter import Adapter

Floats = NDArray[np.float32]
KVCache = Any
"""The attention keys and values of the tokens so far. It is never changed in place."""
Continuation = tuple[KVCache, list[int]]
"""A text's token ids, and the cache of what comes before them."""


class Model(Protocol):
    yes_minus_no: Floats
    """The difference of two rows of the output layer. A state times this is its margin, free of
    the rounding that each logit has in fewer bits than 32."""

    def image_tokens(self, pixels: Floats) -> Floats:
        """(photos, 3, side, side) -> (photos, tokens, width). The side may be a smaller one."""

    def prefill(self, ids: list[int], pixels: Floats) -> list[KVCache]:
        """The cache after the same prompt with each photo. pixels: (photos, 3, side, side)"""

    def crop(self, cache: KVCache, tokens: int) -> KVCache:
        """Without that many of its last tokens."""

    def extend(self, cache: KVCache, ids: NDArray[np.int64]) -> tuple[KVCache, Floats]:
        """ids: (batch, tokens) -> the cache of the batch, and the last state of each row"""

    def hidden_states(self, texts: Sequence[Continuation], depth: float = 1) -> list[Floats]:
        """Each text's (tokens, width) at `depth` (0 to 1) of the layers."""

    def adapted_states(self, texts: Sequence[Continuation], adapter: Adapter) -> list[Floats]:
        """Each text's (tokens, width) after the adapter's last layer."""

    def logits(self, states: Floats) -> Floats:
        """(tokens, width) -> (tokens, vocabulary)"""

    def logprobs(self, states: Floats, ids: list[int]) -> Floats:
        """The log-probability of each token, after its state."""
