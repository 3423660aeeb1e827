"""Reading the caller's matrix, dense or sparse, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from qdca_core.ir import Array

Matrix: TypeAlias = Any
"""A 2-D NumPy array or a SciPy sparse array."""

_ENTRIES_PER_BLOCK = 1 << 19
_FEWEST_PER_BLOCK = 32  # thinner blocks make matrix products slow


def is_sparse(matrix: Matrix) -> bool:
    return scipy.sparse.issparse(matrix)


def dense(matrix: Matrix) -> Array:
    result: Array = matrix.toarray() if is_sparse(matrix) else matrix
    return result


def squared_norms(matrix: Matrix) -> Array:
    if is_sparse(matrix):
        return np.asarray(matrix.multiply(matrix).sum(axis=1))
    squares: Array = np.einsum("ij,ij->i", matrix, matrix)
    return squares


def scaled(matrix: Matrix, factors: Array) -> Matrix:
    """Each row times its factor."""
    if is_sparse(matrix):
        return scipy.sparse.diags_array(factors) @ matrix
    return matrix * factors[:, None]


def stacked(blocks: list[Matrix]) -> Matrix:
    if is_sparse(blocks[0]):
        return scipy.sparse.vstack(blocks, format="csr")
    return np.vstack(blocks)


def reciprocal(values: Array) -> Array:
    """1 / values, with 0 where a value is 0."""
    result: Array = np.divide(1, values, np.zeros(values.shape), where=values != 0)
    return result


def draw_by_size(sizes: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`count` positions, with chances in proportion to `sizes` but at most 1, and those chances.

    They are evenly spaced in order of size, so faint and bright rows each get their due.
    """
    if len(sizes) <= count:
        return np.arange(len(sizes)), np.ones(len(sizes))
    order = np.lexsort((rng.random(len(sizes)), -sizes.astype(np.float32)))
    tails = np.cumsum(sizes[order][::-1])[::-1][:count]
    chances = np.minimum(sizes[order] / (tails / np.arange(count, 0, -1)).min(), 1)
    marks = np.searchsorted(np.cumsum(chances), np.arange(count) + rng.random())
    drawn = np.unique(marks.clip(max=len(sizes) - 1))
    return order[drawn], chances[drawn]


class Rows:
    """The rows of `values` as float64, never all at once. Unusable rows read as zeros."""

    def __init__(self, values: Matrix, usable: Array | None = None, compact: bool = False) -> None:
        self.sparse = is_sparse(values)
        self._values: Matrix = scipy.sparse.csr_array(values) if self.sparse else np.asarray(values)
        self._usable = usable
        self.columns: Array | None = None
        """The caller's number for each column, if `compact` left out empty sparse columns."""
        if compact and self.sparse and self._values.size:
            self._drop_empty_columns()
        self.shape: tuple[int, int] = self._values.shape
        stored_per_row = self._values.size // max(self.shape[0], 1)
        self.block_size = max(_FEWEST_PER_BLOCK, _ENTRIES_PER_BLOCK // max(stored_per_row, 32))

    def _drop_empty_columns(self) -> None:
        matrix, (n, m) = self._values, self._values.shape
        used = (
            np.unique(matrix.indices)
            if m > matrix.nnz
            else np.flatnonzero(np.bincount(matrix.indices))
        )
        if len(used) < m:
            indices = np.searchsorted(used, matrix.indices)
            self._values = scipy.sparse.csr_array(
                (matrix.data, indices, matrix.indptr), (n, len(used))
            )
            self.columns = used

    def __getitem__(self, which: slice | Array) -> Matrix:
        """These rows. The result may be a view of the caller's data, so it is never written to."""
        block = self._values[which].astype(np.float64, copy=False)
        if self._usable is None or (usable := self._usable[which]).all():
            return block
        if not self.sparse:
            return np.where(usable[:, None], block, 0)
        data = np.where(np.repeat(usable, np.diff(block.indptr)), block.data, 0)
        return scipy.sparse.csr_array((data, block.indices, block.indptr), block.shape)

    def squared_norm(self) -> float:
        """The squared Frobenius norm."""
        return float(sum(squared_norms(block).sum() for _, block in self.blocks()))

    def blocks(self, stride: int = 1) -> Iterator[tuple[slice, Matrix]]:
        for start in range(0, self.shape[0], stride * self.block_size):
            part = slice(start, min(start + self.block_size, self.shape[0]))
            yield part, self[part]
