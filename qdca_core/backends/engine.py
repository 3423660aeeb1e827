"""The base class of a fast simulator plugin: it prepares a body once and packs whole batches."""

import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from qdca_core import ir
from qdca_core.backends.contract import Capabilities, Native, Outcomes
from qdca_core.backends.dense import uncontrolled
from qdca_core.backends.emitting import StateVectorBackend
from qdca_core.backends.sampling import draw_outcomes, most_qubits, require_memory
from qdca_core.backends.stages import Evolver, Stage, split_into_stages
from qdca_core.errors import TooLargeError, UnsupportedOperationError
from qdca_core.ir import Array, Batch, Circuit, Operation, Qubits
from qdca_core.synthesis import expand

# The limit on (swap steps) x (entries of the density matrix): a few minutes of work. Below
# _CHEAPEST_MIXED qubits, Python's overhead sets the time of a step.
_MOST_SWAP_WORK = 2**31
_CHEAPEST_MIXED = 9


def simulator_capabilities(
    *, single: bool = False, exact_states: bool = True, reset: bool = False
) -> Capabilities:
    """What a simulator can do on this machine, in `single` or double precision."""
    return Capabilities(
        precision=1e-5 if single else 1e-12,
        exact_states=exact_states,
        reset=reset,
        max_qubits=most_qubits() if exact_states else (most_qubits() - 1) // 2,
        shot_ceiling=10**12,  # drawing more shots from a known state costs nothing
    )


class EngineBackend(StateVectorBackend[Native]):
    """A simulator defined by `emitters` and `evolver`. An emitter may return a list of gates.

    An emitter for `Controlled` is given only a `Unitary`, under one control or several.
    With `capabilities.reset`, or without `exact_states`, it needs `mixed_probabilities` too.
    """

    widest: ClassVar[Mapping[type[Operation], int]] = {ir.Unitary: 11}
    """The most qubits on which a kind of block is accepted; a wider one is expanded."""
    packed_qubits: ClassVar[int] = 18
    """Up to this width, the circuits of a batch share one state, told apart by idle qubits. On
    small states, an SDK's overhead per circuit and per gate outweighs the arithmetic."""

    _last_body: "_LoweredBody | None" = None

    @abstractmethod
    def evolver(self, gates: list[Any], width: int) -> Evolver:
        """A function that has the engine apply `gates` to a unit vector of `width` qubits."""

    def mixed_probabilities(self, gates: list[Any], width: int) -> Array:
        """The diagonal of the density matrix that `gates` make of |0>."""
        raise UnsupportedOperationError(f"{self.name} has no density-matrix engine")

    def channel(self, kraus: Array, qubits: Qubits) -> Any:
        """A gate for `mixed_probabilities`: Kraus operators (k, 4, 4) on two qubits. For noise."""
        raise UnsupportedOperationError(f"{self.name} has no noise channels")

    def accepts(self, operation: Operation) -> bool:
        if isinstance(operation, ir.Reset):
            return self.capabilities.reset
        if isinstance(operation, ir.Controlled):
            inner = uncontrolled(operation)[0]
            return (
                ir.Controlled in self.emitters and type(inner) is ir.Unitary and self.accepts(inner)
            )
        if isinstance(operation, ir.Block):
            widest = self.widest.get(type(operation), len(operation.qubits))
            if not 0 < len(operation.qubits) <= widest:
                return False
        return type(operation) in self.emitters

    def admit(self, step: ir.DivideStep) -> None:
        width = step.compiled_qubits
        require_memory(1 << width, f"simulating {width} qubits")
        if step.clock is not None and step.simulation == "swap" and self.capabilities.reset:
            _require_mixed_memory(width)
            steps = 2 * (len(step.clock.table) - 1) * step.steps
            if steps > (most := _MOST_SWAP_WORK // 4 ** max(width, _CHEAPEST_MIXED)):
                raise TooLargeError(
                    f"the circuit has {steps:,} swap steps, and on {width} qubits {self.name} "
                    f"takes at most {most:,}; lower steps ({step.steps:,}) or clock_qubits "
                    f"({step.clock.qubits}), or use backend 'numpy'"
                )
        super().admit(step)

    def emit(self, operations: Iterable[Operation]) -> list[Any]:
        emitted = super().emit(operations)
        return [gate for item in emitted for gate in (item if isinstance(item, list) else [item])]

    def states(self, batch: Batch) -> Array:
        width = batch.body.num_qubits
        if not self.capabilities.exact_states:
            raise UnsupportedOperationError(f"{self.name} does not offer exact states")
        require_memory(len(batch) << width, f"simulating {width} qubits")
        lowered = self._lowered(batch.body)
        if lowered.resets:
            raise UnsupportedOperationError("a circuit that resets qubits has no state vector")
        return lowered.states(batch)

    def run(self, batch: Batch, seed: int) -> list[Outcomes]:
        width, measured = batch.body.num_qubits, batch.body.measure.qubits
        require_memory(1 << width, f"simulating {width} qubits")
        lowered = self._lowered(batch.body)
        if self.capabilities.exact_states and not lowered.resets:
            return super().run(batch, seed)
        _require_mixed_memory(width)
        rng = np.random.default_rng(seed)
        circuits = (self.emit(batch.preparation(k)) + lowered.gates for k in range(len(batch)))
        return [
            draw_outcomes(self.mixed_probabilities(gates, width).clip(0), measured, shots, rng)
            for gates, shots in zip(circuits, batch.shots, strict=True)
        ]

    def _lowered(self, body: Circuit) -> "_LoweredBody":
        lowered = self._last_body
        if lowered is None or lowered.body is not body:
            lowered = self._last_body = _LoweredBody(self, body)
        return lowered

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last_body": None}


def _require_mixed_memory(width: int) -> None:
    require_memory(2 * 4**width, f"a density matrix of {width} qubits")


class _LoweredBody:
    """One body as a backend's own gates, reused for every batch that shares it."""

    def __init__(self, backend: EngineBackend[Any], body: Circuit) -> None:
        # The backend holds this object; without a cycle, large matrices are freed at once.
        self.backend: EngineBackend[Any] = weakref.proxy(backend)
        self.body = body
        self.operations = list(expand(body.operations, backend.accepts))
        self.resets = any(isinstance(operation, ir.Reset) for operation in self.operations)
        self._stages: dict[Qubits, list[Stage]] = {}

    @cached_property
    def gates(self) -> list[Any]:
        return self.backend.emit(self.operations)

    def states(self, batch: Batch) -> Array:
        states, qubits, backend = batch.states, batch.inputs, self.backend
        if qubits not in self._stages:
            self._stages[qubits] = [
                Stage(used, self._evolver(backend.emit(run)), backend.packed_qubits)
                for used, run in split_into_stages(
                    self.operations, qubits, self.body.num_qubits, len(batch)
                )
            ]
        for stage in self._stages[qubits]:
            states, qubits = stage.apply(states, qubits), stage.qubits
        return states

    def _evolver(self, gates: list[Any]) -> Callable[[int], Evolver]:
        backend = self.backend
        return lambda width: backend.evolver(gates, width)
