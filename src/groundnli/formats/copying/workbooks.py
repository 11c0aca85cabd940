"""Copying a workbook, with its other sheets, styles, types and formulas."""

import io
import logging
import re
import shutil
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, unescape
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.formula import ArrayFormula

from groundnli.formats.copying.changes import SCORE_COLUMNS, Change, Changes, CopyError
from groundnli.formats.copying.sheet_rows import DeletedCellError, RowDeletion
from groundnli.formats.files.spreadsheets import Table, opened_workbook, read_spreadsheet, table_in
from groundnli.formats.rows import column_names

log = logging.getLogger(__name__)

_NOT_KEPT = {
    "xl/richData/": "pictures in cells",
    "xl/cellimages": "pictures in cells",
    "xl/embeddings/": "embedded objects",
    "xl/ctrlProps/": "form controls",
    "xl/slicers/": "slicers",
}
"""The parts of a workbook that openpyxl would drop."""
_AS_CSV = "or name a .csv output"
_FORMULA_CELL = re.compile(r'<c r="(\w+)"([^>]*)>(<f[ >][^<]*</f>)<v ?(?:/>|></v>)')


def copy_workbook(
    path: Path, target: Path, is_known: Callable[[str], bool], changes: Changes
) -> None:
    by_row = {c.record.number: c for c in changes if c.is_dropped or c.cells or c.scores}
    with opened_workbook(path) as values:
        table = table_in(values, is_known)
        if not (table and by_row):
            shutil.copyfile(path, target)
            return changes.verify(read_spreadsheet(target, is_known))
        _refuse_if_lossy(path)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, rich_text=True)
        sheet = book[table.sheet.title]
        _write_changes(sheet, table, by_row, changes)
        computed = _computed_values(sheet, table.sheet)
    deletion = RowDeletion(sheet, (row for row, change in by_row.items() if change.is_dropped))
    try:
        outdated = _move_formulas(book, sheet, deletion)
        outdated_rows = {cell.row for cell in outdated}
        deletion.apply()
        kept = [cell for cell in computed if sheet._cells.get((cell.row, cell.column)) is cell]
        _save(
            book, target, deletion, {c.coordinate: computed[c] for c in kept if c not in outdated}
        )
    except DeletedCellError as error:
        what = f"a formula refers to {error}, which is to be dropped"
        raise CopyError(path, what, f"Replace the formula by its value, {_AS_CSV}") from None
    moved = set(map(deletion.new_row, outdated_rows))
    copied = (row for row in read_spreadsheet(target, is_known) if row.number not in moved)
    changes.verify(copied, skipped=outdated_rows)
    if any(cell.data_type == "f" for own in book.worksheets for cell in own._cells.values()):
        log.warning("%s has formulas. Open and save the copy to compute them again.", path)


def _refuse_if_lossy(path: Path) -> None:
    with ZipFile(path) as archive:
        for name in archive.namelist():
            lost = next((what for start, what in _NOT_KEPT.items() if name.startswith(start)), None)
            if name.startswith("xl/drawings/drawing") and re.search(
                rb"[<:]sp[ >]", archive.read(name)
            ):
                lost = "shapes or text boxes"
            if lost:
                raise CopyError(path, f"the copy would lose its {lost}", f"Remove them, {_AS_CSV}")


def _write_changes(
    sheet: Any, table: Table, by_row: Mapping[int, Change], changes: Changes
) -> None:
    columns = column_names([*table.names, *[""] * (sheet.max_column - len(table.names))])
    for name in SCORE_COLUMNS if changes.has_scores else ():
        if name not in columns:
            columns.append(name)
            _write(sheet.cell(table.header, len(columns)), name)
    shared = {c for a in sheet.merged_cells.ranges if a.min_row < a.max_row for c in a.left}
    for row, change in by_row.items():
        for name, content in {**change.cells, **change.scores}.items():
            if (place := (row, columns.index(name) + 1)) in shared:
                raise changes.error(row, f'its "{name}" is merged with that of other rows')
            _write(sheet.cell(*place), content)


def _write(cell: Any, content: Any) -> None:
    if not isinstance(content, str):
        cell.value = content
        return
    # A workbook spells a control character as _x000B_, and XML would turn CR into LF.
    spelled = rf"{ILLEGAL_CHARACTERS_RE.pattern}|\r|_(?=x[0-9A-Fa-f]{{4}}_)"
    cell.value = re.sub(spelled, lambda found: f"_x{ord(found[0]):04X}_", content)
    cell.data_type = "s"  # Never a formula.


def _computed_values(sheet: Any, values: Any) -> dict[Any, Any]:
    """For each formula cell of the table's sheet, the value that the file has stored for it."""
    formulas = {place: cell for place, cell in sheet._cells.items() if cell.data_type == "f"}
    cells = (
        (c for row in values.iter_rows() for c in row if c.value is not None) if formulas else ()
    )
    return {formulas[c.row, c.column]: c.value for c in cells if (c.row, c.column) in formulas}


def _move_formulas(book: Any, sheet: Any, deletion: RowDeletion) -> set[Any]:
    """Point every formula and name at the moved rows. Gives the cells of `sheet`, such as a
    total, whose range loses rows, and whose stored value is therefore out of date."""
    outdated = set()
    for own in book.worksheets:
        for cell in (cell for cell in own._cells.values() if cell.data_type == "f"):
            is_dropped = own is sheet and cell.row in deletion.rows
            if is_dropped and cell.coordinate not in sheet.merged_cells:
                continue
            before = deletion.shortened
            if isinstance(array := cell.value, ArrayFormula):
                array.text = deletion.new_formula(array.text, own.title)
                array.ref = deletion.new_ranges(array.ref) if own is sheet else array.ref
            elif isinstance(cell.value, str):
                cell.value = deletion.new_formula(cell.value, own.title)
            if own is sheet and deletion.shortened > before:
                outdated.add(cell)
    for name in (n for own in (book, *book.worksheets) for n in own.defined_names.values()):
        name.value = deletion.new_formula(name.value, None)
    return outdated


def _save(book: Any, path: Path, deletion: RowDeletion, computed: Mapping[str, Any]) -> None:
    """Save with what openpyxl leaves undone: the charts' ranges, and the formulas' values, which
    are all that a script reads."""

    def with_value(found: re.Match[str]) -> str:
        if (value := computed.get(found[1])) is None:
            return found[0]
        kind = "str" if isinstance(value, str) else "b" if isinstance(value, bool) else "n"
        if kind != "str":
            value = value + 0 if isinstance(value, int | float) else to_excel(value, book.epoch)
        return f'<c r="{found[1]}"{found[2]} t="{kind}">{found[3]}<v>{escape(str(value))}</v>'

    def moved(found: re.Match[str]) -> str:
        return escape(deletion.new_formula(unescape(found[0]), None))

    book.calculation.fullCalcOnLoad = True
    book.save(saved := io.BytesIO())
    with ZipFile(saved) as source, ZipFile(path, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            if computed and f"/{name}" == deletion.sheet.path:
                content = _FORMULA_CELL.sub(with_value, content.decode()).encode()
            elif name.startswith("xl/charts/chart"):
                content = re.sub(r"(?<=<f>)[^<]+", moved, content.decode()).encode()
            target.writestr(name, content)
