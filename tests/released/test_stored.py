"""What release 0.1.0 stored opens whole."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core import ir
from qdca_core.compare import report
from qdca_core.execution import list_runs
from tests.journal.service import Device

HERE = Path(__file__).parent
X = np.array([[9, 1, 1, 2], [1, 8, 2, 1], [1, 2, 9, 3], [4, 4, 4, 2]], float)


@pytest.fixture
def released(shared, tmp_path, monkeypatch):
    """A writable copy of the release's files, as the working folder."""
    folder = shutil.copytree(shared("released/79ff45b"), tmp_path / "released")
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o700)
    monkeypatch.chdir(folder)
    return folder


def test_a_result_repeats_from_its_run_json(released):
    run = json.loads(Path("result/run.json").read_text())
    names = "rank backend strategy max_shots seed method clock_qubits simulation steps"
    result = qdca.factor(qdca.read(**run["source"]), **{name: run[name] for name in names.split()})
    assert result.anchors.tolist() == run["anchors"]
    assert np.array_equal(result.basis, np.load("result/basis.npy"))
    assert np.allclose(result.weights, np.load("result/weights.npy"))


def test_the_journal_lists_its_run(released, cli, monkeypatch):
    monkeypatch.setenv("QDCA_HOME", str(released))
    [run] = json.loads(cli("jobs", "--json").out)["runs"]
    assert (run["seed"], run["status"]) == (5, "finished")
    assert [job["state"] for job in run["jobs"]] == ["done", "done"]


def test_the_circuit_loads_and_runs(released):
    circuit = ir.from_json(Path("circuit.json").read_text())
    assert ir.from_json(ir.to_json(circuit)) == circuit
    [outcomes] = qdca.load_backend("numpy").run(ir.Batch.single(circuit, 1000), 0)
    assert outcomes.counts[outcomes.values < 4].sum() > 0


def test_the_comparison_reports_alone_and_merged(released, cli):
    assert cli("report", "comparison").status == 0
    assert "cirq" in Path("comparison/report.html").read_text()
    rows = list(report("comparison"))
    assert [row["status"] for row in rows] == ["done"] * 6
    assert all(row["fidelity"] > 0.8 for row in rows if row["backend"] == "cirq")
    assert cli("compare", "-b", "numpy", "--size", 4, "--seed", 1, "--out", "new").status == 0
    assert cli("report", "comparison", "new", "--out", "both").status == 0
    assert len(report("comparison", "new")) == 6 + len(report("new"))


def test_the_generated_plugin_passes_the_suite_and_runs_the_demo(released):
    environment = {**os.environ, "PYTHONPATH": str(released / "site")}
    flags = ["--offline", "--no-cache", "--no-deps", "--no-build-isolation", "--target", "site"]
    for script, *arguments in (
        ["uv", "pip", "install", *flags, "--python", sys.executable, "./qdca-acme"],
        ["qdca-conformance", "acme"],
        ["qdca", "demo", "--backend", "acme", "--seed", "0"],
    ):
        command = [Path(sysconfig.get_path("scripts"), script), *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def waiting(tmp_path):
    """The device on which the release left one paid job of `project` and one of `factor`."""
    with closing(sqlite3.connect(Path(os.environ["QDCA_HOME"], "journal.sqlite3"))) as journal:
        journal.executescript((HERE / "unfinished.sql").read_text())
    for job in json.loads((HERE / "unfinished.json").read_text()):
        (tmp_path / job["handle"]).write_text(json.dumps(job))
    device = Device(tmp_path, 999, per_task=100)
    device.spec = "acme:qpu"
    return device


def test_an_unfinished_projection_is_collected_at_no_cost(waiting):
    samples = qdca.project(X, np.eye(4)[:2], waiting, shots=100)
    assert (samples.counts.argmax(axis=1).tolist(), len(waiting.jobs)) == ([0, 1], 2)
    assert [run.status for run in list_runs()] == ["finished", "open"]


def test_an_unfinished_search_is_resumed_or_refused_and_never_begun_anew(waiting, caplog):
    with suppress(qdca.BackendError):
        qdca.factor(X, 3, waiting)
    assert "Reusing run 2" in caplog.text
    assert len(list_runs()) == 2
