"""Finding, in a sample of its rows, where a table starts and ends and which columns are text."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import filterfalse, groupby, takewhile
from statistics import mode

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import axes, headings
from qdca_core.io.axes import Floats, Verdict, is_axis, is_ordered
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import listing, quoted
from qdca_core.io.summaries import names_summary
from qdca_core.io.tables.cells import as_text, decimal_mark, is_number, is_reading, is_text, value
from qdca_core.io.tables.rows import Cell, Rows, at, filled_width

_SAMPLE_CELLS = 3_000
_ENVI_PLOT_COLUMN = re.compile(r"Column \d+: (.*?)(?:~~.*)?")  # its text export has one a line
_SETTING = re.compile(r"#|#\D.*|.*[:=]")
# What stands over the labels in a row of units, or in Orange's rows of types and roles.
_UNITS = re.compile(r"-?|#.*|[(\[].*[)\]]|units?:?|string|discrete|meta|class", re.IGNORECASE)


class Survey:
    """`first` is the first row that is mostly numbers: data, or a header such as wavelengths.

    `below` is a sample of the rows under it. `values` and `labels` are the columns of numbers and
    of text, which run from `left` to before `right`. A row's corner is its cell in column `left`.
    """

    def __init__(self, rows: Rows, options: ReadOptions) -> None:
        self.rows, self.cells, self.height = rows, cache(rows.cells), len(rows.lines)
        size = self.height and min(200, max(4, _SAMPLE_CELLS // len(self.cells(self.height // 2))))
        spread = axes.spread(self.height, size)
        counts = {row: sum(map(is_number, self.cells(row))) for row in spread}
        if not (sample := [row for row in counts if counts[row]]):
            raise InputError("no table of numbers in this file")
        usual = np.median(np.repeat([*counts.values()], [*counts.values()]))  # numbers in a row
        numeric = (r for r in range(self.height) if 2 * sum(map(is_number, rows.cells(r))) > usual)
        self.first = next(numeric)
        below = [self.cells(row) for row in sample if row > self.first] or [self.cells(self.first)]
        self.width = mode([len(cells) for cells in below if len(cells) >= usual] or [len(below[0])])
        self._sort_columns([c for c in below if len(c) == self.width], options.label_columns)
        top = range(self.first + 1, min(self.first + size, self.height // 2))
        if header := next(filter(self._ends_settings, top), None):
            self.first = next((row for row in numeric if row > header), self.first)
        self.below = [row for row in sample if row > self.first]
        sampled = [at(self.cells(row), column) for row in self.below for column in self.values]
        self.decimal = options.decimal or decimal_mark(sampled, rows.delimiter)

    def _sort_columns(self, sample: list[list[Cell]], declared: int | None) -> None:
        self.values: list[int] = []
        self.labels: list[int] = []
        for column, cells in enumerate(zip(*sample, strict=True)):
            readings = sum(map(is_reading, cells))
            texts = sum(map(is_text, cells)) if readings < len(cells) else 0
            if not self.values and len(self.labels) < (declared or 0) and any(map(str, cells)):
                self.labels.append(column)
            elif texts or readings:
                # Names may include a few numbers. Elsewhere, one number makes a column of values.
                leads = not self.values and declared is None
                is_label = texts > readings if leads else not readings
                (self.labels if is_label else self.values).append(column)
        if not self.values:
            raise InputError("no column of numbers is left beside the labels")
        self.left, self.right = min(self.values + self.labels), max(self.values + self.labels) + 1
        self.labelled = self.left in self.labels

    def _corner(self, row: int) -> str:
        return as_text(at(self.cells(row), self.left))

    def _count(self, test: Callable[[Cell], object], row: int) -> int:
        return sum(bool(test(at(self.cells(row), column))) for column in self.values)

    def numbers(self, rows: Sequence[int], columns: Sequence[int]) -> Floats:
        """(rows, columns), with NaN where a cell is not a number."""
        found = [value(at(self.cells(r), c), self.decimal or ".") for r in rows for c in columns]
        return np.where(np.isinf(found), np.nan, found).reshape(len(rows), len(columns))

    def _ends_settings(self, row: int) -> bool:
        """Whether this is a header under settings that have a number for each sample."""
        if not all(is_text(at(self.cells(row), column)) for column in self.values):
            return False
        named = not self.labelled and is_text(self._corner(self.first))
        alone = self.rows.follows_gap(row) and not any(map(self._is_text_row, range(self.first)))
        return (named or alone) and self.cells(row) not in map(self.cells, range(row))

    def lacks_corner(self, cells: Sequence[Cell]) -> bool:
        """Whether this is a header one cell short: R writes no name over the row names."""
        if filled_width(cells) != self.right - 1 or not (corner := as_text(at(cells, self.left))):
            return False
        if not self.labelled:
            return len(cells) < self.width
        return not headings.names_key(corner) and self.right - 1 in self.values

    def find_header(self, declared: bool | None) -> tuple[list[str], int]:
        """The header's cells and the first row of data. Whatever is above both is a title."""
        titles = (" ".join(map(as_text, self.cells(row))) for row in range(self.first))
        listed = [match[1] for match in map(_ENVI_PLOT_COLUMN.fullmatch, titles) if match]
        if len(listed) == self.width:
            return listed, self.first
        upwards = groupby(reversed(range(self.first)), self._is_text_row)
        row = max(next((run for text, run in upwards if text), ()), key=self._merit, default=None)
        fits = row is not None and self._merit(row)[0]
        if self._first_is_header(fits) if declared is None else declared and not fits:
            row, fits = self.first, True
        if row is None:
            return [], next(filterfalse(self._is_title, range(self.first)), self.first)
        start = next((r for r in range(row + 1, self.height) if not self._is_units(r)), self.height)
        return (self._names(row) if fits and declared is not False else []), start

    def _names(self, row: int) -> list[str]:
        names = list(map(as_text, self.cells(row)))
        # numpy.savetxt begins with "#", and WiRE doubles its tabs.
        filled = [name for name in names if name not in ("", "#", ";")]
        names = filled if len(filled) == self.width else names
        return [names[0].removeprefix("# "), *names[1:]]

    def _is_text_row(self, row: int) -> bool:
        names = self._names(row)
        names = ["", *names] if self.right > 2 and self.lacks_corner(names) else names
        wide = filled_width(names) >= max(self.values[-1], min(2, self.right))
        texts, filled = sum(is_text(at(names, c)) for c in self.values), sum(map(bool, names))
        return wide and 2 * texts >= len(self.values) and filled >= min(2, len(self.values))

    def _merit(self, row: int) -> tuple[bool, bool, int]:
        """A header is no wider than the table, as a sentence may be, all words, and varied."""
        names = self._names(row)
        distinct = len({at(names, column) for column in self.values})
        return filled_width(names) <= self.width, not any(map(is_reading, names)), distinct

    def _is_units(self, row: int) -> bool:
        cells, corner = self.cells(row), self._corner(row)
        if any(map(is_reading, cells)) or not (any(map(is_text, cells)) or "-" in cells):
            return False
        named = self.labelled and not is_number(self._corner(self.first))
        return not named or bool(_UNITS.fullmatch(corner)) or headings.names_code(corner)

    def _first_is_header(self, under_text: bool) -> bool:
        """Judged by its corner, and by how its numbers compare with those below."""
        if not self.below:
            return False
        cells, corner = self.cells(self.first), self._corner(self.first)
        labels = list(map(self._corner, self.below))
        columns = [column for column in self.values if is_number(at(cells, column))]
        line, others = self.numbers([self.first], columns)[0], self.numbers(self.below, columns)
        verdict = axes.judge(line, others)
        marked = corner[:2] in ("#", "# ") or (self.labelled and not corner)
        headed = (marked or headings.names_key(corner)) and corner not in labels
        if under_text:  # A title or band names may stand over the wavelengths.
            likely = headed and (verdict is not Verdict.MEASURED or is_axis(line))
            return headings.names_axis(corner) or likely or verdict is Verdict.NAMES
        short = is_number(corner) and self.lacks_corner(cells) and (self.labelled or is_axis(line))
        over_units = self._is_units(self.first + 1) and self._is_text_row(self.first + 1)
        # Intensities can be as large as wavelengths, and a bare matrix has 0 over its row labels.
        headed |= self.labelled and axes.is_wavelengths(line, others)
        headed |= value(corner, ".") == 0 and axes.is_wavelengths(line[1:], others[:, 1:])
        if headed or short or over_units or verdict is Verdict.NAMES:
            return True
        words = self._count(lambda cell: not np.isnan(value(cell, ".")), self.first) > len(columns)
        if words or not (corner or self.labelled):
            # Such as "octane, 900, 902, ...", or pandas' ", 0, 1, 2" over its row numbers.
            keys = self.numbers(self.below, [self.left])[:, 0]
            indexed = is_ordered(keys) and len(keys) > (4 if corner else 2) and is_ordered(line)
            if not corner[:1].isdigit() and (is_axis(line) or (indexed and self.left < columns[0])):
                return True
            doubtful = words or is_ordered(line)
        else:
            doubtful = self.labelled and _heads_labels(corner, labels, line)
            doubtful |= axes.is_beyond(line, others, fewest=3 if self.labelled else 5)
        if doubtful or verdict is Verdict.UNCLEAR:
            opening = ", ".join(quoted(as_text(cell)) for cell in cells[self.left :][:4])
            raise InputError(
                f"line {self.rows.lines[self.first]} ({opening}...) could be column names or "
                "data; say which with --header or --no-header"
            )
        return False

    def _is_title(self, row: int) -> bool:
        """With no header, a row above `first` is otherwise data with gaps."""
        apart = self.rows.lines[self.first] - self.rows.lines[row] > self.first - row
        setting = is_text(corner := self._corner(row)) and (apart or _SETTING.fullmatch(corner))
        return bool(setting or self._count(is_text, row) or not self._count(as_text, row))

    def _is_footer(self, row: int) -> bool:
        """Otherwise a last row is data, and its gaps, its text or its truncation are errors."""
        cells, apart = self.cells(row), self.rows.follows_gap(row)
        lead = as_text(next(filter(as_text, cells), ""))
        numbers, texts = self._count(is_number, row), self._count(is_text, row)
        if not is_text(lead) or 2 * numbers > len(self.values):
            return not self.labelled and names_summary(lead)
        ragged, short = len(cells) != self.width, filled_width(cells) < self.right
        if self.labelled and (numbers or not (texts or short)):
            return bool(_SETTING.fullmatch(lead)) or (ragged and (apart or texts > 0))
        return bool(_SETTING.fullmatch(lead)) or ragged or short or apart

    def find_body(self, start: int) -> range:
        foot = takewhile(self._is_footer, range(self.height - 1, max(start - 1, self.first), -1))
        if not (body := range(start, min(foot, default=self.height))):
            raise InputError("there are no rows of numbers under the header")
        return body

    def lines_left_out(self, body: range) -> list[str]:
        """A note on the lines around the table that have numbers enough to be rows of it."""
        around = [*range(min(body.start, self.first)), *range(body.stop, self.height)]
        full = [row for row in around if self._count(is_number, row) == len(self.values)]
        lines = [str(self.rows.lines[row]) for row in full]
        return [f"Left out {listing('line', lines)}: outside the table."] if full else []


def _heads_labels(corner: str, labels: list[str], line: Floats) -> bool:
    """Whether a labelled first row is in order, or headed, as none of the rows below it is."""
    if headings.names_subject(corner) and not any(map(headings.names_subject, labels)):
        return True
    series = headings.in_series([corner, *labels], share=0.8)
    ordered = len(line) >= 5 and is_ordered(line)
    if series is None:
        return ordered
    like_ids = series[1:4].all() and axes.is_whole(line) and axes.is_distinct(line)
    return not series[0] and bool(ordered or like_ids)
