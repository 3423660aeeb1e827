"""The matrix that the circuits apply, decomposed in passes over the caller's rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.anchoring.rows import Rows, squared_norms
from qdca_core.ir import Array, Spectrum

_SPARE_VECTORS = 8
_PASSES = 2
_ROWS_TO_START = 1 << 17  # the first pass only improves the start, so it may skip the rest
_ROWS_AT_ONCE = 1 << 14
_ROUNDING = 1e-12  # singular values this far below the rows' size are not in the data


@dataclass(frozen=True, eq=False)
class Operator:
    """The matrix whose row i is `factors[i] * X[i] - shares[i] * centre`. It is never formed."""

    rows: Rows
    factors: Array
    shares: Array
    centre: Array

    @classmethod
    def uncentred(cls, rows: Rows, factors: Array) -> Self:
        return cls(rows, factors, np.zeros(len(factors)), np.zeros(rows.shape[1]))

    @classmethod
    def centred(cls, rows: Rows, factors: Array, sums: Array) -> Self:
        """Centred on the mean row. A row scaled to a sum under 1 weighs that much less."""
        shares = factors * sums
        total = sum((factors * shares)[part] @ block for part, block in rows.blocks())
        return cls(rows, factors, shares, total / (shares @ shares))

    def leading_vectors(
        self, count: int, spare: int = _SPARE_VECTORS, passes: int = _PASSES
    ) -> tuple[Array, Array]:
        """The largest singular values and their right vectors, by subspace iteration.

        They are exact if the rank is at most `count`, which separable data's is.
        """
        n, m = self.rows.shape
        width = min(count + spare, n, m)
        # A fixed start, because the operator depends on the matrix alone.
        image = np.random.default_rng(0).standard_normal((m, width))
        strides = [] if width == m else [max(1, n // _ROWS_TO_START), *[1] * (passes - 2)]
        for stride in [*strides, 1]:
            image = self._gram_times(np.linalg.qr(image).Q, stride)
        vectors, squares, _ = np.linalg.svd(image, full_matrices=False)
        return np.sqrt(squares[:count]), vectors[:, :count]

    def scores(self, count: int, norms: Array) -> tuple[Array, Array]:
        """The rows on up to `count` leading vectors, and their squared distances from that span.

        `norms` are those of the rows of X.
        """
        vectors = np.c_[self.leading_vectors(count, spare=1)[1], self.centre]
        shift, n = self.centre @ vectors, self.rows.shape[0]
        scores, along_centre = np.empty((n, len(shift) - 1)), np.empty(n)
        for part, block in self.rows.blocks():
            moved = self._moved(part, block @ vectors, shift)
            scores[part], along_centre[part] = moved[:, :-1], moved[:, -1]
        rotation = np.linalg.eigh(scores.T @ scores).eigenvectors[:, ::-1]
        for start in range(0, n, _ROWS_AT_ONCE):
            scores[start : start + _ROWS_AT_ONCE] @= rotation
        # LAPACK's signs are arbitrary, and a resumed run must ask for the same circuits.
        weights = np.random.default_rng(0).random(min(n, _ROWS_AT_ONCE)) - 0.5
        scores *= np.where(weights @ scores[: len(weights)] < 0, -1, 1)
        # |p - s c|^2 = |p|^2 - 2 s (p - s c).c - s^2 |c|^2
        squares = (self.factors * norms) ** 2 - self.shares * (
            2 * along_centre + self.shares * shift[-1]
        )
        return scores, np.maximum(squares - squared_norms(scores), 0)

    def spectrum(self, vectors: Array) -> Spectrum:
        """The operator on the span of the orthonormal `vectors`."""
        # Factored block by block and in place, as `left` is the one large array.
        left = np.empty((self.rows.shape[0], vectors.shape[1]), order="F")
        shift, parts, triangles = self.centre @ vectors, [], []
        for part, block in self.rows.blocks():
            basis, triangle = np.linalg.qr(self._moved(part, block @ vectors, shift))
            left[part, : len(triangle)] = basis
            parts.append(part)
            triangles.append(triangle)
        rotations, values, right = np.linalg.svd(np.vstack(triangles), full_matrices=False)
        edges = np.cumsum([len(triangle) for triangle in triangles[:-1]], dtype=int)
        for part, rotation in zip(parts, np.split(rotations, edges), strict=True):
            left[part, : len(values)] = left[part, : len(rotation)] @ rotation
        size = max(values[0], np.linalg.norm(self.shares) * np.linalg.norm(self.centre))
        rank = np.count_nonzero(values > _ROUNDING * size)
        left.flags.writeable = False
        return Spectrum(left[:, :rank], values[:rank], vectors @ right[:rank].T)

    def _moved(self, part: slice, products: Array, shift: Array) -> Array:
        products *= self.factors[part, None]
        products -= self.shares[part, None] * shift
        return products

    def _gram_times(self, vectors: Array, stride: int) -> Array:
        """Over every `stride`-th block of rows."""
        vectors = np.ascontiguousarray(vectors)
        total, shift = np.zeros(vectors.shape[::-1]), self.centre @ vectors
        pull = np.zeros(len(shift))
        for part, block in self.rows.blocks(stride):
            image = self._moved(part, block @ vectors, shift)
            pull += self.shares[part] @ image
            image *= self.factors[part, None]
            total += image.T @ block
        product: Array = total.T - np.outer(self.centre, pull)
        return product
