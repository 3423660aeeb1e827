"""What `prepare` accepts and refuses, and how little of the matrix is ever copied."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse

import qdca_core as qdca
from qdca_core import anchoring
from qdca_core.anchoring.synthetic import separable
from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError
from qdca_core.execution import Runner

FORMS = {
    "bool": lambda matrix: matrix.astype(bool),
    "uint8": lambda matrix: (matrix * 255).astype(np.uint8),
    "big-endian": lambda matrix: matrix.astype(">i2"),
    "float16": lambda matrix: matrix.astype(np.float16),
    "column-major": np.asfortranarray,
    "tiny": lambda matrix: matrix * 1e-60,
    "huge": lambda matrix: matrix * 1e60,
    "csc": scipy.sparse.csc_matrix,
    "sparse bool": lambda matrix: scipy.sparse.coo_array(matrix.astype(bool)),
}
BOTH_STORAGES = pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array])


@pytest.mark.parametrize("strategy", ["adaptive", "paper", "dca"])
@pytest.mark.parametrize("form", FORMS)
def test_types_zero_rows_and_duplicates(form, strategy):
    weights = np.array(
        [[0, 0, 0], [1, 1, 0], [1, 0, 0], [0, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]]
    )
    basis = np.array([[1, 0, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0.0]])
    result = qdca.factor(FORMS[form](weights @ basis), 3, strategy=strategy, seed=0)
    assert result.anchors.tolist() == [2, 4, 6]
    np.testing.assert_allclose(result.weights, weights, atol=1e-12)


def test_small_negatives_are_measurements():
    matrix, anchors = separable(300, 30, 4, 0)
    matrix -= 0.15 * matrix.sum(axis=1, keepdims=True) / 30
    matrix[anchors[0] - 1] = 1e-4 * (-1) ** np.arange(30)  # a dark row whose sum is zero
    assert (matrix < 0).any(axis=1).sum() > 4
    assert qdca.factor(matrix, 4, seed=0).anchors.tolist() == anchors.tolist()


@BOTH_STORAGES
def test_unusable_rows_are_ignored_whatever_they_hold(store):
    matrix, anchors = separable(100, 8, 3, 0)
    usable = np.isin(np.arange(100), anchors) | (np.arange(100) % 3 > 0)
    matrix[~usable] = [np.nan, -9999, np.inf, 1e300] * 2
    problem = anchoring.prepare(store(matrix), 3, usable)
    found = anchoring.find_anchors(
        problem, Runner(load_backend("numpy")), rng=np.random.default_rng(0)
    )
    weights, error = anchoring.fit_weights(store(matrix), matrix[anchors], usable)
    assert found.anchors.tolist() == anchors.tolist()
    assert error < 1e-7
    assert not weights[~usable].any()


@BOTH_STORAGES
@pytest.mark.parametrize(
    ("value", "words"),
    [(np.nan, "is NaN"), (-np.inf, "is infinite"), (1e200, r"is 1e\+200"), (-1e4, "is -10000")],
)
def test_a_bad_value_is_named_by_row_and_column(store, value, words):
    matrix = np.ones((40000, 4))
    matrix[33333, 2] = value
    with pytest.raises(InputError, match=f"row 33333, column 2 {words}"):
        qdca.factor(store(matrix), 1)


@pytest.mark.parametrize(
    ("matrix", "rank", "words"),
    [
        (np.zeros((3, 3)), 1, "all zeros"),
        (np.eye(3) * 1e-200, 1, "scale the data up"),
        (np.eye(3), 0, "at least 1"),
        (np.eye(3), 2.5, "whole number"),
        (np.eye(5, 3), 4, "3 anchors suffice"),
        (np.ones((5, 3)), 2, "1 anchor suffices"),
        (np.ones((99, 3)), 100, "more than the 99 non-zero rows"),
        (np.ones((5, 3)), 9, "1 anchor suffices"),
        (separable(5000, 20, 4, 0, decades=3)[0], 5, "4 anchors suffice"),
        (separable(50, 20, 4, 0)[0].astype(np.float32), 30, "4 anchors suffice"),
        (
            [[2, 1, 0], [1, 2, 0], [0, 2, 1], [0, 1, 2], [1, 1, 1], [1, 0, 2]],
            6,
            "5 anchors suffice",
        ),
    ],
)
def test_impossible_requests_say_why(matrix, rank, words):
    with pytest.raises(InputError, match=words):
        qdca.factor(matrix, rank)


def test_one_row_is_enough_to_need_an_anchor():
    matrix, anchors = separable(5000, 20, 3, 0)
    matrix[1] = np.arange(20)
    assert qdca.factor(matrix, 4, seed=0).anchors.tolist() == [1, *anchors]


def peak_bytes(matrix, rank):
    qdca.factor(separable(50, 8, 3, 0, 0.1)[0], 3, seed=0)  # imports
    tracemalloc.start()
    try:
        return qdca.factor(matrix, rank, seed=0), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_mapped_float32_matrix_is_never_copied(tmp_path):
    matrix, anchors = separable(100_000, 256, 4, 0)
    np.save(tmp_path / "matrix.npy", matrix.astype(np.float32))
    mapped = np.load(tmp_path / "matrix.npy", mmap_mode="r")
    result, peak = peak_bytes(mapped, 4)
    assert result.anchors.tolist() == anchors.tolist()
    assert peak < mapped.nbytes / 2


def test_a_sparse_matrix_stays_sparse():
    rng = np.random.default_rng(0)
    basis = scipy.sparse.random_array((4, 50_000), density=4e-4, rng=rng)
    matrix = scipy.sparse.csr_array(np.vstack([np.eye(4), rng.random((5000, 4))])) @ basis
    result, peak = peak_bytes(matrix, 4)
    assert result.anchors.tolist() == [0, 1, 2, 3]
    assert peak < 5000 * 50_000 * 8 / 20


def test_empty_sparse_columns_cost_nothing():
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(4), 3), rng.choice(10**7, 12, replace=False)
    basis = scipy.sparse.csr_array((rng.random(12), places), (4, 10**7))
    matrix = scipy.sparse.csr_array(np.vstack([np.eye(4), rng.random((2000, 4))])) @ basis
    tracemalloc.start()
    problem, runner = anchoring.prepare(matrix, 4), Runner(load_backend("numpy"))
    found = anchoring.find_anchors(problem, runner, rng=rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.anchors.tolist() == [0, 1, 2, 3]
    assert peak < 10**7  # a byte for each column


def test_a_bad_value_beyond_empty_sparse_columns_is_named_by_the_callers_column():
    clean = np.c_[np.zeros((20, 5)), separable(20, 8, 3, 0)[0]]
    spoilt = scipy.sparse.lil_array(clean)
    spoilt[3, 9] = np.nan
    with pytest.raises(InputError, match="row 3, column 9 is NaN"):
        qdca.factor(spoilt, "auto")
    with pytest.raises(InputError, match="row 3, column 9 is NaN"):
        qdca.factor(clean, 3, seed=0).transform(spoilt)
