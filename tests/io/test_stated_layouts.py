"""A format that states its layout is read by that statement, and held to it."""

import gzip

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat
from scipy.io.matlab import MatlabObject

from qdca_core.errors import InputError
from qdca_core.io import as_dataset, read
from tests.io.saved import counts, kept, lines

X = counts(genes=8, samples=4)
GENES, CELLS = [f"G{i}" for i in range(8)], ["AA-1", "AC-1", "AG-1", "AT-1"]
TYPES = ["Gene Expression"] * 6 + ["Antibody Capture"] * 2
CUBE = np.arange(1.0, 61).reshape(3, 4, 5)


def gct(version, sizes, fields=(), metadata=()):
    return lines(
        [version],
        sizes,
        ["id", *(name for name, _ in fields), *CELLS],
        *([name, *["na"] * len(fields), *cells] for name, cells in metadata),
        *([gene, *(cell for _, cell in fields), *row] for gene, row in zip(GENES, X, strict=True)),
    )


@pytest.mark.parametrize(
    "text",
    [
        gct("#1.2", [8, 4], [("Description", "na")]),
        gct("#1.2\t\t\t", [8, 4, "", ""], [("Description", "")]),
        gct("#1.3", [8, 4, 0, 0]),
        gct(
            "#1.3",
            [8, 4, 2, 2],
            [("length", 900), ("type", "lnc")],
            [("dose", [1, 2, 4, 8]), ("arm", "abab")],
        ),
    ],
)
def test_gct(tmp_path, text):
    (path := tmp_path / "x.gct").write_text(text)
    found = read(path)
    assert_array_equal(found.values, X)
    assert (found.row_labels, found.column_labels) == (GENES, CELLS)


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [([9, 4, 0, 0], "9 rows.*has 8"), ([8, 5, 0, 0], "5 samples.*names 4"), ([8], "line 2")],
)
def test_a_gct_file_is_held_to_its_second_line(tmp_path, sizes, cause):
    (path := tmp_path / "x.gct").write_text(gct("#1.3", sizes))
    with pytest.raises(InputError, match=cause):
        read(path)


def save_tenx(folder, prefix=""):
    folder.mkdir(parents=True, exist_ok=True)
    mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_array(X))
    features = lines(*zip(range(8), GENES, TYPES, strict=True))
    (folder / f"{prefix}features.tsv.gz").write_bytes(gzip.compress(features.encode()))
    (folder / f"{prefix}barcodes.tsv").write_text("\n".join(CELLS))


@pytest.mark.parametrize(("inner", "prefix"), [("", ""), ("", "GSM1_a."), ("hg19", "")])
def test_a_tenx_folder_gives_its_genes(tmp_path, inner, prefix):
    save_tenx(tmp_path / inner, prefix)
    found = read(tmp_path, transpose=True)
    assert_array_equal(found.values.toarray(), X[:6].T)
    assert (found.row_labels, found.column_labels) == (CELLS, GENES[:6])
    assert "Antibody Capture" in found.notes[0]
    assert_array_equal(kept(read(tmp_path, var="Antibody Capture")), X[6:])


def test_a_tenx_folder_is_one_run(tmp_path):
    save_tenx(tmp_path, "a_")
    (tmp_path / "a_barcodes.tsv").write_text("AA-1\n")
    with pytest.raises(InputError, match=r"4 columns.*1 lines"):
        read(tmp_path)
    save_tenx(tmp_path, "b_")
    with pytest.raises(InputError, match=r"a_matrix\.mtx, b_matrix\.mtx"):
        read(tmp_path)


@pytest.mark.parametrize("group", ["matrix", "GRCh38"])
def test_cell_ranger_hdf5(tmp_path, group):
    matrix, new = sparse.csc_array(X), group == "matrix"
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    names = (
        {"features/name": GENES, "features/feature_type": TYPES} if new else {"gene_names": GENES}
    )
    with h5py.File(tmp_path / "x.h5", "w") as file:
        for name, held in (parts | names | {"barcodes": CELLS}).items():
            file[f"{group}/{name}"] = held if name in parts else np.array(held, "S")
    found = read(tmp_path / "x.h5")
    assert_array_equal(kept(found), X[:6] if new else X)
    assert (found.row_labels, found.column_labels) == (GENES, CELLS)


def test_anndata_with_its_layers(tmp_path):
    anndata = pytest.importorskip("anndata")
    with pd.option_context("future.infer_string", False):
        cells = anndata.AnnData(sparse.csr_matrix(X.T), layers={"twice": 2 * X.T})
        cells.obs_names, cells.var_names, cells.var["feature_types"] = CELLS, GENES, TYPES
        cells.write_h5ad(path := tmp_path / "x.h5ad")
    found = read(path)
    assert_array_equal(found.values.toarray(), X[:6].T)
    assert (found.row_labels, found.column_labels) == (CELLS, GENES[:6])
    assert "'twice'" in found.notes[0]
    assert_array_equal(read(path, var="twice", transpose=True).values, 2 * X[:6])
    assert as_dataset(cells).row_labels == CELLS


def test_netcdf_names_its_axes(tmp_path):
    with h5py.File(tmp_path / "x.nc", "w") as file:
        file["rfl"] = np.where(CUBE == 7, -1, CUBE).transpose(2, 0, 1)
        file["rfl"].attrs["_FillValue"] = [-1.0]
        for axis, (name, size) in enumerate({"wavelength": 5, "y": 3, "x": 4}.items()):
            file[name] = 400 + np.arange(size)
            file[name].make_scale()
            file["rfl"].dims[axis].attach_scale(file[name])
    found = read(tmp_path / "x.nc")
    assert_array_equal(kept(found), np.delete(CUBE.reshape(12, 5), 1, axis=0))
    assert found.wavelengths.tolist() == [400, 401, 402, 403, 404]


def test_a_matlab_dataset_object(tmp_path):
    def cells(*rows):
        array = np.empty((2, 2), object)
        array[:, 1] = ""
        array[0, 0], array[1, 0] = rows
        return array

    fields = {
        "data": X,
        "label": cells(np.array(GENES), ""),
        "axisscale": cells([], [400.0, 500, 600, 700]),
        "include": cells(np.arange(2, 9), [1, 2, 4]),
        "moddate": np.ones((3, 6)),
    }
    record = np.array([[tuple(fields.values())]], [(name, object) for name in fields])
    savemat(path := tmp_path / "x.mat", {"nir": MatlabObject(record, "dataset")})
    for found in (read(path), read(path, var="nir")):
        assert_array_equal(kept(found), X[1:, [0, 1, 3]])
        assert (found.label(2), found.column_labels) == ("G2", ["400", "500", "700"])


@pytest.mark.parametrize("transpose", [False, True])
def test_a_flattened_scene_has_its_pixels_where_its_size_says(tmp_path, transpose):
    savemat(tmp_path / "x.mat", {"Y": CUBE.reshape(12, 5, order="F").T, "nRow": 3, "nCol": 4})
    found = read(tmp_path / "x.mat", transpose=transpose)
    assert_array_equal(found.image(found.values), CUBE)


@pytest.mark.parametrize("band", ["band", "wavelength", "time"])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (0, 2, 1)])
def test_xarray_by_its_dimension_names(band, order):
    coords = {band: 400.0 + np.arange(5)}
    array = xarray.DataArray(np.where(CUBE == 7, np.nan, CUBE), coords, ("y", "x", band))
    array = array.transpose(*(array.dims[axis] for axis in order))
    for found in map(as_dataset, (array, array.to_dataset(name="a"), array.expand_dims("run"))):
        assert_array_equal(kept(found), np.delete(CUBE.reshape(12, 5), 1, axis=0))
        assert (found.image_shape, found.column_labels[1]) == ((3, 4), "401")


def test_a_two_dimensional_xarray_has_its_bands_across():
    found = as_dataset(xarray.DataArray(X.T, {"sample": GENES}, ("wavelength", "sample")))
    assert_array_equal(found.values, X)
    assert found.row_labels == GENES
