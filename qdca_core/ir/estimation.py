"""Phase estimation, and the rotation that turns its reading into an amplitude."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir.blocks import Block, Repeat
from qdca_core.ir.evolution import Evolution
from qdca_core.ir.gates import Operation
from qdca_core.ir.value import Array, Qubits


@dataclass(frozen=True, eq=False)
class PhaseEstimation(Block):
    """Hadamards on `clock`, `power(j)` controlled by clock[j], then the inverse QFT.

    The eigenvalue exp(2 pi i (y + offset) / Q) reads y, where Q = 2^len(clock): before the
    inverse QFT, clock state x gains the phase exp(-2 pi i x offset / Q).
    """

    unitary: Operation
    clock: Qubits
    offset: float = 0.0
    adjoint: bool = False

    @property
    def qubits(self) -> Qubits:
        return (*self.unitary.qubits, *self.clock)

    def inverse(self) -> Self:
        return replace(self, adjoint=not self.adjoint)

    def power(self, bit: int) -> Operation:
        """The unitary applied 2^bit times."""
        if isinstance(self.unitary, Evolution):
            return self.unitary.power(1 << bit)
        return Repeat((self.unitary,), 1 << bit)


@dataclass(frozen=True, eq=False)
class EigenvalueRotation(Block):
    """Where `clock` reads y, rotate `ancilla` about Y so that |0> keeps the amplitude table[y]."""

    ancilla: int
    clock: Qubits
    table: Array
    adjoint: bool = False

    def __post_init__(self) -> None:
        if not np.abs(self._check_length("table", self.clock)).max() <= 1:
            raise InputError("EigenvalueRotation: the table must lie between -1 and 1")

    @property
    def qubits(self) -> Qubits:
        return (self.ancilla, *self.clock)

    @property
    def angles(self) -> Array:
        """The RY angle for each reading."""
        angles: Array = (-2 if self.adjoint else 2) * np.arccos(self.table)
        return angles

    def inverse(self) -> Self:
        return replace(self, adjoint=not self.adjoint)
