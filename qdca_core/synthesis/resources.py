"""Qubits, two-qubit gates and depth, counted without unrolling.

Depth is a longest path, so it composes in (max, +) algebra: each shared part of a circuit has a
matrix of delays from every input qubit to every output qubit, and a repeat is that matrix's power.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qdca_core.ir import Array, Circuit, Gate, Operation, Repeat
from qdca_core.synthesis.accepted_blocks import gates_only
from qdca_core.synthesis.expansion import expand_once
from qdca_core.synthesis.gate_templates import BoundTemplate, RotationChain, Template


@dataclass(frozen=True)
class Resources:
    """What a circuit takes as one-qubit gates and CX, if any two qubits can interact."""

    qubits: int
    two_qubit_gates: int
    depth: int
    """Layers of gates and resets, without the final measurement."""
    fit_error: float = 0.0
    """What a fitted circuit loses in Hellinger overlap before any noise; 0 for an exact one."""


def count_resources(circuit: Circuit) -> Resources:
    """The resources of `circuit` once it is expanded to gates."""
    count = GateCount.of(circuit.operations, circuit.num_qubits)
    return Resources(circuit.num_qubits, count.two_qubit_gates, int(count.delays.max(initial=0)))


@dataclass
class GateCount:
    """A running count. delays[b, a] is the longest path from qubit a at the start to b now."""

    delays: Array
    gates: int = 0
    two_qubit_gates: int = 0

    @classmethod
    def of(cls, parts: Iterable[Operation | Template | RotationChain], width: int) -> "GateCount":
        count = cls(np.where(np.eye(width), 0, -np.inf))
        for part in parts:
            count.add(part)
        return count

    def add(self, part: Operation | Template | RotationChain) -> None:
        width = len(self.delays)
        match part:
            case Gate():
                self._add_gate(list(part.qubits))
            case Template() | RotationChain():
                self._append(_cached_count(part, width))
            case BoundTemplate():
                whole = _cached_count(part.template, width)
                delays = whole.delays.T if part.adjoint else whole.delays
                self._append(GateCount(delays, whole.gates, whole.two_qubit_gates))
            case Repeat():
                power = GateCount.of(part.operations, width)
                for bit in range(part.count.bit_length()):
                    if part.count >> bit & 1:
                        self._append(power)
                    power._append(power)
            case _:
                for operation in expand_once(part, gates_only):
                    self.add(operation)

    def _add_gate(self, qubits: list[int]) -> None:
        self.gates += 1
        self.two_qubit_gates += len(qubits) == 2
        if qubits:
            self.delays[qubits] = self.delays[qubits].max(axis=0) + 1

    def _append(self, later: "GateCount") -> None:
        self.delays = (later.delays[:, :, None] + self.delays).max(axis=1)
        self.gates += later.gates
        self.two_qubit_gates += later.two_qubit_gates


@lru_cache(maxsize=1024)
def _cached_count(part: Template | RotationChain, width: int) -> GateCount:
    if isinstance(part, Template):
        return GateCount.of(part.parts, width)
    # All its gates share the target, so a path runs from one qubit's first gate to another's last.
    length = 2 * len(part.flips) + 1
    layers = range(2, length, 2)
    last = {**dict(zip(part.flips, layers, strict=True)), part.target: length}
    first = {**dict(zip(part.flips[::-1], layers[::-1], strict=True)), part.target: 1}
    spans = np.subtract.outer(list(last.values()), list(first.values())) + 1
    delays = GateCount.of((), width).delays
    delays[np.ix_(list(last), list(first))] = np.where(spans > 0, spans, -np.inf)
    return GateCount(delays, length, len(part.flips))
