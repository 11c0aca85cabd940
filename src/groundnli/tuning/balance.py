"""Drawing false words so that each is false about as often as it is true."""

from collections import Counter
from collections.abc import Mapping
from random import Random

_MAX_EXCESS = 8
_MAX_SHORTFALL = 2


class Balance:
    """Without it, a model would learn which words tend to be false, and not to look."""

    def __init__(self, draw: Random) -> None:
        self._draw, self._excess = draw, Counter[str]()

    def choose(self, plausibility: Mapping[str, float]) -> str | None:
        """A word's chance is halved for each time that it was false more than true."""
        words = sorted(plausibility)
        weights = [
            plausibility[word] / 2 ** max(self._excess[word], -_MAX_EXCESS)
            if self._excess[word] < _MAX_EXCESS
            else 0
            for word in words
        ]
        return self._draw.choices(words, weights)[0] if any(weights) else None

    def is_too_often_true(self, word: str) -> bool:
        return self._excess[word] < -_MAX_SHORTFALL

    def count(self, true: str, false: str, times: int = 1) -> None:
        self._excess[true] -= times
        self._excess[false] += times
