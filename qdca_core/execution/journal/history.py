"""Looking at the journal, and the two decisions that only the user can take."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from qdca_core.errors import InputError
from qdca_core.execution.journal.store import Journal, State, journal_path


@dataclass(frozen=True)
class JobRecord:
    token: str
    handle: str
    state: str
    circuits: int
    cost_usd: float


@dataclass(frozen=True)
class RunRecord:
    id: int
    backend: str
    seed: int
    started: str
    status: str
    cost_usd: float
    jobs: list[JobRecord]


def list_runs(only: int | None = None) -> list[RunRecord]:
    """Every run that sent a job, oldest first; or `only` that one."""
    records = []
    if journal_path().exists():
        with closing(Journal(journal_path())) as journal:
            records = [_record(journal, run) for run in journal.runs() if only in (None, run["id"])]
    if only is not None and not records:
        raise InputError(f"{journal_path()} has no run {only}; `qdca jobs` lists the runs")
    return records


def abandon(run: int) -> None:
    """Never resume `run`, so that its command starts afresh. Nothing is deleted or cancelled."""
    with _idle(run) as journal:
        journal.set_status(run, "abandoned")


def discard_malformed(run: int) -> None:
    """Stop reading the run's malformed results, so that a rerun pays for new jobs."""
    with _idle(run) as journal:
        jobs = [job for job in journal.jobs(run) if job.state == State.MALFORMED]
        if not jobs:
            raise InputError(f"run {run} has no malformed result")
        for job in jobs:
            journal.advance(job, State.DISCARDED)


@contextmanager
def _idle(run: int) -> Iterator[Journal]:
    list_runs(run)  # raises if there is none

    def refuse() -> None:
        raise InputError(f"a process is working on run {run}; stop it first")

    with closing(Journal(journal_path())) as journal, journal.working_on(run, when_busy=refuse):
        yield journal


def _record(journal: Journal, run: dict[str, Any]) -> RunRecord:
    started = datetime.fromtimestamp(int(run["started"]), UTC).isoformat()
    jobs = [
        JobRecord(job.token, job.handle, job.state, len(job.task.positions), job.task.cost_usd)
        for job in journal.jobs(run["id"])
    ]
    spent = journal.spent(run["id"])
    return RunRecord(
        run["id"], run["backend"], int(run["seed"]), started, run["status"], spent, jobs
    )
