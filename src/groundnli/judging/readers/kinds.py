"""What kind of thing a statement says, by logistic regressions on its words and on its vector.

benchmarks/fit_kinds.py fits the coefficients.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from groundnli.backends.protocols import Encoder
from groundnli.claims.overlap import words_in

COEFFICIENTS = Path(__file__).with_name("kinds.json")
COEFFICIENTS_BY_WORDS = Path(__file__).with_name("kinds_by_words.json")
BIAS = "(bias)"


class Kinds(NamedTuple):
    """Probabilities."""

    visible: float
    unseeable: float
    """A fact that no photo shows: a name, a tie of kinship, a reason, another time."""
    comment: float


def kinds_of(encoder: Encoder | None, statements: Sequence[str]) -> list[Kinds]:
    """With no encoder it goes by the words alone, and knows fewer new wordings."""
    if not statements:
        return []
    weights = _by_words()
    terms = ({BIAS, *terms_of(text)} & weights.keys() for text in statements)
    logits = np.array([np.sum([weights[term] for term in sorted(own)], axis=0) for own in terms])
    if encoder is not None:
        table = _table()
        logits = (logits + features_of(encoder, statements) @ table[:, :-1].T + table[:, -1]) / 2
    return [Kinds(*row) for row in softmax(logits, axis=1).tolist()]


def among_neighbours(kinds: Sequence[Kinds]) -> Iterator[Kinds]:
    """Between comments, what no photo shows is more of the same reasoning or advice."""
    for place, own in enumerate(kinds):
        beside = [kinds[n].comment for n in (place - 1, place + 1) if 0 <= n < len(kinds)]
        moved = own.unseeable * fmean(beside or [0])
        yield Kinds(own.visible, own.unseeable - moved, own.comment + moved)


def terms_of(statement: str) -> list[str]:
    return [word[:6] for word in words_in(statement)]


def features_of(encoder: Encoder, statements: Sequence[str]) -> NDArray[Any]:
    return encoder.encode(statements).reshape(len(statements), -1)


@cache
def _table() -> NDArray[Any]:
    stored = json.loads(COEFFICIENTS.read_text())
    return np.array([stored[kind] for kind in Kinds._fields])


@cache
def _by_words() -> dict[str, list[float]]:
    return dict(json.loads(COEFFICIENTS_BY_WORDS.read_text()))
