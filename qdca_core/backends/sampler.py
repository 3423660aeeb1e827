"""What a divide step takes and gives: directions and samples."""

from dataclasses import dataclass

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir import Array

MOST_SHOTS = 10**18  # counts are 64-bit integers
MOST_CIRCUITS = 10**5


@dataclass(frozen=True, eq=False)
class Samples:
    """The post-selected outcome of a divide step."""

    counts: Array
    """(directions, rows): the kept shots. Floats if readout errors were mitigated, which moves
    counts between the rows seen, or if the device reports only probabilities."""
    shots: Array
    """Per direction: all shots, the rejected ones included."""
    circuits: int
    job_ids: tuple[str, ...] = ()
    unmitigated: Array | None = None
    fit_error: float = 0.0
    """What a fitted circuit loses in Hellinger overlap before any noise; 0 for an exact one."""

    @property
    def raw_counts(self) -> Array:
        """`counts` as they were measured. Statistical tests need these."""
        return self.counts if self.unmitigated is None else self.unmitigated

    @property
    def kept(self) -> Array:
        """Per direction: the shots that passed post-selection."""
        kept: Array = self.raw_counts.sum(axis=1)
        return kept

    @property
    def acceptance(self) -> Array:
        """Per direction: the share of the shots that was kept."""
        share: Array = self.kept / self.shots
        return share


def unit_directions(directions: object, columns: int) -> Array:
    """One direction or several, checked and scaled to length 1, as (s, columns)."""
    try:
        array = np.atleast_2d(np.asarray(directions))
    except ValueError as error:
        raise InputError("the directions differ in length") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"directions must be real numbers, not {array.dtype}")
    if array.ndim != 2 or array.shape[1] != columns or not len(array):
        raise InputError(
            f"directions have shape {np.shape(array)}; each needs {columns} entries, one per column"
        )
    array = array.astype(np.float64)
    largest = np.abs(array).max(axis=1, keepdims=True)
    for k, size in enumerate(largest.ravel().tolist()):
        if not 0 < size < np.inf:
            raise InputError(f"direction {k} is all zeros, or holds NaN or infinity")
    array /= largest  # so that the squares neither overflow nor vanish
    unit: Array = array / np.sqrt(np.square(array).sum(axis=1, keepdims=True))
    return unit
