"""Qubits, two-qubit gates and depth, counted without unrolling.

Depth is a longest path, so it composes in (max, +) algebra: each shared part of a circuit has a
matrix of delays from every input qubit to every output qubit, and a repeat is that matrix's power.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from qdca_core.ir import Array, Circuit, Gate, Operation, Repeat
from qdca_core.synthesis.expansion import expand_once
from qdca_core.synthesis.plans import Plan, Planned, Walk
from qdca_core.synthesis.probes import gates_only


@dataclass(frozen=True)
class Resources:
    """What a circuit takes as one-qubit gates and CX, if any two qubits can interact."""

    qubits: int
    two_qubit_gates: int
    depth: int
    """Layers of gates and resets, without the final measurement."""


def count_resources(circuit: Circuit) -> Resources:
    """The resources of `circuit` once it is expanded to gates."""
    tally = Tally.of(circuit.operations, circuit.num_qubits)
    return Resources(circuit.num_qubits, tally.two_qubit_gates, int(tally.delays.max(initial=0)))


@dataclass
class Tally:
    """The gates so far. delays[b, a] is the longest path from qubit a at the start to b now."""

    delays: Array
    gates: int = 0
    two_qubit_gates: int = 0

    @classmethod
    def of(cls, parts: Iterable[Operation | Plan | Walk], width: int) -> "Tally":
        tally = cls(np.where(np.eye(width), 0, -np.inf))
        for part in parts:
            tally.add(part)
        return tally

    def add(self, part: Operation | Plan | Walk) -> None:
        width = len(self.delays)
        match part:
            case Gate():
                self._add_gate(list(part.qubits))
            case Plan() | Walk():
                self._append(_shared_tally(part, width))
            case Planned():
                whole = _shared_tally(part.plan, width)
                delays = whole.delays.T if part.adjoint else whole.delays
                self._append(Tally(delays, whole.gates, whole.two_qubit_gates))
            case Repeat():
                power = Tally.of(part.operations, width)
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

    def _append(self, later: "Tally") -> None:
        self.delays = (later.delays[:, :, None] + self.delays).max(axis=1)
        self.gates += later.gates
        self.two_qubit_gates += later.two_qubit_gates


@lru_cache(maxsize=1024)
def _shared_tally(part: Plan | Walk, width: int) -> Tally:
    if isinstance(part, Plan):
        return Tally.of(part.parts, width)
    # All its gates share the target, so a path runs from one qubit's first gate to another's last.
    length = 2 * len(part.flips) + 1
    layers = range(2, length, 2)
    last = {**dict(zip(part.flips, layers, strict=True)), part.target: length}
    first = {**dict(zip(part.flips[::-1], layers[::-1], strict=True)), part.target: 1}
    spans = np.subtract.outer(list(last.values()), list(first.values())) + 1
    delays = Tally.of((), width).delays
    delays[np.ix_(list(last), list(first))] = np.where(spans > 0, spans, -np.inf)
    return Tally(delays, length, len(part.flips))
