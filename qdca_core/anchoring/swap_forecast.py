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
        inverse = np.linalg.inv(overlaps[others] + _RIDGE * np.eye(len(others)))
        mixes, free = overlaps @ inverse, inverse @ products[others]
        novelty = np.maximum(1 - np.einsum("ij,ij->i", mixes, overlaps), _RIDGE)[:, None]
        self._free, self._without = free, _single(without)
        self._off_span = _single(squares - np.einsum("ij,ij->j", free, products[others]))
        self._mixes, self._novelty = _single(mixes), _single(novelty)
        self._costs = _single(1 / (np.diag(inverse) + mixes**2 / novelty))

    def lower_bounds(self, candidates: Array) -> Array:
        """These let the other anchors' weights go negative."""
        pull = self._pull(candidates, self._weights.T)
        bounds: Array = np.maximum(self._without - pull * pull / self._novelty[candidates], 0)
        return bounds

    def estimates(self, candidates: Array) -> Array:
        """The least-squares error, plus what each negative weight would cost on its own."""
        pull = self._pull(candidates, self._free)
        taken = pull / self._novelty[candidates]
        estimates = self._off_span - taken * pull
        for k, free in enumerate(_single(self._free)):
            shortfall = np.maximum(taken * self._mixes[candidates, k, None] - free, 0)
            estimates += shortfall * shortfall * self._costs[candidates, k, None]
        return np.minimum(np.maximum(estimates, self.lower_bounds(candidates)), self._without)

    def _pull(self, candidates: Array, weights: Array) -> Array:
        """Each candidate's product with each residual that `weights` leave, if positive."""
        products = self._products[candidates] - self._overlaps[candidates] @ weights
        return np.maximum(_single(products), 0)


def _single(values: Array) -> Array:
    return values.astype(np.float32)
