"""IR operations as Cirq operations. In Cirq, a gate's first qubit is the most significant."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import cirq
import numpy as np

from qdca_core import ir
from qdca_core.api.plugin import ControlledMatrix


def line(qubits: Iterable[int]) -> list[cirq.LineQubit]:
    """The Cirq qubits for IR `qubits`, most significant first."""
    return [cirq.LineQubit(qubit) for qubit in qubits][::-1]


def matrix_gate(piece: ControlledMatrix) -> cirq.Operation:
    name = f"U{len(piece.targets)}"  # without one, a drawing prints every entry
    gate = cirq.MatrixGate(piece.matrix, name=name, unitary_check=False).on(*line(piece.targets))
    if not piece.controls:
        return gate
    return cirq.ControlledOperation(line(piece.controls), gate, piece.bits[::-1])


def dense(block: ir.Unitary | ir.Controlled) -> cirq.Operation:
    return matrix_gate(ControlledMatrix.of(block))


GATES: Mapping[type[ir.Operation], Callable[[Any], Any]] = {
    ir.H: lambda op: cirq.H(*line(op.qubits)),
    ir.X: lambda op: cirq.X(*line(op.qubits)),
    ir.RY: lambda op: cirq.ry(op.angle).on(*line(op.qubits)),
    ir.RZ: lambda op: cirq.rz(op.angle).on(*line(op.qubits)),
    ir.CX: lambda op: cirq.CNOT(*line((op.target, op.control))),
    ir.GlobalPhase: lambda op: cirq.global_phase_operation(np.exp(1j * op.angle)),
    ir.Reset: lambda op: cirq.reset(*line(op.qubits)),
}


def assemble(
    operations: Iterable[cirq.Operation], width: int, measure: ir.Measure | None = None
) -> cirq.Circuit:
    """A circuit on `width` line qubits, measured under the keys `row` and `reject`."""
    operations = list(operations)
    used = {qubit for operation in operations for qubit in operation.qubits}
    idle = [cirq.I(qubit) for qubit in line(range(width)) if qubit not in used]
    circuit = cirq.Circuit(idle, operations)
    if measure:
        circuit.append(measurement(measure))
    return circuit


def measurement(measure: ir.Measure) -> cirq.Moment:
    registers = {"row": measure.row, "reject": measure.reject}
    return cirq.Moment(cirq.measure(line(q), key=key) for key, q in registers.items() if q)
