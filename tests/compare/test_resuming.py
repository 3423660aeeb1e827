"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from qdca_core.compare import compare
from qdca_core.compare.executors import LocalProcesses
from qdca_core.errors import BackendError
from tests.compare.doubles import BASELINES, counts_of

pytestmark = pytest.mark.usefixtures("no_report")
PLAN = {
    "sizes": [4, 8],
    "seeds": list(range(10)),
    "directions": 2,
    "shots": 200,
    "whole_job": False,
}
CELLS = 20 * BASELINES

# Halves the file that is being written, as a full stop in mid-write would leave it, and dies.
DIES_WHILE_WRITING = f"""
import itertools, os, signal, sys
import psutil
from qdca_core.compare import compare

def fsync(file, writes=itertools.count()):
    if next(writes) == 6:
        print(*(child.pid for child in psutil.Process().children()), flush=True)
        os.ftruncate(file, os.fstat(file).st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)

os.fsync = fsync
compare([], sys.argv[1], **eval(sys.argv[2]), **{PLAN!r})
"""


@pytest.fixture(scope="module")
def undisturbed():
    return counts_of(compare([], **PLAN))


def stored(out):
    return {path: path.read_bytes() for path in out.glob("records/*.json")}


def die_while_writing(out, **where):
    """Returns the ids of the processes that the run had started."""
    command = [sys.executable, "-c", DIES_WHILE_WRITING, out, repr(where)]
    died = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert died.returncode == -signal.SIGKILL, died.stderr
    assert len(list(out.glob("records/.*.partial"))) == 1
    return [int(pid) for pid in died.stdout.split()]


def resume(out, undisturbed, on_record=lambda: None, **where):
    before, ran = stored(out), []
    assert len(before) == 5

    def progress(done, total, record):
        if record:
            ran.append(record.key)
            on_record()

    assert counts_of(compare([], out, progress=progress, **where, **PLAN)) == undisturbed
    assert len(ran) == len(set(ran)) == CELLS - 5
    assert before.items() <= stored(out).items()
    assert len(stored(out)) == CELLS


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_a_run_killed_in_a_write_resumes(tmp_path, undisturbed):
    die_while_writing(tmp_path)
    resume(tmp_path, undisturbed)


def test_local_processes_give_the_same_counts_and_end_with_their_parent(tmp_path, undisturbed):
    children = die_while_writing(tmp_path, jobs=2)
    assert len(children) >= 2
    resume(tmp_path, undisturbed, jobs=2)
    assert all(map(has_ended, children))


def test_a_crashed_process_takes_only_its_own_task():
    with LocalProcesses(1) as processes:
        crash, after = processes.submit(os._exit, 1), processes.submit(abs, -2)
        assert isinstance(crash.exception(), BackendError)
        assert after.result() == 2


def test_leaving_does_not_wait_for_running_tasks():
    with LocalProcesses(1) as processes:
        processes.submit(abs, 0).result()
        sleeping = processes.submit(time.sleep, 3600)
    assert sleeping.done()


def test_a_damaged_record_is_named_and_run_again(tmp_path, caplog):
    first = compare([], tmp_path, sizes=4, directions=2)
    path, content = stored(tmp_path).popitem()
    path.write_bytes(content[:100])
    assert counts_of(compare([], tmp_path, sizes=4, directions=2)) == counts_of(first)
    assert f"{path} is damaged" in caplog.text


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two worker processes, all on loopback."""
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command += ["--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_run_survives_its_own_death_and_a_workers(tmp_path, undisturbed, cluster):
    address, (victim, survivor) = cluster
    die_while_writing(tmp_path / "out", scheduler=address)
    victim.send_signal(signal.SIGSTOP)  # so that it dies holding cells that it was given
    resume(tmp_path / "out", undisturbed, victim.kill, scheduler=address)
    assert victim.wait() == -signal.SIGKILL
    assert survivor.poll() is None
