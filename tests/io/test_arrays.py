"""NumPy, Matrix Market and MATLAB files."""

import gzip
import pickle
import zipfile

import h5py
import numpy as np
import pytest
from numpy.lib.format import write_array_header_1_0
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat

from qdca_core.errors import InputError, MissingDependencyError, TooLargeError
from qdca_core.io import read

X = np.array([[1.0, 0, 2], [0, 3, 0], [4, 0, 0], [0, 0, 5]])
CUBE = np.arange(24.0).reshape(2, 3, 4)


def save_v73(path, **variables):
    """As MATLAB does: a text header before the HDF5, axes reversed, sparse matrices as groups."""

    def put(group, name, value):
        if isinstance(value, dict):
            node = group.create_group(name)
            for field, held in value.items():
                put(node, field, held)
        elif sparse.issparse(value):
            node = group.create_group(name)
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
            node["data"] = value.data
            node["ir"], node["jc"] = value.indices.astype("u8"), value.indptr.astype("u8")
        elif isinstance(value, tuple):
            node = group.create_dataset(name, value, float, chunks=(8, 8))
        else:
            node = group.create_dataset(name, data=np.atleast_2d(value).T)
        node.attrs["MATLAB_class"] = np.bytes_("struct" if isinstance(value, dict) else "double")

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=["7", "7.3"])
def mat(request, tmp_path):
    def save(**variables):
        path = tmp_path / "x.mat"
        save_v73(path, **variables) if request.param == "7.3" else savemat(path, variables)
        return path

    return save


def test_npy_stays_on_disk_in_its_own_type(tmp_path):
    np.save(tmp_path / "x.npy", X.astype(np.float32))
    for transpose in (False, True):
        values = read(tmp_path / "x.npy", transpose=transpose).values
        assert isinstance(values, np.memmap)
        assert values.dtype == np.float32
        assert_array_equal(values, X.T if transpose else X)


def test_missing_values_in_an_array_leave_the_file_alone(tmp_path):
    np.save(tmp_path / "x.npy", np.where(X == 3, np.nan, X))
    assert read(tmp_path / "x.npy", missing="zero").values[1].tolist() == [0, 0, 0]
    assert read(tmp_path / "x.npy", missing="skip").usable.tolist() == [True, False, True, True]


def test_an_archive_gives_its_only_matrix_or_lists_them(tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, X=X, y=np.arange(4), names=np.array([["a", "b"], ["c", "d"]]))
    assert_array_equal(read(path).values, X)
    np.savez_compressed(path, X=X, cube=CUBE)
    with pytest.raises(InputError, match=r"--var.*'X' \(4 x 3 float64\), 'cube' \(2 x 3 x 4"):
        read(path)
    assert read(path, var="cube").image_shape == (2, 3)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "mtx"])
def test_sparse_stays_sparse(tmp_path, layout):
    if layout == "mtx":
        mmwrite(path := tmp_path / "x.mtx", sparse.coo_array(X))
    else:
        sparse.save_npz(path := tmp_path / "x.npz", sparse.coo_array(X).asformat(layout))
    assert_array_equal(read(path).values.toarray(), X)
    assert_array_equal(read(path, transpose=True).values.toarray(), X.T)


@pytest.mark.parametrize("name", ["x.mtx", "x.mtx.gz"])
def test_matrix_market_cut_within_its_last_number(tmp_path, name):
    text = b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5E-1\n"
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(text))
    assert read(tmp_path / name).values[0, 1] == 0.5
    (tmp_path / name).write_bytes(pack(text[:-2]))
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path / name)


def test_cell_ranger_names_label_the_matrix(tmp_path):
    mmwrite(tmp_path / "s1_matrix.mtx", sparse.coo_array(X))
    (tmp_path / "s1_features.tsv").write_text("".join(f"E{i}\tG{i}\tRNA\n" for i in range(4)))
    (tmp_path / "s1_barcodes.tsv").write_text("AA\nAC\nAG\n")
    found = read(tmp_path / "s1_matrix.mtx", transpose=True)
    assert (found.label(1), found.column_labels) == ("AC", ["G0", "G1", "G2", "G3"])


@pytest.mark.parametrize("name", ["x.npz", "x.mtx", "x.mat"])
def test_ten_million_columns_that_are_nearly_all_empty(tmp_path, name):
    matrix = sparse.coo_array(([1.0, 2], ([0, 1999], [5, 9_999_999])), (2000, 10_000_000))
    path = tmp_path / name
    write = {".npz": sparse.save_npz, ".mtx": mmwrite}.get(path.suffix)
    write(path, matrix) if write else savemat(path, {"X": matrix})
    values = read(path).values
    assert (values.shape, values.nnz, values[1999, 9_999_999]) == (matrix.shape, 2, 2)


def test_a_sparse_file_with_an_index_out_of_range(tmp_path):
    np.savez(tmp_path / "x.npz", format="csr", shape=[1, 2], data=[1], indices=[9], indptr=[0, 1])
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "x.npz")


def test_matlab_matrix_sparse_matrix_and_struct(mat):
    assert_array_equal(read(mat(X=X, rank=3.0)).values, X)
    assert_array_equal(read(mat(X=sparse.csc_array(X))).values.toarray(), X)
    assert_array_equal(read(mat(scene={"raw": {"X": X}, "n": 4.0})).values, X)
    path = mat(Y=X.T, scene={"X": X})
    assert_array_equal(read(path, var="scene.X").values, X)
    with pytest.raises(InputError, match=r"no 'Z'.*'Y' \(3 x 4 double\).*'scene\.X'"):
        read(path, var="Z")


def test_matlab_cube_with_its_wavelengths(mat):
    found = read(mat(cube=CUBE, wavelengths=[400, 500.5, 600, 700]))
    assert_array_equal(found.image(found.values), CUBE)
    assert found.column_labels == ["400", "500.5", "600", "700"]


def test_matlab_scene_flattened_down_its_columns(mat):
    found = read(mat(V=CUBE.reshape(6, 4, order="F").T, nRow=2.0, nCol=3.0), transpose=True)
    assert_array_equal(found.image(found.values), CUBE)
    assert_array_equal(CUBE[found.label(3)], found.values[3])


def test_a_missing_extra_is_named_with_its_command(tmp_path, monkeypatch):
    save_v73(tmp_path / "x.mat", X=X)
    monkeypatch.setattr("qdca_core.installation.find_spec", lambda name: None)
    with pytest.raises(MissingDependencyError, match=r"install.* h5py"):
        read(tmp_path / "x.mat")


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    objects = np.array([[1, None], [2, 3]], object)
    np.save(tmp_path / "x.npy", objects)
    np.savez(tmp_path / "x.npz", X=objects)
    (tmp_path / "renamed.npy").write_bytes(pickle.dumps(X))
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("unpickled"))
    for name, cause in (
        ("x.npy", "pickled"),
        ("x.npz", "pickled"),
        ("renamed.npy", "not in NumPy"),
    ):
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


def test_headers_that_claim_huge_arrays(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**8,) * 2}
        )
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive:
        archive.write(tmp_path / "x.npy", "X.npy")
    for name in ("x.npy", "x.npz"):
        with pytest.raises(InputError, match="header is wrong: 100,000,000 x 100,000,000"):
            read(tmp_path / name)
    save_v73(tmp_path / "x.mat", X=(10**7, 10**7))
    with pytest.raises(TooLargeError, match="GB of memory"):
        read(tmp_path / "x.mat")
    for header in (
        "array real general\n10000000 10000000",
        "coordinate real general\n2000000000 5 1",
        "coordinate real general\n5 5 9000000000000",
    ):
        (tmp_path / "x.mtx").write_text(f"%%MatrixMarket matrix {header}\n1 1 1\n")
        with pytest.raises(TooLargeError):
            read(tmp_path / "x.mtx")
