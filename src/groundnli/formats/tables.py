"""Reading any table as fields, found by the usual names of their columns."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from more_itertools import spy

from groundnli.core.errors import GroundnliError
from groundnli.core.spelling import option
from groundnli.formats.captioned_folders import read_captioned_folder
from groundnli.formats.delimited import read_delimited
from groundnli.formats.json_rows import read_json_rows
from groundnli.formats.rows import Row, table_format

Fields = Mapping[str, Sequence[str]]
"""For each field, the names that its column goes by, the preferred one first."""

_ROWS_SEARCHED_FOR_COLUMNS = 32
_NOT_READ = (".xls", ".ods", ".numbers", ".zip")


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
    encoding: str | None = None,
    can_choose: bool = True,
) -> Iterator[FieldRow]:
    """Stream a table of any format. `chosen` names the columns of some fields."""
    chosen = chosen or {}
    for field in chosen.keys() - fields.keys():
        raise GroundnliError(f'{option("columns")}: "{field}" is not one of {", ".join(fields)}.')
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
    head, rows = spy(_read_rows(path, encoding, known), _ROWS_SEARCHED_FOR_COLUMNS)
    if not head:
        raise GroundnliError(f"{path} has no rows: it is empty, or has only a header.")
    names = tuple(dict.fromkeys(name for row in head for name in row.cells))
    if not names:
        raise GroundnliError(f"{path}, row {head[0].number}: {head[0].problem or 'empty'}.")
    for field in [*chosen, *required]:
        if field not in find(names):
            wanted = f'column "{chosen[field]}"' if field in chosen else f"{field} column"
            naming = option("columns", {field: "NAME"})
            remedy = f"Name one with {naming}" if can_choose else f"Call it {field}"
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


def _read_rows(path: Path, encoding: str | None, known_keys: set[str]) -> Iterator[Row]:
    def is_known(name: str) -> bool:
        return column_key(name) in known_keys

    extension = table_format(path)
    if path.is_dir():
        return read_captioned_folder(path, encoding)
    if not path.is_file():
        reason = "is a pipe, and a table is read twice. Save it to a file" if path.exists() else ""
        raise GroundnliError(f"{path} {reason}." if reason else f"{path}: no such file.")
    if extension in _NOT_READ:
        raise GroundnliError(
            f"{path}: {extension} is not read. Save it as .xlsx, CSV or JSON Lines."
        )
    if extension == ".xlsx":
        from groundnli.formats.spreadsheets import read_spreadsheet

        return read_spreadsheet(path, is_known)
    if extension == ".parquet":
        from groundnli.formats.parquet import read_parquet

        return read_parquet(path)
    if extension in (".json", ".jsonl", ".ndjson"):
        return read_json_rows(path, encoding, line_by_line=extension != ".json")
    return read_delimited(path, encoding, is_known)
