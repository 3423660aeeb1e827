"""The published algorithms: each random direction votes, and the most-voted rows win."""

import math

import numpy as np

from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.meter import Meter, Tally
from qdca_core.anchoring.pool import Pool
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rows import dense
from qdca_core.errors import InputError
from qdca_core.ir import Array

DCA_DIRECTIONS = 1000
FAILURE_CHANCE = 0.05
MOST_ROUNDS = 12
_STEEPEST_GROWTH = 100
_PROJECTIONS_AT_ONCE = 1 << 20
_DIRECTION_ENTRIES = 1 << 24


def theorem_gap(kept: float, delta: float = FAILURE_CHANCE) -> float:
    """Theorem 1: the lead in probability that `kept` shots detect, but for a chance `delta`."""
    if not 0 < delta < 1:
        raise InputError(f"delta is a chance of failure, between 0 and 1, not {delta!r}")
    return 2 * math.sqrt(2 * math.log(4 * kept / delta) / kept) if kept >= 1 else math.inf


def theorem_shots(gap: float, delta: float = FAILURE_CHANCE) -> int:
    """Theorem 1: the fewest kept shots that find a row which leads all others by `gap`."""
    if not 1e-100 < gap <= 1:
        raise InputError(f"gap is a lead in probability, above 0 and at most 1, not {gap!r}")
    low, high = 1, 2
    while theorem_gap(high, delta) >= gap:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if theorem_gap(middle, delta) >= gap else (low, middle)
    return high


def paper_directions(rank: int) -> int:
    return math.ceil(8 * rank * max(math.log(rank), 1))


def paper_first_shots(shape: tuple[int, int]) -> float:
    """The paper's log^2(n + m) kept shots, given that about one shot in m is kept."""
    return math.log2(sum(shape)) ** 2 * shape[1]


def paper(
    problem: Problem, meter: Meter, pool: Pool, rng: np.random.Generator
) -> tuple[Array, bool]:
    """Algorithm 1, with each direction repeated until its counts meet Theorem 1's gap."""
    directions = rng.standard_normal((paper_directions(problem.rank), problem.shape[1]))
    wanted = np.full(len(directions), paper_first_shots(problem.shape))
    winners, spent = np.full(len(directions), -1), np.zeros(len(directions))
    appearances = np.zeros(problem.shape[0])
    for _ in range(MOST_ROUNDS):
        undecided = np.flatnonzero(wanted)
        # A round replaces the one before, so it is pointless unless it can be larger.
        if (
            not len(undecided)
            or meter.budget.exhausted
            or meter.budget.left <= spent[undecided].sum()
        ):
            break
        tallies = meter.run(directions[undecided], meter.budget.grant(wanted[undecided]))
        for k, tally in zip(undecided, tallies, strict=False):
            if len(tally.rows) and tally.shots >= spent[k]:
                winners[k] = tally.rows[0]
            appearances[tally.rows] += tally.counts
            spent[k], wanted[k] = tally.shots, _shots_to_decide(tally)
    anchors = _most_voted(winners[winners >= 0], problem.rank, pool)
    converged = len(anchors) == problem.rank and not wanted.any()
    named = np.setdiff1d(np.flatnonzero(appearances), anchors)
    runners_up = named[np.argsort(-appearances[named], kind="stable")]
    return np.r_[anchors, runners_up][: problem.rank], converged


def dca(problem: Problem, pool: Pool, rng: np.random.Generator) -> tuple[Array, bool]:
    """Classical DCA: the largest and the smallest projection of every direction get a vote."""
    m = problem.shape[1]
    batches = min(DCA_DIRECTIONS, math.ceil(DCA_DIRECTIONS * m / _DIRECTION_ENTRIES))
    votes = [
        _extremes(problem, pool, rng.standard_normal((m, len(batch)), np.float32))
        for batch in np.array_split(np.arange(DCA_DIRECTIONS), batches)
    ]
    anchors = _most_voted(np.concatenate(votes), problem.rank, pool)
    return anchors, len(anchors) == problem.rank


def _extremes(problem: Problem, pool: Pool, directions: Array) -> Array:
    """The rows at both ends of each column of `directions`."""
    live, each = problem.live, np.arange(directions.shape[1])
    peaks, winners = np.full((2, len(each)), -np.inf), np.zeros((2, len(each)), np.int64)
    size = min(_PROJECTIONS_AT_ONCE // DCA_DIRECTIONS, problem.rows.block_size)
    origin = pool.read(live[:1])
    for start in range(0, len(live), size):
        rows = live[start : start + size]
        points = pool.read(rows)
        if problem.rows.sparse:
            projections = np.ascontiguousarray((points.astype(np.float32) @ directions).T)
        else:  # measured from a row of the data, single precision loses nothing that matters
            projections = directions.T @ (points - origin).astype(np.float32).T
        for side, (sign, find) in enumerate([(1, np.argmax), (-1, np.argmin)]):
            found = find(projections, axis=1)
            values = sign * projections[each, found]
            better = values > peaks[side]
            peaks[side, better], winners[side, better] = values[better], rows[found[better]]
    return winners.ravel()


def _shots_to_decide(tally: Tally) -> float:
    """0 if the counts meet the theorem's gap; otherwise the shots for the next attempt."""
    kept = float(tally.counts.sum())
    lead = tally.top - float(tally.counts[1:2].sum())
    if not lead:
        return _STEEPEST_GROWTH * tally.shots
    if lead / kept > theorem_gap(kept):
        return 0
    growth = 1.5 * theorem_shots(min(lead / kept, 1)) / kept
    return min(max(growth, 2), _STEEPEST_GROWTH) * tally.shots


def _most_voted(votes: Array, count: int, pool: Pool) -> Array:
    """Up to `count` rows by their votes. Proportional rows are one anchor, so only one wins."""
    rows, tallies = np.unique(votes, return_counts=True)
    anchors: list[int] = []
    points: list[Array] = []
    for row in rows[np.argsort(-tallies, kind="stable")]:
        if len(anchors) == count:
            break
        point = dense(pool.read(np.array([row])))[0]
        if all(np.linalg.norm(point - p) > EXACT * np.linalg.norm(p) for p in points):
            anchors.append(row)
            points.append(point)
    return np.array(anchors, np.int64)
