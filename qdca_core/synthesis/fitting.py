"""Fitting a short circuit to a small matrix, by Levenberg-Marquardt.

A noisy device does better with 19 two-qubit gates that are 98% right than with 39 exact ones. Only
the kept branch K of the circuit is fitted, and no measurement sees the phase of a row, so the fit
minimises |(P K - T) W| over the gates and the row phases P. T is the scaled matrix, and W weights
its columns so that the square of that norm approximates the mean infidelity.

The fit depends on the matrix alone: not on a direction, a device or a run's seed.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from qdca_core.ir import Array, FittedStep, Qubits, Spectrum
from qdca_core.ir.value import padded
from qdca_core.synthesis.brickwork import Brickwork, ForwardPass, xy_rotations

# At this error one more CZ gains about 0.4% of fidelity, and costs more on today's devices.
LARGEST_FIT_ERROR = 0.017

_SCALE = 0.95  # keeping all of the largest singular value would take about one more CZ
_SMALLEST_WEIGHTED = 0.05  # of the largest singular value; below it the weights would diverge
_ERROR_WITHOUT_ANCILLA = 0.01
_DIRECTIONS = 1024
_DECIMALS = 6
# A CZ brings four parameters, so an exact fit would take 0.25 CZ per real equation.
_FIRST_CZS_PER_EQUATION, _USUAL_CZS_PER_EQUATION = 0.153, 0.185
_RESTARTS = 3
_STALLED, _PATIENCE = 0.98, 2  # the cost fell by less than 2% over two steps
_NEGLIGIBLE = 1e-4
_FIRST_DAMPING, _DAMPING_TRIES = 0.05, 8


def fit(matrix: Spectrum, most_gates: int) -> FittedStep | None:
    """A step within LARGEST_FIT_ERROR, of few CZs. None if `most_gates` are not enough."""
    target = _Target.of(matrix)
    if target.first_count > most_gates:
        return None
    # A start that needs more CZs than usual is in a poor local minimum; another does better.
    limits = [target.usual_count] * _RESTARTS * (target.usual_count < most_gates)
    for seed, limit in enumerate([*limits, most_gates]):
        if step := _grow(matrix, target, seed, limit):
            return step
    return None


def _grow(matrix: Spectrum, target: "_Target", seed: int, limit: int) -> FittedStep | None:
    """From one random start, descend and add a CZ in turn, until the error is small enough."""
    layout = Brickwork.on(target.line, target.first_count)
    # RandomState is the one stream that NumPy promises never to change.
    angles = np.random.RandomState(seed).standard_normal((2, len(layout.qubit_of), 2))
    gates = xy_rotations(angles[0]) @ xy_rotations(angles[1])
    (rows, columns), qubits = matrix.shape, len(target.line)
    while len(layout.pairs) <= limit:
        gates = _descend(target, layout, gates)
        kept = layout.run(gates, np.eye(1 << qubits, columns)).states[-1, :rows]
        if (error := target.error_of(kept)) <= LARGEST_FIT_ERROR:
            emitted = layout.emit(gates)
            return FittedStep(
                matrix, None, qubits=qubits, gates=emitted, operator=kept, error=error
            )
        layout, gates = layout.extended(gates)
    return None


@cache
def _directions(columns: int) -> Array:
    """(columns, _DIRECTIONS): the fixed Gaussian points over which means are taken."""
    return np.random.RandomState(1).standard_normal((columns, _DIRECTIONS))


@dataclass(frozen=True, eq=False)
class _Target:
    """A matrix, prepared for the fit."""

    line: Qubits
    """The circuit's qubits, in the order in which CZs join them."""
    first_count: int
    usual_count: int
    inputs: Array
    """W, padded to (2^qubits, columns)."""
    weighted: Array
    """T W."""
    amplitudes: Array
    """(rows, _DIRECTIONS): |T b| / norm, for each of `_directions`."""

    @classmethod
    def of(cls, matrix: Spectrum) -> Self:
        # Rounded, so that a last bit that differs from run to run does not change the circuit.
        dense = (matrix.dense() / matrix.values[0]).round(_DECIMALS) + 0.0
        (rows, columns), width = dense.shape, matrix.index_qubits
        _, values, right = np.linalg.svd(dense)
        values, squares = padded(values, columns), _directions(columns) ** 2
        # Along singular vector j an error counts E[b_j^2 / |T b|^2].
        weights = np.mean(squares / (values.clip(_SMALLEST_WEIGHTED) ** 2 @ squares), axis=1)
        # With no ancilla only the padding rows reject, and each can lower one singular value.
        unscaled = max(0, columns - ((1 << width) - rows))
        level = values[:unscaled].mean() if unscaled else 1 / _SCALE
        if weights[:unscaled] @ (values[:unscaled] - level) ** 2 > _ERROR_WITHOUT_ANCILLA:
            width, unscaled, level = width + 1, 0, 1 / _SCALE
        # The inputs are the lowest qubits. The ancilla, or another high one, goes beside them.
        has_spare = 1 << (width - 1) >= max(2, columns)
        line = (width - 1, *range(width - 1)) if has_spare else tuple(range(width))
        rank = np.count_nonzero(values > _SMALLEST_WEIGHTED)
        equations = np.count_nonzero(dense.any(axis=1)) * (2 * rank - 1) - unscaled**2
        weighting, exact = right.T * np.sqrt(weights), np.abs(dense @ _directions(columns))
        return cls(
            line,
            int(_FIRST_CZS_PER_EQUATION * max(0, equations)) if width > 1 else 0,
            math.ceil(_USUAL_CZS_PER_EQUATION * rows * (2 * columns - 1)),
            padded(weighting * level, 1 << width).astype(complex),
            dense @ weighting,
            exact / np.linalg.norm(exact, axis=0),
        )

    def error_of(self, kept: Array) -> float:
        """One minus the mean fidelity, (sum sqrt(p q))^2, of the distribution that `kept` gives."""
        directions = _directions(kept.shape[1])
        chances = (kept.real @ directions) ** 2 + (kept.imag @ directions) ** 2
        overlaps = (np.sqrt(chances) * self.amplitudes).sum(axis=0)
        return max(0.0, float(1 - np.mean(overlaps**2 / chances.sum(axis=0))))


class _Trial(NamedTuple):
    """One set of gates, evaluated."""

    gates: Array
    forward: ForwardPass
    phases: Array
    """P: for each row, the phase that brings it nearest to the target's."""
    residual: Array
    cost: float

    @classmethod
    def of(cls, target: _Target, layout: Brickwork, gates: Array) -> Self:
        forward = layout.run(gates, target.inputs)
        kept = forward.states[-1, : len(target.weighted)]
        phases = np.exp(-1j * np.angle((kept * target.weighted).sum(axis=1)))
        residual = (kept * phases[:, None] - target.weighted).ravel().view(float)
        return cls(gates, forward, phases, residual, float(residual @ residual))


def _descend(target: _Target, layout: Brickwork, gates: Array) -> Array:
    """Improve `gates` until progress stalls."""
    unit_rows = target.weighted / np.linalg.norm(target.weighted, axis=1, keepdims=True).clip(1e-9)
    rows, identity = np.eye(len(unit_rows), len(target.inputs)), np.eye(2 * len(gates))
    best, damping = _Trial.of(target, layout, gates), _FIRST_DAMPING
    costs = [np.inf] * _PATIENCE
    while _NEGLIGIBLE < best.cost < _STALLED * costs[-_PATIENCE]:
        costs.append(best.cost)
        slopes = layout.jacobian(best.forward, rows * best.phases[:, None])
        # P follows the gates, and takes up any change along i times a row (variable projection).
        slopes.imag -= np.einsum("prc,rc->pr", slopes.imag, unit_rows)[:, :, None] * unit_rows
        jacobian = slopes.reshape(len(slopes), -1).view(float)
        normal, gradient = jacobian @ jacobian.T, jacobian @ best.residual
        for _ in range(_DAMPING_TRIES):
            step = lapack.dposv(normal + damping * identity, -gradient)[1]
            trial = _Trial.of(target, layout, xy_rotations(step.reshape(-1, 2)) @ best.gates)
            if trial.cost < best.cost:
                best, damping = trial, damping / 2
                break
            damping *= 4
    return best.gates
