"""Corners of a set of points on a plane off the origin, and directions that single them out."""

import numpy as np

from qdca_core.anchoring.nnls import cone_fit
from qdca_core.anchoring.rows import Matrix, dense, squared_norms
from qdca_core.ir import Array

EXACT = 1e-6
"""Relative distances under this are rounding error, single precision's included."""
_TIE = 1e-9
_SIGMAS = 3
_POINTS_AT_ONCE = 1 << 14
_MOST_SWAPS = 10  # per corner


def extreme_rows(points: Matrix, count: int, tolerance: float = 0.0) -> list[int]:
    """The positions of up to `count` corners; fewer if they explain the rest within `tolerance`.

    They come from successive projection, then from cone residuals once the span is full.
    """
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
    if len(chosen) in (count, points.shape[1]):
        chosen = _grow_volume(points, chosen, squares)
    while 0 < len(chosen) < count:
        basis = dense(points[chosen])
        weights, distances = cone_fit(points, basis)
        worst = _first_peak(distances / squares)
        if distances[worst] <= (EXACT**2 + tolerance**2) * squares[worst]:
            break
        reach = points @ (dense(points[[worst]])[0] - weights[worst] @ basis)
        reach[chosen] = -np.inf
        chosen.append(_largest(reach, squares))
    return chosen


def homogeneous(coordinates: Array) -> Array:
    """With a last coordinate of 1, so that the points' hull is a section of their cone."""
    return np.hstack([coordinates, np.ones((len(coordinates), 1))])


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


def any_beyond(points: Array, among: Array, corners: Array, noise: Array, ties: bool) -> bool:
    """Whether one of `points` (n, d) for which `among` is true would be a better corner.

    It must lie in the corners' span, and pass one of them by more than the `noise` (d,) explains.
    With `ties`, a point outside their hull that is level with one counts too.
    """
    basis = homogeneous(corners)
    slopes, off_span = exposing_slopes(basis), np.linalg.svd(basis)[2][len(basis) :]
    margins = np.maximum(_SIGMAS * np.linalg.norm(slopes[:, :-1] * noise, axis=1), EXACT / 2)
    width = 2 * _SIGMAS * float(np.linalg.norm(noise)) + EXACT
    for start in range(0, len(points), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        weights = slopes[:, :-1] @ points[part].T + slopes[:, -1:]
        near = np.flatnonzero((weights.max(axis=0) >= 1 - EXACT) & among[part])
        weights, distances = weights[:, near], homogeneous(points[part][near]) @ off_span.T
        beyond = (weights > 1 + margins[:, None]).any(axis=0)
        if ties and len(basis) <= basis.shape[1]:
            beyond |= weights.min(axis=0) < -0.5
        if (beyond & (squared_norms(distances) <= width**2)).any():
            return True
    return False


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
