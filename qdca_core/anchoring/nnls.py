"""Non-negative least squares for many right-hand sides at once."""

import numpy as np

from qdca_core.anchoring.rows import Matrix, reciprocal, squared_norms
from qdca_core.ir import Array

_WORST_CONDITION = 1e9  # of the Gram matrix; past it, pivoting on normal equations is unreliable
_MOST_PIVOTS = 12
_SLACK = 1e-12
_ENTRIES_AT_ONCE = 1 << 21


def nnls(gram: Array, products: Array) -> Array:
    """F >= 0 that minimises |X - F B|, given `gram` = B B^T and `products` = X B^T.

    Block principal pivoting (Kim and Park, 2011) runs on all rows together. The few rows that
    it leaves, and all rows if B's are dependent, go to Lawson and Hanson's method.
    """
    weights = np.zeros(products.shape)
    if not weights.size:
        return weights
    unit = reciprocal(np.sqrt(np.diag(gram)))
    gram, products = gram * unit * unit[:, None], products * unit
    values, vectors = np.linalg.eigh(gram)
    left = np.arange(len(products))
    if values[0] * _WORST_CONDITION > values[-1]:
        size = max(1, _ENTRIES_AT_ONCE // gram.size)
        parts = ((start, slice(start, start + size)) for start in left[::size])
        left = np.concatenate([at + _pivot(gram, products[p], weights[p]) for at, p in parts])
    if len(left) and values[-1] > 0:
        weights[left] = _one_by_one(values, vectors, products[left])
    weights *= unit
    return weights


def cone_fit(rows: Matrix, basis: Array) -> tuple[Array, Array]:
    """The weights of `rows` on `basis`, and each row's squared distance from its cone."""
    return fit_products(basis @ basis.T, rows @ basis.T, squared_norms(rows))


def fit_products(gram: Array, products: Array, squares: Array) -> tuple[Array, Array]:
    """`cone_fit` from inner products alone; distances are good to 1e-8 of a row's norm."""
    weights = nnls(gram, products)
    explained = np.einsum("ij,ij->i", weights, 2 * products - weights @ gram)
    return weights, np.maximum(squares - explained, 0)


def _pivot(gram: Array, products: Array, weights: Array) -> Array:
    """Write the solved rows into `weights`, and return the indices of the others."""
    rows = np.arange(len(products))
    slack = _SLACK * np.abs(products).sum(axis=1, keepdims=True)
    free = np.ones(products.shape, bool)
    trial = np.linalg.solve(gram, products.T).T
    for _ in range(_MOST_PIVOTS):
        wrong = np.where(free, trial, trial @ gram - products) < -slack
        weights[rows] = np.maximum(trial, 0)
        again = wrong.any(axis=1)
        rows, products, slack = rows[again], products[again], slack[again]
        if not len(rows):
            break
        free = (free ^ wrong)[again]
        trial = _solve_free(gram, products, free)
    return rows


def _solve_free(gram: Array, products: Array, free: Array) -> Array:
    """Least squares on each row's `free` variables, the others held at zero."""

    def systems(masks: Array) -> Array:
        return np.where(masks[:, :, None] & masks[:, None, :], gram, np.eye(len(gram)))

    targets = (products * free)[:, :, None]
    if len(gram) < 63:
        codes = free @ (1 << np.arange(len(gram)))
        _, first, pattern = np.unique(codes, return_index=True, return_inverse=True)
        if 3 * len(first) < len(free):  # an inverse costs about three solves
            shared: Array = np.linalg.inv(systems(free[first]))[pattern] @ targets
            return shared[:, :, 0]
    return np.linalg.solve(systems(free), targets)[:, :, 0]


def _one_by_one(values: Array, vectors: Array, products: Array) -> Array:
    from scipy.optimize import nnls as lawson_hanson  # slow to import, and seldom needed

    kept = values > values[-1] * len(values) * np.finfo(float).eps
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    factor = np.ascontiguousarray((vectors * roots).T)
    targets = products @ (vectors / roots)
    return np.array([lawson_hanson(factor, y, maxiter=100 * len(values))[0] for y in targets])
