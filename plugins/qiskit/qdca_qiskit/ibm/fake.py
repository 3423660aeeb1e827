"""Backends `qiskit:fake_*`: an IBM device's layout and noise, on Aer."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from qdca_core.api.plugin import (
    JobFailedError,
    Outcomes,
    Tariff,
    Task,
    TooLargeError,
    require_memory,
)
from qdca_qiskit.ibm.chip import Chip
from qdca_qiskit.ibm.device import IBMDevice, device_capabilities
from qdca_qiskit.ibm.noise import simulate
from qdca_qiskit.ibm.options import FakeOptions

_MOST_WORK = 2**32  # amplitudes updated for one circuit: some tens of seconds on one core


class FakeDevice(IBMDevice):
    """Its queue is in memory, and a job is simulated when it is fetched."""

    packages = ("qiskit", "qiskit-aer", "qiskit-ibm-runtime")
    noise_description = "emulated: depolarizing gates with decay, and readout flips, no crosstalk"
    find_delay = 0

    def __init__(self, chip: Chip, options: FakeOptions) -> None:
        self.use(chip, options)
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
        own_seed = int(np.random.default_rng([seed, positions[0]]).integers(1 << 31))
        return Task(positions, (circuits, shots, own_seed))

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
        return simulate(self.chip, *self._queue.pop(handle))
