"""`qiskit:ibm_*`, against a mock of the service."""

import numpy as np
import pytest
from qiskit_ibm_runtime import SamplerV2
from qiskit_ibm_runtime.accounts import AccountNotFoundError

import qdca_core as qdca
from qdca_core import ir
from qdca_core.backends import jobs
from qdca_core.execution import SampleRequest, open_run
from qdca_core.execution.journal.history import list_runs

X = np.array([[3.0, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 2]])
DIRECTIONS = [[1, 0, 0], [0, 1, 1]]
SPEC = "qiskit:ibm_manila?max_cost=30"

pytestmark = pytest.mark.usefixtures("cloud")


def project(spec=SPEC, shots=2000):
    samples = qdca.project(X, DIRECTIONS, backend=spec, shots=shots, mitigate="none")
    expected = (
        shots * (X @ np.transpose(DIRECTIONS)).T ** 2 / np.linalg.norm(X, 2) ** 2 / [[1], [2]]
    )
    assert np.all(np.abs(samples.counts - expected) <= 5 * np.sqrt(expected))
    return samples


def test_a_batch_is_one_tagged_job_whose_time_limit_is_what_it_counts_as(cloud):
    assert project().job_ids == ("job0",)
    [job], [run] = cloud.jobs.values(), list_runs()
    assert run.jobs[0].token in job["tags"]
    assert (job["seconds"], run.cost_usd) == (7, pytest.approx(7 * 96 / 60))


def test_a_job_counts_at_its_usage_once_ibm_reports_it(cloud):
    step = ir.DivideStep(ir.Spectrum.of(X), None)
    request, rng = SampleRequest(step, DIRECTIONS, 2000), np.random.default_rng(0)
    with open_run(qdca.load_backend(SPEC), dict, 0) as runner:
        runner.sample([request], rng)
        assert runner.price_usd == pytest.approx(7 * 96 / 60)
        cloud.reports_usage = True
        for _ in range(3):  # at their limits, four jobs would pass the cap
            runner.sample([request], rng)
    assert [runner.price_usd, list_runs()[0].cost_usd] == pytest.approx([cloud.billed] * 2)


@pytest.mark.parametrize("options", ["", "?max_cost=11"])
def test_time_is_not_used_unasked(cloud, options):
    with pytest.raises(jobs.SpendingCapError, match=r"\$11\.20"):
        project(f"qiskit:ibm_manila{options}")
    assert cloud.jobs == {}


def test_the_time_limit_follows_the_live_repetition_delay(cloud):
    cloud.rep_delay = 0.004
    project("qiskit:ibm_manila?max_cost=99")
    [job], [run] = cloud.jobs.values(), list_runs()
    assert (job["seconds"], run.cost_usd) == (37, pytest.approx(37 * 96 / 60))


def test_the_time_limit_follows_the_length_of_the_circuit():
    layers = [ir.CX(0, 1), ir.RY(0, 1), ir.CX(1, 2), ir.RY(1, 2)] * 1000
    long = ir.Batch.single(ir.Circuit.measuring_all(3, *layers), 10_000)
    device = qdca.load_backend(f"{SPEC}&min_fidelity=0")
    [task] = device.plan(long, 0)
    needed = 2 + 10_000 * (250e-6 + device.lower(long.body).estimate_duration(device.chip.target))
    assert needed > 11  # more than a short circuit's limit
    assert 2 * needed <= task.cost_usd * 60 / 96 <= 2 * needed + 1


def test_estimates_and_fakes_give_the_price_of_a_slow_device():
    slow, usual, fake = map(qdca.load_backend, ["qiskit:ibm_miami", SPEC, "qiskit:fake_miami"])
    assert slow.tariff.cost_per_shot == pytest.approx(usual.tariff.cost_per_shot * 4.1 / 0.35)
    assert (fake.tariff, fake.capabilities.paid) == (slow.tariff, False)


def test_the_forecast_and_the_fakes_price_are_the_bill(cloud):
    project()
    for spec in (SPEC, "qiskit:fake_manila"):
        price = qdca.load_backend(spec).tariff.quote([2000, 2000]).usd
        assert price == pytest.approx(cloud.billed, rel=0.2)


def test_circuits_with_different_bodies_share_a_job(cloud):
    bodies = [
        ir.Circuit(2, (ir.X(1),), ir.Measure((0,), (1,))),
        ir.Circuit.measuring_all(1, ir.X(0)),
    ]
    device = qdca.load_backend(SPEC)
    [task] = device.plan_batches([ir.Batch.single(body, 50) for body in bodies], 0)
    results = device.fetch(device.submit(task, "token"), task)
    assert [result.values.tolist() for result in results] == [[2], [1]]


def test_twirling_is_passed_on_and_its_extra_shots_are_timed_but_not_counted(cloud):
    cloud.rep_delay = 0.1
    samples = project("qiskit:ibm_manila?max_cost=99&twirling=true", shots=100)
    [job] = cloud.jobs.values()
    assert samples.shots.tolist() == [100, 100]
    assert job["seconds"] == 56  # twice 2 s and 0.1 s for each of 2 x 128 shots
    assert all("barrier" in operations for operations in job["circuits"])
    twirled, plain = map(qdca.load_backend, [f"{SPEC}&twirling=true", SPEC])
    assert (bool(twirled.calibration.readout_bias), bool(plain.calibration.readout_bias)) == (0, 1)


def test_dynamical_decoupling_is_passed_on(cloud):
    for options in ("", "&dynamical_decoupling=XY4"):
        project(SPEC + options)
    assert ["delay" in job["circuits"][0] for job in cloud.jobs.values()] == [False, True]


def test_options_that_change_results_make_another_run():
    options = ["", "&twirling=true", "&dynamical_decoupling=true", "&optimization_level=0"]
    identities = [qdca.load_backend(SPEC + option).identity for option in options]
    assert (identities[0], len(set(identities))) == ("qiskit:ibm_manila", 4)


def test_the_sdk_alone_makes_a_job_for_each_gateway_error(cloud):
    cloud.faults, backend = [(1, 504)] * 2, cloud.sign_in().backend("ibm_manila")
    circuit = qdca.load_backend(SPEC).lower(ir.Circuit.measuring_all(1))
    SamplerV2(backend, {"max_execution_time": 9}).run([circuit], shots=10)
    assert len(cloud.jobs) == 3


@pytest.mark.parametrize("created", [1, 0])
def test_a_lost_reply_makes_no_second_job_even_in_another_instance(cloud, created):
    cloud.faults, cloud.forbidden = [(created, 504)], {"third"}
    with pytest.raises(qdca.BackendError, match="searches for its tag"):
        project(f"{SPEC}&instance=second")
    project()
    assert len(cloud.jobs) == 1


def test_a_search_that_the_runs_own_instance_refuses_leads_to_no_submission(cloud):
    cloud.faults = [(1, 504)]
    with pytest.raises(qdca.BackendError, match="searches for its tag"):
        project()
    cloud.forbidden = {"first"}
    with pytest.raises(qdca.BackendError, match=r"search .* failed"):
        project()
    assert len(cloud.jobs) == 1


def test_duplicate_jobs_count_against_the_cap(cloud):
    cloud.faults = [(3, 200)]
    project("qiskit:ibm_manila?max_cost=99")
    assert list_runs()[0].cost_usd == pytest.approx(3 * 7 * 96 / 60)


def test_a_job_is_collected_under_another_instance(cloud):
    cloud.states, cloud.forbidden = [{"status": "Queued"}], {"third"}
    with pytest.raises(jobs.JobTimedOutError):
        project(f"{SPEC}&timeout=0&instance=second")
    job = cloud.jobs.pop("job0")
    with pytest.raises(jobs.JobError, match="account=NAME"):
        project()
    cloud.jobs["job0"] = job | {"state": {"status": "Completed"}}
    assert project().job_ids == tuple(cloud.jobs)


def test_a_refusal_or_an_outage_costs_nothing(cloud):
    cloud.faults = [(0, 403)]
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
    ("shape", "least", "says"),
    [((4, 2), 0.92, "only noise"), ((16, 16), 0.92, "only noise"), ((32, 2), 0, "6 qubits")],
)
def test_noise_or_too_many_qubits_are_refused_before_any_job(cloud, shape, least, says):
    matrix = np.random.default_rng(0).random(shape)
    with pytest.raises(qdca.InputError, match=says):
        qdca.project(matrix, matrix[0], backend=f"{SPEC}&min_fidelity={least}")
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
