"""What IBM's devices and their stand-ins share: transpiling, and the checks before a job."""

import math
import statistics
from functools import cache, cached_property
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_ibm_runtime import fake_provider

from qdca_core.api.plugin import JobBackend, Resources, TooLargeError, divide_resources, expand
from qdca_core.ir import Batch, Circuit, DivideStep
from qdca_qiskit.lowering import GATES, assemble

_ROUTING = 1.5  # on a heavy-hex lattice, routing multiplies our two-qubit gates by 1.5 to 1.8

SNAPSHOTS: dict[str, Any] = {
    kind.backend_name: kind
    for kind in vars(fake_provider).values()
    if isinstance(getattr(kind, "backend_name", None), str)
}


class Chip:
    """One device's gates, couplings and calibration, from a Qiskit backend."""

    def __init__(self, backend: Any) -> None:
        self.backend, self.name, self.target = backend, backend.name, backend.target

    @cached_property
    def _passes(self) -> Any:
        return generate_preset_pass_manager(2, target=self.target, seed_transpiler=0)

    @cached_property
    def median_two_qubit_error(self) -> float:
        pairs = (item for gate in self.target.values() for item in gate.items() if item[0])
        errors = (known.error for qubits, known in pairs if len(qubits) == 2 and known)
        return float(statistics.median([*filter(None, errors)] or [0]))

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """`circuit` in the device's own gates, placed and routed."""
        if circuit.num_qubits > self.target.num_qubits:
            raise TooLargeError(
                f"the circuit needs {circuit.num_qubits} qubits and {self.name} has "
                f"{self.target.num_qubits}"
            )
        return self._passes.run(circuit)

    def properties(self, circuit: QuantumCircuit) -> list[tuple[Any, tuple[int, ...], Any]]:
        """Each instruction of a transpiled circuit, with its qubits and its calibration."""
        index = {qubit: k for k, qubit in enumerate(circuit.qubits)}
        placed = ((item, tuple(index[qubit] for qubit in item.qubits)) for item in circuit.data)
        return [(item, qubits, self.target[item.name].get(qubits)) for item, qubits in placed]

    def fidelity(self, circuit: QuantumCircuit) -> float:
        """The chance that no gate and no reading of a transpiled circuit errs."""
        errors = (known.error or 0 for _, _, known in self.properties(circuit) if known)
        return float(math.prod(1 - error for error in errors))


@cache
def snapshot(name: str) -> Chip:
    """The calibration of a fake backend, which ships with Qiskit Runtime."""
    return Chip(SNAPSHOTS[name]())


class IBMDevice(JobBackend[QuantumCircuit]):
    """`offline_chip` names the snapshot that `lower` and estimates use."""

    offline_chip: str
    min_fidelity: float

    def admit(self, step: DivideStep) -> None:
        """Judge by the gates before routing; `plan` judges the routed circuits."""
        super().admit(step)
        chip, gates = snapshot(self.offline_chip), divide_resources(step).two_qubit_gates
        self._require_signal(gates, (1 - chip.median_two_qubit_error) ** (_ROUTING * gates))

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        return snapshot(self.offline_chip).transpile(self._logical(circuit))

    def resources(self, circuit: Circuit) -> Resources:
        native = self.lower(circuit)
        used = {qubit for item in native.data for qubit in item.qubits}
        depth = native.depth(lambda item: item.name != "measure")
        return Resources(len(used), native.num_nonlocal_gates(), depth)

    def checked_circuits(self, batch: Batch, chip: Chip) -> list[QuantumCircuit]:
        """Every circuit of `batch` as `chip` runs it, unless one would return only noise."""
        circuits = []
        for k in range(len(batch)):
            native = chip.transpile(self._logical(batch.circuit(k)))
            self._require_signal(native.num_nonlocal_gates(), chip.fidelity(native))
            circuits.append(native)
        return circuits

    def _logical(self, circuit: Circuit) -> QuantumCircuit:
        gates = [GATES[type(op)](op) for op in expand(circuit.operations, self.accepts)]
        return assemble(gates, circuit.num_qubits, circuit.measure)

    def _require_signal(self, gates: int, fidelity: float) -> None:
        if fidelity < self.min_fidelity:
            raise TooLargeError(
                f"on {self.name} the circuit has {gates:,} or more two-qubit gates and an "
                f"estimated fidelity of {fidelity:.2g}, below min_fidelity="
                f"{self.min_fidelity:g}, so it would return noise. Method 'block-encoding' and "
                "fewer rows or columns make it shorter"
            )
