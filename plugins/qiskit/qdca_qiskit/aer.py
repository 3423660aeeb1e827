"""Backend `qiskit`: the Aer simulator."""

from typing import Any, ClassVar

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveProbabilities, SaveStatevector

from qdca_core.api.plugin import (
    BackendError,
    EngineBackend,
    Evolver,
    InputError,
    simulator_capabilities,
)
from qdca_core.ir import Array, Circuit
from qdca_qiskit import AerOptions
from qdca_qiskit.lowering import BLOCKS, GATES, Placed, assemble


class AerBackend(EngineBackend[QuantumCircuit]):
    """Aer's state vector, or its density matrix for a circuit that resets qubits."""

    emitters: ClassVar = {**GATES, **BLOCKS}
    packages = ("qiskit", "qiskit-aer")

    def __init__(self, options: AerOptions | None = None) -> None:
        options = options or AerOptions()
        self.capabilities = simulator_capabilities(
            single=options.precision == "single",
            exact_states=options.method != "density_matrix",
            reset=options.method != "statevector",
        )
        if options.device != "CPU" and options.device not in AerSimulator().available_devices():
            raise InputError(f"this build of Aer has no {options.device}; install qiskit-aer-gpu")
        self._simulator = AerSimulator(**options.model_dump(exclude={"method"}))

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        return assemble(self.emit(circuit.operations), circuit.num_qubits, circuit.measure)

    def evolver(self, gates: list[Placed], width: int) -> Evolver:
        qubits = tuple(range(width))
        body = assemble([*gates, (SaveStatevector(width), qubits)], width)

        def evolve(state: Array) -> Array:
            state = state * np.exp(1j * body.global_phase)  # which set_statevector overwrites
            start = assemble([(Instruction("set_statevector", width, 0, [state]), qubits)], width)
            start.compose(body, inplace=True, copy=False)
            return self._execute(start, "statevector", "statevector")

        return evolve

    def mixed_probabilities(self, gates: list[Placed], width: int) -> Array:
        circuit = assemble([*gates, (SaveProbabilities(width), tuple(range(width)))], width)
        return self._execute(circuit, "density_matrix", "probabilities")

    def _execute(self, circuit: QuantumCircuit, method: str, saved: str) -> Array:
        result: Any = self._simulator.run(circuit, method=method, shots=1).result()
        if not result.success:
            raise BackendError(f"Aer failed: {result.status}")
        return np.asarray(result.data(0)[saved])
