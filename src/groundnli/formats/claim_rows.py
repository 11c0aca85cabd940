"""One flat row for each claim of a record, with the question and the photo that go with it."""

from collections.abc import Iterator, Mapping
from typing import Any

from groundnli.formats.conversations import as_turns, last_question, photos_in_view, photos_of
from groundnli.formats.nesting import Place, claims_at, found
from groundnli.formats.tables import FieldRow


def claim_rows(row: FieldRow, *, per_line: bool) -> Iterator[tuple[FieldRow, Place]]:
    """Each row comes with the place of its claim in the record."""
    column = row.columns.get("claim", "")
    if not per_line and column and _is_flat(row):
        yield row, (column,)
        return
    claims = claims_at(row.cells, column, per_line=per_line) or [((), None)]
    for number, (place, claim) in enumerate(claims):
        own = {
            field: _value_beside(row.cells, path, place, field, number, len(claims))
            for field, path in row.columns.items()
            if field not in ("claim", "spans") and path not in row.cells and "*" in path
        }
        if len(place) != 1:
            own["claim"] = claim
        problem = _add_question_and_photo(row, place, own, number, len(claims))
        yield _flattened(row, own, place, problem), place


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


def _value_beside(
    cells: Mapping[str, Any], path: str, claim: Place, field: str, number: int, claims: int
) -> Any:
    """What a path with `*` holds for one claim. Where that is several values, their list."""
    # In a list that holds the claim too, only the claim's own item counts.
    values = [value for _, value in found(cells, path, within=claim)]
    # As many passages as claims are still one premise.
    if len(values) == claims and field != "premise":
        return values[number]
    return values if len(values) > 1 else next(iter(values), None)


def _add_question_and_photo(
    row: FieldRow, place: Place, own: dict[str, Any], number: int, claims: int
) -> str | None:
    """Puts them in `own`, and says what is wrong if the claim has no single one of each."""
    prompt = own.get("question", _prompt(row, place))
    photos = own.get("image", row.cell("image"))
    if row.columns.get("image") == row.columns.get("question"):
        photos = None  # They are inside the conversation.
    turns = as_turns(prompt)
    # A list of captions or answers may have a list of photos or questions beside it.
    if len(place) == 2 and isinstance(place[1], int):
        if isinstance(photos, list) and len(photos) == claims:
            photos = own["image"] = photos[number]
        if turns is None and isinstance(prompt, list) and len(prompt) == claims:
            turns = as_turns(prompt[number])
    if turns is None:
        own["question"] = None
        return f'"{row.columns["question"]}" holds several questions, or an object, and not a text'
    if "question" in row.columns:
        own["question"] = last_question(turns) or None
    if photos is None and any(map(photos_of, turns)):
        photos = row.cells.get("images")  # The first rows may all have been text alone.
    listed = photos if isinstance(photos, list) else [photos] if photos not in (None, "") else []
    in_view = photos_in_view(turns, listed)
    if in_view or isinstance(photos, list | None):
        own["image"] = in_view[0] if in_view else None
    if len(in_view) > 1:
        choice = f". Choose one, as {row.columns.get('image', 'images')}.0" if listed else ""
        return f"it has {len(in_view)} photos{choice}"
    return None


def _prompt(row: FieldRow, place: Place) -> Any:
    """The question's cell: of a conversation that holds the claim, only the turns before it."""
    column, prompt = row.columns.get("question", ""), row.cell("question")
    steps = (column,) if column in row.cells else tuple(column.split("."))
    if isinstance(prompt, list) and tuple(map(str, place[: len(steps)])) == steps:
        return prompt[: int(place[len(steps)])]
    more = row.cells.get("input")
    if column.lower() == "instruction" and more and "input" not in row.columns.values():
        return f"{prompt or ''}\n{more}"  # Alpaca's prompt is in two columns.
    return prompt


def _flattened(
    row: FieldRow, own: Mapping[str, Any], place: Place, problem: str | None
) -> FieldRow:
    """The row with `own` as cells. The record's other claims and photos are left out."""
    names = {field: row.columns.get(field, field) for field in own}
    replaced = {*(place[:1] if "claim" in own else ()), names.get("image")}
    if "question" in own:
        # A prompt that is a text stays among the user's columns as it was written.
        if not isinstance(row.cells.get(names["question"]), str):
            replaced.add(names["question"])
        names["question"] = "question"
    cells = {name: cell for name, cell in row.cells.items() if name not in replaced}
    cells |= {names[field]: cell for field, cell in own.items()}
    return FieldRow(row.origin, cells, {**row.columns, **names}, row.problem or problem, row.record)
