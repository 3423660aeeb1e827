"""Controlled matrices on Aer, which has only a multiplexer: one matrix for each control state.

A tall matrix compiles to a long run of controlled matrices, with X gates stepping the controls
through their states. Each run becomes one multiplexer.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.linalg
from qiskit.circuit import Instruction
from qiskit.circuit.library import UnitaryGate, XGate

from qdca_core.api.plugin import ControlledMatrix, require_memory
from qdca_qiskit.lowering import Placed


class _Multiplexer:
    """Controlled matrices on the same qubits, and the X gates on their controls."""

    def __init__(self, first: ControlledMatrix) -> None:
        self._targets, self._controls = first.targets, first.controls
        require_memory(first.matrix.size << len(first.controls), "a multiplexer")
        self._matrices = [np.eye(len(first.matrix), dtype=complex)] * (1 << len(first.controls))
        self._flipped = 0
        self.absorb(first)

    def absorb(self, gate: Placed | ControlledMatrix) -> bool:
        """Add `gate` to the run if it belongs there."""
        if isinstance(gate, ControlledMatrix):
            if (gate.targets, gate.controls) != (self._targets, self._controls):
                return False
            state = sum(bit << place for place, bit in enumerate(gate.bits)) ^ self._flipped
            self._matrices[state] = gate.matrix @ self._matrices[state]
            return True
        instruction, qubits = gate
        if instruction.name != "x" or qubits[0] not in self._controls:
            return False
        self._flipped ^= 1 << self._controls.index(qubits[0])
        return True

    def instructions(self) -> Iterator[Placed]:
        qubits = (*self._targets, *self._controls)
        yield Instruction("multiplexer", len(qubits), 0, self._matrices), qubits
        for place, control in enumerate(self._controls):
            if self._flipped >> place & 1:
                yield XGate(), (control,)


def multiplexed(gates: Iterable[Placed | ControlledMatrix]) -> Iterator[Placed]:
    """The same operator, as instructions that Aer runs."""
    run: _Multiplexer | None = None
    for gate in gates:
        if run and run.absorb(gate):
            continue
        if run:
            yield from run.instructions()
        if isinstance(gate, ControlledMatrix):
            run = _Multiplexer(gate)
        else:
            run = None
            yield gate
    if run:
        yield from run.instructions()


def as_unitary(gate: Placed) -> Placed:
    """A multiplexer as one matrix, for Aer's density-matrix method; any other gate as it is."""
    instruction, qubits = gate
    if instruction.name != "multiplexer":
        return gate
    return UnitaryGate(scipy.linalg.block_diag(*instruction.params), check_input=False), qubits
