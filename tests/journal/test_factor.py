"""`factor` and `estimate` on a paid device, as users call them."""

import json
import re
import socket

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.execution.journal.history import list_runs
from tests.journal.service import FEE, PER_SHOT, Device

X, ANCHORS = separable(1024, 8, 4, np.random.default_rng(0))


@pytest.fixture
def matrix_file(tmp_path):
    np.save(tmp_path / "x.npy", X)
    return tmp_path / "x.npy"


def test_a_capped_run_gives_its_best_anchors_and_a_higher_cap_finishes_it(
    tmp_path, tmp_path_factory, monkeypatch, caplog
):
    whole = Device(tmp_path_factory.mktemp("whole"), 1e6, per_task=100)
    expected = qdca.factor(X, 4, whole, seed=1)
    blind = qdca.factor(X, 4, "uniform", max_shots=expected.shots, seed=1)
    assert sorted(blind.anchors) != sorted(ANCHORS)
    monkeypatch.setenv("QDCA_HOME", str(tmp_path / "home"))

    capped = Device(tmp_path, whole.billed - 0.01, per_task=100)
    so_far = qdca.factor(X, 4, capped, seed=1)
    assert (so_far.converged, len(set(so_far.anchors))) == (False, 4)
    assert 0 < capped.billed <= capped.max_cost
    assert "past max_cost" in caplog.text

    raised = Device(tmp_path, whole.billed, per_task=100)
    result = qdca.factor(np.nextafter(X, 0), 4, raised, seed=1)
    assert (result.converged, result.shots) == (True, expected.shots)
    assert sorted(result.anchors) == sorted(ANCHORS)
    assert len(raised.jobs) == len(whole.jobs)


@pytest.mark.parametrize("per_task", [1, 100])
def test_a_cap_too_low_for_one_step_buys_nothing_and_names_one_that_does(tmp_path, per_task):
    needed = set()
    for cap in (None, 0.5):  # that would pay for one circuit
        with pytest.raises(SpendingCapError) as refusal:
            qdca.factor(X, 4, Device(tmp_path, cap, per_task=per_task), seed=1)
        needed.add(float(re.search(r"at (?:least )?(\d+\.\d\d)", str(refusal.value))[1]))
    assert Device(tmp_path).jobs == []

    [cap] = needed
    enough = Device(tmp_path, cap, per_task=per_task)
    so_far = qdca.factor(X, 4, enough, seed=1)
    assert (so_far.converged, enough.billed) == (False, pytest.approx(cap, abs=0.01))
    # What is paid for can be had again under any cap.
    again = qdca.factor(X, 4, Device(tmp_path, 0, per_task=per_task), seed=1)
    assert (again.anchors.tolist(), again.shots) == (so_far.anchors.tolist(), so_far.shots)


def test_the_command_keeps_its_run_until_the_result_is_printed(
    tmp_path, matrix_file, cli, monkeypatch
):
    device = Device(tmp_path, 1e6, per_task=100)
    monkeypatch.setattr("qdca_core.backends.registry.load_backend", lambda spec: device)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("qdca_core.cli.factoring.Delivery.send", interrupt)
        assert cli("factor", matrix_file, "--rank", 4, "--json").out == ""
    [run], paid = list_runs(), device.billed
    printed = json.loads(cli("factor", matrix_file, "--rank", 4, "--json").out)
    assert (printed["seed"], device.billed) == (run.seed, paid)
    assert [run.status for run in list_runs()] == ["finished"]


def test_an_estimate_prices_fees_and_shots_and_sends_nothing(tmp_path):
    alone, shared = (qdca.estimate(X, 4, Device(tmp_path, per_task=k)) for k in (1, 100))
    assert alone.tasks == alone.circuits > shared.tasks
    for found in (alone, shared):
        price = FEE * found.tasks + PER_SHOT * found.shots
        assert found.cost_usd == pytest.approx(price, abs=(FEE + PER_SHOT) / 2)  # means, rounded
    assert (Device(tmp_path).jobs, list_runs()) == ([], [])


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_an_estimate_keeps_to_max_shots(strategy):
    assert 0 < qdca.estimate(X, 4, strategy=strategy, max_shots=500).shots <= 500


def test_a_classical_run_needs_no_circuit(tmp_path):
    found = qdca.estimate(X, 4, Device(tmp_path), "dca")
    assert (found.circuits, found.shots, found.qubits, found.cost_usd) == (0, 0, 0, 0)


@pytest.mark.parametrize(
    ("backend", "priced"),
    [
        ("numpy", False),
        ("qiskit:fake_torino", True),
        ("qiskit:ibm_torino", True),
        ("qiskit:ibm_of_next_year", True),
        ("braket:ionq/Forte-1", True),
    ],
)
def test_the_estimate_command_is_offline(matrix_file, cli, monkeypatch, backend, priced):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it connected"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("it looked a host up"))
    arguments = "estimate", matrix_file, "--rank", 4, "--backend", backend
    found = json.loads(cli(*arguments, "--json").out)
    assert min(found[key] for key in ("circuits", "shots", "qubits", "two_qubit_gates")) > 0
    assert (found["cost_usd"] > 0) == priced
    assert f"{found['shots']:,}" in cli(*arguments).out


def test_an_estimate_counts_routing_and_foretells_a_refusal():
    arguments = {"rank": 4, "method": "block-encoding", "compile": "exact", "tile_rows": 64}
    ideal, routed, narrow = (
        qdca.estimate(X, backend=backend, **arguments)
        for backend in ("numpy", "qiskit:fake_torino", "qiskit:fake_manila")
    )
    assert routed.two_qubit_gates > ideal.two_qubit_gates == narrow.two_qubit_gates
    assert (routed.refusal, "needs 7 qubits" in narrow.refusal) == (None, True)
    large = np.random.default_rng(0).random((1000, 50))
    assert "only noise" in qdca.estimate(large, 4, "qiskit:ibm_torino", tile_rows="all").refusal


@pytest.mark.parametrize("wrong", [("--rank", 0), ("--rank", 4, "--max-shots", 0)])
def test_the_estimate_command_refuses_bad_arguments(matrix_file, cli, wrong):
    assert cli("estimate", matrix_file, *wrong).status == 2


def test_a_capped_command_advises_resuming_and_not_paying_anew(
    cli, matrix_file, tmp_path, tmp_path_factory, monkeypatch
):
    whole = Device(tmp_path_factory.mktemp("whole"), 1e6, per_task=100)
    qdca.factor(X, 4, whole, seed=1)
    monkeypatch.setenv("QDCA_HOME", str(tmp_path / "home"))
    capped = Device(tmp_path, whole.billed - 0.01, per_task=100)
    monkeypatch.setattr("qdca_core.backends.registry.load_backend", lambda spec: capped)
    done = cli("factor", matrix_file, "--rank", 4, "--seed", 1)
    assert done.status == 1
    assert "a higher max_cost resumes it" in done.err
