"""Operations as the matrices that a simulator's engine takes.

As everywhere, the first of an operation's qubits is the least significant bit of an index.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.linalg

from qdca_core import ir
from qdca_core.ir import Array, Qubits

# Its columns are the eigenvectors of Y, so RY(a) = _Y_BASIS @ RZ(a) @ _Y_BASIS^H.
_Y_BASIS = np.array([[1, 1], [1j, -1j]]) / np.sqrt(2)


@dataclass(frozen=True, eq=False)
class ControlledMatrix:
    """Apply `matrix` to `targets` where each of `controls` reads its entry of `bits`."""

    matrix: Array
    targets: Qubits
    controls: Qubits = ()
    bits: tuple[int, ...] = ()


def matrix_of(block: ir.Unitary | ir.Isometry | ir.QFT) -> Array:
    """The block as a square matrix."""
    if isinstance(block, ir.Unitary):
        return block.matrix
    if isinstance(block, ir.QFT):
        matrix = np.fft.ifft(np.eye(1 << len(block.targets)), norm="ortho")
    else:
        matrix = _completed(block.columns)
    return matrix.conj().T if block.adjoint else matrix


def _completed(columns: Array) -> Array:
    size, count = columns.shape
    if count == size:
        return columns
    matrix: Array = scipy.linalg.qr(columns, check_finite=False)[0]
    matrix[:, :count] = columns
    return matrix


def diagonalised(rotation: ir.MultiplexedRotation) -> list[ir.Unitary | ir.Diagonal]:
    """The rotation as one diagonal, between two changes of its target's basis if it is about Y."""
    diagonal = ir.Diagonal(rotation.qubits, np.outer(rotation.angles, [-0.5, 0.5]).ravel())
    if rotation.axis == "z":
        return [diagonal]
    basis = ir.Unitary((rotation.target,), _Y_BASIS)
    return [basis.inverse(), diagonal, basis]


def controlled_matrices(
    block: ir.Diagonal | ir.MultiplexedRotation, widest: int
) -> Iterator[ControlledMatrix]:
    """The block as matrices on its first `widest` qubits, one for each state of the others."""
    targets, controls = block.qubits[:widest], block.qubits[widest:]
    cells = _diagonal_cells(block)
    for state, part in enumerate(np.split(cells, 1 << len(controls))):
        if (part != np.eye(part.shape[1])).any():
            matrix = np.einsum("ab,aij->aibj", np.eye(len(part)), part)
            bits = tuple(state >> bit & 1 for bit in range(len(controls)))
            yield ControlledMatrix(matrix.reshape(1 << len(targets), -1), targets, controls, bits)


def _diagonal_cells(block: ir.Diagonal | ir.MultiplexedRotation) -> Array:
    """The 1 x 1 or 2 x 2 matrices along the block's diagonal."""
    if isinstance(block, ir.Diagonal):
        phases: Array = np.exp(1j * block.phases)[:, None, None]
        return phases
    generator = [[0, -1], [1, 0]] if block.axis == "y" else [[-1j, 0], [0, 1j]]
    half = block.angles[:, None, None] / 2
    cells: Array = np.cos(half) * np.eye(2) + np.sin(half) * np.array(generator)
    return cells


def reversed_bits(vector: Array) -> Array:
    """Reorder a state for, or from, an SDK whose qubit 0 is the most significant bit."""
    return vector.reshape((2,) * (len(vector).bit_length() - 1)).T.ravel()
