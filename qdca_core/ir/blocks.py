"""General-purpose blocks. A backend that accepts one is spared its expansion to gates."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir.gates import Operation
from qdca_core.ir.value import Array, Qubits


@dataclass(frozen=True, eq=False)
class Block(Operation):
    """An operation that `qdca_core.synthesis` can expand."""

    def _check_length(self, name: str, qubits: Qubits, ndim: int = 1) -> Array:
        """Freeze the array field `name`, which has one entry or row per state of `qubits`."""
        array = self._freeze(name)
        if array.ndim != ndim or len(array) != 1 << len(qubits):
            raise InputError(
                f"{type(self).__name__}: {name} has shape {array.shape}, but "
                f"{len(qubits)} qubits need {ndim} dimensions, the first {1 << len(qubits)} long"
            )
        return array


@dataclass(frozen=True, eq=False)
class RegisterBlock(Block):
    """A block on one register, `targets`."""

    targets: Qubits

    @property
    def qubits(self) -> Qubits:
        return self.targets


@dataclass(frozen=True, eq=False)
class PrepareState(RegisterBlock):
    """Take `targets` from |0> to the unit vector `amplitudes`; other inputs are unspecified."""

    amplitudes: Array

    def __post_init__(self) -> None:
        norm = np.linalg.norm(self._check_length("amplitudes", self.targets))
        if not abs(norm - 1) < 1e-9:
            raise InputError(f"PrepareState: the amplitudes have norm {norm}, not 1")

    def inverse(self) -> "Isometry":
        return Isometry(self.targets, self.amplitudes[:, None], adjoint=True)


@dataclass(frozen=True, eq=False)
class Unitary(RegisterBlock):
    """A dense unitary matrix, real or complex."""

    matrix: Array

    def __post_init__(self) -> None:
        rows, columns = self._check_length("matrix", self.targets, ndim=2).shape
        if rows != columns:
            raise InputError(f"Unitary: the matrix is {rows} x {columns}, not square")

    def inverse(self) -> Self:
        return replace(self, matrix=self.matrix.conj().T)


@dataclass(frozen=True, eq=False)
class Isometry(RegisterBlock):
    """Some unitary whose first columns are the orthonormal `columns`, or its adjoint.

    The other columns are the implementer's choice, which is what makes thin matrices cheap.
    """

    columns: Array
    adjoint: bool = False

    def __post_init__(self) -> None:
        rows, columns = self._check_length("columns", self.targets, ndim=2).shape
        if not 1 <= columns <= rows:
            raise InputError(f"Isometry: {columns} columns of length {rows} are not orthonormal")

    def inverse(self) -> Self:
        return replace(self, adjoint=not self.adjoint)


@dataclass(frozen=True, eq=False)
class Diagonal(RegisterBlock):
    """Multiply basis state j by exp(i phases[j])."""

    phases: Array

    def __post_init__(self) -> None:
        self._check_length("phases", self.targets)

    def inverse(self) -> Self:
        return replace(self, phases=-self.phases)


@dataclass(frozen=True, eq=False)
class QFT(RegisterBlock):
    """|j> to the sum over k of exp(2 pi i j k / N) |k> / sqrt(N), final swaps included."""

    adjoint: bool = False

    def inverse(self) -> Self:
        return replace(self, adjoint=not self.adjoint)


@dataclass(frozen=True, eq=False)
class MultiplexedRotation(Block):
    """Rotate `target` about `axis` by angles[j], where j is the state of `controls`."""

    axis: Literal["y", "z"]
    target: int
    controls: Qubits
    angles: Array

    def __post_init__(self) -> None:
        self._check_length("angles", self.controls)

    @property
    def qubits(self) -> Qubits:
        return (self.target, *self.controls)

    def inverse(self) -> Self:
        return replace(self, angles=-self.angles)


@dataclass(frozen=True, eq=False)
class Controlled(Block):
    """Apply `operation`, its global phase included, where `control` is 1."""

    control: int
    operation: Operation

    @property
    def qubits(self) -> Qubits:
        return (*self.operation.qubits, self.control)

    def inverse(self) -> Self:
        return replace(self, operation=self.operation.inverse())


@dataclass(frozen=True, eq=False)
class Repeat(Block):
    """Apply `operations` in order, `count` times. Costs are counted without unrolling it."""

    operations: tuple[Operation, ...]
    count: int

    @property
    def qubits(self) -> Qubits:
        return tuple(dict.fromkeys(q for operation in self.operations for q in operation.qubits))

    def inverse(self) -> Self:
        return replace(self, operations=inverted(self.operations))


def inverted(operations: tuple[Operation, ...]) -> tuple[Operation, ...]:
    """The sequence that undoes `operations`."""
    return tuple(operation.inverse() for operation in reversed(operations))
