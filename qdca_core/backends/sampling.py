"""Drawing shots from exact probabilities, and the memory that exact states need."""

from functools import cache

import numpy as np
import psutil

from qdca_core.backends.contract import Outcomes
from qdca_core.errors import BackendError, TooLargeError
from qdca_core.ir import Array, Qubits

_WORKING_COPIES = 6  # the state, an engine's buffers, and the probabilities drawn from it
_NORM_TOLERANCE = 0.01  # single precision drifts over a long circuit


@cache
def most_qubits() -> int:
    """The widest state vector that this machine could simulate if it were otherwise idle."""
    return int(psutil.virtual_memory().total // (16 * _WORKING_COPIES)).bit_length() - 1


def require_memory(amplitudes: int, what: str) -> None:
    """Refuse a simulation of this many complex amplitudes if the machine cannot hold it."""
    needed = 16 * _WORKING_COPIES * amplitudes
    if needed > 1 << 28 and needed > (available := psutil.virtual_memory().available):
        raise TooLargeError(
            f"{what} needs about {needed / 2**30:,.0f} GiB of memory and {available / 2**30:,.0f} "
            "GiB is available; try method 'block-encoding', fewer clock qubits or backend 'numpy'"
        )


def marginal(probabilities: Array, qubits: Qubits) -> Array:
    """The distribution of outcomes when only `qubits` of a whole state are measured."""
    width = len(probabilities).bit_length() - 1
    if qubits == tuple(range(width)):
        return probabilities
    axes = [width - 1 - qubit for qubit in reversed(qubits)]
    tensor = np.moveaxis(probabilities.reshape((2,) * width), axes, range(len(axes)))
    summed: Array = tensor.reshape(1 << len(qubits), -1).sum(axis=1)
    return summed


def draw(weights: Array, shots: int, rng: np.random.Generator) -> Array:
    """Multinomial counts for unnormalised `weights`, in time that does not grow with `shots`."""
    if shots == 0:
        return np.zeros(len(weights), np.int64)
    if 4 * shots > len(weights):
        return rng.multinomial(shots, weights / weights.sum())
    cumulative = np.cumsum(weights)
    hits = np.searchsorted(cumulative, np.sort(rng.random(shots)) * cumulative[-1], side="right")
    return np.bincount(hits, minlength=len(weights))


def draw_outcomes(
    probabilities: Array, qubits: Qubits, shots: int, rng: np.random.Generator
) -> Outcomes:
    """Measure `qubits` of a state that has these basis-state probabilities."""
    distribution = marginal(np.asarray(probabilities, np.float64), qubits)
    if not abs((total := distribution.sum()) - 1) < _NORM_TOLERANCE:
        raise BackendError(f"the simulator's probabilities sum to {total:.3g}, not 1")
    counts = draw(distribution, shots, rng)
    seen = np.flatnonzero(counts)
    return Outcomes(seen, counts[seen])
