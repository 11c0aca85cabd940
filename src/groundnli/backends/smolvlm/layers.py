"""What the back end needs of a SmolVLM model's weights, whichever runtime holds them."""

from collections.abc import Sequence
from typing import Any, Protocol

from torch import Tensor

Opening = Any
"""The model's memory of the tokens so far. It is never changed."""


class Layers(Protocol):
    yes_less_no: Tensor
    """A state times this is its margin."""

    def read_photos(self, inputs: Any) -> list[Opening]:
        """One for each row of the processor's batch."""

    def shortened(self, opening: Opening, tokens: int) -> Opening:
        """Without that many of its last tokens."""

    def extended(self, opening: Opening, rows: Tensor) -> tuple[Opening, Tensor]:
        """rows: (count, tokens) -> a batch of `count` openings, and the last state of each"""

    def read(self, texts: Sequence[tuple[Opening, list[int]]], depth: float = 1) -> list[Tensor]:
        """Each text's states at `depth` of the layers. It sees only its opening and itself."""

    def logits(self, states: Tensor) -> Tensor:
        """(tokens, width) -> (tokens, vocabulary), in float32"""

    def log_probabilities(self, states: Tensor, tokens: list[int]) -> Tensor:
        """Of each token, after its state."""


def yes_less_no(model: Any, answers: Sequence[int]) -> Tensor:
    """In fewer bits than 32, each logit would be rounded to as much as an eighth."""
    yes, no = (model.lm_head.weight.detach()[token].float() for token in answers)
    difference: Tensor = yes - no
    return difference
