"""The divide step, rewritten through the SVD.

With X = U S V^T the five blocks are V^T, phase estimation on diag(S), the rotation, inverse phase
estimation, and U: the basis changes between the controlled powers cancel. The clock's table is odd,
so the eigenvalues -S add nothing that +S does not, and the flag qubit goes too.
"""

from dataclasses import replace

import numpy as np

from qdca_core import ir
from qdca_core.ir import Circuit, DivideStep, Operation
from qdca_core.ir.clock import OFFSET
from qdca_core.ir.value import padded
from qdca_core.synthesis.estimation import inverse_fourier
from qdca_core.synthesis.expansion import expand
from qdca_core.synthesis.probes import Accepts, takes_diagonal


def compile_divide(step: DivideStep, accepts: Accepts) -> Circuit:
    """The circuit after state preparation, expanded for `accepts`.

    It keeps the amplitudes that `step.body()` keeps, for every direction on `step.inputs`.
    """
    body = step.body() if step.simulation != "exact" else _as_blocks(step, accepts)
    return replace(body, operations=tuple(expand(body.operations, accepts)))


def _as_blocks(step: DivideStep, accepts: Accepts) -> Circuit:
    matrix, inputs = step.matrix, step.inputs
    width = matrix.index_qubits
    values = padded(matrix.values, 1 << len(inputs))
    middle: tuple[Operation, ...]
    if step.clock is None:
        ancilla = width
        angles = 2 * np.arccos(padded(step.response, len(values)))
        middle = (ir.MultiplexedRotation("y", ancilla, inputs, angles),)
    else:
        ancilla = width + step.clock.qubits
        clock = tuple(range(width, ancilla))
        tick = values * step.clock.time - 2 * np.pi * OFFSET / len(step.clock.table)
        estimate = _phase_estimation(inputs, clock, tick, accepts)
        rotation = ir.EigenvalueRotation(ancilla, clock, step.clock.table)
        middle = (*estimate, rotation, *ir.inverted(estimate))
    rows = tuple(range(ir.value.qubits_for(matrix.shape[0])))
    operations = (
        ir.Isometry(inputs, padded(matrix.right, len(values)), adjoint=True),
        *middle,
        ir.Isometry(rows, padded(matrix.left, 1 << len(rows))),
    )
    return step.measured(ancilla + 1, operations)


def _phase_estimation(
    index: ir.Qubits, clock: ir.Qubits, tick: ir.Array, accepts: Accepts
) -> tuple[Operation, ...]:
    """QPE on diag(exp(i tick)), up to phases on `index` that its inverse takes back."""
    order, fourier = inverse_fourier(clock, accepts)
    powers: list[Operation]
    if len(index + clock) <= 12 and takes_diagonal(accepts, (*index, *order)):
        powers = [ir.Diagonal((*index, *order), np.outer(range(1 << len(clock)), tick).ravel())]
    else:
        powers = [ir.MultiplexedRotation("z", q, index, tick * 2**j) for j, q in enumerate(order)]
    return (*map(ir.H, clock), *powers, *fourier)
