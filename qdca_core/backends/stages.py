"""Running a body on a simulator's engine with few calls, each on as small a state as will do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np

from qdca_core import ir
from qdca_core.ir import Array, Operation, Qubits

Evolver: TypeAlias = Callable[[Array], Array]

# Costs, in updates of one amplitude by a one-qubit gate: of a call to an engine, and of moving
# an amplitude in and out of it.
_CALL_COST, _COPY_COST = 100_000, 4


def split_into_stages(
    operations: Sequence[Operation], inputs: Qubits, width: int, circuits: int
) -> list[tuple[Qubits, list[Operation]]]:
    """The cheapest split into consecutive runs, each with the qubits in use by its end.

    A run's operations are renumbered by position in those qubits; the last run has them all. In
    a divide circuit, the ancilla stays in |0> until the rotation, and the high qubits of a tall
    matrix's rows until the last basis change.
    """
    in_use, ends = frozenset(inputs or (0,)), dict[int, Qubits]()
    for position, operation in enumerate(operations):
        if position and not in_use.issuperset(operation.qubits):
            ends[position] = tuple(sorted(in_use))
        if len(in_use) == width or not _can_renumber(operation):
            break
        in_use = in_use.union(operation.qubits)
    ends[len(operations)] = tuple(range(width))
    if len(ends) == 1:
        return [(tuple(range(width)), list(operations))]
    work = [0, *accumulate(map(_work_per_amplitude, operations))]
    # For each end: the least cost of reaching it, and the ends of the runs that do so.
    best: dict[int, tuple[float, tuple[int, ...]]] = {0: (0, (0,))}
    for end, qubits in ends.items():
        size = circuits << len(qubits)
        best[end] = min(
            (cost + _CALL_COST + size * (_COPY_COST + work[end] - work[start]), (*cuts, end))
            for start, (cost, cuts) in best.items()
        )
    return [
        (ends[end], _renumbered_run(operations[start:end], ends[end]))
        for start, end in pairwise(best[len(operations)][1])
    ]


def _work_per_amplitude(operation: Operation) -> float:
    """Its work on each amplitude, in units of a one-qubit gate's."""
    return max(1, len(operation.matrix) / 4) if isinstance(operation, ir.Unitary) else 1


def _can_renumber(operation: Operation) -> bool:
    if isinstance(operation, ir.Controlled):
        return _can_renumber(operation.operation)
    registers = ir.Unitary | ir.Isometry | ir.Diagonal | ir.QFT
    return isinstance(operation, ir.Gate | ir.MultiplexedRotation | registers)


def _renumbered_run(operations: Sequence[Operation], qubits: Qubits) -> list[Operation]:
    if qubits == tuple(range(len(qubits))):
        return list(operations)
    position = {qubit: k for k, qubit in enumerate(qubits)}
    return [_renumbered(operation, position) for operation in operations]


def _renumbered(operation: Operation, position: Mapping[int, int]) -> Operation:
    changes: dict[str, object] = {}
    for name in ("target", "control", "targets", "controls", "operation"):
        match getattr(operation, name, None):
            case tuple() as qubits:
                changes[name] = tuple(position[qubit] for qubit in qubits)
            case Operation() as inner:
                changes[name] = _renumbered(inner, position)
            case qubit if qubit is not None:
                changes[name] = position[qubit]
    return replace(operation, **changes)


class Stage:
    """Gates on some of a circuit's `qubits`. One pass of the engine evolves several states."""

    def __init__(self, qubits: Qubits, evolver: Callable[[int], Evolver], packed: int) -> None:
        """`evolver(width)` applies the gates to the lowest qubits of a state of that width."""
        self.qubits, self._evolver, self._packed = qubits, cache(evolver), packed

    def apply(self, states: Array, held_on: Qubits) -> Array:
        """The image of each of the `states` of the qubits `held_on`; the others start in |0>."""
        width = len(self.qubits)
        labels = min(max(0, self._packed - width), (len(states) - 1).bit_length())
        places = _indices(tuple(map(self.qubits.index, held_on)))
        images = np.empty((len(states), 1 << width), complex)
        for start in range(0, len(states), 1 << labels):
            group = states[start : start + (1 << labels)]
            packed, norm = np.zeros((1 << labels, 1 << width), complex), np.linalg.norm(group)
            packed[: len(group), places] = group / norm
            evolved = self._evolver(width + labels)(packed.ravel()).reshape(packed.shape)
            np.multiply(evolved[: len(group)], norm, out=images[start : start + len(group)])
        return images


def _indices(qubits: Qubits) -> Array:
    """For each basis state of `qubits`, its index in a state whose other qubits are 0."""
    indices = np.zeros(1, np.intp)
    for qubit in qubits:
        indices = np.concatenate([indices, indices + (1 << qubit)])
    return indices
