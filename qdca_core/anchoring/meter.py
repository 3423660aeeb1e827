"""Spending shots: within the budget and the backend's limits, and keeping count."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from qdca_core.backends.contract import Capabilities
from qdca_core.backends.sampler import MOST_CIRCUITS, MOST_SHOTS
from qdca_core.errors import InputError
from qdca_core.execution import Runner, SampleRequest
from qdca_core.ir import Array, DivideStep
from qdca_core.ir.divide import whole_number

Progress: TypeAlias = Callable[[int, int], object]
"""Called with the shots spent and the circuits run so far."""

_COUNTS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Tally:
    """What one direction returned: the rows that it named, the most frequent first."""

    rows: Array
    counts: Array
    shots: int

    @property
    def top(self) -> float:
        return float(self.counts[0]) if len(self.counts) else 0.0

    @classmethod
    def of(cls, rows: Array, counts: Array, shots: int) -> Self:
        order = np.argsort(-counts, kind="stable")
        return cls(rows[order], counts[order], shots)

    def __add__(self, other: Self) -> Self:
        rows, position = np.unique(np.r_[self.rows, other.rows], return_inverse=True)
        counts = np.bincount(position, np.r_[self.counts, other.counts], len(rows))
        return self.of(rows, counts, self.shots + other.shots)

    def count_of(self, rows: Array | list[int]) -> float:
        """The highest count among `rows`."""
        return float(self.counts[np.isin(self.rows, rows)].max(initial=0))


class Work(NamedTuple):
    circuits: int
    tasks: int
    shots: int


@dataclass
class Budget:
    """The shots that a run may spend, and how a backend lets them be divided."""

    capabilities: Capabilities
    limit: int
    spent: int = 0
    _drained: bool = False

    @classmethod
    def of(cls, capabilities: Capabilities, max_shots: int | None) -> Self:
        limit = capabilities.shot_ceiling
        if max_shots is not None:
            limit = whole_number("max_shots", max_shots)
        if limit < capabilities.min_shots:
            raise InputError(
                f"max_shots is {limit}, but one circuit on this backend takes at least "
                f"{capabilities.min_shots} shots"
            )
        if capabilities.max_shots:
            limit = min(limit, capabilities.max_shots * MOST_CIRCUITS // 2)
        return cls(capabilities, min(limit, MOST_SHOTS))

    @property
    def left(self) -> int:
        return self.limit - self.spent

    @property
    def exhausted(self) -> bool:
        """Whether the rest, if any, is too little to be worth another batch."""
        return self._drained or self.left < self.capabilities.min_shots

    def grant(self, wanted: Array, share: float = 1.0) -> Array:
        """Spend up to `share` of what is left on circuits that want these shots.

        If even the backend's minimum cannot be paid for all, only the first ones get shots.
        """
        limits = self.capabilities
        wanted = np.asarray(wanted, float)[: self.left // limits.min_shots]
        if not len(wanted):
            return np.zeros(0, np.int64)
        if limits.paid:
            wanted = self._worth_the_fee(wanted)
        spare = max(int(self.left * share) - limits.min_shots * len(wanted), 0)
        extra = np.clip(np.ceil(wanted) - limits.min_shots, 0, 2 * spare + 1)
        # Small requests are met in full, and the large ones share the rest equally.
        ordered = np.sort(extra)
        caps = (spare - np.cumsum(ordered) + ordered) / np.arange(len(extra), 0, -1)
        cap = caps.max() * (1 - 1e-12 * (spare > 1e12))  # floats round large counts up
        shots: Array = limits.min_shots + np.minimum(extra, cap).astype(np.int64)
        self.spent += int(shots.sum())
        self._drained = share == 1 and bool(extra.sum() > spare)
        return shots

    def work(self, batches: Iterable[Array]) -> Work:
        """What the backend makes of batches whose directions were granted these shots."""
        circuits = tasks = total = 0
        for shots in batches:
            pieces = int(np.ceil(shots / (self.capabilities.max_shots or self.limit)).sum())
            circuits += pieces
            tasks += -(-pieces // self.capabilities.circuits_per_task)
            total += int(shots.sum())
        return Work(circuits, tasks, total)

    def _worth_the_fee(self, wanted: Array) -> Array:
        """Equal shots, so that circuits can share a task, and enough to be worth its fee."""
        limits = self.capabilities
        sharing = min(len(wanted), limits.circuits_per_task)
        if sharing > 1:
            wanted = np.full(len(wanted), wanted.max())
        if limits.cost_per_shot:
            even = limits.cost_per_task / limits.cost_per_shot / sharing
            wanted = np.maximum(wanted, min(even, limits.max_shots or even))
        return wanted


class Meter:
    """Runs directions on a budget."""

    def __init__(
        self,
        runner: Runner,
        step: DivideStep,
        budget: Budget,
        live: Array,
        rng: np.random.Generator,
        progress: Progress | None = None,
    ) -> None:
        self._runner, self._step, self.budget = runner, step, budget
        self._rng, self._progress = rng, progress
        self._live = np.zeros(step.matrix.shape[0], bool)
        self._live[live] = True

    @property
    def faithful(self) -> bool:
        """Whether amplitudes are linear in the rows, as they are even under a short clock."""
        return self._step.simulation == "exact" and not self.budget.capabilities.noisy

    def run(self, directions: Array, granted: Array) -> Iterator[Tally]:
        """One tally per direction that was `granted` shots, in as few calls as fit in memory."""
        shots = granted.tolist()
        size = max(1, _COUNTS_AT_ONCE // len(self._live))
        for start in range(0, len(shots), size):
            part = slice(start, min(start + size, len(shots)))
            request = SampleRequest(self._step, directions[part], shots[part])
            [samples] = self._runner.sample([request], self._rng)
            if self._progress:
                self._progress(self._runner.shots, self._runner.circuits)
            for counts, spent in zip(samples.counts, shots[part], strict=True):
                # Shuffled, so that ties do not favour the first rows.
                rows = self._rng.permutation(np.flatnonzero((counts > 0) & self._live))
                yield Tally.of(rows, counts[rows], spent)
