"""A user's own `AerSimulator` as a backend, with its noise model, basis gates and coupling map."""

import copy
from typing import ClassVar

import numpy as np
import rustworkx
from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.transpiler import CouplingMap, Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from qdca_core import ir
from qdca_core.api.plugin import (
    SAMPLE_CIRCUIT,
    Backend,
    InputError,
    Outcomes,
    Resources,
    ShotBackend,
    object_name,
    require_applied_noise,
)
from qdca_qiskit.aer import AerBackend, run_on
from qdca_qiskit.ibm.chip import NOT_GATES, Chip, counted, resources_of, with_qubit_indices
from qdca_qiskit.lowering import GATES

_EXACT_METHODS = ("automatic", "statevector", "density_matrix")
_MOST_LISTED = 16  # qubits with errors of their own
_WIDTHS = {name: gate.num_qubits for name, gate in get_standard_gate_name_mapping().items()}
# By their number of qubits: gates of which any one will do, beside rz.
_SUFFICIENT = {
    1: {"sx", "rx", "ry", "r", "u", "u2", "u3", "h"},
    2: {"cx", "cz", "cy", "ecr", "iswap", "cp", "rxx", "ryy", "rzz", "rzx"},
}


def adopt(simulator: AerSimulator) -> Backend[QuantumCircuit]:
    """A simulator without noise or constraints gets whole blocks; any other gets its own gates."""
    backend = _PlainAer(simulator) if _is_plain(simulator) else TranspilingAer(simulator)
    backend.spec = object_name(simulator, _settings(simulator))
    return backend


def _settings(simulator: AerSimulator) -> object:
    """What decides its results; None for a subclass, or a device's model, too slow to list."""
    noise, configuration = _noise(simulator), simulator.configuration()
    if type(simulator) is not AerSimulator or (noise and len(noise.noise_qubits) > _MOST_LISTED):
        return None
    errors = noise.to_dict(serializable=True)["errors"] if noise else []
    return (
        [{**error, "id": None} for error in errors],  # the ids are random
        sorted(configuration.basis_gates),
        sorted(map(tuple, configuration.coupling_map or ())),
        {**simulator.options, "noise_model": None},
    )


def _noise(simulator: AerSimulator) -> NoiseModel | None:
    model = simulator.options.noise_model
    return None if model is None or model.is_ideal() else model


def _is_plain(simulator: AerSimulator) -> bool:
    configuration = simulator.configuration()
    return (
        type(simulator) is AerSimulator
        and simulator.options.method in _EXACT_METHODS
        and not (_noise(simulator) or configuration.coupling_map or simulator._target)
        and {"unitary", "diagonal", "h", "x", "ry", "rz", "cx"} <= set(configuration.basis_gates)
    )


class _PlainAer(AerBackend):
    def _execute(self, circuit: QuantumCircuit, method: str, saved: str) -> ir.Array:
        if not _is_plain(self._simulator):
            raise InputError(
                "the AerSimulator was given noise or constraints after it was loaded; load it again"
            )
        return super()._execute(circuit, method, saved)


class TranspilingAer(ShotBackend[QuantumCircuit]):
    """Transpiles for the simulator, which then takes the shots."""

    emitters: ClassVar = {kind: GATES[kind] for kind in ir.GATES}
    packages = AerBackend.packages

    def __init__(self, simulator: AerSimulator) -> None:
        self._simulator, self._chips = simulator, dict[int, Chip]()
        coupling = simulator.configuration().coupling_map
        qubits = CouplingMap(list(coupling)).size() if coupling else simulator.num_qubits
        # A subclass may add errors of its own, and the approximate methods do.
        exact = type(simulator) is AerSimulator and simulator.options.method in _EXACT_METHODS
        noisy = bool(_noise(simulator)) or not exact
        super().__init__(local=True, noisy=noisy, seedable=True, max_qubits=qubits)
        if noise := _noise(simulator):
            require_applied(noise, self.lower(SAMPLE_CIRCUIT))

    def lower(self, circuit: ir.Circuit) -> QuantumCircuit:
        return self._chip(circuit.num_qubits).transpile(circuit)

    def resources(self, circuit: ir.Circuit) -> Resources:
        return resources_of(self.lower(circuit))

    def take_shots(self, batch: ir.Batch, seed: int) -> list[Outcomes]:
        circuits = self._chip(batch.body.num_qubits).circuits(batch)
        noise = restricted_noise(_noise(self._simulator), circuits)
        seeds = np.random.default_rng(seed).integers(1 << 31, size=len(batch)).tolist()
        results = (
            run_on(self._simulator, circuit, shots=shots, seed_simulator=seed, noise_model=noise)
            for circuit, shots, seed in zip(circuits, batch.shots, seeds, strict=True)
        )
        return [counted(result.get_counts()) for result in results]

    def _chip(self, width: int) -> Chip:
        if width not in self._chips:
            self._chips[width] = Chip(self._simulator, _target_of(self._simulator, width))
        return self._chips[width]


def _target_of(simulator: AerSimulator, width: int) -> Target:
    """The simulator's gates and couplings, less those that would let a circuit avoid its noise."""
    if simulator._target is not None:
        return simulator.target
    configuration, noise = simulator.configuration(), _noise(simulator)
    basis = {name for name in configuration.basis_gates if _WIDTHS.get(name) in _SUFFICIENT}
    noisy = basis.intersection(noise.noise_instructions if noise else ())
    for size, sufficient in _SUFFICIENT.items():
        if noisy & sufficient:
            basis -= {name for name in basis - noisy - {"rz"} if _WIDTHS[name] == size}
    edges = configuration.coupling_map or _noisy_edges(noise, width)
    return Target.from_configuration(
        sorted({*basis, "measure"}),
        num_qubits=None if edges else width,
        coupling_map=CouplingMap(list(edges)) if edges else None,
    )


def _noisy_edges(noise: NoiseModel | None, width: int) -> list[ir.Qubits]:
    """The pairs with errors of their own, if they join `width` qubits and no other pair has any.

    `NoiseModel.from_backend` gives such a model, under which a gate off the edges is perfect.
    """
    if noise is None or any(_WIDTHS.get(name) == 2 for name in noise._default_quantum_errors):
        return []
    edges = sorted({q for errors in noise._local_quantum_errors.values() for q in errors if q[1:]})
    groups = rustworkx.weakly_connected_components(CouplingMap(edges).graph) if edges else []
    return edges if max(map(len, groups), default=0) >= width else []


def require_applied(noise: NoiseModel, sample: QuantumCircuit) -> None:
    """Refuse a model that is on other gates than those of `sample`."""
    noisy, sent = (
        {name: _WIDTHS.get(name, 2) for name in names if name not in NOT_GATES}
        for names in (noise.noise_instructions, sample.count_ops())
    )
    require_applied_noise(noisy, sent)


def restricted_noise(noise: NoiseModel | None, circuits: list[QuantumCircuit]) -> NoiseModel | None:
    """Without the errors of other qubits: handing a whole device's model to Aer takes seconds."""
    if noise is None:
        return None
    used = {
        qubit
        for circuit in circuits
        for _, qubits in with_qubit_indices(circuit)
        for qubit in qubits
    }
    smaller = copy.copy(noise)
    smaller._local_quantum_errors = {
        name: {qubits: error for qubits, error in errors.items() if used.issuperset(qubits)}
        for name, errors in noise._local_quantum_errors.items()
    }
    return smaller
