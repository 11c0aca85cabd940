"""A classifier of statements: a visible fact, a fact that no photo can show, or a comment.

It averages two logistic regressions, on the words and on a sentence embedding.
benchmarks/fit_kinds.py fits the coefficients.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from groundnli.backends.protocols import Encoder
from groundnli.claims.overlap import words_in

COEFFICIENTS = Path(__file__).with_name("kinds.json")
COEFFICIENTS_BY_WORDS = Path(__file__).with_name("kinds_by_words.json")
BIAS = "(bias)"
CHATTY_FROM = -2.5
"""A mean logit. With their photo held out of the fit, nine in ten of the dev answers' parts are in
a text that reaches it, and one in fifty of people's descriptions."""


class Kinds(NamedTuple):
    """The probability of each kind."""

    visible: float
    unseeable: float
    """A fact that no photo shows: a name, a tie of kinship, a reason, another time."""
    comment: float
    detailed: float = 0
    """Apart from those three kinds: that it is worded as a person's painstaking description."""
    chatty: float = 0
    """And that it is worded as a chat model's answer. With neither style, it is like a caption."""
    concrete: float = 0
    """Of a noun alone: that it names a thing or a place, as "elephant" does and "mood" does not."""


def kinds_of(encoder: Encoder | None, statements: Sequence[str]) -> list[Kinds]:
    """With no encoder only the words are used, which generalises less well."""
    if not statements:
        return []
    weights = _by_words()
    terms = ({BIAS, *terms_of(text)} & weights.keys() for text in statements)
    logits = np.array([np.sum([weights[term] for term in sorted(own)], axis=0) for own in terms])
    if encoder is not None:
        table = _table()
        logits = (logits + features_of(encoder, statements) @ table[:, :-1].T + table[:, -1]) / 2
    logits = logits.clip(-30, 30)
    odds, styles = np.exp(logits[:, :3]), 1 / (1 + np.exp(-logits[:, 3:]))
    return [Kinds(*row) for row in np.hstack([odds / odds.sum(1)[:, None], styles]).tolist()]


def in_one_style(parts: Sequence[Kinds]) -> list[Kinds]:
    """The parts of one text. Alone, only a third of a chat model's parts give their style away."""
    chatty = np.clip([kinds.chatty for kinds in parts], 1e-6, 1 - 1e-6)
    is_chatty = np.log(chatty / (1 - chatty)).mean() > CHATTY_FROM
    return [kinds._replace(chatty=1) if is_chatty else kinds for kinds in parts]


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
