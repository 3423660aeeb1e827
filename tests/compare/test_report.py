import base64
import csv
import json
import re
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from qdca_core.compare import compare, report
from qdca_core.compare.records import digest
from qdca_core.errors import InputError
from tests.compare.doubles import BASELINES, QUICK, Honest, Raising

NAME = "=<b>[red]$\\frac$ 量子\x1b[2J"
REASON = "<script>alert(1)</script>"
SMALL = {"sizes": [4, 8], "directions": 3, "shots": 300, **QUICK}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return out, compare([Honest(NAME), Raising(OSError(REASON))], out, **SMALL)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_its_plots_and_loads_nothing(run):
    out, _ = run
    page = Page(out / "report.html")
    images = [link.partition("base64,")[2] for link in page.links if not link.startswith("#")]
    names = ("fidelity", "distributions", "gates", "time")
    assert list(map(base64.b64decode, images)) == [(out / f"{n}.svg").read_bytes() for n in names]
    assert "Raising has no result for 1 of its 2 cases" in page.text


def test_users_text_stays_text(run):
    out, _ = run
    shown = NAME.replace("\x1b", " ")
    page = Page(out / "report.html")
    assert shown in page.text
    assert REASON in page.text
    assert "script" not in page.tags
    assert shown in ElementTree.parse(out / "fidelity.svg").getroot().itertext()
    with (out / "results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert f"'{NAME}" in {row["backend"] for row in rows}
    assert [float(row["fidelity"] or "nan") for row in rows] == pytest.approx(
        [np.nan if row["fidelity"] is None else row["fidelity"] for row in run[1]], nan_ok=True
    )


def test_the_command_rebuilds_the_same_report_from_records_alone(run, tmp_path, cli):
    out, _ = run
    shutil.copytree(out / "records", tmp_path / "records")
    finished = cli("report", tmp_path)
    assert finished.status == 0
    assert "[red]" in finished.out
    assert "\x1b" not in finished.out
    for name in ("report.html", "results.csv"):
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


@pytest.mark.usefixtures("no_report")
def test_machines_stay_apart_and_copies_count_once(run, tmp_path, monkeypatch):
    out, comparison = run
    assert list(report(out, out)) == list(comparison)
    monkeypatch.setattr("platform.node", lambda: "private-host")
    compare([], tmp_path, **SMALL)
    merged = report(out, tmp_path)
    assert len(merged) == len(comparison) + 2 * BASELINES
    references = [series for series in merged.series if series.first.backend == "numpy"]
    assert len({series.label for series in references}) == 2
    assert "private-host" not in str(list(merged))


def test_format_1_merges_with_todays_records(run, tmp_path):
    case = {"matrix": None, "inputs_hash": "ab", "size": [4, 4, 3], "noise": 0.0, "method": "qpe"}
    case |= {"simulation": "exact", "clock_qubits": None, "steps": None}
    case |= {"directions": 1, "shots": 200, "seed": 0}
    measured = {"counts": [[100, 40, 20, 0]], "shots": [200], "exact": [[0.5, 0.2, 0.1, 0]]}
    measured |= {"anchors": [0, 2, 3], "clock_qubits": 2, "steps": None, "job_ids": []}
    measured |= {"qubits": 5, "two_qubit_gates": 30, "depth": 60}
    measured |= {"lowering_seconds": 0.1, "running_seconds": 0.2}
    record = {"format": 1, "key": "k", "backend": "old", "case": case, "sampling_seed": 1}
    record |= {"status": "done", "reason": "", "measurement": measured, "cost_usd": 0.0}
    record |= {"versions": {"qdca-core": "0.1.0"}, "machine": "m", "worker": "m"}
    (tmp_path / "records").mkdir()
    (tmp_path / "records/k.json").write_text(json.dumps(record | {"finished": "2026-01-01T00:00Z"}))
    merged = report(tmp_path, run[0], out=tmp_path / "both")
    [old] = (record for record in merged.records if record.backend == "old")
    assert old.measurement.counts == measured["counts"]
    assert len(merged) == len(run[1]) + 1
    assert "old (m)" in Page(tmp_path / "both/report.html").text
    # The key of a cell that was paid for must outlive the upgrade.
    assert old.case.identity == digest({k: v for k, v in case.items() if k != "matrix"})


def test_a_newer_format_and_an_empty_folder_are_refused(run, tmp_path):
    with pytest.raises(InputError, match="holds no records"):
        report(tmp_path)
    shutil.copytree(run[0] / "records", tmp_path / "records")
    path = next(tmp_path.glob("records/*.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 3}))
    with pytest.raises(InputError, match="has format 3"):
        report(tmp_path)


def test_a_report_in_which_nothing_ran(tmp_path, cli):
    flags = ["--size", 16, "--simulation", "swap", "--no-whole-job", "--out", tmp_path]
    finished = cli("compare", "-b", "numpy", *flags)
    assert "takes at most 8 rows" in finished.out
    assert "takes at most 8 rows" in Page(tmp_path / "report.html").text


def test_the_command_on_a_file_and_a_vendors_simulator(tmp_path, cli):
    pytest.importorskip("qdca_qiskit")
    np.save(tmp_path / "scene.npy", [[1, 0, 0], [0.98, 0.02, 0], [0, 0, 1], [0.45, 0.1, 0.45]])
    flags = ["--rank", 3, "-b", "qiskit", "--shots", 500, "--shots", 900, "--out", tmp_path]
    finished = cli("compare", tmp_path / "scene.npy", *flags)
    assert finished.status == 0
    assert "] uniform, scene.npy" in finished.err
    assert re.search(r"qiskit +not distinguishable", finished.out)
    assert "qiskit-aer" in Page(tmp_path / "report.html").text


def test_the_command_exits_with_1_if_a_backend_failed(tmp_path, cli, monkeypatch, no_report):
    monkeypatch.setattr("qdca_core.backends.uniform.UniformBackend.kept_counts", None)
    assert cli("compare", "-b", "numpy", "--size", 4, "--out", tmp_path).status == 1


@pytest.mark.parametrize(
    ("command", "name"), [("compare", "results.csv"), ("reproduce", "shots.csv")]
)
def test_the_users_own_files_are_never_replaced(tmp_path, cli, command, name):
    (tmp_path / name).write_text("mine")
    flags = ["-b", "numpy"] if command == "compare" else []
    assert cli(command, *flags, "--size", 4, "--out", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
