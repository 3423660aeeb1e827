"""What each row, and each column, is made of."""

from collections.abc import Callable, Iterator

import numpy as np

from qdca_core.anchoring.checks import require_finite
from qdca_core.anchoring.nnls import nnls
from qdca_core.anchoring.rows import Matrix, Rows, dense, reciprocal, squared_norms
from qdca_core.ir import Array
from qdca_core.options import Convention

_PENALTY = 100  # times the largest squared endmember: each round cuts |sum - 1| by this factor
_MOST_ROUNDS = 8
_SUM_MISFIT = 0.05  # relative scatter in the columns' sums, past which they differ in depth
_SAMPLED_ROWS = 2000


class _InnerProducts:
    """The endmembers' inner products with each other, and with the rows a block at a time.

    Columns in which the endmembers are NaN are left out. Empty sparse columns cost nothing.
    """

    def __init__(self, values: Matrix, endmembers: Array, usable: Array | None) -> None:
        self._rows = Rows(values, usable, compact=True)
        columns = slice(None) if self._rows.columns is None else self._rows.columns
        self._known = ~np.isnan(endmembers[0, columns])
        self._endmembers = endmembers[:, columns][:, self._known]
        used = np.nan_to_num(endmembers[:, endmembers.any(axis=0)])
        self.gram: Array = used @ used.T

    def __iter__(self) -> Iterator[tuple[slice, Array, Array]]:
        """Each block's place, its (rows, r) products and its rows' squared norms."""
        for part, whole in self._rows.blocks():
            block = whole if self._known.all() else whole[:, np.flatnonzero(self._known)]
            squares = squared_norms(block)
            require_finite(whole, squares, part.start, self._rows.columns)
            yield part, block @ self._endmembers.T, squares


def unmix(
    values: Matrix, endmembers: Array, convention: Convention, usable: Array | None = None
) -> tuple[Array, Array, float]:
    """(n, r) fractions, each row's relative error, and that of the whole (Frobenius norms).

    A row without data, or with no weight on any endmember, has NaN fractions.
    """
    inner, n = _InnerProducts(values, endmembers, usable), values.shape[0]
    gram, (missed, squares) = inner.gram, np.empty((2, n))
    fractions = np.empty((n, len(gram)))
    for part, products, block_squares in inner:
        squares[part] = block_squares
        weights = (_summing_to_one if convention == "sum-to-one" else nnls)(gram, products)
        weights[squares[part] == 0] = 0
        missed[part] = squares[part] - np.einsum("ij,ij->i", weights, 2 * products - weights @ gram)
        lengths = np.sqrt(np.diag(gram)) if convention == "unit-shares" else 1
        fractions[part] = shares(weights * lengths)
    missed = missed.clip(min=0)
    error = np.sqrt(missed.sum() / squares.sum()) if squares.any() else 0
    return fractions, np.sqrt(missed * reciprocal(squares)), float(error)


def shares(weights: Array) -> Array:
    """Each row over its sum, or NaN if that is 0."""
    totals = weights @ np.ones((weights.shape[1], 1))
    result: Array = weights / np.where(totals > 0, totals, np.nan)
    return result


def _summing_to_one(gram: Array, products: Array) -> Array:
    """Fully constrained least squares, by the method of multipliers around `nnls`."""
    penalty, targets, weights = _PENALTY * gram.max(), np.ones((len(products), 1)), None
    for _ in range(_MOST_ROUNDS):
        guess = None if weights is None else weights > 0
        weights = nnls(gram + penalty, products + penalty * targets, guess)
        shortfall = 1 - weights.sum(axis=1, keepdims=True)
        if np.abs(shortfall).max() < 1e-9:
            break
        targets += shortfall
    assert weights is not None
    return weights


def column_proportions(endmembers: Array, weight_totals: Callable[[], Array]) -> Array:
    """(r, m) each column's make-up. An empty column has NaN.

    An endmember is a component's proportions times an unknown factor. The factors are those
    that make every column sum to 1. If none do, the columns were measured to different depths,
    and the factors are `weight_totals`: the proportions are then shares of the signal.
    """
    endmembers = endmembers.clip(min=0)
    occupied = endmembers[:, endmembers.any(axis=0)]
    gram = occupied @ occupied.T
    factors = nnls(gram, occupied.sum(axis=1)[None])[0]
    if not factors.all() or np.std(factors @ occupied) > _SUM_MISFIT:
        factors = weight_totals()
    return shares(endmembers.T * factors).T


def weight_totals(values: Matrix, endmembers: Array, usable: Array | None = None) -> Array:
    """(r,) the sum over the rows of their non-negative weights."""
    inner = _InnerProducts(values, endmembers, usable)
    totals: Array = np.sum([nnls(inner.gram, block).sum(axis=0) for _, block, _ in inner], axis=0)
    return totals


def spectral_angles(values: Matrix, endmembers: Array, usable: Array | None = None) -> Array:
    """(n, r) degrees between each row and each endmember. A row without data has NaN."""
    inner = _InnerProducts(values, endmembers, usable)
    angles = np.empty((values.shape[0], len(endmembers)), np.float32)
    for part, products, squares in inner:
        lengths = np.sqrt(np.outer(squares, np.diag(inner.gram)))
        cosines = products / np.where(lengths > 0, lengths, np.nan)
        angles[part] = np.degrees(np.arccos(cosines.clip(-1, 1)))
    return angles


def looks_logged(values: Matrix, usable: Array | None = None) -> bool:
    """Whether a tall table is like logged expression: levels of 3 to 30 at most, set by the row.

    Unlogged levels span decades, so that the largest is far above the median.
    """
    n, m = values.shape
    if n < max(100, m) or m > _SAMPLED_ROWS:
        return False
    sample = dense(
        Rows(values, usable)[np.arange(0, n, -(-n // min(n, 2**18 // m, _SAMPLED_ROWS)))]
    )
    positive = sample[sample > 0]
    if not len(positive) or not 3 < positive.max() < min(30, 20 * np.median(positive)):
        return False
    counts = (positive == positive.round()).all()
    return bool(not counts and sample.mean(axis=1).var() > sample.var(axis=1).mean())
