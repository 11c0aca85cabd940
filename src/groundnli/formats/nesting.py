"""Records that hold their claims deep inside, or several of them.

A path such as `sentences.*.raw` finds the claims, and each becomes a flat row. The same path then
serves to cut or rewrite one claim, and leave the rest of the record alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from groundnli.formats.conversations import (
    content_key,
    is_answer,
    is_conversation,
    speaker,
    text_of_part,
)

Place = tuple[str | int, ...]
"""Keys and indices. An index into a text is one of its lines."""
Cells = Mapping[str, Any]

_IN_STEP = ("sentids", "images", "image")
"""Lists that may have an item for each claim."""
_ANSWERING, _ASKING = ("gpt", "assistant", "model"), ("human", "user")
_PHOTO_MARK = "<image>"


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
        steps = within[:1] or [n for n, t in enumerate(value) if not speaker(t) or is_answer(t)]
    elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        steps = [int(step)]
    for own in steps:
        inner = found(value[own], rest, within[1:] if within[:1] == (own,) else ())
        yield from (((own, *place), leaf) for place, leaf in inner)


def values_at(cells: Cells, column: str) -> list[tuple[Place, Any]]:
    """The cell of that name or, if there is none, what the name leads to as a path."""
    if column in cells:
        return [((column,), cells[column])]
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
    if is_answer(value):
        key = content_key(value)
        return _claims_in((*place, key), value.get(key), per_line)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [((*place, n), item) for n, item in enumerate(value)]
    if isinstance(value, list) and any(isinstance(p, dict) and "text" in p for p in value):
        texts = ((n, text_of_part(part)) for n, part in enumerate(value) if isinstance(part, dict))
        return [((*place, n, "text"), text) for n, text in texts if text is not None]
    return [(place, value)]


def altered(cells: Cells, texts: Mapping[Place, str | None]) -> dict[str, Any]:
    """The cells that change when the claims at these places get new texts, or with None, go."""
    changed = {str(place[0]): deepcopy(cells[str(place[0])]) for place in texts}
    for place in sorted(texts, reverse=True):
        column, text = str(place[0]), texts[place]
        if text is not None or isinstance(changed[column], str):
            changed[column] = _with_text(changed[column], place[1:], text)
            continue
        depth = next(depth for depth, step in enumerate(place) if isinstance(step, int))
        *_, (_, items) = found(changed, ".".join(map(str, place[:depth])))
        index = int(place[depth])
        for name in () if _speaker(items[index]) else _IN_STEP:
            beside = changed.get(name, cells.get(name))
            if isinstance(beside, list) and len(beside) == len(items):
                changed[name] = beside[:index] + beside[index + 1 :]
        _remove(items, index)
    return changed


def _with_text(value: Any, place: Place, text: str | None) -> Any:
    if not place:
        return f"{text}{value[len(value.rstrip()) :]}" if isinstance(value, str) else text
    items: Any = value.splitlines(keepends=True) if isinstance(value, str) else value
    items[place[0]] = "" if text is None else _with_text(items[place[0]], place[1:], text)
    return "".join(items) if isinstance(value, str) else items


def _remove(items: list[Any], index: int) -> None:
    """An answer takes its question with it, and the next question takes over the photo's mark."""
    asking = _turn_asking(items, index)
    del items[index - bool(asking) : index + 1]
    for key, said in (asking or {}).items():
        later = (turn for turn in items[index - 1 :] if _speaker(turn) in _ASKING)
        if isinstance(said, str) and _PHOTO_MARK in said and (turn := next(later, None)):
            turn[key] = f"{_PHOTO_MARK}\n{turn[key]}"


def _turn_asking(turns: Any, index: str | int) -> Any:
    is_after = isinstance(turns, list) and isinstance(index, int) and index > 0
    return (
        turns[int(index) - 1] if is_after and _speaker(turns[int(index) - 1]) in _ASKING else None
    )


def _speaker(turn: Any) -> str | None:
    name = turn.get("from") or turn.get("role") if isinstance(turn, Mapping) else None
    return str(name).lower() if name else None
