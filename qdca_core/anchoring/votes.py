"""The conquer step of the published algorithms: the most-voted rows win."""

import numpy as np

from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.rows import dense
from qdca_core.ir import Array


def most_voted(votes: Array, oracle: Oracle) -> Array:
    """Up to `oracle.rank` rows by their votes. Of proportional rows, only one wins."""
    rows, tallies = np.unique(votes, return_counts=True)
    anchors: list[int] = []
    points: list[Array] = []
    for row in rows[np.argsort(-tallies, kind="stable")]:
        if len(anchors) == oracle.rank:
            break
        point = dense(oracle.read([row]))[0]
        if all(np.linalg.norm(point - p) > EXACT * np.linalg.norm(p) for p in points):
            anchors.append(row)
            points.append(point)
    return np.array(anchors, np.int64)
