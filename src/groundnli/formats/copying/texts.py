"""Copying CSV, TSV, JSON Lines and JSON, with the very bytes of all that is unchanged."""

import codecs
import gzip
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TextIO

from groundnli.formats.copying.changes import SCORE_COLUMNS, Change, Changes
from groundnli.formats.files.delimited import Dialect
from groundnli.formats.files.json_rows import JsonLayout, Member
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.writing import as_cell

_MARK = "\ufeff"


def copy_delimited(
    path: Path, target: Path, encoding: str, dialect: Dialect, changes: Changes
) -> None:
    def rewritten(text: str, change: Change) -> str:
        if change.record.problem:
            return text
        cells = _raw_cells(text.rstrip("\r\n"), dialect)
        cells += [""] * (len(dialect.names) - len(cells))
        for name, content in (*change.cells.items(), *change.scores.items()):
            place = columns.index(name)
            cells[place : place + 1] = [_written(content, dialect)]
        return dialect.delimiter.join(cells) + _line_end(text)

    added = [name for name in SCORE_COLUMNS if changes.has_scores and name not in dialect.names]
    columns = [*dialect.names, *added]
    with _both(path, target, encoding) as (source, copy):
        copy.writelines(source.readline() for _ in range(dialect.header_line - 1))
        if dialect.header_line:
            header = source.readline()
            copy.write(dialect.delimiter.join([header.rstrip("\r\n"), *added]) + _line_end(header))
        _copy_lines(source, copy, dialect.header_line + 1, changes, rewritten)


def copy_json(
    path: Path, target: Path, encoding: str, layout: JsonLayout, changes: Changes
) -> None:
    def rewritten(text: str, change: Change) -> str:
        return _rewritten_json(text.rstrip(), change) + text[len(text.rstrip()) :]

    with _both(path, target, encoding) as (source, copy):
        if layout.is_lines:
            return _copy_lines(source, copy, 1, changes, rewritten)
        each = iter(changes)
        for are_rows, run in groupby(layout.pieces(source), lambda piece: type(piece) is Member):
            pieces: Any = run
            copy.writelines(_kept_members(pieces, each) if are_rows else pieces)


def _kept_members(members: Iterator[Member], changes: Iterator[Change]) -> Iterator[str]:
    """The first that stays takes the place of the first, which has no comma before it."""
    opening: str | None = None
    for place, member in enumerate(members):
        opening = opening if place else member.before
        if not (change := next(changes)).is_dropped:
            yield member.before if opening is None else opening
            yield member.label + _rewritten_json(member.text, change)
            opening = None


def _copy_lines(
    source: TextIO,
    copy: TextIO,
    first: int,
    changes: Changes,
    rewritten: Callable[[str, Change], str],
) -> None:
    lines = enumerate(iter(source.readline, ""), first)
    for number, text in lines:
        if change := changes.at(number):
            text += "".join(line for _, line in islice(lines, change.record.more_lines))
            if change.is_dropped:
                continue
            text = rewritten(text, change) if change.cells or change.scores else text
        copy.write(text)


def _rewritten_json(text: str, change: Change) -> str:
    if change.record.problem or not (change.cells or change.scores):
        return text
    value = DECODER.decode(text)
    if not isinstance(value, dict):  # A bare caption under its photo's name has no room for scores.
        return _like(text, change.cells["caption"]) if change.cells else text
    if change.cells or value.keys() & change.scores.keys() or not value:
        return _like(text, {**value, **change.cells, **change.scores})
    return f"{text[:-1].rstrip()}, {json.dumps(change.scores)[1:]}"


def _like(text: str, value: Any) -> str:
    return json.dumps(value, ensure_ascii=text.isascii())


def _raw_cells(line: str, dialect: Dialect) -> list[str]:
    if not dialect.is_quoted:
        return line.split(dialect.delimiter)
    mark = re.escape(dialect.delimiter)
    return re.findall(rf'( *"(?:[^"]|"")*+"|[^{mark}]*){mark}', line + dialect.delimiter)


def _written(content: Any, dialect: Dialect) -> str:
    text = "" if content is None else str(as_cell(content))
    breaking = rf"[\r\n{re.escape(dialect.delimiter)}]"
    if not dialect.is_quoted:
        return re.sub(f"{breaking}+", " ", text)
    return '"' + text.replace('"', '""') + '"' if re.search(f'{breaking}|"', text) else text


def _line_end(text: str) -> str:
    return text[len(text.rstrip("\r\n")) :]


@contextmanager
def _both(path: Path, target: Path, encoding: str) -> Iterator[tuple[TextIO, TextIO]]:
    """The byte-order mark, if any, has been copied."""
    with _open(path, "rb") as start:
        codec = _without_mark(encoding, start.read(4))
    with (
        _open(path, "rt", encoding=codec, newline="") as source,
        _open(target, "wt", encoding=codec, newline="", errors="backslashreplace") as copy,
    ):
        if source.read(1) == _MARK:
            copy.write(_MARK)
        else:
            source.seek(0)
        yield source, copy


def _open(path: Path, mode: str, **settings: Any) -> Any:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **settings)


def _without_mark(encoding: str, start: bytes) -> str:
    """The codec that reads the mark as a character, and so writes it back as it was."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-{'le' if start[:1] == bytes([0xFF]) else 'be'}"
    return name
