"""The journal's file, and `qdca jobs`."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from qdca_core.api.plugin import BackendError, MalformedResultError, Outcomes
from qdca_core.backends.registry import load_backend
from qdca_core.execution import open_run
from qdca_core.execution.journal.store import journal_path
from tests.journal.service import Device, basis_batch, experiment


def test_by_default_it_is_private_and_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("QDCA_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    experiment(Device(tmp_path, 3))
    assert (tmp_path / ".qdca/journal.sqlite3").is_file()
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.glob(".qdca/**/*"))


def test_simulators_leave_no_file(cli):
    with open_run(load_backend("numpy"), dict, None) as run:
        run.run([basis_batch(1)], 0)
    assert "No job" in cli("jobs").out
    assert not journal_path().exists()


def test_a_later_format_is_refused(tmp_path):
    with closing(sqlite3.connect(journal_path())) as file:
        file.execute("PRAGMA user_version = 2")
    with pytest.raises(BackendError, match="format version 2"):
        experiment(Device(tmp_path, 3))


def test_a_damaged_file_is_left_alone_and_nothing_is_sent(tmp_path):
    journal_path().write_text("not a database" * 99)
    device = Device(tmp_path, 3)
    with pytest.raises(BackendError, match=r"journal\.sqlite3 cannot be used"):
        experiment(device)
    assert (device.jobs, journal_path().read_text()) == ([], "not a database" * 99)


def test_probabilities_are_stored_unrounded(tmp_path):
    thirds = Outcomes(np.array([0, 1, 7]), np.array([100 / 3, 199 / 3, 1 / 3]))
    device = Device(tmp_path, 1, fetch=[lambda _: [thirds]])
    for _ in range(2):
        [result] = device.run(basis_batch(1), 0)
        assert result.counts.tolist() == thirds.counts.tolist()
        assert result.job_id == device.jobs[0]["handle"]


def test_jobs_lists_seeds_spending_and_handles(tmp_path, cli):
    device = Device(tmp_path, 3)
    seed, _ = experiment(device)
    assert f"seed {seed}  jobs 3  $3.00" in cli("jobs").out
    assert all(job["handle"] in cli("jobs", 1).out for job in device.jobs)
    [run] = json.loads(cli("jobs", "--json").out)["runs"]
    assert (run["seed"], run["status"], run["jobs"][0]["state"]) == (seed, "finished", "done")
    for wrong in ([2], ["--abandon"], [1, "--discard-malformed"]):
        assert cli("jobs", *wrong).status == 2


def test_a_result_that_stays_malformed_is_replaced_only_on_request(tmp_path, cli):
    device = Device(tmp_path, 4, fetch=[None, None, *[MalformedResultError("cut short")] * 2])
    for _ in range(2):
        with pytest.raises(MalformedResultError, match="qdca jobs 1 --discard-malformed"):
            experiment(device)
    assert len(device.jobs) == 3
    assert cli("jobs", 1, "--discard-malformed").status == 0
    assert (experiment(device)[1], len(device.jobs)) == ([1, 2, 3], 4)


def test_a_run_at_work_cannot_be_abandoned(tmp_path, cli):
    with open_run(Device(tmp_path, 1), dict, None) as run:
        run.run([basis_batch(1)], 0)
        assert "stop it first" in cli("jobs", 1, "--abandon").err
