"""Base classes that reduce a plugin to a table of emitters and a call to its engine."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from qdca_core.backends.contract import (
    Backend,
    Capabilities,
    Native,
    Outcomes,
    reporting_sdk_errors,
)
from qdca_core.backends.sampling import draw_outcomes, require_memory
from qdca_core.errors import TooLargeError
from qdca_core.ir import Array, Batch, GlobalPhase, Operation
from qdca_core.synthesis import expand

_AMPLITUDES_AT_ONCE = 1 << 22


class EmittingBackend(Backend[Native]):
    """A backend defined by `emitters`: the gates make it complete, each block makes it faster."""

    emitters: ClassVar[Mapping[type[Operation], Callable[[Any], Any]]]

    def accepts(self, operation: Operation) -> bool:
        return type(operation) in self.emitters

    def emit(self, operations: Iterable[Operation]) -> list[Any]:
        """Expand `operations` until each is accepted, and return what its emitter returns."""
        return [self.emitters[type(op)](op) for op in expand(operations, self.accepts)]


class StateVectorBackend(EmittingBackend[Native]):
    """A simulator that needs only `states`: shots are drawn from the states that it returns."""

    capabilities = Capabilities(exact_states=True)

    @abstractmethod
    def states(self, batch: Batch) -> Array:
        """Each circuit's state before measurement; qubit 0 is an index's least significant bit."""

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        width, measured = batch.body.num_qubits, batch.body.measure.qubits
        require_memory(1 << width, f"a state of {width} qubits")
        rng, size = np.random.default_rng(seed), max(1, _AMPLITUDES_AT_ONCE >> width)
        parts = (batch[start : start + size] for start in range(0, len(batch), size))
        return [
            draw_outcomes(state.real**2 + state.imag**2, measured, shots, rng)
            for part in parts
            for state, shots in zip(self.states(part), part.shots, strict=True)
        ]


class ShotBackend(EmittingBackend[Native]):
    """An SDK's sampler, which takes its own shots. It gets no `GlobalPhase`: shots show none."""

    def __init__(
        self, *, local: bool, noisy: bool, seedable: bool = False, max_qubits: int | None = None
    ) -> None:
        self.local = local
        self.capabilities = Capabilities(
            noisy=noisy, seedable=seedable, max_qubits=max_qubits, max_shots=10**6
        )

    @abstractmethod
    def take_shots(self, batch: Batch, seed: int) -> list[Outcomes]:
        """As `run`, but it may raise the SDK's own errors."""

    def emit(self, operations: Iterable[Operation]) -> list[Any]:
        expanded = expand(operations, self.accepts)
        return super().emit(op for op in expanded if not isinstance(op, GlobalPhase))

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        width, limit = batch.body.num_qubits, self.capabilities.max_qubits
        if limit is not None and width > limit:
            raise TooLargeError(f"the circuit needs {width} qubits and {self.name} takes {limit}")
        if self.local:
            require_memory(1 << width, f"simulating {width} qubits")
        with reporting_sdk_errors(self):
            return self.take_shots(batch, seed)
