"""A divide step whose circuit was fitted to the matrix."""

from dataclasses import dataclass

from qdca_core.ir.circuit import Circuit
from qdca_core.ir.divide import DivideStep
from qdca_core.ir.gates import Gate
from qdca_core.ir.value import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedStep(DivideStep):
    """An approximate block encoding of `matrix`, whose CX join only neighbours on one line."""

    qubits: int
    gates: tuple[Gate, ...]
    operator: Array
    """(n, m), complex: direction b keeps exactly the amplitudes `operator @ b`."""
    error: float

    def __post_init__(self) -> None:
        self._freeze("operator")

    @property
    def fit_error(self) -> float:
        return self.error

    @property
    def compiled_qubits(self) -> int:
        return self.qubits

    def body(self) -> Circuit:
        return self.measured(self.qubits, self.gates)
