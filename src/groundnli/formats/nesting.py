"""Records that hold their claims deep inside, or several of them.

A path such as `sentences.*.raw` finds the claims, and each becomes a flat row. The same path then
serves to cut or rewrite one claim, and leave the rest of the record alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from groundnli.formats.conversations import (
    content_key,
    is_answer,
    is_conversation,
    text_of_part,
)

Place = tuple[str | int, ...]
"""Keys and indices. An index into a text is one of its lines."""
Cells = Mapping[str, Any]

BETWEEN_COLUMNS = " | "
"""Joins the names of several columns that each hold a claim."""


def found(value: Any, path: str, within: Place = ()) -> Iterator[tuple[Place, Any]]:
    """What a dotted path leads to. `*` stands for each item of a list, or answer of a chat.

    In the lists that the place `within` passes through, `*` stands only for that place's item.
    """
    if not path:
        yield (), value
        return
    step, _, rest = path.partition(".")
    steps: Sequence[str | int] = []
    if isinstance(value, Mapping):
        steps = [step] if step in value else [k for k in value if k.lower() == step.lower()][:1]
    elif isinstance(value, list) and step == "*":
        is_chat = is_conversation(value)
        steps = within[:1] or [n for n, item in enumerate(value) if not is_chat or is_answer(item)]
    elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        steps = [int(step)]
    for own in steps:
        inner = found(value[own], rest, within[1:] if within[:1] == (own,) else ())
        yield from (((own, *place), leaf) for place, leaf in inner)


def values_at(cells: Cells, column: str) -> list[tuple[Place, Any]]:
    """The cell of that name or, if there is none, what the name leads to as a path."""
    if column in cells:
        return [((column,), cells[column])]
    if BETWEEN_COLUMNS in column:
        held = (own for name in column.split(BETWEEN_COLUMNS) for own in values_at(cells, name))
        return [(place, value) for place, value in held if value not in (None, "")]
    return list(found(cells, column)) if column else []


def claims_at(cells: Cells, column: str, *, per_line: bool = False) -> list[tuple[Place, Any]]:
    """Each claim that a column or a path holds, with its place."""
    held = values_at(cells, column)
    return [claim for place, value in held for claim in _claims_in(place, value, per_line)]


def _claims_in(place: Place, value: Any, per_line: bool) -> list[tuple[Place, Any]]:
    """A list holds a claim in each item, a chat in each answer, and so may a text in each line."""
    if isinstance(value, str) and per_line:
        return [((*place, n), line) for n, line in enumerate(value.splitlines()) if line.strip()]
    if not isinstance(value, list | dict):
        return [(place, value)]
    if is_conversation(value):
        answers = found(value, "*")
        return [c for at, turn in answers for c in _claims_in((*place, *at), turn, per_line)]
    if isinstance(value, dict) and is_answer(value):
        key = content_key(value)
        return _claims_in((*place, key), value.get(key), per_line)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [((*place, n), item) for n, item in enumerate(value)]
    if isinstance(value, list) and any(isinstance(p, dict) and "text" in p for p in value):
        texts = ((n, text_of_part(part)) for n, part in enumerate(value) if isinstance(part, dict))
        return [((*place, n, "text"), text) for n, text in texts if text is not None]
    return [(place, value)]
