"""A table's non-blank rows, whatever file they came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from qdca_core.io.options import Decimal
from qdca_core.io.tables.cells import Cell

Block = tuple[NDArray[np.float64], list[list[str]]]
"""The values of some rows, and one list of text for each label column."""


@dataclass(frozen=True)
class Layout:
    """Where the matrix is. Columns that are neither values nor keys hold no numbers."""

    body: range
    width: int
    value_columns: list[int]
    label_columns: list[int]
    key_columns: list[int]
    """Columns that may hold numbers without being part of the matrix."""
    header: list[str] | None
    decimal: Decimal

    @cached_property
    def runs(self) -> list[tuple[int, int, bool]]:
        """Stretches of columns: the first, how many, and whether they hold values."""
        is_value = set(self.value_columns).__contains__
        groups = ((list(run), value) for value, run in groupby(range(self.width), is_value))
        return [(columns[0], len(columns), value) for columns, value in groups]


class Rows(ABC):
    lines: Sequence[int]
    """Each row's line in the file, counted from 1."""
    padded = False
    """Whether a short row simply ends in empty cells, as on a sheet."""
    delimiter = "\t"
    """A sheet counts as tabs, which is what it becomes when copied."""

    @abstractmethod
    def cells(self, row: int) -> list[Cell]:
        """The row's cells, without surrounding spaces."""

    def place(self, row: int, column: int) -> str:
        return f"line {self.lines[row]}, column {column + 1}"

    def follows_gap(self, row: int) -> bool:
        return row > 0 and self.lines[row] > self.lines[row - 1] + 1

    def marked(self, rows: range) -> Iterable[int]:
        """At least those of `rows` in which a number may show the decimal mark."""
        return rows

    def parse_plain(self, rows: range, layout: Layout, gaps: bool) -> Block | None:
        """Read quickly, if every value is a plain number or, with `gaps`, missing; else None."""
        return None


def spread(count: int, most: int) -> list[int]:
    """Up to `most` indices: the first few, and the rest evenly through to the last."""
    even = np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
    return sorted({*range(min(count, most // 4)), *even})
