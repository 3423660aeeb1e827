"""A Qiskit backend's gates, couplings and calibration, and transpiling for it."""

from functools import cached_property
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler import generate_preset_pass_manager

from qdca_core.api.plugin import (
    Calibration,
    Edge,
    Resources,
    TooLargeError,
    edge,
    error_free_share,
    expand,
)
from qdca_core.ir import Circuit, Qubits
from qdca_qiskit.lowering import GATES, assemble

_NOT_GATES = frozenset({"measure", "reset", "delay"})


class Chip:
    def __init__(self, backend: Any) -> None:
        self.backend, self.name, self.target = backend, backend.name, backend.target

    @cached_property
    def calibration(self) -> Calibration:
        gates = dict.fromkeys(range(self.target.num_qubits), 0.0)
        readouts, bias = dict(gates), {}
        pairs: dict[Edge, float] = {}
        for name, table in self.target.items():
            for qubits, known in table.items():
                error = min((known and known.error) or 0.0, 1.0)
                if qubits and len(qubits) == 2:
                    pairs[edge(*qubits)] = min(error, pairs.get(edge(*qubits), 1.0))
                elif qubits and name == "measure":
                    readouts[qubits[0]] = error
                elif qubits and name.partition("_")[0] not in _NOT_GATES:
                    gates[qubits[0]] = max(error, gates[qubits[0]])
        # A target has lost the date, and the difference between misreading a 0 and a 1.
        properties = self.backend.properties()
        for qubit in readouts:
            known = properties.qubit_property(qubit)
            if "prob_meas1_prep0" in known and "prob_meas0_prep1" in known:
                up, down = known["prob_meas1_prep0"][0], known["prob_meas0_prep1"][0]
                readouts[qubit], bias[qubit] = (down + up) / 2, (down - up) / 2
        return Calibration(
            device=self.name,
            one_qubit_errors=gates,
            two_qubit_errors=pairs,
            readout_errors=readouts,
            readout_bias=bias,
            date=str(properties.last_update_date)[:10],
        )

    @cached_property
    def _passes(self) -> Any:
        return generate_preset_pass_manager(2, target=self.target, seed_transpiler=0)

    def transpile(self, circuit: Circuit) -> QuantumCircuit:
        """`circuit` in the device's own gates, placed and routed."""
        if circuit.num_qubits > self.target.num_qubits:
            raise TooLargeError(
                f"the circuit needs {circuit.num_qubits} qubits and {self.name} has "
                f"{self.target.num_qubits}"
            )
        gates = [
            GATES[type(op)](op) for op in expand(circuit.operations, lambda op: type(op) in GATES)
        ]
        return self._passes.run(assemble(gates, circuit.num_qubits, circuit.measure))

    def error_free_share(self, circuit: QuantumCircuit) -> float:
        steps = placed(circuit)
        gates = [qubits for item, qubits in steps if item.name not in ("rz", "measure")]
        read = tuple(qubits[0] for item, qubits in steps if item.name == "measure")
        return error_free_share(self.calibration, gates, read)


def placed(circuit: QuantumCircuit) -> list[tuple[Any, Qubits]]:
    """Each instruction of a transpiled circuit, with its physical qubits."""
    index = {qubit: k for k, qubit in enumerate(circuit.qubits)}
    return [(item, tuple(index[qubit] for qubit in item.qubits)) for item in circuit.data]


def resources_of(circuit: QuantumCircuit) -> Resources:
    used = {qubit for item in circuit.data for qubit in item.qubits}
    depth = circuit.depth(lambda item: item.name != "measure")
    return Resources(len(used), circuit.num_nonlocal_gates(), depth)
