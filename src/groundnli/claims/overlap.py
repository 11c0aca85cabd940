"""How alike two sentences are, by their words."""

import re
from collections.abc import Set

from groundnli.claims.wording import FUNCTION_WORDS

_EMPTY_WORDS = frozenset({"a", "an", "the", "is", "are", "there"})
_NEAR = 0.85
_STEM = 5


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def stems_in(text: str) -> list[str]:
    """Of the content words. Those that begin alike count as one, but for numbers."""
    words = (word for word in words_in(text) if word not in FUNCTION_WORDS and word != "s")
    return [
        w if w.isdecimal() else re.sub(r"(?<=\w{3})(?:ing|e?[sd]|e)$", "", w)[:_STEM] for w in words
    ]


def has_words_of(text: str, other: str) -> bool:
    """Whether it has all the other's content words, in the singular or the plural."""
    own = {word.removesuffix("s") for word in words_in(text)}
    return all(w in FUNCTION_WORDS or w.removesuffix("s") in own for w in words_in(other))


def dice(a: Set[str], b: Set[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 0


def is_copy(text: str, source: str) -> bool:
    """The same words in the same order, but for articles and "is"."""
    return _telling(text) == _telling(source)


def is_near_duplicate(a: str, b: str) -> bool:
    return is_copy(a, b) or dice(set(_telling(a)), set(_telling(b))) >= _NEAR


def _telling(text: str) -> list[str]:
    return [word for word in words_in(text) if word not in _EMPTY_WORDS]
