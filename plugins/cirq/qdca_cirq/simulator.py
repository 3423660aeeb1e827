"""Backend `cirq`: Cirq's own simulators."""

from typing import Any, ClassVar, Self

import cirq
import numpy as np

from qdca_cirq.lowering import GATES, assemble, dense, line
from qdca_core import ir
from qdca_core.api.plugin import EngineBackend, Evolver, expand, simulator_capabilities
from qdca_core.ir import Array

_SMALL_STATE = 11  # qubits


def _diagonal(block: ir.Diagonal) -> cirq.Operation:
    return cirq.DiagonalGate(block.phases.tolist()).on(*line(block.qubits))


def _multiplexed(rotation: ir.MultiplexedRotation) -> list[cirq.Operation]:
    parts = expand([rotation], lambda op: isinstance(op, ir.Gate | ir.Diagonal))
    emitters = {**GATES, ir.Diagonal: _diagonal}
    return [emitters[type(part)](part) for part in parts]


def _for_width(operation: cirq.Operation, width: int) -> cirq.Operation:
    """On a small state, a diagonal is quicker as a matrix: Cirq then loops in C, not Python."""
    if isinstance(operation.gate, cirq.DiagonalGate) and width <= _SMALL_STATE:
        matrix = np.diag(np.exp(1j * np.array(operation.gate.diag_angles_radians)))
        return cirq.MatrixGate(matrix, unitary_check=False).on(*operation.qubits)
    return operation


class CirqBackend(EngineBackend[cirq.Circuit]):
    """`cirq.Simulator`, or `cirq.DensityMatrixSimulator` for a circuit that resets qubits."""

    emitters: ClassVar = {
        **GATES,
        ir.Unitary: dense,
        ir.Controlled: dense,
        ir.Diagonal: _diagonal,
        ir.MultiplexedRotation: _multiplexed,
    }
    # Cirq loops over a diagonal's entries in Python, so several narrow ones beat their product.
    widest: ClassVar = {**EngineBackend.widest, ir.Diagonal: 7}
    packages = ("cirq-core",)

    def __init__(self, pure: Any, mixed: Any) -> None:
        """From the two simulators. One of them may be None."""
        self._pure, self._mixed, self._dtype = pure, mixed, (pure or mixed)._dtype
        self.capabilities = simulator_capabilities(
            single=np.dtype(self._dtype) == np.complex64,
            exact_states=pure is not None,
            reset=mixed is not None,
        )

    @classmethod
    def named(cls, device: str, dtype: str) -> Self:
        settings: dict[str, Any] = {"dtype": np.dtype(dtype).type, "split_untangled_states": False}
        settings["seed"] = 0  # never drawn from, but Cirq's default generator cannot be pickled
        return cls(
            None if device == "density_matrix" else cirq.Simulator(**settings),
            None if device == "state_vector" else cirq.DensityMatrixSimulator(**settings),
        )

    def lower(self, circuit: ir.Circuit) -> cirq.Circuit:
        return assemble(self.emit(circuit.operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[cirq.Operation], width: int) -> Evolver:
        circuit, order = cirq.Circuit(_for_width(gate, width) for gate in gates), line(range(width))

        def evolve(state: Array) -> Array:
            start = state.astype(self._dtype, copy=False)
            result = self._pure.simulate(circuit, qubit_order=order, initial_state=start)
            return np.asarray(result.final_state_vector)

        return evolve

    def mixed_probabilities(self, gates: list[cirq.Operation], width: int) -> Array:
        result = self._mixed.simulate(cirq.Circuit(gates), qubit_order=line(range(width)))
        return np.asarray(result.final_density_matrix.diagonal().real)

    def channel(self, kraus: Array, qubits: ir.Qubits) -> cirq.Operation:
        return cirq.KrausChannel(list(kraus)).on(*line(qubits))
