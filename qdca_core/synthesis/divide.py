"""The divide step, rewritten through the SVD.

With X = U S V^T the five blocks are V^T, phase estimation on diag(S), the rotation, inverse phase
estimation, and U: the basis changes between the controlled powers cancel. The clock's table is odd,
so the eigenvalues -S add nothing that +S does not, and the flag qubit goes too.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from qdca_core import ir
from qdca_core.errors import TooLargeError
from qdca_core.ir import Circuit, DivideStep, FittedStep, Operation, Spectrum
from qdca_core.ir.value import padded, qubits_for
from qdca_core.options import DivideOptions, can_fit
from qdca_core.synthesis import filters
from qdca_core.synthesis.accepted_blocks import Accepts, gates_only, needs_gates
from qdca_core.synthesis.expansion import MOST_OPERATIONS, expand, unsupported
from qdca_core.synthesis.factorisations import reflects
from qdca_core.synthesis.fitting import fit
from qdca_core.synthesis.resources import GateCount, Resources, count_resources

_LEAST_SAVING = 4  # two-qubit gates; fewer would not make up for the fit's error and lost shots


def divide_step(
    matrix: Spectrum, options: DivideOptions | None = None, *, noisy: bool = False
) -> DivideStep:
    """The step that `options` ask for. It is fitted only if that saves enough gates."""
    options = options or DivideOptions()
    exact = DivideStep.build(matrix, options, noisy=noisy)
    wanted = options.compile == "fitted" or (options.compile is None and noisy)
    if not (wanted and exact.clock is None and can_fit(matrix.shape)):
        return exact
    gates = GateCount.of(_rewritten(exact, gates_only).operations, exact.compiled_qubits)
    return fit(matrix, gates.two_qubit_gates - _LEAST_SAVING) or exact


def compile_divide(step: DivideStep, accepts: Accepts) -> Circuit:
    """The circuit after state preparation, expanded for `accepts`.

    It keeps the amplitudes that `step.body()` keeps, for every direction on `step.inputs`.
    """
    if step.simulation == "swap" and not accepts(ir.Reset(0)):
        raise unsupported(ir.Reset(0))
    body = _rewritten(step, accepts)
    keeps_steps = step.simulation != "exact" and accepts(ir.Repeat((), 1))
    if needs_gates(accepts) and not keeps_steps:
        count = GateCount.of(body.operations, body.num_qubits)
        if count.gates > MOST_OPERATIONS:
            size = f"{count.gates:,} gates, {count.two_qubit_gates:,} of them on two qubits"
            raise _too_large(step, size)
    operations = tuple(islice(expand(body.operations, accepts), MOST_OPERATIONS + 1))
    if len(operations) > MOST_OPERATIONS:
        raise _too_large(step, f"at least {len(operations):,} operations")
    return replace(body, operations=operations)


def divide_resources(step: DivideStep) -> Resources:
    """What one whole circuit takes as gates, its state preparation included."""
    any_direction = np.eye(1, step.matrix.shape[1])  # the layout is the same for all
    whole = step.batch(_rewritten(step, gates_only), any_direction, (0,)).circuit(0)
    return replace(count_resources(whole), fit_error=step.fit_error)


def _too_large(step: DivideStep, size: str) -> TooLargeError:
    rows, columns = step.matrix.shape
    if step.simulation == "exact":
        advice = "use a smaller matrix, or a simulator that takes whole blocks"
    else:
        advice = f"lower steps ({step.steps:,}) or clock_qubits, or use simulation 'exact'"
    return TooLargeError(
        f"the circuit for this {rows:,} x {columns:,} matrix has {size}, and the limit is "
        f"{MOST_OPERATIONS:,}; {advice}"
    )


def _rewritten(step: DivideStep, accepts: Accepts) -> Circuit:
    if step.simulation != "exact" or isinstance(step, FittedStep):
        return step.body()
    matrix, rows = step.matrix, tuple(range(qubits_for(step.matrix.shape[0])))
    right, left = padded(matrix.right, 1 << len(step.inputs)), padded(matrix.left, 1 << len(rows))
    values = matrix.values.copy()
    # Input qubits above the row register need no filtering: the measurement rejects them.
    index = step.inputs[: len(rows)]
    ancilla = matrix.index_qubits + (step.clock.qubits if step.clock else 0)
    registers = filters.Registers(index, tuple(range(matrix.index_qubits, ancilla)), ancilla)
    middle: tuple[Operation, ...]
    if needs_gates(accepts):
        for basis in (left, right):
            if reflects(basis):  # costly as gates, while a negative singular value is free
                basis[:, 0] *= -1
                values[0] *= -1
        middle = filters.as_gates(values, step.clock, registers)
    else:
        middle = filters.as_blocks(values, step.clock, registers, accepts)
    operations = ir.Isometry(step.inputs, right, adjoint=True), *middle, ir.Isometry(rows, left)
    return step.measured(ancilla + 1, operations)
