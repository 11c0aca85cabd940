"""Reading CSV and TSV as people save them: any separator, a title above the header, bare quotes."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from more_itertools import peekable

from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.rows import (
    FORMULA,
    LINES_SEARCHED_FOR_HEADER,
    Naming,
    Row,
    column_names,
    header_score,
    read_lines,
)

_ONLY_IN_RESULTS = {"probabilities.entailment", "source.fingerprint"}
_STRAY_QUOTE = "a quotation mark is not closed, or not doubled inside a cell"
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
Record = tuple[int, list[str] | None, int]
"""A line number, the cells that start there, and how many more lines they take. There are no
cells if their quotation marks do not pair up."""


@dataclass(frozen=True)
class CsvFormat:
    header_line: int
    """0 if there is no header."""
    delimiter: str
    names: list[str]
    is_quoted: bool = False

    @classmethod
    def of(cls, path: Path, encoding: str | None, naming: Naming) -> "CsvFormat | None":
        """The header is the early line that has the most known column names."""
        header = _find_header(read_lines(path, encoding), naming)
        return header and replace(header, is_quoted=header._needs_quoting(path, encoding))

    def rows(self, path: Path, encoding: str | None, *, is_results: bool = False) -> Iterator[Row]:
        """Only the results of `check` lose the apostrophe that guards a formula."""
        width = len(self.names)
        is_escaped = is_results or not _ONLY_IN_RESULTS.isdisjoint(self.names)
        for number, cells, more_lines in self.records(path, encoding):
            if cells is None:
                yield Row(number, {}, _STRAY_QUOTE)
            elif "".join(cells).strip() not in ("", "```"):  # A fence is left of a pasted table.
                if is_escaped:
                    cells = [c[1:] if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
                problem = None
                if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                    problem = f"the row has {len(cells)} cells, and the header names {width}"
                    cells[width - 1] = self.delimiter.join(cells[width - 1 :])
                named = dict(zip_longest(self.names, cells[:width], fillvalue=""))
                yield Row(number, named, problem, more_lines)

    def records(self, path: Path, encoding: str | None) -> Iterator[Record]:
        body = islice(read_lines(path, encoding), self.header_line, None)
        return (_quoted_records if self.is_quoted else _bare_records)(body, self.delimiter)

    def _needs_quoting(self, path: Path, encoding: str | None) -> bool:
        """Most tab- and pipe-separated files have no quoting, and a quotation mark in them is text.
        The exceptions show in a quoted header, or in cells that run over a line or a separator."""

        def has_even_rows(*, is_quoted: bool) -> bool:
            return all(
                cells is not None and (len(cells) == len(self.names) or not "".join(cells).strip())
                for _, cells, _ in replace(self, is_quoted=is_quoted).records(path, encoding)
            )

        if self.delimiter in ",;" or self.is_quoted:
            return True
        return not has_even_rows(is_quoted=False) and has_even_rows(is_quoted=True)


def _find_header(every_line: Lines, naming: Naming) -> CsvFormat | None:
    filled = ((n, line.rstrip("\r\n")) for n, line in every_line if line.strip())
    lines = list(islice(filled, LINES_SEARCHED_FOR_HEADER))
    if not lines:
        return None
    for pattern, names in _HEADERLESS.items():
        if pattern.fullmatch(lines[0][1]):
            return CsvFormat(0, "\t", names)
    candidates = [
        CsvFormat(
            number,
            delimiter,
            column_names(next(_cells([line], delimiter=delimiter))),
            line.startswith('"'),
        )
        for number, line in lines
        for delimiter in [mark for mark in _DELIMITERS if mark in line] or ","
    ]
    best = max(candidates, key=lambda candidate: header_score(candidate.names, naming.is_known))
    is_header = any(naming.is_known(name) and not name.isdecimal() for name in best.names)
    if naming.by_position and not is_header and not all(map(str.isdecimal, candidates[0].names)):
        first = candidates[0]
        return CsvFormat(0, first.delimiter, column_names([""] * len(first.names)))
    return best


def _bare_records(lines: Lines, delimiter: str) -> Iterator[Record]:
    for number, line in lines:
        cells = line.rstrip("\r\n").split(delimiter)
        if '""' in line:
            cells = [
                cell[1:-1].replace('""', '"') if _QUOTED_FOR_ITS_QUOTES.fullmatch(cell) else cell
                for cell in cells
            ]
        yield number, cells, 0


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
                yield taken[0][0], cells, len(taken) - 1
                taken.clear()
        except csv.Error:
            yield taken[0][0], None, 0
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
