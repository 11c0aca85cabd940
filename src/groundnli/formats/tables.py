"""Reading any table as fields, found by the usual names of their columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from more_itertools import spy

from groundnli.core.errors import GroundnliError
from groundnli.core.spelling import option
from groundnli.formats.files.captioned_folders import read_captioned_folder
from groundnli.formats.files.delimited import read_delimited
from groundnli.formats.files.json_rows import read_json_rows
from groundnli.formats.files.tars import read_tar
from groundnli.formats.nesting import found
from groundnli.formats.rows import JSON_FORMATS, Naming, Row, column_key, table_format

Fields = Mapping[str, Sequence[str]]
"""For each field, the names that its column goes by, the preferred one first."""
Guess = Callable[[Sequence[Row], Mapping[str, str]], dict[str, str]]
"""From the first rows and the columns that were found, those of fields that were not."""

_ROWS_SEARCHED_FOR_COLUMNS = 32
_NOT_READ = (".xls", ".ods", ".numbers", ".zip")


class NoRowsError(GroundnliError):
    """Among shards, that is no fault."""


@dataclass(frozen=True, slots=True)
class FieldRow:
    origin: str
    cells: Mapping[str, Any]
    columns: Mapping[str, str]
    """The column, or the dotted path, that holds each field that the row has."""
    problem: str | None
    record: Row

    def cell(self, field: str) -> Any:
        if (name := self.columns.get(field)) is None or name in self.cells:
            return name and self.cells[name]
        return next((value for _, value in found(self.cells, name)), None)

    def text(self, field: str) -> str | None:
        """The field with no stray spaces, or None if it is blank or absent."""
        value = self.cell(field)
        return None if value is None else str(value).strip() or None


def naming_of(fields: Fields, chosen: Mapping[str, str]) -> Naming:
    names = [
        name for field in fields for name in ([chosen[field]] if field in chosen else fields[field])
    ]
    # Under a header, a position still means its column.
    by_position = any(map(str.isdecimal, chosen.values()))
    names += [name for own in fields.values() for name in own] if by_position else []
    return Naming(
        {column_key(key) for name in names for key in (name, name.split(".")[0])}, by_position
    )


def read_fields(
    path: Path,
    fields: Fields,
    required: Iterable[str],
    chosen: Mapping[str, str] | None = None,
    *,
    encoding: str | None = None,
    can_choose: bool = True,
    guess: Guess | None = None,
) -> Iterator[FieldRow]:
    """Stream a table of any format. `chosen` names the columns of some fields."""
    chosen = dict(chosen or {})
    for field in chosen.keys() - fields.keys():
        raise GroundnliError(f'{option("columns")}: "{field}" is not one of {", ".join(fields)}.')
    head, rows = spy(
        _read_rows(path, encoding, naming_of(fields, chosen)), _ROWS_SEARCHED_FOR_COLUMNS
    )
    if not head:
        raise NoRowsError(f"{path} has no rows: it is empty, or has only a header.")
    names = tuple(dict.fromkeys(name for row in head for name in row.cells))
    if not names:
        raise GroundnliError(f"{path}, row {head[0].number}: {head[0].problem or 'empty'}.")
    for field, name in chosen.items():
        if name.isdecimal() and name not in names and 0 < int(name) <= len(names):
            chosen[field] = names[int(name) - 1]
    wanted = (guess(head, chosen | _columns(names, fields, chosen)) if guess else {}) | chosen
    paths = {
        field: name
        for field, name in wanted.items()
        if name not in names and "." in name and any(any(found(row.cells, name)) for row in head)
    }
    find = lru_cache(maxsize=64)(lambda own: _columns(own, fields, wanted) | paths)
    for field in [*chosen, *required]:
        if field not in find(names):
            lacking = f'column "{chosen[field]}"' if field in chosen else f"{field} column"
            naming = option("columns", {field: "NAME"})
            remedy = (
                f"Name one with {naming}, or by its number" if can_choose else f"Call it {field}"
            )
            raise GroundnliError(
                f"{path} has no {lacking}; it has {', '.join(names)[:200]}. {remedy}."
            )
    return (
        FieldRow(f"{path}, row {row.number}", row.cells, find(tuple(row.cells)), row.problem, row)
        for row in rows
    )


def _columns(names: Sequence[str], fields: Fields, chosen: Mapping[str, str]) -> dict[str, str]:
    taken = {column_key(name) for name in chosen.values()}
    by_key = {column_key(name): name for name in reversed(names)}
    columns: dict[str, str] = {}
    for field, usual in fields.items():
        free = (key for key in map(column_key, usual) if key not in taken)
        for key in [column_key(chosen[field])] if field in chosen else free:
            if key in by_key:
                columns.setdefault(field, by_key[key])
    return columns


def _read_rows(path: Path, encoding: str | None, naming: Naming) -> Iterator[Row]:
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
        from groundnli.formats.files.spreadsheets import read_spreadsheet

        return read_spreadsheet(path, naming.is_known)
    if extension == ".parquet":
        from groundnli.formats.files.parquet import read_parquet

        return read_parquet(path)
    if extension == ".tar":
        return read_tar(path, encoding)
    if extension in JSON_FORMATS:
        return read_json_rows(path, encoding, naming.is_known)
    return read_delimited(path, encoding, naming)
