"""Everything that a plugin needs besides `qdca_core.ir`. Importing it imports no SDK."""

from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.strategies import Selection, Strategy
from qdca_core.anchoring.verdicts import Verdict
from qdca_core.backends.channels import NoisyGate, fused_channels, with_readout_flips
from qdca_core.backends.config import Options, choices
from qdca_core.backends.contract import Backend, Capabilities, Outcomes
from qdca_core.backends.dense import (
    ControlledMatrix,
    controlled_matrices,
    reversed_bits,
    uncontrolled,
)
from qdca_core.backends.emitting import EmittingBackend, ShotBackend, StateVectorBackend
from qdca_core.backends.engine import EngineBackend, simulator_capabilities
from qdca_core.backends.jobs import (
    JobBackend,
    JobCancelledError,
    JobFailedError,
    JobTimedOutError,
    MalformedResultError,
    SubmissionRejectedError,
    Task,
    batch_seeds,
)
from qdca_core.backends.noise import NoiseOptions, with_noise
from qdca_core.backends.objects import (
    SAMPLE_CIRCUIT,
    ObjectFamily,
    imported_class,
    object_name,
    require_applied_noise,
)
from qdca_core.backends.registry import DeviceFamily, hookimpl
from qdca_core.backends.sampling import draw_outcomes, require_memory
from qdca_core.backends.stages import Evolver
from qdca_core.devices import (
    DEFAULT_MIN_FIDELITY,
    Calibration,
    Edge,
    Rotation,
    Segment,
    Tariff,
    as_batch,
    edge,
    error_free_share,
    require_signal,
    rotations,
    route,
    typical_error_free_share,
)
from qdca_core.errors import BackendError, InputError, TooLargeError
from qdca_core.synthesis import Resources, divide_resources, expand

__all__ = [
    "DEFAULT_MIN_FIDELITY",
    "SAMPLE_CIRCUIT",
    "Backend",
    "BackendError",
    "Calibration",
    "Capabilities",
    "ControlledMatrix",
    "DeviceFamily",
    "Edge",
    "EmittingBackend",
    "EngineBackend",
    "Evolver",
    "InputError",
    "JobBackend",
    "JobCancelledError",
    "JobFailedError",
    "JobTimedOutError",
    "MalformedResultError",
    "NoiseOptions",
    "NoisyGate",
    "ObjectFamily",
    "Options",
    "Oracle",
    "Outcomes",
    "Resources",
    "Rotation",
    "Segment",
    "Selection",
    "ShotBackend",
    "StateVectorBackend",
    "Strategy",
    "SubmissionRejectedError",
    "Tariff",
    "Task",
    "TooLargeError",
    "Verdict",
    "as_batch",
    "batch_seeds",
    "choices",
    "controlled_matrices",
    "divide_resources",
    "draw_outcomes",
    "edge",
    "error_free_share",
    "expand",
    "fused_channels",
    "hookimpl",
    "imported_class",
    "object_name",
    "require_applied_noise",
    "require_memory",
    "require_signal",
    "reversed_bits",
    "rotations",
    "route",
    "simulator_capabilities",
    "typical_error_free_share",
    "uncontrolled",
    "with_noise",
    "with_readout_flips",
]
