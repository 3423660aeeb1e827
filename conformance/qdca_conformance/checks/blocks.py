"""Tier `blocks`: each block plain, inverted and controlled, on qubits that are out of order.

Angles are tens of radians where a block has any, so that a small relative error shows.
"""

from collections.abc import Iterator
from math import pi

import numpy as np

from qdca_conformance.inputs import gaussian, mixer, orthonormal, spectrum, unit_rows
from qdca_conformance.trial import Trial
from qdca_core import ir
from qdca_core.backends.reference import operator
from qdca_core.ir import Array, Batch, Circuit, Controlled, Operation

_THREE, _TWO, _CONTROL = (2, 0, 3), (2, 0), 1
_ORDER = "the block's qubits are in the vendor's order: the first must be the least significant"
_CONTROLLED = "the control is misplaced, or the block's global phase is lost under control"


def check_prepare_state(trial: Trial) -> None:
    """A basis state on mirrored qubits, a complex state, and amplitudes spanning 11 decades."""
    trial.verify_operations(3, ir.PrepareState((2, 1, 0), np.eye(8)[1]), cause=_ORDER)
    steep = unit_rows(np.logspace(0, -11, 8) * [1, -1, 1, 0, -1, -1, 1, 1])
    cause = "the vendor's state preparation loses small amplitudes or signs"
    trial.verify_operations(3, ir.PrepareState((0, 1, 2), steep), cause=cause)
    amplitudes = unit_rows(gaussian(trial.inputs, 8))
    _verify_partial(trial, ir.PrepareState(_THREE, amplitudes), amplitudes[:, None])


def check_unitary(trial: Trial) -> None:
    """A complex matrix on two qubits, and a real one on three."""
    cause = f"the matrix is transposed or conjugated, or {_ORDER}"
    _verify_forms(trial, ir.Unitary(_TWO, orthonormal(gaussian(trial.inputs, 4, 4))), cause)
    _verify_on_preimages(
        trial, ir.Unitary(_THREE, orthonormal(trial.inputs.normal(size=(8, 8)))), cause=cause
    )


def check_near_degenerate_unitary(trial: Trial) -> None:
    """Controlled unitaries whose eigenphases are 0, 1e-9, 1e-5 and 1e-3 apart."""
    cause = "the vendor's synthesis is inexact near the identity or for repeated eigenvalues"
    for gap in (0, 1e-9, 1e-5, 1e-3):
        basis = orthonormal(gaussian(trial.inputs, 4, 4))
        matrix = basis * np.exp(1j * (0.8 + gap * np.arange(4))) @ basis.conj().T
        _verify_on_preimages(
            trial, Controlled(_CONTROL, ir.Unitary(_TWO, matrix)), cause=cause, circuits=1
        )


def check_isometry(trial: Trial) -> None:
    """Three real columns on three qubits, and two complex ones on two."""
    real = orthonormal(trial.inputs.normal(size=(8, 3)))
    _verify_partial(trial, ir.Isometry(_THREE, real), real)
    columns = orthonormal(gaussian(trial.inputs, 4, 2))
    _verify_partial(trial, ir.Isometry(_TWO, columns), columns)


def check_diagonal(trial: Trial) -> None:
    """Phases on three qubits."""
    block = ir.Diagonal(_THREE, trial.inputs.uniform(-30, 30, 8))
    _verify_forms(trial, block, f"the phases are negated or scaled, or {_ORDER}")


def check_qft(trial: Trial) -> None:
    """The Fourier transform on three qubits."""
    cause = f"the final swaps are missing, the exponent is negated, or {_ORDER}"
    _verify_forms(trial, ir.QFT(_THREE), cause)


def check_multiplexed_rotation(trial: Trial) -> None:
    """Rotations about Y and Z under two controls, and under none."""
    cause = f"the angles are scaled or negated, the axis is wrong, or {_ORDER}"
    first, second = trial.inputs.uniform(-30, 30, (2, 4))
    _verify_forms(trial, ir.MultiplexedRotation("y", 2, (3, 0), first), cause)
    _verify_forms(trial, ir.MultiplexedRotation("z", 0, (2, 3), second), cause)
    _verify_on_preimages(trial, ir.MultiplexedRotation("y", 0, (), first[:1]), cause=cause)


def check_controlled_gates(trial: Trial) -> None:
    """Every gate under a control, where a global phase becomes a relative one; two controls."""
    gates = (ir.H(0), ir.RZ(0, 27.0), ir.X(2), ir.RY(2, -23.0), ir.CX(2, 0), ir.GlobalPhase(1.9))
    _verify_on_preimages(trial, *(Controlled(_CONTROL, gate) for gate in gates), cause=_CONTROLLED)
    twice = (Controlled(2, Controlled(_CONTROL, gate)) for gate in (gates[1], gates[-1]))
    _verify_on_preimages(trial, *twice, cause=f"a second control is dropped, or {_CONTROLLED}")


def check_repeat(trial: Trial) -> None:
    """A sequence three times, no times, and within another repeat."""
    sequence = (ir.RY(0, 0.9), ir.CX(0, 2), ir.RZ(2, 1.3), ir.GlobalPhase(0.6))
    cause = "the count is wrong, or the sequence is out of order"
    _verify_forms(trial, ir.Repeat(sequence, 3), cause)
    nested = ir.Repeat((ir.Repeat(sequence, 2), ir.H(2)), 2)
    _verify_on_preimages(trial, ir.Repeat((ir.X(0),), 0), nested, cause=cause)


def check_exact_evolution(trial: Trial) -> None:
    """exp(+iHt) for a 3 x 2 matrix, which is padded."""
    block = ir.Evolution(_THREE, spectrum(trial.inputs, 3, 2, 1.0, 0.63), 19.9)
    _verify_forms(trial, block, f"the evolution is exp(-iHt), its time is scaled, or {_ORDER}")


def check_trotter_evolution(trial: Trial) -> None:
    """Two steps of the product formula, so long that they are far from the exact evolution."""
    block = ir.Evolution(_TWO, spectrum(trial.inputs, 2, 2, 1.0, 0.4), 9.0, "trotter", 2)
    cause = "`simulation` or `steps` is ignored, the terms are out of order, or time is negated"
    _verify_forms(trial, block, cause)


def check_swap_evolution(trial: Trial) -> None:
    """One plain and one controlled step of the modified swap, with its reset."""
    trial.needs(reset=True)
    step = ir.Evolution(_TWO, spectrum(trial.inputs, 2, 2, 1.0, 0.7), 0.45, "swap", 1, (4, 3))
    cause = "the step is run as a unitary, its time is negated, or the scratch is not reset"
    for operation in (step, Controlled(_CONTROL, step)):
        body = Circuit.measuring_all(5, operation, *mixer(trial.inputs, 3))
        states = unit_rows(gaussian(trial.inputs, 2, 8))
        trial.verify(Batch(body, (0, 1, 2), states, (0, 0)), cause, pure=False)


def check_phase_estimation(trial: Trial) -> None:
    """Two clock qubits read 1/4 for U = iI; then an evolution, with readings offset."""
    cause = "the unitary's global phase is lost under control, or the clock is reversed"
    for unitary in (ir.Unitary((0,), 1j * np.eye(2)), ir.GlobalPhase(pi / 2)):
        trial.verify_operations(3, ir.PhaseEstimation(unitary, (1, 2)), cause=cause)
    cause = f"`offset` is ignored, the powers are in the wrong order, or {cause}"
    evolution = ir.Evolution(_TWO, spectrum(trial.inputs, 2, 2, 1.0, 0.4), 2.2)
    _verify_on_preimages(trial, ir.PhaseEstimation(evolution, (3, 1), 0.5), cause=cause)
    _verify_forms(trial, ir.PhaseEstimation(ir.RY(2, 1.7), (3, 0), 0.5), cause)


def check_eigenvalue_rotation(trial: Trial) -> None:
    """A table with both signs, and with the extreme -1."""
    block = ir.EigenvalueRotation(2, (3, 0), np.array([0.3, -1, 0.9, -0.5]))
    _verify_forms(trial, block, f"the table is not the amplitude left on |0>, or {_ORDER}")


def _forms(block: Operation, cause: str) -> Iterator[tuple[Operation, str]]:
    yield block, cause
    yield block.inverse(), "the inverse is wrong: `adjoint` is ignored, or does not conjugate"
    yield Controlled(_CONTROL, block), _CONTROLLED


def _verify_forms(trial: Trial, block: Operation, cause: str) -> None:
    for form, its_cause in _forms(block, cause):
        _verify_on_preimages(trial, form, cause=its_cause)


def _verify_on_preimages(
    trial: Trial, *operations: Operation, cause: str, circuits: int = 2
) -> None:
    """Start from the states that should end as basis states, so that any stray shot is a fault."""
    width = 1 + max(qubit for operation in operations for qubit in operation.qubits)
    body = Circuit.measuring_all(width, *operations, *mixer(trial.inputs, width))
    ends = trial.inputs.choice(1 << width, circuits, replace=False)
    starts = operator(width, body.operations)[ends].conj()
    trial.verify(Batch(body, body.measure.row, starts, (0,) * circuits), cause)


def _verify_partial(trial: Trial, block: ir.PrepareState | ir.Isometry, columns: Array) -> None:
    """Check a block that is specified by its first `columns`, on no input outside their reach."""
    first = np.eye(*columns.shape)
    cause = f"the columns are conjugated or have lost their phases, or {_ORDER}"
    width = 1 + max(block.targets)
    for (form, its_cause), span in zip(_forms(block, cause), (first, columns, first), strict=True):
        body = Circuit.measuring_all(width, form, *mixer(trial.inputs, width))
        weights = gaussian(trial.inputs, 2, 2, span.shape[1])  # circuit, control, column
        inputs, states = (*block.targets, _CONTROL), weights @ span.T
        if span is first and isinstance(block, ir.PrepareState):
            inputs, states = (_CONTROL,), weights  # its targets must be untouched
        trial.verify(Batch(body, inputs, unit_rows(states.reshape(2, -1)), (0, 0)), its_cause)
