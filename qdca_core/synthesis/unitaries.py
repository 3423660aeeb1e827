"""Any unitary or isometry, cut into smaller ones until they are accepted.

This is the quantum Shannon decomposition. Real matrices that are bound for gates leave it at once,
for the cheaper templates in `orthogonal`.
"""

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
from qdca_core.synthesis.accepted_blocks import (
    Accepts,
    Operations,
    needs_gates,
    placeholder_unitary,
    takes_matrix,
    widest_matrix,
)
from qdca_core.synthesis.factorisations import column_qubits, completed, euler_angles, reflects
from qdca_core.synthesis.gate_templates import BoundTemplate, gray_flips
from qdca_core.synthesis.orthogonal import real_isometry

PANEL = 7  # qubits in each dense piece of an isometry that is too tall for one matrix
_LARGEST_COMPLETED = 6  # qubits up to which a thin isometry is quickest as one square matrix


def expand_unitary(block: Unitary, accepts: Accepts) -> Operations:
    if not block.targets:
        return [GlobalPhase(float(np.angle(block.matrix[0, 0])))]
    if np.isrealobj(block.matrix) and needs_gates(accepts):
        return _real(block.targets, block.matrix)
    if len(block.targets) == 1:
        return _one_qubit(block.targets[0], block.matrix)
    half, lower, top = len(block.matrix) // 2, block.targets[:-1], block.targets[-1]
    after, angles, before = scipy.linalg.cossin(block.matrix, half, half, separate=True)
    return (
        *multiplexed(np.array(before), lower, (top,), accepts),
        MultiplexedRotation("y", top, lower, 2 * angles),
        *multiplexed(np.array(after), lower, (top,), accepts),
    )


def _real(targets: Qubits, columns: Array) -> Operations:
    if reflects(columns):
        first = np.arange(len(columns)) == 0
        yield Diagonal(targets, np.pi * first)
        columns = np.where(first, -columns, columns)
    yield BoundTemplate(targets, real_isometry(targets, column_qubits(columns.shape[1])), columns)


def _one_qubit(target: int, matrix: Array) -> Operations:
    phase = float(np.angle(np.linalg.det(matrix))) / 2
    first, middle, last = euler_angles(*matrix[:, 0] * np.exp(-1j * phase)).tolist()
    return RZ(target, first), RY(target, middle), RZ(target, last), GlobalPhase(phase)


def multiplexed(stack: Array, targets: Qubits, controls: Qubits, accepts: Accepts) -> Operations:
    """Apply stack[j] to `targets`, where j is the state of `controls`."""
    if not controls or takes_matrix(accepts, (*targets, *controls), _LARGEST_COMPLETED):
        return [Unitary((*targets, *controls), scipy.linalg.block_diag(*stack))]
    if accepts(_controlled(controls, placeholder_unitary(targets))):
        return _one_per_control_state(stack, targets, controls)
    return _demultiplexed(stack, targets, controls, accepts)


def _controlled(controls: Qubits, operation: Operation) -> Operation:
    for control in controls:
        operation = Controlled(control, operation)
    return operation


def _one_per_control_state(stack: Array, targets: Qubits, controls: Qubits) -> Operations:
    # A Gray code brings each state of the controls to all ones, with one X at a time.
    state = len(stack) - 1
    for bit in (*gray_flips(tuple(range(len(controls)))), len(controls) - 1):
        if not np.array_equal(stack[state], np.eye(stack.shape[1])):
            yield _controlled(controls, Unitary(targets, stack[state]))
        yield X(controls[bit])
        state ^= 1 << bit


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
    # Completing a tall, thin matrix wastes more than controlled panels of it cost.
    thin = len(targets) > max(_LARGEST_COMPLETED, used + 1)
    panel = _panel_qubits(accepts, targets, used) if thin else 0
    if takes_matrix(accepts, targets) and not panel:
        matrix = completed(columns)
        return [Unitary(targets, matrix.conj().T if block.adjoint else matrix)]
    if block.adjoint:
        return inverted(tuple(expand_isometry(block.inverse(), accepts)))
    if np.isrealobj(columns) and needs_gates(accepts):
        return _real(targets, columns)
    if len(targets) <= used + 1:
        return [Unitary(targets, completed(columns))]
    if not used:
        return _grover_rudolph(targets, columns[:, 0])
    # A QR factorisation of each panel of rows leaves a shorter isometry, the stacked triangles.
    width = max(used + 1, panel or widest_matrix(accepts, targets, PANEL))
    panels = columns.reshape(-1, 1 << width, columns.shape[1])
    bases, triangles = np.linalg.qr(panels, "complete")
    shorter = triangles[:, : 1 << used].reshape(-1, columns.shape[1])
    return (
        Isometry((*targets[:used], *targets[width:]), shorter),
        *multiplexed(bases, targets[:width], targets[width:], accepts),
    )


def _panel_qubits(accepts: Accepts, targets: Qubits, used: int) -> int:
    """The width of the controlled panels of an isometry, or 0 if none is accepted.

    Eight panels balance the work on the state against the overhead of each operation.
    """
    widths = range(max(used + 1, min(PANEL, len(targets) - 3)), max(used, 2), -1)
    panels = ((w, _controlled(targets[w:], placeholder_unitary(targets[:w]))) for w in widths)
    return next((width for width, panel in panels if accepts(panel)), 0)


def _grover_rudolph(targets: Qubits, amplitudes: Array) -> Operations:
    real = np.isrealobj(amplitudes)
    backward: list[Operation] = [] if real else [Diagonal(targets, np.angle(amplitudes))]
    weights = amplitudes if real else abs(amplitudes)
    for bit, target in enumerate(targets):
        angles = 2 * np.arctan2(weights[1::2], weights[::2])
        backward.append(MultiplexedRotation("y", target, targets[bit + 1 :], angles))
        weights = np.hypot(weights[::2], weights[1::2])
    return backward[::-1]
