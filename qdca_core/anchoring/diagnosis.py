"""How well the anchors explain the whole matrix, and what to tell the user about it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rows import Rows
from qdca_core.anchoring.search import Anchoring
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.anchoring.weights import Fit
from qdca_core.ir import Array

_UNEXPLAINED = 5  # times the median residual
_LEAST_UNEXPLAINED = 0.01
# A fit is poor if it explains under half of what the best does, or errs by this much more.
_POOR_SHARE, _POOR_EXCESS = 0.5, 0.2
_HIGH_FLOOR = 0.5**0.5  # the error of a fit that explains half of the squared norm
_FLOOR_PASSES = 3

_ADVICE = {
    Verdict.ALL_ROWS_READ: (
        "Every row was read, so any backend would give these anchors: they are no test of this one."
    ),
    Verdict.OUT_OF_SHOTS: (
        "The shots ran out, and these anchors are the best so far. More shots (--max-shots) may "
        "settle them; on a paid backend that starts a new run, which is paid for anew."
    ),
    Verdict.SPENDING_CAP: (
        "The spending cap stopped the run, and these anchors are the best so far. The same command "
        "with a higher max_cost resumes it."
    ),
    Verdict.STALLED: "The search ended with the anchors still in doubt; these are the best so far.",
}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The final fit of a run's anchors to every row. It chooses nothing."""

    problem: Problem
    found: Anchoring

    @cached_property
    def fit(self) -> Fit:
        return self.problem.fit(self.found.anchors)

    @property
    def error_floor(self) -> float:
        return self.deferred_floor()

    @cached_property
    def deferred_floor(self) -> Callable[[], float]:
        """`error_floor` as a function, which holds on to nothing large but the caller's matrix."""
        return _ErrorFloor(self.problem.rows, self.problem.rank, self.fit.error)

    @cached_property
    def unexplained(self) -> Array:
        """The rows whose residuals are far above the rest, in ascending order."""
        typical = np.median(self.fit.residuals[self.problem.live])
        return np.flatnonzero(self.fit.residuals > max(_UNEXPLAINED * typical, _LEAST_UNEXPLAINED))

    @cached_property
    def verdict(self) -> Verdict:
        """The search's, unless that would call a poor fit converged."""
        error = self.fit.error
        if not self.found.converged or error <= _POOR_EXCESS:
            return self.found.verdict
        floor = self.error_floor
        poor = 1 - error**2 < _POOR_SHARE * (1 - floor**2) or error > floor + _POOR_EXCESS
        return Verdict.POOR_FIT if poor else self.found.verdict

    def notes(self) -> list[str]:
        notes = [self._verdict_note(), *self.found.notes, self._rank_note(), self._rows_note()]
        return [note for note in notes if note]

    def _verdict_note(self) -> str | None:
        if self.verdict is not Verdict.POOR_FIT:
            return _ADVICE.get(self.verdict)
        shortfall = (
            f"The anchors explain {1 - self.fit.error**2:.1%} of the squared norm, and the best "
            f"rank-{self.problem.rank} fit explains {1 - self.error_floor**2:.1%}"
        )
        if self.found.verdict is Verdict.VOTED:
            return f"{shortfall}. Votes ignore the fit; try the default strategy."
        return (
            f"{shortfall}, so these rows are far from separable. Try the transposed matrix "
            "(--transpose), a higher rank, dropping any unexplained rows, or --refine als, which "
            "needs no pure rows."
        )

    def _rank_note(self) -> str | None:
        """A run converges if its anchors are near the best fit, even where that is poor."""
        if (
            self.verdict.converged
            and self.fit.error > _HIGH_FLOOR
            and self.error_floor > _HIGH_FLOOR
        ):
            return (
                f"Even the best rank-{self.problem.rank} fit explains only "
                f"{1 - self.error_floor**2:.1%} of the squared norm: the data are mostly noise, or "
                "need a higher rank."
            )
        return None

    def _rows_note(self) -> str | None:
        if not (count := len(self.unexplained)):
            return None
        causes = (
            "Such a row may be an outlier, faint and mostly noise, or a material that needs a "
            "higher rank. Many of them may mean that no row is pure: try --refine als."
            if self.found.converged and self.found.verdict is not Verdict.VOTED
            else "The search may have missed an anchor."
        )
        return (
            f"{count:,} of the rows {'is' if count == 1 else 'are'} explained far worse than the "
            f"rest; see `unexplained`. {causes}"
        )


@dataclass(eq=False)
class _ErrorFloor:
    """The error of the best rank-r fit, the truncated SVD's. It is computed on the first call."""

    rows: Rows
    rank: int
    anchors_error: float

    def __call__(self) -> float:
        return self._value

    @cached_property
    def _value(self) -> float:
        if self.anchors_error < EXACT:
            return 0.0
        operator = Operator.uncentred(self.rows, np.ones(self.rows.shape[0]))
        values = operator.leading_vectors(self.rank, passes=_FLOOR_PASSES)[0]
        floor = float(np.sqrt(max(1 - values @ values / self.rows.squared_norm(), 0)))
        return min(floor, self.anchors_error)
