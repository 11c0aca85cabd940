"""Deleting rows of a sheet as a spreadsheet program does, so that all that refers to them follows.

openpyxl's own `delete_rows` moves the cells and nothing else.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import count
from typing import Any

from openpyxl.formatting.formatting import ConditionalFormattingList
from openpyxl.formula import Tokenizer
from openpyxl.formula.tokenizer import Token
from openpyxl.formula.translate import Translator
from openpyxl.worksheet.cell_range import CellRange

_RANGE = re.compile(r"(\$?[A-Z]{0,3}\$?)(\d+)(?::(\$?[A-Z]{0,3}\$?)(\d+))?", re.IGNORECASE)


class DeletedCellError(ValueError):
    """A formula refers to cells that are all deleted."""


class RowDeletion:
    def __init__(self, sheet: Any, rows: Iterable[int]) -> None:
        self.sheet, self.rows = sheet, set(rows)
        self._sorted = sorted(self.rows)
        self.shortened = 0
        """How many ranges in formulas have lost rows so far."""

    def new_row(self, row: int) -> int:
        """Where a row ends up. For a deleted one, that is where the next does."""
        return row - bisect_left(self._sorted, row)

    def new_ranges(self, ranges: object) -> str:
        """`A2:B9 D4` after the deletion, without the ranges that are gone."""
        return " ".join(filter(None, map(self._new_range, str(ranges).split())))

    def new_formula(self, formula: str, sheet: str | None) -> str:
        """A formula, with or without its `=`, of the sheet with that title."""
        tokens = Tokenizer(f"={formula.removeprefix('=')}").items
        is_changed = False
        for token in (t for t in tokens if t.subtype == Token.RANGE):
            title, mark, old = token.value.rpartition("!")
            named = title.removeprefix("'").removesuffix("'").replace("''", "'") or sheet or ""
            if named.lower() != self.sheet.title.lower() or not _RANGE.fullmatch(old):
                continue
            if not (new := self._new_range(old)):
                raise DeletedCellError(token.value)
            self.shortened += _height(new) != _height(old)
            is_changed |= new != old
            token.value = title + mark + new
        text = "=" * formula.startswith("=") + "".join(token.value for token in tokens)
        return text if is_changed else formula

    def apply(self) -> None:
        """Move the cells, and all that the sheet keeps by their address but formulas."""
        sheet = self.sheet
        merged = [CellRange(area.coord) for area in sheet.merged_cells.ranges]
        for area in merged:
            self._unmerge(area)
        cells, sheet._cells = sheet._cells.values(), {}
        for cell in (cell for cell in cells if cell.row not in self.rows):
            cell.row = self.new_row(cell.row)
            sheet._cells[cell.row, cell.column] = cell
            if cell.hyperlink:
                cell.hyperlink.ref = cell.coordinate
        for area in merged:
            if (new := self.new_ranges(area.coord)) and len(set(new.split(":"))) > 1:
                sheet.merge_cells(new)
        styled_rows = sorted(sheet.row_dimensions.items())
        sheet.row_dimensions.clear()
        for row, style in (pair for pair in styled_rows if pair[0] not in self.rows):
            style.index = self.new_row(row)
            sheet.row_dimensions[style.index] = style
        self._move_rules()
        self._move_drawings()

    def _new_range(self, old: str) -> str | None:
        if not (found := _RANGE.fullmatch(old)):
            return old  # Whole columns.
        first, last = sorted((int(found[2]), int(found[4] or found[2])))
        first, last = self.new_row(first), last - bisect_right(self._sorted, last)
        if last < first:
            return None
        return f"{found[1]}{first}" + (f":{found[3]}{last}" if found[4] else "")

    def _unmerge(self, area: CellRange) -> None:
        """A merged cell's content lies in its first row, so it moves to the first that stays."""
        self.sheet.unmerge_cells(area.coord)
        first = self.sheet.cell(area.min_row, area.min_col)
        rows = (row for row in range(area.min_row, area.max_row + 1) if row not in self.rows)
        if (row := next(rows, first.row)) != first.row:
            del self.sheet._cells[first.row, first.column]
            first.row = row
            self.sheet._cells[row, first.column] = first

    def _move_rules(self) -> None:
        """Tables, filters, validations, conditional formats and what is printed."""
        sheet = self.sheet
        tables = list(sheet.tables.values())
        for holder in (sheet.auto_filter, *tables, *(table.autoFilter for table in tables)):
            if holder and holder.ref:
                holder.ref, holder.sortState = self.new_ranges(holder.ref) or None, None
        validations = sheet.data_validations.dataValidation
        validations[:] = [rule for rule in validations if self.new_ranges(rule.sqref)]
        for rule in validations:
            rule.formula1, rule.formula2 = (
                text and self._new_rule(text, rule.sqref) for text in (rule.formula1, rule.formula2)
            )
            rule.sqref = self.new_ranges(rule.sqref)
        formats, sheet.conditional_formatting = (
            sheet.conditional_formatting,
            ConditionalFormattingList(),
        )
        for own in (own for own in formats if self.new_ranges(own.sqref)):
            for rule in own.rules:
                rule.formula = [self._new_rule(text, own.sqref) for text in rule.formula]
                sheet.conditional_formatting.add(self.new_ranges(own.sqref), rule)
        if sheet.print_area:
            areas = (area.rpartition("!")[2] for area in sheet.print_area.split(","))
            sheet.print_area = self.new_ranges(" ".join(areas)).split()
        for page_break in sheet.row_breaks.brk:
            page_break.id = self.new_row(page_break.id + 1) - 1

    def _new_rule(self, formula: str, ranges: Any) -> str:
        """A rule's formula is written for its first row, which may be deleted."""
        first = min(area.min_row for area in ranges.ranges)
        kept = next(row for row in count(first) if row not in self.rows)
        formula = Translator(f"={formula}", "A1").translate_formula(row_delta=kept - first)
        return self.new_formula(formula[1:], self.sheet.title)

    def _move_drawings(self) -> None:
        """A picture goes with the row that it starts in. Anchors count rows from 0."""

        def corners(drawing: Any) -> list[Any]:
            return [c for name in ("_from", "to") if (c := getattr(drawing.anchor, name, None))]

        pictures = self.sheet._images
        pictures[:] = [
            p for p in pictures if all(c.row + 1 not in self.rows for c in corners(p)[:1])
        ]
        for corner in (c for drawing in (*pictures, *self.sheet._charts) for c in corners(drawing)):
            corner.row = self.new_row(corner.row + 1) - 1


def _height(reference: str) -> int:
    rows = [int(row) for row in re.findall(r"\d+", reference)]
    return abs(rows[-1] - rows[0])
