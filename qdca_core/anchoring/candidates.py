"""The rows that selection has read."""

import numpy as np

from qdca_core.anchoring.geometry import outside_cone
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.rows import Matrix, dense, stacked
from qdca_core.ir import Array


class Pool:
    """The candidates: `points[k]` is row `rows[k]`, scaled to sum 1."""

    def __init__(self, oracle: Oracle) -> None:
        self._problem = problem = oracle.problem
        self.read, self.scoring_rows = oracle.read, oracle.scoring_rows
        self._named = np.zeros(problem.shape[0], bool)
        self.rows = np.zeros(0, np.int64)
        self._blocks = [problem.points(self.rows)]

    @property
    def points(self) -> Matrix:
        if len(self._blocks) > 1:
            self._blocks = [stacked(self._blocks)]
        return self._blocks[0]

    @property
    def complete(self) -> bool:
        """Whether the samples have put every row forward."""
        return int(np.count_nonzero(self._named)) == len(self._problem.live)

    def basis(self, positions: list[int]) -> Array:
        return dense(self.points[positions])

    def unread(self, rows: Array) -> Array:
        """Those of `rows` that have not been candidates yet, in order."""
        fresh: Array = rows[~self._named[rows]]
        return fresh

    def add(self, rows: Array) -> None:
        """Make candidates of rows that samples named."""
        rows = self.unread(rows)
        self._named[rows] = True
        self._keep(rows, self.read(rows))

    def sift(self, rows: Array, basis: Array, tolerance: float) -> None:
        """Like `add` for any number of rows: those inside the cone of `basis` are let go."""
        rows, size = np.sort(self.unread(rows)), self._problem.rows.block_size
        self._named[rows] = True
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            points = self.read(part)
            outside = np.flatnonzero(outside_cone(points, basis, tolerance))
            self._keep(part[outside], points[outside])

    def _keep(self, rows: Array, points: Matrix) -> None:
        if len(rows):
            self.rows = np.r_[self.rows, rows]
            self._blocks.append(points)
