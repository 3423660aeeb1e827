"""Non-negative least squares for many right-hand sides at once."""

import numpy as np

from qdca_core.anchoring.rows import Matrix, reciprocal, squared_norms
from qdca_core.ir import Array

_WORST_CONDITION = 1e9  # of the Gram matrix; past it, pivoting on normal equations is unreliable
_MOST_PIVOTS = 12
# Rows with the same free variables share an inverse, if that is cheaper than solving for each.
_MOST_BITS = 14
_SOLVES_PER_INVERSE = 5
_FEW_SOLVES = 200  # these cost less than the calls that would make them
_SLACK = 1e-12
_ENTRIES_AT_ONCE = 1 << 21


def nnls(gram: Array, products: Array, guess: Array | None = None) -> Array:
    """F >= 0 that minimises |X - F B|, given `gram` = B B^T and `products` = X B^T.

    Block principal pivoting (Kim and Park, 2011) runs on all rows together. The few rows that
    it leaves, and all rows if B's are dependent, go to Lawson and Hanson's method.
    A `guess` at which weights are positive only saves time.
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
        free = np.ones(products.shape, bool) if guess is None else guess
        parts = (slice(start, start + size) for start in left[::size])
        left = np.concatenate(
            [left[p][_pivot(gram, products[p], free[p], weights[p])] for p in parts]
        )
    if len(left) and values[-1] > 0:
        weights[left] = _one_by_one(values, vectors, products[left])
    weights *= unit
    return weights


def cone_fit(rows: Matrix, basis: Array) -> tuple[Array, Array]:
    """The weights of `rows` on `basis`, and each row's squared distance from its cone."""
    return fit_products(basis @ basis.T, rows @ basis.T, squared_norms(rows))


def fit_products(
    gram: Array, products: Array, squares: Array, guess: Array | None = None
) -> tuple[Array, Array]:
    """`cone_fit` from inner products alone; distances are good to 1e-8 of a row's norm."""
    weights = nnls(gram, products, guess)
    explained = np.einsum("ij,ij->i", weights, 2 * products - weights @ gram)
    return weights, np.maximum(squares - explained, 0)


def _pivot(gram: Array, products: Array, free: Array, weights: Array) -> Array:
    """Write the solved rows into `weights`, and return the indices of the others."""
    rows = np.arange(len(products))
    slack = _SLACK * np.abs(products).sum(axis=1, keepdims=True)
    for _ in range(_MOST_PIVOTS):
        trial = _solve_free(gram, products, free)
        wrong = np.where(free, trial, trial @ gram - products) < -slack
        weights[rows] = np.maximum(trial, 0)
        again = wrong.any(axis=1)
        rows, products, slack = rows[again], products[again], slack[again]
        if not len(rows):
            break
        free = (free ^ wrong)[again]
    return rows


def _solve_free(gram: Array, products: Array, free: Array) -> Array:
    """Least squares on each row's `free` variables, the others held at zero."""
    if free.all():
        return np.linalg.solve(gram, products.T).T
    if len(gram) <= _MOST_BITS:
        bits = 1 << np.arange(len(gram))
        codes = free @ bits
        patterns = np.flatnonzero(np.bincount(codes))
        if len(patterns) * _SOLVES_PER_INVERSE < max(len(free), _FEW_SOLVES):
            masks = patterns[:, None] & bits > 0
            pairs = masks[:, :, None] & masks[:, None, :]
            inverses = np.linalg.inv(np.where(pairs, gram, np.eye(len(gram))))
            shared: Array = np.einsum(
                "ijk,ik->ij", inverses[np.searchsorted(patterns, codes)], products * free
            )
            return shared
    solution, sizes = np.zeros(products.shape), free.sum(axis=1)
    for size in np.flatnonzero(np.bincount(sizes)[1:]) + 1:
        rows = np.flatnonzero(sizes == size)
        columns = np.nonzero(free[rows])[1].reshape(-1, size)
        systems = gram.take(columns[:, :, None] * len(gram) + columns[:, None, :])
        place = rows[:, None], columns
        solution[place] = np.linalg.solve(systems, products[place][:, :, None])[:, :, 0]
    return solution


def _one_by_one(values: Array, vectors: Array, products: Array) -> Array:
    from scipy.optimize import nnls as lawson_hanson  # slow to import, and seldom needed

    kept = values > values[-1] * len(values) * np.finfo(float).eps
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    factor = np.ascontiguousarray((vectors * roots).T)
    targets = products @ (vectors / roots)
    return np.array([lawson_hanson(factor, y, maxiter=100 * len(values))[0] for y in targets])
