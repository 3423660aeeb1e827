"""The default strategy: descend the tile tree toward each anchor, and choose among rows read."""

import math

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

_MOST_CORNER_STEPS, _MOST_SWAP_STEPS = 200, 24
_STEPS_FOR_TIES = 20  # later, a tie is taken to be real, as among the corners of a square
_SLIGHT_NOISE = 0.01  # in coordinates; under it, corners are sought as in exact data
# Children read per circuit.
_READS_ON_NOISY_BACKEND = 3  # a device's errors blur the order of the leading ones
_MOST_READS, _READS_PER_STEP = 16, 200  # when choosing by error
_STABLE_CHANGE, _STABLE_STEPS = 0.01, 2


class Adaptive(Strategy):
    """The corners of the rows where the data are separable, and otherwise the least error."""

    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        return _Search(oracle, rng).run()


class _Search:
    """One run: first for the corners, and then, unless they explain every row, for less error."""

    def __init__(self, oracle: Oracle, rng: np.random.Generator) -> None:
        self._oracle, self._rng, self._structure = oracle, rng, oracle.structure
        rank, spanning = oracle.rank, self._structure.dimensions + 1
        # Beside a bulk, outliers may be corners too, and must not displace the bulk's.
        self._most_corners = max(rank, spanning) if self._structure.bulk_rank else rank
        self._least_corners = rank if self._structure.exact else min(spanning, self._most_corners)
        self._descent = Descent(oracle, min(rank, spanning))
        self._candidates = Candidates(oracle)
        self._anchors: list[int] = []  # positions among the candidates
        self._scorer: Scorer | None = None
        self._reads_for_swaps = int(np.clip(_READS_PER_STEP // rank, 2, _MOST_READS))

    def run(self) -> Selection:
        try:
            verdict = self._find_corners() or self._lower_error()
        except SpendingCapError:
            if not len(self._candidates.rows):
                raise
            verdict = Verdict.SPENDING_CAP
        by_error = self._scorer is not None or not self._structure.exact
        if by_error and len(self._candidates.rows):
            self._anchors, _ = self._started_scorer().choose()
        rank, notes = self._oracle.rank, []
        if verdict is Verdict.STALLED:
            notes.append("Try taller tiles (--tile-rows), or run qdca-conformance on the backend.")
        elif verdict is Verdict.STABLE and (held := self._rank_held()) < rank:
            verdict = Verdict.EXCESS_RANK
            notes.append(
                f"Rank {rank} is more than the data hold: beyond {held} components there is only "
                f"noise or slight variation, so some anchors are arbitrary. Try rank {held}."
            )
        elif verdict.converged and self._all_rows_read:
            verdict = Verdict.ALL_ROWS_READ
        # If the anchors are too few, other candidates make up the rank.
        positions = list(dict.fromkeys([*self._anchors, *range(len(self._candidates.rows))]))
        return Selection(self._candidates.rows[positions[:rank]], verdict, notes)

    def _find_corners(self) -> Verdict | None:
        """Step outward until no row lies beyond a corner. None if the error must then decide."""
        reads, enough_steps = self._effort_for_corners()
        descent, done = self._descent, False
        while not (done or self._all_rows_read) and descent.steps < _MOST_CORNER_STEPS:
            if self._oracle.shot_budget.exhausted:
                return Verdict.OUT_OF_SHOTS
            if not self._step_outward(reads):
                break
            if corners := self._corners():
                self._anchors = corners
                done = descent.steps >= enough_steps or self._has_every_corner()
        if self._is_certified():
            return Verdict.CERTIFIED
        can_go_on = done or self._all_rows_read or enough_steps < math.inf
        return None if self._anchors and can_go_on else Verdict.STALLED

    def _effort_for_corners(self) -> tuple[int, float]:
        """The children to read per circuit, and the steps after which any corners will do.

        The noisier the data, the more the corners are only a start for the swaps.
        """
        structure, depth = self._structure, self._descent.depth
        reads = _READS_ON_NOISY_BACKEND if self._oracle.noisy else 1
        if structure.exact:
            return reads, math.inf
        if not structure.bulk_rank:
            return self._reads_for_swaps, depth
        return reads, 3 * depth if structure.tolerance > _SLIGHT_NOISE else math.inf

    def _lower_error(self) -> Verdict:
        """Swap anchors by their error, until the rows around them stop changing it."""
        scorer, steps_unchanged = self._started_scorer(), 0
        for step in range(_MOST_SWAP_STEPS):
            self._anchors, change = scorer.choose()
            if self._is_certified():
                return Verdict.CERTIFIED
            steps_unchanged = steps_unchanged + 1 if step and change < _STABLE_CHANGE else 0
            stable = steps_unchanged >= _STABLE_STEPS or self._all_rows_read
            if stable and self._is_complete():
                return Verdict.STABLE
            if self._oracle.shot_budget.exhausted:
                return Verdict.OUT_OF_SHOTS
            # Once the bulk's anchors are stable, what is missing lies further out.
            stepped = not stable and self._step_around(scorer.bulk_anchors)
            if not (stepped or self._step_outward(self._reads_for_swaps)):
                break
        self._anchors, change = scorer.choose()
        stable = change < _STABLE_CHANGE and self._is_complete()
        return Verdict.STABLE if stable else Verdict.STALLED

    def _step_outward(self, reads: int) -> bool:
        corners = self._corners() if self._scorer else self._anchors
        # A noisy matrix with more anchors than dimensions shows it only by a corner in excess.
        missing = max(self._least_corners - len(corners), int(len(corners) < self._oracle.rank))
        stepped = self._descent.outward(self._directions(corners, missing), reads)
        self._candidates.update(self._descent.groups)
        return stepped

    def _step_around(self, anchors: list[int]) -> bool:
        points, directions = self._candidates.coordinates[anchors], self._directions(anchors, 0)
        stepped = self._descent.around(points, directions, self._reads_for_swaps)
        self._candidates.update(self._descent.groups)
        return stepped

    def _directions(self, anchors: list[int], missing: int) -> Array:
        directions = self._candidates.directions(anchors, missing, self._rng)
        # The best single anchor is the central row, and the coordinate is the distance from it.
        return -np.ones_like(directions) if self._oracle.rank == 1 else directions

    def _corners(self) -> list[int]:
        return self._candidates.corners(self._most_corners, self._structure.tolerance)

    def _has_every_corner(self) -> bool:
        if len(self._anchors) < self._least_corners:
            return False
        ties = self._descent.steps < _STEPS_FOR_TIES
        return not self._oracle.any_row_beyond(self._anchor_rows, ties)

    def _started_scorer(self) -> Scorer:
        """Starting it reads the scoring rows, which exact data seldom need."""
        self._scorer = self._scorer or Scorer(self._oracle, self._candidates)
        return self._scorer

    def _rank_held(self) -> int:
        """The rank at a clear gap in the spectrum, or else the anchors that explain signal."""
        structure = self._structure
        # With as many anchors as columns, even noise lies in the span and passes for exact.
        if structure.earlier_gap or structure.exact:
            choice = self._oracle.rank_choice()
            if choice.clear and choice.rank <= structure.dimensions:
                return choice.rank
        return self._oracle.rank - self._started_scorer().surplus

    def _is_certified(self) -> bool:
        possible = self._structure.exact and len(self._anchors) == self._oracle.rank
        return possible and self._oracle.explains_all_rows(self._anchor_rows, EXACT)

    def _is_complete(self) -> bool:
        """False if anchors are missing, or a row that they do not explain should be one."""
        if len(self._anchors) != self._oracle.rank:
            return False
        scorer = self._started_scorer()
        limit = scorer.residual_limit
        # Where no row is an outlier, an unread row beyond the corners is a purer one.
        if self._structure.no_outliers:
            corners = self._candidates.rows[self._corners()]
            limit = scorer.noise_limit if self._oracle.any_row_beyond(corners) else limit
        rows = self._anchor_rows
        return limit == math.inf or self._oracle.explains_all_rows(rows, limit, weighted=True)

    @property
    def _anchor_rows(self) -> Array:
        rows: Array = self._candidates.rows[self._anchors]
        return rows

    @property
    def _all_rows_read(self) -> bool:
        return len(self._candidates.rows) == len(self._oracle.live_rows)


@hookimpl
def qdca_strategy() -> Strategy:
    return Adaptive()
