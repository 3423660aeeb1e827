"""Operations as the matrices that a simulator's engine takes.

As everywhere, the first of an operation's qubits is the least significant bit of an index.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self, cast

import numpy as np

from qdca_core import ir
from qdca_core.ir import Array, Qubits


@dataclass(frozen=True, eq=False)
class ControlledMatrix:
    """Apply `matrix` to `targets` where each of `controls` reads its entry of `bits`."""

    matrix: Array
    targets: Qubits
    controls: Qubits = ()
    bits: tuple[int, ...] = ()

    @classmethod
    def of(cls, block: ir.Unitary | ir.Controlled) -> Self:
        """From a `Unitary` under any number of controls."""
        unitary, controls = uncontrolled(block)
        return cls(cast(ir.Unitary, unitary).matrix, unitary.qubits, controls, (1,) * len(controls))


def uncontrolled(operation: ir.Operation) -> tuple[ir.Operation, Qubits]:
    """The operation inside any nest of `Controlled`, and the controls."""
    controls: Qubits = ()
    while isinstance(operation, ir.Controlled):
        controls += (operation.control,)
        operation = operation.operation
    return operation, controls


def controlled_matrices(block: ir.MultiplexedRotation, widest: int) -> Iterator[ControlledMatrix]:
    """The block as matrices on its first `widest` qubits, one for each state of the others."""
    targets, controls = block.qubits[:widest], block.qubits[widest:]
    generator = np.array([[0, -1], [1, 0]] if block.axis == "y" else [[-1j, 0], [0, 1j]])
    half = block.angles[:, None, None] / 2
    cells = np.cos(half) * np.eye(2) + np.sin(half) * generator
    for state, part in enumerate(np.split(cells, 1 << len(controls))):
        if (part != np.eye(part.shape[1])).any():
            matrix = np.einsum("ab,aij->aibj", np.eye(len(part)), part)
            bits = tuple(state >> bit & 1 for bit in range(len(controls)))
            yield ControlledMatrix(matrix.reshape(1 << len(targets), -1), targets, controls, bits)


def reversed_bits(vector: Array) -> Array:
    """Reorder a state for, or from, an SDK whose qubit 0 is the most significant bit."""
    width = len(vector).bit_length() - 1
    # By halves: NumPy is slow to copy a transpose with many short axes.
    high, low = _reversal(width // 2), _reversal(width - width // 2)
    return np.take(vector.reshape(len(high), -1)[high].T, low, axis=0).ravel()


@cache
def _reversal(width: int) -> Array:
    return np.arange(1 << width).reshape((2,) * width).T.ravel()
