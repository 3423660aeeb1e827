"""`qiskit:ibm_*`, against a mock of the service."""

import numpy as np
import pytest
from qiskit_ibm_runtime.accounts import AccountNotFoundError
from qiskit_ibm_runtime.api.exceptions import RequestsApiError

import qdca_core as qdca
from qdca_core.backends import jobs
from qdca_core.execution.journal.history import list_runs
from tests.ibm.service import Cloud

X = np.array([[3.0, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 2]])
DIRECTIONS = [[1, 0, 0], [0, 1, 1]]
SPEC = "qiskit:ibm_manila?max_cost=30"


@pytest.fixture(autouse=True)
def cloud(monkeypatch):
    cloud = Cloud()
    monkeypatch.setattr("qdca_qiskit.ibm.runtime.QiskitRuntimeService", cloud.sign_in)
    return cloud


def project(spec=SPEC):
    samples = qdca.project(X, DIRECTIONS, backend=spec, shots=2000)
    expected = 2000 * (X @ np.transpose(DIRECTIONS)).T ** 2 / np.linalg.norm(X, 2) ** 2 / [[1], [2]]
    assert np.all(np.abs(samples.counts - expected) <= 5 * np.sqrt(expected))
    return samples


def test_a_batch_is_one_tagged_job_whose_time_limit_is_what_it_counts_as(cloud):
    assert project().job_ids == ("job0",)
    [job], [run] = cloud.jobs.values(), list_runs()
    assert run.jobs[0].token in job["tags"]
    assert (job["seconds"], run.cost_usd) == (7, pytest.approx(7 * 96 / 60))


@pytest.mark.parametrize("options", ["", "?max_cost=11"])
def test_time_is_not_used_unasked(cloud, options):
    with pytest.raises(jobs.SpendingCapError, match=r"\$11\.20"):
        project(f"qiskit:ibm_manila{options}")
    assert cloud.jobs == {}


@pytest.mark.parametrize("created", [True, False])
def test_a_lost_reply_makes_no_second_job_even_in_another_instance(cloud, created):
    cloud.faults = [(created, RequestsApiError("gateway", 504))]
    with pytest.raises(qdca.BackendError, match="searches for its tag"):
        project(f"{SPEC}&instance=second")
    device = qdca.load_backend(SPEC)
    device.find_delay = 0
    project(device)
    assert len(cloud.jobs) == 1


def test_a_refusal_or_an_outage_costs_nothing(cloud):
    cloud.faults = [(False, RequestsApiError("no time left", 403))]
    with pytest.raises(jobs.SubmissionRejectedError, match="no time left"):
        project()
    cloud.operational = False
    with pytest.raises(jobs.SubmissionRejectedError, match="maintenance"):
        project()
    assert (cloud.jobs, list_runs()[0].cost_usd) == ({}, 0)


@pytest.mark.parametrize(
    ("state", "error", "sent"),
    [
        ({"status": "Failed", "reason": "fault"}, jobs.JobFailedError, 2),
        (
            {"status": "Cancelled", "reason": "slow", "reason_code": 1305},
            jobs.JobFailedError,
            2,
        ),
        ({"status": "Cancelled"}, jobs.JobCancelledError, 2),
        ({"status": "Queued"}, jobs.JobTimedOutError, 1),
    ],
)
def test_endings_are_told_apart(cloud, state, error, sent):
    cloud.states = [state]
    with pytest.raises(error, match="job0"):
        project(f"{SPEC}&timeout=0")
    cloud.jobs["job0"]["state"] = {"status": "Completed"}
    project()
    assert len(cloud.jobs) == sent


@pytest.mark.parametrize("damaged", ["", "{", '{"schema_version": "v2.0"}'])
def test_a_malformed_result_is_read_again_even_during_an_outage(cloud, damaged):
    cloud.states = [{"status": "Running"}]
    with pytest.raises(jobs.JobTimedOutError):
        project(f"{SPEC}&timeout=0")
    whole = {**cloud.jobs["job0"], "state": {"status": "Completed"}}
    cloud.jobs["job0"], cloud.operational = {**whole, "result": damaged}, False
    with pytest.raises(jobs.MalformedResultError, match="job0"):
        project()
    cloud.jobs["job0"] = whole
    project()
    assert len(cloud.jobs) == 1


@pytest.mark.parametrize(
    ("shape", "says"), [((4, 2), "return noise"), ((16, 16), "return noise"), ((32, 2), "6 qubits")]
)
def test_noise_or_too_many_qubits_are_refused_before_any_job(cloud, shape, says):
    matrix = np.random.default_rng(0).random(shape)
    with pytest.raises(qdca.InputError, match=says):
        qdca.project(matrix, matrix[0], backend=f"{SPEC}&min_fidelity=0.92")
    assert cloud.jobs == {}


def test_an_unknown_device_is_named():
    with pytest.raises(qdca.BackendError, match="cannot use ibm_nowhere"):
        project("qiskit:ibm_nowhere?max_cost=30")


def test_a_missing_account_says_how_to_save_one(monkeypatch):
    def no_account(**choices):
        raise AccountNotFoundError("Unable to find account")

    monkeypatch.setattr("qdca_qiskit.ibm.runtime.QiskitRuntimeService", no_account)
    with pytest.raises(qdca.BackendError, match="save_account"):
        project()
