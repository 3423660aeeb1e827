"""Excel workbooks. Formulas count as the results that were saved with them."""

import datetime
import warnings
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from qdca_core.errors import InputError
from qdca_core.installation import require
from qdca_core.io.dataset import Dataset
from qdca_core.io.limits import check_memory
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.body import read_table
from qdca_core.io.tables.cells import Cell, Kind, kind
from qdca_core.io.tables.rows import Rows
from qdca_core.io.tables.survey import filled_width
from qdca_core.io.variables import Variable, choose

_PEEK_ROWS = 200


def read(path: Path, options: ReadOptions) -> Dataset:
    require("openpyxl", "Reading an Excel file")
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        check_memory(sum(member.file_size for member in archive.infolist()), "this workbook")
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions
        closing(load_workbook(path, read_only=True, data_only=True)) as workbook,
    ):
        sheets = {
            sheet.title: sheet
            for sheet in workbook.worksheets
            if sheet.sheet_state == "visible" or sheet.title == options.var
        }
        name = _choose_sheet(sheets, options.var)
        rows = SheetRows(sheets[name], options.skip_lines)
        if rows.valueless:
            _refuse_formulas(path, name, rows.valueless)
    try:
        return read_table(rows, options)
    except InputError as error:
        raise type(error)(f"sheet {name!r}: {error}") from None


def _refuse_formulas(path: Path, name: str, valueless: set[tuple[int, int]]) -> None:
    """Libraries write formulas without their results, and those would pass for empty cells."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as workbook:
        workbook[name].reset_dimensions()
        for cell in chain.from_iterable(workbook[name].iter_rows()):
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise InputError(
                    f"sheet {name!r}: cell {cell.coordinate} is a formula with no saved result; "
                    "open the workbook in a spreadsheet program and save it"
                )


def _choose_sheet(sheets: dict[str, Any], wanted: str | None) -> str:
    if wanted in sheets or (wanted is None and len(sheets) == 1):
        return wanted or next(iter(sheets))
    return choose({name: _describe(sheet) for name, sheet in sheets.items()}, wanted, "--sheet")


def _describe(sheet: Any) -> Variable:
    shape = sheet.max_row or 0, sheet.max_column or 0
    sheet.reset_dimensions()
    top = islice(sheet.iter_rows(values_only=True), _PEEK_ROWS)
    counts = [sum(kind(_cell(value)) is Kind.NUMBER for value in row) for row in top]
    is_table = sum(count > 1 for count in counts) > 1
    # The size is only the writer's claim, and is often left at one cell.
    shape = max(shape[0], len(counts)), max([shape[1], *counts])
    return Variable(shape, "sheet" if is_table else "sheet with no table of numbers", is_table)


def _cell(value: object) -> Cell:
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()


class SheetRows(Rows):
    padded = True

    def __init__(self, sheet: Any, skip_lines: int) -> None:
        sheet.reset_dimensions()
        self._rows: list[list[Cell]] = []
        self.valueless: set[tuple[int, int]] = set()
        """Cells that the file lists without a value: formatted blanks, or unsaved results."""
        lines = []
        for line, stored in enumerate(islice(sheet.iter_rows(), skip_lines, None), skip_lines + 1):
            cells = [_cell(cell.value) for cell in stored]
            if width := filled_width(cells):
                self._rows.append(cells[:width])
                lines.append(line)
            self.valueless.update(
                (line, cell.column)
                for cell in stored
                if cell.value is None and cell.data_type == "n" and hasattr(cell, "column")
            )
        self.lines = lines
        self._width = max(map(len, self._rows), default=0)

    def cells(self, row: int) -> list[Cell]:
        return self._rows[row] + [""] * (self._width - len(self._rows[row]))

    def place(self, row: int, column: int) -> str:
        from openpyxl.utils import get_column_letter

        return f"cell {get_column_letter(column + 1)}{self.lines[row]}"
