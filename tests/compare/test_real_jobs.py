"""Tall matrices, whole jobs, noise models and sweeps."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from qdca_core.api.plugin import Calibration
from qdca_core.compare import charts, compare, overview, report
from qdca_core.compare.summary import Summary
from qdca_core.io import Dataset
from tests.compare.doubles import QUICK, Honest, rows_of
from tests.compare.test_report import Page
from tests.execution.test_mitigation import Misreading
from tests.journal.service import Device

TINY = {"sizes": 4, "directions": 2, "shots": 100}


def jobs_of(comparison):
    return {row["backend"]: row for row in comparison.whole_jobs}


def test_a_whole_job_is_what_factor_does():
    matrix, _ = separable(500, 8, 3, 0, 0.01)
    job = jobs_of(compare([], matrix=matrix, rank=3, seeds=4))["numpy"]
    result = qdca.factor(matrix, 3, seed=4)
    assert job["anchors"].split() == list(map(str, result.anchors))
    assert (job["shots"], job["rows_checked"]) == (result.shots, result.rows_checked)
    assert job["error"] == pytest.approx(result.error)
    assert (job["verdict"], job["circuits"]) == (result.verdict, result.circuits)
    assert job["error_floor"] == pytest.approx(result.error_floor)


def test_a_tall_matrix_is_scored_on_the_tiles_of_the_references_run():
    matrix, planted = separable(50_000, 8, 4, 0)
    narrow = Honest(max_qubits=6)
    comparison = compare(narrow, matrix=matrix, rank=4, seeds=0, method="block-encoding")
    rows = {row["backend"]: row for row in comparison}
    assert rows["Honest"]["fidelity"] == pytest.approx(1, abs=0.01)
    assert rows["uniform"]["fidelity"] == pytest.approx(0, abs=0.05)
    assert rows["leverage"]["fidelity"] < 0.7
    assert [row["distinguishable"] for row in rows.values()] == [False, False, True, True]
    [exact] = {str(record.measurement.exact) for record in comparison.records}
    assert np.shape(json.loads(exact))[1] == 16
    jobs = jobs_of(comparison)
    assert jobs["Honest"]["anchors"].split() == list(map(str, planted))
    assert jobs["uniform"]["shots"] <= jobs["numpy"]["shots"]
    assert jobs["uniform"]["error"] > 1e-6 > jobs["Honest"]["error"]
    assert "does as well" not in overview.job_finding(Summary(comparison).leading_job)


def test_the_height_of_the_tiles_can_be_swept():
    matrix, _ = separable(300, 5000, 3, 0)
    comparison = compare([], matrix=matrix, rank=3, seeds=0, tile_rows=[4, 32])
    heights = [max(r.measurement.heights) for r in comparison.records if r.backend == "numpy"]
    assert heights == [4, 32]
    for job in (row for row in comparison.whole_jobs if row["backend"] == "numpy"):
        result = qdca.factor(matrix, 3, seed=0, tile_rows=job["tile_rows"])
        assert (job["shots"], job["circuits"]) == (result.shots, result.circuits)


def test_other_usable_rows_make_another_matrix(tmp_path):
    matrix, _ = separable(30, 5, 3, 0)
    for usable in (None, np.arange(30) > 0):
        comparison = compare([], tmp_path, matrix=Dataset(matrix, usable), rank=3, **QUICK)
    assert len({group.caption for group in Summary(comparison).groups}) == 2


def test_the_report_says_when_a_control_does_as_well(tmp_path):
    compare([], tmp_path, matrix=separable(12, 6, 3, 0, 0.05)[0], rank=3, seeds=0)
    assert "A control does as well" in Page(tmp_path / "report.html").text


def test_an_emulated_device_has_a_price_and_spends_nothing(tmp_path):
    pytest.importorskip("qdca_braket")
    forte, matrix = "braket:ionq/Forte-1?emulate=true", separable(300, 6, 3, 0)[0]
    job = jobs_of(compare(forte, tmp_path, matrix=matrix, rank=3, seeds=0, directions=2))[forte]
    assert job["price_usd"] >= 0.3 + 0.08 * job["shots"]
    assert job["cost_usd"] == 0
    assert f"${job['price_usd']:,.2f}" in Page(tmp_path / "report.html").text


def test_a_higher_error_rate_lowers_the_fidelity():
    pytest.importorskip("qdca_qiskit")
    comparison = compare("qiskit", error_rate=[0.001, 0.1], sizes=8, directions=4, **QUICK)
    low, high = (row["fidelity"] for row in comparison if row["backend"].startswith("qiskit"))
    assert low > 0.95 > 0.8 > high
    noise = comparison.series[1].noise_model
    assert "depolarizing" in noise.description
    assert noise.two_qubit_error == 0.001


def test_several_matrices_are_pooled_by_default():
    comparison = compare([], **TINY, whole_job=False)
    assert len({row["inputs_hash"] for row in comparison}) == 3
    [group] = Summary(comparison).groups
    fidelities = [row["fidelity"] for row in rows_of(comparison, "uniform")]
    value, low, high = group.values["fidelity"][comparison.series[-1]]
    assert value == pytest.approx(np.mean(fidelities))
    assert high - low > np.ptp(fidelities)


def test_a_paid_backend_runs_one_matrix_and_no_whole_job_unless_asked(tmp_path):
    device = Device(tmp_path, 10_000)
    assert "Device" not in str(jobs_of(compare(device, tmp_path / "out", **TINY)).keys())
    assert device.billed == pytest.approx(2)
    comparison = compare(device, tmp_path / "out", **TINY, whole_job=True)
    [job] = (row for row in comparison.whole_jobs if row["backend"].startswith("Device"))
    assert [job["price_usd"], job["cost_usd"]] == pytest.approx([device.billed - 2] * 2)


def test_a_score_that_every_backend_saturates_is_not_shown(tmp_path):
    comparison = compare(Honest(), tmp_path, sizes="3x3:3", seeds=0)
    assert {row["anchors_found"] for row in comparison.whole_jobs} == {1}
    [job], [group] = Summary(comparison).job_groups, Summary(comparison).groups
    assert "anchors_found" in job.saturated
    assert "anchors" in group.saturated
    assert "Anchors found" not in Page(tmp_path / "report.html").text


def test_mitigation_is_scored_and_the_verdict_stays_raw():
    sweep = {"sizes": "6x4:3", "method": "block-encoding", "shots": 10**5, **QUICK}
    plain, mitigated = rows_of(
        compare(Misreading(), mitigate=["none", "readout"], **sweep), "Misreading"
    )
    assert plain["fidelity"] < 0.9 < 0.98 < mitigated["fidelity"]
    assert rows_of(compare(Misreading(), mitigate="readout", **sweep), "Misreading")[0][
        "distinguishable"
    ]


def test_the_report_names_each_noise_model_and_flags_unlike_ones(tmp_path):
    nominal = Calibration.uniform("chip", range(5), one_qubit=0, two_qubit=0.012, readout=0)
    a, b = Honest("a", noisy=True), Honest("b", noisy=True)
    a.calibration, a.noise_description = nominal, "made-up errors"
    b.calibration = replace(nominal, nominal=False, date="2026-05-05")
    compare(a, tmp_path, **TINY, **QUICK)
    text = Page(tmp_path / "report.html").text
    assert all(words in text for words in ("made-up errors", "chip: nominal profile", "1.2%"))
    assert "do not rank" not in text
    compare(b, tmp_path, **TINY, **QUICK)
    text = Page(tmp_path / "report.html").text
    assert "chip: calibration of 2026-05-05" in text
    assert "A nominal profile (a)" in text


def test_each_backend_has_its_own_colour():
    series = compare([Honest(f"b{k}") for k in range(14)], **TINY, **QUICK).series
    assert len(set(charts.colours(series).values())) == len(series)


def test_a_rerun_with_nothing_to_do_imports_no_sdk(tmp_path):
    pytest.importorskip("qdca_cirq")
    compare("cirq", tmp_path, **TINY, **QUICK)
    program = (
        f"import sys; from qdca_core.compare import compare; "
        f"compare('cirq', sys.argv[1], **{TINY | QUICK}); assert 'cirq' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("measurement", "exact", 0, 0), 7, "exact"),
        (("measurement", "exact", 0), [0.9] * 4, "sum to more than 1"),
        (("measurement", "counts", 0, 0), 101, "more counts than shots"),
        (("measurement", "heights"), [9, 9], "differ in shape"),
        (("measurement", "anchors"), [], "not a row"),
        (("measurement",), None, "does not fit its contents"),
        (("case", "size"), [4, 4, 0], "no matrix has"),
        (("case", "steps"), 3, "steps needs simulation"),
    ],
)
def test_an_impossible_record_is_named_and_left_out(tmp_path, caplog, path, value, message):
    whole = compare([], tmp_path, **TINY, **QUICK)
    file = next(tmp_path.glob("records/*.json"))
    place = stored = json.loads(file.read_text())
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    file.write_text(json.dumps(stored))
    assert len(report(tmp_path, out=tmp_path)) == len(whole) - 1
    assert f"{file} is damaged" in caplog.text
    assert message in caplog.text
    assert len(compare([], tmp_path, **TINY, **QUICK)) == len(whole)


def test_a_whole_job_cannot_name_a_row_that_the_matrix_lacks(tmp_path, caplog):
    compare([], tmp_path, **TINY, seeds=0)
    file = next(f for f in tmp_path.glob("records/*.json") if "error_floor" in f.read_text())
    stored = json.loads(file.read_text())
    stored["whole_job"]["anchors"][0] = 4
    file.write_text(json.dumps(stored))
    assert len(report(tmp_path).whole_jobs) == 2
    assert f"{file} is damaged" in caplog.text


def test_a_binary_id_is_named_and_stops_only_spending(tmp_path, caplog):
    out = tmp_path / "out"
    whole = compare([], out, **TINY, **QUICK)
    (out / "records/comparison-id").write_bytes(b"\xff\x00\x9c")
    assert len(report(out)) == len(compare([], out, **TINY, **QUICK)) == len(whole)
    assert caplog.text.count("comparison-id is damaged") == 2
    with pytest.raises(qdca.InputError, match="nothing was sent"):
        compare(Device(tmp_path, 9), out, **TINY, **QUICK)


def test_fitted_and_exact_circuits_can_be_swept():
    sweep = {"compile": ["exact", "fitted"], "method": ["block-encoding", "qpe"], **QUICK}
    exact, fitted, qpe = rows_of(compare(Honest(), sizes="16x8:5", **sweep), "Honest")
    assert fitted["two_qubit_gates"] < exact["two_qubit_gates"] < qpe["two_qubit_gates"]
    assert 0 < fitted["fit_error"] <= 0.02
    assert exact["fit_error"] is None
    assert fitted["fidelity"] == pytest.approx(1, abs=0.01)
