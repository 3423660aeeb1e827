"""A user's own `LocalSimulator` as a backend."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from braket.circuits import Circuit, Gate, Instruction, Noise, observables
from braket.circuits.noise_model import (
    CriteriaKey,
    GateCriteria,
    MeasureCriteria,
    NoiseModel,
    ObservableCriteria,
)
from braket.default_simulator import DensityMatrixSimulator, StateVectorSimulator
from braket.devices import LocalSimulator

from qdca_braket import lowering
from qdca_braket.channels import Channel, probabilities_after
from qdca_braket.local import LocalBackend
from qdca_core import ir
from qdca_core.api.plugin import (
    SAMPLE_CIRCUIT,
    Backend,
    Outcomes,
    ShotBackend,
    draw_outcomes,
    expand,
    object_name,
    require_applied_noise,
    require_memory,
)

_ENGINES = {StateVectorSimulator: "braket_sv", DensityMatrixSimulator: "braket_dm"}

# Other ways to write a gate, for a noise model that names the second gate but not the first.
_REWRITES: Mapping[tuple[Any, Any], Callable[[Instruction], Circuit]] = {
    (Gate.CNot, Gate.CZ): lambda i: Circuit().h(i.target[1]).cz(*i.target).h(i.target[1]),
    (Gate.H, Gate.Rx): lambda i: (
        Circuit().rz(i.target, np.pi / 2).rx(i.target, np.pi / 2).rz(i.target, np.pi / 2)
    ),
    (Gate.Ry, Gate.Rx): lambda i: (
        Circuit().rz(i.target, -np.pi / 2).rx(i.target, i.operator.angle).rz(i.target, np.pi / 2)
    ),
}


def is_local(simulator: LocalSimulator) -> bool:
    """By exact classes: a `LocalSimulator` can wrap any engine, a remote one included."""
    return type(simulator) is LocalSimulator and type(simulator._delegate) in _ENGINES


def adopt(simulator: LocalSimulator) -> Backend[Circuit]:
    model, local = simulator._noise_model, is_local(simulator)
    engine = _ENGINES.get(type(simulator._delegate), "")
    backend = LocalBackend(engine) if local and not model else SimulatorBackend(simulator)
    backend.spec = object_name(simulator, (engine, noise_rules(model)) if local else None)
    return backend


def noise_rules(model: NoiseModel | None) -> list[Any]:
    """What tells one noise model from another."""
    rules = model.instructions if model else []
    return [(np.array(rule.noise.to_matrix()).tolist(), rule.criteria) for rule in rules]


class SimulatorBackend(ShotBackend[Circuit]):
    """Gates, to which the simulator's own noise model is applied."""

    emitters: ClassVar = lowering.GATES
    packages = LocalBackend.packages

    def __init__(self, simulator: LocalSimulator) -> None:
        local = is_local(simulator)
        widest = simulator.properties.paradigm.qubitCount
        super().__init__(local=local, noisy=True, seedable=local, max_qubits=widest)
        self._model = with_noise_on_measure(simulator._noise_model)
        self._simulator = copy.copy(simulator)
        self._simulator._noise_model = self._model if self._model.instructions else None
        noisy = _named_gates(self._model)
        self._rewrites = [k for k in _REWRITES if k[1] in noisy and k[0] not in noisy]
        require_applied(self._model, self.lower(SAMPLE_CIRCUIT))

    def lower(self, circuit: ir.Circuit) -> Circuit:
        instructions = self.emit(circuit.operations)
        for old, new in self._rewrites:
            rewrite = _REWRITES[old, new]
            parts = (
                rewrite(i).instructions if type(i.operator) is old else [i] for i in instructions
            )
            instructions = [instruction for part in parts for instruction in part]
        return lowering.assemble(instructions, circuit.num_qubits, circuit.measure)

    def take_shots(self, batch: ir.Batch, seed: int) -> list[Outcomes]:
        rng, body = np.random.default_rng(seed), batch.body
        gates = tuple(expand(body.operations, self.accepts))
        results = []
        for k, shots in enumerate(batch.shots):
            whole = ir.Circuit(body.num_qubits, batch.preparation(k) + gates, body.measure)
            if self.local:
                chances = self._probabilities(self.lower(whole), body.num_qubits)
                results.append(draw_outcomes(chances, body.measure.qubits, shots, rng))
            else:
                result = self._simulator.run(self.lower(whole), shots=shots).result()
                columns = [result.measured_qubits.index(qubit) for qubit in body.measure.qubits]
                results.append(Outcomes.from_bits(result.measurements[:, columns]))
        return results

    def _probabilities(self, circuit: Circuit, width: int) -> ir.Array:
        """What `LocalSimulator.run` computes, without its slow round trip through OpenQASM."""
        require_memory(2 * 4**width, f"a density matrix of {width} qubits")
        channels = []
        for instruction in self._model.apply(circuit).instructions:
            operator, qubits = instruction.operator, tuple(map(int, instruction.target))[::-1]
            if isinstance(operator, Gate | Noise):
                kraus = np.reshape(operator.to_matrix(), (-1, 1 << len(qubits), 1 << len(qubits)))
                if len(qubits) == 1:  # two-qubit channels need no compiled kernel
                    kraus, qubits = np.kron(np.eye(2), kraus), (*qubits, int(not qubits[0]))
                channels.append(Channel(kraus, qubits))
        return probabilities_after(channels, max(2, width))


def with_noise_on_measure(model: NoiseModel | None) -> NoiseModel:
    """With readout noise on the observable Z moved to `measure`, which Braket would spare."""
    moved = NoiseModel()
    for rule in model.instructions if model else ():
        criteria = rule.criteria
        if isinstance(criteria, ObservableCriteria):
            kinds, qubits = map(criteria.get_keys, (CriteriaKey.OBSERVABLE, CriteriaKey.QUBIT))
            if not isinstance(kinds, set) or observables.Z in kinds:
                criteria = MeasureCriteria(sorted(qubits) if isinstance(qubits, set) else None)
        moved.add_noise(rule.noise, criteria)
    return moved


def require_applied(model: NoiseModel, sample: Circuit) -> None:
    """Refuse a model that is on other gates than those of `sample`."""
    sent = {type(i.operator) for i in sample.instructions if isinstance(i.operator, Gate)}
    require_applied_noise(_by_name(_named_gates(model)), _by_name(sent))


def _by_name(kinds: set[Any]) -> dict[str, int]:
    return {kind.__name__: 1 if kind.fixed_qubit_count() == 1 else 2 for kind in kinds}


def _named_gates(model: NoiseModel) -> set[Any]:
    """The gates that the model's rules name one by one."""
    rules = (rule.criteria for rule in model.instructions)
    keys = (rule.get_keys(CriteriaKey.GATE) for rule in rules if isinstance(rule, GateCriteria))
    return {gate for gates in keys if isinstance(gates, set) for gate in gates}
