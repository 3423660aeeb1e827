"""Everything that a plugin needs besides `qdca_core.ir`. Importing it imports no SDK."""

from qdca_core.backends.config import Options, choices
from qdca_core.backends.contract import Backend, Capabilities, Outcomes
from qdca_core.backends.dense import (
    ControlledMatrix,
    controlled_matrices,
    reversed_bits,
    uncontrolled,
)
from qdca_core.backends.emitting import EmittingBackend, StateVectorBackend
from qdca_core.backends.engine import EngineBackend, Evolver, simulator_capabilities
from qdca_core.backends.jobs import (
    JobBackend,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    SubmissionRejectedError,
    Task,
    equal_shot_groups,
)
from qdca_core.backends.registry import DeviceFamily, hookimpl
from qdca_core.backends.sampling import draw_outcomes, require_memory
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.synthesis import Resources, divide_resources, expand

__all__ = [
    "Backend",
    "BackendError",
    "Capabilities",
    "ControlledMatrix",
    "DeviceFamily",
    "EmittingBackend",
    "EngineBackend",
    "Evolver",
    "InputError",
    "JobBackend",
    "JobCancelledError",
    "JobFailedError",
    "JobTimedOutError",
    "MalformedResultError",
    "Options",
    "Outcomes",
    "Resources",
    "StateVectorBackend",
    "SubmissionRejectedError",
    "Task",
    "TooLargeError",
    "choices",
    "controlled_matrices",
    "divide_resources",
    "draw_outcomes",
    "equal_shot_groups",
    "expand",
    "hookimpl",
    "require_memory",
    "reversed_bits",
    "simulator_capabilities",
    "uncontrolled",
]
