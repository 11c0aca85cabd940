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
    for name in _LISTS:
        cell = row.cells.get(name) or []
        record[name] = json.loads(cell) if isinstance(cell, str) else cell
    by_source = _nested(row.cells, "evidence")
    evidence = {source: _probabilities(by_source, source) for source in SOURCE_NAMES}
    return record | {
        "claim": record["claim"] or "",
        "probabilities": _probabilities(row.cells, "probabilities"),
        "evidence": {source: said for source, said in evidence.items() if said},
        "conflict": str(row.cells.get("conflict")).lower() == "true",
        "extra": _nested(row.cells, "extra"),
        "source": {k: v for k, v in _nested(row.cells, "source").items() if v not in ("", None)},
    }


def _probabilities(cells: Mapping[str, Any], name: str) -> dict[str, float] | None:
    said = _nested(cells, name)
    if said.get("entailment") in (None, ""):
        return None
    return {label: float(said.get(label) or 0) for label in LABELS}


def _nested(cells: Mapping[str, Any], name: str) -> dict[str, Any]:
    """An object of a JSON row, or the dotted columns that a table spells it as."""
    if isinstance(cells.get(name), Mapping):
        return dict(cells[name])
    return {key[len(name) + 1 :]: cell for key, cell in cells.items() if key.startswith(f"{name}.")}
