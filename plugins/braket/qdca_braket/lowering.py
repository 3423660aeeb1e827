"""IR operations as Braket instructions. In Braket, a gate's first qubit is the most significant."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from braket.circuits import Circuit, Gate, Instruction, Noise

from qdca_core import ir

RESET_KRAUS = [np.array([[1, 0], [0, 0]], complex), np.array([[0, 1], [0, 0]], complex)]


def _unitary(block: ir.Unitary) -> Instruction:
    return Instruction(Gate.Unitary(block.matrix), block.qubits[::-1])


GATES: Mapping[type[ir.Operation], Callable[[Any], Instruction]] = {
    ir.H: lambda op: Instruction(Gate.H(), op.target),
    ir.X: lambda op: Instruction(Gate.X(), op.target),
    ir.RY: lambda op: Instruction(Gate.Ry(float(op.angle)), op.target),
    ir.RZ: lambda op: Instruction(Gate.Rz(float(op.angle)), op.target),
    ir.CX: lambda op: Instruction(Gate.CNot(), op.qubits),
    ir.GlobalPhase: lambda op: Instruction(Gate.GPhase(float(op.angle))),
}

# What simulators take besides. None is controlled: LocalSimulator drops the control of a Unitary.
SIMULATOR_ONLY: Mapping[type[ir.Operation], Callable[[Any], Instruction]] = {
    ir.Unitary: _unitary,
    ir.Reset: lambda op: Instruction(Noise.Kraus(RESET_KRAUS), op.target),
}


def assemble(instructions: Iterable[Instruction], width: int, measure: ir.Measure) -> Circuit:
    """A circuit whose measured bits read, from the left, as `measure.qubits` do."""
    instructions = list(instructions)
    used = {qubit for instruction in instructions for qubit in instruction.target}
    # Braket leaves out the qubits that no gate touches.
    idle = [Instruction(Gate.I(), qubit) for qubit in range(width) if qubit not in used]
    return Circuit([*idle, *instructions]).measure(measure.qubits)
