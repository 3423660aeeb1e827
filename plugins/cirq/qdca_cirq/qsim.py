"""Backend `cirq:qsim`."""

from typing import ClassVar

import cirq
import numpy as np
import qsimcirq

from qdca_cirq import QsimOptions
from qdca_cirq.lowering import GATES, assemble, dense, line, matrix_gate
from qdca_core import ir
from qdca_core.api.plugin import EngineBackend, Evolver, controlled_matrices, simulator_capabilities
from qdca_core.ir import Array

# qsim's limits on the qubits of one matrix.
_WIDEST_MATRIX, _WIDEST_CONTROLLED = 6, 4


def _pieces(block: ir.MultiplexedRotation) -> list[cirq.Operation]:
    return [
        matrix_gate(piece.matrix, piece.targets).controlled_by(
            *line(piece.controls), control_values=piece.bits[::-1]
        )
        for piece in controlled_matrices(block, _WIDEST_CONTROLLED)
    ]


class QsimBackend(EngineBackend[cirq.Circuit]):
    """Wider blocks than qsim takes are split, so it runs matrices of any size."""

    emitters: ClassVar = {
        **GATES,
        ir.GlobalPhase: lambda op: matrix_gate(np.exp(1j * op.angle) * np.eye(2), (0,)),
        ir.Unitary: dense,
        ir.MultiplexedRotation: _pieces,
    }
    packages = ("cirq-core", "qsimcirq")
    widest: ClassVar = {ir.Unitary: _WIDEST_MATRIX}

    def __init__(self, options: QsimOptions | None = None) -> None:
        self.capabilities = simulator_capabilities(single=True)
        self._options = qsimcirq.QSimOptions(**(options or QsimOptions()).model_dump())

    def lower(self, circuit: ir.Circuit) -> cirq.Circuit:
        return assemble(self.emit(circuit.operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[cirq.Operation], width: int) -> Evolver:
        circuit, order = assemble(gates, width), line(range(width))
        simulator = qsimcirq.QSimSimulator(self._options, circuit_memoization_size=1)

        def evolve(state: Array) -> Array:
            start = state.astype(np.complex64)
            final: Array = simulator.simulate_into_1d_array(circuit, None, order, start)[1]
            return final

        return evolve
