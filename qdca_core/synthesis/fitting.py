"""Fitting a short circuit to a small matrix, by Levenberg-Marquardt.

A noisy device does better with 18 two-qubit gates that are 98% right than with 38 exact ones. Only
the kept branch K of the circuit is fitted, and no measurement sees the phase of a row, so the fit
minimises |(P K - T) W| over the gates and the row phases P. T is the scaled matrix, and W weights
its columns so that the square of that norm approximates the fit's error.

The fit depends on the matrix alone: not on a direction, a device or a run's seed.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import ThreadpoolController

from qdca_core.ir import Array, FittedStep, Qubits, Spectrum
from qdca_core.ir.value import padded
from qdca_core.synthesis.brickwork import (
    Brickwork,
    ForwardPass,
    bloch_vectors,
    quarter_turned,
    xy_rotations,
)

# At this error one more CZ removes about 0.004 of it, and adds as much or more on today's devices.
LARGEST_FIT_ERROR = 0.018

# An imaginary error changes a probability only to second order. A random start counts it in full,
# which avoids local minima.
_IMAGINARY_WEIGHT = 0.65
_SMALLEST_WEIGHTED = 0.03  # of the largest singular value; below it the weights would diverge
_ERROR_WITHOUT_ANCILLA = 0.01
_DIRECTIONS = 1024
_DECIMALS = 6
# A CZ brings four parameters, so an exact fit would take 0.25 CZ per real equation.
_LEAST_CZS_PER_EQUATION, _USUAL_CZS_PER_EQUATION = 0.125, 0.16
_ERROR_PER_PIN = 7e-4  # about what a pulse costs on Cepheus
_PIN_ROUNDS, _MOST_FAILED_PINS = 16, 4
_STARTS, _SPARE_CZS = 4, 2
_STALLED, _PATIENCE = 0.997, 2  # the cost fell by less than 0.3% over two steps
_NEGLIGIBLE = 1e-4
_FIRST_DAMPING, _DAMPING_TRIES = 0.05, 8

_thread_pools = cache(ThreadpoolController)


def fit(matrix: Spectrum, most_gates: int) -> FittedStep | None:
    """A step within LARGEST_FIT_ERROR, of few CZs. None if `most_gates` are not enough."""
    target = _Target.of(matrix)
    # A start that needs more CZs than usual is in a poor local minimum. Each next start has more
    # CZs, as that makes such minima rare, and only the last may grow without that limit.
    starts = np.linspace(target.least_count, target.usual_count, _STARTS).astype(int).tolist()
    limits = [target.usual_count + _SPARE_CZS] * (_STARTS - 1) + [most_gates]
    # On matrices this small, BLAS threads only wait for each other: 60 times longer on a busy CPU.
    with _thread_pools().limit(limits=1, user_api="blas"):
        for seed, (start, limit) in enumerate(zip(starts, limits, strict=True)):
            counts = range(start, min(limit, most_gates) + 1)
            if counts and (step := _grow(matrix, target, seed, counts)):
                return step
    return None


def _grow(matrix: Spectrum, target: "_Target", seed: int, counts: range) -> FittedStep | None:
    """From one random start, descend and add a CZ in turn, until the error is small enough."""
    layout = Brickwork.on(target.line, counts[0])
    # RandomState is the one stream that NumPy promises never to change.
    angles = np.random.RandomState(seed).standard_normal((2, len(layout.qubit_of), 2))
    gates = _descend(target, layout, xy_rotations(angles[0]) @ xy_rotations(angles[1]), 1.0)
    for _ in counts:
        gates = _descend(target, layout, gates, _IMAGINARY_WEIGHT)
        if target.error_of(target.kept_by(layout, gates)) <= LARGEST_FIT_ERROR:
            gates = _with_fewer_pulses(target, layout, gates)
            error = target.error_of(kept := target.kept_by(layout, gates))
            fitted, qubits = layout.emit(gates), len(target.line)
            return FittedStep(matrix, None, qubits=qubits, gates=fitted, operator=kept, error=error)
        layout, gates = layout.extended(gates)
    return None


def _with_fewer_pulses(target: "_Target", layout: Brickwork, gates: Array) -> Array:
    """Pin gates to quarter turns where that costs little: those take one pulse, and others two."""
    pinned, failures = np.zeros(len(gates), bool), 0
    tried, error = pinned.copy(), target.error_of(target.kept_by(layout, gates))
    while failures < _MOST_FAILED_PINS and not tried.all():
        offsets = np.where(tried, np.inf, np.abs(bloch_vectors(gates)[2]))
        nearest = np.argsort(offsets, kind="stable")[: max(1, len(gates) // _PIN_ROUNDS)]
        more = pinned.copy()
        more[nearest] = tried[nearest] = True
        trial = _descend(target, layout, quarter_turned(gates, more), _IMAGINARY_WEIGHT, more)
        allowed = min(error + _ERROR_PER_PIN * len(nearest), LARGEST_FIT_ERROR)
        if (after := target.error_of(target.kept_by(layout, trial))) <= allowed:
            gates, pinned, error = trial, more, after
        else:
            failures += 1
    return gates


@cache
def _directions(columns: int) -> Array:
    """(columns, _DIRECTIONS): the fixed Gaussian points over which means are taken."""
    return np.random.RandomState(1).standard_normal((columns, _DIRECTIONS))


@dataclass(frozen=True, eq=False)
class _Target:
    """A matrix, prepared for the fit."""

    line: Qubits
    """The circuit's qubits, in the order in which CZs join them."""
    least_count: int
    """The fewest CZs worth trying, by the equations that the matrix's rank and rows set."""
    usual_count: int
    """What a matrix of this shape with no structure takes."""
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
        level = values[:unscaled].mean() if unscaled else 1.0
        if weights[:unscaled] @ (values[:unscaled] - level) ** 2 > _ERROR_WITHOUT_ANCILLA:
            width, unscaled, level = width + 1, 0, 1.0
        # The inputs are the lowest qubits. The ancilla, or another high one, goes beside them.
        has_spare = 1 << (width - 1) >= max(2, columns)
        line = (width - 1, *range(width - 1)) if has_spare else tuple(range(width))
        rank = np.count_nonzero(values > _SMALLEST_WEIGHTED)
        equations = np.count_nonzero(dense.any(axis=1)) * (2 * rank - 1) - unscaled**2
        weighting, exact = right.T * np.sqrt(weights), np.abs(dense @ _directions(columns))
        return cls(
            line,
            _SPARE_CZS + int(_LEAST_CZS_PER_EQUATION * max(0, equations)),
            math.ceil(_USUAL_CZS_PER_EQUATION * rows * (2 * columns - 1)),
            padded(weighting * level, 1 << width).astype(complex),
            dense @ weighting,
            exact / np.linalg.norm(exact, axis=0),
        )

    def kept_by(self, layout: Brickwork, gates: Array) -> Array:
        """K, (rows, columns)."""
        return layout.run(gates, np.eye(*self.inputs.shape)).states[-1, : len(self.weighted)]

    def error_of(self, kept: Array) -> float:
        """One minus the mean Hellinger overlap, (sum sqrt(p q))^2, with the exact distribution."""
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
    def of(cls, target: _Target, layout: Brickwork, gates: Array, imaginary_weight: float) -> Self:
        forward = layout.run(gates, target.inputs)
        kept = forward.states[-1, : len(target.weighted)]
        phases = np.exp(-1j * np.angle((kept * target.weighted).sum(axis=1)))
        misfit = kept * phases[:, None] - target.weighted
        misfit.imag *= imaginary_weight
        residual = misfit.ravel().view(float)
        return cls(gates, forward, phases, residual, float(residual @ residual))


def _without_tilting(jacobian: Array, gates: Array, pinned: Array) -> Array:
    """A pinned gate may turn only about its own Bloch vector, which keeps that on the equator."""
    axes, pairs = bloch_vectors(gates[pinned])[:2].T, jacobian.reshape(len(gates), 2, -1)
    pairs[pinned] = axes[:, :, None] * (axes[:, None] @ pairs[pinned])
    return jacobian


def _descend(
    target: _Target,
    layout: Brickwork,
    gates: Array,
    imaginary_weight: float,
    pinned: Array | None = None,
) -> Array:
    """Improve `gates` until progress stalls. Those that are `pinned` stay quarter turns."""
    pinned = np.zeros(len(gates), bool) if pinned is None else pinned
    unit_rows = target.weighted / np.linalg.norm(target.weighted, axis=1, keepdims=True).clip(1e-9)
    rows, identity = np.eye(len(unit_rows), len(target.inputs)), np.eye(2 * len(gates))
    best, damping = _Trial.of(target, layout, gates, imaginary_weight), _FIRST_DAMPING
    costs = [np.inf] * _PATIENCE
    while _NEGLIGIBLE < best.cost < _STALLED * costs[-_PATIENCE]:
        costs.append(best.cost)
        slopes = layout.jacobian(best.forward, rows * best.phases[:, None])
        # P follows the gates, and takes up any change along i times a row (variable projection).
        slopes.imag -= np.einsum("prc,rc->pr", slopes.imag, unit_rows)[:, :, None] * unit_rows
        slopes.imag *= imaginary_weight
        jacobian = slopes.reshape(len(slopes), -1).view(float)
        jacobian = _without_tilting(jacobian, best.gates, pinned)
        normal, gradient = jacobian @ jacobian.T, jacobian @ best.residual
        for _ in range(_DAMPING_TRIES):
            step = lapack.dposv(normal + damping * identity, -gradient)[1]
            moved = quarter_turned(xy_rotations(step.reshape(-1, 2)) @ best.gates, pinned)
            trial = _Trial.of(target, layout, moved, imaginary_weight)
            if trial.cost < best.cost:
                best, damping = trial, damping / 2
                break
            damping *= 4
    return best.gates
