"""Undoing readout errors, by the inverse of each measured qubit's confusion matrix."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.ir import Array, Batch
from qdca_core.ir.value import qubits_for

Flips: TypeAlias = Sequence[Sequence[float]]
"""For each bit of an outcome: P(read 1 | 0) and P(read 0 | 1). Empty if there are none."""

# The inverse amplifies shot noise by 1 / (1 - both flips), so a worse qubit is left as it is read.
_WORST_FLIPS = 0.75


def readout_flips(backend: Backend[Any], batch: Batch) -> Flips:
    """The readout errors of the physical qubits that measure `batch`, by the calibration."""
    if (calibration := backend.calibration) is None:
        return []
    qubits = backend.measured_qubits(batch) or [None] * len(batch.body.measure.qubits)
    flips = [calibration.readout_flips(qubit) for qubit in qubits]
    return flips if np.any(flips) else []


def mitigate(outcomes: Outcomes, flips: Flips, rows: int) -> Outcomes:
    """Estimate the counts before readout, for the outcomes below `rows`. Some may be negative.

    The other outcomes would be rejected, so they are summed over and never formed.
    """
    width, weights = qubits_for(rows), outcomes.counts.astype(np.float64)
    inverses = [_inverse(*pair) for pair in flips]
    for bit, inverse in enumerate(inverses[width:], width):
        weights *= inverse[0, outcomes.values >> bit & 1]
    counts = np.bincount(outcomes.values.astype(np.int64) % (1 << width), weights, 1 << width)
    for bit, inverse in enumerate(inverses[:width]):
        counts = (inverse @ counts.reshape(-1, 2, 1 << bit)).ravel()
    return Outcomes(np.arange(rows), counts[:rows], outcomes.job_id)


def nearest_counts(estimates: Array, raw: Array) -> Array:
    """The non-negative counts nearest to `estimates`, on the rows seen, scaled to `raw`'s total.

    This is the projection onto the simplex of Smolin, Gambetta and Smith (2012).
    """
    seen = np.where(raw > 0, estimates, -np.inf)
    descending = -np.sort(-seen[raw > 0])
    if not (len(descending) and (total := estimates.sum()) > 0):
        return raw
    shift = np.max((descending.cumsum() - total) / np.arange(1, len(descending) + 1))
    counts: Array = (seen - shift).clip(0) * (raw.sum() / total)
    return counts


def _inverse(up: float, down: float) -> Array:
    return np.linalg.inv(
        [[1 - up, down], [up, 1 - down]] if up + down <= _WORST_FLIPS else np.eye(2)
    )
