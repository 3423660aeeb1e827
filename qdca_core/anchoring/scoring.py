"""Choosing among candidates by how well they reconstruct a few hundred random rows.

The bulk is all rows but outliers and rare materials. An anchor that it does not need is spare.
"""

import math

import numpy as np

from qdca_core.anchoring.candidates import Candidates
from qdca_core.anchoring.geometry import EXACT, extreme_rows, homogeneous
from qdca_core.anchoring.nnls import cone_fit
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.rows import Matrix, dense, scaled, squared_norms, stacked
from qdca_core.anchoring.swaps import SwapSearch
from qdca_core.anchoring.tiles import Group
from qdca_core.ir import Array

_OUTLIER_SHARE = 0.0025  # of the rows: a group no larger cannot take an anchor from the bulk
_RARE_SHARE = 0.02  # a smaller group is too rare for the random rows to show
_BADLY_FITTED = 9  # times the median squared residual
# The corners are preferred to the anchors of least error if they have at most
_CORNER_ERROR_RATIO = 1.1  # times that error,
_CORNER_LOSS = 0.005  # and explain at most this share less.
_ANCHOR_NOISE = 1.5  # a residual holds the anchors' noise besides the row's own


class Scorer:
    """Anchors go to the bulk while it has a component above its noise, and then to rare rows."""

    def __init__(self, oracle: Oracle, candidates: Candidates) -> None:
        self._oracle, self._candidates, self._structure = oracle, candidates, oracle.structure
        rows, points, chances = oracle.read_scoring_rows()
        self._weights = oracle.row_weights[rows]
        self._swaps = SwapSearch(_unit(points), self._weights / chances)
        self._bulk_rank = min(self._structure.bulk_rank or oracle.rank, oracle.rank)
        self._has_spare = self._bulk_rank < oracle.rank
        self._points = oracle.read(candidates.rows[:0])
        self._scored_groups: set[Group | None] = set()
        self.bulk_anchors: list[int] = []
        self.surplus = 0
        """How many of the last choice's anchors explain nothing but noise."""
        self.noise_limit = _ANCHOR_NOISE * self._structure.outlier_threshold
        """The weighted residual that noise alone stays under."""
        self.residual_limit = math.inf
        """A row with a larger weighted residual has a better claim to a spare anchor."""

    def choose(self) -> tuple[list[int], float]:
        """The positions of the best anchors so far, and the relative change in the bulk's error."""
        self._take_new_candidates()
        start = self.bulk_anchors or self._bulk_corners(self._bulk_rank)
        start, _ = self._with_worst_explained(start, self._bulk_rank)
        if not self._has_spare:
            self._score_rare_groups(start)
        before = self._swaps.error(start)
        self.bulk_anchors = self._improved(start)
        change = abs(self._swaps.error(self.bulk_anchors) - before) / max(before, EXACT)
        anchors = self._with_spare_anchors() if self._has_spare else self.bulk_anchors
        if self._structure.no_outliers:
            corners, error = self._candidates.corners(len(anchors), 0), self._untrimmed_error
            if len(corners) == len(anchors) and error(corners) < error(anchors):
                anchors, self.surplus = corners, 0
        return anchors, change

    def _untrimmed_error(self, anchors: list[int]) -> float:
        """Squared, with no row ignored, and the candidates counted beside the random rows."""
        return self._swaps.untrimmed_total(anchors) + float(self._squared_residuals(anchors).sum())

    def _with_spare_anchors(self) -> list[int]:
        """The bulk's anchors, and then the worst-explained candidates."""
        rank, bulk, threshold = self._oracle.rank, self.bulk_anchors, self.noise_limit
        anchors, residuals = self._with_worst_explained(bulk, rank)
        off_bulk = self._oracle.off_bulk(self._candidates.rows[anchors[len(bulk) :]])
        # Rows in the bulk's span but outside its cone: it has more anchors than dimensions.
        if more := int(np.count_nonzero((residuals > threshold) & ~off_bulk)):
            count = len(bulk) + more
            start, _ = self._with_worst_explained(self._bulk_corners(count), count)
            anchors, residuals = self._with_worst_explained(self._improved(start), rank)
        self.surplus = int(np.count_nonzero(residuals <= threshold))
        self.residual_limit = max(threshold, 2 * residuals.min(initial=np.inf))
        return anchors

    def _improved(self, start: list[int]) -> list[int]:
        """The anchors of least error that swaps reach, or the corners if they fit nearly as well.

        Rows just inside the true corners can fit a little better, by averaging out noise.
        """
        best = self._swaps.improve(start)
        if not (self._structure.exact or self._structure.bulk_rank):
            return best
        corners, error = self._bulk_corners(len(best)), self._swaps.error(best)
        allowed = min(
            _CORNER_ERROR_RATIO * error, math.sqrt(error**2 + _CORNER_LOSS * (1 - error**2))
        )
        good = len(corners) == len(best) > 1 and self._swaps.error(corners) <= allowed + EXACT
        return corners if good else best

    def _bulk_corners(self, count: int) -> list[int]:
        """Among the candidates that belong to the bulk, in the bulk's dimensions."""
        candidates, rank = self._candidates, self._bulk_rank
        inliers = np.flatnonzero(~self._oracle.off_bulk(candidates.rows))
        points = homogeneous(candidates.coordinates[inliers, : rank - 1])
        return [int(inliers[k]) for k in extreme_rows(points, count, self._structure.tolerance)]

    def _with_worst_explained(self, anchors: list[int], count: int) -> tuple[list[int], Array]:
        """`anchors` made up to `count`, and the weighted residual of each row as it was added."""
        anchors, added = list(anchors), []
        while len(anchors) < min(count, len(self._candidates.rows)):
            residuals = np.sqrt(self._squared_residuals(anchors))
            residuals[anchors] = -1
            anchors.append(int(residuals.argmax()))
            added.append(residuals.max())
        return anchors, np.array(added)

    def _squared_residuals(self, anchors: list[int], among: Array | slice = slice(None)) -> Array:
        """Each candidate's weighted squared sine to the cone of `anchors`."""
        weights: Array = self._oracle.row_weights[self._candidates.rows[among]]
        return weights * cone_fit(self._points[among], dense(self._points[anchors]))[1]

    def _take_new_candidates(self) -> None:
        new = _unit(self._oracle.read(self._candidates.rows[self._points.shape[0] :]))
        self._points = stacked([self._points, new])
        self._swaps.set_candidates(self._points)

    def _score_rare_groups(self, anchors: list[int]) -> None:
        """Make each rare, badly fitted group's central row a scoring row, weighted by its size."""
        n, groups = len(self._oracle.live_rows), self._candidates.groups
        sizes = np.array([len(group.rows) for group in groups])
        rare = np.flatnonzero((sizes > math.ceil(_OUTLIER_SHARE * n)) & (sizes < _RARE_SHARE * n))
        if n <= len(self._weights) or not len(rare):
            return
        typical = np.median(self._swaps.squared_sines(anchors) * self._weights)
        for k in rare[self._squared_residuals(anchors, rare) > _BADLY_FITTED * typical].tolist():
            if self._scored_groups.isdisjoint([groups[k], groups[k].parent]):
                self._scored_groups.add(groups[k])
                weight = self._oracle.row_weights[self._candidates.rows[k]]
                self._swaps.add_scoring_row(k, weight * (sizes[k] - _OUTLIER_SHARE * n))


def _unit(points: Matrix) -> Matrix:
    return scaled(points, squared_norms(points) ** -0.5)
