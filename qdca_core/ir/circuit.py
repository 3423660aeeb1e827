"""Circuits, and batches of circuits that differ only in their input state."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir.blocks import PrepareState
from qdca_core.ir.gates import Operation
from qdca_core.ir.text import describe
from qdca_core.ir.value import Array, Qubits, Value


@dataclass(frozen=True, eq=False)
class Measure(Value):
    """The final measurement. A shot is kept when every `reject` qubit reads 0.

    An outcome is an integer whose bit j is qubits[j], so a kept outcome is the row itself.
    """

    row: Qubits
    reject: Qubits = ()

    @property
    def qubits(self) -> Qubits:
        return (*self.row, *self.reject)


@dataclass(frozen=True, eq=False)
class Circuit(Value):
    """`operations` applied to `num_qubits` qubits that start in |0>, then `measure`."""

    num_qubits: int
    operations: tuple[Operation, ...]
    measure: Measure
    placement: Qubits = ()
    """The device's qubit for each of the circuit's, if every CX is then on one of its edges."""

    def __post_init__(self) -> None:
        placement = self.placement
        if placement and not len(set(placement)) == len(placement) == self.num_qubits:
            raise InputError(f"a placement needs {self.num_qubits} distinct qubits")
        existing = frozenset(range(self.num_qubits))
        steps: tuple[Operation | Measure, ...] = (*self.operations, self.measure)
        for qubits, step in {step.qubits: step for step in steps}.items():
            if len(existing.intersection(qubits)) != len(qubits):
                raise InputError(
                    f"{describe(step)} needs distinct qubits from 0 to {self.num_qubits - 1}"
                )

    @classmethod
    def measuring_all(cls, num_qubits: int, *operations: Operation) -> Self:
        """A circuit whose outcome is the index of a basis state."""
        return cls(num_qubits, operations, Measure(tuple(range(num_qubits))))

    def __str__(self) -> str:
        lines = [describe(step) for step in (*self.operations, self.measure)]
        return "\n  ".join([f"Circuit on {self.num_qubits} qubits", *lines])


@dataclass(frozen=True, eq=False)
class Batch(Value):
    """Circuit k prepares states[k] on the `inputs` qubits, runs `body`, and gets shots[k] shots.

    The body is the same object for as long as the matrix is, so backends lower it once.
    """

    body: Circuit
    inputs: Qubits
    states: Array
    shots: tuple[int, ...]

    def __post_init__(self) -> None:
        expected = (len(self.shots), 1 << len(self.inputs))
        if self._freeze("states").shape != expected:
            raise InputError(f"Batch: states has shape {self.states.shape}, not {expected}")

    @classmethod
    def single(cls, circuit: Circuit, shots: int = 0) -> Self:
        """One circuit, with no input state."""
        return cls(circuit, (), np.ones((1, 1)), (shots,))

    def __len__(self) -> int:
        return len(self.shots)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, states=self.states[part], shots=self.shots[part])

    def preparation(self, k: int) -> tuple[Operation, ...]:
        """What circuit k does before the body."""
        return (PrepareState(self.inputs, self.states[k]),) if self.inputs else ()

    def circuit(self, k: int) -> Circuit:
        """Circuit k, whole."""
        return replace(self.body, operations=self.preparation(k) + self.body.operations)
