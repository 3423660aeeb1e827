"""What the simulators share: packed batches, wide blocks, limits and options."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import unitary_group

import qdca_core as qdca
from qdca_core import ir
from qdca_core.backends.reference.simulator import final_probabilities, final_states
from qdca_core.backends.registry import load_backend
from qdca_core.errors import BackendError, InputError, TooLargeError, UnsupportedOperationError
from qdca_core.synthesis import compile_divide
from tests.plugins.test_conformance import SIMULATORS

each_simulator = pytest.mark.parametrize("spec", SIMULATORS)


def unit_rows(count, size):
    rows = np.random.default_rng(count).standard_normal((count, size))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def assert_matches_reference(backend, batch):
    tolerance = backend.capabilities.precision
    np.testing.assert_allclose(backend.states(batch), final_states(batch), atol=tolerance, rtol=0)


@each_simulator
@pytest.mark.parametrize("count", [1, 5])
def test_a_wide_batch_keeps_its_order_across_packed_groups(spec, count):
    head = ir.Unitary((2, 0, 1), unitary_group.rvs(8, random_state=0))
    body = ir.Circuit.measuring_all(16, head, ir.H(15), ir.CX(15, 1), ir.RY(0, 0.3))
    batch = ir.Batch(body, (2, 0), unit_rows(count, 4), (0,) * count)
    assert_matches_reference(load_backend(spec), batch)


@each_simulator
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_matrices_plain_and_controlled_on_a_large_state(spec, size):
    """Engines change kernels with the size of the matrix and of the state."""
    unitary = ir.Unitary((4, 1, 6, 2, 8, 3, 5)[:size], unitary_group.rvs(2**size, random_state=0))
    body = ir.Circuit.measuring_all(11, unitary, ir.Controlled(10, unitary))
    batch = ir.Batch(body, tuple(range(11)), unit_rows(1, 2048), (0,))
    assert_matches_reference(load_backend(spec), batch)


@each_simulator
@pytest.mark.parametrize(
    ("shape", "options"),
    [((130, 130), {"clock_qubits": 7}), ((2100, 3), {"method": "block-encoding"})],
)
def test_divide_steps_wider_than_any_one_matrix(spec, shape, options):
    backend, matrix = load_backend(spec), np.random.default_rng(0).random(shape)
    step = ir.DivideStep.build(ir.Spectrum.of(matrix), ir.DivideOptions(**options))
    directions = unit_rows(2, shape[1])
    batch = step.batch(compile_divide(step, backend.accepts), directions, (0, 0))
    kept = np.abs(backend.states(batch)[:, : shape[0]])
    expected = np.abs(load_backend("numpy").kept_amplitudes(step, directions))
    np.testing.assert_allclose(kept, expected, atol=backend.capabilities.precision, rtol=0)


def controlled_run():
    """Matrices under the same two controls, which are left flipped, then under another."""
    first, second = (ir.Unitary((4, 0, 2), unitary_group.rvs(8, random_state=k)) for k in (0, 1))
    twice = [ir.Controlled(3, ir.Controlled(1, unitary)) for unitary in (first, second)]
    return (twice[0], ir.X(1), twice[1], twice[0], ir.X(3), ir.X(0), ir.Controlled(1, second))


@each_simulator
def test_a_run_of_controlled_matrices(spec):
    body = ir.Circuit.measuring_all(5, *controlled_run())
    batch = ir.Batch(body, tuple(range(5)), unit_rows(3, 32), (0,) * 3)
    assert_matches_reference(load_backend(spec), batch)


@pytest.mark.parametrize("spec", ["qiskit", "cirq", "pennylane", "braket"])
def test_controlled_matrices_in_a_circuit_with_a_reset(spec):
    body = ir.Circuit.measuring_all(5, *controlled_run(), ir.Reset(2), ir.H(0))
    batch = ir.Batch(body, tuple(range(5)), unit_rows(1, 32), (10**14,))
    (outcomes,) = load_backend(spec).run(batch, 0)
    shares = np.bincount(outcomes.values, outcomes.counts, 32) / 10**14
    np.testing.assert_allclose(shares, final_probabilities(batch)[0], atol=1e-6)


def test_a_body_is_lowered_once_and_a_new_one_replaces_it(monkeypatch):
    backend, lowered = load_backend("qiskit"), []
    emit = backend.emit
    monkeypatch.setattr(backend, "emit", lambda ops: lowered.append(ops) or emit(ops))
    flip, idle = (ir.Circuit.measuring_all(1, gate) for gate in (ir.X(0), ir.RZ(0, 1.0)))
    read = [backend.run(ir.Batch.single(c, 5), 0)[0].values.tolist() for c in (flip, flip, idle)]
    assert read == [[1], [1], [0]]
    assert len(lowered) == 2


@each_simulator
def test_a_used_backend_can_be_sent_to_another_process(spec):
    backend, batch = load_backend(spec), ir.Batch.single(ir.Circuit.measuring_all(1, ir.H(0)))
    backend.states(batch)
    assert_matches_reference(pickle.loads(pickle.dumps(backend)), batch)


@each_simulator
def test_a_circuit_too_large_for_memory_is_refused(spec):
    backend, batch = load_backend(spec), ir.Batch.single(ir.Circuit.measuring_all(50), 1)
    with pytest.raises(TooLargeError, match="memory"):
        backend.states(batch)
    with pytest.raises(TooLargeError, match="memory"):
        backend.run(batch, 0)
    with pytest.raises(TooLargeError, match="memory"):
        qdca.project(np.ones((2**20, 1)), [1], backend, clock_qubits=16)


@pytest.mark.parametrize("spec", ["qiskit", "cirq", "pennylane", "braket"])
def test_swap_steps_are_limited(spec):
    with pytest.raises(TooLargeError, match="lower steps"):
        qdca.project(np.eye(2), [1, 0], spec, simulation="swap", steps=10**5, clock_qubits=2)


@pytest.mark.parametrize(
    "spec",
    [
        "qiskit?method=statevector",
        "cirq:state_vector",
        "cirq:qsim",
        "pennylane:lightning.qubit",
        "braket:braket_sv",
    ],
)
def test_a_named_state_vector_engine_is_not_replaced_for_a_reset(spec):
    with pytest.raises(UnsupportedOperationError, match="Reset"):
        qdca.project(np.eye(2), [1, 0], spec, simulation="swap", steps=1, clock_qubits=2)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("qiskit?precison=single", "Did you mean precision"),
        ("qiskit?method=stabilizer", "density_matrix"),
        ("cirq:qsim?cpu_threads=0", "cpu_threads"),
        ("pennylane:lightning.qbit", "Did you mean lightning.qubit"),
        ("pennylane:reference.qubit?colour=red", "no option 'colour'"),
        ("pennylane:reference.qubit?wires=3", "no option 'wires'"),
    ],
)
def test_a_wrong_config_string_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        load_backend(spec)


@pytest.mark.parametrize(
    "spec", ["qiskit?precision=single", "cirq?dtype=complex64", "pennylane?c_dtype=complex64"]
)
def test_a_precision_option_reaches_the_engine(spec):
    batch = ir.Batch.single(ir.Circuit.measuring_all(1, ir.RY(0, 1.0)))
    backend = load_backend(spec)
    error = np.abs(backend.states(batch) - final_states(batch)).max()
    assert 1e-10 < error < backend.capabilities.precision


@pytest.mark.parametrize("factor", [0, 0.5, np.nan])
def test_no_shots_are_drawn_from_a_broken_state(factor, monkeypatch):
    backend = load_backend("qiskit")
    monkeypatch.setattr(backend, "evolver", lambda gates, width: lambda state: state * factor)
    with pytest.raises(BackendError, match="not 1"):
        qdca.project(np.eye(2), [1, 0], backend)


def test_listing_devices_imports_no_sdk():
    script = (
        "import sys; from qdca_core.backends.registry import OUR_PLUGINS, device_families\n"
        "assert all(map(device_families, OUR_PLUGINS))\n"
        "assert not {*OUR_PLUGINS, 'qiskit_aer', 'qsimcirq'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
