"""Reading an .xlsx sheet."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_SPREADSHEET_BYTES
from groundnli.formats.rows import LINES_SEARCHED_FOR_HEADER, Row, column_names, header_score

Rows = Iterator[tuple[int, list[str]]]

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["'][^>]*>""")


class Table(NamedTuple):
    sheet: Any
    header: int
    names: list[str]


def read_spreadsheet(path: Path, is_known: Callable[[str], bool]) -> Iterator[Row]:
    with opened_workbook(path) as book:
        if not (table := table_in(book, is_known)):
            return
        merged = _merged_rows(table.sheet, table.header)
        for number, cells in _spread(_filled_rows(table.sheet), merged):
            if number > table.header:
                own = column_names([*table.names, *[""] * (len(cells) - len(table.names))])
                yield Row(number, dict(zip_longest(own, cells, fillvalue="")))


@contextmanager
def opened_workbook(path: Path) -> Iterator[Any]:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_SPREADSHEET_BYTES:
                raise ValueError(f"unpacked, it is past {MAX_SPREADSHEET_BYTES:,} bytes; use CSV")
        with warnings.catch_warnings(action="ignore"):  # Of styles that it does not know.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            yield book
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise GroundnliError(f"{path} cannot be read as .xlsx: {first_line(error)}.") from None


def table_in(book: Any, is_known: Callable[[str], bool]) -> Table | None:
    """Its header is the early row, on any visible sheet, that has the most known names."""
    candidates = (
        Table(sheet, number, column_names(cells))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
        for number, cells in islice(_filled_rows(sheet), LINES_SEARCHED_FOR_HEADER)
    )
    return max(candidates, key=lambda table: header_score(table.names, is_known), default=None)


def _filled_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if not row:
            continue  # A million of these lie above a formatted cell in the last row.
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _merged_rows(sheet: Any, header: int) -> dict[int, list[tuple[int, int]]]:
    """By its first row, the column and the last row of each merged cell under the header."""
    merged, text = defaultdict(list), b""
    # openpyxl gives merged cells only if it holds the whole sheet in memory.
    with sheet._get_source() as xml:
        while block := xml.read(1 << 20):
            text = text[text.rfind(b">") + 1 :] + block
            for ref in _MERGED.findall(text) if b"mergeCell" in text else ():
                column, first, _, last = range_boundaries(ref.decode())
                if header < first < last:
                    merged[first].append((column - 1, last))
    return merged


def _spread(rows: Rows, merged: Mapping[int, list[tuple[int, int]]]) -> Rows:
    """A cell that is merged over several rows belongs to each of them."""
    running: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        running = {column: own for column, own in running.items() if own[1] >= number}
        for column, (text, _) in running.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
        for column, last in merged.get(number, ()):
            if column < len(cells):
                running[column] = cells[column], last
        yield number, cells


def _text(cell: Any) -> str:
    if cell.value is None:
        return ""
    # A spreadsheet shows 7 as 007 by its format alone.
    is_padded = type(cell.value) is int and re.fullmatch("0+", cell.number_format or "")
    return str(unescape(str(cell.value))).zfill(len(cell.number_format) if is_padded else 0)
