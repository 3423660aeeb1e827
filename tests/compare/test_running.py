import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from qdca_core.anchoring.synthetic import separable
from qdca_core.compare import compare, compared_backends
from qdca_core.errors import InputError, TooLargeError
from qdca_core.synthesis import Resources
from tests.compare.doubles import (
    BASELINES,
    QUICK,
    Honest,
    OverRotating,
    Raising,
    counts_of,
    rows_of,
)

pytestmark = pytest.mark.usefixtures("no_report")
SMALL = {"sizes": [4, "6x4:2"], "directions": 3, "shots": 300, **QUICK}


def test_results_load_into_pandas_beside_the_reference_and_the_control():
    frame = pd.DataFrame(compare(Honest(), sizes="8x8:3", **QUICK)).set_index("backend")
    assert list(frame.index) == ["numpy", "Honest", "leverage", "uniform"]
    assert frame.fidelity[["numpy", "Honest", "uniform"]].to_numpy() == pytest.approx(
        [1, 1, 0], abs=0.03
    )
    assert frame.anchors["Honest"] == 1
    assert frame.top_row["Honest"] > 0.8 > frame.top_row["uniform"]
    for name in ("fidelity", "acceptance", "top_row", "anchors"):
        assert frame[name].between(frame[f"{name}_low"], frame[f"{name}_high"]).all()
    assert (
        frame.loc["Honest", ["two_qubit_gates", "lowering_seconds", "running_seconds"]] > 0
    ).all()


def test_every_backend_gets_the_same_circuits_and_noise_decides_the_method_for_all():
    quiet, noisy = Honest("quiet"), Honest("noisy", noisy=True)
    comparison = compare([quiet, noisy], compile="exact", **SMALL)
    assert {row["method"] for row in comparison} == {"block-encoding"}
    assert len(quiet.batches) == 2
    assert quiet.batches == noisy.batches
    assert {row["method"] for row in compare(quiet, **SMALL)} == {"qpe"}


def test_a_device_reports_its_own_gate_counts():
    class Routed(Honest):
        def resources(self, circuit):
            return Resources(9, 99, 999)

    [row] = rows_of(compare(Routed(), sizes=4, directions=1, **QUICK), "Routed")
    assert (row["qubits"], row["two_qubit_gates"], row["depth"]) == (9, 99, 999)


def test_a_rerun_does_only_what_is_missing(tmp_path):
    backend = Honest()
    first = compare(backend, tmp_path, **SMALL)
    assert list(compare(backend, tmp_path, **SMALL)) == list(first)
    assert len(backend.batches) == 2
    assert len(compare(backend, tmp_path, **SMALL | {"seeds": [0, 1]})) == 2 * len(first)
    assert len(backend.batches) == 4


def test_a_failure_is_a_row_and_is_tried_again(tmp_path):
    backend = Raising(ZeroDivisionError("in the SDK"))
    rows = rows_of(compare(backend, tmp_path, **SMALL), "Raising")
    assert [(row["status"], row["reason"]) for row in rows] == [
        ("failed", "ZeroDivisionError: in the SDK"),
        ("done", ""),
    ]
    assert {row["status"] for row in compare(backend, tmp_path, **SMALL)} == {"done"}
    assert len(backend.batches) == 2


def test_a_size_too_large_for_one_backend_is_a_row_that_says_why():
    comparison = compare(Honest(max_qubits=3), sizes=[4, 16], method="block-encoding", **QUICK)
    done, refused = rows_of(comparison, "Honest")
    assert (done["status"], refused["status"]) == ("done", "refused")
    assert "needs 5 qubits" in refused["reason"]


def test_an_interrupt_keeps_the_finished_cells(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        compare(Raising(KeyboardInterrupt()), tmp_path, **SMALL)
    seen = []
    compare(Raising(), tmp_path, **SMALL, progress=lambda *call: seen.append(call[:2]))
    assert seen == [(done, 2 * BASELINES + 2) for done in range(1, 2 * BASELINES + 3)]


def test_other_versions_are_run_again_and_kept_apart(tmp_path, monkeypatch):
    compare([], tmp_path, sizes=4, directions=1, **QUICK)
    monkeypatch.setattr("platform.python_version", lambda: "9.9")
    labels = [
        series.label for series in compare([], tmp_path, sizes=4, directions=1, **QUICK).series
    ]
    assert len(set(labels)) == 2 * BASELINES
    assert "numpy (python 9.9)" in labels


def test_objects_with_other_arguments_are_other_backends(tmp_path):
    for error in (0.0, 0.5):
        comparison = compare(OverRotating(error), tmp_path, sizes=4, directions=1, **QUICK)
    assert len(comparison.series) == BASELINES + 2


def test_a_changed_calibration_file_is_another_backend(tmp_path):
    for content in ("monday", "tuesday"):
        (tmp_path / "chip.json").write_text(content)
        backend = Honest(f"chip?calibration={tmp_path / 'chip.json'}")
        comparison = compare(backend, tmp_path, sizes=4, directions=1, **QUICK)
    assert len(comparison.series) == BASELINES + 2
    assert str(tmp_path) not in str(list(comparison))


def test_two_backends_cannot_share_a_name():
    with pytest.raises(InputError, match="both called Honest"):
        compare([Honest(), Honest()])


def test_an_absent_plugin_becomes_rows_but_a_typo_stops_the_run(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Did you mean qiskit"):
        compare("qiskt", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    present = {k: v for k, v in compared_backends.installed_plugins().items() if k != "cirq"}
    monkeypatch.setattr("qdca_core.backends.registry.installed_plugins", lambda: present)
    [row] = rows_of(compare("cirq", sizes=4, directions=1, **QUICK), "cirq")
    assert row["status"] == "failed"
    assert "not installed" in row["reason"]


def test_a_supplied_matrix_is_known_by_its_values(tmp_path):
    matrix, _ = separable(12, 6, 3, 0)
    matrix[np.argmin(matrix.max(axis=1))] = 0
    first = compare([], tmp_path, matrix=matrix, rank=3)
    assert first[0]["fidelity"] == pytest.approx(1, abs=0.01)
    for same in (np.asfortranarray(matrix), scipy.sparse.csr_array(matrix), pd.DataFrame(matrix)):
        assert counts_of(compare([], tmp_path, matrix=same, rank=3)) == counts_of(first)
    assert list(compare([], tmp_path, matrix=matrix, rank="auto")) == list(first)
    assert len(compare([], tmp_path, matrix=matrix[::-1], rank=3)) == 2 * len(first)


def test_a_plan_file_sweeps_and_arguments_override_it(tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(
        'backends = ["numpy"]\nsizes = [[4, 3, 2]]\nnoise = [0, 0.01]\nshots = 5\ndirections = 2\n'
        'method = ["qpe", "block-encoding"]\nclock_qubits = [2, 3]\n'
        'simulation = ["exact", "trotter"]\nsteps = 2\n'
    )
    rows = rows_of(compare(plan=plan, shots=70, **QUICK), "numpy")
    assert {(row["status"], row["shots"], row["columns"]) for row in rows} == {("done", 70, 3)}
    circuits = [(None, None), (2, None), (3, None), (2, 2), (3, 2)]
    assert [(row["noise"], row["clock_qubits"], row["steps"]) for row in rows] == [
        (noise, *circuit) for noise in (0, 0.01) for circuit in circuits
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 4}, "Did you mean sizes"),
        ({"sizes": "4by4"}, "ROWSxCOLUMNS:RANK"),
        ({"sizes": "4x4:5"}, "rank from 1"),
        ({"sizes": []}, "sizes: .* at least 1 item"),
        ({"shots": 0}, "shots: .* greater than or equal to 1"),
        ({"shots": True}, "shots: "),
        ({"noise": float("nan")}, "noise: .* finite"),
        ({"method": "fast"}, "'qpe' or 'block-encoding'"),
        ({"method": "block-encoding", "clock_qubits": 3}, "no clock"),
        ({"steps": 3}, "steps needs simulation"),
        ({"rank": 2}, "goes with a supplied matrix"),
        ({"matrix": np.eye(3)}, "rank of a supplied matrix"),
        ({"matrix": -np.eye(3), "rank": 2}, "(?i)negative"),
        ({"matrix": np.eye(3), "rank": 2, "noise": 0.1}, "describe generated matrices"),
        ({"tile_rows": 8}, "goes with a supplied matrix"),
        ({"error_rate": 2}, "error_rate: "),
        ({"mitigate": "all"}, "'readout' or 'none'"),
        ({"jobs": 0}, "jobs must be"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:9"}, "not both"),
        ({"max_cost": -1}, "max_cost must be"),
        ({"plan": "absent.toml"}, "cannot read the plan"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        compare([], tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "settings",
    [{"sizes": 10**6}, {"seeds": range(10**12)}, {"sizes": "16000x4", "directions": 1000}],
)
def test_limits(settings):
    with pytest.raises(TooLargeError):
        compare([], **settings)


def test_a_simulator_is_not_asked_for_a_circuit_that_it_would_not_run(monkeypatch):
    pytest.importorskip("qdca_qiskit")
    monkeypatch.setattr("qdca_qiskit.aer.AerBackend.lower", None)
    [row] = rows_of(compare("qiskit", sizes=4, directions=1, **QUICK), "qiskit")
    assert row["status"] == "done"
    assert row["lowering_seconds"] > 0
