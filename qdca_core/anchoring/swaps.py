"""Lowering the error of a set of anchors by swapping one candidate in at a time."""

from collections.abc import Callable

import numpy as np

from qdca_core.anchoring.nnls import fit_products
from qdca_core.anchoring.rows import Matrix, dense, scaled, stacked
from qdca_core.anchoring.swap_forecast import SwapForecast
from qdca_core.ir import Array

_TRIMMED = 0.01  # of the scoring rows: the worst fitted are ignored, as possible outliers
_MOST_RANKED = 8000  # over the rank: the candidates whose error is estimated for one slot
_SHORTLIST = 4  # of those, the ones that get a true NNLS fit
_LEAST_GAIN = 2e-3  # of the squared error, for a swap to be made
_MOST_PASSES = 6
_AT_ONCE = 128  # candidates whose distances fit in the processor's cache
_WEAKEST_TRIED = 8  # anchors that any candidate may replace; the others, only a similar one
_SIMILAR = 0.5  # a candidate's least-squares weight on that anchor


class SwapSearch:
    """The error is the weighted sum of the scoring rows' squared sines to the anchors' cone.

    Scoring rows and candidates have length 1. Anchors are positions among the candidates.
    """

    def __init__(self, scoring_rows: Matrix, weights: Array) -> None:
        self._rows, self._squares = scaled(scoring_rows, np.sqrt(weights)), weights
        self._random_count = len(weights)
        self._products = np.zeros((0, len(weights)))  # (candidates, scoring rows)
        self._cosines: dict[int, Array] = {}
        self._fits: dict[tuple[int, ...], tuple[Array, Array]] = {}
        self._support: dict[int, Array] = {}  # which rows give an anchor weight: a start for NNLS

    def set_candidates(self, points: Matrix) -> None:
        """`points` begin with those given before."""
        self._points = points
        new = dense(points[len(self._products) :] @ self._rows.T)
        self._products = np.vstack([self._products, new])
        self._cosines.clear()

    def add_scoring_row(self, candidate: int, weight: float) -> None:
        """Score this candidate too. It is never trimmed."""
        row = self._points[[candidate]] * np.sqrt(weight)
        self._rows, self._squares = stacked([self._rows, row]), np.r_[self._squares, weight]
        self._products = np.hstack([self._products, dense(self._points @ row.T)])
        self._fits.clear()
        self._support.clear()

    def error(self, anchors: list[int]) -> float:
        return float(np.sqrt(self._total(self._fit(anchors)[1]) / self._squares.sum()))

    def untrimmed_total(self, anchors: list[int]) -> float:
        return float(self._fit(anchors)[1].sum())

    def squared_sines(self, anchors: list[int]) -> Array:
        """The squared sine of each random scoring row."""
        sines: Array = self._fit(anchors)[1] / self._squares
        return sines[: self._random_count]

    def improve(self, anchors: list[int]) -> list[int]:
        """Swap candidates in, one slot at a time, until no swap lowers the error."""
        weights, distances = self._fit(anchors)
        self._support = dict(zip(anchors, weights.T > 0, strict=True))
        anchors, best, slots_unchanged = list(anchors), self._total(distances), 0
        slots = self._slots_worth_trying(anchors, weights)
        for turn in range(_MOST_PASSES * len(slots)):
            slot, needed = slots[turn % len(slots)], best * (1 - _LEAST_GAIN)
            others = anchors[:slot] + anchors[slot + 1 :]
            slots_unchanged += 1
            for candidate in self._shortlist(others, anchors[slot], needed):
                weights, distances = self._fit(trial := [*others, candidate])
                if (total := self._total(distances)) < needed:
                    self._support = dict(zip(trial, weights.T > 0, strict=True))
                    anchors[slot], slots_unchanged = candidate, 1
                    best = needed = total
            if slots_unchanged == len(slots):
                break
        return anchors

    def _slots_worth_trying(self, anchors: list[int], weights: Array) -> list[int]:
        """The anchors that explain least, and those that have a similar candidate."""
        if len(anchors) <= _WEAKEST_TRIED:
            return list(range(len(anchors)))
        overlaps = self._overlaps(anchors)
        inverse = np.linalg.pinv(overlaps[anchors], hermitian=True)
        tried = (overlaps @ inverse > _SIMILAR).sum(axis=0) > 1
        usefulness = (weights**2).sum(axis=0) / np.diag(inverse)
        tried[np.argsort(usefulness)[: max(1, _WEAKEST_TRIED**2 // len(anchors))]] = True
        return [int(slot) for slot in np.flatnonzero(tried)]

    def _fit(self, anchors: list[int]) -> tuple[Array, Array]:
        """The scoring rows' weights on `anchors`, and their weighted squared sines."""
        if (key := tuple(anchors)) not in self._fits:
            unknown = np.ones(len(self._squares), bool)
            guess = np.reshape([self._support.get(k, unknown) for k in key], (-1, len(unknown))).T
            gram, products = self._overlaps(anchors)[anchors], self._products[anchors].T
            self._fits[key] = fit_products(gram, products, self._squares, guess)
        return self._fits[key]

    def _overlaps(self, anchors: list[int]) -> Array:
        """(candidates, anchors) cosines."""
        if new := [k for k in anchors if k not in self._cosines]:
            cosines = self._points @ dense(self._points[new]).T
            self._cosines.update(zip(new, cosines.T, strict=True))
        return np.reshape([self._cosines[k] for k in anchors], (-1, len(self._products))).T

    def _total(self, distances: Array) -> Array:
        """The sum along the last axis, less what outliers may account for."""
        random, added = distances[..., : self._random_count], distances[..., self._random_count :]
        if trimmed := int(_TRIMMED * self._random_count):
            random = np.partition(random, -trimmed, axis=-1)[..., :-trimmed]
        total: Array = random.sum(axis=-1) + added.sum(axis=-1)
        return total

    def _shortlist(self, others: list[int], current: int, needed: Array) -> list[int]:
        """The few candidates most likely to bring the total under `needed` beside `others`."""
        overlaps = self._overlaps(others)
        forecast = SwapForecast(self._products, self._squares, others, overlaps, *self._fit(others))
        lower_bounds = self._totals(forecast.lower_bounds, np.arange(len(self._products)))
        lower_bounds[[*others, current]] = np.inf
        count = min(np.count_nonzero(lower_bounds < needed), _MOST_RANKED // (len(others) + 1))
        rest = np.argsort(lower_bounds, kind="stable")[:count]
        order = np.argsort(self._totals(forecast.estimates, rest), kind="stable")
        return [int(k) for k in rest[order[:_SHORTLIST]]]

    def _totals(self, distances: Callable[[Array], Array], candidates: Array) -> Array:
        parts = np.array_split(candidates, 1 + len(candidates) // _AT_ONCE)
        return np.concatenate([self._total(distances(part)) for part in parts])
