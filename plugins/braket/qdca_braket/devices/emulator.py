"""A device's native circuit under its noise, on Braket's density-matrix engine.

The noise is that of Braket's LocalEmulator, whose parser and validators cost far more than the
engine does. So the engine is called directly, with one channel for each two-qubit gate.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product
from typing import cast

import numpy as np
from braket.default_simulator.gate_operations import BRAKET_GATES
from braket.default_simulator.linalg_utils import multiply_matrix

from qdca_braket.devices.base import DeviceBackend
from qdca_braket.devices.catalogue import arn_of, offline_profile
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import (
    Calibration,
    InputError,
    Outcomes,
    Tariff,
    TooLargeError,
    draw_outcomes,
)
from qdca_core.ir import Array, Batch

MOST_QUBITS = 11  # each one more takes four times the time and memory

_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAULI_PAIRS = np.array([np.kron(a, b) for a, b in product(_PAULIS, repeat=2)])
_TIMES_X = [1, 0, 3, 2]


class EmulatedBackend(DeviceBackend):
    noise_description = "emulated: depolarizing gates and readout flips, no decay or crosstalk"

    def __init__(self, device: str, options: DeviceOptions) -> None:
        profile = offline_profile(arn_of(device), options.calibration)
        if profile is None:
            raise InputError(f"there is no built-in profile of {device}; add calibration=FILE")
        if not profile.is_qpu:
            raise InputError(f"{profile.name} has no noise to emulate; use backend 'braket'")
        self._profile = profile = profile.debiased() if options.debias else profile
        self.options = options
        self.calibration, self.min_fidelity = profile.calibration, options.min_fidelity
        self.checks_placed_circuits = bool(options.calibration)
        self.capabilities = replace(
            profile.capabilities,
            seedable=True,
            max_qubits=min(MOST_QUBITS, len(profile.qubits)),
            cost_per_task=0,
            cost_per_shot=0,
        )

    @property
    def tariff(self) -> Tariff:
        return self.profile.capabilities.tariff

    @property
    def profile(self) -> Profile:
        return self._profile

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        if (width := batch.body.num_qubits) > MOST_QUBITS:
            raise TooLargeError(f"emulation takes at most {MOST_QUBITS} qubits, not {width}")
        rng, programs = np.random.default_rng(seed), self.checked_programs(batch)
        calibration = cast(Calibration, self.calibration)  # without one, nothing compiles
        chances = {p: noisy_probabilities(p, calibration) for p in set(programs)}
        return [
            draw_outcomes(chances[p], tuple(map(p.qubits.index, p.measured)), shots, rng)
            for p, shots in zip(programs, batch.shots, strict=True)
        ]


def noisy_probabilities(program: Program, calibration: Calibration) -> Array:
    """The chance of each reading of `program.qubits`, the first the least significant bit."""
    width = max(2, len(program.qubits))  # with a spare wire if need be, every channel is on two
    density = np.zeros((2,) * 2 * width, complex)
    density.flat[0] = 1
    for wires, kraus in _channels(program, calibration, width):
        # As DensityMatrixSimulation does, but it spends ten times as long on this sum.
        flat = kraus.reshape(-1, 16)
        superoperator = (flat.T @ flat.conj()).reshape(4, 4, 4, 4).swapaxes(1, 2)
        density = multiply_matrix(density, superoperator, (*wires, *(w + width for w in wires)))
    chances: Array = density.reshape(1 << width, -1).diagonal().real.clip(0)
    return chances[: 1 << len(program.qubits)]


@dataclass
class _Run:
    """One-qubit gates in a row. Depolarizing noise commutes with them, so it adds up."""

    matrix: Array = field(default_factory=lambda: _PAULIS[0])
    intact: float = 1.0
    flip: float = 0.0

    def pauli_chances(self) -> Array:
        chances = np.full(4, (1 - self.intact) / 4)
        chances[0] += self.intact
        mixed: Array = (1 - self.flip) * chances + self.flip * chances[_TIMES_X]
        return mixed


def _channel(
    wires: tuple[int, ...], a: _Run, b: _Run, gate: Array = _PAULI_PAIRS[0], error: float = 0
) -> tuple[tuple[int, ...], Array]:
    """A run on each of two wires, their noise, then `gate` and its own chance of an `error`."""
    scrambled = error * 16 / 15
    chances = (1 - scrambled) * np.outer(a.pauli_chances(), b.pauli_chances()) + scrambled / 16
    runs = (a.matrix[:, None, :, None] * b.matrix[None, :, None, :]).reshape(4, 4)
    return wires, np.sqrt(chances).reshape(16, 1, 1) * (gate @ _PAULI_PAIRS @ runs)


def _channels(
    program: Program, calibration: Calibration, width: int
) -> Iterator[tuple[tuple[int, ...], Array]]:
    wire = {qubit: width - 1 - k for k, qubit in enumerate(program.qubits)}  # wire 0 is the top bit
    runs = [_Run() for _ in range(width)]
    for name, qubits, angles in program.gates:
        matrix = _matrix(name, len(qubits), angles)
        if len(qubits) == 1:
            run = runs[wire[qubits[0]]]
            run.matrix = matrix @ run.matrix
            run.intact *= 1 - calibration.pauli_error(qubits) * 4 / 3
        else:
            a, b = (wire[qubit] for qubit in qubits)
            yield _channel((a, b), runs[a], runs[b], matrix, calibration.pauli_error(qubits))
            runs[a], runs[b] = _Run(), _Run()
    for qubit in program.measured:
        runs[wire[qubit]].flip = calibration.readout_errors[qubit]
    for a in range(0, width, 2):
        b = (a + 1) % width
        yield _channel((a, b), runs[a], runs[b])
        runs[a] = _Run()


@lru_cache(maxsize=4096)
def _matrix(name: str, qubits: int, angles: tuple[float, ...]) -> Array:
    matrix: Array = BRAKET_GATES[name](tuple(range(qubits)), *angles).matrix
    return matrix
