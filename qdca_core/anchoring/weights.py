"""The final fit: every row's weights on the anchors, and the error."""

from dataclasses import dataclass

import numpy as np

from qdca_core.anchoring.checks import require_finite
from qdca_core.anchoring.nnls import fit_products
from qdca_core.anchoring.rows import Matrix, Rows, dense, reciprocal, squared_norms
from qdca_core.errors import InputError
from qdca_core.ir import Array

_CANCELLED = 1e-8  # a squared error this small is mostly rounding when taken from inner products


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Array
    """F >= 0 that minimises |X - F basis|."""
    error: float
    """That error relative to |X|, in the Frobenius norm."""
    residuals: Array
    """(n,) each row's error relative to its own norm; 0 for a row without data."""


def fit_rows(rows: Rows, basis: Array) -> Fit:
    gram, n = basis @ basis.T, rows.shape[0]
    weights, distances, squares = np.empty((n, len(basis))), np.empty(n), np.empty(n)
    for part, block in rows.blocks():
        squares[part] = squared_norms(block)
        require_finite(block, squares[part], part.start)
        weights[part], distances[part] = fit_products(gram, block @ basis.T, squares[part])
        if not rows.sparse and distances[part].sum() < _CANCELLED * squares[part].sum():
            residual = weights[part] @ basis
            distances[part] = squared_norms(np.subtract(residual, block, out=residual))
    error = float(np.sqrt(distances.sum() / squares.sum())) if squares.any() else 0.0
    return Fit(weights, error, np.sqrt(distances * reciprocal(squares)))


def fit_weights(values: Matrix, basis: Matrix, usable: Array | None = None) -> tuple[Array, float]:
    """F >= 0 that minimises |X - F basis|, and that error relative to |X| (Frobenius norms).

    Rows that are not `usable` get zero weights and count in neither norm.
    """
    rows, basis = Rows(values, usable), np.asarray(dense(basis), np.float64)
    if basis.ndim != 2 or basis.shape[1] != rows.shape[1]:
        raise InputError(f"the data have {rows.shape[1]} columns; the basis is {basis.shape}")
    fit = fit_rows(rows, basis)
    return fit.weights, fit.error
