"""Delimited text. pyarrow parses the plain stretches of a large file, and `csv` the rest."""

import csv
import re
from contextlib import suppress
from itertools import chain

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io.axes import spread
from qdca_core.io.tables.cells import MISSING, is_number
from qdca_core.io.tables.rows import Block, Cell, Layout, Rows

# In order of preference, since a comma may be a decimal mark and a space may be anything.
_DELIMITERS = "\t;|, "
# A line of empty cells, or one of GEO's notes, many of which hold a number for each sample.
_NO_ROW = re.compile(rb'(?:[\t;|, ]|"")*\n|![Ss]eries_|!Sample_')
_BLANK_BYTES = np.isin(np.arange(256), list(b'\t;|, "\n'))
_NULLS = sorted({spell(word) for word in MISSING for spell in (str, str.upper, str.title)})
_WORTH_IMPORTING_ARROW = 100_000  # bytes
# A batch should stay in the cache, yet be long enough to repay the setting up of each column.
_BATCH_BYTES, _BATCH_ROWS = 1 << 20, 1_000


def _split(record: str, delimiter: str) -> list[str]:
    if '"' not in record:
        return record.split() if delimiter == " " else list(map(str.strip, record.split(delimiter)))
    text = record.strip() if delimiter == " " else record
    return list(
        map(str.strip, next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)))
    )


def _find_delimiter(records: list[str]) -> str:
    """The one that leaves the most digits in cells that are numbers."""
    scores = {}
    for delimiter in filter("".join(records).__contains__, _DELIMITERS):
        rows = [cells for record in records if len(cells := _split(record, delimiter)) > 1]
        numbers = "".join(filter(is_number, chain.from_iterable(rows)))
        scores[delimiter] = sum(map(numbers.count, "0123456789")), 2 * len(rows) > len(records)
    best = max(scores, key=lambda delimiter: scores[delimiter][0], default=",")
    for delimiter, (digits, in_most) in scores.items():
        # Digits in labels let a wrong one win by a little, and lists of exons by a lot.
        close = 2 * digits > scores[best][0] or (delimiter == "\t" and best in ";|")
        if digits and in_most and close:
            return delimiter
    return best if scores and scores[best][0] else "\t"


def _places(data: bytes, character: str) -> np.ndarray:
    codes, code = np.frombuffer(data, np.uint8), ord(character)
    blocks = range(0, len(data), 1 << 18) if code in data else [len(data)]  # that stay in the cache
    return np.concatenate([i + np.flatnonzero(codes[i : i + (1 << 18)] == code) for i in blocks])


def _are_rows(data: bytes, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Which lines `_NO_ROW` does not match. Their first and last bytes clear most at once."""
    codes = np.frombuffer(data, np.uint8)
    first = codes.take(starts)
    blank = np.flatnonzero(_BLANK_BYTES.take(first))
    blank = blank[_BLANK_BYTES[codes[stops[blank] - 1]]]
    suspects, are_rows = np.r_[blank, np.flatnonzero(first == ord("!"))], np.ones(len(starts), bool)
    are_rows[suspects] = [not _NO_ROW.match(data, start) for start in starts[suspects].tolist()]
    return are_rows


def _has_empty_row(values: np.ndarray) -> bool:
    return bool(np.isnan(values[np.isnan(values[:, 0])]).all(axis=1).any())


class TextRows(Rows):
    def __init__(self, data: bytes, skip_lines: int) -> None:
        """`data` is UTF-8, with a line feed after every line."""
        self._data, stops = data, _places(data, "\n")
        starts = np.concatenate([[-1], stops[:-1]])
        starts += 1
        wanted = _are_rows(data, starts, stops)
        wanted[:skip_lines] = False
        self.lines = range(1, len(stops) + 1)
        if not wanted.all():
            starts, stops = starts[wanted], stops[wanted]
            self.lines = (np.flatnonzero(wanted) + 1).data
        self._starts, self._stops, quotes = starts, stops, _places(data, '"')
        self.delimiter = _find_delimiter([self._record(r)[:400] for r in spread(len(stops), 24)])
        if len(quotes) and ((quotes.searchsorted(stops) - quotes.searchsorted(starts)) % 2).any():
            self.lines = self._join_quoted(np.array(self.lines)).data

    def _record(self, row: int) -> str:
        return self._data[self._starts[row] : self._stops[row]].decode()

    def _join_quoted(self, lines: np.ndarray) -> np.ndarray:
        """A quoted cell may span lines. Returns the first line of each record."""
        records = chain(map(self._record, range(len(lines))), ["end"])
        reader = csv.reader(records, delimiter=self.delimiter, skipinitialspace=True)
        ends = [0]
        try:
            ends += (reader.line_num for _ in reader)
            unclosed = ends[-2] if ends[-2] < len(lines) else None
        except csv.Error:
            unclosed = ends[-1]
        if unclosed is not None:
            raise InputError(f"line {lines[unclosed]} opens a quote that is never closed")
        self._starts, self._stops = self._starts[ends[:-2]], self._stops[np.array(ends[1:-1]) - 1]
        return lines[ends[:-2]]

    def cells(self, row: int) -> list[Cell]:
        return [*_split(self._record(row), self.delimiter)] or [""]

    def parse_plain(self, rows: range, layout: Layout) -> Block | None:
        if len(self._data) < _WORTH_IMPORTING_ARROW:
            return None
        import pyarrow
        from pyarrow import csv as arrow

        start, stop = self._starts[rows[0]], self._stops[rows[-1]] + 1
        text: bytes | memoryview = memoryview(self._data)[start:stop]
        quoted, spaces, tabs = (self._data.find(mark, start, stop) >= 0 for mark in b'" \t')
        if quoted and self.delimiter != " " and self._data.find(b' "', start, stop) >= 0:
            return None  # a quote after a space, which pyarrow takes literally
        if self.delimiter == " " and not quoted:
            text = b"\n".join(b" ".join(line.split()) for line in bytes(text).split(b"\n"))
        numeric = dict.fromkeys(map(str, layout.value_columns), pyarrow.float64())
        types = dict.fromkeys(map(str, range(layout.width)), pyarrow.string()) | numeric
        batch_size = max(_BATCH_BYTES, len(text) * _BATCH_ROWS // max(len(rows), _BATCH_ROWS) + 1)
        reading = arrow.ReadOptions(use_threads=False, block_size=batch_size, column_names=[*types])
        parsing = arrow.ParseOptions(
            delimiter=self.delimiter, quote_char=quoted and '"', newlines_in_values=quoted
        )
        mark = layout.decimal or "~"  # while it is unknown, a number that has one must fail here
        for nulls in ([], _NULLS):  # Looking for these slows every cell, and most tables have none.
            converting = arrow.ConvertOptions(
                check_utf8=False, column_types=types, null_values=nulls, decimal_point=mark
            )
            with suppress(ValueError):
                table = arrow.read_csv(pyarrow.py_buffer(text), reading, parsing, converting)
                break
        else:
            return None
        batches = table.select(layout.value_columns).to_batches()
        values = [batch.to_tensor(null_to_nan=True).to_numpy() for batch in batches]
        if len(table) != len(rows) or any(map(_has_empty_row, values)):
            return None  # a row without a number may be blank, or a heading
        texts = {int(c): table[int(c)].to_pylist() for c in types if c not in numeric}
        if spaces or (tabs and self.delimiter != "\t"):
            texts = {column: list(map(str.strip, cells)) for column, cells in texts.items()}
        return values, texts
