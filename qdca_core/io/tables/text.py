"""Delimited text: CSV, TSV and columns set apart by spaces."""

import codecs
import csv
import gzip
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from qdca_core.errors import InputError
from qdca_core.io.dataset import Dataset
from qdca_core.io.limits import check_memory
from qdca_core.io.options import ReadOptions
from qdca_core.io.tables.body import read_table
from qdca_core.io.tables.cells import Cell, Kind, kind, plain_or_gap
from qdca_core.io.tables.rows import Block, Layout, Rows, spread

# In order of preference, since a comma may be a decimal mark and a space may be anything.
_DELIMITERS = "\t;|, "
# What a line must hold for a decimal point not to be taken for granted.
_IN_DOUBT = {",": r'"[^",]*,\d[^"]*"', ";": r"[.,]\d", "\t": r",\d|\.\d{3}(?!\d)"}
_SWAP_MARKS = str.maketrans(",.", ".,")
# Neither blank nor a note of a GEO series matrix, many of which hold a number per sample.
_FILLED = re.compile(r'(?!![Ss]eries_|!Sample_)[\s,;|"]*[^\s,;|"]').match
_BYTES_PER_CHARACTER = 2  # the text, and then its numbers
_READ_SIZE = 1 << 24


def read(path: Path, options: ReadOptions) -> Dataset:
    return read_table(TextRows(_read_lines(path, options.encoding), options.skip_lines), options)


def _read_lines(path: Path, encoding: str | None) -> list[str]:
    size = path.stat().st_size
    check_memory(_BYTES_PER_CHARACTER * size, "reading this text")
    try:
        codec = codecs.lookup(encoding or "utf-8").name
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}; try cp1252 or utf-16") from None
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    lines: list[str] = []
    characters = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec) as file:
            while block := file.readlines(_READ_SIZE):
                lines += block
                characters += sum(map(len, block))  # A compressed file's size says nothing.
                check_memory(_BYTES_PER_CHARACTER * characters, "reading this text")
    except UnicodeError:
        raise InputError(
            f"this is not {codec} text; name its encoding, such as --encoding cp1252 "
            "(Excel's CSV) or --encoding utf-16 (Excel's Unicode text)"
        ) from None
    if any("\0" in line for line in lines[:10]):
        raise InputError("this is binary data, or text that needs --encoding utf-16-le")
    return lines


def _split(record: str, delimiter: str) -> list[str]:
    if '"' not in record:
        return record.split() if delimiter == " " else list(map(str.strip, record.split(delimiter)))
    text = record.strip() if delimiter == " " else record
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _find_delimiter(records: list[str]) -> str:
    """The one that leaves the most digits in cells that are numbers."""
    sample = [records[row][:2000] for row in spread(len(records), 40)]

    def digits_in_numbers(delimiter: str) -> int:
        rows = (_split(record, delimiter) for record in sample)
        cells = (cell for cells in rows if len(cells) > 1 for cell in cells)
        return sum(sum(map(str.isdigit, cell)) for cell in cells if kind(cell) is Kind.NUMBER)

    scores = {delimiter: digits_in_numbers(delimiter) for delimiter in _DELIMITERS}
    best = max(scores.values())
    # Digits in labels, and in titles, let a wrong delimiter win by a little.
    return next(
        delimiter
        for delimiter, score in scores.items()
        if score == best or (score and _in_most(delimiter, sample) and 2 * score > best)
    )


def _in_most(delimiter: str, records: list[str]) -> bool:
    return 2 * sum(len(_split(record, delimiter)) > 1 for record in records) > len(records)


class TextRows(Rows):
    def __init__(self, lines: list[str], skip_lines: int) -> None:
        numbers = [i for i in range(skip_lines, len(lines)) if _FILLED(lines[i])]
        self._records = [lines[i] for i in numbers]
        self.delimiter = _find_delimiter(self._records)
        self.lines = [i + 1 for i in numbers]
        if any('"' in record and record.count('"') % 2 for record in self._records):
            joined = list(self._join_quoted(lines, skip_lines))
            self.lines = [line for line, _ in joined]
            self._records = [record for _, record in joined]

    def _join_quoted(self, lines: list[str], start: int) -> Iterator[tuple[int, str]]:
        """Records with their first lines, where a quoted cell may span several."""
        reader = csv.reader(
            chain(lines[start:], ["\n"]), delimiter=self.delimiter, skipinitialspace=True
        )
        first = start
        try:
            for _ in reader:
                stop = start + reader.line_num
                if stop > len(lines) > first:
                    raise csv.Error
                record = "".join(lines[first:stop])
                if _FILLED(record):
                    yield first + 1, record
                first = stop
        except csv.Error:
            raise InputError(f"line {first + 1} opens a quote that is never closed") from None

    def cells(self, row: int) -> list[Cell]:
        return [*_split(self._records[row], self.delimiter)]

    def marked(self, rows: range) -> Iterable[int]:
        search = re.compile(_IN_DOUBT.get(self.delimiter, r",\d")).search
        return (row for row in rows if search(self._records[row]))

    def parse_plain(self, rows: range, layout: Layout, gaps: bool) -> Block | None:
        records = self._records[rows.start : rows.stop]
        marks = _SWAP_MARKS if layout.decimal == "," else {}
        if marks:
            records = [record.translate(marks) for record in records]
        runs = layout.runs
        try:
            table = np.loadtxt(
                records,
                np.dtype([(str(c), float if value else object, (n,)) for c, n, value in runs]),
                delimiter=None if self.delimiter == " " else self.delimiter.translate(marks),
                comments=None,
                quotechar='"',
                ndmin=1,
                converters=dict.fromkeys(layout.value_columns, cache(plain_or_gap))
                if gaps
                else None,
            )
        except ValueError:
            return None
        values = np.hstack([table[str(column)] for column, _, is_value in runs if is_value])
        texts = {
            column + offset: list(map(str.strip, table[str(column)][:, offset].tolist()))
            for column, count, is_value in runs
            for offset in range(0 if is_value else count)
        }
        labels = [texts[column] for column in layout.label_columns]
        others = (set(texts[column]) for column in texts.keys() - {*layout.key_columns})
        stray = Kind.NUMBER in map(kind, chain.from_iterable(others))
        if stray or len(table) != len(rows) or not (gaps or np.isfinite(values).all()):
            return None
        if any('\n"' in "\n".join(["", *column]) for column in labels):
            return None  # a quote after a space, which numpy takes literally
        if marks:
            labels = [[text.translate(marks) for text in column] for column in labels]
        return values, labels
