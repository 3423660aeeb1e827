"""Expanding operations until a backend accepts them."""

from collections.abc import Callable, Iterator
from itertools import islice, repeat
from typing import Any, Literal

import numpy as np
import scipy.linalg

from qdca_core import ir
from qdca_core.errors import TooLargeError, UnsupportedOperationError
from qdca_core.ir import Operation
from qdca_core.synthesis.accepted_blocks import Accepts, Operations, takes_matrix
from qdca_core.synthesis.estimation import expand_estimation, expand_fourier
from qdca_core.synthesis.evolution import expand_evolution
from qdca_core.synthesis.gate_templates import BoundTemplate
from qdca_core.synthesis.rotations import expand_diagonal, expand_multiplexor
from qdca_core.synthesis.unitaries import PANEL, expand_isometry, expand_unitary, multiplexed

MOST_OPERATIONS = 5_000_000  # about a gigabyte once a vendor's SDK holds them


def expand(operations: Operations, accepts: Accepts) -> Iterator[Operation]:
    """The same operator, global phase included, as operations that `accepts` takes."""
    for operation in operations:
        if isinstance(operation, BoundTemplate):
            yield from expand(operation.gates(), accepts)
        elif accepts(operation):
            yield operation
        elif isinstance(operation, ir.Repeat):
            yield from _unrolled(operation, accepts)
        else:
            yield from expand(expand_once(operation, accepts), accepts)


def expand_once(operation: Operation, accepts: Accepts) -> Operations:
    """One level of expansion, by the route that suits `accepts`."""
    if type(operation) not in _RULES:
        raise unsupported(operation)
    return _RULES[type(operation)](operation, accepts)


def unsupported(operation: Operation) -> UnsupportedOperationError:
    reason = "simulation 'swap' needs" if isinstance(operation, ir.Reset) else "does not expand"
    return UnsupportedOperationError(
        f"the backend does not accept {type(operation).__name__}, which {reason}"
    )


def _unrolled(block: ir.Repeat, accepts: Accepts) -> Operations:
    allowed = MOST_OPERATIONS // max(1, block.count)
    once = list(islice(expand(block.operations, accepts), allowed + 1))
    if len(once) > allowed:
        raise TooLargeError(
            f"{block.count:,} repeats of {len(once):,} or more operations are past the limit of "
            f"{MOST_OPERATIONS:,} operations in a circuit"
        )
    for operations in repeat(once, block.count):
        yield from operations


def _expand_controlled(block: ir.Controlled, accepts: Accepts) -> Operations:
    control, inner = block.control, block.operation
    match inner:
        case ir.Evolution():
            return expand_evolution(inner, accepts, (control,))
        case ir.Repeat():
            each = tuple(ir.Controlled(control, operation) for operation in inner.operations)
            return [ir.Repeat(each, inner.count)]
        case ir.Diagonal():
            return [ir.Diagonal(block.qubits, _zero_unless_controlled(inner.phases))]
        case ir.MultiplexedRotation():
            angles = _zero_unless_controlled(inner.angles)
            return [ir.MultiplexedRotation(inner.axis, inner.target, block.qubits[1:], angles)]
        case ir.Unitary():
            stack = np.array([np.eye(len(inner.matrix)), inner.matrix])
            if takes_matrix(accepts, block.qubits):
                return [ir.Unitary(block.qubits, scipy.linalg.block_diag(*stack))]
            return multiplexed(stack, inner.targets, (control,), lambda _: False)
        case ir.Gate():
            return _controlled_gate(control, inner)
    return _control_each_part(block, accepts)


def _control_each_part(block: ir.Controlled, accepts: Accepts) -> Operations:
    control, inner = block.control, block.operation
    core = inner
    while isinstance(core, ir.Controlled):
        core = core.operation
    if isinstance(core, ir.Unitary) and len(block.qubits) > PANEL:
        return _in_eigenbasis(core, block.qubits)

    def accepts_controlled(operation: Operation) -> bool:
        if isinstance(operation, ir.Unitary | ir.Diagonal):
            return takes_matrix(accepts, (*operation.qubits, control))
        return isinstance(operation, ir.MultiplexedRotation)  # far cheaper than gate by gate

    return [ir.Controlled(control, part) for part in expand_once(inner, accepts_controlled)]


def _in_eigenbasis(unitary: ir.Unitary, qubits: ir.Qubits) -> Operations:
    """Control only the eigenvalues. Control by control, the matrices would grow and multiply."""
    triangle, basis = scipy.linalg.schur(unitary.matrix, "complex")
    controls = tuple(qubit for qubit in qubits if qubit not in unitary.targets)
    phases = np.zeros(1 << len(qubits))
    phases[-len(basis) :] = np.angle(triangle.diagonal())
    change = ir.Unitary(unitary.targets, basis)
    return change.inverse(), ir.Diagonal((*unitary.targets, *controls), phases), change


def _zero_unless_controlled(values: ir.Array) -> ir.Array:
    return np.concatenate([np.zeros_like(values), values])


def _controlled_gate(control: int, gate: ir.Gate) -> Operations:
    match gate:
        case ir.X():
            return [ir.CX(control, gate.target)]
        case ir.H():
            tilt = ir.RY(gate.target, np.pi / 4)
            return tilt, ir.CX(control, gate.target), tilt.inverse()
        case ir.RY() | ir.RZ():
            axis: Literal["y", "z"] = "y" if isinstance(gate, ir.RY) else "z"
            angles = np.array([0, gate.angle])
            return [ir.MultiplexedRotation(axis, gate.target, (control,), angles)]
        case ir.CX():
            sign = ir.Diagonal((*gate.qubits, control), np.pi * (np.arange(8) == 7))
            return ir.H(gate.target), sign, ir.H(gate.target)
        case ir.GlobalPhase():
            return [ir.Diagonal((control,), np.array([0, gate.angle]))]
    raise UnsupportedOperationError(f"{type(gate).__name__} cannot be controlled")


def _expand_preparation(block: ir.PrepareState, accepts: Accepts) -> Operations:
    return [ir.Isometry(block.targets, block.amplitudes[:, None])]


def _expand_rotation(block: ir.EigenvalueRotation, accepts: Accepts) -> Operations:
    return [ir.MultiplexedRotation("y", block.ancilla, block.clock, block.angles)]


_RULES: dict[type[Operation], Callable[[Any, Accepts], Operations]] = {
    ir.PrepareState: _expand_preparation,
    ir.Isometry: expand_isometry,
    ir.Unitary: expand_unitary,
    ir.Diagonal: expand_diagonal,
    ir.MultiplexedRotation: expand_multiplexor,
    ir.QFT: expand_fourier,
    ir.Controlled: _expand_controlled,
    ir.Evolution: expand_evolution,
    ir.PhaseEstimation: expand_estimation,
    ir.EigenvalueRotation: _expand_rotation,
}
