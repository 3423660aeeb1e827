"""The batched NNLS against SciPy's, row by row."""

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from qdca_core.anchoring import fit_weights
from qdca_core.errors import InputError


@given(
    seed=st.integers(0, 1000),
    n=st.sampled_from([1, 30, 400]),
    m=st.integers(1, 40),
    rank=st.integers(1, 30),
    offset=st.sampled_from([0, 1, 300]),
    store=st.sampled_from([np.asarray, scipy.sparse.csr_array]),
)
def test_residuals_are_scipys(seed, n, m, rank, offset, store):
    rng = np.random.default_rng(seed)
    basis = (offset + rng.random((rank, m))) * 10 ** rng.uniform(-3, 3, (rank, 1))
    matrix = offset + rng.random((n, m)) - 0.2
    weights, error = fit_weights(store(matrix), basis)
    expected = [scipy.optimize.nnls(basis.T, row, maxiter=3000)[1] for row in matrix]
    residuals = np.linalg.norm(matrix - weights @ basis, axis=1)
    assert weights.min() >= 0
    np.testing.assert_allclose(residuals, expected, atol=1e-7 * (1 + offset))
    assert error == pytest.approx(np.linalg.norm(residuals) / np.linalg.norm(matrix), abs=1e-7)


def test_repeated_and_zero_anchors():
    basis = np.array([[1.0, 0, 0], [2, 0, 0], [0, 0, 0], [0, 1, 0]])
    weights, error = fit_weights(np.array([[3.0, 0, 4]]), basis)
    np.testing.assert_allclose(weights @ basis, [[3, 0, 0]], atol=1e-12)
    assert error == pytest.approx(0.8)


def test_new_rows_are_checked_too():
    with pytest.raises(InputError, match="row 0, column 1 is NaN"):
        fit_weights(np.array([[1, np.nan]]), np.eye(2))
    with pytest.raises(InputError, match="3 columns"):
        fit_weights(np.eye(3), np.eye(2))
