"""Opening a run on a backend with jobs: which journal entry is its own, and when it is finished."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Outcomes, reporting_sdk_errors
from qdca_core.backends.jobs import JobBackend
from qdca_core.errors import InputError
from qdca_core.execution.journal.fingerprint import Fingerprint
from qdca_core.execution.journal.store import Journal, journal_path
from qdca_core.execution.queue import JobQueue, log
from qdca_core.execution.spending import SharedCap, SpendingCap, dollars
from qdca_core.ir import Batch
from qdca_core.ir.divide import whole_number


@contextmanager
def open_queue(
    backend: JobBackend[Any], request: object, seed: int | None, shared: SharedCap | None = None
) -> Iterator[tuple[JobQueue, int]]:
    """The queue of the run that serves `request`, and that run's seed."""
    with reporting_sdk_errors(backend):
        backend.connect()
    with closing(Journal(journal_path())) as journal:
        with journal.transaction():
            run, seed = _resume_or_start(journal, backend, request, seed)
        elsewhere = 0.0
        if isinstance(request, Batch):
            direct = _own_runs(backend, journal.path, direct=True)
            direct.add(run)
            elsewhere = sum(map(journal.spent, direct - {run}))
        cap = SpendingCap(journal, run, backend.max_cost, shared, elsewhere)
        busy = f"Another process is working on run {run}. Waiting to share its results."
        with journal.working_on(run, when_busy=lambda: log.warning(busy)):
            queue = JobQueue(backend, journal, run, cap)
            if queue.spent_usd:
                log.warning("Reusing run %d, whose jobs cost %s.", run, dollars(queue.spent_usd))
            yield queue, seed
            if not queue.interrupted:
                journal.set_status(run, "finished")
            elif queue.refusal:  # the caller settled for what it had
                log.warning("The run stopped early: %s.", queue.refusal)


def run_directly(backend: JobBackend[Any], batch: Batch, seed: int) -> list[Outcomes]:
    """`JobBackend.run`: one batch as a run of its own. All on one object share its `max_cost`."""
    with open_queue(backend, batch, whole_number("seed", seed, 0)) as (queue, _):
        return queue.run([batch], seed)[0]


def _resume_or_start(
    journal: Journal, backend: JobBackend[Any], request: object, seed: int | None
) -> tuple[int, int]:
    class_name = f"{type(backend).__module__}.{type(backend).__qualname__}"
    device, own = backend.identity or class_name, _own_runs(backend, journal.path)
    fingerprint = Fingerprint.of((device, request))
    found = journal.resumable(fingerprint, seed)
    for run, run_seed in found:
        if backend.identity or run in own:
            return run, run_seed
    for run, _ in found:
        if paid := journal.spent(run):
            raise InputError(
                f"run {run} paid {dollars(paid)} for this request through another {backend.name} "
                "object, which may be another device, so nothing was sent. If it is the same "
                f"device, set `device_id = {class_name!r}` on this object; if not, set "
                "`device_id` to a name of its own"
            )
    target = BackendSpec.parse(backend.name).target  # options may be private
    for other in journal.runs():
        unfinished = other["status"] == "open" and other["backend"] == target
        if unfinished and (paid := journal.spent(other["id"])):
            note = "This is a new run. Run %d on %s, which has cost %s, is still unfinished."
            log.warning(note, other["id"], target, dollars(paid))
    run, seed = journal.start(target, fingerprint, seed)
    own.add(run)
    return run, seed


def _own_runs(backend: JobBackend[Any], journal: Path, *, direct: bool = False) -> set[int]:
    """The runs that this very object began, or its direct runs. A copy of it has none."""
    runs: dict[object, set[int]] = vars(backend).setdefault("_journalled_runs", {})
    return runs.setdefault((id(backend), journal, direct), set())
