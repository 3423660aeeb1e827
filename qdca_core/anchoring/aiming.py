"""Directions for the adaptive strategy, made from rows that have been read."""

import numpy as np

from qdca_core.anchoring.geometry import EXACT, exposing_slopes
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rows import Matrix
from qdca_core.ir import Array

_HIGHEST_LEVEL = 0.25  # of the way from the lowest known row to the anchor, so that it leads


def at_anchors(problem: Problem, basis: Array, known: Matrix) -> Array:
    """For each row of `basis`, a direction on which it leads unless a better row exists."""
    if not len(basis):
        return basis
    slopes = exposing_slopes(basis)
    lowest = np.minimum((known @ slopes.T).min(axis=0), 0)
    # Measured from the mean, ordinary rows take the fewest shots away from the anchor.
    levels = np.minimum(slopes @ problem.mean, lowest + _HIGHEST_LEVEL * (1 - lowest))
    return problem.directions(slopes, levels)


def at_random(
    problem: Problem, basis: Array, count: int, turn: int, rng: np.random.Generator
) -> Array:
    """Directions for anchors still missing: by turns off the span of `basis`, and within it."""
    slopes, levels = rng.standard_normal((count, problem.shape[1])), np.zeros(count)
    if count and len(basis):
        inside = slopes @ np.linalg.pinv(basis, EXACT / len(basis)) @ basis
        off = ((np.arange(count) + turn) % 2 == 0) | (len(basis) == 1)
        off &= np.linalg.norm(slopes - inside, axis=1) > EXACT
        slopes = np.where(off[:, None], slopes - inside, inside)
        levels = np.where(off, 0, slopes @ problem.mean)
    return problem.directions(slopes, levels)
