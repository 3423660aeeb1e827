"""The journal's file. Every write is on disk before the call returns."""

import json
import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from qdca_core.backends.contract import Outcomes
from qdca_core.backends.jobs import Task
from qdca_core.errors import BackendError
from qdca_core.execution.journal.fingerprint import Fingerprint

VERSION = 1
_BUSY_SECONDS = 60
_SCHEMA = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY, backend TEXT NOT NULL, digest TEXT NOT NULL, sketch TEXT NOT NULL,
        seed TEXT NOT NULL, drawn INTEGER NOT NULL, started REAL NOT NULL,
        status TEXT NOT NULL DEFAULT 'open')""",
    """CREATE TABLE batches (
        run INTEGER NOT NULL, number INTEGER NOT NULL, summary TEXT NOT NULL,
        PRIMARY KEY (run, number))""",
    """CREATE TABLE jobs (
        token TEXT PRIMARY KEY, run INTEGER NOT NULL, batch INTEGER NOT NULL,
        positions TEXT NOT NULL, memo TEXT NOT NULL, cost_usd REAL NOT NULL, shared_cap TEXT,
        sent REAL NOT NULL, state TEXT NOT NULL, handle TEXT)""",
    """CREATE TABLE results (
        run INTEGER NOT NULL, batch INTEGER NOT NULL, position INTEGER NOT NULL,
        outcomes TEXT NOT NULL, counts TEXT NOT NULL, job_id TEXT NOT NULL,
        PRIMARY KEY (run, batch, position))""",
    "CREATE INDEX runs_by_digest ON runs (digest)",
    "CREATE INDEX jobs_by_run ON jobs (run, batch)",
    "CREATE INDEX jobs_by_cap ON jobs (shared_cap)",
    f"PRAGMA user_version = {VERSION}",
)


class State(StrEnum):
    """Where a job stands. In every state but ABSENT its cost counts as spent."""

    UNACKNOWLEDGED = "unacknowledged"
    ABSENT = "absent"
    SUBMITTED = "submitted"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    MALFORMED = "malformed"
    DISCARDED = "discarded"


@dataclass
class Job:
    token: str
    run: int
    batch: int
    task: Task
    sent: float
    state: State
    handle: str


def journal_path() -> Path:
    return Path(os.environ.get("QDCA_HOME") or "~/.qdca").expanduser() / "journal.sqlite3"


class Journal:
    """Runs, their batches, the jobs sent for those, and the results."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with self._explaining():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.path.with_name("locks").mkdir(0o700, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
            self._db = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        self._db.row_factory = sqlite3.Row
        try:
            self._check_version()
        except BackendError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with every other writer shut out from the start."""
        with self._explaining(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def working_on(self, run: int, when_busy: Callable[[], None]) -> Iterator[None]:
        """Wait to be the only one on a run. The system frees the lock when its holder dies."""
        lock = FileLock(self.path.with_name("locks") / str(run), mode=0o600)
        try:
            lock.acquire(blocking=False)
        except TimeoutError:
            when_busy()
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def resumable(self, request: Fingerprint, seed: int | None) -> list[tuple[int, int]]:
        """The id and the seed of each run that can serve `request`.

        A finished run serves it only if it was paid for and is asked for by its seed.
        """
        found = []
        for run in self._query("SELECT * FROM runs WHERE digest = ?", request.digest):
            if seed is None:
                wanted = run["status"] == "open" and run["drawn"]
            else:
                wanted = int(run["seed"]) == seed and (
                    run["status"] == "open"
                    or (run["status"] == "finished" and self.spent(run["id"]) > 0)
                )
            if wanted and request.matches(json.loads(run["sketch"])):
                found.append((run["id"], int(run["seed"])))
        return found

    def start(self, backend: str, request: Fingerprint, seed: int | None) -> tuple[int, int]:
        """The id and the seed of a new run."""
        chosen = secrets.randbits(32) if seed is None else seed
        [(run,)] = self._query(
            "INSERT INTO runs (backend, digest, sketch, seed, drawn, started) "
            "VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            *(backend, request.digest, json.dumps(request.sketch), str(chosen)),
            *(seed is None, time.time()),
        )
        return run, chosen

    def set_status(self, run: int, status: str) -> None:
        self._query("UPDATE runs SET status = ? WHERE id = ?", status, run)

    def runs(self) -> list[dict[str, Any]]:
        """Every run that sent a job, oldest first."""
        rows = self._query(
            "SELECT id, backend, seed, started, status FROM runs "
            "WHERE id IN (SELECT run FROM jobs) ORDER BY id"
        )
        return [dict(row) for row in rows]

    def spent(self, run: int, from_batch: int = 0) -> float:
        return self._total("run = ? AND batch >= ?", run, from_batch)

    def spent_under(self, shared_cap: str) -> float:
        return self._total("shared_cap = ?", shared_cap)

    def job_ids_under(self, shared_cap: str) -> set[str]:
        rows = self._query(
            "SELECT job_id FROM results WHERE run IN (SELECT run FROM jobs WHERE shared_cap = ?)",
            shared_cap,
        )
        return {row["job_id"] for row in rows}

    def batch(self, run: int, number: int) -> dict[str, Any] | None:
        rows = self._query("SELECT summary FROM batches WHERE run = ? AND number = ?", run, number)
        return json.loads(rows[0]["summary"]) if rows else None

    def begin_batch(self, run: int, number: int, summary: Mapping[str, Any]) -> None:
        """Make this the run's last batch, dropping any others from `number` on."""
        with self.transaction():
            self._query("DELETE FROM batches WHERE run = ? AND number >= ?", run, number)
            self._query("DELETE FROM jobs WHERE run = ? AND batch >= ?", run, number)
            self._query("DELETE FROM results WHERE run = ? AND batch >= ?", run, number)
            self._query("INSERT INTO batches VALUES (?, ?, ?)", run, number, json.dumps(summary))

    def jobs(self, run: int, batch: int | None = None) -> list[Job]:
        rows = self._query(
            "SELECT * FROM jobs WHERE run = ? AND batch = coalesce(?, batch) ORDER BY rowid",
            *(run, batch),
        )
        return [_job(row) for row in rows]

    def intend(self, token: str, run: int, batch: int, task: Task, shared_cap: str | None) -> Job:
        """Record that `task` is about to be sent. From here on it counts as spent."""
        [row] = self._query(
            "REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL) RETURNING *",
            *(token, run, batch, json.dumps(task.positions), json.dumps(task.memo)),
            *(float(task.cost_usd), shared_cap, time.time(), State.UNACKNOWLEDGED.value),
        )
        return _job(row)

    def add_duplicate(self, job: Job, handle: str) -> bool:
        """Count another job with `job`'s token as spent. False if it was known already."""
        return bool(
            self._query(
                "INSERT OR IGNORE INTO jobs SELECT token || ' ' || ?1, run, batch, positions, "
                "memo, cost_usd, shared_cap, sent, ?2, ?1 FROM jobs WHERE token = ?3 RETURNING 1",
                *(handle, State.DISCARDED.value, job.token),
            )
        )

    def advance(
        self, job: Job, state: State, handle: str = "", results: Mapping[int, Outcomes] = {}
    ) -> None:
        """Move `job` on, together with any results, which are keyed by position in the batch."""
        job.state, job.handle = state, handle or job.handle
        with self.transaction():
            self._query(
                "UPDATE jobs SET state = ?, handle = ? WHERE token = ?",
                *(state.value, job.handle or None, job.token),
            )
            for position, result in results.items():
                self._query(
                    "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)",
                    *(job.run, job.batch, position, json.dumps(result.values.tolist())),
                    *(json.dumps(result.counts.tolist()), result.job_id or job.handle),
                )

    def set_cost(self, job: Job, cost_usd: float) -> None:
        self._query("UPDATE jobs SET cost_usd = ? WHERE token = ?", cost_usd, job.token)

    def results(self, run: int, batch: int) -> dict[int, Outcomes]:
        rows = self._query("SELECT * FROM results WHERE run = ? AND batch = ?", run, batch)
        return {
            row["position"]: Outcomes(
                np.array(json.loads(row["outcomes"])),
                np.array(json.loads(row["counts"])),
                row["job_id"],
            )
            for row in rows
        }

    def _check_version(self) -> None:
        with self.transaction():
            [(version,)] = self._query("PRAGMA user_version")
            if version == 0:
                for statement in _SCHEMA:
                    self._query(statement)
            elif version != VERSION:
                raise BackendError(
                    f"the job journal {self.path} has format version {version}, and this QDCA "
                    f"reads version {VERSION}; use the release that wrote it"
                )

    def _total(self, condition: str, *values: object) -> float:
        [(total,)] = self._query(
            f"SELECT total(cost_usd) FROM jobs WHERE state != 'absent' AND {condition}", *values
        )
        return float(total)

    def _query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._explaining():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise BackendError(
                f"the job journal {self.path} cannot be used ({error}), and no job is sent without "
                "it. Repair it, or set QDCA_HOME to another folder, where earlier jobs are unknown"
            ) from error


def _job(row: sqlite3.Row) -> Job:
    positions, memo = tuple(json.loads(row["positions"])), json.loads(row["memo"])
    task = Task(positions, None, float(row["cost_usd"]), memo)
    state, handle = State(row["state"]), row["handle"] or ""
    return Job(row["token"], row["run"], row["batch"], task, row["sent"], state, handle)
