"""A key and its value as a sentence: "Boots: Green" says that the boots are green."""

import re

from groundnli.claims.lexicon import COLOURS, pluralize
from groundnli.claims.overlap import has_words_of
from groundnli.claims.questions import QUALITIES
from groundnli.claims.small_talk import names_a_section
from groundnli.claims.tagging import finite_verb, is_clause, is_known, tagged

NAMING_KEYS = frozenset(
    "name label object item title type category class product drug thing".split()
)
"""The value of such a key says what the rest of its object is about."""

_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_")
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False, "none": False}
_COUNT_WORDS = frozenset("count number quantity qty num of".split())


def key_words(key: str) -> str:
    """`outdoorSeating` and `outdoor_seating` as words. None, if it only names a section."""
    words = " ".join(map(_in_sentence, _WORD_BREAK.sub(" ", key).split()))
    return "" if names_a_section(words) else words


def truth_of(value: str) -> bool | None:
    """True for a yes and False for a no."""
    return _TRUTHS.get(value.lower())


def field_statement(owner: str, key: str, value: str) -> tuple[str, bool]:
    """The statement, and whether the field affirms it. Section words such as "label" go."""
    owner, key = ("" if names_a_section(own) else own for own in (owner, key))
    counted = " ".join(word for word in key.split() if word.lower() not in _COUNT_WORDS)
    is_count = value.isdecimal() and bool(key) and (counted != key or _is_plural(key))
    if is_count and int(value[:9]):
        if owner and counted:
            return f"{owner} has {value} {counted}", True
        things = counted or owner
        return f"there are {value} {pluralize(things) if things and value != '1' else things}", True
    holds = False if is_count else truth_of(value)
    if holds is not None and (owner or key):
        return _affirmed(owner, counted if is_count else key), holds
    tokens = tagged(value)
    key = " ".join(map(_in_sentence, key.split()))
    about = " ".join(own for own in (owner, key) if not has_words_of(value, own))
    if not about:
        return value, True
    if is_clause(tokens) or finite_verb(tokens) == 0:
        return f"{about}: {value}", True
    if owner and key and tagged(key)[-1].tag in ("IN", "TO"):  # "Based in: Porto"
        return f"{_definite(owner)} is {key} {value}", True
    first, space, rest = value.partition(" ")
    value = _in_sentence(first) + space + rest
    if owner and key in QUALITIES and about != key:
        if key not in ("color", "colour") or value not in COLOURS:
            return f"the {key} of {_definite(owner)} is {value}", True
        about = owner  # "The bus is red" says that red is its colour.
    return f"{_definite(about)} {'are' if _is_plural(about) else 'is'} {value}", True


def _affirmed(owner: str, key: str) -> str:
    """What a yes says."""
    tokens = tagged(key)
    if not owner or not tokens:
        return (owner or key).removeprefix("has ").removeprefix("is ")
    verb = "" if finite_verb(tokens) == 0 else "has " if tokens[-1].is_noun else "is "
    return f"{_definite(owner)} {verb}{key}"


def _is_plural(words: str) -> bool:
    return tagged(words.lower())[-1].is_plural


def _definite(words: str) -> str:
    first, *rest = words.split()
    if not is_known(first.lower()) or tagged(first.lower())[0].tag in ("DT", "PRP$", "CD", "IN"):
        return words
    return " ".join(["the", _in_sentence(first), *rest])


def _in_sentence(word: str) -> str:
    """A common word loses the capital that it had as a label."""
    return word.lower() if word.istitle() and is_known(word.lower().strip(",;")) else word
