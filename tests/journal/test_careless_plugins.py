"""The cap and the journal hold, whatever a plugin leaves out."""

import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import qdca_core as qdca
from qdca_conformance import run_suite
from qdca_core.api.plugin import Capabilities, JobTimedOutError, SubmissionRejectedError
from tests.compare.doubles import Honest
from tests.journal.service import Device, experiment


class Forgetful(Device):
    """Leaves the cost out of its tasks."""

    def plan(self, batch, seed):
        return [replace(task, cost_usd=0) for task in super().plan(batch, seed)]


class Nameless(Device):
    device_id = ""


class Resending(Device):
    """Its SDK sends each request twice, and reports the second answer."""

    may_duplicate = True

    def submit(self, task, token):
        super().submit(task, token)
        return super().submit(task, token)

    def find(self, token, since):
        return [job["handle"] for job in self.jobs if job["token"] == token]


def project(device, seed=1):
    return qdca.project(np.eye(4), np.eye(4)[:3], device, shots=100, seed=seed)


def test_a_task_without_a_cost_is_charged_the_declared_price(tmp_path):
    with pytest.raises(qdca.SpendingCapError, match=r"\$3\.00"):
        project(Forgetful(tmp_path, 2.5))
    assert Device(tmp_path).jobs == []


def test_a_paid_backend_without_jobs_is_refused():
    backend = Honest(cost_per_shot=0.01)
    with pytest.raises(qdca.InputError, match="no cap could hold it"):
        project(backend)
    assert not backend.batches


def test_the_suite_keeps_to_the_cap_and_fails_an_understated_price(tmp_path):
    with pytest.raises(qdca.SpendingCapError):
        run_suite(Forgetful(tmp_path, 0.01), only=["gates.x"])
    assert Device(tmp_path).jobs == []
    only = ["contract.capabilities", "gates.x"]
    assert run_suite(Device(tmp_path, 99), only=only).passed
    [failed] = run_suite(Forgetful(tmp_path, 99), only=only).failures
    assert "understates" in failed.failure.likely_cause


def test_the_suite_fails_a_paid_backend_that_declares_no_price(tmp_path):
    device, paid = Device(tmp_path, 99), Device(tmp_path)
    device.capabilities, device.plan = Capabilities(), paid.plan
    [failed] = run_suite(device, only=["contract.capabilities"]).failures
    assert "cost_per_task" in failed.failure.likely_cause


def test_an_unnamed_object_never_gets_the_results_of_another(tmp_path):
    first = Nameless(tmp_path, 9)
    assert project(first).job_ids == project(first).job_ids
    for other in (Nameless(tmp_path, 9), copy.copy(first)):
        with pytest.raises(qdca.InputError, match="set `device_id"):
            project(other)
    assert len(first.jobs) == 3
    other.device_id = "B"
    assert not set(project(other).job_ids) & set(project(first).job_ids)


def test_the_refusal_gives_the_name_that_resumes_the_run(tmp_path):
    with pytest.raises(JobTimedOutError):
        project(Nameless(tmp_path, 9, fetch=[JobTimedOutError("queued")]), seed=None)
    again = Nameless(tmp_path, 9)
    with pytest.raises(qdca.InputError) as refused:
        project(again, seed=None)
    again.device_id = str(refused.value).split("'")[1]
    assert (project(again, seed=None).circuits, len(again.jobs)) == (3, 3)


def test_free_unnamed_objects_each_have_their_own_run(tmp_path):
    with pytest.raises(JobTimedOutError):
        project(Nameless(tmp_path, price=0, fetch=[JobTimedOutError("queued")]))
    project(Nameless(tmp_path, price=0))
    assert len(Device(tmp_path).jobs) == 6


def test_duplicates_count_against_the_cap(tmp_path, caplog, cli):
    device = Resending(tmp_path, 4)
    with pytest.raises(qdca.SpendingCapError):
        experiment(device)
    assert (device.billed, caplog.text.count("as a duplicate")) == (pytest.approx(4), 2)
    assert experiment(Resending(tmp_path, 6))[1] == [1, 2, 3]
    assert "jobs 6  $6.00" in cli("jobs").out


def test_a_job_made_by_an_earlier_try_of_a_refused_request_is_used(tmp_path, cli):
    device = Resending(tmp_path, 1, before_submit=[None, SubmissionRejectedError("quota")])
    assert experiment(device, batches=[(5,)])[1] == [5]
    assert "jobs 1  $1.00" in cli("jobs").out


def test_a_new_run_mentions_an_unfinished_paid_one(tmp_path, caplog):
    with pytest.raises(JobTimedOutError):
        project(Device(tmp_path, 9, fetch=[JobTimedOutError("queued")]))
    project(Device(tmp_path, 9), seed=2)
    assert "Run 1 on Device, which has cost $3.00, is still unfinished" in caplog.text


def test_a_direct_call_is_capped_with_nothing_else_imported():
    program = """
from qdca_core.backends.jobs import JobBackend, Task
from qdca_core.ir import Batch, Circuit
class Paid(JobBackend):
    max_cost = 1
    lower = submit = find = fetch = None
    def plan(self, batch, seed):
        return [Task((0,), None, 2.0)]
Paid().run(Batch.single(Circuit.measuring_all(1), 10), 0)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "SpendingCapError" in done.stderr


@pytest.mark.parametrize("method", ["connect", "plan"])
def test_an_sdks_own_error_before_sending_is_reported_as_the_backends(method, tmp_path):
    def fail(*arguments):
        raise RuntimeError("the token has expired")

    device = Device(tmp_path, 9)
    setattr(device, method, fail)
    with pytest.raises(qdca.BackendError, match="failed: RuntimeError: the token has expired"):
        project(device)
    assert device.jobs == []
