"""One pass over the matrix that checks its values and measures its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qdca_core.anchoring.rows import Matrix, Rows, dense, squared_norms
from qdca_core.errors import InputError
from qdca_core.ir import Array

MOST_NEGATIVE = 0.05  # of the squared norm; measurement noise stays well under this
# Products of four entries are formed, and must fit in a float64.
LARGEST, SMALLEST = 1e75, 1e-75
_BRIGHTEST = 0.99


@dataclass(frozen=True, eq=False)
class RowSizes:
    sums: Array
    norms: Array
    masses: Array
    """What scales a row to sum 1: its sum, unless negative entries cancel most of that."""

    @cached_property
    def weights(self) -> Array:
        """How much each row counts, from 0 to 1: its norm to the power 1.25, up to a high quantile.

        By the squared norm a few bright rows would decide everything. Counted equally, faint rows
        would decide by their noise.
        """
        brightest = np.quantile(self.norms[self.masses > 0], _BRIGHTEST)
        weights: Array = np.minimum(self.norms / brightest, 1) ** 1.25
        return weights


def measure(rows: Rows) -> RowSizes:
    """The size of every row, or an error that names the first value that cannot be used."""
    n, m = rows.shape
    sums, squares, masses, negative = (np.zeros(n) for _ in range(4))
    ones = np.ones(m)
    for part, block in rows.blocks():
        squares[part] = squared_norms(block)
        require_finite(block, squares[part], part.start, rows.columns)
        masses[part] = sums[part] = block @ ones
        if block.min() < 0:
            below = block.minimum(0) if rows.sparse else np.minimum(block, 0)
            negative[part] = squared_norms(below)
            masses[part] = np.maximum(sums[part], sums[part] / 2 - below @ ones)
    if not masses.any():
        raise InputError("every usable row is all zeros, so there are no anchors to find")
    if squares.max() < SMALLEST**2:
        raise InputError(f"every value is under {SMALLEST:g} in size; scale the data up")
    if (share := negative.sum() / squares.sum()) > MOST_NEGATIVE:
        row = int(negative.argmax())
        entries = dense(rows[row : row + 1])[0]
        column = entries.argmin() if rows.columns is None else rows.columns[entries.argmin()]
        raise InputError(
            # scikit-learn's checks look for these first four words.
            f"Negative values in data make up {share:.1%} of the squared norm, and the limit is "
            f"{MOST_NEGATIVE:.0%}: row {row}, column {column} is {entries.min():.6g}. "
            "Undo any centring or logarithm, and remove no-data values"
        )
    masses[squares == 0] = 0  # too faint to square: as good as a zero row
    return RowSizes(sums, np.sqrt(squares), masses)


def require_finite(
    block: Matrix, squares: Array, first_row: int, numbers: Array | None = None
) -> None:
    """Name the first entry that is NaN, infinite or huge, going by the rows' squared norms.

    `numbers` are the caller's for the block's columns, if they differ.
    """
    for row in np.flatnonzero(~(squares <= LARGEST**2)):
        entries = dense(block[row : row + 1])[0]
        if len(columns := np.flatnonzero(~(np.abs(entries) <= LARGEST))):
            column = columns[0] if numbers is None else numbers[columns[0]]
            value, place = entries[columns[0]], f"row {first_row + row}, column {column}"
            if np.isfinite(value):
                raise InputError(f"{place} is {value:.3g}; the limit is {LARGEST:g} in size")
            kind = "NaN" if np.isnan(value) else "infinite"
            raise InputError(
                f"{place} is {kind}; remove or fill in missing values first. In a file, "
                "--missing skip drops the rows that hold NaN, and --missing zero reads it as 0"
            )
