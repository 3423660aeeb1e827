"""A batch as CX and one-qubit rotations on a device's own qubits, for any vendor to spell.

The operator is placed and routed once, and never sees a direction. Each state preparation is then
routed so that it ends where the operator begins.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple, Self

import numpy as np

from qdca_core.devices.calibration import Calibration
from qdca_core.devices.regions import best_regions
from qdca_core.devices.rotations import FLIP, HADAMARD, IDENTITY, Rotation, ry, rz
from qdca_core.devices.swaps import Move, Pair, Route, Router, swapped
from qdca_core.errors import InputError, TooLargeError
from qdca_core.ir import CX, GATES, RY, RZ, Batch, Circuit, H, Operation, PrepareState, Qubits, X
from qdca_core.synthesis import expand

_NO_ROTATIONS = (IDENTITY, IDENTITY)


class Segment(NamedTuple):
    """Gates on physical qubits. Phases that no shot can see are dropped."""

    steps: list[tuple[Pair, tuple[Rotation, Rotation]]]
    """Each CX, with the rotations of its control and its target before it."""
    last: dict[int, Rotation]
    """By qubit: the rotation after its last CX."""


class RoutedBatch(NamedTuple):
    """Circuit k runs preparations[k], then the operator."""

    preparations: list[Segment]
    operator: Segment
    inputs: Qubits
    """Where the operator takes the prepared state. Its other qubits begin in |0>."""
    measured: Qubits


def as_batch(circuit: Circuit) -> Batch:
    """A whole circuit, with the state preparation that it begins with set apart."""
    match circuit.operations:
        case (PrepareState(targets, amplitudes), *rest):
            return Batch(replace(circuit, operations=tuple(rest)), targets, amplitudes[None], (0,))
    return Batch.single(circuit)


def route(batch: Batch, calibration: Calibration | None) -> RoutedBatch:
    """Put `batch` on its `placement`, or where it errs least; with no calibration, as it is."""
    body, width = batch.body, batch.body.num_qubits
    if calibration and width > (limit := len(calibration.neighbours)):
        raise TooLargeError(
            f"the circuit needs {width} qubits and {calibration.device} has {limit}"
        )
    operator, measured = _Fused.of(body.operations, width), body.measure.qubits
    usual = _usual_preparation(batch.inputs, width)
    found = _operator_route(calibration, usual, operator.pairs, width, measured, body.placement)
    start, preparations = found.start, []
    for k in range(len(batch)):
        state = _Fused.of(batch.preparation(k), width)
        preparations.append(state.along(_route_to(calibration, state.pairs, start), ()))
    return RoutedBatch(
        preparations,
        operator.along(found, batch.inputs),
        tuple(start[qubit] for qubit in batch.inputs),
        tuple(found.final[qubit] for qubit in measured),
    )


@dataclass(frozen=True)
class _Fused:
    """CX gates, each with one rotation per qubit before it, and one last rotation per qubit."""

    pairs: tuple[Pair, ...]
    before: list[tuple[Rotation, Rotation]]
    last: list[Rotation]

    @classmethod
    def of(cls, operations: Iterable[Operation], width: int) -> Self:
        pairs, before, pending = [], [], [IDENTITY] * width
        for gate in expand(operations, lambda operation: isinstance(operation, GATES)):
            match gate:
                case CX(control, target):
                    pairs.append((control, target))
                    before.append((pending[control], pending[target]))
                    pending[control] = pending[target] = IDENTITY
                case RY(_, angle) | RZ(_, angle) if not math.isfinite(angle):
                    raise InputError(f"a rotation has an angle of {angle}")
                case RY(target, angle):
                    pending[target] = pending[target].then(ry(angle))
                case RZ(target, angle):
                    pending[target] = pending[target].then(rz(angle))
                case H(target):
                    pending[target] = pending[target].then(HADAMARD)
                case X(target):
                    pending[target] = pending[target].then(FLIP)
        return cls(tuple(pairs), before, pending)

    def along(self, found: Route, inputs: Qubits) -> Segment:
        """A rotation waits for its qubit's next CX, so a qubit without one is still in |0>."""
        steps, layout, live, rotations = [], found.start, set(inputs), iter(self.before)
        for pair, cx, swap in found.moves:
            a, b = layout[pair[0]], layout[pair[1]]
            if cx and swap:  # the CX cancels the first of the swap's three
                steps += [((b, a), next(rotations)[::-1]), ((a, b), _NO_ROTATIONS)]
            elif cx:
                steps.append(((a, b), next(rotations)))
            else:  # moving a state onto |0> takes two CX, and swapping two |0> none
                a, b = (a, b) if pair[0] in live else (b, a)
                count = (0, 2, 3)[len(live.intersection(pair))]
                steps += [(ends, _NO_ROTATIONS) for ends in ((a, b), (b, a), (a, b))[:count]]
            live.update(pair if cx else ())
            layout = swapped(layout, pair) if swap else layout
        return Segment(steps, dict(zip(layout, self.last, strict=True)))


@cache
def _usual_preparation(inputs: Qubits, width: int) -> tuple[Pair, ...]:
    """The CX that prepare a real state, which are the same for every direction."""
    state = np.eye(1, 1 << len(inputs))[0]
    return _Fused.of([PrepareState(inputs, state)] if inputs else [], width).pairs


@lru_cache(maxsize=256)
def _operator_route(
    calibration: Calibration | None,
    preparation: tuple[Pair, ...],
    pairs: tuple[Pair, ...],
    width: int,
    measured: Qubits,
    placement: Qubits,
) -> Route:
    if calibration is None:
        return _unswapped(pairs, tuple(range(width)))
    # A placement lapses if the calibration has since lost one of its edges.
    if placement and set(placement) <= calibration.neighbours.keys():
        hops, at = Router(calibration, placement).hops, placement
        reachable = all(hops[at[a]][at[b]] < math.inf for a, b in preparation)
        if reachable and all(hops[at[a]][at[b]] == 1 for a, b in pairs):
            return _unswapped(pairs, placement)
    regions = best_regions(calibration, width)
    if calibration.all_to_all:
        return _unswapped(pairs, regions[0])
    # A preparation leads, so that the operator begins with its inputs near each other.
    best = min(
        Router(calibration, region).best(preparation + pairs, measured) for region in regions
    )
    ends = [0, *(k + 1 for k, move in enumerate(best.moves) if move.cx)]
    return best._replace(moves=best.moves[ends[len(preparation)] :])


@lru_cache(maxsize=256)
def _route_to(calibration: Calibration | None, pairs: tuple[Pair, ...], final: Qubits) -> Route:
    """A route that ends in the layout `final`, found backwards: |0...0> fits any start."""
    if calibration is None or all(final[b] in calibration.neighbours[final[a]] for a, b in pairs):
        return _unswapped(pairs, final)
    back = Router(calibration, final).route(pairs[::-1], [final], (), set(range(len(final))))
    return Route(back.errors, back.moves[::-1], final)


def _unswapped(pairs: Sequence[Pair], layout: Qubits) -> Route:
    return Route(0.0, tuple(Move(pair, True, False) for pair in pairs), layout)
