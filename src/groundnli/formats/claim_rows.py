"""One flat row for each claim of a record, with the question and the photo that go with it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from more_itertools import first

from groundnli.formats.conversations import Conversation, as_turns, history_turns, is_answer
from groundnli.formats.nesting import BETWEEN_COLUMNS, Place, claims_at, found
from groundnli.formats.tables import FieldRow

_LISTS = ("spans", "premise", "reference")
CLAIM_COLUMN = "claim_column"
"""Where several columns hold claims, this one tells which a row is from."""


def claim_rows(row: FieldRow, *, per_line: bool) -> Iterator[tuple[FieldRow, Place]]:
    """Each row comes with the place of its claim in the record."""
    column = row.columns.get("claim", "")
    if not per_line and column and _is_flat(row):
        yield row, (column,)
        return
    claims = claims_at(row.cells, column, per_line=per_line) or [((), None)]
    record = _Record(row, [place for place, _ in claims])
    for number, (place, text) in enumerate(claims):
        yield record.row_of(number, text), place


def _is_flat(row: FieldRow) -> bool:
    """Whether the record is its own row, as nearly all are: each field in a plain cell."""
    cells = row.cells
    for field, column in row.columns.items():
        if column not in cells or (type(cell := cells[column]) is list and field not in _LISTS):
            return False
        if type(cell) is dict and field not in ("image", "premise"):
            return False
        if field == "question" and (column.lower() == "instruction" or "<" in str(cell)):
            return False
    return True


class _Record:
    """A record that holds its claims, at these places, in a list or in a conversation."""

    def __init__(self, row: FieldRow, places: Sequence[Place]) -> None:
        self._row, self._places = row, places
        self._starred = [
            field
            for field, path in row.columns.items()
            if "*" in path and path not in row.cells and field not in ("claim", "spans")
        ]
        column, place = row.columns.get("question", ""), places[0]
        steps = (column,) if column in row.cells else tuple(column.split("."))
        # Where the claims are turns of the question's own conversation, it is read only once.
        is_within = tuple(map(str, place[: len(steps)])) == steps and len(place) > len(steps)
        self._turn_step = len(steps)
        self._shared = (
            self._conversation(0) if is_within and type(place[len(steps)]) is int else None
        )

    def row_of(self, number: int, text: Any) -> FieldRow:
        columns, place, problem = self._row.columns, self._places[number], None
        own = {field: self._value(field, number) for field in self._starred}
        if BETWEEN_COLUMNS in columns.get("claim", "") and place:
            own |= {"claim": text, CLAIM_COLUMN: place[0]}
        elif len(place) != 1:
            own["claim"] = text
        turn = int(place[self._turn_step]) if self._shared else -1
        if not (conversation := self._shared or self._conversation(number)):
            problem = f'"{columns["question"]}" holds several questions or an object, not a text'
            conversation = Conversation([])
        if "question" in columns:
            own["question"] = conversation.question(turn) or None
        listed = self._listed_photos(number, is_marked=conversation.photo_count > 0)
        photos = conversation.photos(turn, listed)
        if photos or "image" in columns:
            own["image"] = photos[0] if photos else None
        if len(photos) > 1:
            choice = f". Choose one, as {columns.get('image', 'images')}.0" if listed else ""
            problem = f"it has {len(photos)} photos{choice}"
        return self._flattened(own, place, problem)

    def _value(self, field: str, number: int) -> Any:
        """What a field holds for one claim. Where a path leads to several values, their list."""
        row, place = self._row, self._places[number]
        if field in self._starred:
            values = [value for _, value in found(row.cells, row.columns[field], within=place)]
            value = values if len(values) > 1 else first(values, None)
        else:
            value = row.cell(field)
        # A list that is as long as the list of claims has an item for each. But as many passages
        # are still one premise, and as many photos may all be in a conversation's first turn.
        if not isinstance(value, list) or len(value) != len(self._places) or field == "premise":
            return value
        is_in_step = len(place) == 2 if field == "image" else not isinstance(value[0], dict)
        return value[number] if is_in_step else value

    def _conversation(self, number: int) -> Conversation | None:
        """The question's cell as a conversation. None if it is neither that nor a text."""
        cells, columns = self._row.cells, self._row.columns
        if (turns := as_turns(self._value("question", number))) is None:
            return None
        is_alpaca = columns.get("question", "").lower() == "instruction"
        if is_alpaca and cells.get("input") and "input" not in columns.values():
            turns.append({"role": "user", "content": str(cells["input"])})
        if turns and "history" in cells and not any(map(is_answer, turns)):
            turns = history_turns(cells["history"]) + turns
        return Conversation(turns)

    def _listed_photos(self, number: int, *, is_marked: bool) -> list[Any]:
        """The photos that the record has in a column of their own."""
        columns = self._row.columns
        is_inside = columns.get("image") == columns.get("question")
        photos = None if is_inside else self._value("image", number)
        if photos is None and is_marked:
            photos = self._row.cells.get("images")  # The first rows may have been text alone.
        return photos if isinstance(photos, list) else [] if photos in (None, "") else [photos]

    def _flattened(self, own: Mapping[str, Any], place: Place, problem: str | None) -> FieldRow:
        """The record with `own` as cells. Its other claims and photos are left out."""
        row = self._row
        cells, columns = dict(row.cells), dict(row.columns)
        if "claim" in own and place:
            del cells[str(place[0])]
        if "question" in own:
            # A prompt that is a text stays among the user's columns as it was written.
            if not isinstance(cells.get(columns["question"]), str):
                cells.pop(columns["question"], None)
            columns["question"] = "question"
        for field, cell in own.items():
            cells[columns.setdefault(field, field)] = cell
        return FieldRow(row.origin, cells, columns, row.problem or problem, row.record)
