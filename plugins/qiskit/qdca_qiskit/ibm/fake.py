"""Backends `qiskit:fake_*`: an IBM device's layout and noise, on Aer."""

from dataclasses import replace

import numpy as np
from qiskit import QuantumCircuit

from qdca_core.api.plugin import Outcomes, Tariff, TooLargeError, require_memory
from qdca_core.ir import Batch
from qdca_qiskit.ibm.chip import Chip, ChipBackend
from qdca_qiskit.ibm.device import device_capabilities
from qdca_qiskit.ibm.noise import simulate
from qdca_qiskit.ibm.options import FakeOptions

_MOST_WORK = 2**32  # amplitudes updated for one circuit: some tens of seconds on one core


class FakeDevice(ChipBackend):
    packages = ("qiskit", "qiskit-aer", "qiskit-ibm-runtime")
    noise_description = "emulated: depolarizing gates with decay, and readout flips, no crosstalk"

    def __init__(self, chip: Chip, options: FakeOptions) -> None:
        self.use(chip, options)
        self._real = device_capabilities(self.chip, options.usd_per_minute)
        self.capabilities = replace(self._real, seedable=True, cost_per_task=0, cost_per_shot=0)

    @property
    def tariff(self) -> Tariff:
        return self._real

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        circuits, results = self.checked_circuits(batch), dict[int, Outcomes]()
        for circuit, shots in zip(circuits, batch.shots, strict=True):
            self._require_feasible(circuit, shots)
        for group in self.tariff.groups(batch.shots):
            members, shots = [circuits[k] for k in group], batch.shots[group[0]]
            own_seed = int(np.random.default_rng([seed, group[0]]).integers(1 << 31))
            results.update(zip(group, simulate(self.chip, members, shots, own_seed), strict=True))
        return [results[k] for k in range(len(batch))]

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
