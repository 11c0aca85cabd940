"""Finding the values in a text."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from dateutil import parser
from num2words import num2words

from groundnli.claims.tagging import is_known
from groundnli.values.units import CURRENCIES, UNITS

Kind = Literal["quantity", "date", "time", "id", "name"]
Bound = Literal["exactly", "about", "above", "below"]

MAX_SMALL_COUNT = 10


@dataclass(frozen=True)
class Value:
    kind: Kind
    start: int
    end: int
    text: str
    readings: frozenset[Any] = frozenset()
    """What it may mean: a year, month and day; an hour and minute; or an id's characters."""
    amount: float = 0
    units: frozenset[str] = frozenset()
    bound: Bound = "exactly"
    step: float = 1
    """The place of its last digit: 100,000 in "4.2 million"."""

    @property
    def is_small_count(self) -> bool:
        """A source may imply such a number without stating it, as by naming two people."""
        is_small = self.amount in range(MAX_SMALL_COUNT + 1) and "." not in self.text
        return self.kind == "quantity" and is_small and not self.units


_WORDS = {num2words(n): n for n in range(100)}
_WORDS |= {num2words(n, to="ordinal"): n for n in range(3, 32)}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
_BOUNDS: dict[Bound, str] = {
    "below": "no more than|not more than|less than|fewer than|under|below|at most|up to|<",
    "above": "no less than|no fewer than|more than|greater than|over|above|at least|exceeds?|>",
    "about": "about|around|roughly|approximately|nearly|almost|some|close to|estimated|~",
}
_MONTH = r"""(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?
    |Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?
    |JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)\.?"""
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""\b(?:\d{{4}}([-/])\d\d?\1\d\d?(?=T\d|\b) | \d\d?([-/.])\d\d?\2\d{{4}}\b
    |\d\d?/\d\d?/\d\d\b | {_DAY}(?:\ of)?[\ -]?{_MONTH}(?:,?[\ -]?\d{{4}})?\b
    |{_MONTH}\ (?:{_DAY}(?:,?\ \d{{4}})?|(?:of\ )?\d{{4}})\b(?!:))""",
    re.VERBOSE,
)
_TIME = re.compile(
    r"""(?<![\d:.])(?:(?P<hour>[01]?\d|2[0-4])
        (?::(?P<minute>[0-5]?\d)(?::\d\d)?(?!\d)|(?:\.(?P<dotted>[0-5]\d))?(?=\ ?[ap]\.?m\b))
        (?:\ ?(?P<half>[ap])\.?m\b)?
    |\b(?P<word>noon|midday|midnight)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_ID = re.compile(
    r"""\bhttps?://[^\s<>"')\]]*\w | (?<![\w.+-])[\w.+-]+@\w[\w.-]*\w
    |(?<![\w-])(?:\d+(?:-\d+){2,}|\d{3}-\d{4}|(?=[\w-]*\d)(?:[A-Z]+-)*[A-Z]\w*(?:-[A-Z\d]\w*)*
        |[a-z]+\d\w*|\d+[A-Za-z]+\d\w*|\d+[A-FH-JN-UX-Z])(?!\w)""",
    re.VERBOSE,
)
_SPELLINGS = sorted(UNITS, key=len, reverse=True)
_SYMBOLS = [own for own in _SPELLINGS if UNITS[own] & CURRENCIES and len(own) < 4 and own != "yen"]
_QUANTITY = re.compile(
    rf"""(?:(?<![\w.,)%])(?P<minus>[-\u2212])(?=\S))?
    (?:(?<![a-z])(?P<symbol>{"|".join(map(re.escape, _SYMBOLS))})\ ?)?
    (?:(?<![\d.])(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?!\d)(?:\.\d+)?
        |\d+,\d\d(?!\d)|\d*\.\d+|\d+(?:/[1-9]\b)?)(?:st|nd|rd|th)?
      |\b(?P<word>{"|".join(sorted(_WORDS, key=len, reverse=True))}
        |an?(?=\ (?:\w+illion|hundred|thousand|dozen)))\b)
    (?P<scales>(?:[\ -](?:dozen|hundred|thousand|\w+illion|bn)\b)+
      |(?:k|bn|mn|(?-i:M))\b|(?(symbol)[mb]\b|(?!)))?
    (?:[\ -]?(?:degrees?\ |\u00b0\ ?)(?P<degrees>[cf])(?:elsius|ahrenheit)?\b
      |[\ -]?(?P<unit>per\ cent|{"|".join(map(re.escape, _SPELLINGS))})(?![\w\u00b2]))?""",
    re.VERBOSE | re.IGNORECASE,
)
_BOUND = re.compile(
    "|".join(rf"(?P<{name}>(?<!\w)(?:{words})) ?$" for name, words in _BOUNDS.items()),
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:[-\u2013]|to|and|or) ?")
_CAPITALISED = re.compile(r"\b[A-Z][^\W\d_]+(?:-[A-Z][a-z]+)*")
_LONGEST_REMEMBERED = 2000
_MAX_DIGITS = 15
"""More than a float holds exactly. Such a number is an id."""


def values_in(text: str) -> tuple[Value, ...]:
    """In order. No character is in two of them."""
    return _remembered(text) if len(text) < _LONGEST_REMEMBERED else _values(text)


@lru_cache(maxsize=4096)
def _remembered(text: str) -> tuple[Value, ...]:
    return _values(text)


def _values(text: str) -> tuple[Value, ...]:
    values: list[Value] = []
    finders: list[Callable[[str], Iterator[Value]]] = [_dates, _times, _ids, _quantities, _names]
    for find in finders:
        characters = list(text)
        for value in find(text):
            values.append(value)
            characters[value.start : value.end] = "\0" * len(value.text)
        text = "".join(characters)
    return tuple(sorted(values, key=lambda value: value.start))


def letters_of(text: str) -> str:
    """What is compared of an id, a name or a quotation."""
    return "".join(filter(str.isalnum, text.casefold()))


def _dates(text: str) -> Iterator[Value]:
    """A field that the text leaves out is None. "04/03/2011" has two readings."""
    for found in _DATE.finditer(text):
        readings = set()
        for is_day_first in {False, not found[1]}:
            with suppress(ValueError, OverflowError):
                a, b = (
                    parser.parse(
                        found[0], default=datetime(year, n, n), dayfirst=is_day_first
                    ).timetuple()
                    for year, n in ((2000, 1), (2004, 3))
                )
                readings.add(tuple(a[n] if a[n] == b[n] else None for n in range(3)))
        if readings:
            yield Value("date", *found.span(), found[0], frozenset(readings))


def _times(text: str) -> Iterator[Value]:
    for found in _TIME.finditer(text):
        hour = int(found["hour"] or (0 if found["word"].lower() == "midnight" else 12))
        if half := found["half"]:
            hours = {hour % 12 + 12 * (half.lower() == "p")}
        else:
            is_either = 0 < hour < 12 and not found[0].startswith("0")
            hours = {hour % 24, hour + 12} if is_either else {hour % 24}
        minute = int(found["minute"] or found["dotted"] or 0)
        yield Value("time", *found.span(), found[0], frozenset((own, minute) for own in hours))


def _ids(text: str) -> Iterator[Value]:
    for found in _ID.finditer(text):
        is_amount = _QUANTITY.fullmatch(found[0]) and not found[0][-1].isdecimal()
        is_price = found[0].rstrip("0123456789").lower() in _SYMBOLS
        if not (found[0].replace("-", "").isalpha() or is_amount or is_price):
            yield Value("id", *found.span(), found[0], frozenset([letters_of(found[0])]))


def _quantities(text: str) -> Iterator[Value]:
    matches = list(_QUANTITY.finditer(text))
    for found, after in zip(matches, [*matches[1:], None], strict=False):
        digits, scale, units = found["digits"] or "", _scale(found), _units(found)
        if len(digits) > _MAX_DIGITS:
            yield Value("id", *found.span(), found[0], frozenset([letters_of(digits)]))
            continue
        if after and _RANGE.fullmatch(text, found.end(), after.start()):  # "5 to 10 million"
            is_bare = not (found["unit"] or found["scales"]) and len(digits) < 4
            scale = _scale(after) if is_bare else scale
            units = units or (_units(after) if is_bare else units)
        elif (found["word"] or "").lower() == "one" and not (units or found["scales"]):
            continue  # It is mostly a pronoun.
        elif text.endswith("out of ", 0, found.start()) and digits in ("5", "10"):
            continue  # The scale of a rating.
        amount, step = _number(digits) if digits else (_WORDS.get(found["word"].lower(), 1), 1)
        bound = _BOUND.search(text, max(0, found.start() - 16), found.start())
        yield Value(
            "quantity",
            *found.span(),
            found[0],
            amount=round(amount * scale * (-1 if found["minus"] else 1), 9),
            units=units,
            bound=next((name for name in _BOUNDS if bound and bound[name]), "exactly"),
            step=step * scale,
        )


def _number(digits: str) -> tuple[float, float]:
    """With its step. Two digits after a comma are decimals, as on a European receipt."""
    if "/" in digits:
        above, below = map(int, digits.split("/"))
        return above / below, 1 / below
    digits = digits.replace(",", "." if digits[-3:-2] == "," else "")
    return float(digits), 10.0 ** -len(digits.partition(".")[2])


def _scale(found: re.Match[str]) -> float:
    scale = 1.0
    for word in (found["scales"] or "").lower().replace("-", " ").split():
        scale *= _SCALES.get(word, 1)
    return scale


def _units(found: re.Match[str]) -> frozenset[str]:
    degrees = found["degrees"] and f"\u00b0{found['degrees']}"
    spelling = found["symbol"] or degrees or found["unit"] or ""
    return UNITS.get(spelling.lower().replace(" ", ""), frozenset())


def _names(text: str) -> Iterator[Value]:
    """Words with a capital that English lacks without one."""
    for found in _CAPITALISED.finditer(text):
        word = found[0].lower()
        is_word = all(is_known(own) or is_known(own.removesuffix("s")) for own in word.split("-"))
        # A sentence's first word has its capital anyway.
        is_word |= not found.start() and word.endswith(("ing", "ize", "ly", "ed", "tion"))
        if not (is_word or text.startswith("'t", found.end())):
            yield Value("name", *found.span(), found[0], frozenset([letters_of(word)]))
