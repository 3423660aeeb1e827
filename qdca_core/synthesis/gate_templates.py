"""Gate templates: layouts that depend on sizes alone, and the angles that are bound to them.

A template is a tree whose repeated parts are shared, so its cost is known without data and without
writing it out. The same tree then emits the gates, so the two cannot disagree.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from qdca_core.ir import CX, RY, RZ, Array, Gate, Operation, Qubits, inverted
from qdca_core.ir.blocks import RegisterBlock

RotationKind: TypeAlias = type[RY] | type[RZ]


@dataclass(frozen=True, eq=False)
class RotationChain:
    """Rotations of `target`, with a CX from the next of `flips` between each two of them."""

    rotation: RotationKind
    target: int
    flips: Qubits

    @property
    def two_qubit_gates(self) -> int:
        return len(self.flips)

    def emit(self, angles: Array, gates: list[Operation]) -> None:
        first, *rest = angles.tolist()
        gates.append(self.rotation(self.target, first))
        for link, angle in zip(self._links, rest, strict=True):
            gates += link, self.rotation(self.target, angle)

    @cached_property
    def _links(self) -> list[CX]:
        distinct = {control: CX(control, self.target) for control in set(self.flips)}
        return [distinct[control] for control in self.flips]


@dataclass(frozen=True, eq=False)
class Template:
    """`parts` in time order. `split` turns the data into that of each part that is not a gate."""

    parts: tuple["Template | RotationChain | Gate", ...]
    split: Callable[[Any], Iterable[Any]] = lambda data: [data]

    @cached_property
    def two_qubit_gates(self) -> int:
        return sum(
            isinstance(part, CX) if isinstance(part, Gate) else part.two_qubit_gates
            for part in self.parts
        )

    def emit(self, data: Any, gates: list[Operation]) -> None:
        pieces = iter(self.split(data))
        for part in self.parts:
            if isinstance(part, Template | RotationChain):
                part.emit(next(pieces), gates)
            else:
                gates.append(part)


@dataclass(frozen=True, eq=False)
class BoundTemplate(RegisterBlock):
    """A template with its data. It always expands to gates; no backend is offered it."""

    template: Template
    data: Any
    adjoint: bool = False

    def inverse(self) -> Self:
        return replace(self, adjoint=not self.adjoint)

    def gates(self) -> Iterable[Operation]:
        gates: list[Operation] = []
        self.template.emit(self.data, gates)
        return inverted(tuple(gates)) if self.adjoint else gates


def gray_flips(controls: Qubits) -> Qubits:
    """The control that changes at each step of a Gray code. It ends with only the last one set."""
    flips: Qubits = ()
    for control in controls:
        flips = (*flips, control, *flips)
    return flips


def gray_angles(angles: Array) -> Array:
    """The rotations along a Gray code that add up to `angles`, along the last axis."""
    size = angles.shape[-1]
    shares = angles / size
    for bit in range(size.bit_length() - 1):
        pairs = shares.reshape(-1, 2, 1 << bit)
        low, high = pairs[:, 0], pairs[:, 1]
        shares = np.concatenate([low + high, low - high], axis=1)
    steps = np.arange(size)
    ordered: Array = shares.reshape(angles.shape)[..., steps ^ steps >> 1]
    return ordered


def cz_chain_angles(angles: Array) -> Array:
    """Adjust the angles of a chain of RY so that each of its CX acts as a CZ."""
    adjusted = angles.copy()
    adjusted[0] += np.pi / 2
    adjusted[-1] -= np.pi / 2
    return adjusted


def last_control_signs(size: int) -> Array:
    """For each of `size` control states, -1 where the last control is 1. All 1 if there is none."""
    return np.where(2 * np.arange(size) < size, 1, -1)


@cache
def multiplexor(rotation: RotationKind, target: int, controls: Qubits) -> Template:
    """Rotate `target` by angles[j], where j is the state of `controls`."""
    closing = (CX(control, target) for control in controls[-1:])
    chain = RotationChain(rotation, target, gray_flips(controls))
    return Template((chain, *closing), lambda angles: [gray_angles(angles)])


@cache
def open_multiplexor(target: int, controls: Qubits) -> Template:
    """A multiplexed RY followed by CZ(last control, target): 2^len(controls) - 1 CX."""
    chain = RotationChain(RY, target, gray_flips(controls))
    return Template((chain,), lambda angles: [cz_chain_angles(gray_angles(angles))])


@cache
def preparing_multiplexor(target: int, controls: Qubits) -> Template:
    """A multiplexed RY of a `target` that is in |0>, where the angle's sign can undo the CZ."""
    return Template(
        (open_multiplexor(target, controls),),
        lambda angles: [angles * last_control_signs(len(angles))],
    )
