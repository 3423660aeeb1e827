"""The operation interface, and the six gates that every backend must accept.

One bit order holds everywhere: in any tuple of qubits, the first is the least significant bit
of an index. Angles are radians, and every operation keeps its global phase.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from qdca_core.errors import InputError
from qdca_core.ir.value import Qubits, Value


@dataclass(frozen=True, eq=False, slots=True)
class Operation(Value):
    """One step of a circuit. Not an ABC, as that slows `isinstance` on every gate."""

    @property
    @abstractmethod
    def qubits(self) -> Qubits:
        """Every qubit that it touches."""

    @abstractmethod
    def inverse(self) -> "Operation":
        """The operation that undoes it."""


@dataclass(frozen=True, eq=False, slots=True)
class Gate(Operation):
    """An operation that does not expand further."""

    def inverse(self) -> Self:
        return self


@dataclass(frozen=True, eq=False, slots=True)
class _OneQubitGate(Gate):
    target: int

    @property
    def qubits(self) -> Qubits:
        return (self.target,)


@dataclass(frozen=True, eq=False, slots=True)
class H(_OneQubitGate):
    """The Hadamard gate."""


@dataclass(frozen=True, eq=False, slots=True)
class X(_OneQubitGate):
    """The bit flip."""


@dataclass(frozen=True, eq=False, slots=True)
class _Rotation(_OneQubitGate):
    angle: float

    def inverse(self) -> Self:
        return type(self)(self.target, -self.angle)


@dataclass(frozen=True, eq=False, slots=True)
class RY(_Rotation):
    """exp(-i angle Y / 2)."""


@dataclass(frozen=True, eq=False, slots=True)
class RZ(_Rotation):
    """exp(-i angle Z / 2)."""


@dataclass(frozen=True, eq=False, slots=True)
class CX(Gate):
    """Flip `target` where `control` is 1."""

    control: int
    target: int

    @property
    def qubits(self) -> Qubits:
        return (self.control, self.target)


@dataclass(frozen=True, eq=False, slots=True)
class GlobalPhase(Gate):
    """Multiply the state by exp(+i angle)."""

    angle: float

    @property
    def qubits(self) -> Qubits:
        return ()

    def inverse(self) -> Self:
        return replace(self, angle=-self.angle)


@dataclass(frozen=True, eq=False, slots=True)
class Reset(_OneQubitGate):
    """Discard a qubit's state and leave it in |0>. Optional for backends."""

    def inverse(self) -> Self:
        raise InputError("a reset has no inverse")


GATES: tuple[type[Gate], ...] = (H, X, RY, RZ, CX, GlobalPhase)
