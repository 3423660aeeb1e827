"""Real isometries, and orthogonal matrices in about a third of a CX for each entry.

The recursion is Shannon's, kept within the rotation group, which has half the parameters of the
unitary one. It runs in the magic basis of the two lowest qubits, where any rotation of those two is
a pair of one-qubit gates, so its leaves cost no CX at all.

Each template takes a stack of matrices, one per state of `controls`. Square ones are rotations.
"""

from collections.abc import Iterator
from functools import cache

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
    return Template((*_enter_magic(targets), _in_magic(targets, controls), *_leave_magic(targets)))


@cache
def _in_magic(targets: Qubits, controls: Qubits) -> Template:
    """The cheaper of removing a target and removing a control."""
    options = [(_two_targets if len(targets) == 2 else _split_top_target)(targets, controls)]
    if controls:
        options.append(_split_last_control(targets, controls))
    return min(options, key=lambda option: option.two_qubit_gates)


def _two_targets(targets: Qubits, controls: Qubits) -> Template:
    """Multiplexed ZYZ rotations of each qubit. The angles absorb each chain's omitted last CX."""

    def split(stack: Array) -> Iterator[Array]:
        local, signs = _MAGIC @ stack @ _MAGIC.conj().T, last_control_signs(len(stack))
        local[signs < 0] = local[signs < 0, ::-1]
        factors = np.array(factorisations.kronecker_factors(local))
        angles = factorisations.euler_angles(factors[..., 0, 0], factors[..., 1, 0])
        angles[1] *= signs
        yield from gray_angles(angles).reshape(6, -1)

    flips = gray_flips(controls)
    chains = (RotationChain(axis, qubit, flips) for axis in (RZ, RY, RZ) for qubit in targets)
    return Template(tuple(chains), split)


def _split_top_target(targets: Qubits, controls: Qubits) -> Template:
    """The cosine-sine decomposition. The multiplexed RY's last CZ is absorbed into `after`."""

    def split(stack: Array) -> tuple[Array, ...]:
        before, angles, after = factorisations.split_rotations(stack)
        after[:, 1] *= last_control_signs(angles.size).reshape(len(stack), 1, -1)
        return _unpaired(before), 2 * angles.ravel(), _unpaired(after)

    lower, top = targets[:-1], targets[-1]
    side, middle = _in_magic(lower, (top, *controls)), open_multiplexor(top, (*lower, *controls))
    return Template((side, *_leave_magic(lower), middle, *_enter_magic(lower), side), split)


def _split_last_control(targets: Qubits, controls: Qubits) -> Template:
    """Demultiplex the last control. In the magic basis the middle factor is two chains of RZ."""

    def split(stack: Array) -> tuple[Array, ...]:
        half = len(stack) // 2
        before, angles, after = factorisations.demultiplex(stack[:half], stack[half:])
        even, odd = gray_angles(angles.reshape(-1, 2).T / 2)
        return before, even + odd, (even - odd)[::-1], after

    last, rest = controls[-1], controls[:-1]
    side = _in_magic(targets, rest)
    chain = RotationChain(RZ, last, gray_flips((*targets[2:], *rest)))
    low, high = CX(targets[0], last), CX(targets[1], last)
    return Template((side, low, chain, low, high, chain, high, side), split)
