"""What happens to one request before and after its circuits run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.backends.sampler import MOST_CIRCUITS, MOST_SHOTS, Samples, unit_directions
from qdca_core.devices import placed
from qdca_core.errors import InputError, TooLargeError
from qdca_core.execution.mitigation import Flips, mitigate, nearest_counts
from qdca_core.ir import Array, Circuit, DivideStep, FittedStep
from qdca_core.synthesis import compile_divide


@dataclass(frozen=True, eq=False)
class SampleRequest:
    """Sample the rows of one step's matrix along some directions."""

    step: DivideStep
    directions: object
    """One vector with an entry per column, or several as rows. Their length does not matter."""
    shots: int | Sequence[int] | Array
    """Per direction, rejected shots included."""

    def checked(self) -> tuple[Array, list[int]]:
        """The unit directions as (s, columns), and the shots of each."""
        units = unit_directions(self.directions, self.step.matrix.shape[1])
        given = np.ravel(self.shots).tolist()
        shots = [int(count) for count in (given * len(units) if len(given) == 1 else given)]
        if len(shots) != len(units):
            raise InputError(f"{len(shots)} shot counts for {len(units)} directions")
        if max(shots) > MOST_SHOTS:
            raise TooLargeError(f"the limit is {MOST_SHOTS:.0e} shots per direction")
        return units, shots


def compile_step(backend: Backend[Any], step: DivideStep) -> Circuit:
    """The operator, compiled for the backend. It never sees a direction."""
    backend.admit(step)
    body = compile_divide(step, backend.accepts)
    if backend.calibration is None or not isinstance(step, FittedStep):
        return body
    return placed(body, step.inputs, backend.calibration)


def split_shots(
    backend: Backend[Any], totals: Sequence[int], most: int | None
) -> tuple[list[int], tuple[int, ...]]:
    """For each circuit, the index of its direction and its shots, which are at most `most`."""
    if min(totals) < (least := backend.capabilities.min_shots):
        raise InputError(
            f"{backend.name} needs at least {least} shots per circuit, not {min(totals)}"
        )
    pieces = [-(-total // (most or total)) for total in totals]
    if sum(pieces) > MOST_CIRCUITS:
        raise TooLargeError(
            f"these shots need {sum(pieces):,} circuits on {backend.name}; "
            f"the limit is {MOST_CIRCUITS:,}"
        )
    owners = [k for k, count in enumerate(pieces) for _ in range(count)]
    shots = (
        (t + j) // count for t, count in zip(totals, pieces, strict=True) for j in range(count)
    )
    return owners, tuple(shots)


def decode(results: Sequence[Outcomes], owners: Sequence[int], rows: int, flips: Flips) -> Samples:
    """Mitigate and post-select. `owners[k]` is the index of the direction of `results[k]`."""
    counts = raw = post_select(results, owners, rows)
    if flips:
        estimates = post_select([mitigate(each, flips, rows) for each in results], owners, rows)
        counts = np.array(list(map(nearest_counts, estimates, raw)), np.float64)
    shots = np.zeros(len(raw), np.int64)
    np.add.at(shots, list(owners), [round(result.counts.sum().item()) for result in results])
    jobs = dict.fromkeys(result.job_id for result in results if result.job_id)
    return Samples(counts, shots, len(results), tuple(jobs), raw if flips else None)


def post_select(results: Sequence[Outcomes], owners: Sequence[int], rows: int) -> Array:
    """The kept shots, as (directions, rows)."""
    whole = all(result.counts.dtype.kind in "iu" for result in results)
    counts = np.zeros((owners[-1] + 1, rows), np.int64 if whole else np.float64)
    for owner, result in zip(owners, results, strict=True):
        # Reject bits sit above the row's, so this drops them and padding rows alike.
        kept = result.values < rows
        np.add.at(counts[owner], result.values[kept], result.counts[kept])
    return counts
