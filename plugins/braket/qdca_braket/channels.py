"""Noise channels on the kernels of Braket's density-matrix engine."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from braket.default_simulator.linalg_utils import multiply_matrix

from qdca_core.ir import Array, Qubits


class Channel(NamedTuple):
    """Kraus operators (k, size, size) on `qubits`, of which the first is the least significant."""

    kraus: Array
    qubits: Qubits


def probabilities_after(channels: Iterable[tuple[Array, Qubits]], width: int) -> Array:
    """The diagonal of the density matrix that `channels` make of |0>."""
    density = np.zeros((2,) * 2 * width, complex)
    density.flat[0] = 1
    for kraus, qubits in channels:
        # As DensityMatrixSimulation does, but it spends ten times as long on this sum.
        flat, axes = kraus.reshape(len(kraus), -1), [width - 1 - k for k in reversed(qubits)]
        superoperator = (flat.T @ flat.conj()).reshape((kraus.shape[1],) * 4).swapaxes(1, 2)
        density = multiply_matrix(density, superoperator, (*axes, *(k + width for k in axes)))
    probabilities: Array = density.reshape(1 << width, -1).diagonal().real.clip(0)
    return probabilities
