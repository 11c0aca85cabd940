"""What a photo shows only if it is printed there: quotations, names, dates, sizes and credits."""

import re
from functools import cache
from itertools import chain

from groundnli.claims.lexicon import lexicon
from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.tagging import is_known
from groundnli.values.finding import Value, values_in

_QUOTATION = re.compile(
    r"""["\u201c]([^"\u201c\u201d]+)["\u201d]|(?<!\w)['\u2018]([^'\u2018\u2019]+)['\u2019](?!\w)
    |\b(?:says|reads|saying|that\ (?:say|read)|the\ (?:words?|text))
        (?::\ ([^,.;]+)|\ ([A-Z][^,.;]*))""",
    re.VERBOSE,
)
_CREDIT = re.compile(
    r"""\b(?:(?:photo(?:graph)?|image|picture)\ (?:by|credit|courtesy)|credits?:|courtesy\ of
      |copyright|all\ rights\ reserved|royalty[\ -]free|stock\ (?:photo|image|picture|footage)
      |u?hd\b|hdr\b|free\ shipping|wallpapers?\W*$)|\u00a9|@\w+""",
    re.VERBOSE | re.IGNORECASE,
)
_SEEN_THOUGH_NAMES = frozenset(
    "tv tvs frisbee frisbees wii christmas suv led dvd atv ferris".split()
)
_MAX_COUNTED = 100


def quotations_in(statement: str) -> list[str]:
    return [found[found.lastindex or 0] for found in _QUOTATION.finditer(statement)]


def printed_values(statement: str) -> list[Value]:
    """The values that only print could confirm. A count of things is not one."""
    return [value for value in values_in(statement) if _needs_print(value, statement)]


def is_unseeable(statement: str) -> bool:
    """Whether it is a credit, or has nothing but such values and made-up trigger words."""
    rest = list(statement)
    for value in printed_values(statement):
        rest[value.start : value.end] = " " * len(value.text)
    words = [word for word in words_in("".join(rest)) if not _is_made_up(word)]
    return not stems_in(" ".join(words)) or bool(_CREDIT.match(statement.lstrip("(")))


def has_unseeable_word(statement: str) -> bool:
    return bool(_CREDIT.search(statement)) or any(map(_is_made_up, words_in(statement)))


def _needs_print(value: Value, statement: str) -> bool:
    if value.kind == "name":
        is_name = lexicon().get(value.text, "") in ("NNP", "NNPS")
        # Where every word has a capital, an unknown one may well be a new or misspelt noun.
        stands_out = value.start > 0 and not statement.istitle() and not is_known(value.text)
        return (is_name or stands_out) and value.text.lower() not in _SEEN_THOUGH_NAMES
    if value.kind != "quantity":
        return value.kind != "time" or not value.text.isalpha()
    if value.text[0].isalpha() and not value.units:
        return False
    rest = statement[value.end :]
    is_count = value.text.isdecimal() and value.amount < _MAX_COUNTED and rest.strip(". ")
    is_label = words_in(statement[: value.start])[-1:] in (["number"], ["no"], ["route"])
    return not is_count or is_label


def _is_made_up(word: str) -> bool:
    """As "ohwx" and "sks" are: no English word has one of its runs of three letters."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()) or is_known(word):
        return False
    if is_known(word.title()) or is_known(word.upper()) or word in _SEEN_THOUGH_NAMES:
        return False
    return set(word).isdisjoint("aeiouy") or (len(word) < 6 and not _trigrams(word) <= _english())


def _trigrams(word: str) -> set[str]:
    return {word[start : start + 3] for start in range(len(word) - 2)}


@cache
def _english() -> set[str]:
    return set(chain.from_iterable(_trigrams(word) for word in lexicon() if word.islower()))
