"""Making a matrix of values that come one at a time, each with the keys that place it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qdca_core.errors import InputError
from qdca_core.io import headings
from qdca_core.io.axes import Floats, is_whole
from qdca_core.io.dataset import Dataset, as_dataset, axis_value
from qdca_core.io.limits import check_array
from qdca_core.io.options import Missing
from qdca_core.io.selection import quoted

Codes = NDArray[np.intp]

_FEWEST_ON_GRID = 12  # fewer numbers could fill a grid by chance
_FEWEST_SCATTERED = 30


@dataclass(frozen=True)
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


def pivot(keys: list[Field], values: Field, missing: Missing | None) -> Dataset | None:
    """None unless the keys repeat and, as a wide table's columns would not, fill a grid."""
    count = len(values.cells)
    labelled = all(isinstance(key.cells, list) for key in keys)
    if len(keys) < 2 or count < (4 if labelled else _FEWEST_ON_GRID) or not _may_be_keys(keys):
        return None
    keys = [key for key in keys if _levels(key.codes) > 1]
    if any(_levels(key.codes) > (count - 1 if labelled else count / 2) for key in keys):
        return None
    # An axis makes the columns; failing that the last key, as in R's and pandas' own reshaping.
    candidates = sorted(keys, key=lambda key: headings.names_axis(key.name))[::-1]
    splits = [(across, down) for across in candidates if (down := _independent(keys, across))]
    if not splits:
        return None
    grids = [(across, down, _joint([key.codes for key in down])) for across, down in splits]
    across, down, rows = min(grids, key=lambda grid: _levels(grid[0].codes) * _levels(grid[2]))
    places = _joint([rows, across.codes])
    on_grid = _levels(places) >= 0.9 * _levels(rows) * _levels(across.codes)
    if _levels(places) < count:
        if labelled or (on_grid and _levels(places) > 0.9 * count):
            line = int(np.flatnonzero(places != np.arange(count))[0])
            where = ", ".join(quoted(key.label(line)) for key in keys)
            raise InputError(f"the table has one value a line, and more than one for {where}")
        return None
    if not (labelled or on_grid or (count >= _FEWEST_SCATTERED and _are_indices(keys))):
        return None
    return _matrix(values, across, down, rows, missing)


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


def _matrix(
    values: Field, across: Field, down: list[Field], rows: Codes, missing: Missing | None
) -> Dataset:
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
    note = (
        f"Reshaped from one {quoted(values.name)} a line, with a row for each "
        f"{' and '.join(quoted(key.name) for key in down)} and a column for each "
        f"{quoted(across.name)}."
    )
    return Dataset(matrix, row_labels=row_labels, column_labels=names, notes=(note,))
