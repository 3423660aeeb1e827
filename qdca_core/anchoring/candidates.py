"""The rows that the search has read, and their corners."""

import numpy as np

from qdca_core.anchoring.geometry import exposing_slopes, extreme_rows, homogeneous
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.tiles import Group
from qdca_core.ir import Array


class Candidates:
    """The central rows of the groups that have been read. Positions among them never change."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._positions: dict[int, int] = {}
        self.groups: list[Group] = []
        """For each candidate, the largest group of which it is the central row."""
        self.rows = np.zeros(0, np.intp)
        self.coordinates = oracle.coordinates(self.rows)

    def update(self, groups: list[Group]) -> None:
        for group in groups:
            if group.parent and group.central_row not in self._positions:
                self._positions[group.central_row] = len(self.groups)
                self.groups.append(group)
        self.rows = np.fromiter(self._positions, np.intp)
        self.coordinates = self._oracle.coordinates(self.rows)

    def corners(self, count: int, tolerance: float) -> list[int]:
        """The positions of up to `count` corners, which stand out by more than `tolerance`."""
        return extreme_rows(homogeneous(self.coordinates), count, tolerance)

    def directions(self, anchors: list[int], missing: int, rng: np.random.Generator) -> Array:
        """One for each anchor, on which only a better row passes it; then `missing` more."""
        basis, d = homogeneous(self.coordinates[anchors]), self.coordinates.shape[1]
        if not anchors:
            return np.eye(d)
        unspanned = np.linalg.svd(basis)[2][len(anchors) :][:missing, :-1]
        random = rng.standard_normal((missing - len(unspanned), d))
        directions = np.vstack([exposing_slopes(basis)[:, :-1], unspanned, random])
        directions[~directions.any(axis=1)] = 1  # a lone anchor at the mean leads on none
        return directions
