"""Backend `cirq`: Cirq's own simulators."""

from typing import ClassVar

import cirq
import numpy as np

from qdca_cirq import CirqOptions
from qdca_cirq.lowering import GATES, assemble, dense, line
from qdca_core import ir
from qdca_core.api.plugin import EngineBackend, Evolver, expand, simulator_capabilities
from qdca_core.ir import Array


def _diagonal(block: ir.Diagonal) -> cirq.Operation:
    return cirq.DiagonalGate(block.phases.tolist()).on(*line(block.qubits))


def _multiplexed(rotation: ir.MultiplexedRotation) -> list[cirq.Operation]:
    parts = expand([rotation], lambda op: isinstance(op, ir.Gate | ir.Diagonal))
    return [CirqBackend.emitters[type(part)](part) for part in parts]


class CirqBackend(EngineBackend[cirq.Circuit]):
    """`cirq.Simulator`, or `cirq.DensityMatrixSimulator` for a circuit that resets qubits."""

    emitters: ClassVar = {
        **GATES,
        ir.Unitary: dense,
        ir.Controlled: dense,
        ir.QFT: lambda op: cirq.qft(*line(op.qubits), inverse=op.adjoint),
        ir.Diagonal: _diagonal,
        ir.MultiplexedRotation: _multiplexed,
    }
    # Cirq loops over a diagonal's entries in Python, so several narrow ones beat their product.
    widest: ClassVar = {**EngineBackend.widest, ir.Diagonal: 7}
    packages = ("cirq-core",)

    def __init__(self, device: str = "", options: CirqOptions | None = None) -> None:
        self._dtype = np.dtype((options or CirqOptions()).dtype).type
        self.capabilities = simulator_capabilities(
            single=self._dtype is np.complex64,
            exact_states=device != "density_matrix",
            reset=device != "state_vector",
        )

    def lower(self, circuit: ir.Circuit) -> cirq.Circuit:
        return assemble(self.emit(circuit.operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[cirq.Operation], width: int) -> Evolver:
        circuit, order = cirq.Circuit(gates), line(range(width))
        simulator = cirq.Simulator(dtype=self._dtype, split_untangled_states=False)

        def evolve(state: Array) -> Array:
            start = state.astype(self._dtype, copy=False)
            result = simulator.simulate(circuit, qubit_order=order, initial_state=start)
            return result.final_state_vector

        return evolve

    def mixed_probabilities(self, gates: list[cirq.Operation], width: int) -> Array:
        simulator = cirq.DensityMatrixSimulator(dtype=self._dtype, split_untangled_states=False)
        result = simulator.simulate(cirq.Circuit(gates), qubit_order=line(range(width)))
        return result.final_density_matrix.diagonal().real
