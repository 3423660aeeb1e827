import json
from importlib.metadata import version
from unittest.mock import Mock

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from qdca_core.api.scene import demo_scene

MATRIX, ANCHORS = separable(64, 16, 3, 0)


@pytest.fixture
def file(tmp_path):
    np.savetxt(tmp_path / "scene.csv", MATRIX.T, delimiter=",")
    return tmp_path / "scene.csv"


def test_the_demo_finds_the_known_pixels(cli):
    done = cli("demo", "--seed", 1, "--json")
    report = json.loads(done.out)
    assert (done.status, report["anchors"], report["correct"]) == (0, demo_scene()[1], True)
    assert "(line 13, sample 25)" in cli("demo", "--seed", 0).out


@pytest.mark.parametrize("seed", range(5))
def test_the_demo_fails_on_random_rows(cli, seed):
    done = cli("demo", "--backend", "uniform", "--seed", seed, "--json")
    assert (done.status, json.loads(done.out)["correct"]) == (1, False)


def test_json_is_one_object_with_the_scalar_fields(cli, file):
    done = cli("factor", file, "--rank", 3, "--transpose", "--json")
    report = json.loads(done.out)
    assert (done.status, report["anchors"], report["converged"]) == (0, ANCHORS.tolist(), True)
    assert report["error"] < 1e-9
    assert report["shots"] >= report["kept"] > report["circuits"] > 0
    assert 3 <= report["rows_checked"] <= 64


def test_a_budget_that_runs_out_is_said_and_exits_1(cli, file, tmp_path):
    done = cli("factor", file, "-r", 3, "--transpose", "--max-shots", 20, "--out", tmp_path / "o")
    assert done.status == 1
    assert done.err.startswith("qdca: not converged (out-of-shots).")
    stored = json.loads((tmp_path / "o" / "run.json").read_text())
    assert not stored["converged"]
    assert stored["shots"] <= 20


def test_what_out_stores_repeats_the_run(cli, file, tmp_path):
    cli("factor", file, "-r", 3, "--transpose", "--clock-qubits", 4, "--out", tmp_path / "o")
    stored = json.loads((tmp_path / "o" / "run.json").read_text())
    names = [
        "rank",
        "backend",
        "strategy",
        "max_shots",
        "seed",
        "method",
        "clock_qubits",
        "simulation",
        "steps",
    ]
    again = qdca.factor(qdca.read(**stored["source"]), **{name: stored[name] for name in names})
    stored["unexplained"] = np.load(tmp_path / "o" / "unexplained.npy").tolist()
    assert again.summary().items() <= stored.items()
    assert (stored["format"], stored["version"]) == ("qdca-result", 2)
    assert stored["versions"]["numpy"] == np.__version__


def test_a_picture_is_written_and_not_replaced_unasked(cli, tmp_path):
    assert cli("demo", "--plot", tmp_path / "a.png").status == 0
    picture = (tmp_path / "a.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    refused = cli("demo", "--plot", tmp_path / "a.png")
    assert (refused.status, refused.out) == (2, "")
    assert (tmp_path / "a.png").read_bytes() == picture


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rank", 0], "rank"),
        (["--rank", 3, "--backend", "nmupy"], "Did you mean numpy"),
        (["--rank", 3, "--max-shots", -5], "max_shots"),
        (["--rank", 3, "--plot", "a.gif"], "must end in"),
        (["--rank", 3, "--out", __file__], "is a file"),
        (["--rank", 3, "--out", "x" * 300], "too long"),
    ],
)
def test_bad_usage_gets_one_line_and_exits_2(cli, file, arguments, message):
    done = cli("factor", file, *arguments)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_the_result_says_what_was_taken_as_data(cli, tmp_path):
    (tmp_path / "t.csv").write_text("gene,gc,a,b\nx,41,0,9\ny,NA,1,1\nz,55,8,1\n")
    done = cli("factor", tmp_path / "t.csv", "-r", 2, "--missing", "skip")
    assert "3 x 3, columns gc to b; 1 of the rows left out" in done.out


def test_a_name_that_starts_with_a_tilde_is_only_a_name(cli):
    done = cli("factor", "~$counts.xlsx", "-r", 2)
    assert (done.status, done.err) == (2, "qdca: ~$counts.xlsx: no such file\n")


def test_a_tilde_is_the_home_folder_for_writing_as_for_reading(cli, file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    qdca.factor(MATRIX, 3, seed=0).save("~/first")
    assert qdca.load_result("~/first").anchors.tolist() == ANCHORS.tolist()
    arguments = "apply", "~/first", "~/scene.csv", "--transpose", "--overwrite"
    assert cli(*arguments, "--out=~/second", "--plot=~/a.svg").status == 0
    assert {"first", "second", "a.svg"} <= {path.name for path in tmp_path.iterdir()}
    assert "would replace the endmembers" in cli(*arguments, "--out", tmp_path / "first").err
    with pytest.raises(qdca.InputError, match="not a result folder"):
        qdca.load_result("~$first")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [(OSError(28, "No space left"), 2, "a.png: No space left"), (MemoryError(), 1, "of memory")],
)
def test_a_full_machine_gets_one_line(cli, tmp_path, monkeypatch, error, status, message):
    monkeypatch.setattr("os.fsync", Mock(side_effect=error))
    monkeypatch.setattr(qdca.Result, "plot", Mock())
    done = cli("demo", "--plot", tmp_path / "a.png")
    assert (done.status, done.err.count("\n")) == (status, 1)
    assert message in done.err
    assert "anchor 0" in done.out


def test_version(cli):
    assert cli("--version").out == f"qdca {version('qdca-core')}\n"
