"""One flat row for each claim of a record, with the question and the photo that go with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from more_itertools import first

from groundnli.formats.conversations import (
    Turn,
    as_turns,
    history_turns,
    last_question,
    photos_in_view,
    photos_of,
)
from groundnli.formats.nesting import Place, claims_at, found
from groundnli.formats.tables import FieldRow


def claim_rows(row: FieldRow, *, per_line: bool) -> Iterator[tuple[FieldRow, Place]]:
    """Each row comes with the place of its claim in the record."""
    column = row.columns.get("claim", "")
    if not per_line and column and _is_flat(row):
        yield row, (column,)
        return
    claims = claims_at(row.cells, column, per_line=per_line) or [((), None)]
    for number, (place, text) in enumerate(claims):
        yield _Claim(row, place, number, len(claims)).as_row(text), place


def _is_flat(row: FieldRow) -> bool:
    """Whether the record is its own row, as nearly all are: each field in a plain cell."""
    cells = row.cells
    for field, column in row.columns.items():
        if column not in cells or (type(cell := cells[column]) is list and field != "spans"):
            return False
        if type(cell) is dict and field != "image":
            return False
        if field == "question" and (column.lower() == "instruction" or "<" in str(cell)):
            return False
    return True


@dataclass(frozen=True)
class _Claim:
    """Claim `number` of the `total` that a record holds."""

    record: FieldRow
    place: Place
    number: int
    total: int

    def as_row(self, text: Any) -> FieldRow:
        columns, problem = self.record.columns, None
        own = {
            field: self._value(field)
            for field, path in columns.items()
            if field not in ("claim", "spans") and "*" in path
        }
        if len(self.place) != 1:
            own["claim"] = text
        turns = as_turns(self._value("question"))
        if turns is None:
            problem = f'"{columns["question"]}" holds several questions or an object, not a text'
        turns, answer = self._with_context(turns or [])
        if "question" in columns:
            own["question"] = last_question(turns[:answer]) or None
        listed = self._listed_photos(turns)
        photos = photos_in_view(turns, answer, listed)
        if photos or "image" in columns:
            own["image"] = first(photos, None)
        if len(photos) > 1:
            choice = f". Choose one, as {columns.get('image', 'images')}.0" if listed else ""
            problem = f"it has {len(photos)} photos{choice}"
        return self._flattened(own, problem)

    def _value(self, field: str) -> Any:
        """What a field holds for this claim. Where a path leads to several values, their list."""
        cells, path = self.record.cells, self.record.columns.get(field, "")
        if "*" in path and path not in cells:
            values = [value for _, value in found(cells, path, within=self.place)]
            value = values if len(values) > 1 else first(values, None)
        else:
            value = self.record.cell(field)
        # A list that is as long as the list of claims has an item for each. But as many passages
        # are still one premise, and as many photos may all be in a conversation's first turn.
        is_in_step = isinstance(value, list) and len(value) == self.total and field != "premise"
        if is_in_step and field == "image":
            is_in_step = len(self.place) == 2
        elif is_in_step and field == "question":
            is_in_step = isinstance(value[0], str)
        return value[self.number] if is_in_step else value

    def _with_context(self, turns: list[Turn]) -> tuple[list[Turn], int]:
        """The whole conversation, and the index that the claim's turn has in it."""
        cells, column = self.record.cells, self.record.columns.get("question", "")
        steps = (column,) if column in cells else tuple(column.split("."))
        *outer, index = self.place[: len(steps) + 1] or ("",)
        if isinstance(index, int) and tuple(map(str, outer)) == steps:
            return turns, index
        is_alpaca = column.lower() == "instruction" and "input" not in self.record.columns.values()
        if is_alpaca and cells.get("input"):
            turns = [*turns, {"role": "user", "content": str(cells["input"])}]
        turns = [*history_turns(cells.get("history")), *turns] if turns else turns
        return turns, len(turns)

    def _listed_photos(self, turns: list[Turn]) -> list[Any]:
        """The photos that the record has in a column of their own."""
        columns = self.record.columns
        photos = None if columns.get("image") == columns.get("question") else self._value("image")
        if photos is None and any(map(photos_of, turns)):
            photos = self.record.cells.get("images")  # The first rows may have been text alone.
        return photos if isinstance(photos, list) else [] if photos in (None, "") else [photos]

    def _flattened(self, own: Mapping[str, Any], problem: str | None) -> FieldRow:
        """The record with `own` as cells. Its other claims and photos are left out."""
        row = self.record
        names = {field: row.columns.get(field, field) for field in own}
        replaced = {*(self.place[:1] if "claim" in own else ()), names.get("image")}
        if "question" in own:
            # A prompt that is a text stays among the user's columns as it was written.
            if not isinstance(row.cells.get(names["question"]), str):
                replaced.add(names["question"])
            names["question"] = "question"
        cells = {name: cell for name, cell in row.cells.items() if name not in replaced}
        cells |= {names[field]: cell for field, cell in own.items()}
        columns = {**row.columns, **names}
        return FieldRow(row.origin, cells, columns, row.problem or problem, row.record)
