"""Reading any table as fields, found by the usual names of their columns."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from more_itertools import spy

from groundnli.core.errors import GroundnliError
from groundnli.data.delimited import read_delimited
from groundnli.data.json_rows import read_json_rows
from groundnli.data.rows import Row, table_format

Fields = Mapping[str, Sequence[str]]
"""For each field, the names that its column goes by, the preferred one first."""

_ROWS_SEARCHED_FOR_COLUMNS = 100
_NOT_TEXT = (".xlsx", ".xls", ".ods", ".parquet", ".zip")


@dataclass(frozen=True, slots=True)
class FieldRow:
    origin: str
    cells: Mapping[str, Any]
    columns: Mapping[str, str]
    """The column that holds each field that the row has."""
    problem: str | None

    def text(self, field: str) -> str | None:
        """The field with no stray spaces, or None if it is blank or absent."""
        value = self.cells[self.columns[field]] if field in self.columns else None
        return None if value is None else str(value).strip() or None


def read_fields(
    path: Path,
    fields: Fields,
    required: Iterable[str],
    chosen: Mapping[str, str] | None = None,
    *,
    can_choose: bool = True,
) -> Iterator[FieldRow]:
    """Stream a CSV, TSV, JSON Lines or JSON file. `chosen` names the columns of some fields."""
    chosen = chosen or {}
    for field in chosen.keys() - fields.keys():
        raise GroundnliError(f'--column: "{field}" is not one of {", ".join(fields)}.')
    taken = {column_key(name) for name in chosen.values()}
    keys = {
        field: [column_key(chosen[field])]
        if field in chosen
        else [key for key in map(column_key, names) if key not in taken]
        for field, names in fields.items()
    }

    @lru_cache(maxsize=64)
    def find(names: tuple[str, ...]) -> dict[str, str]:
        by_key = {column_key(name): name for name in reversed(names)}
        found = {field: [by_key[key] for key in keys[field] if key in by_key] for field in keys}
        return {field: columns[0] for field, columns in found.items() if columns}

    known = {key for field_keys in keys.values() for key in field_keys}
    head, rows = spy(_read_rows(path, known), _ROWS_SEARCHED_FOR_COLUMNS)
    if not head:
        raise GroundnliError(f"{path} has no rows.")
    names = tuple(dict.fromkeys(name for row in head for name in row.cells))
    if not names:
        raise GroundnliError(f"{path}, row {head[0].number}: {head[0].problem or 'empty'}.")
    for field in [*chosen, *required]:
        if field not in find(names):
            wanted = f'column "{chosen[field]}"' if field in chosen else f"{field} column"
            remedy = f"Name one with --column {field}=NAME" if can_choose else f"Call it {field}"
            raise GroundnliError(
                f"{path} has no {wanted}; it has {', '.join(names)[:200]}. {remedy}."
            )
    return (
        FieldRow(f"{path}, row {row.number}", row.cells, find(tuple(row.cells)), row.problem)
        for row in rows
    )


def column_key(name: str) -> str:
    """Equal for `pair_id`, `pairID` and `Pair ID`."""
    return re.sub(r"[\s_-]", "", name.lower())


def _read_rows(path: Path, known_keys: set[str]) -> Iterator[Row]:
    extension = table_format(path)
    if extension in _NOT_TEXT:
        raise GroundnliError(f"{path}: {extension} is not read. Save it as CSV, TSV or JSON Lines.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise GroundnliError(f"{path} is a pipe, and a table is read twice. Save it to a file.")
    if extension in (".json", ".jsonl", ".ndjson"):
        return read_json_rows(path, line_by_line=extension != ".json")
    return read_delimited(path, lambda name: column_key(name) in known_keys)
