"""Long layouts, with one value a line: gene, sample, count; or x, y, shift, intensity.

A line's other fields are its keys, which say where in the matrix the value goes.
"""

import shlex
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io import axes, headings
from qdca_core.io.dataset import Dataset, axis_value
from qdca_core.io.limits import check_array
from qdca_core.io.options import Missing, ReadOptions
from qdca_core.io.selection import quoted, select
from qdca_core.io.tables.body import Body
from qdca_core.io.tables.cells import as_text

_MOST_FIELDS, _FULL = 8, 0.9
_FEWEST_ON_GRID, _FEWEST_SCATTERED = 12, 30  # fewer lines of numbers could look long by chance


@dataclass(frozen=True, eq=False)
class _Field:
    name: str
    cells: list[str] | axes.Floats

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        if isinstance(self.cells, np.ndarray):
            return _renumbered(self.cells)
        seen: dict[str, int] = {}
        return np.array([seen.setdefault(cell, len(seen)) for cell in self.cells])


def _renumbered(values: NDArray[Any]) -> NDArray[np.intp]:
    """Equal values get one code, counted in the order of their first appearance."""
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def _combined(*keys: _Field) -> NDArray[np.intp]:
    """Each line's codes as the digits of one number."""
    return reduce(lambda number, codes: number * (codes.max() + 1) + codes, (k.codes for k in keys))


def _levels(*keys: _Field) -> int:
    """How many combinations of the keys occur."""
    return 1 + int(np.count_nonzero(np.diff(np.sort(_combined(*keys)))))


def reshaped(body: Body, options: ReadOptions) -> Dataset | None:
    """The matrix, if the table is long. The values are its last column of numbers, or its first."""
    layout, names = body.layout, body.layout.header
    dropped = {*",".join(options.drop_columns).split(",")} - {""}
    counted = any(names) and not names[0]  # R and pandas count the lines in an unnamed column
    labels = {c: body.texts[c] for c in layout.label_columns if c or not counted}
    cells = labels | dict(zip(layout.value_columns, body.values.T, strict=True))
    fields = [_Field(names[c], cells[c]) for c in sorted(cells) if names[c] not in dropped]
    numeric = [field for field in fields if isinstance(field.cells, np.ndarray)]
    if not (numeric and 3 <= len(fields) <= _MOST_FIELDS):
        return None
    for values in dict.fromkeys([numeric[-1], numeric[0]]):
        keys = _arrange(_on_one_axis([field for field in fields if field is not values]))
        if keys and (_coverage(keys) >= _FULL or _are_plainly_keys(keys)):
            return select(_matrix(values, keys, options.missing), options, aside=names)
    # Two columns are no matrix to factor, and an axis among the keys is none of its rows.
    for count in range(2, len(numeric) + 1) if all(names) and not options.columns else ():
        keys = [field for field in fields if field not in numeric[-count:]]
        plausible = count == 2 or any(headings.names_axis(key.name) for key in keys)
        if plausible and (keys := _arrange(keys)) and _coverage(keys) >= _FULL:
            others = shlex.quote(",".join(field.name for field in numeric[1 - count :]))
            raise InputError(
                f"each line has {count} values for one {quoted(keys[-1].name)}; reshape the first "
                f"with --drop-columns {others} or take the lines as the rows with --columns all"
            )
    return None


def _arrange(keys: list[_Field]) -> list[_Field]:
    """The keys of the rows and then that of the columns, for the fewest gaps. Each must repeat."""
    if not any(len(set(key.cells[:200])) <= 0.75 * len(key.cells[:200]) for key in keys):
        return []  # a quick look at the first lines
    count, labelled = len(keys[0].cells), all(isinstance(key.cells, list) for key in keys)
    most = count - 1 if labelled else count / 2
    if count < (4 if labelled else _FEWEST_ON_GRID) or any(_levels(key) > most for key in keys):
        return []
    keys = [key for key in keys if _levels(key) > 1]
    # An axis makes the columns; failing that the last key, as in R's and pandas' own reshaping.
    leads = len(keys) > 2 and not labelled and axes.is_ordered(keys[0].codes[:8])
    leads = leads and _levels(keys[0]) > max(map(_levels, keys[1:]))
    order = sorted(keys if leads else keys[::-1], key=lambda key: not headings.names_axis(key.name))
    # A key that the column's key determines, as a sample does its condition, is not the row's.
    ways = ([*(k for k in keys if _levels(last, k) > _levels(last)), last] for last in order)
    return max((way for way in ways if len(way) > 1), key=_coverage, default=[])


def _coverage(keys: list[_Field]) -> float:
    """1 if each place in the matrix has one line, and less for every gap and every repeat."""
    return _levels(*keys) / max(_levels(*keys[:-1]) * _levels(keys[-1]), len(keys[0].cells))


def _are_plainly_keys(keys: list[_Field]) -> bool:
    """Labels; or, as for document and word, distinct pairs of integers in the order of one."""
    numeric = [key.cells for key in keys if isinstance(key.cells, np.ndarray)]
    pairs = len(keys) == 2 and _levels(*keys) == len(keys[0].cells) >= _FEWEST_SCATTERED
    in_order = any((np.diff(key.codes) >= 0).all() for key in keys)
    return not numeric or (pairs and in_order and all(map(axes.is_whole, numeric)))


def _on_one_axis(keys: list[_Field]) -> list[_Field]:
    """Where spectra follow one another, each on nearly the same axis, give all the first's."""
    *others, last = keys
    length = len([*next(groupby(zip(*(key.cells for key in others), strict=True)))[1]])
    lines = len(last.cells)
    if not axes.CONVINCING_LENGTH <= length < lines or lines % length or 2 * _levels(last) <= lines:
        return keys
    cells = last.cells if isinstance(last.cells, np.ndarray) else list(map(axis_value, last.cells))
    places = np.array(cells, float).reshape(-1, length)
    if not all(map(axes.is_ordered, places)) or axes.is_ordered(places.ravel()):
        return keys
    if (gap := np.abs(places - places[0]).max()) > np.median(np.abs(np.diff(places[0]))) / 2:
        raise InputError(f"the spectra's axes differ by up to {gap:.3g}; resample them on one")
    return [*others, _Field(last.name, np.tile(places[0], len(places)))]


def _matrix(values: _Field, keys: list[_Field], missing: Missing | None) -> Dataset:
    from scipy.sparse import csr_array

    (rows, row_labels), (columns, names) = _positions(*keys[:-1]), _positions(keys[-1])
    if None not in (places := list(map(axis_value, names))):
        order = np.argsort(np.array(places), kind="stable")
        names, columns = [names[j] for j in order], np.argsort(order)[columns]
    matrix: Any = csr_array((np.asarray(values.cells), (rows, columns)))
    tally = csr_array((np.ones(len(rows)), (rows, columns)))  # lines for each place
    if (repeated := tally.max() > 1) or not (missing or tally.min()):
        i, j = divmod(tally.argmax() if repeated else tally.argmin(), len(names))
        place = f"{quoted(row_labels[i])} and {quoted(names[j])}"
        advice = "--missing zero reads such gaps as 0, and --missing skip leaves out their rows"
        fault = f"more than one for {place}" if repeated else f"none for {place}; {advice}"
        raise InputError(f"the table has one value a line, and {fault}")
    if missing != "zero" or tally.mean() >= 0.25:
        check_array(matrix.shape, item_size=8)
        matrix = np.where(tally.toarray(), matrix.toarray(), np.nan)
    examples = f"rows such as {quoted(row_labels[0])} and columns such as {quoted(names[0])}"
    note = f"Reshaped from one value a line, to {examples}."
    return Dataset(matrix, row_labels=row_labels, column_labels=names, notes=(note,))


def _positions(*keys: _Field) -> tuple[NDArray[np.intp], list[str]]:
    """Each line's row, or column, and the labels of those."""
    codes = _renumbered(_combined(*keys))
    _, first_lines = np.unique(codes, return_index=True)
    return codes, [", ".join(as_text(key.cells[line]) for key in keys) for line in first_lines]
