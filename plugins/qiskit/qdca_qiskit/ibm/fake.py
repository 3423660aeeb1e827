"""Backends `qiskit:fake_*`: an IBM device's layout and noise, on Aer."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_aer.noise.device import basic_device_gate_errors

from qdca_core.api.plugin import (
    InputError,
    JobFailedError,
    Outcomes,
    Tariff,
    Task,
    TooLargeError,
    choices,
    require_memory,
)
from qdca_qiskit.ibm.chip import Chip, placed
from qdca_qiskit.ibm.device import SNAPSHOTS, IBMDevice, device_capabilities, snapshot
from qdca_qiskit.ibm.options import FakeOptions

_MOST_WORK = 2**32  # amplitudes updated for one circuit: some tens of seconds on one core


class FakeDevice(IBMDevice):
    """Its queue is in memory, and a job is simulated when it is fetched."""

    packages = ("qiskit", "qiskit-aer", "qiskit-ibm-runtime")
    noise_description = "emulated: depolarizing gates with decay, and readout flips, no crosstalk"
    find_delay = 0

    def __init__(self, device: str, options: FakeOptions) -> None:
        if device not in SNAPSHOTS:
            raise InputError(f"qiskit has no device {device!r}. {choices(device, SNAPSHOTS)}")
        self.chip, self.min_fidelity = snapshot(device), options.min_fidelity
        self.calibration = self.chip.calibration
        self._real = device_capabilities(self.chip, options.usd_per_minute)
        self.capabilities = replace(self._real, seedable=True, cost_per_task=0, cost_per_shot=0)
        self._queue: dict[str, Any] = {}

    @property
    def tariff(self) -> Tariff:
        return self._real.tariff

    def _task(
        self, positions: tuple[int, ...], circuits: list[QuantumCircuit], shots: int, seed: int
    ) -> Task:
        for circuit in circuits:
            self._require_feasible(circuit, shots)
        seeds = np.random.default_rng([seed, positions[0]]).integers(1 << 31, size=len(circuits))
        return Task(positions, [(c, shots, int(s)) for c, s in zip(circuits, seeds, strict=True)])

    def _require_feasible(self, circuit: QuantumCircuit, shots: int) -> None:
        """Under noise, Aer evolves a state for each shot, or one density matrix if that is less."""
        width = len({qubit for item in circuit.data for qubit in item.qubits})
        require_memory(1 << width, f"a state of {width} qubits")
        per_shot = len(circuit.data) << width
        if per_shot * min(shots, 1 << width) > _MOST_WORK:
            raise TooLargeError(
                f"simulating the noise of {len(circuit.data):,} gates on {width} qubits is too "
                f"slow for {shots:,} shots: {self.chip.name} takes {_MOST_WORK // per_shot:,} "
                "of this circuit. Use method 'block-encoding', or fewer clock qubits or rows"
            )

    def submit(self, task: Task, token: str) -> str:
        self._queue[token] = task.payload
        return token

    def find(self, token: str, since: datetime) -> str | None:
        return token if token in self._queue else None

    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        if handle not in self._queue:
            raise JobFailedError("it ended with the process that was simulating it")
        return [_simulate(self.chip, *circuit) for circuit in self._queue.pop(handle)]


def _simulate(chip: Chip, circuit: QuantumCircuit, shots: int, seed: int) -> Outcomes:
    small, noise = _used_part(chip, circuit)
    result = AerSimulator(noise_model=noise).run(small, shots=shots, seed_simulator=seed).result()
    if not result.success:
        raise JobFailedError(f"Aer reports {result.status}")
    # Aer's keys are the classical bits as one number, `row` lowest, which is our outcome.
    counts = sorted((int(key, 16), count) for key, count in result.data(0)["counts"].items())
    values, frequencies = np.array(counts).T
    return Outcomes(values, frequencies)


def _used_part(chip: Chip, circuit: QuantumCircuit) -> tuple[QuantumCircuit, NoiseModel]:
    """The circuit on only the qubits that it uses, and Aer's noise model of only its gates.

    Building the model of a whole device, and handing it to Aer for each job, takes seconds.
    """
    instructions = placed(circuit)
    used = sorted({qubit for _, qubits in instructions for qubit in qubits})
    small = QuantumCircuit(len(used))
    small.add_bits(circuit.clbits)
    calibration: dict[str, dict[tuple[int, ...], Any]] = {}
    for item, qubits in instructions:
        renumbered = tuple(map(used.index, qubits))
        small._append(item.replace(qubits=[small.qubits[qubit] for qubit in renumbered]))
        calibration.setdefault(item.name, {})[renumbered] = chip.target[item.name].get(qubits)
    lifetimes = chip.target.qubit_properties
    target = Target(
        num_qubits=len(used), qubit_properties=lifetimes and [lifetimes[q] for q in used]
    )
    for name, properties in calibration.items():
        target.add_instruction(chip.target.operation_from_name(name), properties, name)
    noise = NoiseModel()
    for position, qubit in enumerate(used):
        up, down = chip.calibration.readout_flips(qubit)
        noise.add_readout_error([[1 - up, up], [down, 1 - down]], [position])
    for name, qubits, error in basic_device_gate_errors(target=target):
        noise.add_quantum_error(error, name, qubits)
    return small, noise
