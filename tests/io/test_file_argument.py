"""FILE and its flags, through the command line."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import sparse
from scipy.io import mmwrite, savemat
from spectral.io import envi

from qdca_core.io import read

X = np.random.default_rng(0).random((40, 6))
WRITERS = {
    "x.npy": lambda path: np.save(path, X),
    "x.npz": lambda path: np.savez(path, X=X),
    "x.mat": lambda path: savemat(path, {"X": X}),
    "x.mtx": lambda path: mmwrite(path, sparse.coo_array(X)),
    "x.xlsx": lambda path: pd.DataFrame(X).to_excel(path),
    "x.tif": lambda path: tifffile.imwrite(path, X.reshape(5, 8, 6), planarconfig="contig"),
    "x.img": lambda path: envi.save_image(str(path.with_suffix(".hdr")), X.reshape(5, 8, 6)),
}


def assert_refused(finished, cause):
    assert (finished.status, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_or_wrong_file_gets_one_line(cli, tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    assert read(path).values.shape == X.shape
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:20], b"<html>Not found</html>\n" * 9):
        path.write_bytes(damaged)
        assert_refused(cli("factor", path, "--rank", 2), "truncated")


@pytest.mark.parametrize(
    ("name", "content", "flags", "cause"),
    [
        ("x.csv", None, [], "no such file"),
        (".", None, [], "not a file"),
        ("x.csv", "", [], "empty"),
        ("x.pkl", "\0?", [], "unknown kind of file"),
        ("x.npy.gz", "?", [], "unpack"),
        ("x.mat", "version https://git-lfs.github.com/spec/v1\n", [], "Git LFS"),
        ("x.csv", "1,2\n", ["--var", "X"], "--var does not apply"),
        ("x.npy", "?", ["--no-header"], "--header does not apply"),
        ("x.csv", "1,2\n", ["--skip-lines", -1], "negative"),
    ],
)
def test_other_mistakes(cli, tmp_path, name, content, flags, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    assert_refused(cli("factor", tmp_path / name, "--rank", 2, *flags), cause)


def test_flags_reach_the_reader_and_labels_reach_the_result(cli, tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("band;mix;gap;oak;ash\nred;0,5;;1;0\nblue;0,5;1;0;1\n")
    finished = cli("factor", path, "-r", 2, "--transpose", "--missing", "skip", "--json")
    result = json.loads(finished.out)
    assert dict(zip(result["anchors"], result["labels"], strict=True)) == {2: "oak", 3: "ash"}


@pytest.mark.parametrize(
    "name", ["x", "x.counts", "x.genes.results", "x.xls", "x.mat", "x.tab.bz2"]
)
def test_text_under_any_name(tmp_path, name):
    np.savetxt(tmp_path / name, X)
    assert np.array_equal(read(tmp_path / name).values, X)


def test_a_small_table_loads_no_other_formats_library(tmp_path):
    np.savetxt(tmp_path / "x.csv", X)
    heavy = {"pandas", "pyarrow", "rasterio", "tifffile", "h5py", "python_calamine", "scipy"}
    check = (
        f"import sys, qdca_core.io as io; io.read(sys.argv[1]); print({heavy} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", check, tmp_path / "x.csv"]) == b"set()\n"


def test_source_reads_the_same_again(tmp_path):
    np.savez(tmp_path / "x.npz", X=X, Y=2 * X)
    source = json.loads(json.dumps(read(tmp_path / "x.npz", "Y", True).source))
    assert np.array_equal(read(**source).values, 2 * X.T)


def test_the_shared_flags_import_nothing_heavy():
    check = "import sys, qdca_core.cli.files; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
