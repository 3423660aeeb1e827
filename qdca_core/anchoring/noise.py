"""A look at evenly spread rows, for the data's noise and dimension."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.anchoring.checks import RowSizes
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rows import Rows, scaled, squared_norms

_SURVEYED_ROWS = 1024
_TOLERATED_NOISE = 0.03  # relative to a row
_CLEARLY_PRESENT = 1e-5  # a singular value, relative to the largest


@dataclass(frozen=True)
class NoiseEstimate:
    full_rank: bool
    """Whether these rows alone span as many dimensions as there are to be anchors."""
    noise_floor: float
    """The row sum under which rows are too noisy to be scaled all the way up; 0 if none is."""

    @classmethod
    def of(cls, rows: Rows, sizes: RowSizes, rank: int) -> Self:
        live = np.flatnonzero(sizes.masses)
        count = min(_SURVEYED_ROWS, max(rows.block_size, 4 * rank))
        indices = live[:: -(-len(live) // count)]
        norms, masses = sizes.norms[indices], sizes.masses[indices]
        # Bright rows set the dimensions, but no row is so faint that rounding would lose it.
        lengths = np.clip(norms / np.quantile(norms, 0.9), 0.01, 1)
        block = scaled(rows[indices], lengths / norms)
        values, vectors = Operator.uncentred(Rows(block), np.ones(len(indices))).leading_vectors(
            rank
        )
        noise = np.sqrt(np.maximum(1 - squared_norms(block @ vectors) / lengths**2, 0))
        faint, floor = masses <= np.quantile(masses, 0.25), 0.0
        if np.median(noise[faint]) > _TOLERATED_NOISE / 10:
            floor = np.median((noise * masses)[faint]) / _TOLERATED_NOISE
        return cls(
            full_rank=len(values) == rank and bool(values[-1] > _CLEARLY_PRESENT * values[0]),
            noise_floor=float(min(floor, np.quantile(masses, 0.9))),
        )
