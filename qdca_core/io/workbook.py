"""Excel and OpenDocument workbooks, through calamine. A formula counts as its saved result."""

import datetime
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset
from qdca_core.io.limits import check_array, check_memory
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.cells import is_number
from qdca_core.io.tables.rows import Cell, Rows
from qdca_core.io.tables.table import read_table
from qdca_core.io.variables import Variable, choose

_PEEK_ROWS = 200
_BYTES_PER_CELL = 32
# A formula's end, and then no result. A result that is the empty text has the type "str".
_UNSAVED = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v ?/>|<v></v>)?\s*</c>")


def read(path: Path, options: ReadOptions) -> Dataset:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            check_memory(sum(member.file_size for member in archive.infolist()), "this workbook")
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheets = {
            sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in _candidates(workbook.sheets_metadata, options.var)
        }
    name = next(iter(sheets), "")
    if len(sheets) != 1 or options.var not in (None, name):
        name = choose({name: _describe(sheets[name]) for name in sheets}, options.var, "--sheet")
    try:
        _refuse_unsaved_formulas(path, name)
        return read_table(SheetRows(sheets[name], options.skip_lines), options)
    except InputError as error:
        raise type(error)(f"sheet {name!r}: {error}") from None


def _candidates(sheets: list[Any], wanted: str | None) -> list[Any]:
    return [sheet for sheet in sheets if sheet.name == wanted] or [
        sheet
        for sheet in sheets
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _describe(sheet: Any) -> Variable:
    top = sheet.to_python(nrows=_PEEK_ROWS)
    is_table = sum(sum(is_number(_cell(value)) for value in row) > 1 for row in top) > 1
    kind = "sheet" if is_table else "sheet with no table of numbers"
    return Variable((sheet.height, sheet.width), kind, is_table)


def _refuse_unsaved_formulas(path: Path, name: str) -> None:
    """Libraries write formulas without their results, which calamine reads as empty cells."""
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        wanted = next(sheet for sheet in sheets if sheet.get("name") == name)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        identity = next(value for key, value in wanted.items() if key.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == identity)
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    for match in _UNSAVED.finditer(xml) if b"</f>" in xml else ():
        cell = xml[xml.rfind(b"<c ", 0, match.start()) : match.start()].partition(b">")[0]
        if b't="str"' not in cell and (place := re.search(rb'r="(\w+)"', cell)):
            raise InputError(
                f"cell {place[1].decode()} is a formula with no saved result; "
                "open the workbook in a spreadsheet program and save it"
            )


def _cell(value: object) -> Cell:
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.value if isinstance(value, CellError) else str(value).strip()


class SheetRows(Rows):
    def __init__(self, sheet: Any, skip_lines: int) -> None:
        check_array((sheet.total_height, sheet.total_width), _BYTES_PER_CELL)
        stored = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        filled = (i for i, row in enumerate(stored) if any(str(cell).strip() for cell in row))
        self.lines = [i + 1 for i in filled if i >= skip_lines]
        self._stored = stored

    def cells(self, row: int) -> list[Cell]:
        return [v if type(v) is float else _cell(v) for v in self._stored[self.lines[row] - 1]]

    def place(self, row: int, column: int) -> str:
        letters = ""
        while column >= 0:
            letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
        return f"cell {letters}{self.lines[row]}"
