"""A Qiskit backend's gates, couplings and calibration, and transpiling for it."""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit.library import CXGate, UGate
from qiskit.transpiler import generate_preset_pass_manager

from qdca_core.api.plugin import (
    Backend,
    Calibration,
    Edge,
    Outcomes,
    Resources,
    Rotation,
    Segment,
    as_batch,
    edge,
    error_free_share,
    require_signal,
    route,
)
from qdca_core.ir import Batch, Circuit, Qubits
from qdca_qiskit.ibm.options import DEFAULT_OPTIMIZATION_LEVEL, ChipOptions

NOT_GATES = frozenset({"measure", "reset", "delay"})
_QUBITS_IF_UNSTATED = 24


class Chip:
    """`target` stands in for the backend's own."""

    def __init__(self, backend: Any, target: Any = None) -> None:
        self.backend, self.name = backend, str(backend.name)
        self.target = backend.target if target is None else target
        self._translators: dict[int, Any] = {}

    @cached_property
    def calibration(self) -> Calibration:
        """Errors that the backend does not report count as 0."""
        gates = dict.fromkeys(range(self.target.num_qubits or _QUBITS_IF_UNSTATED), 0.0)
        readouts, bias = dict(gates), {}
        pairs: dict[Edge, float] = {}
        for name, table in self.target.items():
            for qubits, known in table.items():
                error = min((known and known.error) or 0.0, 1.0)
                if qubits and len(qubits) == 2:
                    pairs[edge(*qubits)] = min(error, pairs.get(edge(*qubits), 1.0))
                elif qubits and name == "measure":
                    readouts[qubits[0]] = error
                elif qubits and len(qubits) == 1 and name.partition("_")[0] not in NOT_GATES:
                    gates[qubits[0]] = max(error, gates[qubits[0]])
        # IBM's properties have what a target loses: the date, and how a 0 and a 1 are misread.
        properties: Any = getattr(self.backend, "properties", lambda: None)()
        for qubit in readouts if hasattr(properties, "qubit_property") else ():
            known = properties.qubit_property(qubit)
            if "prob_meas1_prep0" in known and "prob_meas0_prep1" in known:
                up, down = known["prob_meas1_prep0"][0], known["prob_meas0_prep1"][0]
                readouts[qubit], bias[qubit] = (down + up) / 2, (down - up) / 2
        return Calibration(
            device=self.name,
            one_qubit_errors=gates,
            two_qubit_errors=pairs or dict.fromkeys(combinations(gates, 2), 0.0),
            readout_errors=readouts,
            readout_bias=bias,
            date=str(getattr(properties, "last_update_date", "undated"))[:10],
        )

    def transpile(
        self, circuit: Circuit, level: int = DEFAULT_OPTIMIZATION_LEVEL
    ) -> QuantumCircuit:
        return self.circuits(as_batch(circuit), level)[0]

    def circuits(
        self, batch: Batch, level: int = DEFAULT_OPTIMIZATION_LEVEL
    ) -> list[QuantumCircuit]:
        """Each circuit in the device's own gates. They end in the very same operator."""
        routed, measure = route(batch, self.calibration), batch.body.measure
        operator = self._translated(routed.operator, level)
        registers = (("row", measure.row), ("reject", measure.reject))
        operator.add_register(*(ClassicalRegister(len(q), name) for name, q in registers if q))
        operator.measure(routed.measured, operator.clbits)
        return [
            operator.compose(self._translated(state, level), front=True, copy=False)
            for state in routed.preparations
        ]

    def error_free_share(self, circuit: QuantumCircuit) -> float:
        steps = with_qubit_indices(circuit)
        gates = [qubits for item, qubits in steps if item.name not in ("rz", "measure")]
        read = tuple(qubits[0] for item, qubits in steps if item.name == "measure")
        return error_free_share(self.calibration, gates, read)

    def _translated(self, segment: Segment, level: int) -> QuantumCircuit:
        # A simulator with no layout may hold every qubit of a circuit, idle ones too.
        whole = not self.calibration.all_to_all
        circuit = QuantumCircuit(self.target.num_qubits if whole else max(segment.last) + 1)
        wires = circuit.qubits

        def rotate(qubit: int, rotation: Rotation) -> None:
            first, tilt, last = rotation.euler()
            if tilt or first + last:
                circuit._append(UGate(tilt, last, first), [wires[qubit]], ())

        for (control, target), before in segment.steps:
            rotate(control, before[0])
            rotate(target, before[1])
            circuit._append(CXGate(), [wires[control], wires[target]], ())
        for qubit, rotation in segment.last.items():
            rotate(qubit, rotation)
        if level not in self._translators:
            # The circuit is already on its qubits, so only translation and optimisation remain.
            stages = generate_preset_pass_manager(level, target=self.target, seed_transpiler=0)
            stages.init = stages.layout = stages.routing = stages.scheduling = None
            self._translators[level] = stages
        return self._translators[level].run(circuit)


class ChipBackend(Backend[QuantumCircuit]):
    """A backend that transpiles for one chip."""

    chip: Chip
    options: ChipOptions
    checks_placed_circuits = True

    def use(self, chip: Chip, options: ChipOptions) -> None:
        self.chip, self.calibration = chip, chip.calibration
        self.options, self.min_fidelity = options, options.min_fidelity

    def lower(self, circuit: Circuit) -> QuantumCircuit:
        return self.chip.transpile(circuit, self.options.optimization_level)

    def checked_circuits(self, batch: Batch) -> list[QuantumCircuit]:
        """The batch in the chip's own gates, unless a circuit would return only noise."""
        circuits = self.chip.circuits(batch, self.options.optimization_level)
        for circuit in circuits:
            if (share := self.chip.error_free_share(circuit)) < self.min_fidelity:
                size = resources_of(circuit)
                require_signal(self.chip.calibration, size, share, self.min_fidelity)
        return circuits

    def resources(self, circuit: Circuit) -> Resources:
        return resources_of(self.lower(circuit))

    def measured_qubits(self, batch: Batch) -> Qubits:
        return route(batch[:0], self.chip.calibration).measured


def with_qubit_indices(circuit: QuantumCircuit) -> list[tuple[Any, Qubits]]:
    """Each instruction of a transpiled circuit, with its physical qubits."""
    index = {qubit: k for k, qubit in enumerate(circuit.qubits)}
    return [(item, tuple(index[qubit] for qubit in item.qubits)) for item in circuit.data]


def resources_of(circuit: QuantumCircuit) -> Resources:
    used = {qubit for item in circuit.data for qubit in item.qubits}
    depth = circuit.depth(lambda item: item.name != "measure")
    return Resources(len(used), circuit.num_nonlocal_gates(), depth)


def sampled_outcomes(data: Any, shots: int | None = None) -> Outcomes:
    """From a sampler's result for one circuit, keeping at most `shots` of them."""
    bits = [data[name].to_bool_array(order="little") for name in ("row", "reject") if name in data]
    return Outcomes.from_bits(np.hstack(bits)[:shots])


def counted(counts: dict[str, int]) -> Outcomes:
    """From a backend's counts, whose keys are our outcomes in binary, register by register."""
    return Outcomes.from_counts({int(key.replace(" ", ""), 2): n for key, n in counts.items()})
