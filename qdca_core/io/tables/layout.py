"""Finding, in a sample of its rows, where a table starts and ends and which columns are text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io import axes, headings
from qdca_core.io.axes import Floats, Verdict, is_axis, is_ordered, is_whole
from qdca_core.io.options import ReadOptions
from qdca_core.io.selection import listing, quoted
from qdca_core.io.summaries import names_summary
from qdca_core.io.tables.cells import as_text, is_number, is_reading, is_text, only_mark, value
from qdca_core.io.tables.rows import Cell, Rows, at, filled_width

_SAMPLE_CELLS = 3_000
_ENVI_PLOT_COLUMN = re.compile(r"Column \d+: (.*?)(?:~~.*)?")
# What stands over the labels in a row of units, or in Orange's rows of types and roles.
_UNITS = re.compile(r"-?|#.*|[(\[].*[)\]]|units?:?|string|discrete|meta|class", re.IGNORECASE)


class Survey:
    """`first` is the first row that is mostly numbers: data, or a header such as wavelengths."""

    def __init__(self, rows: Rows, options: ReadOptions) -> None:
        self.rows, self.count, cells = rows, len(rows.lines), rows.cells
        size = min(200, max(4, _SAMPLE_CELLS // len(cells(self.count // 2)))) if self.count else 0
        sample = {row: cells(row) for row in axes.spread(self.count, size)}
        numbers = {row: sum(map(is_number, sample[row])) for row in sample}
        if not any(numbers.values()):
            raise InputError("no table of numbers in this file")
        usual = np.median(np.repeat([*numbers.values()], [*numbers.values()]))
        numeric = (r for r in range(self.count) if 2 * sum(map(is_number, cells(r))) > usual)
        self.first = next(numeric)
        self.below = [sample[row] for row in sample if row > self.first and numbers[row]]
        self._sort_columns(self.below or [cells(self.first)], usual, options.label_columns)
        # Settings that have a number for each sample may stand above the header.
        for row in range(self.first + 1, min(self.first + size, self.count // 2)):
            if self._starts_table(row):
                self.first = next((below for below in numeric if below > row), self.first)
                self.below = [sample[r] for r in sample if r > self.first and numbers[r]]
                break
        sampled = [at(cells, column) for cells in self.below for column in self.values]
        self.decimal = options.decimal or only_mark(sampled)
        if rows.delimiter != ";" and sampled and all("." in as_text(cell) for cell in sampled):
            self.decimal = self.decimal or "."  # three decimals throughout

    def _sort_columns(self, sample: list[list[Cell]], usual: float, declared: int | None) -> None:
        lengths = Counter(len(cells) for cells in sample if len(cells) >= usual)
        self.width = lengths.most_common(1)[0][0] if lengths else len(sample[0])
        self.values: list[int] = []
        self.labels: list[int] = []
        sample = [cells for cells in sample if len(cells) == self.width]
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

    def _starts_table(self, row: int) -> bool:
        cells = self.rows.cells(row)
        if not all(is_text(at(cells, column)) for column in self.values):
            return False
        above = list(map(self.rows.cells, range(row)))
        settings = self.left in self.values and is_text(at(above[self.first], self.left))
        alone = self.rows.follows_gap(row) and not any(map(self._is_text_row, range(self.first)))
        return cells not in above and (settings or alone)

    def _count(self, test: Callable[[Cell], bool], cells: Sequence[Cell]) -> int:
        return sum(test(at(cells, column)) for column in self.values)

    def numbers(self, rows: Sequence[Sequence[Cell]], columns: Sequence[int]) -> Floats:
        """NaN where a cell is not a number."""
        found = [value(at(cells, c), self.decimal or ".") for cells in rows for c in columns]
        return np.where(np.isinf(found), np.nan, found).reshape(len(rows), len(columns))

    def lacks_corner(self, cells: Sequence[Cell]) -> bool:
        """Whether this is a header one cell short: R writes no name over the row names."""
        corner = as_text(at(cells, self.left))
        if filled_width(cells) != self.right - 1 or corner == "":
            return False
        if self.left not in self.labels:
            return len(cells) < self.width
        return not headings.names_key(corner) and self.right - 1 in self.values

    def find_header(self, declared: bool | None) -> tuple[list[str] | None, int]:
        """The header's cells and the first row of data. Whatever is above both is a title."""
        titles = (" ".join(map(as_text, self.rows.cells(row))) for row in range(self.first))
        listed = [match[1] for match in map(_ENVI_PLOT_COLUMN.fullmatch, titles) if match]
        if len(listed) == self.width:  # ENVI's text export lists its columns one a line
            return listed, self.first
        row = self._text_header()
        # A row with more cells than the table is a sentence.
        fits = row is not None and filled_width(self._names(row)) <= self.width
        if self._first_is_header(fits) if declared is None else declared and not fits:
            row, fits = self.first, True
        if row is None:
            return None, self._first_data_row()
        start = next((r for r in range(row + 1, self.count) if not self._is_units(r)), self.count)
        return (self._names(row) if fits and declared is not False else None), start

    def _names(self, row: int) -> list[str]:
        names = list(map(as_text, self.rows.cells(row)))
        if len(names) > self.width:  # numpy.savetxt begins with "#", and WiRE doubles its tabs
            filled = [name for name in names if name not in ("", "#", ";")]
            names = filled if len(filled) == self.width else names
        return [names[0].removeprefix("# "), *names[1:]]

    def _is_text_row(self, row: int) -> bool:
        cells: list[Cell] = [*self._names(row)]
        cells = ["", *cells] if self.right > 2 and self.lacks_corner(cells) else cells
        texts, filled = self._count(is_text, cells), sum(map(bool, cells))
        wide = filled_width(cells) >= max(self.values[-1], min(2, self.right))
        return wide and 2 * texts >= len(self.values) and filled >= min(2, len(self.values))

    def _text_header(self) -> int | None:
        """The best of the rows of text nearest above the numbers."""
        run: list[int] = []
        for row in reversed(range(self.first)):
            if self._is_text_row(row):
                run.append(row)
            elif run:
                break

        def merit(row: int) -> tuple[bool, bool, int]:
            names = self._names(row)
            distinct = len({at(names, column) for column in self.values})
            return filled_width(names) <= self.width, not any(map(is_reading, names)), distinct

        return max(run, key=merit, default=None)

    def _is_units(self, row: int) -> bool:
        cells = self.rows.cells(row)
        if any(map(is_reading, cells)) or not (any(map(is_text, cells)) or "-" in cells):
            return not filled_width(cells)
        first_label = at(self.rows.cells(self.first), self.left)
        named = self.left in self.labels and not is_number(first_label)
        label = as_text(at(cells, self.left))
        return not named or bool(_UNITS.fullmatch(label)) or headings.names_code(label)

    def _first_is_header(self, under_text: bool) -> bool:
        if not self.below:
            return False
        cells = self.rows.cells(self.first)
        corner, under = as_text(at(cells, self.left)), [at(row, self.left) for row in self.below]
        columns = [column for column in self.values if is_number(at(cells, column))]
        line, others = self.numbers([cells], columns)[0], self.numbers(self.below, columns)
        verdict, labelled = axes.judge(line, others), self.left in self.labels
        keyed = corner not in under and (headings.names_key(corner) or corner[:2] in ("#", "# "))
        keyed |= labelled and corner == "" and "" not in under
        if under_text:  # A title or band names may stand over the wavelengths.
            likely = keyed and (verdict is not Verdict.MEASURED or is_axis(line))
            return headings.names_axis(corner) or likely or verdict is Verdict.NAMES
        short = is_number(corner) and self.lacks_corner(cells) and (labelled or is_axis(line))
        over_units = self._is_units(self.first + 1) and self._is_text_row(self.first + 1)
        # Intensities can be as large as wavelengths, and a bare matrix has 0 over its row labels.
        keyed |= labelled and axes.is_wavelengths(line, others)
        keyed |= value(corner, ".") == 0 and axes.is_wavelengths(line[1:], others[:, 1:])
        if keyed or short or over_units or verdict is Verdict.NAMES:
            return True
        words = self._count(lambda cell: not np.isnan(value(cell, ".")), cells) > len(columns)
        if words or (corner == "" and not labelled):
            # Such as "octane, 900, 902, ...", or pandas' ", 0, 1, 2" over its row numbers.
            keys = self.numbers(self.below, [self.left])[:, 0]
            indexed = is_ordered(keys) and len(keys) > (4 if corner else 2) and is_ordered(line)
            if not corner[:1].isdigit() and (is_axis(line) or (indexed and self.left < columns[0])):
                return True
            doubtful = words or is_ordered(line)
        else:
            doubtful = labelled and _heads_labels(corner, list(map(as_text, under)), line, others)
            doubtful |= axes.is_beyond(line, others, fewest=3 if labelled else 5)
        if doubtful or verdict is Verdict.UNCLEAR:
            opening = ", ".join(quoted(as_text(cell)) for cell in cells[self.left :][:4])
            raise InputError(
                f"line {self.rows.lines[self.first]} ({opening}...) could be column names or "
                "data; say which with --header or --no-header"
            )
        return False

    def _first_data_row(self) -> int:
        """With no header, a row above that has numbers where the data do is data with gaps."""
        start = self.first
        for row in reversed(range(self.first)):
            cells = self.rows.cells(row)
            corner = as_text(at(cells, self.left))
            setting = self.rows.follows_gap(row + 1) or re.fullmatch(r"#\D.*|.*[:=]", corner)
            if is_text(corner) and setting:
                break
            gaps = len(cells) == self.width and filled_width(cells) > self.left + 1
            if not self._count(is_text, cells) and (gaps or self._count(is_number, cells)):
                start = row
        return start

    def find_end(self, start: int) -> int:
        last = range(self.count - 1, max(start - 1, self.first), -1)
        return next((row for row in last if not self._is_footer(row)), last.stop) + 1

    def lines_left_out(self, body: range) -> list[str]:
        """A note on the lines around the table that have numbers enough to be rows of it."""
        around = [*range(min(body.start, self.first)), *range(body.stop, self.count)]
        full = [r for r in around if self._count(is_number, self.rows.cells(r)) == len(self.values)]
        lines = [str(self.rows.lines[row]) for row in full]
        return [f"Left out {listing('line', lines)}: outside the table."] if full else []

    def _is_footer(self, row: int) -> bool:
        cells = self.rows.cells(row)
        lead, labelled = as_text(next(filter(str, cells), "")), self.left in self.labels
        if not is_text(lead) or (not labelled and names_summary(lead)):
            return lead == "" or is_text(lead)
        numbers, texts = self._count(is_number, cells), self._count(is_text, cells)
        if 2 * numbers > len(self.values):
            return False
        if lead.endswith(":") or lead.split()[0] == "#" or (texts and not labelled and cells[0]):
            return labelled or filled_width(cells) < self.right or self.rows.follows_gap(row)
        if numbers or (labelled and not texts and filled_width(cells) == self.right):
            return len(cells) != self.width and (texts > 0 or self.rows.follows_gap(row))
        return len(cells) != self.width or texts < len(self.values) or self.rows.follows_gap(row)


def _heads_labels(corner: str, labels: list[str], line: Floats, others: Floats) -> bool:
    """Whether a labelled first row is in order, or headed, as none of the rows below it is."""
    if headings.names_subject(corner) and not any(map(headings.names_subject, labels)):
        return True
    series = headings.in_series([corner, *labels], share=0.8)
    ordered = len(line) >= 5 and is_ordered(line)
    if series is None:
        return ordered
    like_ids = series[1:4].all() and is_whole(line) and axes.is_distinct(line)
    return not series[0] and bool(ordered or like_ids)
