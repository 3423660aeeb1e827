"""The share of shots in which nothing errs, and refusing a circuit that leaves too few."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from qdca_core.devices.calibration import Calibration
from qdca_core.errors import TooLargeError
from qdca_core.ir import DivideStep, Qubits, Spectrum
from qdca_core.synthesis import Resources, divide_resources

DEFAULT_MIN_FIDELITY = 0.02

# Two-qubit gates after routing per CX of a divide circuit, as measured on our own routes.
_GROWTH_ON_SQUARES, _GROWTH_ON_HEAVY_HEX = 1.3, 1.5
_SHAPES = ((2, 2), (4, 4), (8, 4), (8, 8), (16, 4), (16, 8), (16, 16), (32, 16), (32, 32))


def error_free_share(calibration: Calibration, gates: Iterable[Qubits], measured: Qubits) -> float:
    """For a placed circuit, given as the physical qubits of each gate and of the measurement."""
    errors = [calibration.pauli_error(qubits) for qubits in gates]
    errors += [calibration.readout_errors[qubit] for qubit in measured]
    return math.prod(1 - error for error in errors)


def typical_error_free_share(
    calibration: Calibration, size: Resources, *, routed: bool = False
) -> float:
    """For a circuit that has yet to be placed, from the median errors.

    Unless `size` is already `routed`, it grows by the swaps that the device's layout needs.
    """
    gates = float(size.two_qubit_gates)
    if not (routed or calibration.all_to_all):
        squares = max(map(len, calibration.neighbours.values())) >= 4
        gates *= _GROWTH_ON_SQUARES if squares else _GROWTH_ON_HEAVY_HEX
    read = (1 - calibration.median_readout_error) ** size.qubits
    return float((1 - calibration.median_cx_error) ** gates * read)


def require_signal(
    calibration: Calibration, size: Resources, share: float, min_fidelity: float
) -> None:
    """Refuse a circuit whose error-free `share` is under `min_fidelity`, and say what would fit."""
    if share >= min_fidelity:
        return
    fitting = [
        f"{rows} x {columns} ({_block_encoded(rows, columns).two_qubit_gates} two-qubit gates)"
        for rows, columns in _SHAPES
        if _block_encoded(rows, columns).qubits <= len(calibration.one_qubit_errors)
        and typical_error_free_share(calibration, _block_encoded(rows, columns)) >= min_fidelity
    ]
    fits = f"a matrix of up to {fitting[-1]}" if fitting else "no matrix"
    clean = f"about {share:.2%}" if share >= 1e-4 else "under 0.01%"
    raise TooLargeError(
        f"{calibration.device} would return only noise: with {size.two_qubit_gates:,} two-qubit "
        f"gates on {size.qubits} qubits, {clean} of the shots would be free of errors "
        f"({calibration.source}), and min_fidelity is {min_fidelity:g}. With method "
        f"'block-encoding', {fits} would fit, or a larger one if fitted or of low rank"
    )


@cache
def _block_encoded(rows: int, columns: int) -> Resources:
    matrix = np.random.default_rng(0).standard_normal((rows, columns))
    return divide_resources(DivideStep(Spectrum.of(matrix), None))
