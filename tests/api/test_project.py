import numpy as np
import pytest
import scipy.sparse

import qdca_core as qdca

RNG = np.random.default_rng(0)


def total_variation(counts, amplitudes):
    exact = amplitudes**2 / (amplitudes**2).sum(axis=1, keepdims=True)
    return np.abs(counts / counts.sum(axis=1, keepdims=True) - exact).sum(axis=1) / 2


@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (7, 3), (33, 20), (200, 60)])
@pytest.mark.parametrize("method", [None, "block-encoding"])
def test_counts_follow_the_squared_projection(shape, method):
    rng = np.random.default_rng(shape)
    X, directions = rng.random(shape) - 0.1, rng.standard_normal((6, shape[1]))
    samples = qdca.project(X, directions, shots=10**12, seed=0, method=method)
    assert samples.counts.shape == (6, shape[0])
    assert samples.counts.dtype == np.int64
    assert total_variation(samples.counts, directions @ X.T).max() < 0.01


def test_directions_that_miss_the_leading_singular_vector_are_not_bent():
    X, directions = np.diag([1, 0.05, 0.02, 0.01]), np.array([[0, 1, 1, 1], [0, 0, 1, -2.0]])
    counts = qdca.project(X, directions, shots=10**12, seed=0).counts
    assert total_variation(counts, directions @ X.T).max() < 0.01


def test_rejected_shots_are_counted_and_a_null_direction_keeps_none():
    samples = qdca.project([[2, 0, 0], [0, 1, 0]], np.eye(3), shots=10**8, seed=0)
    assert samples.shots.tolist() == [10**8] * 3
    assert np.allclose(samples.acceptance, [1, 0.25, 0], atol=0.01)


def test_the_seed_decides_the_counts():
    X, direction = RNG.random((9, 4)), RNG.random(4)
    first, again, other = (qdca.project(X, direction, seed=s).counts for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_neither_scale_nor_storage_matters(scale):
    X, direction = np.array([[3, 0], [1, 2], [0, 0]]), np.array([1.0, 2.0])
    expected = qdca.project(X, direction, shots=10**10, seed=0).counts
    for given in (X * scale, scipy.sparse.csr_array(X), X.astype(np.float32)):
        counts = qdca.project(given, direction * scale, shots=10**10, seed=0).counts
        assert np.allclose(counts, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("X", "directions", "more", "message"),
    [
        ([[1, np.nan]], [1, 0], {}, "row 0, column 1 is nan"),
        ([[0, 0]], [1, 0], {}, "all zeros"),
        (np.ones((20_000, 1)), np.ones((20_000, 1)), {}, "fewer directions"),
        ([[1, 2]], [1, 0, 0], {}, "needs 2 entries"),
        ([[1, 2]], [[1, 0], [0, 0]], {}, "direction 1 is all zeros"),
        ([[1, 2]], [[1, 0], [1]], {}, "differ in length"),
        ([[1, 2]], [1j, 0], {}, "real numbers"),
        ([[1, 2]], [1, 0], {"shots": 0}, "shots must be a whole number"),
        ([[1, 2]], [1, 0], {"shots": 10**30}, "the limit is 1e"),
        ([[1, 2]], [1, 0], {"seed": -1}, "seed must be a whole number"),
        (scipy.sparse.eye_array(20_000), np.ones(20_000), {}, "too large to decompose"),
    ],
)
def test_bad_input_is_named(X, directions, more, message):
    with pytest.raises(qdca.InputError, match=message):
        qdca.project(X, directions, **more)


@pytest.mark.parametrize("scale", [1e-315, 1e-160, 1e160, 1e307])
@pytest.mark.parametrize("simulation", ["exact", "trotter"])
def test_values_at_the_ends_of_the_floats(scale, simulation):
    X, direction = np.array([[3.0, 1], [0, 2], [1, 1]]), np.array([[1, 2]])
    found = qdca.project(X * scale, direction, shots=10**8, seed=0, simulation=simulation)
    assert total_variation(found.counts, direction @ X.T) < 0.02
