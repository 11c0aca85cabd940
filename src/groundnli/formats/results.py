"""Reading back what `check` wrote, in any of its formats."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import SOURCE_NAMES
from groundnli.core.labels import LABELS
from groundnli.core.verdicts import Verdict
from groundnli.formats.tables import FieldRow, Table

_FIELDS = {
    name: (name,) for name in ("id", "image", "premise", "question", "claim", "label", "error")
}
_LISTS = ("failed_words", "parts", "sentences")


def read_results(path: Path) -> Iterator[Verdict]:
    for row in Table(path, _FIELDS, {}, is_results=True).rows({}):
        try:
            yield Verdict.from_dict(_record(row), row.origin)
        except (ValueError, TypeError, KeyError):
            raise GroundnliError(
                f"{row.origin}: this is not a result of `groundnli check`."
            ) from None


def _record(row: FieldRow) -> dict[str, Any]:
    """The row as JSON would have it. A table holds numbers and lists as text."""
    record: dict[str, Any] = {name: row.text(name) for name in _FIELDS}
    is_judged = record["error"] or record["label"] in LABELS
    if row.problem or "claim" not in row.columns or not is_judged:
        raise ValueError
    cells = _with_objects(row.cells) if "." in "".join(row.cells) else row.cells
    for name in _LISTS:
        cell = cells.get(name)
        record[name] = json.loads(cell) if cell and isinstance(cell, str) else cell
    if by_source := _object(cells, "evidence"):
        record["evidence"] = {source: _probabilities(by_source, source) for source in SOURCE_NAMES}
    record["claim"] = record["claim"] or ""
    record["probabilities"] = _probabilities(cells, "probabilities")
    record["conflict"] = str(cells.get("conflict")).lower() == "true"
    record["coverage"] = None if cells.get("coverage") in (None, "") else float(cells["coverage"])
    record["extra"] = _object(cells, "extra")
    record["source"] = {k: v for k, v in _object(cells, "source").items() if v not in ("", None)}
    return record


def _probabilities(cells: Mapping[str, Any], name: str) -> dict[str, float] | None:
    said = _object(cells, name)
    if said.get("entailment") in (None, ""):
        return None
    return {label: float(said.get(label) or 0) for label in LABELS}


def _object(cells: Mapping[str, Any], name: str) -> dict[str, Any]:
    return cell if isinstance(cell := cells.get(name), dict) else {}


def _with_objects(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The row with the objects that a table spells as dotted columns, such as `source.row`."""
    nested = dict(cells)
    for column, cell in cells.items():
        *outer, last = column.split(".", 2 if column.startswith("evidence.") else 1)
        holder = nested
        for name in outer:
            holder[name] = _object(holder, name)
            holder = holder[name]
        holder.setdefault(last, cell)
    return nested
