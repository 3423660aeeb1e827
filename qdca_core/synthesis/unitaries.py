"""Any unitary or isometry, cut into smaller ones until they are accepted.

This is the quantum Shannon decomposition. Cosine-sine and Schur factorisations return unitary
factors however close the eigenvalues are, which is where eigenvector routines fail.
"""

from dataclasses import replace

import numpy as np
import scipy.linalg

from qdca_core.ir import (
    RY,
    RZ,
    Array,
    Controlled,
    Diagonal,
    GlobalPhase,
    Isometry,
    MultiplexedRotation,
    Operation,
    Qubits,
    Unitary,
    X,
    inverted,
)
from qdca_core.synthesis.probes import (
    Accepts,
    Operations,
    blank_unitary,
    takes_matrix,
    widest_matrix,
)

_PANEL = 7  # qubits in each dense piece of an isometry that is too tall for one matrix


def column_qubits(columns: int) -> int:
    """How many qubits index this many columns; none for one."""
    return (columns - 1).bit_length()


def completed(columns: Array, width: int | None = None) -> Array:
    """Orthonormal `columns` and more, up to `width` of them or a square matrix."""
    rows, given = columns.shape
    width = width or rows
    if given == width:
        return columns
    filled = np.zeros((rows, width), columns.dtype)
    filled[:, :given] = columns
    basis: Array = np.linalg.qr(filled)[0]
    basis[:, :given] = columns
    return basis


def expand_unitary(block: Unitary, accepts: Accepts) -> Operations:
    if not block.targets:
        return [GlobalPhase(float(np.angle(block.matrix[0, 0])))]
    if len(block.targets) == 1:
        return _one_qubit(block.targets[0], block.matrix)
    half, lower, top = len(block.matrix) // 2, block.targets[:-1], block.targets[-1]
    after, angles, before = scipy.linalg.cossin(block.matrix, half, half, separate=True)
    return (
        *multiplexed(np.array(before), lower, (top,), accepts),
        MultiplexedRotation("y", top, lower, 2 * angles),
        *multiplexed(np.array(after), lower, (top,), accepts),
    )


def euler_angles(first: Array, second: Array) -> Array:
    """RZ, RY and RZ angles, in time order, of the SU(2) matrix with first column (first, second)."""
    top, bottom = np.angle(first), np.angle(second)
    return np.stack([-top - bottom, 2 * np.arctan2(abs(second), abs(first)), bottom - top], -1)


def _one_qubit(target: int, matrix: Array) -> Operations:
    phase = float(np.angle(np.linalg.det(matrix))) / 2
    first, middle, last = euler_angles(*matrix[:, 0] * np.exp(-1j * phase)).tolist()
    return RZ(target, first), RY(target, middle), RZ(target, last), GlobalPhase(phase)


def multiplexed(stack: Array, targets: Qubits, controls: Qubits, accepts: Accepts) -> Operations:
    """Apply stack[j] to `targets`, where j is the state of `controls`."""
    if not controls or takes_matrix(accepts, (*targets, *controls), _PANEL):
        return [Unitary((*targets, *controls), scipy.linalg.block_diag(*stack))]
    if accepts(_under(controls, blank_unitary(targets))):
        return _one_by_one(stack, targets, controls)
    return _demultiplexed(stack, targets, controls, accepts)


def _under(controls: Qubits, operation: Operation) -> Operation:
    for control in controls:
        operation = Controlled(control, operation)
    return operation


def _one_by_one(stack: Array, targets: Qubits, controls: Qubits) -> Operations:
    # Counting down a Gray code from all ones changes one control at a time.
    for step in range(1, len(stack) + 1):
        matrix = stack[~(step - 1 ^ step - 1 >> 1)]
        if not np.array_equal(matrix, np.eye(len(matrix))):
            yield _under(controls, Unitary(targets, matrix))
        yield X(controls[min((step & -step).bit_length(), len(controls)) - 1])


def _demultiplexed(stack: Array, targets: Qubits, controls: Qubits, accepts: Accepts) -> Operations:
    """A or B is V D W or V D* W, where A B* = V D^2 V*."""
    first, second = np.split(stack, 2)
    forms = [
        scipy.linalg.schur(a @ b.conj().T, "complex") for a, b in zip(first, second, strict=True)
    ]
    phases = np.angle([triangle.diagonal() for triangle, _ in forms])
    after = np.array([basis for _, basis in forms])
    before = np.exp(0.5j * phases)[:, :, None] * after.conj().mT @ second
    rest = controls[:-1]
    return (
        *multiplexed(before, targets, rest, accepts),
        MultiplexedRotation("z", controls[-1], (*targets, *rest), -phases.ravel()),
        *multiplexed(after, targets, rest, accepts),
    )


def expand_isometry(block: Isometry, accepts: Accepts) -> Operations:
    targets, columns = block.targets, block.columns
    used = column_qubits(columns.shape[1])
    if takes_matrix(accepts, targets) or len(targets) <= used + 1:
        matrix = completed(columns)
        return [Unitary(targets, matrix.conj().T if block.adjoint else matrix)]
    if block.adjoint:
        return inverted(tuple(expand_isometry(replace(block, adjoint=False), accepts)))
    if not used:
        return _grover_rudolph(targets, columns[:, 0])
    # A QR factorisation of each panel of rows leaves a shorter isometry, the stacked triangles.
    width = max(used + 1, widest_matrix(accepts, targets, _PANEL))
    panels = columns.reshape(-1, 1 << width, columns.shape[1])
    bases, triangles = np.linalg.qr(panels, "complete")
    shorter = triangles[:, : 1 << used].reshape(-1, columns.shape[1])
    return (
        Isometry((*targets[:used], *targets[width:]), shorter),
        *multiplexed(bases, targets[:width], targets[width:], accepts),
    )


def splitting_angles(amplitudes: Array) -> list[Array]:
    """For each qubit from the highest, the RY angles that share out real `amplitudes`."""
    levels = []
    while len(amplitudes) > 1:
        levels.append(2 * np.arctan2(amplitudes[1::2], amplitudes[::2]))
        amplitudes = np.hypot(amplitudes[::2], amplitudes[1::2])
    return levels[::-1]


def _grover_rudolph(targets: Qubits, amplitudes: Array) -> Operations:
    real = np.isrealobj(amplitudes)
    levels = splitting_angles(amplitudes if real else abs(amplitudes))
    for level, angles in zip(reversed(range(len(targets))), levels, strict=True):
        yield MultiplexedRotation("y", targets[level], targets[level + 1 :], angles)
    if not real:
        yield Diagonal(targets, np.angle(amplitudes))
