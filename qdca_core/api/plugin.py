"""Everything that a plugin needs besides `qdca_core.ir`. Importing it imports no SDK."""

from qdca_core.backends.config import Options
from qdca_core.backends.contract import Backend, Capabilities, Outcomes
from qdca_core.backends.emitting import EmittingBackend, StateVectorBackend
from qdca_core.backends.jobs import (
    JobBackend,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    SubmissionRejectedError,
    Task,
)
from qdca_core.backends.registry import DeviceFamily, hookimpl
from qdca_core.backends.sampling import draw_outcomes, require_memory
from qdca_core.synthesis import expand

__all__ = [
    "Backend",
    "Capabilities",
    "DeviceFamily",
    "EmittingBackend",
    "JobBackend",
    "JobCancelledError",
    "JobFailedError",
    "JobTimedOutError",
    "MalformedResultError",
    "Options",
    "Outcomes",
    "StateVectorBackend",
    "SubmissionRejectedError",
    "Task",
    "draw_outcomes",
    "expand",
    "hookimpl",
    "require_memory",
]
