"""The final fit: every row's weights on the anchors, and the error."""

import numpy as np

from qdca_core.anchoring.checks import require_finite
from qdca_core.anchoring.nnls import fit_products
from qdca_core.anchoring.rows import Matrix, Rows, dense, squared_norms
from qdca_core.errors import InputError
from qdca_core.ir import Array

_CANCELLED = 1e-8  # a squared error this small is mostly rounding when taken from inner products


def fit_weights(values: Matrix, basis: Matrix, usable: Array | None = None) -> tuple[Array, float]:
    """F >= 0 that minimises |X - F basis|, and that error relative to |X| (Frobenius norms).

    Rows that are not `usable` get zero weights and count in neither norm.
    """
    rows, basis = Rows(values, usable), np.asarray(dense(basis), np.float64)
    if basis.ndim != 2 or basis.shape[1] != rows.shape[1]:
        raise InputError(f"the data have {rows.shape[1]} columns; the basis is {basis.shape}")
    gram, weights = basis @ basis.T, np.empty((rows.shape[0], len(basis)))
    missed = total = 0.0
    for part, block in rows.blocks():
        squares = squared_norms(block)
        require_finite(block, squares, part.start)
        weights[part], distances = fit_products(gram, block @ basis.T, squares)
        if not rows.sparse and distances.sum() < _CANCELLED * squares.sum():
            residual = weights[part] @ basis
            distances = squared_norms(np.subtract(residual, block, out=residual))
        missed, total = missed + distances.sum(), total + squares.sum()
    return weights, float(np.sqrt(missed / total)) if total else 0.0


def frobenius_norm(values: Matrix) -> float:
    """|X|, by which `fit_weights` divides its error."""
    return float(np.sqrt(sum(squared_norms(block).sum() for _, block in Rows(values).blocks())))
