"""The noise that a config string asks for is the stated model, on every vendor's engine."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.quantum_info import DensityMatrix
from qiskit_aer.noise import depolarizing_error
from scipy.stats import chi2_contingency

import qdca_core as qdca
from qdca_conformance import run_suite
from qdca_core import ir
from qdca_core.errors import TooLargeError

VENDORS = ["qiskit", "cirq", "pennylane", "braket"]
each_vendor = pytest.mark.parametrize("vendor", VENDORS)
RATES = "two_qubit_error=0.01&one_qubit_error=0.002&readout_error=0.02"
TILE = np.random.default_rng(0).standard_normal((16, 4))


def distribution(spec, width, *operations):
    batch = ir.Batch.single(ir.Circuit.measuring_all(width, *operations), 10**14)
    (outcomes,) = qdca.load_backend(spec).run(batch, 0)
    return np.bincount(outcomes.values, outcomes.counts, 1 << width) / 10**14


@each_vendor
@pytest.mark.parametrize(
    ("option", "operations", "expected"),
    [
        ("two_qubit_error", [ir.X(0), ir.CX(0, 1)], [0.02, 0.02, 0.02, 0.94]),
        ("one_qubit_error", [ir.X(0)], [0.06, 0.94, 0, 0]),
        ("one_qubit_error", [ir.H(1), ir.RZ(1, np.pi), ir.H(1)], [0.06, 0, 0.94, 0]),
        ("one_qubit_error", [ir.X(0), ir.CX(0, 1), ir.Reset(0)], [0.06, 0, 0.94, 0]),
        ("readout_error", [ir.X(1)], [0.94 * 0.06, 0.06**2, 0.94**2, 0.94 * 0.06]),
    ],
)
def test_each_rate_is_the_infidelity_of_one_step(vendor, option, operations, expected):
    seen = distribution(f"{vendor}?{option}=0.06", 2, *operations)
    np.testing.assert_allclose(seen, expected, atol=1e-6)


@each_vendor
def test_fused_channels_equal_noise_applied_gate_by_gate(vendor):
    rng, operations, state = np.random.default_rng(1), [], DensityMatrix.from_int(0, 8)
    for _ in range(8):
        control, target = rng.permutation(3)[:2].tolist()
        turn, twist = rng.uniform(0, 6, 2)
        operations += [ir.RY(control, turn), ir.RZ(control, twist), ir.CX(control, target)]
        noisy = QuantumCircuit(3)
        noisy.ry(turn, control)
        noisy.rz(twist, control)
        noisy.append(depolarizing_error(2 * 0.02, 1).to_quantumchannel(), [control])
        noisy.cx(control, target)
        noisy.append(depolarizing_error(4 / 3 * 0.05, 2).to_quantumchannel(), [control, target])
        state = state.evolve(noisy)
    seen = distribution(f"{vendor}?one_qubit_error=0.02&two_qubit_error=0.05", 3, *operations)
    np.testing.assert_allclose(seen, state.probabilities(), atol=1e-6)


def test_the_vendors_agree_with_each_other_and_not_with_less_noise():
    def counts(spec, seed):
        kept = qdca.project(TILE, [1, -2, 0.5, 1], spec, 10**6, seed).raw_counts[0]
        return [*kept, 10**6 - kept.sum()]

    table = [counts(f"{vendor}?{RATES}", seed) for seed, vendor in enumerate(VENDORS)]
    assert chi2_contingency(table).pvalue > 1e-4
    quieter = counts(f"qiskit?{RATES.replace('0.01', '0.008')}", 9)
    assert chi2_contingency([*table, quieter]).pvalue < 1e-12


@each_vendor
def test_a_noisy_simulator_conforms(vendor):
    only = None if vendor == "qiskit" else ["contract", "gates"]
    assert run_suite(f"{vendor}?two_qubit_error=0.002&readout_error=0.01", only=only, seed=0).passed


def test_the_rates_are_offered_as_a_calibration():
    calibration = qdca.load_backend(f"cirq?{RATES}").calibration
    assert calibration.all_to_all
    assert calibration.two_qubit_errors[0, 1] == 0.01
    assert calibration.one_qubit_errors[3] == 0.002
    assert calibration.readout_flips(2) == (0.02, 0.02)


def test_a_sweep_from_zero_runs_the_same_circuits():
    sizes = {qdca.resources(TILE, f"braket?two_qubit_error={error}") for error in (0, 0.01)}
    assert len(sizes) == 1


def test_a_circuit_that_would_be_noise_runs_only_when_asked():
    with pytest.raises(TooLargeError, match="min_fidelity"):
        qdca.project(TILE, [1, 0, 0, 0], "qiskit?two_qubit_error=0.5")
    samples = qdca.project(TILE, [1, 0, 0, 0], "qiskit?two_qubit_error=0.75&min_fidelity=0", 10**6)
    np.testing.assert_allclose(samples.counts / samples.kept, 1 / 16, atol=0.005)


def test_a_circuit_too_slow_to_simulate_is_refused():
    with pytest.raises(TooLargeError, match="takes at most"):
        qdca.project(np.random.default_rng(0).random((1024, 4)), [1] * 4, "cirq?readout_error=0")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("qiskit?method=statevector&two_qubit_error=0.1", "density matrix"),
        ("pennylane:lightning.qubit?readout_error=0.1", "density matrix"),
        ("braket:braket_sv?one_qubit_error=0.1", "density matrix"),
        ("cirq:qsim?two_qubit_error=0.1", "no option"),
        ("cirq?two_qubit_error=1.5", "0.75"),
        ("cirq?readout_error=-0.1", "readout_error"),
    ],
)
def test_noise_is_never_dropped_silently(spec, message):
    with pytest.raises(qdca.InputError, match=message):
        qdca.load_backend(spec)
