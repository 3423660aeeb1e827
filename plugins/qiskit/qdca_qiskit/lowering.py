"""IR operations as Qiskit instructions. Qiskit shares the IR's bit order."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Reset, library

from qdca_core import ir

# An instruction and the indices of its qubits.
Placed: TypeAlias = tuple[Any, ir.Qubits]


def _unitary(block: ir.Unitary) -> Placed:
    # The copy is needed: Aer silently transposes a read-only matrix, and the IR's are read-only.
    matrix = np.array(block.matrix, complex)
    return library.UnitaryGate(matrix, check_input=False), block.qubits


def _diagonal(block: ir.Diagonal) -> Placed:
    gate = library.DiagonalGate([1, 1])  # filled in afterwards, as it checks each entry in Python
    gate.num_qubits, gate.params[:] = len(block.qubits), np.exp(1j * block.phases).tolist()
    return gate, block.qubits


GATES: Mapping[type[ir.Operation], Callable[[Any], Placed]] = {
    ir.H: lambda op: (library.HGate(), op.qubits),
    ir.X: lambda op: (library.XGate(), op.qubits),
    ir.RY: lambda op: (library.RYGate(op.angle), op.qubits),
    ir.RZ: lambda op: (library.RZGate(op.angle), op.qubits),
    ir.CX: lambda op: (library.CXGate(), op.qubits),
    ir.GlobalPhase: lambda op: (library.GlobalPhaseGate(op.angle), ()),
    ir.Reset: lambda op: (Reset(), op.qubits),
}

# Aer runs each of these as it is, so a lowered circuit needs no transpiling.
BLOCKS: Mapping[type[ir.Operation], Callable[[Any], Placed]] = {
    ir.Unitary: _unitary,
    ir.Diagonal: _diagonal,
}


def assemble(
    instructions: Iterable[Placed], width: int, measure: ir.Measure | None = None
) -> QuantumCircuit:
    """A circuit of `instructions`, measured into the registers `row` and `reject`."""
    circuit = QuantumCircuit(QuantumRegister(width, "q"))
    wires = circuit.qubits
    for instruction, qubits in instructions:
        if qubits:
            circuit._append(instruction, [wires[qubit] for qubit in qubits], ())
        else:
            circuit.global_phase += instruction.params[0]
    for name, qubits in (("row", measure.row), ("reject", measure.reject)) if measure else ():
        if qubits:
            circuit.add_register(bits := ClassicalRegister(len(qubits), name))
            circuit.measure(qubits, bits)
    return circuit
