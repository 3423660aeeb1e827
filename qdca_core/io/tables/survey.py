"""What a sample of a table's rows shows, before its header is known."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.options import Decimal, ReadOptions
from qdca_core.io.tables.cells import (
    Cell,
    Kind,
    as_text,
    decimal_evidence,
    is_quantity,
    kind,
    number,
    shown,
)
from qdca_core.io.tables.naming import names_key
from qdca_core.io.tables.rows import Rows, spread

_SAMPLE_CELLS = 16_000


def at(cells: Sequence[Cell], column: int) -> Cell:
    return cells[column] if column < len(cells) else ""


def filled_width(cells: Sequence[Cell]) -> int:
    return next((i + 1 for i in reversed(range(len(cells))) if cells[i] != ""), 0)


def _count_numbers(cells: Sequence[Cell]) -> int:
    return sum(kind(cell) is Kind.NUMBER for cell in cells)


class Survey:
    """`first` is the first row that is mostly numbers: data, or a header such as wavelengths."""

    def __init__(self, rows: Rows, options: ReadOptions) -> None:
        self.rows = rows
        self.count = len(rows.lines)
        guessed_width = len(rows.cells(self.count // 2)) if self.count else 1
        size = min(200, max(8, _SAMPLE_CELLS // guessed_width))
        sample = {row: rows.cells(row) for row in spread(self.count, size)}
        numbers = {row: _count_numbers(cells) for row, cells in sample.items()}
        most = max(numbers.values(), default=0)
        if not most:
            raise InputError("no table of numbers in this file")
        self.first = next(r for r in range(self.count) if 2 * _count_numbers(rows.cells(r)) > most)
        self.below = [sample[row] for row in sample if row > self.first and numbers[row]]
        self._sort_columns(self.below or [rows.cells(self.first)], options.label_columns)
        self.decimal = options.decimal or self._find_decimal()

    def _sort_columns(self, sample: list[list[Cell]], label_columns: int | None) -> None:
        lengths = Counter(map(len, sample))
        self.width = max(lengths) if self.rows.padded else lengths.most_common(1)[0][0]
        self.value_columns: list[int] = []
        self.label_columns: list[int] = []
        for column in range(self.width):
            cells = [cell for cells in sample if (cell := at(cells, column)) != ""]
            if not cells:
                continue
            declared = not self.value_columns and len(self.label_columns) < (label_columns or 0)
            leads = not self.value_columns and label_columns is None
            is_label = declared or _is_text(cells, leads)
            (self.label_columns if is_label else self.value_columns).append(column)
        if not self.value_columns:
            raise InputError("no column of numbers is left beside the labels")
        self.left = min(self.value_columns + self.label_columns)
        self.right = max(self.value_columns + self.label_columns) + 1

    def _find_decimal(self) -> Decimal:
        sampled, _ = decimal_evidence(at(row, c) for row in self.below for c in self.value_columns)
        if sampled:
            return sampled
        # Tabs suggest no country. There, 1.234 is in doubt only beside a number such as 567.
        has_integers = any(
            str(at(r, c)).isdecimal() for r in self.below for c in self.value_columns
        )
        point_may_group = self.rows.delimiter == ";" or (
            self.rows.delimiter == "\t" and has_integers
        )
        body = range(self.first + 1, self.count)
        either_way: dict[str, tuple[int, int]] = {}
        # The first row comes last: a header may be typed with another mark than the data.
        for row in chain(self.rows.marked(body), [self.first]):
            cells = self.rows.cells(row)
            decimal, unclear = decimal_evidence(at(cells, c) for c in self.value_columns)
            if decimal:
                return decimal
            for cell in unclear:
                mark = "," if "," in cell else "."
                if mark not in either_way and (mark == "," or point_may_group):
                    either_way[mark] = row, cells.index(cell)
        for row, column in either_way.values():
            raise InputError(
                f"{self.rows.place(row, column)}: {shown(self.rows.cells(row)[column])} could have "
                "decimals or thousands; give the decimal mark with --decimal . or --decimal ,"
            )
        return "."

    def lacks_corner(self, cells: Sequence[Cell]) -> bool:
        """Whether this is a header one cell short: R writes no name over the row names."""
        if filled_width(cells) != self.right - 1 or self.right - 1 not in self.value_columns:
            return False
        if self.left not in self.label_columns:
            return len(cells) < self.width
        corner = as_text(at(cells, self.left))
        return corner != "" and not names_key(corner)

    def kinds(self, cells: Sequence[Cell]) -> Counter[Kind]:
        """What a row holds in the value columns."""
        return Counter(kind(at(cells, column)) for column in self.value_columns)

    def numbers(
        self, rows: Sequence[Sequence[Cell]], columns: Sequence[int]
    ) -> NDArray[np.float64]:
        """NaN where a cell is not a number."""
        values = [[number(at(cells, column), self.decimal) for column in columns] for cells in rows]
        return np.array(values, float).reshape(len(rows), len(columns))


def _is_text(cells: list[Cell], leads: bool) -> bool:
    """Names may include a few numbers. Among the values, one number makes a column of values."""
    kinds = Counter(Kind.NUMBER if is_quantity(cell) else kind(cell) for cell in cells)
    if leads:
        return kinds[Kind.TEXT] > kinds[Kind.NUMBER]
    return kinds[Kind.TEXT] > 0 and not kinds[Kind.NUMBER]
