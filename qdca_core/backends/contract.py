"""What a backend is. Post-selection, decoding and statistics are the core's, not a backend's."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from qdca_core import devices
from qdca_core.backends.config import without_secrets
from qdca_core.errors import BackendError, QDCAError, TooLargeError, UnsupportedOperationError
from qdca_core.ir import (
    GATES,
    Array,
    Batch,
    Circuit,
    DivideStep,
    FittedStep,
    Operation,
    Qubits,
    Reset,
)
from qdca_core.synthesis import Resources, divide_resources

Native = TypeVar("Native")


@dataclass(frozen=True, kw_only=True)
class Capabilities(devices.Tariff):
    """What a backend can do and charges, as data. Only these excuse it from a conformance check."""

    precision: float = 1e-12
    """The absolute error allowed in an amplitude: about 1e-5 for single precision."""
    exact_states: bool = False
    """It implements `Backend.states`."""
    reset: bool = False
    """It accepts `Reset` in the middle of a circuit."""
    seedable: bool = True
    """The same seed gives the same outcomes."""
    noisy: bool = False
    max_qubits: int | None = None
    min_shots: int = 1
    """The fewest shots that one circuit may have."""
    shot_ceiling: int = 10**7
    """Where `factor` stops when the user gives no `max_shots`."""


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What one circuit returned: the outcome values[j] was seen counts[j] times.

    Bit j of an outcome is what `circuit.measure.qubits[j]` read. From a device that reports only
    probabilities, `counts` are floats: probability times shots, unrounded.
    """

    values: Array
    counts: Array
    job_id: str | None = None

    @classmethod
    def from_shots(cls, outcomes: Array, job_id: str | None = None) -> Self:
        """Tally one integer outcome per shot."""
        values, counts = np.unique(outcomes, return_counts=True)
        return cls(values, counts, job_id)

    @classmethod
    def from_counts(cls, counts: Mapping[int, int]) -> Self:
        """From how often each integer outcome was seen."""
        values = sorted(counts)
        return cls(np.array(values), np.array([counts[value] for value in values]))

    @classmethod
    def from_bits(cls, bits: Array, job_id: str | None = None) -> Self:
        """Tally a (shots, measured qubits) array whose column j is `measure.qubits[j]`."""
        bits = np.asarray(bits, np.int64)
        return cls.from_shots(bits @ (1 << np.arange(bits.shape[1])), job_id)


class Backend(ABC, Generic[Native]):
    """Runs IR circuits. `Native` is the vendor's own circuit type."""

    capabilities: Capabilities = Capabilities()
    packages: tuple[str, ...] = ()
    """Distributions whose versions are stored with results."""
    spec: str = ""
    """The config string that it was made from, if any."""
    calibration: devices.Calibration | None = None
    """A noisy backend's layout and error rates, if it knows them."""
    noise_description: str = ""
    """How a simulated device's errors are modelled, in a few words for reports."""
    min_fidelity: float = devices.DEFAULT_MIN_FIDELITY
    """With a calibration, a circuit is refused if a smaller share of its shots is error-free."""
    checks_placed_circuits: bool = False
    """It holds each placed circuit to `min_fidelity`, so `admit` leaves near misses to it."""

    @property
    def name(self) -> str:
        """What messages and stored results call it."""
        return without_secrets(self.spec) or type(self).__name__

    @property
    def tariff(self) -> devices.Tariff:
        """What the device is expected to charge. An emulator gives its device's."""
        return self.capabilities

    def accepts(self, operation: Operation) -> bool:
        """Whether `operation` is emitted as it is. Whatever is not gets expanded."""
        return isinstance(operation, GATES) or (
            isinstance(operation, Reset) and self.capabilities.reset
        )

    def admit(self, step: DivideStep) -> None:
        """Refuse a divide step that cannot run here, before time is spent compiling it."""
        if self.calibration is not None:
            size, on_a_line = divide_resources(step), isinstance(step, FittedStep)
            share = devices.typical_error_free_share(self.calibration, size, routed=on_a_line)
            if not (self.checks_placed_circuits and share >= self.min_fidelity**2):
                devices.require_signal(self.calibration, size, share, self.min_fidelity)
        limit = self.capabilities.max_qubits
        if limit is not None and step.compiled_qubits > limit:
            remedy = "method 'block-encoding', fewer clock qubits" if step.clock else "fewer rows"
            raise TooLargeError(
                f"the circuit needs {step.compiled_qubits} qubits and {self.name} takes {limit}; "
                f"try {remedy} or backend 'numpy'"
            )

    @abstractmethod
    def lower(self, circuit: Circuit) -> Native:
        """The vendor's own circuit, measurement included. Pure and offline."""

    @abstractmethod
    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        """Sample each circuit of `batch`, in order. `seed` is below 2^31."""

    def states(self, batch: Batch) -> Array:
        """Each circuit's state before measurement, as (len(batch), 2^num_qubits). Optional."""
        raise UnsupportedOperationError(f"{self.name} does not offer exact states")

    def resources(self, circuit: Circuit) -> Resources | None:
        """The counts as submitted, where routing or native gates change them. Optional."""
        return None

    def measured_qubits(self, batch: Batch) -> Qubits | None:
        """The physical qubit behind each bit of an outcome, if the backend picks them. Optional."""
        return None


class ClosedFormBackend(Backend[Any]):
    """A backend that samples a divide step without having it compiled."""

    @abstractmethod
    def kept_counts(
        self, step: DivideStep, directions: Array, shots: tuple[int, ...], seed: int
    ) -> Array:
        """How often each row was kept, as (len(directions), n). Directions are unit vectors."""


@contextmanager
def reporting_sdk_errors(backend: Backend[Any]) -> Iterator[None]:
    """An SDK may raise anything. The user gets a `BackendError` that names it."""
    try:
        yield
    except QDCAError:
        raise
    except Exception as error:
        raise BackendError(f"{backend.name} failed: {type(error).__name__}: {error}") from error
