"""Fitting circuits to a Cirq device's qubits, couplings and gate set."""

from typing import Any, NamedTuple

import cirq

from qdca_cirq.lowering import line


class PlacedBody(NamedTuple):
    circuit: cirq.Circuit
    before: dict[cirq.Qid, cirq.Qid]
    """Where each line qubit starts."""
    after: dict[cirq.Qid, cirq.Qid]
    """Where it ends, after the swaps."""


class Placer:
    """Compiles a body and its preparations apart, so that the body never depends on them."""

    def __init__(self, device: cirq.Device | None, gateset: Any) -> None:
        metadata = device.metadata if device else None
        self.qubits = len(metadata.qubit_set) if metadata else None
        self._router = cirq.RouteCQC(metadata.nx_graph) if metadata else None
        offered = list(getattr(metadata, "compilation_target_gatesets", ()))
        if isinstance(metadata, cirq.GridDeviceMetadata):
            offered.append(cirq.CZTargetGateset())
        # One CZ does the work of a CX; the other entangling gates need two.
        offered.sort(key=lambda kind: not isinstance(kind, cirq.CZTargetGateset))
        self._gateset = gateset or next(filter(lambda g: _allows(metadata, g), offered), None)

    def body(self, operations: list[cirq.Operation], width: int) -> PlacedBody:
        qubits = line(range(width))
        if not self._router:
            unmoved: dict[cirq.Qid, cirq.Qid] = {qubit: qubit for qubit in qubits}
            return PlacedBody(self._compiled(operations), unmoved, unmoved)
        whole = cirq.Circuit(cirq.I.on_each(qubits), operations)  # so that idle qubits get a place
        routed, before, swaps = self._router.route_circuit(whole)
        gates = [op for op in routed.all_operations() if op.gate != cirq.I]
        return PlacedBody(self._compiled(gates), before, {q: swaps[before[q]] for q in qubits})

    def preparation(self, operations: list[cirq.Operation], body: PlacedBody) -> cirq.Circuit:
        """Routed backwards from the body's layout: where the zeros start does not matter."""
        if self._router and operations:
            mapper = cirq.HardCodedInitialMapper(body.before)
            backwards = cirq.Circuit(cirq.inverse(operations))
            routed = self._router.route_circuit(backwards, initial_mapper=mapper)[0]
            operations = list((routed**-1).all_operations())
        return self._compiled(operations)

    def _compiled(self, operations: list[cirq.Operation]) -> cirq.Circuit:
        circuit = cirq.Circuit(operations)
        if self._gateset is None:
            return circuit
        return cirq.optimize_for_target_gateset(circuit, gateset=self._gateset)


def _allows(metadata: Any, gateset: cirq.CompilationTargetGateset) -> bool:
    """Whether the device has the gates to which `gateset` compiles a CX."""
    sample = cirq.Circuit(cirq.CNOT(*cirq.LineQubit.range(2)))
    return bool(
        metadata.gateset.validate(cirq.optimize_for_target_gateset(sample, gateset=gateset))
    )
