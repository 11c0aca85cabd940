"""Reading CSV and TSV as people save them: any separator, a title above the header, bare quotes."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from more_itertools import peekable

from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.rows import (
    FORMULA_STARTS,
    LINES_SEARCHED_FOR_HEADER,
    Row,
    column_names,
    read_lines,
)

_DELIMITERS = "\t,;|"
_QUOTED_FOR_ITS_QUOTES = re.compile(r'"[^"]*(?:""[^"]*)+"')

# Published files that have no header, known by their first line.
_HEADERLESS = {
    re.compile(r"(entailment|neutral|contradiction|-)(\t[^\t]*){2}\t[^\t]+\.jpg(\t[^\t]*){2}"): (
        ["label", "premise_tokens", "hypothesis_tokens", "image", "premise", "hypothesis"]
    ),
    re.compile(r"[^\t]+\.jpg#\d+\t[^\t]*"): ["caption_id", "caption"],
}

Lines = Iterable[tuple[int, str]]
Record = tuple[int, list[str] | None]
"""A line number, and the cells that start there: None if their quotation marks do not pair up."""


@dataclass(frozen=True)
class _Header:
    line_number: int
    delimiter: str
    names: list[str]
    quoted: bool = False


def read_delimited(
    path: Path, encoding: str | None, is_known: Callable[[str], bool]
) -> Iterator[Row]:
    """The rows under the header, which is the early line that has the most known column names."""
    header = _find_header(read_lines(path, encoding), is_known)
    if header is None:
        return
    width = len(header.names)
    for number, cells in _records(path, encoding, header):
        if cells is None:
            yield Row(number, {}, "a quotation mark is not closed, or not doubled inside a cell")
        elif "".join(cells).strip() not in ("", "```"):  # A fence is left of a pasted table.
            cells = [c[1:] if c[:1] == "'" and c[1:2] in FORMULA_STARTS else c for c in cells]
            problem = None
            if any(cell.strip() for cell in cells[width:]):
                problem = f"the row has {len(cells)} cells, and the header names {width}"
                cells[width - 1] = header.delimiter.join(cells[width - 1 :])
            yield Row(number, dict(zip_longest(header.names, cells[:width], fillvalue="")), problem)


def _find_header(every_line: Lines, is_known: Callable[[str], bool]) -> _Header | None:
    filled = ((n, line.rstrip("\r\n")) for n, line in every_line if line.strip())
    lines = list(islice(filled, LINES_SEARCHED_FOR_HEADER))
    if not lines:
        return None
    for pattern, names in _HEADERLESS.items():
        if pattern.fullmatch(lines[0][1]):
            return _Header(0, "\t", names)
    candidates = [
        _Header(
            number,
            delimiter,
            column_names(next(_cells([line], delimiter=delimiter))),
            line.startswith('"'),
        )
        for number, line in lines
        for delimiter in [mark for mark in _DELIMITERS if mark in line] or ","
    ]
    return max(candidates, key=lambda candidate: sum(map(is_known, candidate.names)))


def _records(path: Path, encoding: str | None, header: _Header) -> Iterator[Record]:
    def body() -> Lines:
        return islice(read_lines(path, encoding), header.line_number, None)

    def has_even_rows(records: Iterator[Record]) -> bool:
        width = len(header.names)
        return all(
            cells is not None and (len(cells) == width or not "".join(cells).strip())
            for _, cells in records
        )

    # Most tab- and pipe-separated files have no quoting, and a quotation mark in them is text.
    # The exceptions show in a quoted header, or in cells that run over a line or a separator.
    delimiter = header.delimiter
    quoted = (
        delimiter in ",;"
        or header.quoted
        or (
            not has_even_rows(_bare_records(body(), delimiter))
            and has_even_rows(_quoted_records(body(), delimiter))
        )
    )
    return (_quoted_records if quoted else _bare_records)(body(), delimiter)


def _bare_records(lines: Lines, delimiter: str) -> Iterator[Record]:
    for number, line in lines:
        cells = line.rstrip("\r\n").split(delimiter)
        if '""' in line:
            cells = [
                cell[1:-1].replace('""', '"') if _QUOTED_FOR_ITS_QUOTES.fullmatch(cell) else cell
                for cell in cells
            ]
        yield number, cells


def _quoted_records(lines: Lines, delimiter: str) -> Iterator[Record]:
    waiting = peekable(lines)
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for numbered in waiting:
            taken.append(numbered)
            yield numbered[1]

    while waiting:
        try:
            for cells in _cells(feed(), delimiter=delimiter, strict=True, skipinitialspace=True):
                yield taken[0][0], cells
                taken.clear()
        except csv.Error:
            yield taken[0][0], None
            # The stray mark swallowed the lines after it. They are rows of their own.
            waiting.prepend(*taken[1:])
            taken.clear()


def _cells(lines: Iterable[str], **dialect: Any) -> Iterator[list[str]]:
    """csv's limit on a cell is the whole program's, so it is ours only while a row is read."""
    reader = csv.reader(lines, **dialect)
    while True:
        theirs = csv.field_size_limit(MAX_ROW_CHARACTERS)
        try:
            cells = next(reader, None)
        finally:
            csv.field_size_limit(theirs)
        if cells is None:
            return
        yield cells
