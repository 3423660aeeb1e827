"""Vendors' objects as a user makes them. `error` scales the noise of the noisy ones."""

from functools import cache

import cirq
import pennylane as qml
import pytest
import qsimcirq
from braket.circuits import Gate, noises
from braket.circuits.noise_model import GateCriteria
from braket.circuits.noise_model import NoiseModel as BraketNoise
from braket.devices import LocalSimulator
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error


def aer(error, gate="cx", **options):
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(error, 2), gate)
    return AerSimulator(noise_model=noise, **options)


def cirq_simulator(error, gate=cirq.CNOT, kind=cirq.DensityMatrixSimulator):
    class AfterGate(cirq.NoiseModel):
        def noisy_operation(self, operation):
            if operation.gate != gate:
                return operation
            return [operation, cirq.depolarize(error).on_each(operation.qubits)]

    return kind(noise=AfterGate(), seed=0)


def pennylane_device(error, gate=qml.CNOT):
    model = qml.NoiseModel(
        {qml.noise.op_eq(gate): qml.noise.partial_wires(qml.DepolarizingChannel, error)}
    )
    return qml.add_noise(qml.device("default.mixed", seed=0), model)


def braket_simulator(error, gate=Gate.CNot):
    model = BraketNoise().add_noise(noises.TwoQubitDepolarizing(error), GateCriteria(gate))
    return LocalSimulator("braket_dm", noise_model=model)


@cache
def virtual_engine():
    engine = pytest.importorskip("cirq_google").engine
    machine = engine.create_default_noisy_quantum_virtual_machine("willow_pink", seed=0)
    return machine.get_sampler("willow_pink")


def grid_device():
    qubits = cirq.GridQubit.rect(3, 4)
    pairs = [(a, b) for a in qubits for b in qubits if a < b and a.is_adjacent(b)]
    gateset = cirq.Gateset(cirq.CZ, cirq.PhasedXZGate, cirq.MeasurementGate)

    class Grid(cirq.Device):
        metadata = cirq.GridDeviceMetadata(pairs, gateset)

    return Grid()


NOISY = {
    "aer": aer,
    "aer, noise on cz": lambda error: aer(error, "cz"),
    "cirq": cirq_simulator,
    "cirq, noise on CZ": lambda error: cirq_simulator(error, cirq.CZ),
    "qsim": lambda error: cirq_simulator(error, kind=qsimcirq.QSimSimulator),
    "pennylane": pennylane_device,
    "pennylane, noise on CZ": lambda error: pennylane_device(error, qml.CZ),
    "braket": braket_simulator,
    "braket, noise on CZ": lambda error: braket_simulator(error, Gate.CZ),
}

IDEAL = {
    "aer": AerSimulator,
    "aer, on a line": lambda: AerSimulator(
        coupling_map=CouplingMap.from_line(12), basis_gates=["rz", "sx", "cz"]
    ),
    "cirq": cirq.Simulator,
    "qsim": qsimcirq.QSimSimulator,
    "default.qubit": lambda: qml.device("default.qubit", seed=0),
    "lightning, named wires": lambda: qml.device("lightning.qubit", [*"lkjihgfedcba"], seed=0),
    "braket": LocalSimulator,
}
