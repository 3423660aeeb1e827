"""Nothing is paid for unasked, and nothing past the cap."""

import io
import multiprocessing
from contextlib import suppress

import pytest

from qdca_core.api.plugin import BackendError, InputError, JobFailedError, JobTimedOutError, Task
from qdca_core.backends.jobs import SpendingCapError
from qdca_core.execution import SharedCap, open_run
from qdca_core.execution.journal.history import list_runs
from tests.journal.service import Device, basis_batch, experiment

TWO_BATCHES = ((1, 2), (3, 4, 5))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def typing(monkeypatch):
    def attach(keys):
        monkeypatch.setattr("sys.stdin", Terminal(keys))
        monkeypatch.setattr("sys.stderr", screen := Terminal())
        return screen

    return attach


def test_without_a_terminal_the_refusal_shows_the_cost(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("yes\n"))  # as from `yes | qdca factor`
    device = Device(tmp_path)
    with pytest.raises(SpendingCapError, match=r"3 circuits \(300 shots\).*\$3\.00.*max_cost"):
        experiment(device)
    with pytest.raises(SpendingCapError):
        device.run(basis_batch(1), 0)
    assert device.jobs == []


@pytest.mark.parametrize(
    ("keys", "jobs", "prompts"),
    [
        ("y\nYES\n", 5, 2),
        ("$5\n", 5, 1),
        ("y\nn\n", 2, 2),
        ("4.99\n\n", 2, 2),
        ("1.5\n", 0, 1),
        ("\n", 0, 1),
        ("", 0, 1),
        ("inf\n", 0, 1),
        ("nan\n", 0, 1),
    ],
)
def test_a_prompt_allows_only_what_was_agreed(tmp_path, typing, keys, jobs, prompts):
    screen, device = typing(keys), Device(tmp_path)
    with suppress(SpendingCapError):
        experiment(device, batches=TWO_BATCHES)
    assert "would cost $2.00" in screen.getvalue()
    assert (len(device.jobs), screen.getvalue().count("Send?")) == (jobs, prompts)


def test_a_cap_is_never_overruled_at_the_terminal(tmp_path, typing):
    screen = typing("y\n")
    with pytest.raises(SpendingCapError):
        experiment(Device(tmp_path, 0))
    assert screen.getvalue() == ""


def test_a_batch_is_checked_whole_and_a_higher_cap_resumes_the_run(tmp_path):
    for _ in range(2):  # a rerun does not get the cap anew
        with pytest.raises(SpendingCapError, match=r"\$3\.00 on top of \$2\.00.* 5\.00 or more"):
            experiment(Device(tmp_path, 4.99), batches=TWO_BATCHES)
        assert len(Device(tmp_path).jobs) == 2
    device = Device(tmp_path, 5)
    assert experiment(device, batches=TWO_BATCHES)[1] == [1, 2, 3, 4, 5]
    assert device.billed == pytest.approx(5)


def test_a_run_stays_open_when_its_caller_settles_for_less(tmp_path):
    with open_run(Device(tmp_path, 2), lambda: {"what": "experiment"}, None) as run:
        run.run([basis_batch(1, 2)], 0)
        with suppress(SpendingCapError):
            run.run([basis_batch(3, 4, 5)], 0)
        assert run.spent_usd == pytest.approx(2)
    device = Device(tmp_path, 5)
    assert experiment(device, batches=TWO_BATCHES)[0] == run.seed
    assert len(device.jobs) == 5


def test_a_failed_job_stays_spent_and_paid_jobs_are_collected_past_the_cap(tmp_path):
    device = Device(tmp_path, 3, fetch=[JobFailedError("fault"), JobTimedOutError("queued")])
    with pytest.raises(JobFailedError, match=r"(?s)failed: fault.*timed out"):
        experiment(device)
    with pytest.raises(SpendingCapError):
        experiment(device)
    assert [job.state for job in list_runs()[0].jobs] == ["failed", "done", "done"]


def test_direct_calls_are_journalled_and_share_the_cap(tmp_path):
    device = Device(tmp_path, 2)
    outcomes = [device.run(basis_batch(state), 0)[0].values.item() for state in (1, 2, 1)]
    with pytest.raises(SpendingCapError):
        device.run(basis_batch(3), 0)
    assert (outcomes, len(device.jobs)) == ([1, 2, 1], 2)


def test_a_shared_cap_spans_runs_and_survives_resumption(tmp_path):
    device = Device(tmp_path)

    def comparison(cap):
        shared = SharedCap("comparison", cap)
        return [experiment(device, seed, shared_cap=shared) for seed in (1, 2, 3)]

    for _ in range(2):
        with pytest.raises(SpendingCapError, match="shared"):
            comparison(8)
        assert len(device.jobs) == 6
    assert (len(comparison(9)), len(device.jobs)) == (3, 9)
    with pytest.raises(SpendingCapError, match=r"max_cost of \$2"):
        experiment(Device(tmp_path, 2), 4, shared_cap=SharedCap("another", 100))


def test_processes_that_race_for_a_shared_cap_stay_within_it(tmp_path):
    fork = multiprocessing.get_context("fork")
    all_approved = fork.Barrier(3)

    def cell(seed):
        device = Device(tmp_path, before_submit=[lambda: all_approved.wait(30)])
        with suppress(SpendingCapError):
            experiment(device, seed, shared_cap=SharedCap("comparison", 7))

    workers = [fork.Process(target=cell, args=(seed,)) for seed in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert ([worker.exitcode for worker in workers], len(Device(tmp_path).jobs)) == ([0] * 3, 7)


@pytest.mark.parametrize("cap", [float("nan"), float("inf"), -1, "5"])
def test_a_cap_must_be_an_amount(tmp_path, cap):
    with pytest.raises(InputError, match="number of US dollars"):
        experiment(Device(tmp_path, cap))


@pytest.mark.parametrize(
    "tasks",
    [[Task((0, 1, 2), None, float("nan"))], [Task((0, 1), None)], [Task((0, 1, 2, 2), None)]],
)
def test_a_faulty_plan_sends_nothing(tmp_path, tasks):
    device = Device(tmp_path, 10)
    device.plan = lambda batch, seed: tasks
    with pytest.raises(BackendError, match="plan"):
        experiment(device)
    assert list_runs() == []
