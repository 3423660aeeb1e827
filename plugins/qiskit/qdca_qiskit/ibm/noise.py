"""Sampling circuits on Aer under the noise that Aer derives from a device's calibration.

Building the noise model of a whole device, and handing it to Aer for each job, takes seconds. So
each gate's error is built when first used, and a job gets only those of its own gates.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.quantum_info import Kraus
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, QuantumError
from qiskit_aer.noise.device import basic_device_gate_errors

from qdca_core.api.plugin import Outcomes
from qdca_core.ir import Qubits
from qdca_qiskit.aer import run_on
from qdca_qiskit.ibm.chip import Chip, counted, with_qubit_indices


def simulate(
    chip: Chip, circuits: Sequence[QuantumCircuit], shots: int, seed: int
) -> list[Outcomes]:
    used = frozenset(
        (item.name, on) for circuit in circuits for item, on in with_qubit_indices(circuit)
    )
    noise = _noise_model(chip, used)
    result = run_on(AerSimulator(), circuits, shots=shots, seed_simulator=seed, noise_model=noise)
    return [counted(result.get_counts(k)) for k in range(len(circuits))]


@lru_cache(maxsize=256)
def _noise_model(chip: Chip, used: frozenset[tuple[str, Qubits]]) -> NoiseModel:
    noise = NoiseModel()
    for name, qubits in sorted(used):
        if name == "measure":
            up, down = chip.calibration.readout_flips(qubits[0])
            noise.add_readout_error([[1 - up, up], [down, 1 - down]], qubits)
        elif (error := _gate_error(chip, name, qubits)) is not None:
            noise.add_quantum_error(error, name, qubits)
    return noise


@lru_cache(maxsize=4096)
def _gate_error(chip: Chip, name: str, qubits: Qubits) -> Any:
    lifetimes = chip.target.qubit_properties
    target = Target(num_qubits=chip.target.num_qubits, qubit_properties=lifetimes)
    properties = {qubits: chip.target[name].get(qubits)}
    target.add_instruction(chip.target.operation_from_name(name), properties, name)
    for _, _, error in basic_device_gate_errors(target=target):
        # As one channel: Aer's form, a mixture of over 100 circuits, is slow to hand over.
        return QuantumError(Kraus(error))
    return None
