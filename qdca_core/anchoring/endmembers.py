"""Endmembers: the anchors without their noise. This is classical work, done after the search."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdca_core.anchoring.nnls import fit_products, nnls
from qdca_core.anchoring.rank import BalancedRows
from qdca_core.anchoring.rows import Matrix, Rows, dense, reciprocal, squared_norms
from qdca_core.ir import Array
from qdca_core.options import Refine

_AVERAGING_ROUNDS = 16
_SETTLED = 3e-4  # radians that an endmember may still move in a round
# How much farther than white noise of the same size a material's own variability spreads its rows.
_VARIABILITY = 5
_OUTLIER = 25  # times the typical squared residual
_OUTLIERS_SHARE = 0.1  # of the residual, from which outliers distort its shape
_EXACT = 1e-12  # a squared relative residual that is rounding
_MOSTLY_NOISE = 0.25  # a squared relative residual past which the data are not of low rank
_ALS_ROUNDS, _PLAIN_ROUNDS = 50, 5
_MOMENTUM = 0.9
_CLOSED = 0.99  # the mean of the fitted sums of weights, if they scatter by a tenth
_ALS_SETTLED = 1e-5


def refine_anchors(
    values: Matrix, anchors: Array, refine: Refine, usable: Array | None = None
) -> Array:
    """(r, m) endmembers in the anchors' order. The rows are read in blocks."""
    rows = Rows(values, usable, compact=True)
    refined = np.array(dense(rows[anchors]))
    if refine == "average":
        refined = _averaged(rows, refined)
    elif refine == "als":
        refined = _alternated(rows, refined)
    if rows.columns is None:
        return refined
    # Zeros that are never written take no memory, which counts among millions of columns.
    endmembers, (owners, places) = np.zeros((len(anchors), values.shape[1])), refined.nonzero()
    endmembers[owners, rows.columns[places]] = refined[owners, places]
    return endmembers


@dataclass(frozen=True, eq=False)
class _Noise:
    """What lies outside the r leading singular vectors."""

    signal: Array
    """(m, r) those vectors."""
    squares: Array
    """(n,) each row's squared norm."""
    absolute: float
    relative: float
    """The median squared residual, and the median over the rows' squared norms."""
    tolerance: float
    """The squared noise to expect within the signal's span, per unit of squared residual."""

    @classmethod
    def of(cls, rows: Rows, rank: int) -> Self | None:
        """None if there is no noise to remove, or nothing but noise."""
        balanced = BalancedRows.of(rows)
        squares, live = balanced.squares, np.flatnonzero(balanced.squares)
        dimensions = min(len(live), rows.shape[1]) - rank
        if dimensions <= 0:
            return None
        operator = balanced.operator
        for _ in range(2):
            values, vectors = operator.leading_vectors(rank + 1)
            signal = np.ascontiguousarray(vectors[:, :rank])
            explained = [squared_norms(block @ signal) for _, block in rows.blocks()]
            residuals = (squares - np.concatenate(explained)).clip(min=0)
            total = residuals @ operator.factors**2
            if not _EXACT < total / np.sqrt(squares).sum() < _MOSTLY_NOISE:
                return None
            # White noise puts an even share of the residual along each direction. Variability
            # puts most along a few, and is taken to be as strong within the signal's span.
            even, strongest = 1 / dimensions, min(1, values[rank] ** 2 / total)
            tolerance = float(even + _VARIABILITY * max(strongest - even, 0))
            medians = np.median([residuals[live], residuals[live] / squares[live]], axis=1)
            noise = cls(signal, squares, float(medians[0]), float(medians[1]), tolerance)
            # Outliers would pass for variability: measure again with their residuals clipped.
            clipped = np.minimum(residuals, noise.largest(squares))
            if clipped @ operator.factors**2 > (1 - _OUTLIERS_SHARE) * total:
                break
            damping = np.sqrt(np.where(residuals > clipped, clipped * reciprocal(residuals), 1))
            operator = replace(operator, factors=operator.factors * damping)
        return noise

    def largest(self, squares: Array) -> Array:
        """The largest squared residual that passes for noise in rows of these squared norms."""
        limits: Array = _OUTLIER * np.maximum(self.absolute, self.relative * squares)
        return limits

    def residuals(self, rows: Matrix, squares: Array) -> Array:
        """The rows' squared noise. What exceeds `largest` is a rare material's own signal."""
        clipped: Array = np.clip(
            squares - squared_norms(rows @ self.signal), 0, self.largest(squares)
        )
        return clipped

    def removed(self, means: Array, expected: Array) -> Array:
        """Shrink each mean's residual by its `expected` squared noise, as James and Stein do."""
        outside = means - means @ self.signal @ self.signal.T
        share = np.minimum(1, expected * reciprocal(squared_norms(outside)))
        shrunk: Array = np.maximum(means - share[:, None] * outside, np.minimum(means, 0))
        return shrunk


def _averaged(rows: Rows, basis: Array) -> Array:
    """Replace each endmember by the mean of the rows that differ from it by no more than noise."""
    noise = _Noise.of(rows, len(basis))
    if noise is None:
        return basis
    endmembers = noise.removed(basis, noise.residuals(basis, squared_norms(basis)))
    for _ in range(_AVERAGING_ROUNDS):
        sums, (counts, residuals) = np.zeros(basis.shape), np.zeros((2, len(basis)))
        for part, block in rows.blocks():
            squares = noise.squares[part]
            pure, owners = _pure_rows(block @ endmembers.T, squares, endmembers, noise)
            members, belongs = block[pure], np.eye(len(basis))[owners]
            sums += (members.T @ belongs).T
            counts += belongs.sum(axis=0)
            residuals += noise.residuals(members, squares[pure]) @ belongs
        each = reciprocal(counts)
        means = noise.removed(sums * each[:, None], residuals * each**2)
        before, endmembers = endmembers, np.where(counts[:, None] > 0, means, endmembers)
        if _largest_turn(before, endmembers) < _SETTLED:
            break
    return endmembers


def _pure_rows(
    products: Array, squares: Array, endmembers: Array, noise: _Noise
) -> tuple[Array, Array]:
    """The rows that one endmember explains nearly as well as all do, and that endmember."""
    gram, slack = endmembers @ endmembers.T, 1 + noise.tolerance
    along = products * reciprocal(np.sqrt(np.diag(gram)))
    owners = along.argmax(axis=1)
    nearest = along[np.arange(len(along)), owners]
    to_endmember = squares - nearest**2
    near = np.flatnonzero((nearest > 0) & (to_endmember <= slack * noise.largest(squares)))
    to_cone = fit_products(gram, products[near], squares[near])[1]
    pure = near[to_endmember[near] <= slack * to_cone + _EXACT * squares[near]]
    return pure, owners[pure]


def _alternated(rows: Rows, endmembers: Array) -> Array:
    """Alternating non-negative least squares, which can move endmembers beyond every row.

    Plain rounds creep, so each starts a little further along the last step, as Nesterov's do.
    """
    ahead = endmembers
    for done in range(_ALS_ROUNDS):
        gram, totals, count = ahead @ ahead.T, np.zeros(len(ahead)), 0
        weights_gram, products = np.zeros(gram.shape), np.zeros(ahead.shape[::-1])
        for _, block in rows.blocks():
            weights = nnls(gram, block @ ahead.T)
            count += int(weights.any(axis=1).sum())
            totals += weights.sum(axis=0)
            weights_gram += weights.T @ weights
            products += block.T @ weights
        fitted = nnls(weights_gram, products, endmembers.T > 0).T
        before = endmembers
        endmembers = np.where(fitted.any(axis=1, keepdims=True), fitted, endmembers)
        if _largest_turn(before, endmembers) < _ALS_SETTLED:
            break
        momentum = _MOMENTUM * done / (done + 3) if done < _ALS_ROUNDS - _PLAIN_ROUNDS else 0
        ahead = np.maximum(endmembers + momentum * (endmembers - before), 0)
    # The fit leaves each endmember's scale open: take the one at which the weights sum to 1.
    factors = nnls(weights_gram, totals[None])[0]
    closed = factors.all() and totals @ factors > _CLOSED * count
    return endmembers / factors[:, None] if closed else endmembers


def _largest_turn(before: Array, after: Array) -> float:
    """The largest angle between corresponding rows, in radians, if it is small."""
    first, second = (m * reciprocal(np.sqrt(squared_norms(m)))[:, None] for m in (before, after))
    return float(np.sqrt(squared_norms(first - second).max()))
