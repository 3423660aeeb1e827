"""Choosing among candidates by how well they reconstruct a few hundred random rows."""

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

OUTLIERS = 0.0025
"""A group with at most this share of the rows cannot take an anchor from the bulk."""
_UNSEEN = 0.02  # a group with a smaller share is too rare for the random rows to show
_MISFIT = 9  # times the typical squared error
_CORNER_ALLOWANCE = 1.1  # times the least error
_CORNER_LOSS = 0.005  # of what the best anchors explain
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
        self._witnesses: set[Group | None] = set()
        self.bulk: list[int] = []
        """The anchors that the bulk has."""
        self.surplus = 0
        """How many of the last choice's anchors explain nothing but noise."""
        self.worst_tolerated = math.inf
        """A row with a larger weighted residual has a better claim to a spare anchor."""

    def choose(self) -> tuple[list[int], float]:
        """The positions of the best anchors so far, and the relative change in the bulk's error."""
        self._take_new_candidates()
        start = self.bulk or self._corners(self._bulk_rank)
        start, _ = self._with_worst_explained(start, self._bulk_rank)
        if not self._has_spare:
            self._add_witnesses(start)
        before, self.bulk = self._swaps.error(start), self._least_error(start)
        change = abs(self._swaps.error(self.bulk) - before) / max(before, EXACT)
        anchors = self._with_spare_anchors() if self._has_spare else self.bulk
        if self._structure.spanned:
            corners = self._candidates.corners(len(anchors), 0)
            if len(corners) == len(anchors) and self._whole_error(corners) < self._whole_error(
                anchors
            ):
                anchors, self.surplus = corners, 0
        return anchors, change

    def _whole_error(self, anchors: list[int]) -> float:
        """Squared, with no row ignored, and the candidates counted beside the random rows."""
        return self._swaps.untrimmed(anchors) + float(self._misfits(anchors).sum())

    def _with_spare_anchors(self) -> list[int]:
        rank, threshold = self._oracle.rank, _ANCHOR_NOISE * self._structure.outlier_threshold
        anchors, residuals = self._with_worst_explained(self.bulk, rank)
        off_bulk = self._oracle.off_bulk(self._candidates.rows[anchors[len(self.bulk) :]])
        # Rows in the bulk's span but outside its cone: it has more anchors than dimensions.
        if more := int(np.count_nonzero((residuals > threshold) & ~off_bulk)):
            start = self._corners(count := len(self.bulk) + more)
            bulk = self._least_error(self._with_worst_explained(start, count)[0])
            anchors, residuals = self._with_worst_explained(bulk, rank)
        self.surplus = int(np.count_nonzero(residuals <= threshold))
        self.worst_tolerated = max(threshold, 2 * residuals.min(initial=np.inf))
        return anchors

    def _least_error(self, start: list[int]) -> list[int]:
        """Rows just inside the true corners can fit a little better by averaging out noise. So
        where the corners do nearly as well, the data are separable and the corners are right."""
        best = self._swaps.improve(start)
        if not (self._structure.exact or self._structure.bulk_rank):
            return best
        corners, error = self._corners(len(best)), self._swaps.error(best)
        allowed = min(
            _CORNER_ALLOWANCE * error, math.sqrt(error**2 + _CORNER_LOSS * (1 - error**2))
        )
        good = len(corners) == len(best) and self._swaps.error(corners) <= allowed + EXACT
        return corners if good and len(best) > 1 else best

    def _corners(self, count: int) -> list[int]:
        """Among the candidates that belong to the bulk, in the bulk's dimensions."""
        candidates, rank = self._candidates, self._bulk_rank
        inliers = np.flatnonzero(~self._oracle.off_bulk(candidates.rows))
        points = homogeneous(candidates.coordinates[inliers, : rank - 1])
        return [int(inliers[k]) for k in extreme_rows(points, count, self._structure.tolerance)]

    def _with_worst_explained(self, anchors: list[int], count: int) -> tuple[list[int], Array]:
        """`anchors` made up to `count`, and the weighted residual of each row as it was added."""
        anchors, added = list(anchors), []
        while len(anchors) < min(count, len(self._candidates.rows)):
            residuals = np.sqrt(self._misfits(anchors))
            residuals[anchors] = -1
            anchors.append(int(residuals.argmax()))
            added.append(residuals.max())
        return anchors, np.array(added)

    def _misfits(self, anchors: list[int]) -> Array:
        """Each candidate's weighted squared sine to the cone of `anchors`."""
        weights: Array = self._oracle.row_weights[self._candidates.rows]
        return weights * cone_fit(self._points, dense(self._points[anchors]))[1]

    def _take_new_candidates(self) -> None:
        new = _unit(self._oracle.read(self._candidates.rows[self._points.shape[0] :]))
        self._points = stacked([self._points, new])
        self._swaps.set_candidates(self._points)

    def _add_witnesses(self, anchors: list[int]) -> None:
        """Score the central row of each small, badly fitted group, as often as it has rows."""
        n, groups = len(self._oracle.live_rows), self._candidates.groups
        sizes = np.array([len(group.rows) for group in groups])
        small = np.flatnonzero((sizes > math.ceil(OUTLIERS * n)) & (sizes < _UNSEEN * n))
        if n <= len(self._weights) or not len(small):
            return
        typical = np.median(self._swaps.sines(anchors) * self._weights)
        weights = self._oracle.row_weights[self._candidates.rows[small]]
        misfits = weights * cone_fit(self._points[small], dense(self._points[anchors]))[1]
        for k, weight, misfit in zip(small, weights, misfits, strict=True):
            if misfit > _MISFIT * typical and not {groups[k], groups[k].parent} & self._witnesses:
                self._witnesses.add(groups[k])
                self._swaps.add_witness(int(k), weight * (sizes[k] - OUTLIERS * n))


def _unit(points: Matrix) -> Matrix:
    return scaled(points, squared_norms(points) ** -0.5)
