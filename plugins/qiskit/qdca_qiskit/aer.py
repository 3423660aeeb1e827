"""Backend `qiskit`: the Aer simulator."""

from typing import Any, ClassVar, Self

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveProbabilities, SaveStatevector

from qdca_core.api.plugin import (
    BackendError,
    ControlledMatrix,
    EngineBackend,
    Evolver,
    InputError,
    expand,
    simulator_capabilities,
)
from qdca_core.ir import Array, Circuit, Controlled, Operation, Qubits
from qdca_qiskit.lowering import BLOCKS, GATES, Placed, assemble
from qdca_qiskit.multiplexer import as_unitary, multiplexed
from qdca_qiskit.options import AerOptions


class AerBackend(EngineBackend[QuantumCircuit]):
    """Aer's state vector, or its density matrix for a circuit that resets qubits."""

    emitters: ClassVar = {**GATES, **BLOCKS, Controlled: ControlledMatrix.of}
    packages = ("qiskit", "qiskit-aer")

    def __init__(self, simulator: AerSimulator) -> None:
        self._simulator, options = simulator, simulator.options
        self.capabilities = simulator_capabilities(
            single=options.precision == "single",
            exact_states=options.method != "density_matrix",
            reset=options.method != "statevector",
        )

    @classmethod
    def of(cls, options: AerOptions) -> Self:
        if options.device != "CPU" and options.device not in AerSimulator().available_devices():
            raise InputError(f"this build of Aer has no {options.device}; install qiskit-aer-gpu")
        return cls(AerSimulator(**options.for_engine()))

    def _is_standard(self, operation: Operation) -> bool:
        return not isinstance(operation, Controlled) and self.accepts(operation)

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        # Outside Aer, Qiskit knows no multiplexer of matrices on several qubits.
        operations = expand(circuit.operations, self._is_standard)
        return assemble(self.emit(operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[Placed | ControlledMatrix], width: int) -> Evolver:
        qubits = tuple(range(width))
        body = assemble([*multiplexed(gates), (SaveStatevector(width), qubits)], width)

        def evolve(state: Array) -> Array:
            state = state * np.exp(1j * body.global_phase)  # which set_statevector overwrites
            start = assemble([(Instruction("set_statevector", width, 0, [state]), qubits)], width)
            start.compose(body, inplace=True, copy=False)
            return self._execute(start, "statevector", "statevector")

        return evolve

    def mixed_probabilities(self, gates: list[Placed | ControlledMatrix], width: int) -> Array:
        saving = SaveProbabilities(width), tuple(range(width))
        circuit = assemble([*map(as_unitary, multiplexed(gates)), saving], width)
        return self._execute(circuit, "density_matrix", "probabilities")

    def channel(self, kraus: Array, qubits: Qubits) -> Placed:
        return Instruction("kraus", len(qubits), 0, list(kraus.astype(complex))), qubits

    def _execute(self, circuit: QuantumCircuit, method: str, saved: str) -> Array:
        result = run_on(self._simulator, circuit, method=method, shots=1)
        return np.asarray(result.data(0)[saved])


def run_on(simulator: AerSimulator, circuits: Any, **options: Any) -> Any:
    """Aer's result for one circuit or several. Aer itself does not raise when it fails."""
    result = simulator.run(circuits, **options).result()
    if not result.success:
        raise BackendError(f"Aer failed: {result.status}")
    return result
