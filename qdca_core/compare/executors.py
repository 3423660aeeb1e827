"""Where cells run. Local processes and a Dask cluster are both a `concurrent.futures.Executor`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from qdca_core.errors import BackendError, InputError
from qdca_core.installation import require
from qdca_core.ir.divide import whole_number

_Result = TypeVar("_Result")
_CONNECT_SECONDS = 10


@contextmanager
def open_executor(jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    """The executor that was asked for, or None to stay in this process."""
    jobs = whole_number("jobs", jobs)
    if scheduler is not None and jobs > 1:
        raise InputError("give jobs or scheduler, not both: a cluster has its own workers")
    if scheduler is not None:
        with _connect(scheduler) as client:
            yield client.get_executor(pure=False)
    elif jobs > 1:
        with LocalProcesses(jobs) as processes:
            yield processes
    else:
        yield None


def _connect(address: str) -> Any:
    require("distributed", "running on a Dask cluster")
    from distributed import Client

    if not address.strip():
        raise InputError("the scheduler's address is empty")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a scheduler's address: {error}") from error
    except OSError as error:
        raise BackendError(f"cannot reach the Dask scheduler at {address}: {error}") from error


class LocalProcesses(Executor):
    """Processes that fail alone: in a plain process pool, one crash fails every waiting task."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        # Forking a process that has loaded an SDK can deadlock on that SDK's threads.
        self._context = multiprocessing.get_context("spawn")
        self._lifeline, self._held_end = self._context.Pipe(duplex=False)
        self._threads_each = max(1, (os.cpu_count() or 1) // count)

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        return self._threads.submit(self._run, fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop at once, abandoning whatever has not finished."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._held_end.close()
        self._threads.shutdown()
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()

    def _run(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
        thread = threading.get_ident()
        if thread not in self._pools:
            self._pools[thread] = ProcessPoolExecutor(
                1, self._context, _start_worker, (self._lifeline, self._threads_each)
            )
        try:
            return self._pools[thread].submit(fn, *args, **kwargs).result()
        except BrokenProcessPool:
            self._pools.pop(thread).shutdown()
            raise BackendError(
                "the worker process died: it crashed, was killed or ran out of memory"
            ) from None


def _start_worker(lifeline: Connection, threads: int) -> None:
    """Share the cores, leave Ctrl-C to the parent, and end with the parent however that ends."""
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
