"""The three Hamiltonian simulations.

Each is a change of basis around a multiplexed X rotation of the flag, so a control has to reach
only that rotation.
"""

import numpy as np

from qdca_core.errors import TooLargeError
from qdca_core.ir import (
    CX,
    Array,
    Controlled,
    Evolution,
    H,
    MultiplexedRotation,
    Operation,
    Qubits,
    Repeat,
    Reset,
    Unitary,
    inverted,
)
from qdca_core.ir.value import padded
from qdca_core.synthesis.accepted_blocks import LARGEST_DENSE, Accepts, Operations, takes_matrix
from qdca_core.synthesis.factorisations import completed
from qdca_core.synthesis.unitaries import multiplexed


def expand_evolution(block: Evolution, accepts: Accepts, controls: Qubits = ()) -> Operations:
    """`block` where `controls`, at most one, is 1."""
    if block.simulation == "swap":
        return [Repeat(tuple(_swap_step(block, controls)), block.steps)]
    keeps_steps = block.simulation == "trotter" and accepts(Repeat((), 1))
    if takes_matrix(accepts, (*block.targets, *controls)) and not keeps_steps:
        dense = Unitary(block.targets, _matrix(block))
        return [Controlled(controls[0], dense) if controls else dense]
    if block.simulation == "trotter":
        return [Repeat(tuple(_trotter_step(block, controls)), block.steps)]
    if block.matrix.index_qubits > LARGEST_DENSE:
        raise TooLargeError(
            f"an exact evolution on its own expands for at most {1 << LARGEST_DENSE:,} rows and "
            f"columns, not {max(block.matrix.shape):,}; compile_divide has no such limit"
        )
    index, flag, size = block.targets[:-1], block.targets[-1], 1 << block.matrix.index_qubits
    bases = [completed(padded(side, size)) for side in (block.matrix.left, block.matrix.right)]
    change = tuple(multiplexed(np.array(bases), index, (flag,), accepts))
    phases = padded(block.matrix.values, size) * block.time
    return (*inverted(change), *_rotate_flag(flag, index, phases, controls), *change)


def _rotate_flag(flag: int, selectors: Qubits, phases: Array, controls: Qubits) -> Operations:
    """exp(i phases[j] X) on `flag`, where j is the state of `selectors`."""
    rotation: Operation = MultiplexedRotation("z", flag, selectors, -2 * phases)
    return H(flag), Controlled(controls[0], rotation) if controls else rotation, H(flag)


def _trotter_step(block: Evolution, controls: Qubits) -> Operations:
    index, flag = block.targets[:-1], block.targets[-1]

    def flips(mask: int) -> Operations:
        return (CX(flag, qubit) for bit, qubit in enumerate(index) if mask >> bit & 1)

    applied = 0  # between two terms, only the bits in which their masks differ are flipped
    for term, time in block.product_formula():
        yield from flips(applied ^ term.mask)
        yield from _rotate_flag(flag, index, term.weights * time, controls)
        applied = term.mask
    yield from flips(applied)


def _swap_step(block: Evolution, controls: Qubits) -> Operations:
    (*index, flag), (*other, other_flag) = block.targets, block.scratch
    size = 1 << len(index)
    # Afterwards `index` holds the row, `other` the column, and `other_flag` whether H couples them.
    sort: list[Operation] = [CX(flag, other_flag)]
    for a, b in zip(index, other, strict=True):
        sort += CX(b, a), Controlled(flag, CX(a, b)), CX(b, a)
    entries = np.zeros((2, size, size))
    rows, columns = block.matrix.shape
    entries[1, :columns, :rows] = block.matrix.dense().T
    phases = entries.ravel() * block.swap_duration
    yield from map(H, block.scratch)
    yield from sort
    yield from _rotate_flag(flag, (*index, *block.scratch), phases, controls)
    yield from reversed(sort)
    yield from map(Reset, block.scratch)


def _matrix(block: Evolution) -> Array:
    size = 1 << block.matrix.index_qubits
    if block.simulation == "exact":
        left, right = padded(block.matrix.left, size), padded(block.matrix.right, size)
        return _exponential(left, block.matrix.values * block.time, right)
    identity, rows = np.eye(size), np.arange(size)
    step = np.eye(2 * size, dtype=complex)
    for term, time in block.product_formula():
        step = _exponential(identity, term.weights * time, identity[:, rows ^ term.mask]) @ step
    # Powers multiply rounding error, and backends check that a matrix is unitary.
    left, _, right = np.linalg.svd(np.linalg.matrix_power(step, block.steps))
    nearest: Array = left @ right
    return nearest


def _exponential(left: Array, phases: Array, right: Array) -> Array:
    """exp(i [[0, A], [A^T, 0]]) for A = left diag(phases) right^T."""
    cosines, mixed = np.cos(phases) - 1, 1j * (left * np.sin(phases)) @ right.T
    change = np.block([[left * cosines @ left.T, mixed], [mixed.T, right * cosines @ right.T]])
    matrix: Array = np.eye(len(change)) + change
    return matrix
