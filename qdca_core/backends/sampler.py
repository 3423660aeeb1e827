"""Running a divide step on any backend: compile once, run batches, post-select."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend, ClosedFormBackend, Outcomes
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.ir import Array, Circuit, DivideStep
from qdca_core.synthesis import compile_divide

MOST_SHOTS = 10**18  # counts are 64-bit integers
MOST_CIRCUITS = 10**5


@dataclass(frozen=True, eq=False)
class Samples:
    """The post-selected outcome of a divide step."""

    counts: Array
    """(directions, rows): the kept shots. Floats if the device reports only probabilities."""
    shots: Array
    """Per direction: all shots, the rejected ones included."""
    circuits: int
    job_ids: tuple[str, ...] = ()

    @property
    def kept(self) -> Array:
        """Per direction: the shots that passed post-selection."""
        kept: Array = self.counts.sum(axis=1)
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
    if len(bad := np.flatnonzero(~np.isfinite(largest) | (largest == 0))):
        raise InputError(f"direction {bad[0]} is all zeros, or holds NaN or infinity")
    array /= largest  # so that the squares neither overflow nor vanish
    unit: Array = array / np.linalg.norm(array, axis=1, keepdims=True)
    return unit


class RowSampler:
    """Samples rows of one matrix, on one backend, along any number of directions."""

    def __init__(self, backend: Backend[Any], step: DivideStep) -> None:
        self.backend, self.step = backend, step

    @cached_property
    def body(self) -> Circuit:
        """The operator, compiled for the backend. It never sees a direction."""
        self.backend.admit(self.step)
        return compile_divide(self.step, self.backend.accepts)

    def sample(
        self, directions: object, shots: int | Sequence[int], rng: np.random.Generator
    ) -> Samples:
        """Run every direction, as one batch. `shots` is per direction."""
        units = unit_directions(directions, self.step.matrix.shape[1])
        if np.max(shots) > MOST_SHOTS:
            raise TooLargeError(f"the limit is {MOST_SHOTS:.0e} shots per direction")
        totals = np.broadcast_to(np.asarray(shots, np.int64), len(units))
        seed = int(rng.integers(1 << 31))
        if isinstance(self.backend, ClosedFormBackend):
            counts = self.backend.kept_counts(self.step, units, tuple(totals.tolist()), seed)
            return Samples(counts, totals, len(units))
        owners, parts = self._split(totals.tolist())
        results = self.backend.run(self.step.batch(self.body, units[owners], parts), seed)
        if len(results) != len(parts):
            raise BackendError(
                f"{self.backend.name} returned {len(results)} results for {len(parts)} circuits"
            )
        counts, done = self._post_select(results, owners, len(units))
        jobs = dict.fromkeys(result.job_id for result in results if result.job_id)
        return Samples(counts, done, len(parts), tuple(jobs))

    def _split(self, totals: list[int]) -> tuple[list[int], tuple[int, ...]]:
        """For each circuit, its direction and its shots, within the backend's limits."""
        limits = self.backend.capabilities
        if min(totals) < limits.min_shots:
            raise InputError(
                f"{self.backend.name} needs at least {limits.min_shots} shots per circuit, "
                f"not {min(totals)}"
            )
        pieces = [-(-total // (limits.max_shots or total)) for total in totals]
        if sum(pieces) > MOST_CIRCUITS:
            raise TooLargeError(
                f"these shots need {sum(pieces):,} circuits on {self.backend.name}; "
                f"the limit is {MOST_CIRCUITS:,}"
            )
        owners = [k for k, count in enumerate(pieces) for _ in range(count)]
        shots = (
            (t + j) // count for t, count in zip(totals, pieces, strict=True) for j in range(count)
        )
        return owners, tuple(shots)

    def _post_select(
        self, results: list[Outcomes], owners: list[int], directions: int
    ) -> tuple[Array, Array]:
        """Kept counts per direction and row, and the shots that the backend says it ran."""
        rows = self.step.matrix.shape[0]
        exact = all(result.counts.dtype.kind in "iu" for result in results)
        counts = np.zeros((directions, rows), np.int64 if exact else np.float64)
        done = np.zeros(directions, np.int64)
        for owner, result in zip(owners, results, strict=True):
            # Reject bits sit above the row's, so this drops them and padding rows alike.
            kept = result.values < rows
            np.add.at(counts[owner], result.values[kept], result.counts[kept])
            done[owner] += round(result.counts.sum().item())
        return counts, done
