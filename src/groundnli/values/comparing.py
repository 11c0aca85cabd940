"""Working out a comparison, such as "Basic is the cheapest plan", from a source's numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from groundnli.claims.overlap import stems_in, words_in
from groundnli.values.finding import Value, values_in
from groundnli.values.matching import in_units_of
from groundnli.values.units import CURRENCIES

_MORE = "more most higher highest larger largest bigger biggest greater greatest".split()
_LESS = "less least fewer fewest lower lowest smaller smallest".split()
_OF_A_UNIT = {
    **dict.fromkeys(("cheaper", "cheapest"), (-1, "USD")),
    **dict.fromkeys(("heavier", "heaviest"), (1, "gram")),
    **dict.fromkeys(("lighter", "lightest"), (-1, "gram")),
    **dict.fromkeys(("longer", "longest", "taller", "tallest"), (1, "meter")),
    **dict.fromkeys(("shorter", "shortest"), (-1, "meter")),
}
_DIRECTIONS = dict.fromkeys(_MORE, 1) | dict.fromkeys(_LESS, -1)
_DIRECTIONS |= {word: direction for word, (direction, _) in _OF_A_UNIT.items()}
_QUALIFIERS = frozenset("not no t second one at".split())
_ABOUT_MONEY = frozenset("cheaper cheapest expensive costly costs cost price revenue".split())

COMPARING_STEMS = frozenset(stems_in(" ".join([*_DIRECTIONS, *_ABOUT_MONEY, "than all"])))


class Entry(NamedTuple):
    """A passage, with the name that it is about."""

    name: str
    text: str


def comparison_holds(claim: str, entries: Sequence[Entry]) -> bool | None:
    """None unless the claim compares names of which the entries give one number each."""
    words = words_in(claim)
    word = next((own for own in words if own in _DIRECTIONS), None)
    if word is None or not _QUALIFIERS.isdisjoint(words):
        return None
    before, than, after = claim.partition(" than ")
    is_superlative = word.endswith("st")
    has_number = any(own.kind == "quantity" and not _is_year(own) for own in values_in(claim))
    if bool(than) == is_superlative or has_number:
        return None
    names = list(dict.fromkeys(entry.name for entry in entries if entry.name))
    first = _named(before, names)
    others = [name for name in names if name != first] if is_superlative else [_named(after, names)]
    if not first or not others or not all(others) or first in others:
        return None
    about = set(stems_in(claim)) - set(stems_in(" ".join(names)))
    is_money = not _ABOUT_MONEY.isdisjoint(words)
    own, *rivals = (_number(name, entries, about, word, is_money) for name in [first, *others])
    amounts = [own and rival and in_units_of(own, rival) for rival in rivals]
    if own is None or None in amounts:
        return None
    return all(_DIRECTIONS[word] * (own.amount - (amount or 0)) > 0 for amount in amounts)


def _named(text: str, names: Sequence[str]) -> str:
    """The name with the most words in the text, if one stands out."""
    stems = set(stems_in(text))
    counts = sorted((len(stems & set(stems_in(name))), name) for name in names)
    stands_out = counts and counts[-1][0] > (counts[-2][0] if counts[1:] else 0)
    return counts[-1][1] if stands_out else ""


def _number(
    name: str, entries: Sequence[Entry], about: set[str], word: str, is_money: bool
) -> Value | None:
    """The name's number that has the most of the claim's words beside it, if only one has."""
    scored = []
    for text in (entry.text for entry in entries if entry.name == name):
        for value in values_in(text):
            if value.kind != "quantity" or _is_year(value):
                continue
            near = [*text[: value.start].split()[-3:], *text[value.end :].split()[:2]]
            score = len(about & set(stems_in(" ".join(near))))
            if is_money:
                score = (score + 1) * bool(value.units & CURRENCIES)
            elif word in _OF_A_UNIT:
                like = Value("quantity", 0, 0, "", units=frozenset([_OF_A_UNIT[word][1]]))
                score = (score + 1) * (in_units_of(like, value) is not None)
            scored.append((score, value))
    best = max((score for score, _ in scored), default=0)
    found = [value for score, value in scored if score == best]
    return found[0] if best and len(found) == 1 else None


def _is_year(value: Value) -> bool:
    return value.text.isdecimal() and len(value.text) == 4 and 1500 < value.amount < 2200
