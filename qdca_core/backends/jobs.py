"""The contract of backends whose work outlives the process: submit now, fetch later."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from qdca_core.backends.config import BackendSpec
from qdca_core.backends.contract import Backend, Native, Outcomes
from qdca_core.errors import BackendError, InputError
from qdca_core.ir import Batch

# These limit a run without changing its results, so raising one must not make it a new run.
LIMIT_OPTIONS = ("max_cost", "timeout")


@dataclass(frozen=True, eq=False)
class Task:
    """One submission: the circuits at `positions` among those planned, in the vendor's form."""

    positions: tuple[int, ...]
    payload: object
    """What `submit` sends. It is not stored, so `fetch` gets None here."""
    cost_usd: float = 0.0
    """The most that it can cost. The core counts no less than the prices in `capabilities`."""
    memo: Any = None
    """What `fetch` needs to decode the result, in any process. It is stored as JSON."""


def batch_seeds(seed: int, count: int) -> list[int]:
    """A seed for each of `count` batches or circuits; the first is `seed` itself."""
    if count <= 1:
        return [seed] * count
    return [seed, *np.random.default_rng(seed).integers(1 << 31, size=count - 1).tolist()]


class JobError(BackendError):
    """A job gave no usable result. `handle` names it to the vendor.

    `partial` has the outcomes of the circuits that did finish, by their index within the task.
    """

    def __init__(
        self, message: str, handle: str = "", partial: Mapping[int, Outcomes] | None = None
    ) -> None:
        super().__init__(message)
        self.handle, self.partial = handle, partial or {}


class JobFailedError(JobError):
    """The job ended in failure, so only a new one can give the result."""


class JobCancelledError(JobError):
    """Someone cancelled the job, so only a new one can give the result."""


class JobTimedOutError(JobError):
    """The job is still queued or running. It must be fetched again, never sent again."""


class MalformedResultError(JobError):
    """The job finished and was paid for, but its result could not be read."""


class SubmissionRejectedError(BackendError):
    """The service answered that it created no job, so nothing was spent."""


class SpendingCapError(InputError):
    """A batch would pass the cap, or nobody agreed to pay for it. The run can be resumed."""


class JobBackend(Backend[Native]):
    """A backend with a queue. The core journals every call and holds it to `max_cost`."""

    max_cost: float | None = None
    """The most that one run may spend, in US dollars. Without it nothing is paid for unasked."""
    find_delay: float = 10.0
    """Seconds after a submission by which `find` is sure to see its job."""
    may_duplicate: bool = False
    """Its SDK resends requests, so the core asks `find` for extra jobs after each submission."""
    device_id: str = ""
    """Names the device of an object that no config string made, so that others may resume it."""

    @property
    def identity(self) -> str:
        """What decides its results: the device and its options, but none that only limit a run.

        Empty if that is unknown. Two objects share journal entries only if it is known and equal.
        """
        if not self.spec:
            return self.device_id
        spec = BackendSpec.parse(self.spec)
        options = [item for item in spec.options.items() if item[0] not in LIMIT_OPTIONS]
        return f"{spec.target} {sorted(options)}"

    def connect(self) -> None:
        """Called as a run opens, before `capabilities` are read; never by an estimate. Optional."""

    @abstractmethod
    def plan(self, batch: Batch, seed: int) -> list[Task]:
        """Lower and check every circuit, submitting nothing, and group them into tasks.

        A resumed run plans only the circuits that it has yet to send.
        """

    def plan_batches(self, batches: Sequence[Batch], seed: int) -> list[Task]:
        """`plan` for several bodies, whose circuits are numbered through. Optional.

        Override it if circuits with different bodies can share a task, and declare `mixed_tasks`.
        """
        tasks, start = [], 0
        for batch, own_seed in zip(batches, batch_seeds(seed, len(batches)), strict=True):
            for task in self.plan(batch, own_seed):
                tasks.append(replace(task, positions=tuple(start + k for k in task.positions)))
            start += len(batch)
        return tasks

    @abstractmethod
    def submit(self, task: Task, token: str) -> str:
        """Create one job, tagged with the idempotency `token`, and return its handle.

        After any error but `SubmissionRejectedError`, the job may exist.
        """

    @abstractmethod
    def find(self, token: str, since: datetime) -> str | Sequence[str] | None:
        """The handle of the job tagged with `token` after `since`, or of each, oldest first."""

    @abstractmethod
    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        """Wait for the job and return the outcomes for `task.positions`, or raise a JobError."""

    def billed(self, handle: str) -> float | None:
        """What a fetched job came to, where `Task.cost_usd` was only a bound. Optional."""
        return None

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        """Run one batch through the journal. All such calls on this object share `max_cost`."""
        # The journal lies in the layer above, which registers itself as plugins do.
        run_directly = entry_points(group="qdca.execution")["run_directly"].load()
        return list(run_directly(self, batch, seed))
