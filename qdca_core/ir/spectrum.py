"""The data matrix as the IR holds it: by its singular value decomposition."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir.value import Array, Value, qubits_for


@dataclass(frozen=True, eq=False)
class Spectrum(Value):
    """The real matrix `left @ diag(values) @ right.T`.

    `left` (n x k) and `right` (m x k) have orthonormal columns, and `values` are positive and
    descending. Holding only the k directions that are used keeps thin and low-rank data cheap.
    """

    left: Array
    values: Array
    right: Array

    def __post_init__(self) -> None:
        left, values, right = (self._freeze(name) for name in ("left", "values", "right"))
        if not (left.shape[1:] == values.shape == right.shape[1:]):
            raise InputError(
                f"Spectrum: shapes {left.shape}, {values.shape} and {right.shape} do not match"
            )
        if not (len(values) and values[-1] > 0):
            raise InputError("the matrix is all zeros, so no shot would ever be kept")

    @classmethod
    def of(cls, matrix: Array) -> Self:
        """Decompose a dense, finite matrix, dropping singular values that are rounding error."""
        # NumPy's, not SciPy's: each has its own pool of threads, and two in turn stall each other.
        left, values, right = np.linalg.svd(np.asarray(matrix, np.float64), full_matrices=False)
        rank = np.count_nonzero(values > values[0] * _rounding(matrix.shape))
        left.flags.writeable = False  # spares a copy of the one large factor
        return cls(left[:, :rank], values[:rank], right[:rank].T)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def index_qubits(self) -> int:
        """The size of the register that holds a row index or a column index."""
        return qubits_for(max(self.shape))

    def dense(self) -> Array:
        """The matrix itself, with its zeros exact again."""
        matrix: Array = (self.left * self.values) @ self.right.T
        matrix[np.abs(matrix) < self.values[0] * _rounding(self.shape)] = 0
        return matrix


def _rounding(shape: tuple[int, ...]) -> float:
    """The relative error of a decomposition of this shape."""
    return float(8 * np.finfo(np.float64).eps * np.sqrt(max(shape)))
