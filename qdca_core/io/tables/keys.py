"""Finding the columns of numbers that name a table's rows: IDs, an axis, coordinates, a class."""

import re

import numpy as np

from qdca_core.io import axes, headings
from qdca_core.io.axes import Floats, Verdict
from qdca_core.io.dataset import axis_value
from qdca_core.io.tables.cells import is_text
from qdca_core.io.tables.layout import Survey

_MOST_ROWS, _MOST_CELLS = 100, 4_000


def find_keys(survey: Survey, header: list[str], body: range, short: bool) -> dict[int, Verdict]:
    """The columns that name the rows, or may."""
    columns = survey.values
    names = [header[column] for column in columns] if header else []
    places = np.array(list(map(axis_value, names)), float)
    numbered = ~np.isnan(places)
    numbered[:1] &= not _is_zero_corner(places)
    if 2 * numbered.sum() > len(names) and axes.is_axis(places[numbered]):
        # In "x, y, octane, 900, 902, ...", the spectrum is under the numbers.
        leading = (numbered.cumsum() == 0) & ~(np.array(names, bool) & bool(survey.labels))
        worded = ~numbered & (np.array(list(map(is_text, names))) | leading)
        return dict.fromkeys(np.array(columns)[worded].tolist(), Verdict.NAMES)
    # Consecutive rows, so that even steps stay even.
    count = max(axes.CONVINCING_LENGTH, min(_MOST_ROWS, _MOST_CELLS // len(columns)))
    near = columns if len(columns) <= 200 else [*columns[:199], columns[-1]]
    numbers = survey.numbers([survey.rows.cells(row) for row in body[:count]], near).T
    # Among counts of words, "group" and "cell" are words too.
    tallies = axes.is_whole(numbers) and headings.in_series(names[:200]) is None
    keys = {}
    for i, column in enumerate(near[:-1]):
        line, others = numbers[i][~np.isnan(numbers[i])], numbers[i + 1 :]
        if i == 0 and axes.is_repeated_axis(numbers):
            keys[column] = Verdict.NAMES
        elif not header:
            keys[column] = axes.judge(line, others)
        elif header[column] == "" and not any(header[:column]):
            # A header that is one cell short may as well lack its last name.
            keys[column] = Verdict.UNCLEAR if short and not axes.is_ordered(line) else Verdict.NAMES
        elif headings.names_annotation(header[column]):
            placed = any(map(headings.names_place, header[: column + 1]))
            keys[column] = Verdict.NAMES if placed else Verdict.UNCLEAR
        elif tallies and column > survey.left and _is_tally(names[i], line, others):
            keys[column] = Verdict.MEASURED
        else:
            keys[column] = _judge_named(names[i:], line, others)
        if keys[column] is Verdict.MEASURED:
            break
    if len(columns) > 1 and Verdict.MEASURED in keys.values():
        keys[columns[-1]] = _judge_last(names[-1] if names else "", numbers, tallies)
    return {column: verdict for column, verdict in keys.items() if verdict is not Verdict.MEASURED}


def _is_zero_corner(places: Floats) -> bool:
    """A matrix saved with its two axes has a 0 where they meet."""
    return len(places) > 2 and places[0] == 0 and abs(places[1]) > 10 * abs(places[2] - places[1])


def _judge_last(name: str, numbers: Floats, tallies: bool) -> Verdict:
    line, others = numbers[-1], numbers[:-1]
    codes = axes.is_whole(line) and not (tallies and _is_tally(name, line, others))
    if (codes and headings.names_code(name)) or (headings.names_axis(name) and axes.is_axis(line)):
        return Verdict.NAMES
    ramp = axes.is_ramp(line, others) and not axes.is_explained(line, others)
    return Verdict.UNCLEAR if ramp else Verdict.MEASURED


def _is_tally(name: str, line: Floats, others: Floats) -> bool:
    """Whether these whole numbers are under a plain word, out of order, and like the others."""
    largest = np.nan_to_num(others).max(axis=1)
    in_range = largest.min() / 4 <= line.max(initial=0) <= 3 * largest.max()
    plain = name.isalpha() and not re.search("(?i)id$|entrez", name)
    return plain and bool(in_range) and not (len(line) > 4 and axes.is_ordered(line))


def _judge_named(names: list[str], line: Floats, others: Floats) -> Verdict:
    """A heading counts only if the numbers agree with it: "NO" and "time" are also measured."""
    name, whole = names[0], axes.is_whole(line)
    if headings.names_key(name):
        on_axis = headings.names_axis(name) and (axes.is_axis(line) or axes.is_ordered(line))
        if on_axis or (axes.is_ordered(line) and (len(line) > 4 or whole)):
            return Verdict.NAMES
        if not whole:
            return Verdict.MEASURED
        clear = headings.names_code(name) or axes.is_distinct(line)
        return Verdict.NAMES if clear else Verdict.UNCLEAR
    verdict, series = axes.judge(line, others), headings.in_series(names[:200])
    if verdict is Verdict.MEASURED or (series is not None and series[0]):
        return Verdict.UNCLEAR if verdict is Verdict.NAMES else verdict
    # A spectrum can be a ramp too, but then it is part of the mixtures beside it.
    ramp = axes.is_ramp(line, others, tolerance=0.3) and not axes.is_explained(line, others)
    return Verdict.NAMES if ramp else verdict
