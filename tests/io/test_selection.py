"""--columns, --drop-columns, --drop-rows and --unlog, in every format."""

import json

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat
from spectral.io import envi

from qdca_core.errors import InputError
from qdca_core.io import read
from tests.io.saved import counts, kept, lines

X = counts(genes=12, samples=6).astype(float)
NAMES = ["s1", "s2", "LFQ a", "LFQ b", "x, y", "day-3"]
BANDS = [400, 500, 1350, 1400.5, 1450, 2000]
WRITERS = {
    "x.csv": lambda path: np.savetxt(path, X, delimiter=","),
    "x.xlsx": lambda path: pd.DataFrame(X, columns=NAMES).to_excel(path),
    "x.npy": lambda path: np.save(path, X),
    "x.npz": lambda path: sparse.save_npz(path, sparse.csr_array(X)),
    "x.mat": lambda path: savemat(path, {"X": X}),
    "x.mtx": lambda path: mmwrite(path, sparse.coo_array(X)),
    "x.tif": lambda path: tifffile.imwrite(path, X.reshape(3, 4, 6), planarconfig="contig"),
    "x.hdr": lambda path: envi.save_image(str(path), X.reshape(3, 4, 6)),
}


def saved(tmp_path, columns, values=X):
    frame = pd.DataFrame(values, [f"g{i}" for i in range(12)], columns)
    frame.to_csv(tmp_path / "x.csv", index_label="gene")
    return tmp_path / "x.csv"


@pytest.mark.parametrize("name", WRITERS)
def test_positions_in_every_format(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    found = read(path, columns="1-", drop_columns=3, drop_rows="0,10-11")
    assert_array_equal(kept(found), X[1:10, [1, 2, 4, 5]])
    assert (len(found.usable), len(found.notes)) == (12, 3)


@pytest.mark.parametrize(
    ("columns", "picks", "expected"),
    [
        (NAMES, "s2,day-3", [1, 5]),
        (NAMES, ["x, y", "s1"], [0, 4]),
        (NAMES, "gene,LFQ*", [2, 3]),
        (NAMES, "s2:LFQ b", [1, 2, 3]),
        (NAMES, "0,4-5", [0, 4, 5]),
        (BANDS, "1350-1450", [2, 3, 4]),
        (BANDS, "-600,1900-", [0, 1, 5]),
        (BANDS, "1400.5,500", [1, 3]),
        (BANDS, "0-1", [0, 1]),
        ([1, 2, 3, 4, 5, 6], "1-2", [0, 1]),
        ([1, 2, 3, 4, 5, 6], "@1-2", [1, 2]),
        ([1, 2, 3, 4, 5, 6], [1, 2], [1, 2]),
    ],
)
def test_names_wavelengths_and_positions(tmp_path, columns, picks, expected):
    path = saved(tmp_path, columns)
    assert_array_equal(read(path, columns=picks).values, X[:, expected])
    assert_array_equal(read(path, drop_columns=picks).values, np.delete(X, expected, axis=1))


def test_the_flags_speak_of_the_file_before_it_is_transposed(tmp_path):
    found = read(saved(tmp_path, NAMES), transpose=True, drop_columns="s1", drop_rows="g0-g2")
    assert_array_equal(found.values, X[3:, 1:].T)
    assert (found.label(0), found.column_labels[0]) == ("s2", "g3")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": "s9"}, "no column is 's9'.*0 to 5, named 's1' to 'day-3'"),
        ({"drop_rows": "12"}, "no row is '12'"),
        ({"drop_columns": "700-900"}, "no column is '700-900'"),
        ({"drop_columns": "all"}, "leave no column"),
        ({"drop_rows": "g*"}, "leaves no row"),
        ({"unlog": 1}, "base"),
        ({"unlog": "two"}, "base"),
        ({"unlog": 2}, "not logarithms"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path, NAMES), **options)


def test_what_is_left_out_may_hold_anything(tmp_path):
    cells = X.astype(object)
    cells[3, :] = cells[5:8, 1] = "lost"
    cells[9, 1] = ""
    found = read(saved(tmp_path, NAMES, cells), drop_rows="g3", drop_columns="s2")
    assert_array_equal(kept(found), np.delete(np.delete(X, 3, axis=0), 1, axis=1))


def test_a_column_that_would_label_the_rows_is_data_if_named(tmp_path):
    (path := tmp_path / "x.csv").write_text(lines(["time", "a"], *enumerate(X[:, 0]), sep=","))
    assert read(path).column_labels == ["a"]
    assert read(path, columns="time,a").column_labels == ["time", "a"]


def test_dropping_a_band_brings_back_the_pixels_that_lacked_it(tmp_path):
    cube = X.reshape(3, 4, 6).copy()
    cube[0, :, 3] = np.nan
    envi.save_image(str(path := tmp_path / "x.hdr"), cube, metadata={"wavelength": BANDS})
    assert read(path).usable.sum() == 8
    found = read(path, drop_columns="1350-1450")
    assert (found.usable, found.bands.tolist()) == (None, [0, 1, 5])
    assert found.wavelengths.tolist() == [400, 500, 2000]


@pytest.mark.parametrize(("base", "log"), [(2, np.log2), ("10", np.log10), ("e", np.log)])
def test_unlog_with_and_without_a_pseudocount(tmp_path, base, log):
    np.save(tmp_path / "x.npy", log(X))
    assert_allclose(read(tmp_path / "x.npy", unlog=base).values, X)
    zeros = X * (X > 100)
    np.save(tmp_path / "x.npy", log(zeros + 1))
    assert_allclose(read(tmp_path / "x.npy", unlog=base).values, zeros)
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(log(zeros + 1)))
    assert_allclose(read(tmp_path / "x.npz", unlog=base).values.toarray(), zeros)


def test_the_flags_reach_the_reader_and_its_notes_the_result(cli, tmp_path):
    path = saved(tmp_path, NAMES, np.log2(X))
    flags = "--drop-columns", "s1", "--drop-columns", "x, y", "--drop-rows", "g1", "--unlog", "2"
    result = json.loads(cli("factor", path, "-r", 2, *flags, "--json", "--out", tmp_path / "o").out)
    assert result["notes"][0] == "Left out columns 's1' and 'x, y': named by --drop-columns."
    source = json.loads((tmp_path / "o/run.json").read_text())["source"]
    assert_allclose(kept(read(**source)), np.delete(X[:, [1, 2, 3, 5]], 1, axis=0))
