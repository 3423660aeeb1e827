"""Taking in records from this process and from workers."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Self, TypeAlias

from qdca_core.compare.cells import Assignment, run_cell
from qdca_core.compare.records import Record
from qdca_core.compare.store import Store
from qdca_core.errors import BackendError

Progress: TypeAlias = Callable[[int, int, Record | None], object]


class Collector:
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
            if future.cancelled():
                raise BackendError("the workers were lost; a rerun keeps the finished cells")
            error = future.exception()
            self.add(assignment.failure(error) if error else future.result())
        except BaseException as error:  # raised again where the caller sees it
            self._endings.put(error)
        else:
            self._endings.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            for _cell in range(0 if kind else self._sent):
                if error := self._endings.get():
                    raise error
        finally:
            with self._lock:
                self._open = False
