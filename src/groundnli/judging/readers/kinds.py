"""What kind of thing a statement says, by a logistic regression on its sentence vector.

benchmarks/fit_kinds.py fits the coefficients.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from groundnli.backends.protocols import Encoder

COEFFICIENTS = Path(__file__).with_name("kinds.json")


class Kinds(NamedTuple):
    """Probabilities."""

    visible: float
    unseeable: float
    """A fact that no photo shows: a name, a tie of kinship, a reason, another time."""
    comment: float


def kinds_of(encoder: Encoder, statements: Sequence[str]) -> list[Kinds]:
    if not statements:
        return []
    table = _table()
    logits = features_of(encoder, statements) @ table[:, :-1].T + table[:, -1]
    return [Kinds(*row) for row in softmax(logits, axis=1).tolist()]


def features_of(encoder: Encoder, statements: Sequence[str]) -> NDArray[Any]:
    return encoder.encode(statements).reshape(len(statements), -1)


@cache
def _table() -> NDArray[Any]:
    stored = json.loads(COEFFICIENTS.read_text())
    return np.array([stored[kind] for kind in Kinds._fields])
