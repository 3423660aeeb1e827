"""Reading every row of a table, and naming the cell that stands in the way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, repeat

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import headings
from qdca_core.io.limits import check_array
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import Lines, Mask, quoted
from qdca_core.io.tables.cells import as_text, decimal_mark, is_number, is_text, value
from qdca_core.io.tables.rows import Block, Cell, Layout, Rows, filled_width

_BLOCK_CELLS, _BLOCK_ROWS = 2_000_000, 25_000


class Body:
    """`values` has NaN for a missing cell, and infinity for text, until `check` refuses them.

    `texts` holds the other columns, and `is_data` says which rows of `layout.body` were taken.
    """

    def __init__(self, rows: Rows, layout: Layout) -> None:
        self.rows, self.layout = rows, layout
        self._read()
        if (
            layout.decimal is None
            and not self._is_plain
            and (unread := np.isinf(self.values)).any()
        ):
            self._settle_decimal({cell: at for cell, at in self._cells(unread) if is_number(cell)})

    def _read(self) -> None:
        layout, count, self._is_plain = self.layout, 0, True
        check_array(shape := (len(layout.body), len(layout.value_columns)), item_size=8)
        values, self.is_data = np.empty(shape), np.ones(shape[0], bool)
        others = sorted({*range(layout.width)} - {*layout.value_columns})
        self.texts: dict[int, list[str]] = {column: [] for column in others}
        step = min(_BLOCK_ROWS, max(100, _BLOCK_CELLS // layout.width))
        for start in range(0, len(layout.body), step):
            part = layout.body[start : start + step]
            if (block := self.rows.parse_plain(part, layout)) is None:
                table, self._is_plain = list(map(self._data_cells, part)), False
                self.is_data[start : start + step] = list(map(bool, table))
                block = self._parse(list(filter(None, table)))
            batches, texts = block
            for batch in batches:
                values[count : count + len(batch)] = batch
                count += len(batch)
            for column in others:
                self.texts[column] += texts[column]
        self.values = values[:count]

    def _data_cells(self, row: int) -> list[Cell] | None:
        """None for the header again, a comment, or a heading of one cell."""
        cells, layout, width = self.rows.cells(row), self.layout, self.layout.width
        filled, lead = filled_width(cells), as_text(cells[0])
        if not filled or (cells == layout.header and any(map(is_text, cells[1:]))):
            return None
        no_label = len(cells) == 1 or layout.value_columns[0] == 0
        heading = filled == 1 < width and (no_label or headings.names_key(lead))
        if (heading or (lead.startswith("#") and len(cells) != width)) and is_text(lead):
            return None
        if filled <= width and len(cells) > layout.value_columns[-1]:
            return cells + [""] * (width - len(cells))
        line, advice = self.rows.lines[row], "is the file truncated?"
        if filled > width:
            advice = "a cell that holds the separator must be in quotes"
        elif row == layout.body.start:
            advice = f"if the table starts below this line, say --skip-lines {line}"
        raise InputError(
            f"line {line} has {len(cells)} cells where the others have {width}; {advice}"
        )

    def _parse(self, table: list[list[Cell]]) -> Block:
        cells = [row[column] for row in table for column in self.layout.value_columns]
        if set(map(type, cells)) != {float}:
            cells = list(map(value, cells, repeat(self.layout.decimal)))
        texts = {column: [as_text(row[column]) for row in table] for column in self.texts}
        return [np.reshape(cells, (-1, len(self.layout.value_columns)))], texts

    def _origins(self) -> list[int]:
        return list(compress(self.layout.body, self.is_data))

    def _cells(self, chosen: Mask) -> Iterator[tuple[str, str]]:
        """The text and the place of each chosen entry of `values`."""
        for i, row in compress(enumerate(self._origins()), np.any(chosen, axis=1)):
            cells = self.rows.cells(row)
            for column in compress(self.layout.value_columns, chosen[i]):
                yield as_text(cells[column]), self.rows.place(row, column)

    def _settle_decimal(self, marked: dict[str, str]) -> None:
        """Read again with the mark that these numbers, each given with its place, imply."""
        unmarked = self.values[np.isfinite(self.values)][:1]
        if decimal := decimal_mark([*marked, *unmarked], self.rows.delimiter):
            self.layout = replace(self.layout, decimal=decimal)
            self._read()
        elif cell := next(iter(marked), None):
            raise InputError(
                f"{marked[cell]}: {quoted(cell)} could have decimals or thousands; "
                "give the decimal mark with --decimal . or --decimal ,"
            )

    def check(self, options: ReadOptions, rows: Lines, columns: Lines) -> None:
        """Refuse the first cell that is no number, among the rows and columns that are kept."""
        faulty = np.isinf(self.values) if options.missing else ~np.isfinite(self.values)
        if not (faulty.any() and (faulty := faulty & rows.kept[:, None] & columns.kept).any()):
            return
        i, j = divmod(int(faulty.argmax()), faulty.shape[1])
        (cell, place), advice = next(self._cells(faulty)), ""
        if np.isnan(self.values[i, j]):
            raise InputError(
                f"{place} has no value{f' ({quoted(cell)})' if cell else ''}; --missing zero reads "
                "such cells as 0, and --missing skip leaves out their rows"
            )
        if is_number(cell):
            advice = f" with {self.layout.decimal!r} as the decimal mark; use one mark throughout"
        elif faulty[i].all() and i > 2 and self.rows.follows_gap(self._origins()[i - 1] + 1):
            advice = f"; if another table starts here, leave it out with --drop-rows @{i}-"
        elif 2 * faulty[i].sum() > columns.kept.sum() > 1:
            advice = f"; if its row is not data, say --drop-rows {rows.as_argument([i])}"
        elif faulty[:, j].sum() > 1 and columns.kept.sum() > 1:
            advice = f"; if its column is not data, say --drop-columns {columns.as_argument([j])}"
        raise InputError(f"{place}: {quoted(cell)} is not a number{advice}")

    def check_text_columns(self) -> None:
        """Refuse a number in a column that the sample of rows showed as remarks, or as empty."""
        labels, start = self.layout.label_columns, self.layout.value_columns[0]
        for column, cells in self.texts.items():
            names_rows = column in labels and (column < start or is_number(cells[0]))
            if not names_rows and (stray := next(filter(is_number, dict.fromkeys(cells)), None)):
                place = self.rows.place(self._origins()[cells.index(stray)], column)
                raise InputError(
                    f"{place} has a number in a column that is mostly text or empty; leave such "
                    "columns out with --columns all, or if empty cells mean 0, say --missing zero"
                )
