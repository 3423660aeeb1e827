"""Choosing among candidates by how well they reconstruct a few hundred random rows."""

import math
from collections.abc import Callable

import numpy as np

from qdca_core.anchoring.candidates import Pool
from qdca_core.anchoring.geometry import EXACT, extreme_rows
from qdca_core.anchoring.nnls import cone_fit, fit_products
from qdca_core.anchoring.oracle import SCORING_ROWS
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rows import Matrix, dense, scaled, squared_norms, stacked
from qdca_core.anchoring.swaps import SwapForecast
from qdca_core.ir import Array

OUTLIERS = 0.0025
"""The share of all rows that may be badly fitted at no cost."""
_IGNORED = 0.01  # the same for the random rows, of which outliers may be more than their share
_BRIGHTEST = 0.99  # rows count for no more than this quantile of the norms
_MOST_WITNESSES = 400
_STRIKING = 9  # times the typical squared error
_CORNER_ALLOWANCE = 1.1  # times the least error
_CORNER_LOSS = 0.005  # of what the best anchors explain
_MOST_RANKED = 8000  # divided by the rank
_SHORTLIST = 4
_LEAST_GAIN = 2e-3
_MOST_PASSES = 6
_AT_ONCE = 128  # candidates whose distances fit in the processor's cache


class Scorer:
    """Scores anchors by the squared sines of other rows' angles to their cone.

    A row counts in proportion to its norm: by the squared norm a few bright rows would decide
    everything, and counted equally, faint rows would decide by their noise. Random rows stand
    for the bulk. Badly fitted candidates stand for themselves, as witnesses to a rare material.
    """

    def __init__(self, problem: Problem, pool: Pool, rng: np.random.Generator) -> None:
        self._pool, norms = pool, problem.sizes.norms
        self._worth = np.minimum(norms / np.quantile(norms[problem.live], _BRIGHTEST), 1)
        drawn, chances = _draw_by_size(np.sqrt(self._worth[problem.live]), SCORING_ROWS, rng)
        self._random = problem.live[drawn]
        self._squares = self._worth[self._random] / chances
        self._rows = scaled(_unit(pool.scoring_rows(self._random)), np.sqrt(self._squares))
        self._witnesses = self._unexplained = np.zeros(0, np.int64)
        self._striking = np.inf
        self._excused = math.ceil(OUTLIERS * len(problem.live))
        self._shrink = np.zeros(0)  # scales each candidate to length 1
        self._cosines: dict[int, Array] = {}
        self._used: dict[int, Array] = {}  # which rows give an anchor weight: a start for NNLS
        self._products = np.zeros((0, len(drawn)))

    def choose(self, chosen: list[int]) -> tuple[list[int], float]:
        """The best anchors now in the pool, and the relative change in error from `chosen`."""
        self._catch_up(chosen)
        before, chosen = self._error(chosen), self._improve(chosen)
        # Rows just inside the true corners can fit a little better by averaging out noise. So
        # where the corners do nearly as well, the data are separable, and the corners are right.
        corners = extreme_rows(self._pool.points, len(chosen)).chosen
        error = self._error(chosen)
        allowed = min(
            _CORNER_ALLOWANCE * error, math.sqrt(error**2 + _CORNER_LOSS * (1 - error**2))
        )
        if len(corners) == len(chosen) and self._error(corners) <= allowed:
            chosen = corners
        misfit = self._fit(chosen)[1][len(self._random) :]
        self._unexplained = self._witnesses[misfit > self._striking]
        return chosen, abs(self._error(chosen) - before) / max(before, EXACT)

    def misfit(self, rng: np.random.Generator) -> Array:
        """One of the witnesses that the last choice left badly fitted, if any, as a 2-D array."""
        return self._pool.basis(rng.permutation(self._unexplained)[:1].tolist())

    def _error(self, chosen: list[int]) -> float:
        return float(np.sqrt(self._total(self._fit(chosen)[1]) / self._squares.sum()))

    def _improve(self, chosen: list[int]) -> list[int]:
        """Swap candidates in, one slot at a time, until no swap lowers the error."""
        weights, distances = self._fit(chosen)
        self._used = dict(zip(chosen, weights.T > 0, strict=True))
        chosen, best, idle = list(chosen), self._total(distances), 0
        for turn in range(_MOST_PASSES * len(chosen)):
            slot, needed = turn % len(chosen), best * (1 - _LEAST_GAIN)
            others = chosen[:slot] + chosen[slot + 1 :]
            idle += 1
            for candidate in self._promising(others, chosen[slot], needed):
                weights, distances = self._fit(trial := [*others, candidate])
                if (total := self._total(distances)) < needed:
                    self._used = dict(zip(trial, weights.T > 0, strict=True))
                    chosen[slot], best, needed, idle = candidate, total, total, 1
            if idle == len(chosen):
                break
        return chosen

    def _catch_up(self, chosen: list[int]) -> None:
        """Take in the pool's new rows, and call those that `chosen` fit badly as witnesses."""
        points, rows = self._pool.points, self._pool.rows
        self._shrink = squared_norms(points) ** -0.5
        self._cosines.clear()
        new = dense(_unit(points[len(self._products) :]) @ self._rows.T)
        self._products = np.vstack([self._products, new])
        if self._excused >= _MOST_WITNESSES:
            return
        sines = (self._fit(chosen)[1] / self._squares)[: len(self._random)]
        self._striking = _STRIKING * np.median(sines * self._worth[self._random])
        misfit = cone_fit(points, self._pool.basis(chosen))[1] * self._shrink**2 * self._worth[rows]
        misfit[self._witnesses] = 0
        count = min(
            np.count_nonzero(misfit > self._striking), _MOST_WITNESSES - len(self._witnesses)
        )
        if len(called := np.argsort(-misfit, kind="stable")[:count]):
            block = scaled(_unit(points[called]), np.sqrt(self._worth[rows[called]]))
            self._rows, self._witnesses = (
                stacked([self._rows, block]),
                np.r_[self._witnesses, called],
            )
            self._used.clear()
            self._squares = np.r_[self._squares, self._worth[rows[called]]]
            self._products = np.hstack([self._products, self._products_with(block)])

    def _fit(self, chosen: list[int]) -> tuple[Array, Array]:
        gram = np.eye(len(chosen))
        gram[:, :-1] = self._overlaps(chosen[:-1])[chosen]
        gram[:-1, -1:] = gram[-1:, :-1].T
        unknown = np.ones(len(self._squares), bool)
        guess = np.reshape([self._used.get(k, unknown) for k in chosen], (-1, len(unknown))).T
        return fit_products(gram, self._products[chosen].T, self._squares, guess)

    def _overlaps(self, chosen: list[int]) -> Array:
        """The cosines between every candidate and each of `chosen`."""
        if new := [k for k in chosen if k not in self._cosines]:
            self._cosines.update(
                zip(new, self._products_with(_unit(self._pool.basis(new))).T, strict=True)
            )
        return np.reshape([self._cosines[k] for k in chosen], (-1, len(self._products))).T

    def _products_with(self, rows: Matrix) -> Array:
        products: Array = dense(self._pool.points @ rows.T) * self._shrink[:, None]
        return products

    def _total(self, distances: Array) -> Array:
        """The sum along the last axis, less what outliers may account for."""
        count = len(self._random)
        total: Array = _sum_of_least(distances[..., :count], int(_IGNORED * count))
        return total + _sum_of_least(distances[..., count:], self._excused)

    def _promising(self, others: list[int], current: int, needed: Array) -> list[int]:
        """The few candidates most likely to bring the total under `needed` beside `others`."""
        forecast = SwapForecast(
            self._products, self._squares, others, self._overlaps(others), *self._fit(others)
        )
        hopes = self._totals(forecast.bounds, np.arange(len(self._products)))
        hopes[[*others, current]] = np.inf
        count = min(np.count_nonzero(hopes < needed), _MOST_RANKED // (len(others) + 1))
        rest = np.argsort(hopes, kind="stable")[:count]
        order = np.argsort(self._totals(forecast.estimates, rest), kind="stable")
        return [int(k) for k in rest[order[:_SHORTLIST]]]

    def _totals(self, distances: Callable[[Array], Array], candidates: Array) -> Array:
        parts = np.array_split(candidates, 1 + len(candidates) // _AT_ONCE)
        return np.concatenate([self._total(distances(part)) for part in parts])


def _sum_of_least(values: Array, dropped: int) -> Array:
    """The sum along the last axis without the `dropped` largest."""
    count = max(values.shape[-1] - dropped, 0)
    if count:
        values = np.partition(values, count - 1, axis=-1)
    total: Array = values[..., :count].sum(axis=-1)
    return total


def _unit(points: Matrix) -> Matrix:
    return scaled(points, squared_norms(points) ** -0.5)


def _draw_by_size(sizes: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`count` positions, with chances in proportion to `sizes` but at most 1, and those chances.

    They are evenly spaced in order of size, so faint and bright rows each get their due.
    """
    if len(sizes) <= count:
        return np.arange(len(sizes)), np.ones(len(sizes))
    order = np.lexsort((rng.random(len(sizes)), -sizes.astype(np.float32)))
    tails = np.cumsum(sizes[order][::-1])[::-1][:count]
    chances = np.minimum(sizes[order] / (tails / np.arange(count, 0, -1)).min(), 1)
    marks = np.searchsorted(np.cumsum(chances), np.arange(count) + rng.random())
    drawn = np.unique(marks.clip(max=len(sizes) - 1))
    return order[drawn], chances[drawn]
