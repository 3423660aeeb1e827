"""Whatever goes wrong, the rerun finishes, keeps every result and sends no job twice."""

import multiprocessing
import os
import time

import numpy as np
import pytest

from qdca_core.backends.jobs import (
    JobCancelledError,
    JobError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    Outcomes,
    SubmissionRejectedError,
)
from qdca_core.errors import BackendError
from qdca_core.execution.journal.history import list_runs
from tests.journal.service import Device, experiment

TWO_BATCHES = ((1, 2), (3, 4))
fork = multiprocessing.get_context("fork")


def die(*_):
    os._exit(9)


def in_a_process(work):
    process = fork.Process(target=work)
    process.start()
    return process


def exit_code(process):
    process.join(30)
    return process.exitcode


@pytest.mark.parametrize("event", ["before_submit", "after_submit", "fetch"])
@pytest.mark.parametrize("job", range(4))
def test_a_killed_client_is_resumed_within_the_same_cap(tmp_path, event, job):
    doomed = Device(tmp_path, 4, **{event: [None] * job + [die]})
    assert exit_code(in_a_process(lambda: experiment(doomed, batches=TWO_BATCHES))) == 9
    [unfinished] = list_runs()

    device = Device(tmp_path, 4)
    assert experiment(device, batches=TWO_BATCHES) == (unfinished.seed, [1, 2, 3, 4])
    assert len(device.jobs) == 4
    assert [(run.status, run.cost_usd) for run in list_runs()] == [("finished", pytest.approx(4))]


def test_death_before_the_output_is_delivered_costs_nothing(tmp_path):
    device = Device(tmp_path, 3)
    assert exit_code(in_a_process(lambda: experiment(device, then=die))) == 9
    unreachable = [OSError("offline")]
    _, outcomes = experiment(Device(tmp_path, plan=unreachable, fetch=unreachable))
    assert (outcomes, len(device.jobs)) == ([1, 2, 3], 3)
    assert [run.status for run in list_runs()] == ["finished"]


def test_two_processes_with_one_command_share_its_jobs(tmp_path, caplog):
    sending = fork.Event()
    slow = Device(tmp_path, 9, before_submit=[lambda: sending.set() or time.sleep(0.5)])
    first = in_a_process(lambda: experiment(slow))
    assert sending.wait(30)
    assert experiment(Device(tmp_path, 9))[1] == [1, 2, 3]
    assert (exit_code(first), len(slow.jobs)) == (0, 3)


@pytest.mark.parametrize(
    ("error", "says", "jobs"),
    [
        (JobFailedError("laser fault"), "failed: laser fault. .*sends a new job", 4),
        (JobCancelledError("by its owner"), "was cancelled.*sends a new job", 4),
        (JobTimedOutError("waited 5 s"), "timed out.*does not send it again", 3),
        (MalformedResultError("mixed widths"), "malformed.*does not send it again", 3),
        (ConnectionError("reset"), "could not be fetched.*fetches the same job", 3),
    ],
)
def test_endings_are_told_apart_and_only_dead_jobs_are_replaced(tmp_path, error, says, jobs):
    device = Device(tmp_path, 10, fetch=[None, error])
    with pytest.raises(JobError, match=says) as raised:
        experiment(device)
    assert type(raised.value) is (type(error) if isinstance(error, JobError) else JobError)
    assert (tmp_path / raised.value.handle).exists()
    assert raised.value.handle in str(raised.value)
    assert len(device.jobs) == 3

    assert experiment(device)[1] == [1, 2, 3]
    assert len({job["token"] for job in device.jobs}) == len(device.jobs) == jobs


def test_a_failed_job_does_not_hold_up_the_others(tmp_path):
    with pytest.raises(JobFailedError):
        experiment(Device(tmp_path, 10, fetch=[JobFailedError("fault")]))
    assert [job.state for job in list_runs()[0].jobs] == ["failed", "done", "done"]


def test_the_good_circuits_of_a_failed_job_are_kept(tmp_path):
    def lose_the_second(outcomes):
        raise JobFailedError("fault", partial={0: outcomes[0], 2: outcomes[2]})

    device = Device(tmp_path, 10, per_task=3, fetch=[lose_the_second])
    with pytest.raises(JobFailedError):
        experiment(device)
    assert experiment(device)[1] == [1, 2, 3]
    assert sorted(len(job["results"]) for job in device.jobs) == [1, 3]


@pytest.mark.parametrize(
    "results",
    [
        [([1], [100]), ([1], [100])],
        [([8], [100])],
        [([-1], [100])],
        [([1.0], [100])],
        [([1, 2], [100])],
        [([1], [101])],
        [([1], [0])],
        [([1, 2], [110, -10])],
        [([1], [np.nan])],
    ],
)
def test_an_impossible_result_is_not_stored(tmp_path, results):
    wrong = [Outcomes(np.array(values), np.array(counts)) for values, counts in results]
    device = Device(tmp_path, 3, fetch=[lambda _: wrong])
    with pytest.raises(MalformedResultError):
        experiment(device)
    assert experiment(device)[1] == [1, 2, 3]


def test_a_refused_job_costs_nothing_and_the_accepted_ones_are_kept(tmp_path):
    device = Device(tmp_path, 3, before_submit=[None, SubmissionRejectedError("throttled")])
    with pytest.raises(SubmissionRejectedError, match=r"throttled.*only the rest"):
        experiment(device)
    assert list_runs()[0].cost_usd == pytest.approx(1)
    assert (experiment(device)[1], len(device.jobs)) == ([1, 2, 3], 3)


def test_an_unacknowledged_job_counts_until_it_is_proven_absent(tmp_path):
    device = Device(tmp_path, 3, before_submit=[OSError("500")], find=[OSError("503")])
    with pytest.raises(BackendError, match="searches for its tag"):
        experiment(device)
    with pytest.raises(BackendError, match="nothing was sent"):
        experiment(device)
    [run] = list_runs()
    assert (run.cost_usd, device.jobs) == (pytest.approx(1), [])

    assert experiment(device)[1] == [1, 2, 3]
    assert run.jobs[0].token in {job["token"] for job in device.jobs}


def test_a_job_that_is_slow_to_appear_is_not_sent_again(tmp_path, caplog):
    device = Device(tmp_path, 10, after_submit=[OSError("no reply")])
    with pytest.raises(BackendError):
        experiment(device)
    [job] = tmp_path.glob("job-*")
    hidden = job.rename(tmp_path / "on-its-way")
    device.find_delay, device.faults = 1, {"find": [None, lambda: hidden.rename(job)]}
    assert (experiment(device)[1], len(device.jobs)) == ([1, 2, 3], 3)
    assert "unacknowledged job was created" in caplog.text


def test_a_free_job_that_died_with_its_process_is_replaced_at_once(tmp_path):
    device = Device(tmp_path, price=0, fetch=[KeyboardInterrupt(), JobFailedError("gone")])
    with pytest.raises(KeyboardInterrupt):
        experiment(device)
    assert experiment(device)[1] == [1, 2, 3]
