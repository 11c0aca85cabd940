"""One row for each claim of a record, whatever the record's shape."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from groundnli.formats.nesting import KNOWN_CLAIMS, Place, claims_in, found, question_before
from groundnli.formats.rows import Row, column_key
from groundnli.formats.tables import FieldRow

_OTHER_CLAIMS = ("captions", "txt", "sentences", "raw", "response", "output", "answer")
_OTHER_PHOTOS = """images filename filepath path img img_path jpg png webp jpeg image_id image_url
url""".split()


def guessed_columns(head: Sequence[Row], columns: Mapping[str, str]) -> dict[str, str]:
    """Names that often mean something else, and so count only where the usual ones are absent."""
    names = {
        column_key(name): name for row in head for name in row.cells if name not in columns.values()
    }
    guesses = {}
    if "claim" not in columns:
        nested = [
            path
            for path in KNOWN_CLAIMS.values()
            if any(any(found(row.cells, path)) for row in head)
        ]
        guesses["claim"] = nested + [names[key] for key in _OTHER_CLAIMS if key in names]
    if not columns.keys() & {"image", "premise"}:
        guesses["image"] = [names[key] for key in map(column_key, _OTHER_PHOTOS) if key in names]
    return {field: own[0] for field, own in guesses.items() if own}


def claim_rows(row: FieldRow, *, per_line: bool) -> Iterator[tuple[FieldRow, Place]]:
    """Each with the place of its claim in the record."""
    column, photos = row.columns.get("claim", ""), row.cell("image")
    held = (
        [((column,), row.cells[column])] if column in row.cells else found(row.cells, column or " ")
    )
    claims = [own for place, value in held for own in claims_in(place, value, per_line=per_line)]
    if not isinstance(photos, list) and len(claims) == 1 and len(claims[0][0]) == 1:
        yield row, claims[0][0]
        return
    for number, (place, claim) in enumerate(claims or [((), None)]):
        own: dict[str, Any] = {"claim": claim}
        problem = row.problem
        if isinstance(photos, list):
            is_in_step = len(photos) == len(claims) and len(place) == 2
            own["image"] = photos[number if is_in_step else 0] if photos else None
            if len(photos) > 1 and not is_in_step:
                problem = f"it has {len(photos)} photos. Choose one, as {row.columns['image']}.0"
        if question := question_before(row.cells, place):
            own["question"] = question
        yield _flat(replace(row, problem=problem), own, place), place


def _flat(row: FieldRow, own: Mapping[str, Any], place: Place) -> FieldRow:
    """The record's other claims are left out, since each has its own row."""
    replaced = {*place[:1], *([row.columns["image"]] if "image" in own else [])}
    cells = {name: cell for name, cell in row.cells.items() if name not in replaced}
    names = {field: row.columns.get(field, field) for field in own}
    cells |= {names[field]: cell for field, cell in own.items()}
    return replace(row, cells=cells, columns={**row.columns, **names})
