"""Matrices as Python users hold them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from qdca_core.errors import InputError
from qdca_core.io import as_dataset

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
FRAME = pd.DataFrame({"a": [1, 0], "b": [0.5, 2]}, index=["x", "y"])


def test_arrays_and_cubes_are_not_copied():
    assert as_dataset(CUBE[0]).values.base is CUBE.base
    found = as_dataset(CUBE)
    assert np.shares_memory(found.values, CUBE)
    assert found.label(4) == (1, 1)
    assert_array_equal(found.values[4], CUBE[1, 1])


def test_lists_and_old_matrix_classes():
    assert as_dataset([[1, 2], [3, 4]]).label(0) is None
    old = sparse.coo_matrix(np.eye(2))
    assert type(as_dataset(old).values) is sparse.csr_array
    assert type(as_dataset(old.tocsr().todense()).values) is np.ndarray


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.convert_dtypes(), FRAME.astype(object), FRAME.astype({"a": bool})]
)
def test_frames_keep_their_labels(frame):
    found = as_dataset(frame)
    assert found.values.dtype == float
    assert found.values.tolist() == [[1, 0.5], [0, 2]]
    assert (found.label(1), found.column_labels) == ("y", ["a", "b"])


def test_a_filtered_frame_reports_its_own_index():
    frame = FRAME.reset_index(drop=True)
    assert as_dataset(frame).label(0) is None
    assert as_dataset(frame[1:]).label(0) == "1"
    assert as_dataset(FRAME.set_index("a", append=True)).label(0) == "x, 1"


def test_a_sparse_frame_stays_sparse():
    values = as_dataset(FRAME.astype(pd.SparseDtype(float, 0))).values
    assert values.toarray().tolist() == [[1, 0.5], [0, 2]]


def test_masked_pixels_and_bands():
    cube = np.ma.array(CUBE)
    cube[0, 2, 0] = cube[:, :, 1] = np.ma.masked
    found = as_dataset(cube)
    assert [found.label(row) for row in np.flatnonzero(~found.usable)] == [(0, 2)]
    assert_array_equal(found.values[5], CUBE[1, 2, [0, 2, 3]])
    assert as_dataset(np.ma.array(CUBE)).usable is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([1, 2], r"shape \(2,\)"),
        (np.ones((0, 3)), "empty"),
        ([[1, 2], [3]], "equal length"),
        ([["a", "b"]], "text"),
        (np.eye(2) * 1j, "complex"),
        (sparse.eye_array(2) * 1j, "complex"),
        ({"X": 1}, "expected numbers"),
        ("scene.csv", r"qdca\.read\('scene\.csv'\)"),
        (FRAME.reset_index(), r"set_index\('index'\)"),
        (FRAME.astype({"a": "category"}), "column 'a'"),
        (np.ma.masked_all((2, 2)), "masked"),
    ],
)
def test_what_is_no_matrix_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        as_dataset(data)
