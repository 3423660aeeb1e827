"""Choosing among candidates by how well they reconstruct a few hundred random rows."""

import numpy as np

from qdca_core.anchoring.nnls import fit_products
from qdca_core.anchoring.pool import Pool
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rows import Matrix, dense, scaled, squared_norms
from qdca_core.ir import Array

SCORING_ROWS = 400
_IGNORED = 0.01  # the share of the scoring rows, the worst fitted, that may be outliers
_BRIGHTEST = 0.99  # rows count for no more than this quantile of the norms
_SHORTLIST = 4
_LEAST_GAIN = 2e-3
_MOST_PASSES = 6
_RIDGE = 1e-10
DRAW, WEIGHT = 1.0, 2.0


class Scorer:
    """Squared NNLS error on unscaled rows, so that faint and noisy ones count for little."""

    def __init__(self, problem: Problem, pool: Pool, rng: np.random.Generator) -> None:
        self._pool = pool
        norms = problem.sizes.norms[problem.live]
        norms = np.minimum(norms / np.quantile(norms, _BRIGHTEST, method="higher"), 1)
        drawn, chances = _draw_by_size(norms**DRAW, SCORING_ROWS, rng)
        self._squares = norms[drawn] ** WEIGHT / chances
        self._rows = scaled(_unit(pool.read(problem.live[drawn])), np.sqrt(self._squares))
        self._counted = len(drawn) - int(_IGNORED * len(drawn))
        self._units: Matrix = None
        self._products = np.zeros((0, len(drawn)))

    def error(self, chosen: list[int]) -> float:
        """The relative error of these candidates."""
        self._catch_up()
        return float(np.sqrt(self._total(self._fit(chosen)[1]) / self._squares.sum()))

    def improve(self, chosen: list[int]) -> list[int]:
        """Swap candidates in, one slot at a time, until no swap lowers the error."""
        self._catch_up()
        chosen, best = list(chosen), self._total(self._fit(chosen)[1])
        idle = 0
        for turn in range(_MOST_PASSES * len(chosen)):
            slot, needed = turn % len(chosen), best * (1 - _LEAST_GAIN)
            others = chosen[:slot] + chosen[slot + 1 :]
            idle += 1
            for candidate in self._promising(others, chosen[slot], needed):
                if (total := self._total(self._fit([*others, candidate])[1])) < needed:
                    chosen[slot], best, needed, idle = candidate, total, total, 1
            if idle == len(chosen):
                break
        return chosen

    def _catch_up(self) -> None:
        if (known := len(self._products)) < len(self._pool.rows):
            self._units = _unit(self._pool.points)
            self._products = np.vstack([self._products, dense(self._units[known:] @ self._rows.T)])

    def _fit(self, chosen: list[int]) -> tuple[Array, Array]:
        basis = self._units[chosen]
        return fit_products(dense(basis @ basis.T), self._products[chosen].T, self._squares)

    def _total(self, distances: Array) -> Array:
        """The sum along the last axis, without the worst."""
        lowest = np.partition(distances, self._counted - 1, axis=-1)[..., : self._counted]
        total: Array = lowest.sum(axis=-1)
        return total

    def _promising(self, others: list[int], current: int, needed: Array) -> list[int]:
        """The few candidates most likely to bring the total under `needed` beside `others`."""
        overlaps = self._units @ dense(self._units[others]).T
        inverse = np.linalg.inv(overlaps[others] + _RIDGE * np.eye(len(others)))
        mixes = overlaps @ inverse
        novelty = np.maximum(1 - np.einsum("ij,ij->i", mixes, overlaps), _RIDGE)[:, None]

        # A lower bound, which lets the other weights go negative, rules most candidates out.
        weights, without = self._fit(others)
        pull = np.maximum(self._products - overlaps @ weights.T, 0)
        bound = np.maximum(without - pull * pull / novelty, 0)
        hopeful = self._total(bound) < needed
        hopeful[[*others, current]] = False
        rest = np.flatnonzero(hopeful)
        mixes, novelty = mixes[rest], novelty[rest]

        # The rest are ranked by the least-squares error plus each negative weight's own cost.
        known = self._products[others]
        free = inverse @ known
        cross = self._products[rest] - mixes @ known
        taken = np.maximum(cross, 0) / novelty
        estimate = self._squares - np.einsum("ij,ij->j", free, known) - taken * cross
        costs = 1 / (np.diag(inverse) + mixes**2 / novelty)
        for k in range(len(others)):
            shortfall = np.maximum(taken * mixes[:, k, None] - free[k], 0)
            estimate += shortfall * shortfall * costs[:, k, None]
        totals = self._total(np.clip(estimate, bound[rest], without))
        return [int(k) for k in rest[np.argsort(totals, kind="stable")[:_SHORTLIST]]]


def _unit(points: Matrix) -> Matrix:
    return scaled(points, squared_norms(points) ** -0.5)


def _draw_by_size(sizes: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`count` positions with chances in proportion to `sizes` (priority sampling), and those."""
    if len(sizes) <= count:
        return np.arange(len(sizes)), np.ones(len(sizes))
    priority = sizes / (1 - rng.random(len(sizes)))
    order = np.argpartition(-priority, count)
    drawn = np.sort(order[:count])
    return drawn, np.minimum(sizes[drawn] / priority[order[count]], 1)
