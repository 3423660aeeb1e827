"""Every expansion is the operator that the reference says it is, phase included."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from qdca_core import ir
from qdca_core.backends.reference import operator
from qdca_core.errors import TooLargeError, UnsupportedOperationError
from qdca_core.synthesis import expand
from tests.synthesis.cases import BACKENDS, GATES_ONLY, UNITARY_KINDS, taking, unitary

generators = st.integers(0, 2**32).map(np.random.default_rng)


def expanded_operator(width, operation, accepts):
    operations = list(expand([operation], accepts))
    assert all(map(accepts, operations))
    return operator(width, operations)


def assert_expands(width, operation, accepts):
    actual = expanded_operator(width, operation, accepts)
    assert_allclose(actual, operator(width, [operation]), rtol=0, atol=1e-10)


def blocks():
    rng = np.random.default_rng(0)
    spectrum = ir.Spectrum.of(rng.random((3, 2)))
    small = ir.Unitary((1,), unitary("random", 2, rng, real=False))
    return {
        "h": ir.H(1),
        "x": ir.X(1),
        "ry": ir.RY(0, 0.3),
        "rz": ir.RZ(2, -4.0),
        "cx": ir.CX(2, 0),
        "phase": ir.GlobalPhase(0.7),
        "unitary": ir.Unitary((2, 0), unitary("random", 4, rng, real=False)),
        "orthogonal": ir.Unitary((2, 0, 1), unitary("random", 8, rng, real=True)),
        "diagonal": ir.Diagonal((1, 2, 0), rng.normal(size=8) * 5),
        "multiplexed y": ir.MultiplexedRotation("y", 1, (2, 0), rng.normal(size=4) * 5),
        "multiplexed z": ir.MultiplexedRotation("z", 0, (1, 2), rng.normal(size=4) * 5),
        "qft": ir.QFT((1, 2, 0)),
        "repeat": ir.Repeat((small, ir.CX(1, 0)), 3),
        "exact": ir.Evolution((2, 0, 1), spectrum, 0.9),
        "trotter": ir.Evolution((2, 0, 1), spectrum, 0.9, "trotter", 2),
        "qpe": ir.PhaseEstimation(small, (2, 0), 0.5),
        "rotation": ir.EigenvalueRotation(1, (0, 2), np.array([0.2, 1, -1, -0.2])),
    }


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", blocks())
def test_blocks_expand_plain_inverted_and_controlled(name, backend):
    block = blocks()[name]
    assert_expands(3, block, BACKENDS[backend])
    assert_expands(3, block.inverse(), BACKENDS[backend])
    assert_expands(4, ir.Controlled(3, block), BACKENDS[backend])


@pytest.mark.parametrize("backend", ["gates", "matrices", "controlled matrices"])
@pytest.mark.parametrize("name", ["h", "x", "cx", "phase", "unitary", "repeat", "trotter", "qpe"])
def test_controls_nest(name, backend):
    assert_expands(5, ir.Controlled(3, ir.Controlled(4, blocks()[name])), BACKENDS[backend])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("width", [1, 2, 5, 7])
def test_wide_fourier_transforms_and_multiplexors(width, backend):
    qubits = tuple(range(width))
    angles = np.random.default_rng(width).normal(size=1 << width - 1)
    assert_expands(width, ir.QFT(qubits), BACKENDS[backend])
    assert_expands(width, ir.MultiplexedRotation("y", 0, qubits[1:], angles), BACKENDS[backend])


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("kind", UNITARY_KINDS)
@settings(max_examples=8)
@given(rng=generators, width=st.integers(1, 4))
def test_unitaries_reach_gates(kind, real, rng, width):
    targets = tuple(rng.permutation(width).tolist())
    assert_expands(width, ir.Unitary(targets, unitary(kind, 1 << width, rng, real)), GATES_ONLY)


@pytest.mark.parametrize("kind", UNITARY_KINDS)
@pytest.mark.parametrize(("width", "count"), [(5, 32), (6, 4), (6, 8), (6, 16)])
def test_real_isometries_wide_enough_to_pass_diagonals_along(kind, width, count):
    columns = unitary(kind, 1 << width, np.random.default_rng(count), real=True)[:, :count]
    actual = expanded_operator(width, ir.Isometry(tuple(range(width)), columns), GATES_ONLY)
    assert_allclose(actual[:, :count], columns, rtol=0, atol=1e-10)


@pytest.mark.parametrize("backend", ["gates", "matrices", "small matrices", "controlled matrices"])
@pytest.mark.parametrize("kind", UNITARY_KINDS)
@settings(max_examples=8)
@given(rng=generators, width=st.integers(1, 4), real=st.booleans())
def test_isometries_keep_their_columns_and_invert(kind, backend, rng, width, real):
    count = rng.integers(1, 1 + (1 << rng.integers(width + 1)))
    columns = unitary(kind, 1 << width, rng, real)[:, :count]
    block = ir.Isometry(tuple(range(width)), columns)
    forward = expanded_operator(width, block, BACKENDS[backend])
    assert_allclose(forward[:, :count], columns, rtol=0, atol=1e-10)
    backward = expanded_operator(width, block.inverse(), BACKENDS[backend])
    assert_allclose(backward, forward.conj().T, rtol=0, atol=1e-10)


@pytest.mark.parametrize("backend", ["gates", "matrices", "multiplexors"])
@given(rng=generators, width=st.integers(1, 5), real=st.booleans(), zeros=st.booleans())
def test_states_that_span_twelve_decades(backend, rng, width, real, zeros):
    size = 1 << width
    phases = rng.choice([-1, 1], size) if real else np.exp(7j * rng.random(size))
    amplitudes = np.logspace(0, -12, size) * phases
    amplitudes[1:] *= rng.random(size - 1) > zeros / 2
    amplitudes = rng.permutation(amplitudes / np.linalg.norm(amplitudes))
    block = ir.PrepareState(tuple(range(width)), amplitudes)
    actual = expanded_operator(width, block, BACKENDS[backend])[:, 0]
    assert_allclose(actual, amplitudes, rtol=0, atol=1e-14)


@pytest.mark.parametrize(
    ("name", "kinds", "expected"),
    [
        ("qft", [ir.QFT], [ir.QFT]),
        ("qft", [ir.Unitary], [ir.Unitary]),
        ("rotation", [ir.MultiplexedRotation, ir.Unitary], [ir.MultiplexedRotation]),
        ("rotation", [ir.Unitary], [ir.Unitary]),
        ("multiplexed z", [ir.Unitary, ir.Diagonal], [ir.Diagonal]),
        ("trotter", [ir.Unitary], [ir.Unitary]),
    ],
)
def test_expansion_stops_at_what_is_accepted(name, kinds, expected):
    assert [type(op) for op in expand([blocks()[name]], taking(*kinds))] == expected


def test_a_controlled_evolution_is_one_matrix():
    block = ir.Controlled(3, blocks()["exact"])
    assert [type(op) for op in expand([block], taking(ir.Unitary))] == [ir.Unitary]


@dataclass(frozen=True, eq=False)
class Teleport(ir.X):
    pass


@pytest.mark.parametrize("operation", [Teleport(0), ir.Reset(0), ir.Controlled(1, ir.Reset(0))])
def test_what_cannot_expand_is_named(operation):
    with pytest.raises(UnsupportedOperationError, match=r"Teleport|Reset"):
        list(expand([operation], lambda op: type(op) in ir.GATES))


def test_an_endless_repeat_is_refused():
    with pytest.raises(TooLargeError, match="1,000,000,000 repeats"):
        next(expand([ir.Repeat((ir.H(0),), 10**9)], GATES_ONLY))


def test_an_evolution_whose_bases_would_not_fit_is_refused():
    block = ir.Evolution(tuple(range(15)), ir.Spectrum.of(np.ones((9000, 2))), 1.0)
    with pytest.raises(TooLargeError, match="1,024 rows and columns, not 9,000"):
        next(expand([block], GATES_ONLY))


def test_a_tall_isometry_is_cut_into_controlled_panels():
    columns = np.linalg.qr(np.random.default_rng(0).normal(size=(512, 3)))[0]
    block, accepts = ir.Isometry(tuple(range(9)), columns), taking(ir.Unitary, ir.Controlled)
    assert ir.Controlled in map(type, expand([block], accepts))
    assert_allclose(expanded_operator(9, block, accepts)[:, :3], columns, rtol=0, atol=1e-10)
