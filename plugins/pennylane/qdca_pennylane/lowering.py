"""IR operations as PennyLane operators, whose first wire is the most significant."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pennylane as qml

from qdca_core import ir
from qdca_core.api.plugin import ControlledMatrix


def _dense(block: ir.Unitary) -> Any:
    return qml.QubitUnitary(block.matrix, block.qubits[::-1])


def _controlled(block: ir.Controlled) -> Any:
    piece = ControlledMatrix.of(block)
    return qml.ControlledQubitUnitary(piece.matrix, (*piece.controls, *piece.targets[::-1]))


GATES: Mapping[type[ir.Operation], Callable[[Any], Any]] = {
    ir.H: lambda op: qml.Hadamard(op.target),
    ir.X: lambda op: qml.PauliX(op.target),
    ir.RY: lambda op: qml.RY(op.angle, op.target),
    ir.RZ: lambda op: qml.RZ(op.angle, op.target),
    ir.CX: lambda op: qml.CNOT(op.qubits),
    ir.GlobalPhase: lambda op: qml.GlobalPhase(-op.angle),
}

BLOCKS: Mapping[type[ir.Operation], Callable[[Any], Any]] = {
    ir.Unitary: _dense,
    ir.Controlled: _controlled,
    ir.Diagonal: lambda op: qml.DiagonalQubitUnitary(np.exp(1j * op.phases), op.qubits[::-1]),
    ir.Reset: lambda op: qml.ResetError(1.0, 0.0, op.target),
}


def assemble(operators: Iterable[Any], measure: ir.Measure, shots: int = 1024) -> Any:
    """A tape whose samples have one column for each of `measure.qubits`, in order."""
    return qml.tape.QuantumScript(operators, [qml.sample(wires=measure.qubits)], shots=shots)
