"""What each candidate would do beside a set of anchors, without solving an NNLS for it."""

import numpy as np

from qdca_core.ir import Array

_RIDGE = 1e-10


class SwapForecast:
    """Squared distances of the scoring rows from the cone of `others` and one more candidate.

    Candidates have length 1. `products` (candidates x scoring rows) and `overlaps` (candidates x
    others) are their inner products; `weights` and `without` are the NNLS fit on `others` alone.
    Differences are taken in double precision, after which single is enough to rank by.
    """

    def __init__(
        self,
        products: Array,
        squares: Array,
        others: list[int],
        overlaps: Array,
        weights: Array,
        without: Array,
    ) -> None:
        self._products, self._overlaps, self._weights = products, overlaps, weights
        self._without = _single(without)
        inverse = np.linalg.inv(overlaps[others] + _RIDGE * np.eye(len(others)))
        # Least squares on `others`, with signs free: the weights, and squared distances left.
        self._row_weights, mixes = inverse @ products[others], overlaps @ inverse
        explained = np.einsum("ij,ij->j", self._row_weights, products[others])
        off_span = np.maximum(1 - np.einsum("ij,ij->i", mixes, overlaps), _RIDGE)[:, None]
        self._rows_off_span = _single(squares - explained)
        self._candidate_weights, self._off_span = _single(mixes), _single(off_span)
        # Holding a weight w at zero adds w^2 times this to a squared distance.
        self._costs = _single(1 / (np.diag(inverse) + mixes**2 / off_span))

    def lower_bounds(self, candidates: Array) -> Array:
        """These let the other anchors' weights go negative."""
        along = self._along_residuals(candidates, self._weights.T)
        bounds: Array = np.maximum(self._without - along * along / self._off_span[candidates], 0)
        return bounds

    def estimates(self, candidates: Array) -> Array:
        """The least-squares error, plus what each negative weight would cost on its own."""
        along = self._along_residuals(candidates, self._row_weights)
        new_weights = along / self._off_span[candidates]
        estimates = self._rows_off_span - new_weights * along
        for k, weights in enumerate(_single(self._row_weights)):
            replaced = new_weights * self._candidate_weights[candidates, k, None]
            negative = np.maximum(replaced - weights, 0)
            estimates += negative * negative * self._costs[candidates, k, None]
        return np.minimum(np.maximum(estimates, self.lower_bounds(candidates)), self._without)

    def _along_residuals(self, candidates: Array, weights: Array) -> Array:
        """Each candidate's product with each residual that `weights` leave, if positive."""
        products = self._products[candidates] - self._overlaps[candidates] @ weights
        return np.maximum(_single(products), 0)


def _single(values: Array) -> Array:
    return values.astype(np.float32)
