"""Rewriting or removing some claims of a record, so that the rest of it stays consistent."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from copy import deepcopy
from difflib import SequenceMatcher
from functools import cached_property, reduce
from itertools import islice
from operator import getitem
from typing import Any, NamedTuple

from more_itertools import unique_justseen

from groundnli.formats.conversations import PHOTO_MARK, is_conversation, photos_of
from groundnli.formats.copying.exchanges import remove_exchanges
from groundnli.formats.examples import ExampleFile
from groundnli.formats.nesting import Cells, Place, claims_at
from groundnli.formats.rows import Row
from groundnli.formats.tables import NoRowsError

log = logging.getLogger(__name__)

_TOKEN = rf"<\|?__dj__\w+\|?>|{PHOTO_MARK.pattern}|<\|\w+\|>"
"""A model's special token, such as Data-Juicer's `<__dj__image>` and `<|__dj__eoc|>`."""
_PIECE = re.compile(rf"(?P<token>{_TOKEN})|\s+|\w+|.", re.DOTALL)

_RECORDS_SAMPLED = 1000
_SHARE_IN_STEP = 0.9
_ABOUT_THE_PHOTO = re.compile(
    r"(?:box|size|shape|resolution|dim(?:ension)?s|embedding|colou?r|rgb|xy|xywh|xyxy|hw|wh"
    r"|tags|keywords|objects|categories|choices|options)$",
    re.IGNORECASE,
)
"""Names of flat lists that may be as long as the list of claims by chance."""


class _SeenList(NamedTuple):
    length: int
    matches: bool
    """Whether it is as long as the list of claims beside it."""
    is_flat: bool


class RecordEditor:
    """Edits the records of one input."""

    def __init__(self, data: ExampleFile) -> None:
        self._data = data
        self._in_step: dict[tuple[str, str], bool] = {}

    def edited(
        self, cells: Cells, texts: Mapping[Place, str], dropped: Set[Place], kept: Set[Place]
    ) -> dict[str, Any]:
        """The cells that change when some claims get new `texts`, and some are `dropped`."""
        new = deepcopy(dict(cells))
        items = defaultdict(set)
        for place in sorted([*texts, *dropped], reverse=True):
            item = place if place in texts else _item_to_remove(place, kept)
            is_cell = isinstance(item[-1], str)  # One of several columns of claims is emptied.
            if place in texts or is_cell or isinstance(_at(cells, item[:-1]), str):
                _rewrite(new, place, texts.get(place))
            else:
                items[item[:-1]].add(int(item[-1]))
        for place in sorted(items, key=len, reverse=True):  # Inner lists first.
            self._remove(new, place, items[place], _indices_at(place, [*kept, *dropped]))
        return {k: v for k, v in new.items() if v is not cells[k] and v != cells[k]}

    def _remove(self, cells: Cells, place: Place, indices: Set[int], claims: list[int]) -> None:
        """Remove items of the list at `place`, and their partners in the lists beside it."""
        items, beside = _at(cells, place), dict(_lists_beside(cells, place))
        ranks = {rank for rank, index in enumerate(claims) if index in indices}
        if is_conversation(items):
            has_marks = any(photos_of(turn) for turn in items if isinstance(turn, dict))
            photos = beside.pop(self._column("image") or "images", []) if has_marks else []
            indices = remove_exchanges(items, indices, claims, photos)
        for name, other in beside.items():
            if len(other) in (len(items), len(claims)) and self._is_in_step(_name(place), name):
                _delete(other, indices if len(other) == len(items) else ranks)
        _delete(items, indices)

    def _is_in_step(self, claims: str, other: str) -> bool:
        """Whether the list `other` has an item for each claim, to judge by the first records."""
        if other in (self._column("image"), self._column("question")):
            return True
        if (claims, other) not in self._in_step:
            seen = self._lists_seen[claims, other]
            matching = [own for own in seen if own.matches]
            is_fixed = len({own.length for own in matching}) == 1
            is_flat = all(own.is_flat for own in matching)
            is_chance = is_fixed and is_flat and bool(_ABOUT_THE_PHOTO.search(other))
            is_in_step = len(matching) >= _SHARE_IN_STEP * len(seen) and not is_chance
            self._in_step[claims, other] = is_in_step
            if is_in_step:
                log.info('"%s" has an item for each of "%s", and is cut with it.', other, claims)
        return self._in_step[claims, other]

    @cached_property
    def _lists_seen(self) -> Mapping[tuple[str, str], list[_SeenList]]:
        """The lists beside the claims in the first records, by the names of both lists."""
        seen = defaultdict(list)
        for row in islice(self._records(), _RECORDS_SAMPLED):
            places = [place for place, _ in claims_at(row.cells, self._data.mapping["claim"])]
            for place in {p[:n] for p in places for n, step in enumerate(p) if type(step) is int}:
                lengths = len(_at(row.cells, place)), len(_indices_at(place, places))
                for name, other in _lists_beside(row.cells, place):
                    is_flat = not isinstance(other[0], list | dict)
                    own = _SeenList(len(other), len(other) in lengths, is_flat)
                    seen[_name(place), name].append(own)
        return seen

    def _records(self) -> Iterator[Row]:
        for part in self._data.parts:
            with suppress(NoRowsError):
                records = (row.record for row, _ in part.claim_rows())
                yield from unique_justseen(records, lambda record: record.number)

    def _column(self, field: str) -> str:
        return self._data.mapping.get(field, "").partition(".*")[0]


def _at(value: Any, place: Place) -> Any:
    return reduce(getitem, place, value)


def _name(place: Place) -> str:
    return ".".join(step if isinstance(step, str) else "*" for step in place)


def _indices_at(place: Place, claims: Iterable[Place]) -> list[int]:
    """The items of the list at `place` that hold a claim."""
    return sorted({int(claim[len(place)]) for claim in claims if claim[: len(place)] == place})


def _item_to_remove(claim: Place, kept: Collection[Place]) -> Place:
    """The outermost list item that holds this claim and none that stays, or else the claim."""
    items = (claim[: depth + 1] for depth, step in enumerate(claim) if isinstance(step, int))
    return next((own for own in items if all(place[: len(own)] != own for place in kept)), claim)


def _lists_beside(cells: Cells, place: Place) -> Iterator[tuple[str, list[Any]]]:
    """The other lists, by name, of the record or list item that holds the list at `place`."""

    def lists_in(value: Any, here: Place) -> Iterator[tuple[str, list[Any]]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from lists_in(inner, (*here, key))
        elif isinstance(value, list) and value and here != place:
            yield _name(here), value

    start = max((n + 1 for n, step in enumerate(place) if isinstance(step, int)), default=0)
    return lists_in(_at(cells, place[:start]), place[:start])


def _delete(items: list[Any], indices: Set[int]) -> None:
    items[:] = [item for index, item in enumerate(items) if index not in indices]


def _rewrite(cells: Cells, place: Place, text: str | None) -> None:
    """Give a claim a new text. A claim that is a line of a text is removed with None."""
    if isinstance(holder := _at(cells, place[:-1]), str):
        lines, number = holder.splitlines(keepends=True), int(place[-1])
        lines[number] = "" if text is None else _in_place_of(lines[number], text)
        _at(cells, place[:-2])[place[-2]] = "".join(lines)
    else:
        old = holder[place[-1]]
        holder[place[-1]] = _in_place_of(old, text) if isinstance(old, str) and text else text or ""


def _in_place_of(old: str, new: str) -> str:
    """The new text, with the old one's special tokens and outer spaces."""
    (opening, before, closing), (_, after, _) = _split_frame(old), _split_frame(new)
    tokens = [piece for piece in before if re.fullmatch(_TOKEN, piece)]
    if any(after.count(token) < tokens.count(token) for token in tokens):
        # Those between sentences go back to where their sentence was cut.
        after = [
            piece
            for _, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
            for piece in (
                *(p for p in before[i:j] if p in tokens and p not in after[k:m]),
                *after[k:m],
            )
        ]
    return "".join([*opening, *after, *closing])


def _split_frame(text: str) -> tuple[list[str], list[str], list[str]]:
    """A text's pieces: the spaces and tokens that open it, its body, and those that close it."""
    found = list(_PIECE.finditer(text))
    body = [n for n, piece in enumerate(found) if not (piece["token"] or piece[0].isspace())]
    start, end = (body[0], body[-1] + 1) if body else (0, 0)
    pieces = [piece[0] for piece in found]
    return pieces[:start], pieces[start:end], pieces[end:]
