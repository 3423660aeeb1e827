"""Routing on a lattice with Qiskit's SABRE, then placement on good qubits with its VF2.

Qiskit sees only which qubits each CX joins, never an angle, so it cannot change the result.
"""

from collections.abc import Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Measure
from qiskit.circuit.library import CZGate, XGate
from qiskit.converters import circuit_to_dag
from qiskit.transpiler import CouplingMap, InstructionProperties, Target
from qiskit.transpiler.passes import SabreLayout, VF2Layout

from qdca_braket.devices.routes import Pair, Route
from qdca_core.api.plugin import Calibration, best_regions
from qdca_core.ir import Qubits

_MOST_TRIALS = 24
_GATES_OVER_ALL_TRIALS = 2_000
_PLACEMENT_STEPS = 300_000


class LatticeRouter:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._neighbours = calibration, calibration.neighbours
        self._qubits = [qubit for qubit, others in self._neighbours.items() if others]
        self._target = self._describe()

    def route(self, pairs: Sequence[Pair], width: int, measured: Qubits) -> Route:
        """Of several routes, each on its best qubits, the one that is least likely to err."""
        dag = circuit_to_dag(_circuit(pairs, width))
        trials = max(1, min(_MOST_TRIALS, _GATES_OVER_ALL_TRIALS // max(1, len(pairs))))
        candidates = []
        for region in best_regions(self._calibration, width):
            coupling = self._coupling(region)
            routes = (_sabre(dag, pairs, coupling, seed) for seed in range(trials))
            if width == 1:
                route = Route.direct(pairs, width)
            else:
                route = min(routes, key=lambda route: len(route.steps))
            candidates.append(route.placed(region))
            if places := self._best_places(route, measured):
                candidates.append(route.placed(places))
        return min(candidates, key=lambda route: self._loss(route, measured))

    def _loss(self, route: Route, measured: Qubits) -> float:
        readout = sum(self._calibration.readout_errors[route.final[qubit]] for qubit in measured)
        return readout + sum(self._calibration.cx_error(*step.pair) for step in route.steps)

    def _coupling(self, region: Qubits) -> Any:
        numbered = list(enumerate(region))
        return CouplingMap(
            [(i, j) for i, a in numbered for j, b in numbered if b in self._neighbours[a]]
        )

    def _describe(self) -> Any:
        """The working part of the device, numbered as in `_qubits`."""
        errors, index = self._calibration, {qubit: i for i, qubit in enumerate(self._qubits)}
        tables = (
            (XGate(), {(i,): errors.one_qubit_errors[q] for q, i in index.items()}),
            (Measure(), {(i,): errors.readout_errors[q] for q, i in index.items()}),
            (
                CZGate(),
                {
                    (i, index[b]): errors.cx_error(a, b)
                    for a, i in index.items()
                    for b in sorted(self._neighbours[a])
                },
            ),
        )
        target = Target(num_qubits=len(index))
        for gate, table in tables:
            properties = {on: InstructionProperties(error=error) for on, error in table.items()}
            target.add_instruction(gate, properties)
        return target

    def _best_places(self, route: Route, measured: Qubits) -> list[int]:
        circuit = _circuit([step.pair for step in route.steps], len(route.final), len(measured))
        circuit.measure([route.final[qubit] for qubit in measured], range(len(measured)))
        search = VF2Layout(target=self._target, seed=-1, call_limit=_PLACEMENT_STEPS, max_trials=0)
        search.run(circuit_to_dag(circuit))
        layout = search.property_set["layout"]
        return [self._qubits[layout[qubit]] for qubit in circuit.qubits] if layout else []


def _circuit(pairs: Sequence[Pair], width: int, bits: int = 0) -> Any:
    circuit = QuantumCircuit(width, bits)
    for pair in pairs:
        circuit.cz(*pair)
    return circuit


def _sabre(dag: Any, pairs: Sequence[Pair], coupling: Any, seed: int) -> Route:
    # One trial per call: SABRE would pick by its count of swaps, but swaps differ in cost.
    search = SabreLayout(coupling, seed=seed, max_iterations=2, swap_trials=1, layout_trials=1)
    routed = search.run(dag)
    place = {qubit: index for index, qubit in enumerate(routed.qubits)}
    moves = (
        (node.name == "swap", (place[node.qargs[0]], place[node.qargs[1]]))
        for node in routed.topological_op_nodes()
    )
    start = tuple(search.property_set["layout"][qubit] for qubit in dag.qubits)
    return Route.following(pairs, start, moves)
