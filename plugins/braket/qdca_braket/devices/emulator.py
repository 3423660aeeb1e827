"""A device's native circuit under its noise, on Braket's density-matrix engine.

The noise is that of Braket's LocalEmulator, whose parser and validators cost far more than the
engine does. So the engine is called directly, with one channel for each two-qubit gate.
"""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np
from braket.default_simulator.gate_operations import BRAKET_GATES

from qdca_braket.channels import probabilities_after
from qdca_braket.devices.base import DeviceBackend
from qdca_braket.devices.catalogue import arn_of, offline_profile
from qdca_braket.devices.options import DeviceOptions
from qdca_braket.devices.profile import Profile
from qdca_braket.devices.program import Program
from qdca_core.api.plugin import (
    Calibration,
    InputError,
    NoisyGate,
    Outcomes,
    Tariff,
    TooLargeError,
    draw_outcomes,
    fused_channels,
    with_readout_flips,
)
from qdca_core.ir import Array, Batch

MOST_QUBITS = 11  # each one more takes four times the time and memory


class EmulatedBackend(DeviceBackend):
    noise_description = "emulated: depolarizing gates and readout flips, no decay or crosstalk"

    def __init__(self, device: str, options: DeviceOptions, profile: Profile | None = None) -> None:
        profile = profile or offline_profile(arn_of(device), options.calibration)
        if profile is None:
            raise InputError(f"there is no built-in profile of {device}; add calibration=FILE")
        if not profile.is_qpu:
            raise InputError(f"{profile.name} has no noise to emulate; use backend 'braket'")
        self._profile = profile = profile.debiased() if options.debias else profile
        self.options = options
        self.calibration, self.min_fidelity = profile.calibration, options.min_fidelity
        self.checks_placed_circuits = not (profile.calibration and profile.calibration.nominal)
        self.capabilities = replace(
            profile.capabilities,
            seedable=True,
            max_qubits=min(MOST_QUBITS, len(profile.qubits)),
            cost_per_task=0,
            cost_per_shot=0,
        )

    @property
    def tariff(self) -> Tariff:
        return self.profile.capabilities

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
    wire = {qubit: k for k, qubit in enumerate(program.qubits)}
    gates = (
        # A Braket gate's first qubit is its most significant.
        NoisyGate(
            _matrix(name, len(qubits), angles),
            tuple(wire[qubit] for qubit in reversed(qubits)),
            calibration.pauli_error(qubits),
        )
        for name, qubits, angles in program.gates
    )
    width = max(2, len(wire))  # with a spare wire if need be, every channel is on two
    chances = probabilities_after(fused_channels(gates, width), width)[: 1 << len(wire)]
    flips = {wire[qubit]: calibration.readout_errors[qubit] for qubit in program.measured}
    return with_readout_flips(chances, flips)


@lru_cache(maxsize=4096)
def _matrix(name: str, qubits: int, angles: tuple[float, ...]) -> Array:
    matrix: Array = BRAKET_GATES[name](tuple(range(qubits)), *angles).matrix
    return matrix
