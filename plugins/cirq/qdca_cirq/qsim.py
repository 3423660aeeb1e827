"""Backend `cirq:qsim`."""

from collections.abc import Iterable
from typing import Any, ClassVar

import cirq
import numpy as np
import qsimcirq

from qdca_cirq.lowering import GATES, assemble, dense, line, matrix_gate
from qdca_cirq.options import QsimOptions
from qdca_core import ir
from qdca_core.api.plugin import (
    EngineBackend,
    Evolver,
    InputError,
    controlled_matrices,
    expand,
    simulator_capabilities,
    uncontrolled,
)
from qdca_core.ir import Array

# qsim's limits on the qubits of one matrix.
_WIDEST_MATRIX, _WIDEST_CONTROLLED = 6, 4


def _pieces(rotation: ir.MultiplexedRotation) -> list[cirq.Operation]:
    return [matrix_gate(piece) for piece in controlled_matrices(rotation, _WIDEST_CONTROLLED)]


def _global_phase(phase: ir.GlobalPhase) -> cirq.Operation:
    return dense(ir.Unitary((0,), np.exp(1j * phase.angle) * np.eye(2)))


class QsimBackend(EngineBackend[cirq.Circuit]):
    """Wider blocks than qsim takes are split, so it runs matrices of any size."""

    emitters: ClassVar = {
        **GATES,
        ir.GlobalPhase: _global_phase,
        ir.Unitary: dense,
        ir.Controlled: dense,
        ir.MultiplexedRotation: _pieces,
    }
    packages = ("cirq-core", "qsimcirq")

    def __init__(self, options: QsimOptions, simulator: Any = None) -> None:
        """A user's own `simulator` has its own options."""
        self._simulator = simulator
        self.capabilities = simulator_capabilities(single=True)
        self._options = qsimcirq.QSimOptions(**options.model_dump())
        if self._options.use_gpu and qsimcirq.qsim_gpu is None:
            raise InputError("use_gpu needs a build of qsim with GPU support")

    def accepts(self, operation: ir.Operation) -> bool:
        # Wide matrices are accepted and split later, as one of them stands for all the steps of
        # a product formula. An isometry is held back too: completed, it would cost more to split.
        if isinstance(operation, ir.Controlled):
            return self._fits(operation)
        return isinstance(operation, ir.Isometry) or super().accepts(operation)

    def emit(self, operations: Iterable[ir.Operation]) -> list[cirq.Operation]:
        return super().emit(expand(expand(operations, self.accepts), self._fits))

    def _fits(self, operation: ir.Operation) -> bool:
        inner, controls = uncontrolled(operation)
        widest = _WIDEST_CONTROLLED if controls else _WIDEST_MATRIX
        too_wide = isinstance(inner, ir.Unitary) and len(inner.qubits) > widest
        return super().accepts(operation) and not too_wide

    def lower(self, circuit: ir.Circuit) -> cirq.Circuit:
        return assemble(self.emit(circuit.operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[cirq.Operation], width: int) -> Evolver:
        circuit, order = assemble(gates, width), line(range(width))
        simulator = self._simulator or qsimcirq.QSimSimulator(
            self._options, circuit_memoization_size=1
        )

        def evolve(state: Array) -> Array:
            start = state.astype(np.complex64)
            final: Array = simulator.simulate_into_1d_array(circuit, None, order, start)[1]
            return final

        return evolve
