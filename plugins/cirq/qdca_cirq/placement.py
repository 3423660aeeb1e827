"""Fitting circuits to a Cirq device's qubits, couplings and gate set."""

import math
from collections.abc import Iterator
from typing import Any

import cirq

from qdca_cirq.lowering import measurement
from qdca_core import ir
from qdca_core.api.plugin import Calibration, Rotation, Segment, rotations, route


class Placer:
    """The core routes an operator and its preparations apart; this writes them in Cirq's gates."""

    def __init__(self, device: cirq.Device | None, gateset: Any) -> None:
        metadata = device.metadata if device else None
        self.qubits = sorted(metadata.qubit_set) if metadata else None
        self._gateset, self._layout = gateset or _gateset_of(metadata), None
        if metadata and self.qubits:
            index = {qubit: k for k, qubit in enumerate(self.qubits)}
            edges = [(index[a], index[b]) for a, b in metadata.nx_graph.edges]
            # Cirq's devices give no error rates. Equal ones make the router count gates.
            self._layout = Calibration.uniform(
                "the device", index.values(), edges, one_qubit=0, two_qubit=0.01, readout=0
            )

    def circuits(self, batch: ir.Batch) -> list[cirq.Circuit]:
        routed, rows = route(batch, self._layout), len(batch.body.measure.row)
        measure = ir.Measure(routed.measured[:rows], routed.measured[rows:])
        ending = [*self._compiled(routed.operator), measurement(measure)]
        circuits = (
            cirq.Circuit.from_moments(*self._compiled(state), *ending)
            for state in routed.preparations
        )
        return [circuit.transform_qubits(self._on_device) for circuit in circuits]

    def _on_device(self, qubit: Any) -> cirq.Qid:
        return self.qubits[qubit.x] if self.qubits else cirq.LineQubit(qubit.x)

    def _compiled(self, segment: Segment) -> cirq.Circuit:
        circuit = cirq.Circuit(_as_cz(segment))
        if self._gateset is None or self._gateset.validate(circuit):
            return circuit
        return cirq.optimize_for_target_gateset(circuit, gateset=self._gateset)


def _as_cz(segment: Segment) -> Iterator[cirq.Operation]:
    """CZ and PhasedXZ gates. A CX is a CZ between Hadamards, which join the rotations by them."""
    after_cx: set[int] = set()

    def rotate(qubit: int, rotation: Rotation) -> Iterator[cirq.Operation]:
        if qubit in after_cx:
            rotation = rotations.HADAMARD.then(rotation)
        first, tilt, last = rotation.euler()
        after_cx.discard(qubit)
        if tilt or first + last:
            yield cirq.PhasedXZGate(
                x_exponent=tilt / math.pi,
                z_exponent=(first + last) / math.pi,
                axis_phase_exponent=0.5 - first / math.pi,
            ).on(cirq.LineQubit(qubit))

    for (control, target), before in segment.steps:
        yield from rotate(control, before[0])
        yield from rotate(target, before[1].then(rotations.HADAMARD))
        yield cirq.CZ(cirq.LineQubit(control), cirq.LineQubit(target))
        after_cx.add(target)
    for qubit in sorted({*segment.last, *after_cx}):
        yield from rotate(qubit, segment.last.get(qubit, rotations.IDENTITY))


def _gateset_of(metadata: cirq.DeviceMetadata | None) -> cirq.CompilationTargetGateset | None:
    """The first gate set that the device can run, CZ preferred; None if it names none."""
    if not isinstance(metadata, cirq.GridDeviceMetadata):
        return None
    sample = cirq.Circuit(cirq.CNOT(*cirq.LineQubit.range(2)))
    for gateset in (cirq.CZTargetGateset(), *metadata.compilation_target_gatesets):
        if metadata.gateset.validate(cirq.optimize_for_target_gateset(sample, gateset=gateset)):
            return gateset
    return None
