"""The contract of backends whose work outlives the process: submit now, fetch later."""

from abc import abstractmethod
from dataclasses import dataclass
from datetime import datetime

from qdca_core.backends.contract import Backend, Native, Outcomes
from qdca_core.errors import BackendError
from qdca_core.ir import Batch


@dataclass(frozen=True, eq=False)
class Task:
    """One submission: the circuits at `positions` in a batch, in the vendor's form."""

    positions: tuple[int, ...]
    payload: object
    cost_usd: float = 0.0


class JobError(BackendError):
    """A job gave no usable result. `handle` names it to the vendor."""

    def __init__(self, message: str, handle: str = "") -> None:
        super().__init__(message)
        self.handle = handle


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


class JobBackend(Backend[Native]):
    """A backend with a queue. The core journals every call and holds it to `max_cost`."""

    max_cost: float | None = None
    """The most that one run may spend, in US dollars. Without it nothing is paid for."""

    @abstractmethod
    def plan(self, batch: Batch, seed: int) -> list[Task]:
        """Lower and check every circuit, submitting nothing, and group them into tasks.

        The same batch must always be grouped the same way.
        """

    @abstractmethod
    def submit(self, task: Task, token: str) -> str:
        """Create one job, tagged with the idempotency `token`, and return its handle.

        After any error but `SubmissionRejectedError`, the job may exist.
        """

    @abstractmethod
    def find(self, token: str, since: datetime) -> str | None:
        """The handle of the job tagged with `token`, if one was created after `since`."""

    @abstractmethod
    def fetch(self, handle: str, task: Task) -> list[Outcomes]:
        """Wait for the job and return the outcomes for `task.positions`, or raise a JobError."""

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        raise NotImplementedError
