"""A vendor's own object as a backend: its noise, gates and couplings hold, and so does consent."""

import subprocess
import sys

import cirq
import numpy as np
import pennylane as qml
import pytest
from braket.circuits import Gate, noises, observables
from braket.circuits.noise_model import GateCriteria, MeasureCriteria, ObservableCriteria
from braket.circuits.noise_model import NoiseModel as BraketNoise
from braket.default_simulator import DensityMatrixSimulator
from braket.devices import LocalSimulator
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error

import qdca_core as qdca
from qdca_conformance import run_suite
from qdca_core import ir
from qdca_core.errors import TooLargeError
from tests.plugins import own_objects
from tests.plugins.own_objects import IDEAL, NOISY

X, DIRECTION = np.random.default_rng(0).standard_normal((8, 4)), np.array([1, -2, 0.5, 1])


def fidelity(backend, shots=2000):
    kept, wanted = qdca.project(X, DIRECTION, backend, shots, 0).counts[0], (X @ DIRECTION) ** 2
    return np.sqrt(kept / kept.sum() * wanted / wanted.sum()).sum() ** 2


def share_of_zeros(backend, width, *operations):
    batch = ir.Batch.single(ir.Circuit.measuring_all(width, *operations), 4000)
    (outcomes,) = qdca.load_backend(backend).run(batch, 0)
    return outcomes.counts[outcomes.values == 0].sum() / 4000


@pytest.mark.parametrize("name", IDEAL)
def test_a_noise_free_object_conforms(name):
    backend = qdca.load_backend(IDEAL[name]())
    assert not backend.capabilities.noisy
    assert run_suite(backend, seed=0).passed


@pytest.mark.parametrize("name", ["aer", "cirq", "pennylane", "braket"])
def test_a_noisy_object_conforms(name):
    assert run_suite(NOISY[name](0.002), seed=0).passed


@pytest.mark.parametrize("name", NOISY)
def test_its_noise_is_applied_whichever_gate_carries_it(name):
    assert fidelity(NOISY[name](0.0001)) > 0.95
    assert fidelity(NOISY[name](0.5)) < 0.8  # random rows score 0.65


@pytest.mark.parametrize("gates", [["u1", "u2", "u3"], ["sx"], ["h"], ["rx"]])
def test_aer_cannot_avoid_noise_on_one_qubit_gates(gates):
    noise = NoiseModel()
    noise.add_all_qubit_quantum_error(depolarizing_error(1, 1), gates)
    assert share_of_zeros(AerSimulator(noise_model=noise), 1, ir.RY(0, 0.3)) < 0.55


def test_aer_keeps_to_the_edges_of_a_devices_noise_model():
    noise = NoiseModel()
    for pair in ([0, 1], [1, 2]):
        noise.add_quantum_error(depolarizing_error(1, 2), "cx", pair)
    assert share_of_zeros(AerSimulator(noise_model=noise), 3, ir.CX(2, 0)) < 0.3


def test_aer_gets_its_own_gates_on_its_own_couplings():
    circuit = qdca.circuit(X, DIRECTION, IDEAL["aer, on a line"]())
    assert set(circuit.count_ops()) == {"rz", "sx", "cz", "measure"}
    pairs = [[circuit.find_bit(q).index for q in i.qubits] for i in circuit.data if i.name == "cz"]
    assert {abs(a - b) for a, b in pairs} == {1}


def test_aer_made_from_a_device_has_its_noise():
    from qiskit_ibm_runtime.fake_provider import FakeManilaV2

    assert 0.75 < fidelity(AerSimulator.from_backend(FakeManilaV2()), 20_000) < 0.975


def test_noise_added_to_a_loaded_aer_is_not_ignored():
    backend = qdca.load_backend(simulator := AerSimulator())
    simulator.set_options(noise_model=own_objects.aer(0.1).options.noise_model)
    with pytest.raises(qdca.InputError, match="load it again"):
        fidelity(backend)


def test_a_cirq_device_gets_its_own_gates_on_its_own_couplings():
    device = own_objects.grid_device()
    backend = qdca.load_backend(cirq.Simulator(seed=0), device=device)
    circuit = qdca.circuit(X, DIRECTION, backend, method="block-encoding")
    assert device.metadata.gateset.validate(circuit)
    pairs = [op.qubits for op in circuit.all_operations() if op.gate == cirq.CZ]
    assert pairs
    assert all(device.metadata.nx_graph.has_edge(*pair) for pair in pairs)
    # Three input qubits, so that the preparation needs routing too.
    wide, direction = np.random.default_rng(1).standard_normal((8, 8)), np.arange(8) - 3
    kept = qdca.project(wide, direction, backend, 10**5, method="block-encoding").counts[0]
    wanted = (wide @ direction) ** 2
    np.testing.assert_allclose(kept / kept.sum(), wanted / wanted.sum(), atol=0.015)


def test_a_sampler_on_a_cirq_device_conforms():
    backend = qdca.load_backend(cirq.Simulator(seed=0), device=own_objects.grid_device())
    assert run_suite(backend, only=["contract", "gates"], seed=0).passed


def test_a_cirq_gate_set_is_kept_to():
    gateset = cirq.SqrtIswapTargetGateset()
    backend = qdca.load_backend(cirq.Simulator(seed=0), gateset=gateset)
    assert gateset.validate(qdca.circuit(X, DIRECTION, backend, method="block-encoding"))
    assert fidelity(backend) > 0.98


def test_googles_virtual_engine_is_local_and_noisy():
    assert 0.75 < fidelity(own_objects.virtual_engine(), 1000) < 0.985


def test_a_devices_noise_model_needs_the_device():
    simulator = own_objects.virtual_engine().processor._sampler._sampler
    with pytest.raises(qdca.InputError, match="device="):
        qdca.load_backend(simulator)


def test_pennylanes_readout_error_is_applied():
    flips = {qml.noise.meas_eq(qml.counts): qml.noise.partial_wires(qml.BitFlip, 0.2)}
    device = qml.add_noise(qml.device("default.mixed", seed=0), qml.NoiseModel({}, flips))
    assert share_of_zeros(device, 1, ir.RZ(0, 1.0)) == pytest.approx(0.8, abs=0.03)


def test_a_pennylane_device_runs_the_circuits_itself_within_its_wires():
    with qml.Tracker(device := qml.device("default.qubit")) as tracker:
        qdca.project(X, DIRECTION, device, shots=123)
    assert tracker.totals["shots"] == 123
    with pytest.raises(TooLargeError, match="takes 3"):
        fidelity(qml.device("default.qubit", wires=3))


def test_brakets_pennylane_device_runs():
    pytest.importorskip("braket.pennylane_plugin")
    assert fidelity("pennylane:braket.local.qubit") > 0.98


class OtherEngine(DensityMatrixSimulator):
    """Not known to be local, so it is reached through `LocalSimulator.run`."""


@pytest.mark.parametrize("engine", ["braket_dm", OtherEngine()], ids=["direct", "through run"])
@pytest.mark.parametrize(
    "criteria",
    [MeasureCriteria(1), ObservableCriteria(observables.Z, 1), GateCriteria(Gate.Ry, 1)],
    ids=["measure", "observable", "gate"],
)
def test_each_kind_of_braket_rule_is_applied_once(engine, criteria):
    simulator = LocalSimulator(engine, BraketNoise().add_noise(noises.BitFlip(0.2), criteria))
    backend = qdca.load_backend(simulator, uncapped=True)
    assert share_of_zeros(backend, 2, ir.RY(1, 0.0)) == pytest.approx(0.8, abs=0.04)


def test_braket_noise_on_rx_is_applied_to_the_same_circuit():
    def simulator(error):
        model = BraketNoise().add_noise(noises.Depolarizing(error), GateCriteria(Gate.Rx))
        return LocalSimulator("braket_dm", model)

    assert fidelity(simulator(1e-6)) > 0.96
    assert fidelity(simulator(0.3)) < 0.8


def aer_with_noise_on_x():
    noise = own_objects.aer(0.1).options.noise_model
    noise.add_all_qubit_quantum_error(depolarizing_error(0.1, 1), "x")
    return AerSimulator(noise_model=noise)


def pennylane_with_over_rotation(gate):
    model = qml.NoiseModel({qml.noise.op_eq(gate): lambda op, **_: qml.RX(3.0, op.wires[0])})
    return qml.add_noise(qml.device("default.qubit", seed=0), model)


UNREACHED_NOISE = {
    "swap": lambda: own_objects.aer(0.1, "swap"),
    "cx": lambda: own_objects.aer(0.1, basis_gates=["rz", "sx", "cz"]),
    "x": aer_with_noise_on_x,
    "ISWAP": lambda: own_objects.cirq_simulator(0.1, cirq.ISWAP),
    "H": lambda: own_objects.cirq_simulator(0.1, cirq.H),
    "CRX": lambda: own_objects.pennylane_device(0.1, qml.CRX),
    "RX": lambda: own_objects.pennylane_device(0.1, qml.RX),
    "SX": lambda: pennylane_with_over_rotation(qml.SX),
    "ISwap": lambda: own_objects.braket_simulator(0.1, Gate.ISwap),
    "S": lambda: LocalSimulator(
        "braket_dm", BraketNoise().add_noise(noises.BitFlip(0.1), GateCriteria(Gate.S))
    ),
}


@pytest.mark.parametrize("gate", UNREACHED_NOISE)
def test_noise_that_would_never_apply_is_refused(gate):
    with pytest.raises(qdca.InputError, match=f"noise on {gate} would never apply"):
        qdca.load_backend(UNREACHED_NOISE[gate]())


def test_a_coherent_error_on_cz_is_applied():
    assert share_of_zeros(pennylane_with_over_rotation(qml.CZ), 2, ir.CX(0, 1)) < 0.1


@pytest.mark.parametrize("noise", [cirq.depolarize(0.3), cirq.rx(1)])
def test_cirq_noise_on_every_moment_is_applied(noise):
    assert share_of_zeros(cirq.DensityMatrixSimulator(noise=noise, seed=0), 1, ir.RZ(0, 1)) < 0.85


class RemoteSampler(cirq.Sampler):
    def run_sweep(self, program, params, repetitions=1):
        return cirq.Simulator(seed=0).run_sweep(program, params, repetitions)


class CloudDevice(qml.devices.DefaultQubit):
    pass


class CloudAer(AerSimulator):
    pass


@pytest.mark.filterwarnings("ignore:You are running a noise-free circuit")
@pytest.mark.parametrize(
    "make",
    [
        RemoteSampler,
        CloudDevice,
        CloudAer,
        lambda: qml.transforms.cancel_inverses(CloudDevice()),
        lambda: LocalSimulator(OtherEngine()),
        lambda: pytest.importorskip("cirq_google").ValidatingSampler(sampler=RemoteSampler()),
    ],
)
def test_an_object_not_known_to_be_local_needs_consent(make):
    with pytest.raises(qdca.InputError, match="uncapped=True"):
        qdca.project(X, DIRECTION, make())
    with pytest.raises(qdca.InputError, match="True or False"):
        qdca.load_backend(make(), uncapped="false")
    assert fidelity(qdca.load_backend(make(), uncapped=True)) > 0.95


def test_a_samplers_own_error_is_reported_as_the_backends():
    class Offline(cirq.Sampler):
        def run_sweep(self, program, params, repetitions=1):
            raise ConnectionError("no route")

    with pytest.raises(qdca.BackendError, match=r"Offline#\w+ failed: ConnectionError: no route"):
        fidelity(qdca.load_backend(Offline(), uncapped=True))


@pytest.mark.parametrize("name", NOISY)
def test_objects_with_different_noise_never_share_a_name(name):
    assert qdca.load_backend(NOISY[name](0.01)).name != qdca.load_backend(NOISY[name](0.02)).name


@pytest.mark.parametrize("name", ["aer", "braket"])
def test_equal_noise_gives_a_name_under_which_a_comparison_resumes(name):
    assert qdca.load_backend(NOISY[name](0.01)).name == qdca.load_backend(NOISY[name](0.01)).name


def test_taking_an_object_imports_no_other_sdk():
    script = (
        "import sys, qiskit_aer, qdca_core; qdca_core.load_backend(qiskit_aer.AerSimulator())\n"
        "assert not {'cirq', 'pennylane', 'braket', 'qiskit_ibm_runtime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_options_reach_a_config_string_and_wrong_ones_are_named():
    assert qdca.load_backend("qiskit", fusion_enable=True).spec == "qiskit?fusion_enable=true"
    assert qdca.load_backend("braket:amazon/sv1", bucket=None).options.bucket is None
    with pytest.raises(qdca.InputError, match="Did you mean device"):
        qdca.load_backend(cirq.Simulator(), devise=None)
    with pytest.raises(qdca.InputError, match="already loaded"):
        qdca.load_backend(qdca.load_backend("numpy"), uncapped=True)
