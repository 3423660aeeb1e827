"""Compiled divide circuits keep the amplitudes that the reference keeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from qdca_core import ir
from qdca_core.backends.reference import final_probabilities, final_states
from qdca_core.errors import TooLargeError, UnsupportedOperationError
from qdca_core.synthesis import compile_divide
from tests.synthesis.cases import BACKENDS, GATES_ONLY, MATRIX_KINDS, matrix, step_for, taking


def every_direction(step, body):
    columns = step.matrix.shape[1]
    assert body.measure.qubits == tuple(range(len(body.measure.qubits)))
    return step.batch(body, np.eye(columns), (0,) * columns)


def kept_operator(step, body):
    """The circuit is linear, so its action on a basis is its action on every direction."""
    return final_states(every_direction(step, body))[:, : step.matrix.shape[0]].T


def assert_compiles(step, accepts):
    body = compile_divide(step, accepts)
    assert all(map(accepts, body.operations))
    assert_allclose(kept_operator(step, body), kept_operator(step, step.body()), rtol=0, atol=1e-10)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("kind", MATRIX_KINDS)
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32))
def test_kept_amplitudes_match(kind, backend, seed):
    rng = np.random.default_rng([seed, MATRIX_KINDS.index(kind)])
    values = matrix(kind, *rng.integers(1, 13, 2), rng)
    assert_compiles(step_for(values, method="block-encoding"), BACKENDS[backend])
    assert_compiles(step_for(values, clock_qubits=rng.integers(1, 5)), BACKENDS[backend])


@pytest.mark.parametrize("backend", ["gates", "matrices", "diagonals"])
def test_trotter_circuits_match(backend):
    values = np.random.default_rng(1).random((3, 4))
    step = step_for(values, clock_qubits=2, simulation="trotter", steps=2)
    assert_compiles(step, BACKENDS[backend])


@pytest.mark.parametrize("kinds", [(), (ir.Unitary,)])
def test_swap_circuits_match(kinds):
    values = np.random.default_rng(1).random((2, 2))
    step = step_for(values, clock_qubits=2, simulation="swap", steps=1)
    body = compile_divide(step, taking(ir.Reset, *kinds))
    actual, expected = (final_probabilities(every_direction(step, b)) for b in (body, step.body()))
    assert_allclose(actual, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("kind", MATRIX_KINDS)
@pytest.mark.parametrize("shape", [(32, 32), (64, 3), (5, 40), (128, 4), (50, 9), (1, 1)])
def test_larger_matrices_as_gates(kind, shape):
    values = matrix(kind, *shape, np.random.default_rng(shape))
    assert_compiles(step_for(values, method="block-encoding"), GATES_ONLY)


@pytest.mark.parametrize("clock_qubits", [1, 3, 7])
@pytest.mark.parametrize("backend", ["gates", "matrices", "diagonals"])
def test_directions_outside_a_low_rank_are_rejected(backend, clock_qubits):
    rng = np.random.default_rng(2)
    step = step_for(rng.random((8, 2)) @ rng.random((2, 8)), clock_qubits=clock_qubits)
    assert_compiles(step, BACKENDS[backend])


@pytest.mark.parametrize("kinds", [(ir.Unitary,), (ir.Unitary, ir.Controlled)])
def test_a_matrix_too_tall_for_one_block(kinds):
    step = step_for(np.random.default_rng(3).random((200, 5)), method="block-encoding")
    assert_compiles(step, taking(*kinds, ir.Diagonal, most=5))


@pytest.mark.parametrize(("size", "clock_qubits"), [(4, 3), (8, 4), (16, 5), (32, 5), (64, 6)])
def test_the_kept_distribution_follows_the_projection(size, clock_qubits):
    rng = np.random.default_rng(size)
    values, directions = rng.random((size, size)), rng.normal(size=(size, 100))
    step = step_for(values, clock_qubits=clock_qubits)
    kept = kept_operator(step, compile_divide(step, BACKENDS["mid-level"])) @ directions
    p, q = (abs(a) / np.linalg.norm(a, axis=0) for a in (kept, values @ directions))
    assert np.mean((p * q).sum(axis=0) ** 2) >= 0.98


def test_a_simulator_gets_the_stages_as_blocks_of_their_own():
    step = step_for(np.random.default_rng(4).random((8, 8)), clock_qubits=3)
    operations = compile_divide(step, BACKENDS["mid-level"]).operations
    estimate = [ir.H, ir.H, ir.H, ir.Diagonal, ir.QFT]
    expected = [ir.Unitary, *estimate, ir.MultiplexedRotation, *estimate[::-1], ir.Unitary]
    assert [type(operation) for operation in operations] == expected


@pytest.mark.parametrize(
    ("shape", "options", "advice"),
    [
        ((2, 2), {"simulation": "swap"}, "lower steps"),
        ((8, 8), {"simulation": "trotter", "steps": 10**5}, "lower steps"),
        ((40_000, 70), {}, "smaller matrix"),
    ],
)
def test_too_many_gates_are_refused_with_the_count(shape, options, advice):
    step = step_for(np.random.default_rng(5).random(shape), clock_qubits=3, **options)
    with pytest.raises(TooLargeError, match=rf"has [\d,]{{9,}} gates.*{advice}"):
        compile_divide(step, taking(ir.Reset))


def test_too_many_blocks_are_refused():
    step = step_for(np.eye(2), clock_qubits=2, simulation="swap", steps=10**6)
    with pytest.raises(TooLargeError, match="1,000,000 repeats"):
        compile_divide(step, taking(ir.Reset, ir.Unitary))


def test_swap_needs_a_backend_that_resets():
    with pytest.raises(UnsupportedOperationError, match="Reset, which simulation 'swap' needs"):
        compile_divide(step_for(np.eye(2), simulation="swap"), GATES_ONLY)
