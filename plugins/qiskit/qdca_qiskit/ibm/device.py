"""What IBM's devices and their stand-ins share: transpiling, and the checks before a job."""

import math
from collections import defaultdict
from functools import cache, cached_property
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_ibm_runtime import fake_provider

from qdca_core.api.plugin import JobBackend, TooLargeError, expand
from qdca_core.ir import Batch, Circuit
from qdca_qiskit.lowering import GATES, assemble

SNAPSHOTS = {
    kind.backend_name: kind
    for kind in vars(fake_provider).values()
    if isinstance(kind, type) and isinstance(getattr(kind, "backend_name", None), str)
}


class Chip:
    """One device's gates, couplings and calibration, from a Qiskit backend."""

    def __init__(self, backend: Any) -> None:
        self.backend, self.name, self.target = backend, backend.name, backend.target

    @cached_property
    def _passes(self) -> Any:
        return generate_preset_pass_manager(2, target=self.target, seed_transpiler=0)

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

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        return snapshot(self.offline_chip).transpile(self._logical(circuit))

    def checked_circuits(self, batch: Batch, chip: Chip) -> list[QuantumCircuit]:
        """Every circuit of `batch` as `chip` runs it, unless one would return only noise."""
        circuits = []
        for k in range(len(batch)):
            native = chip.transpile(self._logical(batch.circuit(k)))
            if (fidelity := chip.fidelity(native)) < self.min_fidelity:
                raise TooLargeError(self._too_deep(chip, native.num_nonlocal_gates(), fidelity))
            circuits.append(native)
        return circuits

    def groups(self, batch: Batch, most_shots: float = math.inf) -> list[tuple[int, ...]]:
        """The circuits of each job. They have equal shots, and at most `most_shots` together."""
        by_shots = defaultdict(list)
        for position, shots in enumerate(batch.shots):
            by_shots[shots].append(position)
        groups = []
        for shots, positions in by_shots.items():
            size = int(max(1, min(self.capabilities.circuits_per_task, most_shots / shots)))
            groups += [tuple(positions[k : k + size]) for k in range(0, len(positions), size)]
        return groups

    def _logical(self, circuit: Circuit) -> QuantumCircuit:
        gates = [GATES[type(op)](op) for op in expand(circuit.operations, self.accepts)]
        return assemble(gates, circuit.num_qubits, circuit.measure)

    def _too_deep(self, chip: Chip, gates: int, fidelity: float) -> str:
        return (
            f"on {chip.name} the circuit has {gates:,} two-qubit gates and an estimated fidelity "
            f"of {fidelity:.2g}, below min_fidelity={self.min_fidelity:g}, so it would return "
            "noise. Use method 'block-encoding' and fewer rows or columns"
        )
