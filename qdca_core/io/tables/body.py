"""Reading every row of a table, and naming the cell that stands in the way."""

from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import headings
from qdca_core.io.axes import Floats
from qdca_core.io.limits import check_array
from qdca_core.io.options import Decimal, ReadOptions
from qdca_core.io.selection import Lines, quoted
from qdca_core.io.tables.cells import as_text, is_number, is_text, only_mark, value
from qdca_core.io.tables.long import Field
from qdca_core.io.tables.rows import Block, Cell, Layout, Rows, filled_width

_BLOCK_CELLS, _BLOCK_ROWS = 1_000_000, 50_000


@dataclass(frozen=True)
class Body:
    """A missing value is NaN, and text among the values infinite, until `check` refuses them."""

    rows: Rows
    layout: Layout
    origins: np.ndarray
    """The one of `rows` that each row of values came from."""
    values: Floats
    texts: dict[int, list[str]]

    def cell(self, i: int, j: int) -> tuple[str, str]:
        """The text and the place of `values[i, j]`."""
        row, column = int(self.origins[i]), self.layout.value_columns[j]
        return as_text(self.rows.cells(row)[column]), self.rows.place(row, column)

    def fields(self) -> list[Field]:
        """The columns in the file's order, but for an unnamed first one, which counts the rows."""
        names = self.layout.header or [""] * self.layout.width
        counter = {0} if any(names) and not names[0] else set()
        cells = {c: self.texts[c] for c in {*self.layout.label_columns} - counter}
        columns = cells | dict(zip(self.layout.value_columns, self.values.T, strict=True))
        return [Field(names[column], columns[column]) for column in sorted(columns)]

    def check(self, options: ReadOptions, rows: Lines, columns: Lines) -> None:
        """Refuse the first cell that is no number, among the rows and columns that are kept."""
        faulty = np.isinf(self.values) if options.missing else ~np.isfinite(self.values)
        if not (faulty.any() and (faulty := faulty & rows.kept[:, None] & columns.kept).any()):
            return
        i, j = map(int, np.unravel_index(faulty.argmax(), faulty.shape))
        cell, place = self.cell(i, j)
        if np.isnan(self.values[i, j]):
            raise InputError(
                f"{place} has no value{f' ({quoted(cell)})' if cell else ''}; --missing zero reads "
                "such cells as 0, and --missing skip leaves out their rows"
            )
        advice = ""
        if is_number(cell):
            advice = f" with {self.layout.decimal!r} as the decimal mark; use one mark throughout"
        elif faulty[i].all() and i > 2 and self.rows.follows_gap(int(self.origins[i - 1]) + 1):
            advice = f"; if another table starts here, leave it out with --drop-rows @{i}-"
        elif 2 * faulty[i].sum() > columns.kept.sum() > 1:
            advice = f"; if its row is not data, say --drop-rows {rows.as_argument([i])}"
        elif faulty[:, j].sum() > 1 and columns.kept.sum() > 1:
            advice = f"; if its column is not data, say --drop-columns {columns.as_argument([j])}"
        raise InputError(f"{place}: {quoted(cell)} is not a number{advice}")


def read_body(rows: Rows, layout: Layout) -> Body:
    shape = len(layout.body), len(layout.value_columns)
    check_array(shape, item_size=8)
    values, origins, count = np.empty(shape), np.empty(shape[0], np.intp), 0
    texts: dict[int, list[str]] = {c: [] for c in {*range(layout.width)} - {*layout.value_columns}}
    step = min(_BLOCK_ROWS, max(100, _BLOCK_CELLS // layout.width))
    for start in range(0, len(layout.body), step):
        part = layout.body[start : start + step]
        kept, block = np.arange(part.start, part.stop), rows.parse_plain(part, layout)
        if block is None:
            found = {row: cells for row in part if (cells := _data_cells(rows, row, layout))}
            kept, block = np.array([*found], int), _parse([*found.values()], layout, [*texts])
        values[count : count + len(kept)], origins[count : count + len(kept)] = block[0], kept
        count += len(kept)
        for column in texts:
            texts[column] += block[1][column]
    body = Body(rows, layout, origins[:count], values[:count], texts)
    if layout.decimal is None and (decimal := _find_decimal(body)):
        return read_body(rows, replace(layout, decimal=decimal))
    return body


def _parse(table: list[list[Cell]], layout: Layout, text_columns: list[int]) -> Block:
    cells = [cells[column] for cells in table for column in layout.value_columns]
    plain = set(map(type, cells)) == {float}
    numbers = np.array(cells if plain else list(map(value, cells, repeat(layout.decimal))))
    texts = {column: [as_text(cells[column]) for cells in table] for column in text_columns}
    return numbers.reshape(len(table), len(layout.value_columns)), texts


def _data_cells(rows: Rows, row: int, layout: Layout) -> list[Cell] | None:
    """None for a blank row, a comment, a heading of one cell, or the header again."""
    cells, width = rows.cells(row), layout.width
    filled, is_words = filled_width(cells), is_text(cells[0])
    if not filled or (cells == layout.header and any(map(is_text, cells[1:]))):
        return None
    alone = len(cells) == 1 or layout.value_columns[0] == 0
    heading = filled == 1 < width and (alone or headings.names_key(as_text(cells[0])))
    if is_words and (heading or (as_text(cells[0]).startswith("#") and len(cells) != width)):
        return None
    if filled > width or len(cells) <= layout.value_columns[-1]:
        advice = "a cell that holds the separator must be in quotes"
        if filled <= width:
            skip = f"if the table starts below this line, say --skip-lines {rows.lines[row]}"
            advice = skip if row == layout.body.start else "is the file truncated?"
        raise InputError(
            f"line {rows.lines[row]} has {len(cells)} cells where the others have {width}; {advice}"
        )
    return cells + [""] * (width - len(cells))


def _find_decimal(body: Body) -> Decimal | None:
    """The mark of a number that can be read only one way. None if no number has a mark."""
    unread, marked = np.isinf(body.values), []
    for i in np.flatnonzero(unread.any(axis=1)).tolist() if unread.any() else ():
        row = body.rows.cells(int(body.origins[i]))
        cells = {j: row[body.layout.value_columns[j]] for j in np.flatnonzero(unread[i]).tolist()}
        if mark := only_mark(cells.values()):
            return mark
        marked += [(i, j, "," in str(cell)) for j, cell in cells.items() if is_number(cell)]
    # Tabs suggest no country. There, 1.234 is in doubt only beside a number such as 567.
    beside_integers = marked and body.rows.delimiter == "\t" and np.isfinite(body.values).any()
    point_may_group = beside_integers or body.rows.delimiter == ";"
    for cell, place in (body.cell(i, j) for i, j, comma in marked if comma or point_may_group):
        raise InputError(
            f"{place}: {quoted(cell)} could have decimals or thousands; "
            "give the decimal mark with --decimal . or --decimal ,"
        )
    return "." if marked else None
