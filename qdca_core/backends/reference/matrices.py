"""What each primitive operation is, as a matrix on its own qubits."""

from functools import lru_cache

import numpy as np
import scipy.linalg

from qdca_core import ir
from qdca_core.backends.sampling import require_memory
from qdca_core.errors import UnsupportedOperationError
from qdca_core.ir import Array
from qdca_core.ir.evolution import extended_matrix

HADAMARD: Array = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
FLIP = np.array([[0.0, 1.0], [1.0, 0.0]])


def rotations(axis: str, angles: Array) -> Array:
    """One 2 x 2 rotation for each angle."""
    pauli = {"y": np.array([[0, -1j], [1j, 0]]), "z": np.diag([1, -1])}[axis]
    half = np.asarray(angles)[:, None, None] / 2
    stack: Array = np.cos(half) * np.eye(2) - 1j * np.sin(half) * pauli
    return stack


def blocks_of(operation: ir.Operation) -> Array:
    """The operation as a block-diagonal matrix, (blocks, size, size), on `operation.qubits`."""
    match operation:
        case ir.RY():
            return rotations("y", np.array([operation.angle]))
        case ir.RZ():
            return rotations("z", np.array([operation.angle]))
        case ir.MultiplexedRotation():
            return rotations(operation.axis, operation.angles)
        case ir.EigenvalueRotation():
            return rotations("y", operation.angles)
        case ir.GlobalPhase():
            return np.full((1, 1, 1), np.exp(1j * operation.angle))
        case ir.Diagonal():
            phases: Array = np.exp(1j * operation.phases)[:, None, None]
            return phases
    require_memory(4 ** len(operation.qubits), f"the matrix of {type(operation).__name__}")
    return _dense(operation)[None]


def _dense(operation: ir.Operation) -> Array:
    match operation:
        case ir.H():
            return HADAMARD
        case ir.X():
            return FLIP
        case ir.CX():
            return np.eye(4)[[0, 3, 2, 1]]
        case ir.Unitary():
            return operation.matrix
        case ir.PrepareState():
            return _completed(operation.amplitudes[:, None])
        case ir.Isometry():
            matrix = _completed(operation.columns)
            return matrix.conj().T if operation.adjoint else matrix
        case ir.Evolution():
            return _evolution(operation)
    raise UnsupportedOperationError(f"the reference does not know {type(operation).__name__}")


def _completed(columns: Array) -> Array:
    rest = scipy.linalg.qr(columns)[0][:, columns.shape[1] :]
    return np.hstack([columns, rest])


@lru_cache(maxsize=32)
def _evolution(evolution: ir.Evolution) -> Array:
    if evolution.simulation == "exact":
        energies, basis = np.linalg.eigh(extended_matrix(evolution.matrix))
        exact: Array = (basis * np.exp(1j * energies * evolution.time)) @ basis.T
        return exact
    size = 1 << evolution.matrix.index_qubits
    step, rows = np.eye(2 * size, dtype=complex), np.arange(size)
    for term, time in evolution.product_formula():
        # The term pairs each row with one column, so its exponential is 2 x 2 on every pair.
        columns, angle = size + (rows ^ term.mask), term.weights[:, None] * time
        upper, lower = step[rows], step[columns]
        step[rows] = np.cos(angle) * upper + 1j * np.sin(angle) * lower
        step[columns] = np.cos(angle) * lower + 1j * np.sin(angle) * upper
    return np.linalg.matrix_power(step, evolution.steps)


@lru_cache(maxsize=32)
def swap_channel(evolution: ir.Evolution) -> Array:
    """All swap steps under one control, as four superoperators on the density matrix's blocks.

    Entry 2 a + b maps the block whose control is a on the ket side and b on the bra side; the
    last is the channel without control. Each acts on ket index * size + bra index.
    """
    hamiltonian = extended_matrix(evolution.matrix)
    size, identity = len(hamiltonian), np.eye(len(hamiltonian))
    require_memory(4 * size**4, "the swap channel")
    swap = np.einsum("ab,ad,bc->cdab", hamiltonian, identity, identity).reshape(size**2, -1)
    unitaries = np.eye(size**2), scipy.linalg.expm(1j * evolution.swap_duration * swap)
    # Kraus operators [scratch out, target out, target in] for a uniform scratch going in.
    kraus = [u.reshape((size,) * 4).sum(axis=2) / np.sqrt(size) for u in unitaries]
    steps = [
        np.einsum("sij,skl->ikjl", ket, bra.conj()).reshape(size**2, -1)
        for ket in kraus
        for bra in kraus
    ]
    return np.linalg.matrix_power(np.array(steps), evolution.steps)
