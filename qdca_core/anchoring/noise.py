"""Telling the data's noise from its signal."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.anchoring.checks import RowSizes
from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rows import Rows, scaled, squared_norms
from qdca_core.ir import Array

_SAMPLED_ROWS = 1024
_TOLERATED_NOISE = 0.03  # relative to a row
_CLEARLY_PRESENT = 1e-5  # a singular value, relative to the largest
_NOISE_EDGE = 1.5  # times the largest singular value of even noise; real noise is uneven
_GAP, STEEP_GAP = 2, 10  # from signal to noise; the latter if it is uneven or has few dimensions
_LOUDEST_NOISE = 0.3  # relative to a row


@dataclass(frozen=True)
class NoiseEstimate:
    """From a look at evenly spread rows."""

    full_rank: bool
    """Whether these rows alone span as many dimensions as there are to be anchors."""
    noise_floor: float
    """The row sum under which rows are too noisy to be scaled all the way up; 0 if none is."""

    @classmethod
    def of(cls, rows: Rows, sizes: RowSizes, rank: int) -> Self:
        live = np.flatnonzero(sizes.masses)
        count = min(_SAMPLED_ROWS, max(rows.block_size, 4 * rank))
        indices = live[:: -(-len(live) // count)]
        norms, masses = sizes.norms[indices], sizes.masses[indices]
        # Bright rows set the dimensions, but no row is so faint that rounding would lose it.
        lengths = np.clip(norms / np.quantile(norms, 0.9), 0.01, 1)
        block = scaled(rows[indices], lengths / norms)
        operator = Operator.uncentred(Rows(block), np.ones(len(indices)))
        values, vectors = operator.leading_vectors(rank)
        noise = np.sqrt(np.maximum(1 - squared_norms(block @ vectors) / lengths**2, 0))
        faint, floor = masses <= np.quantile(masses, 0.25), 0.0
        if np.median(noise[faint]) > _TOLERATED_NOISE / 10:
            floor = np.median((noise * masses)[faint]) / _TOLERATED_NOISE
        return cls(
            full_rank=len(values) == rank and bool(values[-1] > _CLEARLY_PRESENT * values[0]),
            noise_floor=float(min(floor, np.quantile(masses, 0.9))),
        )


def components_over_noise(
    variances: Array, total: float, shape: tuple[int, int], most: int
) -> tuple[int | None, float]:
    """How many principal components precede noise alone, and the variance that noise stays under.

    The count is None if it is over `most`, or if no gap leads down to noise. `variances` and their
    `total` are relative to a row's squared norm; `shape` is the degrees of freedom.
    """
    for count in reversed(range(min(most + 1, len(variances), *shape))):
        fewer, more = sorted(size - count for size in shape)
        before, first = variances[count - 1], variances[count]
        left = max(total - variances[:count].sum(), first)
        edge = left / fewer * (_NOISE_EDGE * (1 + math.sqrt(fewer / more))) ** 2  # Marchenko-Pastur
        if count and before > STEEP_GAP**2 * first:
            edge = max(edge, _GAP * first)  # noise may be uneven or correlated
        gap = _GAP if fewer >= 3 else STEEP_GAP
        follows_gap = before > gap**2 * first if count else fewer >= 3
        if follows_gap:
            return (count if first < edge and left < _LOUDEST_NOISE**2 else None), edge
    return None, math.inf


def outlier_threshold(residuals: Array, dimensions: int) -> float:
    """The residual that noise in this many dimensions stays under, however many rows there are."""
    typical = float(np.quantile(residuals, 0.9))
    return max(typical * (1.5 + 2.5 / math.sqrt(max(dimensions, 1))), EXACT)
