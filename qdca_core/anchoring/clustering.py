"""k-means, seeded by k-means++ over all points so that a small, distant cluster gets a centre."""

import numpy as np

from qdca_core.anchoring.rows import squared_norms
from qdca_core.ir import Array

_LLOYD_STEPS = 4
_FITTED_PER_CLUSTER = 128  # centres are fitted on about this many points each
_POINTS_AT_ONCE, _DISTANCES_AT_ONCE = 1 << 14, 1 << 19
_SAME_POINT = 1e-5  # squared distances this far below the squared norms are float32 rounding


def k_means(points: Array, count: int, rng: np.random.Generator) -> Array:
    """(len(points),) labels under `count`. Some go unused if there are fewer distinct points."""
    mean, columns = points.mean(axis=0), np.empty(points.shape[::-1], np.float32)
    reach = np.abs([points.max(axis=0) - mean, points.min(axis=0) - mean]).max() or 1
    for start in range(0, len(points), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        columns[:, part] = (points[part] - mean).T / reach
    seeds = _seeds(columns, count, rng)
    stride = max(1, len(points) // (_FITTED_PER_CLUSTER * count))
    fitted = columns if stride == 1 else np.c_[columns[:, seeds], columns[:, ::stride]]
    centres = columns[:, seeds].T
    for _ in range(_LLOYD_STEPS):
        members = (_nearest(fitted, centres) == np.arange(len(centres))[:, None]).astype(np.float32)
        sizes = members.sum(axis=1)
        centres = (members @ fitted.T)[sizes > 0] / sizes[sizes > 0, None]
    return _nearest(columns, centres)


def _seeds(columns: Array, count: int, rng: np.random.Generator) -> list[int]:
    """Each is drawn in proportion to its squared distance from the nearest one before it."""
    squares = np.einsum("ij,ij->j", columns, columns)
    own, distances = squares * (1 - _SAME_POINT), np.full(len(squares), np.inf, np.float32)
    seeds = [int(rng.integers(len(squares)))]
    for draw in rng.random(count - 1):
        last = seeds[-1]
        np.minimum(distances, own - 2 * columns[:, last] @ columns + own[last], out=distances)
        cumulative = np.maximum(distances, 0).cumsum(dtype=np.float64)
        if not cumulative[-1]:
            break
        seeds.append(int(cumulative.searchsorted(draw * cumulative[-1], side="right")))
    return seeds


def _nearest(columns: Array, centres: Array) -> Array:
    halves, size = squared_norms(centres) / 2, _DISTANCES_AT_ONCE // len(centres)
    blocks = (columns[:, start : start + size] for start in range(0, columns.shape[1], size))
    return np.concatenate([(block.T @ centres.T - halves).argmax(axis=1) for block in blocks])
