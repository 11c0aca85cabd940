"""Whether a source holds a value, in any spelling, or implies it."""

from functools import cached_property
from itertools import accumulate, combinations
from math import isclose
from os.path import commonprefix

from groundnli.claims.overlap import words_in
from groundnli.claims.tagging import is_known
from groundnli.values.finding import Value, letters_of, values_in
from groundnli.values.units import CURRENCIES, converted

ABOUT = 0.1
"""How far a value that is given as "about" may be off, as a share."""
MAX_ROUNDING = 0.05
"""The same for a value in millions, or in another unit, which is rounded to its last digit."""

_FALLS = frozenset(
    """down fell fall falls drop dropped decline declined decrease decreased loss lost below minus
    negative shrank lower less""".split()
)
_ENDINGS_OF_PEOPLES = ("an", "ans", "i", "is", "ese", "ish")
_MAX_SUMMED = 12


class Source:
    """The values and words of a text."""

    def __init__(self, text: str, currencies: frozenset[str] = frozenset()) -> None:
        """A number with no unit may be in one of `currencies` or, if there are none, in any."""
        self._text, self.values, self._currencies = text, values_in(text), currencies

    def equal_to(self, value: Value) -> Value | None:
        """The source's own spelling of the value."""
        return next((own for own in self.rivals_of(value) if _is_equal(value, own)), None)

    def rivals_of(self, value: Value) -> list[Value]:
        """The values that could stand in its place."""
        return [own for own in self.values if is_comparable(value, own)]

    def holds(self, value: Value) -> bool:
        match value.kind:
            case "quantity":
                return self._holds_quantity(value)
            case "date":
                return any(self._holds_date(*reading) for reading in value.readings)
            case "time":  # "9 am" is held by "at nine".
                hours = {own.amount for own in self.values if not own.units}
                is_hour = any(m == 0 and (h % 12 or 12) in hours for h, m in value.readings)
                return is_hour or bool(self.equal_to(value))
            case "id":
                is_quarter = value.text in ("Q1", "Q2", "Q3", "Q4") and "quarter" in self._words
                return is_quarter or self.has_words(
                    value.text.rpartition("://")[2].removeprefix("www.")
                )
        return self._holds_name(value.text)

    def adds_up_to(self, value: Value) -> bool:
        """Whether it is the sum or the difference of two numbers, where there are only a few."""
        amounts = [own.amount for own in self.rivals_of(value) if own.units == value.units]
        pairs = combinations(amounts if len(amounts) <= _MAX_SUMMED else [], 2)
        results = (own for a, b in pairs for own in (a + b, abs(a - b)))
        return value.kind == "quantity" and any(isclose(value.amount, own) for own in results)

    def has_words(self, text: str) -> bool:
        """Whether it has these whole words in a row, whatever the spaces and marks between."""
        letters, (joined, ends) = letters_of(text), self._joined
        start = joined.find(letters)
        while start >= 0 and not {start, start + len(letters)} <= ends:
            start = joined.find(letters, start + 1)
        return start >= 0

    def _holds_quantity(self, value: Value) -> bool:
        is_foreign = (
            self._currencies and value.units and value.units <= CURRENCIES - self._currencies
        )
        signs = (1, -1) if value.amount >= 0 or not _FALLS.isdisjoint(self._words) else (1,)
        for own in (own for own in self.values if own.kind == "quantity"):
            is_converted = bool(own.units and value.units) and not own.units & value.units
            amount = in_units_of(value, own) if own.units and value.units else own.amount
            # "Over 300 kg" is not implied by just any 340.
            is_unlike = value.bound != "exactly" and own.units != value.units and not is_converted
            if amount is None or is_foreign or (is_unlike and not isclose(amount, value.amount)):
                continue
            is_rounded = is_converted or value.step >= 1000
            if any(_implies(sign * amount, value, is_rounded) for sign in signs):
                return True
        # "In 2011" is held by a whole date, and "at 9" by a time.
        fields = (own.readings for own in self.values if own.kind in ("date", "time"))
        return not value.units and any(value.amount in one for own in fields for one in own)

    def _holds_date(self, year: int | None, month: int | None, day: int | None) -> bool:
        """Its year may be given apart from its day."""
        dates = [one for own in self.values if own.kind == "date" for one in own.readings]
        years = {*(own.amount for own in self.values), *(date[0] for date in dates)}
        return any(
            m == month and day in (None, d) and (year in (None, y) or (not y and year in years))
            for y, m, d in dates
        )

    def _holds_name(self, name: str) -> bool:
        """ "UK" is implied by "United Kingdom", "California" by "CA", and "Iranian" by "Iran"."""
        word = name.casefold()
        if "-" in name and all(map(self._holds_name, name.split("-"))):
            return True
        if any(map(self.has_words, {word, f"{word}s", word.removesuffix("s")})):
            return True
        if name.isupper() and word in "".join(own[0] for own in self._capitalised):
            return True
        for own in self._capitalised:
            short, long = sorted((word, own), key=len)
            is_same_stem = len(commonprefix([word, own])) >= max(4, len(short) - 2)  # noqa: RUF071
            if is_same_stem and long.endswith(_ENDINGS_OF_PEOPLES) and len(long) > len(short):
                return True
            is_short_form = short != word or name.isupper()
            if is_short_form and len(short) in (2, 3) and _abbreviates(short, long):
                return True
        return False

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(words_in(self._text))

    @cached_property
    def _capitalised(self) -> list[str]:
        """In lower case."""
        return [letters_of(own) for own in self._text.split() if own.lstrip('("')[:1].isupper()]

    @cached_property
    def _joined(self) -> tuple[str, set[int]]:
        """All of its letters and digits, and the offsets in those at which a word ends."""
        words = list(map(letters_of, words_in(self._text)))
        return "".join(words), {0, *accumulate(map(len, words))}


def is_comparable(value: Value, other: Value) -> bool:
    """Of one kind and, if both have units, of one dimension."""
    if value.kind != other.kind or not (value.units and other.units):
        return value.kind == other.kind
    is_money = value.units & CURRENCIES and other.units & CURRENCIES
    return bool(is_money) or in_units_of(value, other) is not None


def in_units_of(value: Value, other: Value) -> float | None:
    """The other's amount, if it can be converted."""
    if value.units & other.units or not (value.units or other.units):
        return other.amount
    amounts = (converted(other.amount, a, b) for a in other.units for b in value.units)
    return next((amount for amount in amounts if amount is not None), None)


def _is_equal(value: Value, other: Value) -> bool:
    if value.kind != "quantity":
        return not value.readings.isdisjoint(other.readings)
    amount = in_units_of(value, other)
    return amount is not None and isclose(amount, value.amount)


def _implies(amount: float, value: Value, is_rounded: bool) -> bool:
    """A bound is implied only by a number of a like size: a year is not "more than 400"."""
    off, size = abs(amount - value.amount), abs(value.amount)
    match value.bound:
        case "about":
            return off <= ABOUT * size
        case "above":
            return value.amount <= amount <= 3 * size
        case "below":
            return size / 3 <= amount <= value.amount
    is_near = is_rounded and off <= min(value.step / 2, MAX_ROUNDING * size)
    return is_near or isclose(amount, value.amount)


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    is_word = is_known(short) and len(short) > 2
    return (
        not is_word and len(long) > 4 and short[0] == long[0] and all(c in letters for c in short)
    )
