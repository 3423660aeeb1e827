"""The default strategy: aim at each anchor in turn, and read the rows that the samples name."""

import math

import numpy as np

from qdca_core.anchoring import aiming, schedule
from qdca_core.anchoring.candidates import Pool
from qdca_core.anchoring.geometry import EXACT, doubts, extreme_rows, outside_cone
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.ranking import Ranking
from qdca_core.anchoring.scoring import Scorer
from qdca_core.anchoring.strategies import Selection, Strategy
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.backends.registry import hookimpl
from qdca_core.ir import Array

_NOISY = 1e-3  # past this tolerance, candidates are judged by error and not by geometry
_SIGMAS = 4.5
_RIVALS_PER_HIT = 8  # with more rivals than this, shots are spent to thin them out
_STABLE_CHANGE = 0.01
_STABLE_HITS = 16
_QUOTA = 0.8  # times log2(n): how many of a circuit's most frequent rows are read
_DEEPEST = 6  # quotas down the ranking, past rows that were read before
_TYPICAL_ROWS = 300  # per sweep, on noisy data


class AdaptiveSearch:
    """Sweeps of one circuit per anchor, with more shots each time, until the anchors settle."""

    def __init__(self, oracle: Oracle, rng: np.random.Generator) -> None:
        self._oracle, self._pool, self._rng = oracle, Pool(oracle), rng
        self._problem = problem = oracle.problem
        self._step = oracle.step_for(problem.spectrum)
        oracle.require_funds(
            schedule.least_shots(oracle.shot_budget, len(problem.live), problem.rank)
        )
        self._schedule = schedule.Schedule(len(problem.live))
        self._quota = math.ceil(_QUOTA * math.log2(len(problem.live) + 1))
        self._chosen: list[int] = []  # positions in the pool
        # While the rows read look exactly separable:
        self._evidence: dict[int, Ranking] = {}
        self._confirmed: set[int] = set()
        self._tolerance = EXACT
        # Once they do not:
        self._scorer: Scorer | None = None
        self._calm_sweeps = 0

    def run(self) -> tuple[Array, bool]:
        """The anchors, fewer than the rank if the samples named too few, and if they settled."""
        self._open()
        for number in range(schedule.MOST_SWEEPS):
            try:
                settled = self._sweep(number)
            except SpendingCapError:
                if number == 0 or len(self._chosen) < self._problem.rank:
                    raise
                break
            if settled or self._pool.complete or self._oracle.shot_budget.exhausted:
                break
        return self._pool.rows[self._chosen], settled

    def _open(self) -> None:
        """Name a few rows to aim from: this direction gives all scaled rows one amplitude."""
        level, rank = np.ones((1, self._problem.shape[1])), self._problem.rank
        shots = schedule.opening(self._oracle.shot_budget, len(self._problem.live), rank)
        for tally in self._oracle.sample_step(self._step, level, shots):
            self._pool.add(tally.rows[: 2 * rank])
        self._pick_corners()

    def _sweep(self, number: int) -> bool:
        """Run one batch of circuits, read what they name, and say if the anchors are settled."""
        problem, basis = self._problem, self._pool.basis(self._chosen)
        slots = [slot for slot, k in enumerate(self._chosen) if k not in self._confirmed]
        aimed = [self._chosen[slot] for slot in slots]
        known = basis if self._scorer else self._pool.points
        directions = [
            *aiming.at_anchors(problem, basis, known)[slots],
            *aiming.at_random(problem, basis, problem.rank - len(basis), number, self._rng),
        ]
        targets = [*aimed, *[None] * (len(directions) - len(aimed))]
        wanted = self._schedule.wanted(targets, self._evidence)
        if self._scorer and len(misfit := self._scorer.misfit(self._rng)):
            directions.append(aiming.at_anchors(problem, np.vstack([basis, misfit]), basis)[-1])
            wanted = np.r_[wanted, wanted.mean()]
        blame = None if self._scorer or len(basis) < problem.rank else doubts(known, basis)[slots]
        shots = schedule.sweep(self._oracle.shot_budget, wanted, number, blame)
        tallies = list(self._oracle.sample_step(self._step, np.array(directions), shots))
        self._schedule.learn(targets, tallies[: len(targets)])
        for tally in tallies:
            self._read(tally)
        if self._scorer:
            return self._judge_error(self._scorer, tallies[: len(aimed)])
        for k, tally in zip(aimed, tallies, strict=False):
            self._evidence[k] = self._evidence[k] + tally if k in self._evidence else tally
        if self._schedule.at_peak:  # aiming has failed to decide, so all that is named is read
            for tally in tallies:
                self._sift(tally.rows)
        return self._judge_corners()

    def _read(self, tally: Ranking) -> None:
        fresh = self._pool.unread(tally.rows[: _DEEPEST * self._quota])
        self._pool.add(fresh[: self._quota])
        if self._scorer:
            # On noisy data the most extreme rows are the noisiest, so typical ones are read too.
            odds = tally.counts / self._rng.exponential(size=len(tally.counts))
            likely = tally.rows[np.argsort(-odds)]
            count = max(_TYPICAL_ROWS // self._problem.rank, 3 * self._quota)
            self._pool.add(self._pool.unread(likely)[:count])

    def _judge_corners(self) -> bool:
        """Look for proof that each anchor is a true corner; turn to scoring if none can exist."""
        unchanged = self._pick_corners()
        if unchanged and self._tolerance < _NOISY:
            self._confirmed |= {
                k for k in self._evidence.keys() - self._confirmed if self._leads(k)
            }
            unchanged = self._pick_corners()
        self._schedule.advance(decisive=unchanged)
        rank, basis = self._problem.rank, self._pool.basis(self._chosen)
        proven = len(basis) == rank and (self._pool.complete or len(self._confirmed) == rank)
        noisy = self._tolerance >= _NOISY
        if not (proven or noisy):
            return False
        if not (noisy or outside_cone(self._pool.points, basis, self._tolerance).any()):
            return True
        self._evidence, self._confirmed = {}, set()
        self._scorer = Scorer(self._problem, self._pool, self._rng)
        return self._judge_error(self._scorer, [])

    def _pick_corners(self) -> bool:
        """Choose the pool's corners afresh, and say if they are the ones chosen before."""
        corners = extreme_rows(self._pool.points, self._problem.rank)
        self._tolerance = max(EXACT, 4 * corners.off_span)
        if set(corners.chosen) == set(self._chosen):
            return True
        self._chosen, self._evidence, self._confirmed = corners.chosen, {}, set()
        return False

    def _leads(self, anchor: int) -> bool:
        """Whether `anchor` clearly beat the other anchors, and its rivals have all been read.

        A row's chance is a convex function of it, so the likeliest row is a true corner. That is
        among the rivals. If the anchors explain those it is an anchor, and it can only be this one.
        """
        tally, rows = self._evidence[anchor], self._pool.rows
        bar = _clearly_below(tally.count_of(rows[[anchor]]))
        if bar <= tally.count_of(rows[[k for k in self._chosen if k != anchor]]):
            return False
        rivals = self._pool.unread(tally.rows[tally.counts >= bar])
        if self._step.simulation != "exact" or self._oracle.shot_budget.capabilities.noisy:
            rivals = tally.rows
        elif len(rivals) > _RIVALS_PER_HIT * tally.top and not self._oracle.shot_budget.exhausted:
            return False
        self._sift(rivals)
        return True

    def _sift(self, rows: Array) -> None:
        self._pool.sift(rows, self._pool.basis(self._chosen), self._tolerance)

    def _judge_error(self, scorer: Scorer, tallies: list[Ranking]) -> bool:
        """On noisy data, swap by error until well-sampled sweeps stop changing it."""
        self._chosen, change = scorer.choose(self._chosen)
        self._calm_sweeps = self._calm_sweeps + 1 if tallies and change < _STABLE_CHANGE else 0
        sampled = len(tallies) == len(self._chosen) and all(t.top >= _STABLE_HITS for t in tallies)
        self._schedule.advance_to_plateau()
        return self._pool.complete or (sampled and self._calm_sweeps >= 2)


class Adaptive(Strategy):
    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        return Selection(*AdaptiveSearch(oracle, rng).run())


@hookimpl
def qdca_strategy() -> Strategy:
    return Adaptive()


def _clearly_below(count: float) -> float:
    """The count that an equally likely row stays above, but for a chance of 3 in a million."""
    margin = _SIGMAS * math.sqrt(2 * count + _SIGMAS**2 / 4) - _SIGMAS**2 / 2
    return count - margin
