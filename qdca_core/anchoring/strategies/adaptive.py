"""The default strategy: descend the tile tree toward each anchor, and choose among rows read."""

import numpy as np

from qdca_core.anchoring.candidates import Candidates
from qdca_core.anchoring.descent import Descent
from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.scoring import Scorer
from qdca_core.anchoring.strategies import Selection, Strategy
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.backends.registry import hookimpl
from qdca_core.ir import Array

_MOST_STEPS, _MOST_SCORING_STEPS = 200, 24
_STEPS_FOR_TIES = 20  # ties can be real, as among the corners of a square
_SLIGHT_NOISE = 0.01  # in coordinates; under it, the corners are pursued to the end
_READS_WHEN_NOISY = 3  # of a circuit: a device's errors blur the order of its leading rows
_MOST_READS, _READS_PER_STEP = 16, 200  # of a circuit and of a step, when choosing by error
_STABLE_CHANGE, _STABLE_STEPS = 0.01, 2


class Adaptive(Strategy):
    """The corners of the rows where the data are separable, and otherwise the least error."""

    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        return _Search(oracle, rng).run()


class _Search:
    def __init__(self, oracle: Oracle, rng: np.random.Generator) -> None:
        self._oracle, self._rng, self._structure = oracle, rng, oracle.structure
        self._spanning = len(self._structure.noise) + 1  # corners that span the coordinates
        self._most_corners = max(oracle.rank, self._spanning if self._structure.bulk_rank else 0)
        self._descent = Descent(oracle, min(oracle.rank, self._spanning))
        self._candidates = Candidates(oracle)
        self._anchors: list[int] = []  # positions among the candidates
        self._scorer: Scorer | None = None
        self._reads = int(np.clip(_READS_PER_STEP // oracle.rank, 2, _MOST_READS))

    def run(self) -> Selection:
        try:
            verdict = self._find_corners() or self._lower_error()
        except SpendingCapError:
            if not len(self._candidates.rows):
                raise
            verdict = Verdict.SPENDING_CAP
        if len(self._candidates.rows) and not (self._structure.exact and not self._scorer):
            self._anchors, _ = self._scored().choose()
        rank, notes = self._oracle.rank, []
        if verdict.converged and self._scorer and (held := self._rank_held(self._scorer)) < rank:
            verdict = Verdict.EXCESS_RANK
            notes.append(
                f"Rank {rank} is more than the data hold: beyond {held} components there is only "
                f"noise or slight variation, so some anchors are arbitrary. Try rank {held}."
            )
        elif verdict.converged and self._all_rows_named:
            verdict = Verdict.ALL_ROWS_READ
        positions = list(dict.fromkeys([*self._anchors, *range(len(self._candidates.rows))]))
        return Selection(self._candidates.rows[positions[:rank]], verdict, notes)

    def _find_corners(self) -> Verdict | None:
        """Step outward until no row lies beyond a corner. None if errors must then decide."""
        structure, descent, limit = self._structure, self._descent, _MOST_STEPS
        reads = _READS_WHEN_NOISY if self._oracle.noisy else 1
        if not (structure.exact or structure.bulk_rank):
            reads, limit = self._reads, descent.depth
        elif not structure.exact and structure.tolerance > _SLIGHT_NOISE:
            limit = 3 * descent.depth
        while descent.steps < _MOST_STEPS and not self._all_rows_named:
            if self._oracle.shot_budget.exhausted:
                return Verdict.OUT_OF_SHOTS
            if not self._step_outward(reads):
                break
            self._anchors = self._corners()
            ties = descent.steps < _STEPS_FOR_TIES
            if (self._anchors and limit <= descent.steps < _MOST_STEPS) or not (
                self._missing(self._anchors) or self._oracle.any_row_beyond(self._rows, ties)
            ):
                return Verdict.CERTIFIED if self._is_certified() else None
        if self._is_certified():
            return Verdict.CERTIFIED
        return (
            None
            if self._anchors and (self._all_rows_named or limit < _MOST_STEPS)
            else Verdict.STALLED
        )

    def _lower_error(self) -> Verdict:
        """Swap anchors by their error, until the rows around them stop changing it."""
        scorer, descent, calm_steps = self._scored(), self._descent, -1
        for _ in range(_MOST_SCORING_STEPS):
            self._anchors, change = scorer.choose()
            if self._is_certified():
                return Verdict.CERTIFIED
            calm_steps = calm_steps + 1 if change < _STABLE_CHANGE else 0
            calm = calm_steps >= _STABLE_STEPS or self._all_rows_named
            if calm and self._is_complete():
                return Verdict.STABLE
            if self._oracle.shot_budget.exhausted:
                return Verdict.OUT_OF_SHOTS
            if not calm:
                directions = self._directions(bulk := scorer.bulk, missing=0)
                points = self._candidates.coordinates[bulk]
                if descent.around(points, directions, self._reads):
                    self._candidates.update(descent.groups)
                    continue
            if not self._step_outward(self._reads):
                break
        self._anchors, _ = scorer.choose()
        return Verdict.STABLE if self._is_complete() else Verdict.STALLED

    def _step_outward(self, reads: int) -> bool:
        corners = self._corners() if self._scorer else self._anchors
        # A noisy matrix with more anchors than dimensions shows it only by a corner in excess.
        missing = self._missing(corners) or int(len(corners) < self._oracle.rank)
        stepped = self._descent.outward(self._directions(corners, missing), reads)
        self._candidates.update(self._descent.groups)
        return stepped

    def _directions(self, anchors: list[int], missing: int) -> Array:
        directions = self._candidates.directions(anchors, missing, self._rng)
        # The best single anchor is the central row, and the coordinate is the distance from it.
        return -np.ones_like(directions) if self._oracle.rank == 1 else directions

    def _corners(self) -> list[int]:
        return self._candidates.corners(self._most_corners, self._structure.tolerance)

    def _missing(self, corners: list[int]) -> int:
        needed = self._most_corners if self._structure.exact else self._spanning
        return max(min(needed, self._most_corners) - len(corners), 0)

    def _scored(self) -> Scorer:
        self._scorer = self._scorer or Scorer(self._oracle, self._candidates)
        return self._scorer

    def _rank_held(self, scorer: Scorer) -> int:
        """By the anchors that explain only noise, or else by a clear gap in the singular values."""
        if self._structure.earlier_gap and (choice := self._oracle.rank_choice()).clear:
            return choice.rank
        return self._oracle.rank - scorer.surplus

    def _is_certified(self) -> bool:
        possible = self._structure.exact and len(self._anchors) == self._oracle.rank
        return possible and self._oracle.explains_all_rows(self._rows, EXACT)

    def _is_complete(self) -> bool:
        """False if anchors are missing, or a spare one would explain a row that none does."""
        limit = self._scored().worst_tolerated
        return len(self._anchors) == self._oracle.rank and (
            limit == np.inf or self._oracle.explains_all_rows(self._rows, limit, weighted=True)
        )

    @property
    def _rows(self) -> Array:
        rows: Array = self._candidates.rows[self._anchors]
        return rows

    @property
    def _all_rows_named(self) -> bool:
        return len(self._candidates.rows) == len(self._oracle.live_rows)


@hookimpl
def qdca_strategy() -> Strategy:
    return Adaptive()
