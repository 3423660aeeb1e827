"""Long layouts, with one value a line: gene, sample, count; or x, y, shift, intensity."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io import headings
from qdca_core.io.axes import CONVINCING_LENGTH, Floats, is_ordered, is_whole
from qdca_core.io.dataset import Dataset, as_dataset, axis_value
from qdca_core.io.limits import check_array
from qdca_core.io.options import Missing, ReadOptions
from qdca_core.io.selection import quoted, select

Codes = NDArray[np.intp]

_MOST_FIELDS = 8
_FEWEST_ON_GRID = 12  # fewer numbers could fill a grid by chance
_FEWEST_SCATTERED = 30


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    cells: list[str] | Floats

    @cached_property
    def codes(self) -> Codes:
        if isinstance(self.cells, np.ndarray):
            return _renumbered(self.cells)
        numbers = {cell: code for code, cell in enumerate(dict.fromkeys(self.cells))}
        return np.fromiter(map(numbers.__getitem__, self.cells), np.intp, len(self.cells))

    def label(self, line: int) -> str:
        cell = self.cells[line]
        return cell if isinstance(cell, str) else f"{cell:.15g}"


def _renumbered(values: NDArray[Any]) -> Codes:
    """Equal values get one code, counted in the order of their first appearance."""
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def _joint(keys: Sequence[Codes]) -> Codes:
    joint = keys[0]
    for codes in keys[1:]:
        joint = _renumbered(joint * _levels(codes) + codes)
    return joint


def _levels(codes: Codes) -> int:
    return int(codes.max()) + 1


@dataclass(frozen=True)
class _Grid:
    """The keys that number the rows, the key that numbers the columns, and each line's row."""

    down: list[Field]
    across: Field
    rows: Codes

    @cached_property
    def places(self) -> Codes:
        return _joint([self.rows, self.across.codes])

    @property
    def size(self) -> int:
        return _levels(self.rows) * _levels(self.across.codes)

    @property
    def is_filled(self) -> bool:
        """Whether nearly every place has a line, and nearly every line a place of its own."""
        return _levels(self.places) >= 0.9 * max(self.size, len(self.rows))


def reshaped(fields: list[Field], options: ReadOptions) -> Dataset | None:
    """The matrix, if the other fields say where in it each value of the last, or first, goes."""
    names, dropped = [field.name for field in fields], ",".join(options.drop_columns).split(",")
    fields = [field for field in fields if field.name not in {*dropped} - {""}]
    numeric = [field for field in fields if isinstance(field.cells, np.ndarray)]
    if len(fields) > _MOST_FIELDS or not numeric or not _may_be_keys(fields):
        return None
    for values in dict.fromkeys([numeric[-1], numeric[0]]):
        keys = _on_one_axis([field for field in fields if field is not values])
        if (grid := _arrange(keys)) and _is_long(grid, keys):
            return select(_matrix(values, grid, options.missing), options, aside=names)
    # Two columns are no matrix to factor, and an axis among the keys is none of its rows.
    for count in range(2, len(numeric) + 1 if not options.columns else 0):
        keys, (_, *others) = [f for f in fields if f not in numeric[-count:]], numeric[-count:]
        plausible = count == 2 or any(headings.names_axis(key.name) for key in keys)
        if plausible and all(names) and (grid := _arrange(keys)) and grid.is_filled:
            raise InputError(
                f"each line has {count} values for one {quoted(grid.across.name)}; reshape the "
                f"first with --drop-columns {shlex.quote(','.join(f.name for f in others))} or "
                "take the lines as the rows with --columns all"
            )
    return None


def _are_labels(keys: list[Field]) -> bool:
    return all(isinstance(key.cells, list) for key in keys)


def _arrange(keys: list[Field]) -> _Grid | None:
    """None unless the keys repeat. Of the ways to split them, the one with the fewest gaps."""
    if len(keys) < 2 or not _may_be_keys(keys):
        return None
    count, labelled = len(keys[0].cells), _are_labels(keys)
    keys = [key for key in keys if _levels(key.codes) > 1]
    most = count - 1 if labelled else count / 2
    if count < (4 if labelled else _FEWEST_ON_GRID) or any(_levels(k.codes) > most for k in keys):
        return None
    # An axis makes the columns; failing that the last key, as in R's and pandas' own reshaping.
    axis_first = len(keys) > 2 and not labelled and is_ordered(keys[0].codes[:CONVINCING_LENGTH])
    axis_first = axis_first and _levels(keys[0].codes) > max(_levels(k.codes) for k in keys[1:])
    order = sorted(keys[::-1] if axis_first else keys, key=lambda k: headings.names_axis(k.name))
    splits = [(down, across) for across in order[::-1] if (down := _independent(keys, across))]
    grids = (_Grid(down, across, _joint([key.codes for key in down])) for down, across in splits)
    return min(grids, key=lambda grid: grid.size, default=None)


def _is_long(grid: _Grid, keys: list[Field]) -> bool:
    """Whether the keys fill the grid, as a wide table's columns would not, or are plainly keys."""
    repeats = np.flatnonzero(grid.places != np.arange(len(grid.rows)))
    if len(repeats) and (_are_labels(keys) or grid.is_filled):
        where = ", ".join(quoted(key.label(repeats[0])) for key in keys)
        raise InputError(f"the table has one value a line, and more than one for {where}")
    scattered = len(grid.rows) >= _FEWEST_SCATTERED and _are_indices(keys)
    return not len(repeats) and (_are_labels(keys) or grid.is_filled or scattered)


def _on_one_axis(keys: list[Field]) -> list[Field]:
    """Where spectra follow one another, each on nearly the same axis, give all the first's."""
    if len(keys) < 2 or axis_value(keys[-1].label(0)) is None:
        return keys
    *others, last = keys
    length = min(int(np.argmax(key.codes > 0)) or len(key.codes) for key in others)
    count, spare = divmod(len(last.cells), length)
    shared = 2 * _levels(last.codes) <= len(last.cells)
    if shared or length < CONVINCING_LENGTH or count < 2 or spare:
        return keys
    cells = last.cells if isinstance(last.cells, np.ndarray) else list(map(axis_value, last.cells))
    axes = np.array(cells, float).reshape(count, length)
    if not all(map(is_ordered, axes)) or is_ordered(axes.ravel()):
        return keys
    shift = np.abs(axes - axes[0]).max()
    if shift > np.median(np.abs(np.diff(axes[0]))) / 2:
        raise InputError(
            f"each spectrum has its own axis, up to {shift:.3g} from the first; resample them"
        )
    return [*others, Field(last.name, np.tile(axes[0], count))]


def _may_be_keys(keys: list[Field]) -> bool:
    """A quick look at the first lines, in which some key of a long table stays the same."""
    return any(4 * len(set(key.cells[:200])) <= 3 * len(key.cells[:200]) for key in keys)


def _independent(keys: list[Field], across: Field) -> list[Field]:
    """The keys that `across` does not determine, as a sample determines its condition."""
    return [k for k in keys if _levels(_joint([across.codes, k.codes])) > _levels(across.codes)]


def _are_indices(keys: list[Field]) -> bool:
    """Such as document, word, count: whole numbers, listed in the order of one key."""
    whole = all(isinstance(key.cells, list) or is_whole(key.cells) for key in keys)
    return len(keys) == 2 and whole and any((np.diff(key.codes) >= 0).all() for key in keys)


def _matrix(values: Field, grid: _Grid, missing: Missing | None) -> Dataset:
    across, down, rows = grid.across, grid.down, grid.rows
    first_lines = [
        np.unique(codes, return_index=True)[1].tolist() for codes in (rows, across.codes)
    ]
    row_labels = [", ".join(key.label(line) for key in down) for line in first_lines[0]]
    names, columns = [across.label(line) for line in first_lines[1]], across.codes
    if None not in (places := [axis_value(name) for name in names]):
        order = np.argsort(np.array(places), kind="stable")
        names, columns = [names[j] for j in order], np.argsort(order)[columns]
    shape = len(row_labels), len(names)
    if missing == "zero" and 4 * len(rows) < shape[0] * shape[1]:
        from scipy.sparse import coo_array

        matrix = as_dataset(coo_array((np.asarray(values.cells), (rows, columns)), shape)).values
    elif missing or len(rows) == shape[0] * shape[1]:
        check_array(shape, item_size=8)
        matrix = np.full(shape, np.nan)
        matrix[rows, columns] = values.cells
    else:
        row = int(np.bincount(rows).argmin())
        column = np.setdiff1d(np.arange(shape[1]), columns[rows == row])[0]
        raise InputError(
            f"the table has one value a line, and none for {quoted(row_labels[row])} and "
            f"{quoted(names[column])}; --missing zero reads such gaps as 0, and --missing skip "
            "leaves out their rows"
        )
    note = "Reshaped from one value a line, to a row for each spectrum or item."
    if across.name:
        by = " and ".join(quoted(key.name) for key in down)
        note = f"Reshaped to a row for each {by} and a column for each {quoted(across.name)}."
    return Dataset(matrix, row_labels=row_labels, column_labels=names, notes=(note,))
