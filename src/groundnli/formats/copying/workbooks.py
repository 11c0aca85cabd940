"""Copying a workbook, with its other sheets, styles and types."""

import logging
import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from groundnli.formats.copying.changes import SCORE_COLUMNS, Changes
from groundnli.formats.files.spreadsheets import opened_workbook, table_in

log = logging.getLogger(__name__)


def copy_workbook(
    path: Path, target: Path, is_known: Callable[[str], bool], changes: Changes
) -> None:
    by_row = {c.record.number: c for c in changes if c.is_dropped or c.cells or c.scores}
    with opened_workbook(path) as values:
        table = table_in(values, is_known)
    if not (table and by_row):
        shutil.copyfile(path, target)
        return
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(path, rich_text=True)
    _tell_losses(path, book)
    sheet = book[table.sheet.title]
    columns = [*table.names, *[""] * (sheet.max_column - len(table.names))]
    for name in SCORE_COLUMNS if changes.has_scores else ():
        if name not in columns:
            columns.append(name)
            _write(sheet.cell(table.header, len(columns)), name)
    gone, last = 0, get_column_letter(len(columns))
    for row in range(table.header + 1, (end := sheet.max_row) + 1):
        change = by_row.get(row)
        if change and change.is_dropped:
            gone += 1
            continue
        for name, content in {**change.cells, **change.scores}.items() if change else ():
            _write(sheet.cell(row, columns.index(name) + 1), content)
        if gone:
            sheet.move_range(f"A{row}:{last}{row}", rows=-gone, translate=True)
            for cell in (sheet.cell(row - gone, n + 1) for n in range(len(columns))):
                cell.hyperlink = cell.hyperlink  # This gives the link the cell's new address.
    if gone:
        sheet.delete_rows(end - gone + 1, gone)
    book.save(target)


def _write(cell: Any, content: Any) -> None:
    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", content) if isinstance(content, str) else content
    if isinstance(content, str):
        cell.data_type = "s"  # Never a formula.


def _tell_losses(path: Path, book: Any) -> None:
    cells = (cell for sheet in book.worksheets for row in sheet.iter_rows() for cell in row)
    if any(cell.data_type == "f" for cell in cells):
        log.warning("%s has formulas. Open the copy to compute them, and check their ranges.", path)
    with ZipFile(path) as archive:
        if any("/drawings/" in name for name in archive.namelist()):
            log.warning("%s has charts or drawings, which the copy may lose or misplace.", path)
