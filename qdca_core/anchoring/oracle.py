"""A strategy's only access to samples and rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.ranking import Ranking
from qdca_core.anchoring.rows import Matrix
from qdca_core.errors import InputError, QDCAError
from qdca_core.execution import Runner, SampleRequest, ShotBudget, quote
from qdca_core.ir import Array, DivideStep, Spectrum
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_step

Progress: TypeAlias = Callable[[int, int], object]
"""Called with the shots spent and the circuits run so far."""

SCORING_ROWS = 400
_COUNTS_AT_ONCE = 1 << 21


class Oracle:
    """Samples rows within the shot budget, and gives out only those that a sample has named.

    Rows are scaled to sum 1 throughout, which makes a cone's anchors the corners of a hull.
    """

    def __init__(
        self,
        problem: Problem,
        runner: Runner,
        options: DivideOptions,
        shot_budget: ShotBudget,
        rng: np.random.Generator,
        progress: Progress | None = None,
        classical: bool = False,
    ) -> None:
        self.problem, self._runner, self._options = problem, runner, options
        self._rng, self._progress = rng, progress
        self.rank, self.shape, self.shot_budget = problem.rank, problem.shape, shot_budget
        self.live_rows = problem.live
        """The rows that can be anchors: usable, and not all zeros."""
        self.rows_per_block = problem.rows.block_size
        self._live = problem.sizes.masses > 0
        self._named, self._read = self._live & classical, np.zeros(self.shape[0], bool)

    @property
    def rows_checked(self) -> int:
        """How many distinct rows have been read."""
        return int(np.count_nonzero(self._read))

    def sample(self, directions: ArrayLike, shots: ArrayLike) -> Iterator[Ranking]:
        """Sample the whole matrix along each of `directions` (s, m), with `shots` for each.

        A short budget gives fewer shots, and in the end a ranking for the first directions only.
        """
        directions = np.atleast_2d(directions)
        granted = self.shot_budget.grant(np.broadcast_to(shots, len(directions)))
        return self.sample_step(self._whole_step, directions, granted)

    def sample_step(self, step: DivideStep, directions: Array, granted: Array) -> Iterator[Ranking]:
        size = max(1, _COUNTS_AT_ONCE // self.shape[0])
        for start in range(0, len(granted), size):
            shots = granted[start : start + size].tolist()
            request = SampleRequest(step, directions[start : start + len(shots)], shots)
            for counts, spent in zip(self._submit([request])[0], shots, strict=True):
                # Shuffled, so that ties do not favour the first rows.
                rows = self._rng.permutation(np.flatnonzero((counts > 0) & self._live))
                self._named[rows] = True
                yield Ranking.of(rows, counts[rows], spent)

    def read(self, rows: ArrayLike) -> Matrix:
        """These rows, as a dense or a sparse (len(rows), m) array. Each must have been named."""
        rows = self.require_named(rows)
        self._read[rows] = True
        return self.problem.points(rows)

    def require_named(self, rows: ArrayLike) -> Array:
        """`rows` as an array, or an error if the samples did not name them all."""
        indices = np.asarray(rows, np.intp)
        if not (named := self._named[indices] & (indices >= 0)).all():
            raise QDCAError(f"the strategy used row {indices[~named][0]}, which no sample named")
        return indices

    def scoring_rows(self, rows: Array) -> Matrix:
        """Rows to judge candidates by. They are not candidates themselves."""
        if len(rows) > SCORING_ROWS:
            raise InputError(f"at most {SCORING_ROWS} rows may be read for scoring")
        self._read[rows] = True
        return self.problem.points(rows)

    def require_funds(self, submissions: list[list[Array]]) -> None:
        """Buy nothing unless the spending cap covers these shots, the least for a result."""
        self._runner.require_funds(quote(self._runner.backend, submissions))

    def step_for(self, matrix: Spectrum) -> DivideStep:
        return divide_step(matrix, self._options, noisy=self._runner.capabilities.noisy)

    @cached_property
    def _whole_step(self) -> DivideStep:
        return self.step_for(self.problem.plain_spectrum)

    def _submit(self, requests: Sequence[SampleRequest]) -> list[Array]:
        samples = self._runner.sample(requests, self._rng)
        if self._progress:
            self._progress(self._runner.shots, self._runner.circuits)
        return [each.counts for each in samples]
