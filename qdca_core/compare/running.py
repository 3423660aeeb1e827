"""Running a comparison: find the missing cells, hand them out, store each as it arrives."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from math import ceil
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from qdca_core.backends.contract import Backend
from qdca_core.backends.journal.spending import checked_cap
from qdca_core.backends.runs import ask_for_cap, shared_cap
from qdca_core.compare import inputs
from qdca_core.compare.cells import Assignment, run_cell, this_machine
from qdca_core.compare.comparison import Comparison
from qdca_core.compare.entrants import Entrant, enter
from qdca_core.compare.executors import open_executor
from qdca_core.compare.plan import Plan, read_plan
from qdca_core.compare.records import Case, Record, digest
from qdca_core.compare.reporting import write_report
from qdca_core.compare.store import Store
from qdca_core.compare.wording import counted
from qdca_core.errors import InputError

Progress = Callable[[int, int, Record | None], None]


def compare(
    backends: str | Backend[Any] | Iterable[str | Backend[Any]] | None = None,
    out: str | PathLike[str] | None = None,
    *,
    plan: str | PathLike[str] | None = None,
    matrix: object = None,
    rank: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    max_cost: float | None = None,
    progress: Progress | None = None,
    **sweep: object,
) -> Comparison:
    """Run the same problems on each backend, the reference and the uniform control.

    Args:
        backends: Config strings or backend objects; by default the installed local simulators.
        out: The folder for records and the report. Cells that it holds are not run again, and
            all of them are returned. Without it, nothing is written.
        plan: A TOML file of `backends` and `sweep` settings; arguments override it.
        matrix: The user's own matrix, with its `rank`, in place of generated ones.
        rank: How many anchors `matrix` has.
        jobs: How many local processes run cells.
        scheduler: The address of a Dask cluster that runs them instead.
        max_cost: The most that all paid backends together may spend, in US dollars.
        progress: Called with the cells finished, all the cells, and the newest record (None at
            the start).
        **sweep: `sizes`, `noise`, `method`, `simulation`, `clock_qubits`, `steps`, `shots` and
            `seeds`, each one value or a list; and the number of `directions`.
    """
    settings = (read_plan(Path(plan)) if plan is not None else {}) | sweep
    listed = settings.pop("backends", None)
    planned, dataset = Plan.of(settings), None
    if matrix is not None:
        if settings.keys() & {"sizes", "noise"}:
            raise InputError("sizes and noise describe generated matrices, not a supplied one")
        dataset, planned = inputs.supplied(matrix, rank, planned)
    elif rank is not None:
        raise InputError("rank goes with a supplied matrix; a size has its own, as in 16x8:3")
    entrants = enter(listed if backends is None else backends)
    cases = inputs.cases(planned, any(e.capabilities.noisy for e in entrants), dataset)
    store = Store(Path(out)) if out is not None else None
    records = {record.key: record for record in store.all()} if store else {}
    finished = {key for key, record in records.items() if record.measurement}
    missing = [(e, case) for case in cases for e in entrants if e.key(case) not in finished]
    cap = _agreed_cap(missing, entrants, max_cost, sum(r.cost_usd for r in records.values()))
    total = len(cases) * len(entrants)

    with open_executor(jobs, scheduler) as executor:
        comparison_id, machine = store.create() if store else None, this_machine()
        collector = _Collector(records, store, progress, total - len(missing), total)
        here: list[Assignment] = []
        for entrant, case in missing:
            stays = executor is None or entrant.stays_in_parent
            backend = (entrant.backend if stays else None) or entrant.given
            assignment = Assignment(
                entrant.key(case),
                entrant.name,
                backend,
                case,
                dataset,
                entrant.versions,
                machine,
                comparison_id,
            )
            if executor is None or stays:
                here.append(assignment)
            else:
                collector.send(assignment, executor)
        spending: AbstractContextManager[None] = nullcontext()
        if cap is not None:
            spending = shared_cap(comparison_id or digest([c.identity for c in cases]), cap)
        with collector, spending:
            for assignment in here:
                collector.add(run_cell(assignment))

    comparison = Comparison(records.values())
    if out is not None:
        write_report(comparison, Path(out))
    return comparison


def _agreed_cap(
    missing: list[tuple[Entrant, Case]],
    entrants: list[Entrant],
    max_cost: float | None,
    spent: float,
) -> float | None:
    """The lowest cap that was given anywhere. A paid backend that has none needs a yes first."""
    own = {entrant.name: getattr(entrant.backend, "max_cost", None) for entrant in entrants}
    caps = [checked_cap(cap) for cap in (max_cost, *own.values()) if cap is not None]
    paid = [(entrant, case) for entrant, case in missing if entrant.capabilities.paid]
    if max_cost is None and any(own[entrant.name] is None for entrant, _ in paid):
        names = ", ".join(dict.fromkeys(entrant.name for entrant, _ in paid))
        what = f"{counted(len(paid), 'cell')} on {names}"
        caps.append(ask_for_cap(what, sum(_price(*cell) for cell in paid), spent))
    return min(caps, default=None)


def _price(entrant: Entrant, case: Case) -> float:
    limits = entrant.capabilities
    circuits = case.directions * ceil(case.shots / (limits.max_shots or case.shots))
    fees = ceil(circuits / limits.circuits_per_task) * limits.cost_per_task
    return fees + case.directions * case.shots * limits.cost_per_shot


class _Collector:
    """Stores records as they arrive from any thread. Leaving its block waits for the workers.

    Workers' records do not wait for this process, which may be in a device's queue for hours.
    """

    def __init__(
        self,
        records: dict[str, Record],
        store: Store | None,
        progress: Progress | None,
        done: int,
        total: int,
    ) -> None:
        self._records, self._store, self._progress = records, store, progress
        self._done, self._total, self._sent, self._open = done, total, 0, True
        self._lock, self._endings = threading.Lock(), SimpleQueue[BaseException | None]()
        if progress:
            progress(done, total, None)

    def add(self, record: Record) -> None:
        with self._lock:
            if not self._open:  # a cell that was cut short by our own leaving did not fail
                return
            if self._store:
                self._store.add(record)
            self._records[record.key] = record
            self._done += 1
            if self._progress:
                self._progress(self._done, self._total, record)

    def send(self, assignment: Assignment, executor: Executor) -> None:
        executor.submit(run_cell, assignment).add_done_callback(partial(self._receive, assignment))
        self._sent += 1

    def _receive(self, assignment: Assignment, future: Future[Record]) -> None:
        try:
            error = future.exception()
            self.add(assignment.failure(error) if error else future.result())
        except BaseException as error:  # raised again where the caller sees it
            self._endings.put(error)
        else:
            self._endings.put(None)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            for _cell in range(0 if kind else self._sent):
                if error := self._endings.get():
                    raise error
        finally:
            with self._lock:
                self._open = False
