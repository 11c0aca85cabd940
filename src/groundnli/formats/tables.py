"""Reading any table as fields, found by the usual names of their columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from more_itertools import consume, spy

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.formats.files.captioned_folders import read_captioned_folder
from groundnli.formats.files.delimited import CsvFormat
from groundnli.formats.files.json_rows import JsonLayout
from groundnli.formats.files.tars import read_tar
from groundnli.formats.nesting import BETWEEN_COLUMNS, values_at
from groundnli.formats.rows import JSON_FORMATS, Naming, Row, column_key, table_format

Fields = Mapping[str, Sequence[str]]
"""For each field, the names that its column goes by, the preferred one first."""

FIRST_ROWS = 32
"""How many rows a table's columns are known by."""
_NOT_READ = (".xls", ".ods", ".numbers", ".zip")


class NoRowsError(GroundnliError):
    """Among shards, that is no fault."""


@dataclass(slots=True)
class FieldRow:
    """A row whose cells can be asked for by field."""

    origin: str
    cells: Mapping[str, Any]
    columns: Mapping[str, str]
    """The column, or the dotted path, that holds each field that the row has."""
    problem: str | None
    record: Row

    def cell(self, field: str) -> Any:
        if (name := self.columns.get(field)) is None or name in self.cells:
            return name and self.cells[name]
        return next((value for _, value in values_at(self.cells, name)), None)

    def text(self, field: str) -> str | None:
        """The field with no stray spaces, or None if it is blank or absent."""
        value = self.cell(field) if field in self.columns else None
        return None if value is None else str(value).strip() or None


def naming_of(fields: Fields, chosen: Mapping[str, str]) -> Naming:
    names = [
        name
        for field in fields
        for name in (chosen[field].split(BETWEEN_COLUMNS) if field in chosen else fields[field])
    ]
    # Under a header, a position still means its column.
    by_position = any(map(str.isdecimal, chosen.values()))
    names += [name for own in fields.values() for name in own] if by_position else []
    return Naming(
        {column_key(key) for name in names for key in (name, name.split(".")[0])}, by_position
    )


class Table:
    """An open table: its first rows, which its columns are known by, and then all of its rows.

    `chosen` gives the columns of some fields, by name, position or dotted path.
    """

    def __init__(
        self,
        path: Path,
        fields: Fields,
        chosen: Mapping[str, str],
        encoding: str | None = None,
        *,
        is_results: bool = False,
    ) -> None:
        for field in chosen.keys() - fields.keys():
            known = ", ".join(fields)
            raise GroundnliError(f'{option("columns")}: "{field}" is not one of {known}.')
        naming = naming_of(fields, chosen)
        self.path, self._fields = path, fields
        self.head, self._rows = spy(_read_rows(path, encoding, naming, is_results), FIRST_ROWS)
        if not self.head:
            raise NoRowsError(f"{path} has no rows: it is empty, or has only a header.")
        self.names = tuple(dict.fromkeys(name for row in self.head for name in row.cells))
        if not self.names:
            first = self.head[0]
            raise GroundnliError(f"{path}, row {first.number}: {first.problem or 'empty'}.")
        self.chosen = {field: self._find(field, name) for field, name in chosen.items()}

    @cached_property
    def columns(self) -> dict[str, str]:
        """The chosen columns, and those that have a field's usual name."""
        return _columns(self.names, self._fields, self.chosen)

    def values(self, column: str) -> list[Any]:
        """What the first rows hold in a column, or at a dotted path."""
        held = (value for row in self.head for _, value in values_at(row.cells, column))
        return [value for value in held if value is not None]

    def rows(
        self, columns: Mapping[str, str], required: Iterable[str] = (), *, can_choose: bool = True
    ) -> Iterator[FieldRow]:
        """Every row, read by these columns."""
        # JSON records need not have the same keys: a premise may first turn up in row 100.
        columns_of = lru_cache(maxsize=64)(lambda names: _columns(names, self._fields, columns))
        present = columns_of(self.names)
        for field in required:
            if field not in present:
                raise self._lack(field, columns.get(field), can_choose)
        prefix = f"{self.path}, row "
        return (
            FieldRow(
                f"{prefix}{row.number}", row.cells, columns_of(tuple(row.cells)), row.problem, row
            )
            for row in self._rows
        )

    def _find(self, field: str, name: str) -> str:
        """The column that a user's name or position means."""
        if name in self.names:
            return name
        if BETWEEN_COLUMNS in name:
            return BETWEEN_COLUMNS.join(
                self._find(field, own) for own in name.split(BETWEEN_COLUMNS)
            )
        if name.isdecimal() and 0 < int(name) <= len(self.names):
            return self.names[int(name) - 1]
        if "." in name and any(values_at(row.cells, name) for row in self.head):
            return name
        for own in self.names:
            if column_key(own) == column_key(name):
                return own
        raise self._lack(field, name, can_choose=True)

    def _lack(self, field: str, name: str | None, can_choose: bool) -> GroundnliError:
        if table_format(self.path) == ".tar":
            consume(self._rows)  # If a sample's files lie apart, that is the cause to name.
        lacking = f'column "{name}"' if name else f"{field} column"
        naming = option("columns", {field: "NAME"})
        remedy = f"Name one with {naming}, or by its number" if can_choose else f"Call it {field}"
        return GroundnliError(
            f"{self.path} has no {lacking}; it has {', '.join(self.names)[:200]}. {remedy}."
        )


def read_fields(
    path: Path,
    fields: Fields,
    required: Iterable[str],
    *,
    encoding: str | None = None,
    can_choose: bool = True,
) -> Iterator[FieldRow]:
    """Stream a table whose columns have their usual names."""
    return Table(path, fields, {}, encoding).rows({}, required, can_choose=can_choose)


def _columns(names: Sequence[str], fields: Fields, given: Mapping[str, str]) -> dict[str, str]:
    """Each field's column among `names`: the given one or, failing that, one of a usual name."""
    taken = {column_key(own) for name in given.values() for own in name.split(BETWEEN_COLUMNS)}
    by_key = {column_key(name): name for name in reversed(names)}
    columns: dict[str, str] = {}
    for field, usual in fields.items():
        name = given.get(field)
        if name is None:
            own = [by_key.get(key) for key in map(column_key, usual) if key not in taken]
        elif (
            BETWEEN_COLUMNS in name
            or name in names
            or ("." in name and column_key(name.partition(".")[0]) in by_key)
        ):
            own = [name]
        else:
            own = [by_key.get(column_key(name))]
        if column := next(filter(None, own), None):
            columns[field] = column
    return columns


def _read_rows(path: Path, encoding: str | None, naming: Naming, is_results: bool) -> Iterator[Row]:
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
        return JsonLayout.of(path, encoding, naming.is_known).rows(path, encoding)
    dialect = CsvFormat.of(path, encoding, naming)
    return dialect.rows(path, encoding, is_results=is_results) if dialect else iter(())
