"""Copying an input's rows into one file of another format."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from more_itertools import flatten

from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.copying.changes import Change, Changes, CopyError
from groundnli.formats.copying.tars import SCORES_ENDING
from groundnli.formats.copying.texts import LIVE_FORMULA
from groundnli.formats.examples import ExampleFile
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS
from groundnli.formats.files.json_rows import JsonLayout
from groundnli.formats.files.tars import groups_in
from groundnli.formats.rows import Row, open_text, table_format
from groundnli.formats.writing import DELIMITERS, escaped, is_live_formula, plain_cell, write_draft
from groundnli.runtime.files import PHOTO_EXTENSIONS

_OWN_FORMAT = "Name an output in the input's own format"


def convert(
    parts: Sequence[ExampleFile], target: Path, changes_of: Callable[[ExampleFile], Changes]
) -> None:
    extension = table_format(target)
    files: list[Changes] = []

    def records() -> Iterator[Mapping[str, Any]]:
        files.clear()
        for part in parts:
            kept = (change for change in changes_of(part) if not change.is_dropped)
            converted = (_converted(change, part.path, extension) for change in kept)
            files.append(Changes(part.path, converted, has_scores=False))
            yield from (change.record.cells for change in files[-1])

    for part in parts:
        if table_format(part.path) == ".tar":
            _refuse_other_members(part.path)
    write_draft(target, records, is_data=True)
    copied = _read_back(target, extension)
    for file in files[:-1]:
        file.verify_next(copied)
    files[-1].verify(copied)


def _refuse_other_members(tar: Path) -> None:
    """Only a sample's photos, texts and JSON become cells."""
    for file in flatten(files for key, files in groups_in(tar) if key):
        is_cell = file.is_metadata or file.extension in (*PHOTO_EXTENSIONS, *CAPTION_EXTENSIONS)
        if file.key and not (is_cell or file.header.name.endswith(SCORES_ENDING)):
            raise CopyError(tar, f"a table has no column for {file.header.name}", _OWN_FORMAT)


def _converted(change: Change, path: Path, extension: str) -> Change:
    """The record as the format `extension` holds it."""
    where = f"{path}, row {change.record.number}"
    if change.record.problem:
        raise CopyError(where, f"it could not be read ({change.record.problem})", _OWN_FORMAT)
    cells = {**change.record.cells, **change.cells}
    if extension != ".parquet":
        cells = _as_json(cells, where)
    scores = change.scores
    if extension in DELIMITERS:
        if any(map(is_live_formula, cells.values())):
            raise CopyError(where, LIVE_FORMULA, _OWN_FORMAT)
        cells = {k: "" if v is None else str(plain_cell(v)) for k, v in cells.items()}
        scores = {name: escaped(score) for name, score in scores.items()}
    return Change(replace(change.record, cells={**cells, **scores}))


def _as_json(value: Any, where: str) -> Any:
    """Dates and decimals become text. Bytes are refused."""
    if isinstance(value, bytes):
        what = "it holds a photo or other bytes, which a text file cannot"
        raise CopyError(where, what, f"{_OWN_FORMAT}, or a .parquet")
    if isinstance(value, dict):
        return {key: _as_json(inner, where) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(inner, where) for inner in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _read_back(path: Path, extension: str) -> Iterator[Row]:
    if extension == ".parquet":
        from groundnli.formats.files.parquet import read_parquet

        yield from read_parquet(path)
    elif extension in DELIMITERS:
        limit = csv.field_size_limit(MAX_ROW_CHARACTERS)
        try:
            with open_text(path) as file:
                rows = csv.DictReader(file, delimiter=DELIMITERS[extension])
                yield from (Row(number, cells) for number, cells in enumerate(rows, 1))
        finally:
            csv.field_size_limit(limit)
    else:
        yield from JsonLayout(is_lines=extension == ".jsonl").rows(path, None)
