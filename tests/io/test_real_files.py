"""Public files, each against another reader's result."""

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from spectral.io import envi

from qdca_core.errors import InputError
from qdca_core.io import read


@pytest.mark.parametrize(
    ("name", "variable"),
    [("muufl/an_hsi_img_for_class_demo.mat", "hsi_sub"), ("nmfbook/Swimmer.mat", "X")],
)
def test_the_only_matrix_needs_no_name(shared, name, variable):
    expected = loadmat(path := shared(f"data/{name}"))[variable]
    assert_array_equal(read(path).values, expected.reshape(-1, expected.shape[-1]))


def test_samson_is_an_image_once_transposed(shared):
    found = read(path := shared("data/samson/samson_1.mat"), transpose=True)
    assert_array_equal(found.values, loadmat(path)["V"].T)
    assert found.image_shape == (95, 95)
    with pytest.raises(InputError, match=r"'A' \(3 x 9,025 double\), 'M' \(156 x 3"):
        read(shared("data/samson/end3.mat"))


@pytest.mark.parametrize(
    "name", ["mixtures/ratmix3.npz", "mixtures/liver_kidney.npz", "carbs/carbs.npz"]
)
@pytest.mark.parametrize("transposed", [False, True])
def test_clean_data_are_not_questioned(shared, tmp_path, name, transposed):
    matrix = read(shared(f"data/{name}"), var="X", transpose=transposed).values[:1500, :1500]
    frame = pd.DataFrame(matrix).add_prefix("c").add_prefix("r", axis=0)
    for labelled in (True, False):
        frame.to_csv(tmp_path / "x.csv", header=labelled, index=labelled)
        found = read(tmp_path / "x.csv")
        assert (found.values.shape, found.notes) == (matrix.shape, ())


def test_classic_stays_sparse(shared):
    values = read(path := shared("data/nmfbook/classic.mat")).values
    assert (values != loadmat(path)["X"]).nnz == 0


def test_version_73_has_matlabs_shape(shared):
    with h5py.File(path := shared("data/mat73/bundles.mat")) as file:
        assert_array_equal(read(path).values, file["bundle"][()].T)


@pytest.mark.parametrize("name", ["Large.tif", "Large.hdr"])
def test_hysu_is_a_tiff_whatever_its_header_suggests(shared, name):
    found = read(shared(f"data/hysu/{name}"))
    expected = tifffile.imread(shared("data/hysu/Large.tif")).transpose(1, 2, 0)
    assert_array_equal(found.image(found.values), expected)
    assert found.column_labels[0] == "0.417400"


def test_hysu_field_spectra(shared):
    found = read(path := shared("data/hysu/DLR_HySU_SVC_ASCII.txt"), transpose=True)
    assert_array_equal(found.values, np.loadtxt(path, skiprows=8)[:, 1:].T)
    assert "Bitumen" in found.label(0)
    assert found.column_labels[0] == "0.41740"


def test_corn_has_no_byte_order(shared):
    data = shared("data/envi_corn/corn-kernel-hyperspectral.raw")
    expected = np.fromfile(data, "<u2").reshape(31, 580, 43).transpose(0, 2, 1)
    assert_array_equal(read(data).values, expected.reshape(-1, 580))


def test_emit_loses_its_bad_bands(shared):
    data = shared("data/envi_emit/emit20250324t221005_jpl_unmix_ex")
    image = envi.open(f"{data}.hdr")
    expected = image.open_memmap()[:, :, np.array(image.metadata["bbl"], bool)]
    assert_array_equal(read(data).values, expected.reshape(100, 244))


def test_emit_library_has_wavelengths_for_a_header(shared):
    found = read(path := shared("data/envi_emit/basic_endmember_library.csv"))
    expected = pd.read_csv(path, index_col=0)
    assert_allclose(found.values, expected, rtol=1e-14)
    assert (found.row_labels, found.column_labels) == ([*expected.index], [*expected.columns])
