"""A plain simulator of any IR circuit: state vectors, or density matrices if it resets qubits."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from qdca_core import ir
from qdca_core.backends.reference.matrices import blocks_of, swap_channel
from qdca_core.backends.sampling import require_memory
from qdca_core.errors import TooLargeError, UnsupportedOperationError
from qdca_core.ir import Array, Qubits

LARGEST_MIXED = 12  # qubits in a density matrix: 16 million entries, passed over once per block

_RESET = np.array([[[1, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]])


@dataclass(frozen=True)
class _Step:
    """A primitive operation under any number of controls."""

    operation: ir.Operation
    controls: Qubits

    @property
    def is_swap(self) -> bool:
        return isinstance(self.operation, ir.Evolution) and self.operation.simulation == "swap"

    @property
    def is_channel(self) -> bool:
        return self.is_swap or isinstance(self.operation, ir.Reset)

    @property
    def targets(self) -> Qubits:
        """The qubits whose state matters: swap scratch starts and ends in |0>."""
        operation = self.operation
        return operation.targets if isinstance(operation, ir.Evolution) else operation.qubits


def final_states(batch: ir.Batch) -> Array:
    """Each circuit's state before measurement, as (len(batch), 2^num_qubits)."""
    width = batch.body.num_qubits
    require_memory(len(batch) << width, f"a batch of {len(batch)} states of {width} qubits")
    return _evolve(_initial_states(batch, width), batch.body.operations)


def operator(num_qubits: int, operations: Iterable[ir.Operation]) -> Array:
    """The unitary matrix of `operations`."""
    require_memory(4**num_qubits, f"an operator on {num_qubits} qubits")
    return _evolve(np.eye(1 << num_qubits, dtype=complex), operations).T


def final_probabilities(batch: ir.Batch) -> Array:
    """Each circuit's basis-state probabilities, as (len(batch), 2^num_qubits)."""
    steps = list(_primitives(batch.body.operations, ()))
    if not any(step.is_channel for step in steps):
        squared: Array = np.abs(final_states(batch)) ** 2
        return squared
    used = (qubit for step in steps for qubit in (*step.targets, *step.controls))
    width = 1 + max([*used, *batch.inputs])  # the qubits above stay in |0>
    if width > LARGEST_MIXED:
        raise TooLargeError(
            f"resets need a density matrix, here of {width} qubits; the limit is {LARGEST_MIXED}. "
            "Lower clock_qubits, or use simulation 'exact'"
        )
    probabilities = np.zeros((len(batch), 1 << batch.body.num_qubits))
    for k, state in enumerate(_initial_states(batch, width)):
        density = np.outer(state, state.conj()).reshape(1, -1)
        for step in steps:
            _apply_mixed(density, step, width)
        probabilities[k, : 1 << width] = density[0, :: (1 << width) + 1].real.clip(0)
    return probabilities


def _initial_states(batch: ir.Batch, width: int) -> Array:
    bits = np.arange(1 << len(batch.inputs))[:, None] >> np.arange(len(batch.inputs)) & 1
    states = np.zeros((len(batch), 1 << width), complex)
    states[:, bits @ (1 << np.array(batch.inputs, int))] = batch.states
    return states


def _primitives(operations: Iterable[ir.Operation], controls: Qubits) -> Iterator[_Step]:
    for operation in operations:
        match operation:
            case ir.Controlled():
                yield from _primitives([operation.operation], (*controls, operation.control))
            case ir.Repeat():
                yield from list(_primitives(operation.operations, controls)) * operation.count
            case ir.PhaseEstimation():
                yield from _primitives(_phase_estimation(operation), controls)
            case _:
                yield _Step(operation, controls)


def _phase_estimation(block: ir.PhaseEstimation) -> tuple[ir.Operation, ...]:
    readings = np.arange(1 << len(block.clock))
    forward = (
        *map(ir.H, block.clock),
        *(ir.Controlled(qubit, block.power(bit)) for bit, qubit in enumerate(block.clock)),
        ir.Diagonal(block.clock, -2 * np.pi * readings * block.offset / len(readings)),
        ir.QFT(block.clock, adjoint=True),
    )
    return ir.inverted(forward) if block.adjoint else forward


def _evolve(states: Array, operations: Iterable[ir.Operation]) -> Array:
    for step in _primitives(operations, ()):
        if step.is_channel:
            raise UnsupportedOperationError("a circuit that resets qubits has no state vector")
        _transform(states, _action(step.operation), step.targets, step.controls)
    return states


def _apply_mixed(density: Array, step: _Step, width: int) -> None:
    """The density matrix is a vector on twice the qubits: bra indices low, ket indices high."""
    ket = replace(step, controls=tuple(qubit + width for qubit in step.controls))
    ket_targets = tuple(qubit + width for qubit in step.targets)
    if not step.is_channel:
        action = _action(step.operation)
        _transform(density, action, ket_targets, ket.controls)
        _transform(density, lambda v: action(v.conj()).conj(), step.targets, step.controls)
        return
    if len(step.controls) > step.is_swap:
        raise UnsupportedOperationError("a reset takes no control, and a swap step at most one")
    blocks = swap_channel(step.operation) if step.is_swap else _RESET
    qubits = (*step.targets, *ket_targets, *step.controls, *ket.controls)
    _transform(density, _multiplier(blocks if step.controls else blocks[-1:]), qubits, ())


def _action(operation: ir.Operation) -> Callable[[Array], Array]:
    """The operation as a function on the columns of a (2^qubits, anything) array."""
    if isinstance(operation, ir.QFT):
        transform = np.fft.fft if operation.adjoint else np.fft.ifft
        return lambda vectors: transform(vectors, axis=0, norm="ortho")
    return _multiplier(blocks_of(operation))


def _multiplier(blocks: Array) -> Callable[[Array], Array]:
    return lambda vectors: blocks @ vectors.reshape(*blocks.shape[:2], -1)


def _transform(
    states: Array, action: Callable[[Array], Array], targets: Qubits, controls: Qubits
) -> None:
    """Apply `action` in place to `targets` of every state, where all `controls` are 1."""
    width = states.shape[1].bit_length() - 1
    axes = [width - qubit for qubit in (*controls, *reversed(targets))]
    tensor = np.moveaxis(states.reshape(-1, *(2,) * width), axes, range(len(axes)))
    active = tensor[(1,) * len(controls)]
    active[...] = action(active.reshape(1 << len(targets), -1)).reshape(active.shape)
