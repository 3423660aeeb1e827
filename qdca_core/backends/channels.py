"""Gates under depolarizing noise, as the Kraus channels that a density-matrix engine takes."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from qdca_core.ir import Array, Qubits

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAULI_PAIRS = np.array([np.kron(high, low) for high, low in product(PAULIS, repeat=2)])
_RESET_LOW = np.array([np.kron(np.eye(2), np.outer([1, 0], bit)) for bit in np.eye(2)], complex)


class NoisyGate(NamedTuple):
    """A gate on one or two qubits, then a random Pauli error with chance `error`."""

    matrix: Array | None
    """None stands for a reset."""
    qubits: Qubits
    error: float


def fused_channels(gates: Iterable[NoisyGate], width: int) -> Iterator[tuple[Array, Qubits]]:
    """The same evolution as few two-qubit channels: Kraus operators (k, 4, 4) and their qubits.

    An engine's overhead for each operation far outweighs its arithmetic on a few qubits.
    """
    runs = [_OneQubitRun() for _ in range(width)]

    def channel(low: int, high: int, gate: Array, error: float = 0) -> tuple[Array, Qubits]:
        first, second, depolarized = runs[low], runs[high], error * 16 / 15
        runs[low], runs[high] = _OneQubitRun(), _OneQubitRun()
        # Depolarizing noise commutes with the gate, so all the Pauli errors can come before it.
        chances = np.outer(second.pauli_chances(), first.pauli_chances()).ravel()
        chances = (1 - depolarized) * chances + depolarized / 16
        both = (second.matrix[:, None, :, None] * first.matrix[None, :, None, :]).reshape(4, 4)
        kraus = np.sqrt(chances)[:, None, None] * (gate @ _PAULI_PAIRS @ both)
        return kraus[chances > 0], (low, high)

    for matrix, qubits, error in gates:
        if matrix is None:
            yield channel(qubits[0], (qubits[0] + 1) % width, np.eye(4))
            yield _RESET_LOW, (qubits[0], (qubits[0] + 1) % width)
        elif len(qubits) == 2:
            yield channel(qubits[0], qubits[1], matrix, error)
        else:
            run = runs[qubits[0]]
            run.matrix = matrix @ run.matrix
            run.intact *= 1 - error * 4 / 3
    for low in range(0, width, 2):
        yield channel(low, (low + 1) % width, np.eye(4))


def with_readout_flips(probabilities: Array, flips: Mapping[int, float]) -> Array:
    """The distribution once each bit in `flips` has been misread with its chance."""
    outcomes = np.arange(len(probabilities))
    for bit, chance in flips.items():
        probabilities = (1 - chance) * probabilities + chance * probabilities[outcomes ^ (1 << bit)]
    return probabilities


@dataclass
class _OneQubitRun:
    """One-qubit gates in a row: their product, and the chance that none depolarized the qubit."""

    matrix: Array = field(default_factory=lambda: PAULIS[0])
    intact: float = 1.0

    def pauli_chances(self) -> Array:
        """Of I, X, Y and Z."""
        chances = np.full(4, (1 - self.intact) / 4)
        chances[0] += self.intact
        return chances
