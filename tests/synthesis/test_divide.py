"""Compiled divide circuits keep the amplitudes that the reference keeps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from qdca_core import ir
from qdca_core.backends.reference import final_probabilities, final_states
from qdca_core.synthesis import compile_divide
from tests.synthesis.cases import BACKENDS, MATRIX_KINDS, matrix, taking


def step_for(values, **options):
    return ir.DivideStep.build(ir.Spectrum.of(values), ir.DivideOptions(**options))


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
