"""Copying CSV, TSV, JSON Lines and JSON, with the very bytes of all that is unchanged."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TextIO

from groundnli.formats.copying.changes import SCORE_COLUMNS, Change, Changes
from groundnli.formats.copying.json_patching import can_encode, patched
from groundnli.formats.files.delimited import CsvFormat
from groundnli.formats.files.json_rows import JsonLayout, Member
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.writing import escaped, is_live_formula, open_binary

Rewrite = Callable[[str, Change], str]

_BYTE_ORDER_MARK = "\ufeff"
LIVE_FORMULA = "a spreadsheet would run the text as a formula, and CSV cannot mark it as text"


def copy_delimited(
    path: Path, target: Path, encoding: str, dialect: CsvFormat, changes: Changes
) -> None:
    def rewritten(text: str, change: Change) -> str:
        record = change.record
        if record.problem:
            return text
        cells = _raw_cells(text.rstrip("\r\n"), dialect)
        cells += [""] * (len(columns if change.scores else dialect.names) - len(cells))
        for name, content in change.cells.items():
            check_encoding(content, encoding, changes, change)
            if is_live_formula(content) and not is_live_formula(record.cells[name]):
                raise changes.error(record.number, LIVE_FORMULA)
        scores = {name: escaped(score) for name, score in change.scores.items()}
        for name, content in (*change.cells.items(), *scores.items()):
            place = columns.index(name)
            cells[place] = _written(content, dialect, cells[place])
        return dialect.delimiter.join(cells) + _line_end(text)

    added = [name for name in SCORE_COLUMNS if changes.has_scores and name not in dialect.names]
    columns = [*dialect.names, *added]
    with opened_alike(path, target, encoding) as (source, copy):
        copy.writelines(source.readline() for _ in range(dialect.header_line - 1))
        if dialect.header_line:
            header = source.readline()
            copy.write(dialect.delimiter.join([header.rstrip("\r\n"), *added]) + _line_end(header))
        _copy_lines(source, copy, dialect.header_line + 1, changes, rewritten)
    changes.verify(replace(dialect, names=columns).rows(target, encoding))


def copy_json(
    path: Path, target: Path, encoding: str, layout: JsonLayout, changes: Changes
) -> None:
    def rewritten(text: str, change: Change) -> str:
        if change.record.problem or not (change.cells or change.scores):
            return text
        value = DECODER.decode(text)
        if not isinstance(
            value, dict
        ):  # A bare caption under its photo's name: no room for scores.
            return patched(text, next(iter(change.cells.values()), value), encoding)
        if change.cells or value.keys() & change.scores.keys() or not value:
            return patched(text, {**value, **change.cells, **change.scores}, encoding)
        end = len(text.rstrip()[:-1].rstrip())  # Scores alone are quick to add.
        return f"{text[:end]}, {json.dumps(change.scores)[1:-1]}{text[end:]}"

    with opened_alike(path, target, encoding) as (source, copy):
        if layout.is_lines:
            _copy_lines(source, copy, 1, changes, rewritten)
        else:
            for are_rows, run in groupby(layout.pieces(source), lambda p: type(p) is Member):
                pieces: Any = run
                copy.writelines(_kept_members(pieces, changes, rewritten) if are_rows else pieces)
    changes.verify(layout.rows(target, encoding))


def check_encoding(text: str, encoding: str, changes: Changes, change: Change) -> None:
    if not can_encode(text, encoding):
        raise changes.error(change.record.number, f"{encoding} cannot hold its new text")


def _kept_members(members: Iterator[Member], changes: Changes, rewritten: Rewrite) -> Iterator[str]:
    """The text of each member that stays. The first of them has no comma before it."""
    opening: str | None = None
    for place, member in enumerate(members):
        opening = opening if place else member.before
        if not (change := next(iter(changes))).is_dropped:
            yield member.before if opening is None else opening
            yield member.label + rewritten(member.text, change)
            opening = None


def _copy_lines(
    source: TextIO,
    copy: TextIO,
    first: int,
    changes: Changes,
    rewritten: Rewrite,
) -> None:
    lines = enumerate(iter(source.readline, ""), first)
    for number, text in lines:
        if change := changes.at(number):
            text += "".join(line for _, line in islice(lines, change.record.more_lines))
            if change.is_dropped:
                continue
            text = rewritten(text, change) if change.cells or change.scores else text
        copy.write(text)


def _raw_cells(line: str, dialect: CsvFormat) -> list[str]:
    if not dialect.is_quoted:
        return line.split(dialect.delimiter)
    mark = re.escape(dialect.delimiter)
    return re.findall(rf'( *"(?:[^"]|"")*+"|[^{mark}]*){mark}', line + dialect.delimiter)


def _written(content: Any, dialect: CsvFormat, old: str) -> str:
    """A cell's raw text. It is quoted if it must be, or if the cell that it replaces was."""
    text = "" if content is None else str(content)
    quoted = '"' + text.replace('"', '""') + '"'
    breaking = rf"[\r\n{re.escape(dialect.delimiter)}]"
    if dialect.is_quoted:
        return quoted if old[:1] == '"' or re.search(f'{breaking}|"|^ ', text) else text
    # Python's csv module quotes a cell with a quotation mark, even where nothing else is quoted.
    was_quoted = old[:1] == old[-1:] == '"' and '""' in old
    return re.sub(f"{breaking}+", " ", quoted if was_quoted and '"' in text else text)


def _line_end(text: str) -> str:
    return text[len(text.rstrip("\r\n")) :]


@contextmanager
def opened_alike(path: Path, target: Path, encoding: str) -> Iterator[tuple[TextIO, TextIO]]:
    """A text and its copy, in one encoding. A byte-order mark has been copied already."""
    with open_binary(path, "rb") as raw_source, open_binary(target, "wb") as raw_copy:
        codec = _without_mark(encoding, raw_source.read(4))
        raw_source.seek(0)
        with (
            io.TextIOWrapper(raw_source, codec, newline="") as source,
            io.TextIOWrapper(raw_copy, codec, "backslashreplace", newline="") as copy,
        ):
            if source.read(1) == _BYTE_ORDER_MARK:
                copy.write(_BYTE_ORDER_MARK)
            else:
                source.seek(0)
            yield source, copy


def _without_mark(encoding: str, start: bytes) -> str:
    """The codec that reads the mark as a character, and so writes it back as it was."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-{'le' if start[:1] == bytes([0xFF]) else 'be'}"
    return name
