"""Known endmembers on other data, stored results, rasters and spectral libraries."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
import spectral.io.envi
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.control import GroundControlPoint

import qdca_core as qdca
from qdca_core.api.scene import demo_scene
from qdca_core.io import as_dataset

NANOMETRES = np.arange(400, 800, 10)
WEIGHTS = np.r_[np.eye(3), np.random.default_rng(0).dirichlet(np.ones(3), 21)]
PLACE = rasterio.Affine(30, 0, 500_000, 0, -30, 4_000_000)


def spectra(nanometres):
    return 0.1 + np.exp(-(((nanometres - np.c_[[450, 600, 750]]) / 90) ** 2))


def measured(nanometres, labels=None):
    columns = nanometres if labels is None else labels
    return pd.DataFrame(WEIGHTS @ spectra(nanometres), columns=columns)


@pytest.fixture(scope="module")
def result():
    return qdca.factor(measured(NANOMETRES), 3, seed=0)


def test_wavelengths_are_matched_across_grids_ranges_and_units(result):
    other = np.arange(863, 380, -7)
    applied = qdca.apply(result, measured(other, labels=other / 1000))
    assert_allclose(applied.fractions, WEIGHTS[:, result.anchors], atol=2e-3)
    assert_array_equal(np.isnan(applied.endmembers[0]), (other < 399) | (other > 791))
    assert "Matched by wavelength, 56 of the data's 69 columns" in applied.notes[0]


def test_removed_bands_are_not_interpolated_over():
    kept = NANOMETRES[(NANOMETRES < 550) | (NANOMETRES > 650)]
    applied = qdca.apply(pd.DataFrame(spectra(kept), columns=kept), measured(NANOMETRES))
    assert_allclose(applied.fractions, WEIGHTS, atol=1e-9)


def test_column_numbers_are_not_taken_for_micrometres():
    library = pd.DataFrame(spectra(NANOMETRES), columns=[str(k) for k in range(40)])
    applied = qdca.apply(library, measured(NANOMETRES, labels=NANOMETRES / 1000))
    assert_allclose(applied.fractions, WEIGHTS, atol=1e-9)


def test_names_are_matched_in_any_order():
    table = measured(NANOMETRES, labels=[f"gene {k}" for k in NANOMETRES])
    result = qdca.factor(table, 3, seed=0)
    assert_allclose(
        result.transform(table.iloc[:, ::-2].assign(other=5)), result.fractions, atol=1e-9
    )


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (np.ones((2, 7)), "7 columns and the endmembers 40"),
        (measured(NANOMETRES, labels=[f"s{k}" for k in range(40)]), "only 0 of"),
        (measured(NANOMETRES + 1000), "only 0 of"),
    ],
)
def test_columns_that_do_not_match_are_refused(result, other, message):
    with pytest.raises(qdca.InputError, match=message):
        result.transform(other)


@pytest.mark.parametrize("source", ["run", "run/endmembers.csv", "columns.csv"])
def test_the_command_takes_a_result_or_a_library(result, cli, tmp_path, source):
    result.save(tmp_path / "run")
    library = pd.DataFrame(result.endmembers.T, pd.Index(NANOMETRES, name="wavelength"), [*"abc"])
    library.to_csv(tmp_path / "columns.csv")
    other = measured(NANOMETRES[::2]).rename(index="sample {}".format)
    other.to_csv(tmp_path / "other.csv", index_label="name")
    outputs = "--out", tmp_path / "new", "--plot", tmp_path / "new.png", "--json"
    done = cli("apply", tmp_path / source, tmp_path / "other.csv", *outputs)
    assert (done.status, json.loads(done.out)["shape"]) == (0, [24, 20])
    assert_allclose(np.load(tmp_path / "new/fractions.npy"), result.fractions, atol=1e-9)


def test_applying_never_replaces_the_result(result, cli, tmp_path):
    result.save(tmp_path)
    done = cli("apply", tmp_path, tmp_path / "basis.npy", "--out", tmp_path, "--overwrite")
    assert done.status == 2
    assert qdca.load_result(tmp_path).summary() == result.summary()


def masked_scene():
    cube = np.ma.array(demo_scene()[0]) * np.random.default_rng(0).uniform(0.99, 1.01)
    cube[0, 0] = np.ma.masked
    return cube


@pytest.mark.parametrize("data", [masked_scene(), measured(NANOMETRES).rename(index="={}".format)])
def test_a_saved_result_opens_whole(data, tmp_path):
    first = qdca.factor(data, "auto", seed=0, fractions="sum-to-one")
    first.save(tmp_path / "a")
    qdca.load_result(tmp_path / "a").save(tmp_path / "b")
    for again in (qdca.load_result(tmp_path / "b"), pickle.loads(pickle.dumps(first))):
        assert (again.summary(), repr(again)) == (first.summary(), repr(first))
        for name in ("weights", "endmembers", "fractions", "proportions", "residuals"):
            assert_array_equal(getattr(again, name), getattr(first, name))
        assert_array_equal(again.markers(4), first.markers(4))
        assert_allclose(again.transform(data), first.fractions)
        assert len(again.plot().axes) == len(first.plot().axes)


def test_a_released_folder_opens(shared, tmp_path):
    folder = shutil.copytree(shared("released/79ff45b/result"), tmp_path / "old")
    old = qdca.load_result(folder)
    assert (old.anchors.tolist(), old.seed, old.verdict) == ([0, 1, 2], 5, None)
    assert_array_equal(old.endmembers, np.load(folder / "basis.npy"))
    assert_allclose(old.transform(old.weights @ old.basis), old.fractions, atol=1e-12)
    assert old.markers(2)[:, 0].tolist() == [0, 1, 2]
    old.plot()
    old.save(tmp_path / "new")
    assert qdca.load_result(tmp_path / "new").summary() == old.summary()


@pytest.mark.parametrize("order", "CF")
def test_version_1_gives_back_an_images_shape_and_labels(tmp_path, order):
    scene = replace(as_dataset(measured(NANOMETRES)), image_shape=(4, 6), image_order=order)
    first = qdca.factor(scene, 3, seed=0)
    first.save(tmp_path)
    (tmp_path / "dataset.json").unlink()
    run = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(run | {"version": 1}))
    old = qdca.load_result(tmp_path)
    assert_allclose(old.abundances, first.abundances, atol=1e-9)
    assert old.dataset.column_labels == scene.column_labels


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("run.json", '{"format": "qdca-result", "version": 3}', "upgrade"),
        ("run.json", "[", "damaged"),
        ("fractions.npy", "", "damaged"),
    ],
)
def test_a_damaged_folder_is_named(result, tmp_path, name, content, message):
    result.save(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(qdca.InputError, match=message):
        qdca.load_result(tmp_path)


def test_overwriting_removes_the_earlier_runs_files_alone(result, tmp_path):
    result.save(tmp_path)
    (tmp_path / "fractions.img").write_text("mine")
    qdca.factor(masked_scene(), 3, seed=0).save(tmp_path, overwrite=True)
    assert (tmp_path / "fractions.img").read_text() == "mine"
    assert not (tmp_path / "markers.csv").exists()


@pytest.mark.parametrize(("driver", "ending"), [("GTiff", "tif"), ("ENVI", "img")])
def test_gdal_opens_the_raster_in_the_right_place(cli, tmp_path, driver, ending):
    bands = np.moveaxis(measured(NANOMETRES).to_numpy().reshape(4, 6, 40), 2, 0)
    bands = np.where(np.arange(24).reshape(4, 6) == 23, -9999, bands)
    profile = {"crs": "EPSG:32611", "transform": PLACE, "dtype": "float64", "nodata": -9999}
    with rasterio.open(file := tmp_path / f"x.{ending}", "w", driver, 6, 4, 40, **profile) as scene:
        scene.write(bands)
    assert cli("factor", file, "-r", 3, "--out", tmp_path / "run").status == 0
    stored = qdca.load_result(tmp_path / "run")
    with rasterio.open(tmp_path / f"run/fractions.{ending}") as raster:
        assert (raster.driver, raster.crs.to_epsg(), raster.transform) == (driver, 32611, PLACE)
        assert raster.descriptions == ("anchor 0", "anchor 1", "anchor 2", "residual")
        maps = np.moveaxis(raster.read(masked=True), 0, 2)
    assert_allclose(maps.data[..., :3], stored.abundances, atol=1e-7)
    assert_allclose(maps.data[..., 3].ravel()[:23], stored.residuals[:23], atol=1e-7)
    assert np.argwhere(maps.mask.all(axis=2)).tolist() == [[3, 5]]
    assert maps.mask.sum() == 4


def test_ground_control_points_are_kept(tmp_path):
    points = [GroundControlPoint(y, x, 10 + x, 50 - y, 0) for y, x in [(0, 0), (0, 6), (4, 0)]]
    profile = {"crs": "EPSG:4326", "gcps": points, "dtype": "float64"}
    with rasterio.open(tmp_path / "x.tif", "w", "GTiff", 6, 4, 40, **profile) as scene:
        scene.write(measured(NANOMETRES).to_numpy().T.reshape(40, 4, 6))
    qdca.factor(qdca.read(tmp_path / "x.tif"), 3, seed=0).save(tmp_path / "run")
    with rasterio.open(tmp_path / "run/fractions.tif") as raster:
        kept, crs = raster.gcps
    assert [(p.row, p.col, p.x, p.y) for p in kept] == [(p.row, p.col, p.x, p.y) for p in points]
    assert crs.to_epsg() == 4326


def test_the_spectral_library_opens_elsewhere(tmp_path):
    scene = replace(as_dataset(measured(NANOMETRES)), image_shape=(4, 6), wavelength_unit="nm")
    result = qdca.factor(scene, 3, seed=0)
    result.save(tmp_path)
    library = spectral.io.envi.open(tmp_path / "endmembers.hdr", tmp_path / "endmembers.sli")
    assert_allclose(library.spectra, result.endmembers, rtol=1e-6)
    assert library.bands.centers == NANOMETRES.tolist()
    applied = qdca.apply(tmp_path / "endmembers.sli", measured(NANOMETRES[::3]))
    assert_allclose(applied.fractions, result.fractions, atol=1e-5)


def test_the_table_the_picture_and_the_result_agree(tmp_path):
    result = qdca.factor(measured(NANOMETRES).T.reset_index(drop=True).iloc[:, 3:9], 3, seed=0)
    result.save(tmp_path)
    stored = pd.read_csv(tmp_path / "proportions.csv", index_col=0)
    bars = [bar.get_height() for bar in result.plot().axes[2].patches]
    assert_allclose(stored.T, result.proportions, atol=1e-12)
    assert_allclose(np.reshape(bars, (3, 6)), result.proportions, atol=1e-12)
    assert_allclose(
        pd.read_csv(tmp_path / "fractions.csv").iloc[:, 1:4], result.fractions, atol=1e-12
    )


def test_the_diagnosis_is_printed_and_stored(cli, tmp_path):
    rng = np.random.default_rng(0)
    matrix = rng.dirichlet([0.3] * 3, 600) @ spectra(NANOMETRES) * rng.normal(1, 0.01, (600, 40))
    matrix[7, ::2] *= 1.6
    np.save(file := tmp_path / "x.npy", matrix)
    result, run = qdca.factor(matrix, 3, seed=0), ("factor", file, "-r", 3, "--seed", 0)
    assert result.unexplained.tolist() == [7]
    assert "1 of the rows, worst row 7" in cli(*run).out
    printed = json.loads(cli(*run, "--json", "--out", tmp_path / "run").out)
    stored = qdca.load_result(tmp_path / "run")
    for name in ("verdict", "notes", "unexplained", "error_floor", "qubits", "price_usd"):
        assert_array_equal(printed[name], getattr(result, name))
        assert_array_equal(getattr(stored, name), getattr(result, name))
    assert_array_equal(stored.residuals, result.residuals)
    assert printed["largest_residual"] == result.residuals[7]
