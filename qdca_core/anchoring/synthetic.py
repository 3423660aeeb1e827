"""Generated matrices whose anchors are known."""

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir import Array


def separable(
    n: int,
    m: int,
    rank: int,
    rng: np.random.Generator | int | None = None,
    noise: float = 0.0,
    *,
    decades: float = 0.0,
    dominant: float | None = None,
) -> tuple[Array, Array]:
    """An n x m matrix and the sorted indices of its `rank` anchors.

    Anchors are uniform on [0, 1] and scaled to sum 1; the other rows mix them by Dirichlet(1)
    weights. `noise` is each entry's relative error, `decades` spreads the row sums to make a cone,
    and `dominant` is one anchor's mean share of the mixtures.
    """
    if not 1 <= rank <= min(n, m):
        raise InputError(f"a generated {n} x {m} matrix needs a rank from 1 to {min(n, m)}")
    rng = np.random.default_rng(rng)
    basis = rng.random((rank, m))
    basis /= basis.sum(axis=1, keepdims=True)
    concentration = np.ones(rank)
    if dominant is not None and rank > 1:
        concentration[0] = (rank - 1) * dominant / (1 - dominant)
    weights = rng.dirichlet(concentration, n)
    anchors = rng.choice(n, rank, replace=False)
    weights[anchors] = np.eye(rank)
    if decades:
        weights *= 10 ** rng.uniform(-decades, 0, (n, 1))
    matrix = weights @ basis
    if noise:
        matrix *= np.abs(rng.normal(1, noise, matrix.shape))
    return matrix, np.sort(anchors)
