"""The default strategy: aim at each anchor in turn, and read the rows that the samples name."""

import math

import numpy as np

from qdca_core.anchoring.geometry import EXACT, exposing_slopes, extreme_rows, outside_cone
from qdca_core.anchoring.meter import Meter, Tally
from qdca_core.anchoring.pool import Pool
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.scoring import Scorer
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.ir import Array

MOST_SWEEPS = 24
PLANNED_SWEEPS = 6  # a tight budget is spread over this many
_LOW_RANK = 1e-3  # rows this close to the anchors' span are judged by geometry, not by error
_FIRST_HITS, _DECISIVE_HITS, _MOST_HITS = 3, 40, 2000
_STEEPEST_GROWTH = 32
_SIGMAS = 4.5
_STABLE_GAIN = 0.01
_STABLE_HITS = 16
_HIGHEST_LEVEL = 0.25  # of the way from the lowest row to the anchor, so that the anchor leads
_QUOTA = 1.25  # times log2(n): the most frequent rows that are read after a circuit
_TYPICAL_QUOTAS = 2


def opening_shots(n: int, rank: int) -> float:
    """Shots for the first circuit, which names rows to aim from."""
    return 2 * rank + math.log2(n)


def first_sweep_shots(n: int) -> float:
    """Shots per direction before anything is known of how often an anchor appears."""
    return 16 + 2 * math.sqrt(n)


class AdaptiveSearch:
    """Sweeps of one circuit per anchor, with more shots each time, until the anchors settle."""

    def __init__(
        self, problem: Problem, meter: Meter, pool: Pool, rng: np.random.Generator
    ) -> None:
        self._problem, self._meter, self._pool, self._rng = problem, meter, pool, rng
        self._quota = math.ceil(_QUOTA * math.log2(len(problem.live) + 1))
        self._chosen: list[int] = []  # positions in the pool
        self._confirmed: set[int] = set()
        self._tolerance = EXACT
        self._scorer: Scorer | None = None
        self._calm_sweeps = 0
        self._hits = _FIRST_HITS  # how often each circuit's top row should appear
        self._shots_per_hit: dict[int, float] = {}
        self._usual_shots_per_hit = first_sweep_shots(len(problem.live)) / _FIRST_HITS

    def run(self) -> tuple[Array, bool]:
        """The anchors, fewer than the rank if the samples named too few, and if they settled."""
        self._open()
        settled = False
        for sweep in range(MOST_SWEEPS):
            if settled or self._meter.budget.exhausted:
                break
            try:
                settled = self._sweep(sweep)
            except SpendingCapError:
                if sweep == 0 or len(self._chosen) < self._problem.rank:
                    raise
                break
            if self._pool.complete:
                return self._pool.rows[self._chosen], settled
        if not settled and self._scorer is None and self._pool.complete:
            settled = self._judge_corners({})
        return self._pool.rows[self._chosen], settled

    def _open(self) -> None:
        """Name a few rows to aim from: this direction gives all scaled rows one amplitude."""
        (_, m), rank = self._problem.shape, self._problem.rank
        wanted = opening_shots(len(self._problem.live), rank)
        for tally in self._meter.run(np.ones((1, m)), np.array([wanted]), 1 / PLANNED_SWEEPS):
            self._pool.add(tally.rows[: 2 * rank])
        self._chosen = extreme_rows(self._pool.points, rank).chosen

    def _sweep(self, number: int) -> bool:
        """Run one batch of circuits, read what they name, and say if the anchors are settled."""
        aimed = [k for k in self._chosen if k not in self._confirmed]
        missing = self._problem.rank - len(self._chosen)
        directions = np.array([*self._aim(aimed), *self._explore(missing, number)])
        targets = aimed + [-1] * missing
        rates = [self._shots_per_hit.get(k, self._usual_shots_per_hit) for k in targets]
        budget = self._meter.budget
        last = number == MOST_SWEEPS - 1 or budget.left * PLANNED_SWEEPS < budget.limit * 1.1
        share = 1 if last else 1 / max(2, PLANNED_SWEEPS - number)
        tallies = list(self._meter.run(directions, self._hits * np.array(rates), share))
        self._learn_rates(targets, tallies)
        for tally in tallies:
            self._read(tally)
        if self._scorer is None:
            return self._judge_corners(dict(zip(aimed, tallies, strict=False)), tallies)
        return self._judge_error(self._scorer, tallies)

    def _aim(self, aimed: list[int]) -> list[Array]:
        """For each of these anchors, a direction on which it leads unless a better row exists."""
        if not aimed:
            return []
        slopes = exposing_slopes(self._pool.basis(self._chosen))
        slopes = slopes[[self._chosen.index(k) for k in aimed]]
        lowest = np.zeros(len(aimed))
        if self._scorer is None:
            lowest = np.minimum((self._pool.points @ slopes.T).min(axis=0), 0)
        # Measured from the mean, ordinary rows take the fewest shots away from the anchor.
        levels = np.minimum(slopes @ self._problem.mean, lowest + _HIGHEST_LEVEL * (1 - lowest))
        return [self._problem.direction(*aim) for aim in zip(slopes, levels, strict=True)]

    def _explore(self, count: int, sweep: int) -> list[Array]:
        """Random directions for the anchors still missing: by turns off and in the known span."""
        slopes = self._rng.standard_normal((count, self._problem.shape[1]))
        if count and self._chosen:
            basis = self._pool.basis(self._chosen)
            inside = slopes @ np.linalg.pinv(basis, EXACT / len(basis)) @ basis
            off = (np.arange(count) + sweep) % 2 == 0
            off &= np.linalg.norm(slopes - inside, axis=1) > EXACT
            slopes = np.where(off[:, None], slopes - inside, inside)
            levels = np.where(off, 0, slopes @ self._problem.mean)
            if len(basis) > 1:
                return [self._problem.direction(*aim) for aim in zip(slopes, levels, strict=True)]
        return [self._problem.direction(slope, 0) for slope in slopes]

    def _learn_rates(self, targets: list[int], tallies: list[Tally]) -> None:
        # A lone hit is most likely luck, so one is taken off.
        rates = [t.shots / max(t.top - 1, self._hits / _STEEPEST_GROWTH, 0.5) for t in tallies]
        self._shots_per_hit.update(zip(targets, rates, strict=False))
        self._usual_shots_per_hit = float(np.median(rates))

    def _read(self, tally: Tally) -> None:
        fresh = self._pool.unread(tally.rows[: 4 * self._quota])
        self._pool.add(fresh[: self._quota])
        if self._scorer is not None:
            # On noisy data the most extreme rows are the noisiest, so typical ones are read too.
            odds = tally.counts / self._rng.exponential(size=len(tally.counts))
            likely = tally.rows[np.argsort(-odds)]
            self._pool.add(self._pool.unread(likely)[: _TYPICAL_QUOTAS * self._quota])

    def _judge_corners(self, aimed: dict[int, Tally], tallies: list[Tally] | None = None) -> bool:
        """While the rows read look exactly separable, look for proof of each corner."""
        tallies = tallies or []
        if self._hits >= _MOST_HITS:  # aiming has failed to decide, so all that is named is read
            for tally in tallies:
                self._sift(tally.rows)
        unchanged = self._pick_corners()
        if unchanged and self._tolerance < _LOW_RANK:
            confirmed = {k for k, tally in aimed.items() if self._confirms(k, tally)}
            if unchanged := self._pick_corners():
                self._confirmed |= confirmed
        rank, basis = self._problem.rank, self._pool.basis(self._chosen)
        proven = len(self._chosen) == rank and (self._pool.complete or len(self._confirmed) == rank)
        noisy = self._tolerance >= _LOW_RANK
        if proven and not (noisy or outside_cone(self._pool.points, basis, self._tolerance).any()):
            return True
        if proven or noisy:
            self._scorer, self._confirmed = Scorer(self._problem, self._pool, self._rng), set()
            return self._judge_error(self._scorer, [])
        hits = max(4 * self._hits, _DECISIVE_HITS) if unchanged else 2 * self._hits
        self._hits = min(hits, _MOST_HITS)
        return False

    def _pick_corners(self) -> bool:
        """Choose the pool's corners afresh, and say if they are the ones chosen before."""
        corners = extreme_rows(self._pool.points, self._problem.rank)
        self._tolerance = max(EXACT, 4 * corners.off_span)
        if set(corners.chosen) == set(self._chosen):
            return True
        self._chosen, self._confirmed = corners.chosen, set()
        return False

    def _confirms(self, anchor: int, tally: Tally) -> bool:
        """Whether `anchor` clearly beat the other anchors, and its rivals have all been read.

        The largest amplitude of any direction belongs to a true corner. It is among the rivals,
        so if the anchors explain those, it is one of the anchors, and it can only be this one.
        """
        others = self._pool.rows[[k for k in self._chosen if k != anchor]]
        bar = _clearly_below(tally.count_of(self._pool.rows[[anchor]]))
        if bar <= tally.count_of(others):
            return False
        rivals = self._pool.unread(tally.rows[tally.counts >= bar])
        if not self._meter.faithful:
            rivals = tally.rows
        elif len(rivals) > 8 * tally.top and not self._meter.budget.exhausted:
            return False  # more shots will thin them out
        self._sift(rivals)
        return True

    def _sift(self, rows: Array) -> None:
        self._pool.sift(rows, self._pool.basis(self._chosen), self._tolerance)

    def _judge_error(self, scorer: Scorer, tallies: list[Tally]) -> bool:
        """On noisy data, swap by error until well-sampled sweeps stop lowering it."""
        self._chosen, change = scorer.choose(self._chosen)
        self._calm_sweeps = self._calm_sweeps + 1 if change < _STABLE_GAIN and tallies else 0
        sampled = len(tallies) == len(self._chosen) and all(t.top >= _STABLE_HITS for t in tallies)
        self._hits = min(2 * self._hits, _DECISIVE_HITS)
        return self._pool.complete or (sampled and self._calm_sweeps >= 2)


def _clearly_below(count: float) -> float:
    """The count that an equally likely row stays above, but for a chance of 3 in a million."""
    margin = _SIGMAS * math.sqrt(2 * count + _SIGMAS**2 / 4) - _SIGMAS**2 / 2
    return count - margin
