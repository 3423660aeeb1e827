"""Finding the columns of numbers that name a table's rows: IDs, an axis, coordinates, a class."""

import re
from itertools import compress

import numpy as np

from qdca_core.io import axes, headings
from qdca_core.io.axes import Floats, Verdict
from qdca_core.io.dataset import axis_value
from qdca_core.io.tables.cells import is_text
from qdca_core.io.tables.layout import Survey


def find_keys(survey: Survey, header: list[str], body: range, short: bool) -> dict[int, Verdict]:
    """Verdicts on the outer columns of numbers. `short` is whether the header lacked a cell."""
    names = [header[column] for column in survey.values]
    places = np.array(list(map(axis_value, names)), float)
    numbered = ~np.isnan(places)
    if len(places) > 2 and places[0] == 0 and abs(places[1]) > 10 * abs(places[2] - places[1]):
        numbered[0] = False  # a matrix saved with its two axes has a 0 where they meet
    if 2 * numbered.sum() > len(names) and axes.is_axis(places[numbered]):
        # In "x, y, octane, 900, 902, ...", the spectrum is under the numbers.
        leading = (numbered.cumsum() == 0) & ~(np.array(names, bool) & bool(survey.labels))
        worded = ~numbered & (np.array(list(map(is_text, names))) | leading)
        return dict.fromkeys(compress(survey.values, worded), Verdict.NAMES)
    *first, last = survey.values[:-1][:199] + survey.values[-1:]
    top = body[: np.clip(4_000 // len(names), axes.CONVINCING_LENGTH, 100)]
    numbers = survey.numbers(top, [*first, last]).T
    # Among counts of words, "group" and "cell" are words too.
    tallies = axes.is_whole(numbers) and headings.in_series(names[:200]) is None
    keys = {}
    for i, column in enumerate(first):
        line, others = numbers[i][~np.isnan(numbers[i])], numbers[i + 1 :]
        if i == 0 and axes.is_repeated_axis(numbers):
            keys[column] = Verdict.NAMES
        elif not any(header):
            keys[column] = axes.judge(line, others)
        elif not any(header[: column + 1]):  # A short header may as well lack its last name.
            keys[column] = Verdict.UNCLEAR if short and not axes.is_ordered(line) else Verdict.NAMES
        elif headings.names_annotation(names[i]):
            placed = any(map(headings.names_place, header[: column + 1]))
            keys[column] = Verdict.NAMES if placed else Verdict.UNCLEAR
        else:
            counted = tallies and column > survey.left and _is_tally(names[i], line, others)
            keys[column] = Verdict.MEASURED if counted else _judge_named(names[i:], line, others)
        if keys[column] is Verdict.MEASURED:
            counted = tallies and _is_tally(names[-1], numbers[-1], numbers[:-1])
            if not counted and _is_as_headed(names[-1], numbers[-1]):
                keys[last] = Verdict.NAMES
            break
    return keys


def _is_as_headed(name: str, line: Floats) -> bool:
    """Whole numbers under "class" or "id", or an axis under "nm"."""
    is_code = headings.names_code(name) and axes.is_whole(line)
    return is_code or (headings.names_axis(name) and axes.is_axis(line))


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
        ordered = axes.is_ordered(line) and (len(line) > 4 or headings.names_axis(name))
        if ordered or _is_as_headed(name, line) or (whole and axes.is_distinct(line)):
            return Verdict.NAMES
        return Verdict.UNCLEAR if whole else Verdict.MEASURED
    verdict, series = axes.judge(line, others), headings.in_series(names[:200])
    if verdict is Verdict.MEASURED or (series is not None and series[0]):
        return Verdict.UNCLEAR if verdict is Verdict.NAMES else verdict
    return Verdict.NAMES if axes.is_foreign_ramp(line, others, tolerance=0.3) else verdict
