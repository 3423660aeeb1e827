"""Corners of a set of points that each sum to 1, and directions that single them out."""

from dataclasses import dataclass

import numpy as np

from qdca_core.anchoring.nnls import cone_fit
from qdca_core.anchoring.rows import Matrix, dense, squared_norms
from qdca_core.ir import Array

EXACT = 1e-6
"""Relative distances under this are rounding error, single precision's included."""
_TIE = 1e-9
_MOST_SWAPS = 10  # per corner


@dataclass(frozen=True)
class Corners:
    chosen: list[int]
    """Positions among the points; fewer than were asked for if these explain the rest."""
    off_span: float
    """The furthest that a point lies from their span, relative to its norm."""


def extreme_rows(points: Matrix, count: int) -> Corners:
    """Up to `count` corners: successive projection, then cone residuals once the span is full."""
    squares = squared_norms(points)
    left, axes = squares.copy(), np.zeros((0, points.shape[1]))
    chosen: list[int] = []
    while len(chosen) < count and (outside := left > EXACT**2 * squares).any():
        chosen.append(_largest(np.where(outside, left, 0), squares))
        axis = dense(points[chosen[-1:]])[0]
        for _ in range(2):  # once leaves rounding error along the earlier axes
            axis = axis - (axes @ axis) @ axes
        axes = np.vstack([axes, axis / np.linalg.norm(axis)])
        left -= (points @ axes[-1]) ** 2
    off_span = float(np.sqrt((left / squares).max(initial=0)))
    if len(chosen) == count:
        return Corners(_grow_volume(points, chosen, squares), off_span)
    while 0 < len(chosen) < count:
        basis = dense(points[chosen])
        weights, distances = cone_fit(points, basis)
        worst = _first_peak(distances / squares)
        if distances[worst] <= EXACT**2 * squares[worst]:
            break
        reach = points @ (dense(points[[worst]])[0] - weights[worst] @ basis)
        reach[chosen] = -np.inf
        chosen.append(_largest(reach, squares))
    return Corners(chosen, off_span)


def outside_cone(points: Matrix, basis: Array, tolerance: float) -> Array:
    """Which points lie further from the cone of `basis` than `tolerance` times their norm."""
    outside: Array = cone_fit(points, basis)[1] > tolerance**2 * squared_norms(points)
    return outside


def exposing_slopes(basis: Array) -> Array:
    """For each row of `basis`, a linear function that is 1 there and at most 0 on the others.

    It follows the part of that row which the others do not explain.
    """
    left, values, right = np.linalg.svd(basis, full_matrices=False)
    if len(values) == len(basis) and values[-1] > EXACT * values[0] / len(basis):
        dual: Array = (left / values) @ right
        return dual
    slopes = basis.copy()
    for k, row in enumerate(basis):
        others = np.delete(basis, k, axis=0)
        residual = row - cone_fit(row[None], others)[0][0] @ others
        if residual @ residual > _TIE**2 * (row @ row):  # else no function exposes it
            slopes[k] = residual
    slopes /= np.einsum("ij,ij->i", slopes, basis)[:, None]
    return slopes


def doubts(points: Matrix, basis: Array) -> Array:
    """For each row of `basis`, how strongly the points outside its cone blame that row.

    A corner that falls short leaves out points that are mostly made of it.
    """
    weights = points @ exposing_slopes(basis).T
    shortfall = np.maximum(-weights - EXACT, 0).sum(axis=1)
    blame: Array = shortfall @ np.maximum(weights, 0) ** 2
    return blame


def _grow_volume(points: Matrix, chosen: list[int], squares: Array) -> list[int]:
    """Swap points in while that enlarges the simplex."""
    for _ in range(_MOST_SWAPS * len(chosen)):
        growth = np.abs(points @ exposing_slopes(dense(points[chosen])).T)
        growth[chosen] = 0
        slot = _first_peak(growth.max(axis=0))
        if growth[:, slot].max() <= 1 + EXACT:
            break
        chosen[slot] = _largest(growth[:, slot], squares)
    return chosen


def _largest(values: Array, squares: Array) -> int:
    """Where `values` peak. Tied points share a face, and the longest of them is a corner."""
    return _first_peak(np.where(_at_peak(values), squares, -1))


def _first_peak(values: Array) -> int:
    """Like argmax, but rounding error never decides, so another machine replays the same run."""
    return int(_at_peak(values).argmax())


def _at_peak(values: Array) -> Array:
    peak = values.max()
    tied: Array = values >= peak - _TIE * abs(peak)
    return tied
