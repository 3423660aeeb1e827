"""One run of `factor`, `project` or a comparison: its backend and its seed."""

import secrets
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Backend, Outcomes
from qdca_core.backends.jobs import JobBackend
from qdca_core.backends.journal.backend import JournalledBackend, log
from qdca_core.backends.journal.fingerprint import Fingerprint
from qdca_core.backends.journal.spending import Budget, SharedCap, ask_for_cap, checked_cap, dollars
from qdca_core.backends.journal.store import Journal, journal_path
from qdca_core.ir import Batch
from qdca_core.ir.divide import whole_number

__all__ = ["Run", "ask_for_cap", "delivering", "open_run", "run_alone", "shared_cap"]

_shared_cap: ContextVar[SharedCap | None] = ContextVar("shared_cap", default=None)
_undelivered: ContextVar[list[tuple[Path, int]] | None] = ContextVar("undelivered", default=None)


@dataclass(frozen=True)
class Run:
    backend: Backend[Any]
    seed: int

    @property
    def cost_usd(self) -> float:
        """What the run has spent so far, resumed parts included. Read it while the run is open."""
        return self.backend.spent_usd if isinstance(self.backend, JournalledBackend) else 0.0


@contextmanager
def open_run(
    backend: Backend[Any], identity: Callable[[], Mapping[str, object]], seed: int | None
) -> Iterator[Run]:
    """Settle the seed, and hand out the backend to use until the run ends.

    `identity` returns what makes this the same run as an unfinished one: options, and matrices
    (dense or sparse). It is called only for backends with jobs.
    """
    seed = None if seed is None else whole_number("seed", seed, 0)
    if isinstance(backend, JobBackend):
        with _journalled(backend, identity(), seed, {}) as run:
            yield run
    else:
        yield Run(backend, secrets.randbits(32) if seed is None else seed)


def run_alone(
    backend: JobBackend[Any], batch: Batch, seed: int, spending: dict[int, float]
) -> list[Outcomes]:
    """One batch as a run of its own, sharing `max_cost` with the runs noted in `spending`."""
    with _journalled(backend, batch, whole_number("seed", seed, 0), spending) as run:
        return run.backend.run(batch, seed)


@contextmanager
def shared_cap(key: str, max_cost: float, receipts: Mapping[str, float] = {}) -> Iterator[None]:
    """Hold all runs ever opened under `key`, in any process, to `max_cost` dollars together.

    `receipts` gives the costs of earlier runs, each by one of its job ids, in case those runs
    used another journal.
    """
    token = _shared_cap.set(SharedCap(key, checked_cap(max_cost), receipts))
    try:
        yield
    finally:
        _shared_cap.reset(token)


@contextmanager
def delivering() -> Iterator[None]:
    """Keep the runs that end in this block resumable until it has delivered their output."""
    ended: list[tuple[Path, int]] = []
    token = _undelivered.set(ended)
    try:
        yield
    finally:
        _undelivered.reset(token)
    for path, run in ended:
        sys.stdout.flush()
        with closing(Journal(path)) as journal:
            journal.set_status(run, "finished")


@contextmanager
def _journalled(
    device: JobBackend[Any], request: object, seed: int | None, spending: dict[int, float]
) -> Iterator[Run]:
    device.connect()
    fingerprint, undelivered = Fingerprint.of((device.identity, request)), _undelivered.get()
    with closing(Journal(journal_path())) as journal:
        ended = [run for path, run in undelivered or () if path == journal.path]
        target = BackendSpec.parse(device.name).target  # options may be private
        run, seed = journal.resume_or_start(target, fingerprint, seed, skip=ended)
        elsewhere = sum(cost for other, cost in spending.items() if other != run)
        budget = Budget(journal, run, device.max_cost, _shared_cap.get(), elsewhere)
        busy = f"Another process is working on run {run}. Waiting to share its results."
        with journal.working_on(run, when_busy=lambda: log.warning(busy)):
            if spent := journal.spent(run):
                log.warning("Reusing run %d, whose jobs cost %s.", run, dollars(spent))
            backend = JournalledBackend(device, journal, run, budget)
            try:
                yield Run(backend, seed)
            finally:
                spending[run] = journal.spent(run)
            if backend.interrupted:
                if backend.refusal:  # the caller settled for what it had
                    log.warning("The run stopped early: %s.", backend.refusal)
            elif undelivered is None:
                journal.set_status(run, "finished")
            else:
                undelivered.append((journal.path, run))
