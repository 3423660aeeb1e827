"""Finding columns of numbers that are not data: IDs, a counter, wavelengths, a class."""

from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io.tables.cells import Kind, kind, shown
from qdca_core.io.tables.naming import (
    Verdict,
    holds_codes,
    is_axis,
    is_ordered,
    judge,
    judge_named,
    names_annotation,
    names_place,
    wavelength_in,
)
from qdca_core.io.tables.survey import Survey, at

_MAX_ROWS = 100
_MAX_CELLS = 8_000


def find_keys(survey: Survey, header: list[str] | None, body: range, short: bool) -> list[int]:
    """`short` says that the header had no cell over the first column."""
    columns = survey.value_columns
    if header and (annotations := _named_among_wavelengths(survey, header)):
        return annotations
    # Consecutive rows, so that even steps stay even.
    count = max(8, min(_MAX_ROWS, _MAX_CELLS // len(columns)))
    sample = [survey.rows.cells(row) for row in body[:count]]
    numbers = survey.numbers(sample, columns).T
    keys: list[int] = []
    for i, column in enumerate(columns[:-1]):
        name = header[column] if header else None
        if name == "" and column == survey.left:
            verdict = Verdict.UNCLEAR if short and not is_ordered(numbers[i]) else Verdict.NAMES
        elif header and names_annotation(header[column]):
            placed = any(map(names_place, header[: column + 1]))
            verdict = Verdict.NAMES if placed else Verdict.UNCLEAR
        else:
            verdict = _judge_column(name, numbers[i], numbers[i + 1 :])
        if verdict is Verdict.MEASURED:
            break
        if verdict is Verdict.UNCLEAR:
            opening = ", ".join(shown(at(cells, column)) for cells in sample[:3])
            # Such as "gene, start, end, strand": one answer settles them all.
            last = max(c for c in (column, *survey.label_columns) if c < columns[-1])
            _ask(survey, f"column {column + 1} ({opening}...)", column, last)
        keys.append(column)
    data = columns[len(keys) :]
    # Such as "gene, chromosome, start, end, strand" before the counts.
    if inner := [column for column in survey.label_columns if data[0] < column < data[-1]]:
        _ask(
            survey, f"column {inner[-1] + 1} is text, so the numbers before it", data[0], inner[-1]
        )
    if header and len(data) > 1 and holds_codes(header[data[-1]], numbers[-1]):
        keys.append(data[-1])
    return keys


def _named_among_wavelengths(survey: Survey, header: list[str]) -> list[int]:
    """In "x, y, octane, 900, 902, ...", the spectrum is under the numbers."""
    header = list(map(wavelength_in, header))
    numbered = [column for column in survey.value_columns if kind(header[column]) is Kind.NUMBER]
    mostly = 2 * len(numbered) > len(survey.value_columns)
    if mostly and is_axis(survey.numbers([header], numbered)[0]):
        named = (c for c in survey.value_columns if kind(header[c]) is Kind.TEXT)
        unnamed_first = (c for c in survey.value_columns if c < numbered[0] and header[c] == "")
        return sorted({*named, *unnamed_first})
    return []


def _judge_column(
    name: str | None, column: NDArray[np.float64], others: NDArray[np.float64]
) -> Verdict:
    if name and (verdict := judge_named(name, column[~np.isnan(column)])):
        return verdict
    verdict = judge(column, others)
    # With a name of its own, even a ramp may be a measured variable.
    return Verdict.UNCLEAR if name and verdict is Verdict.NAMES else verdict


def _ask(survey: Survey, subject: str, first: int, last: int) -> NoReturn:
    filled = sorted(survey.value_columns + survey.label_columns)
    raise InputError(
        f"{subject} could be row names or data; say which with "
        f"--label-columns {filled.index(last) + 1} or --label-columns {filled.index(first)}"
    )
