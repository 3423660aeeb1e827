"""A table's rows, whatever file they came from, and where its matrix lies in them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from qdca_core.io.axes import Floats
from qdca_core.io.options import Decimal

Cell = str | float
Block = tuple[list[Floats], dict[int, list[str]]]  # values in batches, and the other columns' text


@dataclass(frozen=True)
class Layout:
    body: range
    width: int
    header: list[str]  # all empty if there is none
    value_columns: list[int]
    label_columns: list[int]  # of text or numbers; a column in neither list must hold no number
    decimal: Decimal | None


class Rows(ABC):
    lines: Sequence[int]  # each row's line in the file, from 1; blank lines are no rows
    delimiter = "\t"  # also for a sheet, which has tabs when copied

    @abstractmethod
    def cells(self, row: int) -> list[Cell]:
        """The row's cells, without surrounding spaces."""

    def place(self, row: int, column: int) -> str:
        return f"line {self.lines[row]}, column {column + 1}"

    def follows_gap(self, row: int) -> bool:
        return self.lines[row] > self.lines[row - 1] + 1

    def parse_plain(self, rows: range, layout: Layout) -> Block | None:
        """Read quickly, if every value is a plain number or missing; else None."""
        return None


def at(cells: Sequence[Cell], column: int) -> Cell:
    return cells[column] if column < len(cells) else ""


def filled_width(cells: Sequence[Cell]) -> int:
    return next((i + 1 for i in reversed(range(len(cells))) if cells[i] != ""), 0)
