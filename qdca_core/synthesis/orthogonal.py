"""Real isometries, and orthogonal matrices in about a third of a CX for each entry.

The recursion is Shannon's, kept within the rotation group, which has half the parameters of the
unitary one. It runs in the magic basis of the two lowest qubits, where any rotation of those two is
a pair of one-qubit gates, so its leaves cost no CX at all.

Each template takes a stack of matrices, one per state of `controls`. Square ones are rotations.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from qdca_core.ir import CX, RY, RZ, Array, Gate, H, Qubits
from qdca_core.synthesis import factorisations
from qdca_core.synthesis.gate_templates import (
    RotationChain,
    Template,
    gray_angles,
    gray_flips,
    last_control_signs,
    multiplexor,
    open_multiplexor,
    preparing_multiplexor,
)

# What `_enter_magic` does, up to a phase. It takes Y0 to Z0, and Y0 Z1 to Z1.
_MAGIC = np.kron(np.diag([1, -1j]), np.array([[1, -1j], [1, 1j]]) / np.sqrt(2))[[0, 3, 2, 1]]


def _enter_magic(targets: Qubits) -> tuple[Gate, ...]:
    low, high = targets[:2]
    return RZ(low, -np.pi / 2), H(low), RZ(high, -np.pi / 2), CX(low, high)


def _leave_magic(targets: Qubits) -> tuple[Gate, ...]:
    return tuple(gate.inverse() for gate in reversed(_enter_magic(targets)))


@cache
def real_isometry(targets: Qubits, used: int) -> Template:
    """Takes one matrix of at most 2^used columns; a square one has determinant 1."""
    if not used and len(targets) in (3, 4):
        return _state_on_a_line(targets)

    def split(columns: Array) -> list[Array]:
        full = factorisations.completed(columns, 1 << used)
        if full is not columns and factorisations.reflects(full):
            full[:, -1] *= -1
        return [full[None]]

    return Template((_isometry(targets, used, ()),), split)


def _state_on_a_line(targets: Qubits) -> Template:
    """A state of three or four qubits, in 3 or 9 CX that join only neighbours in `targets`.

    By the Schmidt decomposition, sum_k s_k |u_k>|v_k>: prepare s, copy k to both halves, and
    rotate each half. On four qubits the copy leaves k in the low half as 0, 3, 2, 1.
    """
    low, high = targets[:2], targets[2:]
    if len(high) == 1:
        middle, order, links = targets[2:], [0, 2, 1, 3], [(2, 1)]
    else:
        middle, order, links = targets[1:3], [0, 3, 2, 1], [(1, 0), (2, 3), (2, 1), (1, 2)]

    def split(column: Array) -> tuple[Array, ...]:
        upper, weights, lower = np.linalg.svd(column.reshape(-1, 4))
        bases = lower.T[:, order], upper
        for basis in bases:
            if factorisations.reflects(basis):
                basis[:, 0] *= -1
                weights[0] *= -1
        return weights[None, :, None], bases[0][None], bases[1][None]

    copy = (CX(targets[control], targets[target]) for control, target in links)
    first, last = _isometry(middle, 0, ()), (_rotation(low, ()), _rotation(high, ()))
    return Template((first, *copy, *last), split)


@cache
def _isometry(targets: Qubits, used: int, controls: Qubits) -> Template:
    """Split [A; B] = [U0 cos; U1 sin] V by the top qubit, then recurse on U0 and U1.

    With one column this is Grover and Rudolph's state preparation.
    """
    if len(targets) == used:
        return _rotation(targets, controls)

    def split(stack: Array) -> tuple[Array, ...]:
        before, angles, after = factorisations.split_isometries(stack)
        return before, 2 * angles.ravel(), _unpaired(after)

    inputs, top = targets[:used], targets[-1]
    parts = (
        _rotation(inputs, controls),
        preparing_multiplexor(top, (*inputs, *controls)),
        _isometry(targets[:-1], used, (top, *controls)),
    )
    return Template(parts, split)


def _unpaired(pairs: Array) -> Array:
    """A stack of pairs as one stack, whose lowest control picks within the pair."""
    return pairs.reshape(-1, *pairs.shape[2:])


@cache
def _rotation(targets: Qubits, controls: Qubits) -> Template:
    if not targets:
        return Template(())
    if len(targets) == 1:
        turn = multiplexor(RY, targets[0], controls)
        return Template((turn,), lambda stack: [2 * np.arctan2(stack[:, 1, 0], stack[:, 0, 0])])
    return Template(
        (*_enter_magic(targets), _in_magic(targets, controls, False), *_leave_magic(targets)),
        lambda stack: [_Rotations.of(stack)],
    )


class _Rotations(NamedTuple):
    """The data of a template in the magic basis."""

    stack: Array
    remainder: Array
    """Filled in by a template that is `up_to_diagonal`: the angle by which each pair of rows of
    the stack has yet to be turned. In the magic basis that is a diagonal."""

    @classmethod
    def of(cls, stack: Array) -> Self:
        return cls(stack, np.zeros(len(stack) * stack.shape[1] // 2))

    def halves(self) -> tuple[Array, Array]:
        """The matrices for the last control's 0, and for its 1."""
        return self.stack[: len(self.stack) // 2], self.stack[len(self.stack) // 2 :]


@cache
def _in_magic(targets: Qubits, controls: Qubits, up_to_diagonal: bool) -> Template:
    """The cheaper of removing a target and removing a control."""
    if len(targets) == 2 and not controls:
        return _two_qubits(targets)
    if len(targets) == 2 and up_to_diagonal:
        return _split_with_two_cx(targets, controls)
    options = [_split_top_target(targets, controls, up_to_diagonal)] if len(targets) > 2 else []
    if controls:
        options.append(_split_last_control(targets, controls, up_to_diagonal))
    return min(options, key=lambda option: option.two_qubit_gates)


def _two_qubits(targets: Qubits) -> Template:
    """One rotation of two qubits, which is ZYZ angles on each."""

    def split(data: _Rotations) -> Array:
        factors = np.array(_local_factors(data.stack))
        return factorisations.euler_angles(factors[..., 0, 0], factors[..., 1, 0]).reshape(6, 1)

    turns = (RotationChain(axis, qubit, ()) for axis in (RZ, RY, RZ) for qubit in targets)
    return Template(tuple(turns), split)


def _local_factors(stack: Array) -> tuple[Array, Array]:
    """What each rotation of two qubits does to the low and the high one, in the magic basis."""
    return factorisations.kronecker_factors(_MAGIC @ stack @ _MAGIC.conj().T)


def _split_top_target(targets: Qubits, controls: Qubits, up_to_diagonal: bool) -> Template:
    """The cosine-sine decomposition. The multiplexed RY's last CZ is absorbed into `after`."""

    def split(data: _Rotations) -> tuple[_Rotations | Array, ...]:
        before, angles, after = factorisations.split_rotations(data.stack)
        after[:, 1] *= last_control_signs(angles.size).reshape(len(after), 1, -1)
        last = _Rotations(_unpaired(after), data.remainder)
        return _Rotations.of(_unpaired(before)), 2 * angles.ravel(), last

    lower, top = targets[:-1], targets[-1]
    first, last = (_in_magic(lower, (top, *controls), loose) for loose in (False, up_to_diagonal))
    middle = open_multiplexor(top, (*lower, *controls))
    return Template((first, *_leave_magic(lower), middle, *_enter_magic(lower), last), split)


def _split_last_control(targets: Qubits, controls: Qubits, up_to_diagonal: bool) -> Template:
    """Demultiplex the last control. In the magic basis the middle factor is two chains of RZ.

    As that is diagonal, the first factor need only be right up to a diagonal, which the last
    absorbs. Parts are emitted in order, so by then the first has filled in its remainder.
    """

    def split(data: _Rotations) -> Iterator[_Rotations | Array]:
        before, angles, after = factorisations.demultiplex(*data.halves())
        even, odd = gray_angles(angles.reshape(-1, 2).T / 2)
        yield from (first := _Rotations.of(before), even + odd, (even - odd)[::-1])
        yield _absorbing(first, after, data.remainder)

    control, rest = controls[-1], controls[:-1]
    first, last = (_in_magic(targets, rest, loose) for loose in (True, up_to_diagonal))
    chain = RotationChain(RZ, control, gray_flips((*targets[2:], *rest)))
    low, high = CX(targets[0], control), CX(targets[1], control)
    return Template((first, low, chain, low, high, chain, high, last), split)


def _split_with_two_cx(targets: Qubits, controls: Qubits) -> Template:
    """The same for two targets, up to a diagonal chosen so that the middle factor is two CZs.

    This is Bergholm, Vartiainen, Mottonen and Salomaa's (2005) multiplexor on each qubit.
    """

    def split(data: _Rotations) -> Iterator[_Rotations]:
        zero, one = data.halves()
        low, high = _local_factors(zero @ one.mT)
        # These make both factors of zero one^T traceless, so its eigenvalues are 1, 1, -1, -1.
        a, b = np.pi / 4 - np.angle([low[:, 0, 0], high[:, 0, 0]]) / 2
        angles = np.stack([a + b, a - b], axis=1).ravel()
        data.remainder.reshape(-1, 2 * len(angles))[:] += np.concatenate([angles, -angles])
        zero, one = factorisations.turned(zero, -angles), factorisations.turned(one, angles)
        after = factorisations.eigenbases(zero @ one.mT)
        yield (first := _Rotations.of(after.mT @ zero))
        yield _absorbing(first, after, data.remainder)

    control, side = controls[-1], _in_magic(targets, controls[:-1], True)
    middle = H(control), CX(targets[0], control), CX(targets[1], control), H(control)
    return Template((side, *middle, side), split)


def _absorbing(first: _Rotations, after: Array, remainder: Array) -> _Rotations:
    """`after`, preceded by what `first` left undone."""
    return _Rotations(factorisations.turned(after.mT, -first.remainder).mT, remainder)
