"""What a file holds beside its data without saying so."""

import h5py
import numpy as np
import pandas as pd
import pytest
import rasterio
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from qdca_core.io import read
from tests.io.saved import answered, counts, kept, lines, spectra

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

SPECTRA, NANOMETRES = spectra(count=24, bands=60), np.arange(400, 1000, 10)
CUBE = (5000 * SPECTRA).astype(np.int32).reshape(4, 6, 60)
RNG = np.random.default_rng(0)


def write_tiff(path, cube, **attributes):
    with rasterio.open(path, "w", "GTiff", 6, 4, cube.shape[2], dtype=cube.dtype) as raster:
        raster.write(np.moveaxis(cube, 2, 0))
        for name, value in attributes.items():
            setattr(raster, name, value)


def test_wavelengths_as_large_as_the_readings_are_a_header_in_any_language(tmp_path):
    frame = pd.DataFrame(1500 * SPECTRA, [f"p{i}" for i in range(24)], NANOMETRES)
    frame.to_csv(tmp_path / "t.csv", index_label="Образец")
    assert_array_equal(read(tmp_path / "t.csv").wavelengths, NANOMETRES)


@pytest.mark.parametrize("name", ["t.txt", "t.npy"])
def test_a_matrix_between_two_axes_loses_both(tmp_path, name):
    delays = np.geomspace(0.1, 900, 24)
    framed = np.r_[[[0, *NANOMETRES]], np.c_[delays, SPECTRA]]
    (np.save if name == "t.npy" else np.savetxt)(tmp_path / name, framed)
    dataset = read(tmp_path / name)
    assert_allclose(dataset.values, SPECTRA)
    assert_array_equal(dataset.wavelengths, NANOMETRES)


@pytest.mark.parametrize(
    ("name", "cells", "place"),
    [("octane", RNG.uniform(0.83, 0.89, 24), 0), ("batch", RNG.integers(1, 4, 24), 60)],
)
def test_a_property_beside_many_measurements_is_asked_about(tmp_path, name, cells, place):
    frame = pd.DataFrame(SPECTRA, columns=[f"NIR.{band}.nm" for band in NANOMETRES])
    frame.insert(place, name, cells)
    frame.to_csv(tmp_path / "t.csv")
    dataset, (question,) = answered(tmp_path / "t.csv")
    assert name in question
    assert_allclose(dataset.values, SPECTRA)


def test_a_control_beside_many_numbered_samples_is_data(tmp_path):
    values = counts(samples=50)
    (tmp_path / "t.tsv").write_text(lines([*(f"s{j}" for j in range(49)), "control"], *values))
    assert_array_equal(read(tmp_path / "t.tsv").values, values)


def test_points_in_a_sheets_text_may_be_thousands(tmp_path):
    frame = pd.DataFrame([[240, "1.128"], [310, 520], ["2.400", 7]], [*"abc"], ["s1", "s2"])
    frame.to_excel(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx", decimal=",").values[0, 1] == 1128


@pytest.mark.parametrize("fill", [-9999, 65535])
@pytest.mark.parametrize("name", ["x.tif", "x.npy"])
def test_a_fill_value_that_is_not_declared_is_no_material(tmp_path, name, fill):
    cube = np.where(np.arange(4)[:, None, None] == 0, fill, CUBE)
    (np.save if name == "x.npy" else write_tiff)(tmp_path / name, cube)
    dataset = read(tmp_path / name)
    assert_array_equal(kept(dataset), CUBE[1:].reshape(18, 60))
    assert str(fill) in dataset.notes[0]


def test_a_band_of_quality_flags_is_left_out_unless_asked_for(tmp_path):
    names = [*(f"SR_B{band}" for band in range(59)), "QA_PIXEL"]
    write_tiff(tmp_path / "x.tif", CUBE, descriptions=names, offsets=[-0.2] * 60)
    dataset = read(tmp_path / "x.tif")
    assert dataset.column_labels == names[:-1]
    assert "offsets" in dataset.notes[-1]
    assert read(tmp_path / "x.tif", columns="all").column_labels == names


def test_wavelengths_beside_an_array_label_its_bands(tmp_path):
    np.savez(tmp_path / "x.npz", cube=CUBE, wavelengths=NANOMETRES)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["site/Reflectance"], file["site/Metadata/Wavelength"] = CUBE, NANOMETRES
    for name in ("x.npz", "x.h5"):
        assert_array_equal(read(tmp_path / name).wavelengths, NANOMETRES)


@pytest.mark.parametrize("pattern", ["GSM1_{}_day2", "GSE1_{}"])
@pytest.mark.parametrize("word", ["matrix", "counts"])
def test_names_are_found_beside_a_renamed_matrix(tmp_path, pattern, word):
    scipy.io.mmwrite(tmp_path / f"{pattern.format(word)}.mtx", scipy.sparse.eye_array(2, 3))
    (tmp_path / f"{pattern.format('genes')}.tsv").write_text("E1\tALB\nE2\tUMOD\n")
    assert read(tmp_path).row_labels == ["ALB", "UMOD"]


def test_a_band_whose_wavelength_is_missing_is_still_data(tmp_path):
    rows = ([f"p{i}", *row] for i, row in enumerate(SPECTRA))
    (tmp_path / "t.tsv").write_text(lines(["sample", "n/a", *NANOMETRES[1:]], *rows))
    assert_allclose(read(tmp_path / "t.tsv").values, SPECTRA)


def test_numbered_rows_of_a_gct_file_are_named_by_their_metadata(tmp_path):
    rows = ["id", "Name", "s1", "s2"], [0, "ALB", 9, 1], [1, "UMOD", 2, 8]
    (tmp_path / "t.gct").write_text(lines(["#1.3"], [2, 2, 1, 0], *rows))
    assert read(tmp_path / "t.gct").row_labels == ["0, ALB", "1, UMOD"]
