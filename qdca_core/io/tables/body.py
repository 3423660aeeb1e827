"""Reading every row of a table, quickly where it is plain and cell by cell where it is not."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset
from qdca_core.io.limits import check_array
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.cells import Cell, Kind, as_text, kind, number, shown
from qdca_core.io.tables.layout import find_layout
from qdca_core.io.tables.naming import is_axis
from qdca_core.io.tables.rows import Block, Layout, Rows
from qdca_core.io.tables.summaries import count_data_rows, unassigned_reads
from qdca_core.io.tables.survey import filled_width

_BLOCK_CELLS = 50_000
_AXIS_ROWS = 100


def read_table(rows: Rows, options: ReadOptions) -> Dataset:
    layout = find_layout(rows, options)
    shape = len(layout.body), len(layout.value_columns)
    check_array(shape, item_size=8)
    values, count = np.empty(shape), 0
    row_labels: list[str] = []
    careful = _CarefulReader(rows, layout, allow_missing=options.missing is not None)
    step = max(1, _BLOCK_CELLS // layout.width)
    for start in range(0, len(layout.body), step):
        part = layout.body[start : start + step]
        quick = rows.parse_plain(part, layout, gaps=False)
        if quick is None and options.missing:
            quick = rows.parse_plain(part, layout, gaps=True)
        block, labels = quick or careful.parse(part)
        values[count : count + len(block)] = block
        count += len(block)
        if len(labels) == 1:
            row_labels += labels[0]
        else:
            row_labels += (", ".join(filter(None, parts)) for parts in zip(*labels, strict=True))
    names = layout.header and [layout.header[column] for column in layout.value_columns]
    _refuse_repeated_axis(rows, layout, row_labels, values[:count])
    height = count_data_rows(values[:count], row_labels)
    width = count_data_rows(values[:height].T, names)
    dataset = Dataset(
        values[:height, :width],
        row_labels=row_labels[:height] or None,
        column_labels=names and names[:width],
    )
    unassigned = unassigned_reads(row_labels[:height])
    if not unassigned.any():
        return dataset
    if not options.transpose:
        return dataset.without(unassigned)
    genes = list(compress(row_labels, ~unassigned))
    return replace(dataset, values=dataset.values[~unassigned], row_labels=genes)


def _refuse_repeated_axis(
    rows: Rows, layout: Layout, labels: list[str], values: NDArray[np.float64]
) -> None:
    """Spectrometers export each sample with its own copy of the wavelengths."""
    axis = np.array([number(label, layout.decimal) for label in labels[:_AXIS_ROWS]], float)
    if is_axis(axis) and (copies := (axis == values[: len(axis)].T).all(axis=1)).any():
        place = rows.place(layout.body.start, layout.value_columns[copies.argmax()])
        raise InputError(f"{place} repeats the column that names the rows; keep only the first")


class _CarefulReader:
    def __init__(self, rows: Rows, layout: Layout, allow_missing: bool) -> None:
        self.rows, self.layout, self.allow_missing = rows, layout, allow_missing
        self.unused = {*range(layout.width)} - {*layout.value_columns, *layout.key_columns}
        self.least_width = max(layout.value_columns) + 1

    def parse(self, part: range) -> Block:
        layout = self.layout
        values = []
        labels: list[list[str]] = [[] for _ in layout.label_columns]
        for row in part:
            cells = self.rows.cells(row)
            if self._is_aside(cells):
                continue
            cells = self._fitted(row, cells)
            numbers = [number(cells[column], layout.decimal) for column in layout.value_columns]
            if None in numbers:
                numbers = [
                    self._gap(row, column, cells[column]) if value is None else value
                    for column, value in zip(layout.value_columns, numbers, strict=True)
                ]
            values.append(numbers)
            for texts, column in zip(labels, layout.label_columns, strict=True):
                texts.append(as_text(cells[column]))
        return np.array(values, float).reshape(-1, len(layout.value_columns)), labels

    def _is_aside(self, cells: list[Cell]) -> bool:
        """A comment, a heading of one cell, or the header again where files were joined."""
        if kind(cells[0]) is not Kind.TEXT and cells[0] != "":
            return False
        if cells == self.layout.header:
            return any(kind(cells[c]) is Kind.TEXT for c in self.layout.value_columns)
        if as_text(cells[0]).startswith("#") and len(cells) != self.layout.width:
            return True
        is_heading = filled_width(cells) == 1 and self.layout.width > 1
        return is_heading and (len(cells) == 1 or 0 in self.layout.value_columns)

    def _fitted(self, row: int, cells: list[Cell]) -> list[Cell]:
        width, line = self.layout.width, self.rows.lines[row]
        if filled_width(cells) > width:
            raise InputError(
                f"line {line} has {len(cells)} cells where the others have {width}; "
                "a cell that holds the separator must be in quotes"
            )
        if len(cells) < self.least_width and not self.rows.padded:
            raise InputError(
                f"line {line} has {len(cells)} cells where the others have {width}"
                + (self._skip_hint(row) or "; is the file truncated?")
            )
        cells = cells + [""] * (width - len(cells))
        for column in self.unused:
            if kind(cells[column]) is Kind.NUMBER:
                raise InputError(
                    f"{self.rows.place(row, column)} has a number in a column that is mostly text "
                    "or empty; if its empty cells mean zero, say --missing zero"
                )
        return cells

    def _gap(self, row: int, column: int, cell: Cell) -> float:
        place, held = self.rows.place(row, column), kind(cell)
        if held is Kind.MISSING and self.allow_missing:
            return math.nan
        if held is Kind.MISSING:
            raise InputError(
                f"{place} has no value{f' ({shown(cell)})' if cell else ''}; --missing zero reads "
                f"such cells as 0, and --missing skip leaves out their rows{self._title_hint(row)}"
            )
        if held is Kind.NUMBER:
            raise InputError(
                f"{place}: {shown(cell)} is not a number with {self.layout.decimal!r} as the "
                "decimal mark; use one mark throughout, or name it with --decimal"
            )
        hint = self._title_hint(row)
        if column == self.layout.value_columns[0]:
            before = sum(label < column for label in self.layout.key_columns)
            hint += f"; if this column names the rows, say --label-columns {before + 1}"
        raise InputError(f"{place}: {shown(cell)} is not a number{hint}")

    def _title_hint(self, row: int) -> str:
        numbers = sum(kind(cell) is Kind.NUMBER for cell in self.rows.cells(row))
        return "" if 2 * numbers > len(self.layout.value_columns) else self._skip_hint(row)

    def _skip_hint(self, row: int) -> str:
        if row != self.layout.body.start:
            return ""
        return f"; if the table starts below this line, say --skip-lines {self.rows.lines[row]}"
