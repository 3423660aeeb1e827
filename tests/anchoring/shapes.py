"""Exactly separable matrices of awkward shapes, and what counts as finding their anchors."""

import numpy as np


def mixtures(rng, n, rank, concentration=1.0):
    return rng.dirichlet(np.full(rank, concentration), n)


def one_repeated(rng, n, rank):
    weights = mixtures(rng, n, rank)
    weights[rng.random(n) < 0.8] = np.eye(rank)[0]
    return weights


def one_unused(rng, n, rank):
    return mixtures(rng, n, rank) * (np.arange(rank) > 0)


def midpoints(rng, n, rank):
    return np.eye(rank)[rng.integers(rank, size=(n, 2))].sum(axis=1)


def polytope(rng, rank, m):
    """More corners than dimensions: points on a sphere."""
    points = rng.standard_normal((rank, max(3, min(m, rank - 1))))
    points -= points.mean(axis=1, keepdims=True)
    return 1 + points / np.linalg.norm(points, axis=1, keepdims=True)


def nearly_parallel(rng, rank, m):
    return 1 + rng.random((rank, m)) * 10 ** rng.uniform(-4, -1)


def uniform(rng, rank, m):
    return rng.random((rank, m))


SHAPES = {
    "plain": (mixtures, uniform),
    "nearly pure rows": (lambda *size: mixtures(*size, 0.05), uniform),
    "well-mixed rows": (lambda *size: mixtures(*size, 30), uniform),
    "80% copies of an anchor": (one_repeated, uniform),
    "an anchor in no mixture": (one_unused, uniform),
    "midpoints": (midpoints, uniform),
    "nearly parallel anchors": (mixtures, nearly_parallel),
    "more anchors than dimensions": (mixtures, polytope),
}


def awkward(shape, seed):
    """A cone of a random size, with rows over three decades, and its anchors' rows."""
    rng, (make_weights, make_basis) = np.random.default_rng(seed), SHAPES[shape]
    n = rng.choice([4, 9, 20, 60, 300, 1500])
    rank = rng.integers(2, min(n, 10) + 1)
    basis = make_basis(rng, rank, rng.choice([rank, rank + 1, 64]))
    weights = make_weights(rng, n, rank)
    weights[:rank] = np.eye(rank)
    return rng.permutation(weights * 10 ** rng.uniform(-3, 0, (n, 1))) @ basis, basis


def crowded(n, m, rank, seed):
    """Dirichlet(0.1) weights, which put many rows next to each anchor, and the anchors' rows."""
    rng = np.random.default_rng(seed)
    weights, anchors = mixtures(rng, n, rank, 0.1), np.sort(rng.choice(n, rank, replace=False))
    weights[anchors] = np.eye(rank)
    return weights @ uniform(rng, rank, m), anchors


def share_found(found, basis):
    """The share of the rows of `basis` that are proportional to a row of `found`."""
    found, basis = (m / np.linalg.norm(m, axis=1, keepdims=True) for m in (found, basis))
    return (np.linalg.norm(found[:, None] - basis, axis=2).min(axis=0) < 3e-6).mean()
