"""`qiskit:fake_*`."""

import subprocess
import sys
from itertools import takewhile

import numpy as np
import pytest
from qiskit_aer import AerSimulator
from qiskit_ibm_runtime.fake_provider import FakeManilaV2
from scipy.stats import chi2_contingency

import qdca_core as qdca
from qdca_core import ir
from qdca_core.execution.journal.history import list_runs
from qdca_qiskit.ibm.chip import with_qubit_indices
from tests.devices.problems import divide_circuit, reference_probabilities

X = np.array([[3.0, 0], [0, 1], [1, 1], [0, 2]])
SPEC = "qiskit:fake_manila"


def test_listing_the_devices_imports_no_sdk():
    check = "import sys, qdca_qiskit; qdca_qiskit.qdca_devices(); sys.exit('qiskit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_outcomes_follow_the_measured_order_after_routing():
    gates = (ir.X(0), ir.CX(0, 2), ir.CX(2, 1), ir.CX(0, 1), ir.CX(2, 0))
    circuit = ir.Circuit(4, gates, ir.Measure((1, 2), (0, 3)))
    [result] = qdca.load_backend("qiskit:fake_torino").run(ir.Batch.single(circuit, 300), 1)
    assert result.values[result.counts.argmax()] == 0b0010
    assert result.counts.max() < result.counts.sum() == 300


def test_the_noise_is_that_of_qiskits_own_fake_backend():
    backend, shots = qdca.load_backend(SPEC), 40_000
    layer = (ir.RY(0, 0.3), ir.CX(0, 1), ir.RY(1, 0.2), ir.CX(1, 2))
    circuit = ir.Circuit.measuring_all(3, ir.X(0), *layer * 6)
    [ours] = backend.run(ir.Batch.single(circuit, shots), 1)
    job = FakeManilaV2().run(backend.lower(circuit), shots=shots, seed_simulator=2)
    theirs = job.result().get_counts()
    table = [ours.counts, [theirs[f"{value:03b}"] for value in ours.values]]
    assert chi2_contingency(table).pvalue > 1e-4


def test_each_circuit_gets_its_own_shots_and_nothing_is_journalled():
    batch = ir.Batch(ir.Circuit.measuring_all(2), (0, 1), np.eye(4)[[1, 2, 3]], (100, 50, 100))
    results = qdca.load_backend(SPEC).run(batch, 0)
    found = [(result.values[result.counts.argmax()], result.counts.sum()) for result in results]
    assert (found, list_runs()) == ([(1, 100), (2, 50), (3, 100)], [])


def test_a_misspelt_device_gets_a_suggestion():
    with pytest.raises(qdca.InputError, match="Did you mean fake_torino"):
        qdca.load_backend("qiskit:fake_turino")


def test_a_circuit_without_gates_runs_quietly(caplog):
    [result] = qdca.load_backend(SPEC).run(ir.Batch.single(ir.Circuit.measuring_all(2), 100), 1)
    assert (result.values[result.counts.argmax()], caplog.text) == (0, "")


def test_a_circuit_too_slow_to_simulate_is_refused():
    wide = ir.Circuit.measuring_all(16, *(ir.H(qubit) for qubit in range(16)))
    with pytest.raises(qdca.InputError, match="on 16 qubits is too slow for 10,000 shots"):
        qdca.load_backend("qiskit:fake_torino").run(ir.Batch.single(wide, 10_000), 1)


@pytest.mark.parametrize("device", ["fake_torino", "fake_sherbrooke", "fake_guadalupe"])
@pytest.mark.parametrize(("shape", "compile"), [((16, 4), "fitted"), ((8, 8), "exact")])
def test_every_direction_ends_in_the_same_native_operator(device, shape, compile):
    backend, rng = qdca.load_backend(f"qiskit:{device}"), np.random.default_rng(0)
    tile = rng.normal(size=shape)
    directions = np.eye(shape[1])[0], rng.normal(size=shape[1])
    circuits = [divide_circuit(backend, tile, each, compile) for each in directions]
    natives = [backend.lower(circuit) for circuit in circuits]
    from_the_end = zip(*(native.data[::-1] for native in natives), strict=False)
    shared = [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], from_the_end)]
    in_operator = sum(isinstance(operation, ir.CX) for operation in circuits[0].operations)
    assert sum(len(item.qubits) == 2 for item in shared) >= in_operator > 15
    steps = with_qubit_indices(natives[1])
    assert all(backend.chip.target.instruction_supported(item.name, on) for item, on in steps)
    if compile == "fitted":
        assert {qubit for _, on in steps for qubit in on} == set(circuits[1].placement)
        assert natives[1].num_nonlocal_gates() == in_operator + 1
    counts = (
        AerSimulator().run(natives[1], shots=20_000, seed_simulator=0).result().data(0)["counts"]
    )
    expected = reference_probabilities(circuits[1])
    found = [counts.get(hex(outcome), 0) / 20_000 for outcome in range(len(expected))]
    np.testing.assert_allclose(found, expected, atol=0.015)


def test_the_optimisation_level_is_passed_on():
    twice = ir.Circuit.measuring_all(2, ir.H(0), ir.CX(0, 1), ir.CX(0, 1))
    backends = [qdca.load_backend(f"{SPEC}?optimization_level={level}") for level in (0, 1)]
    assert [backend.resources(twice).two_qubit_gates for backend in backends] == [2, 0]
