"""Classical divide-and-conquer anchoring, which the paper starts from."""

import math

import numpy as np

from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.rows import is_sparse
from qdca_core.anchoring.strategies import Selection, Strategy
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.anchoring.votes import most_voted
from qdca_core.backends.registry import hookimpl
from qdca_core.ir import Array

DCA_DIRECTIONS = 1000
_PROJECTIONS_AT_ONCE = 1 << 20
_ENTRIES_AT_ONCE = 1 << 24


class DCA(Strategy):
    """The largest and the smallest projection of every random direction get a vote."""

    classical = True

    def select(self, oracle: Oracle, rng: np.random.Generator) -> Selection:
        m = oracle.shape[1]
        batches = min(DCA_DIRECTIONS, math.ceil(DCA_DIRECTIONS * m / _ENTRIES_AT_ONCE))
        votes = [
            _extremes(oracle, rng.standard_normal((m, len(batch)), np.float32))
            for batch in np.array_split(np.arange(DCA_DIRECTIONS), batches)
        ]
        anchors = most_voted(np.concatenate(votes), oracle)
        return Selection(anchors, Verdict.VOTED)


def _extremes(oracle: Oracle, directions: Array) -> Array:
    """The rows at both ends of each column of `directions`."""
    live, each = oracle.live_rows, np.arange(directions.shape[1])
    peaks, winners = np.full((2, len(each)), -np.inf), np.zeros((2, len(each)), np.int64)
    size = min(_PROJECTIONS_AT_ONCE // DCA_DIRECTIONS, oracle.rows_per_block)
    origin = oracle.read(live[:1])
    for start in range(0, len(live), size):
        rows = live[start : start + size]
        points = oracle.read(rows)
        if is_sparse(points):
            projections = np.ascontiguousarray((points.astype(np.float32) @ directions).T)
        else:  # measured from a row of the data, single precision loses nothing that matters
            projections = directions.T @ (points - origin).astype(np.float32).T
        for side, (sign, find) in enumerate([(1, np.argmax), (-1, np.argmin)]):
            found = find(projections, axis=1)
            values = sign * projections[each, found]
            better = values > peaks[side]
            peaks[side, better], winners[side, better] = values[better], rows[found[better]]
    return winners.ravel()


@hookimpl
def qdca_strategy() -> Strategy:
    return DCA()
