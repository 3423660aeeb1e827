"""Asking a backend which blocks it takes, without building them first."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np

from qdca_core.ir import Array, Diagonal, Gate, MultiplexedRotation, Operation, Qubits, Unitary

Accepts: TypeAlias = Callable[[Operation], bool]
Operations: TypeAlias = Iterable[Operation]

LARGEST_DENSE = 10  # qubits in a matrix that the compiler builds: a million entries
LARGEST_SPARSE = 6  # the same for a diagonal, multiplexor or QFT, which are cheaper than dense


@cache
def placeholder(*shape: int) -> Array:
    """Read-only zeros that take no memory."""
    return np.broadcast_to(0.0, shape)


@lru_cache(maxsize=1024)
def placeholder_unitary(qubits: Qubits) -> Unitary:
    return Unitary(qubits, placeholder(1 << len(qubits), 1 << len(qubits)))


@lru_cache(maxsize=1024)
def _placeholder_diagonal(qubits: Qubits) -> Diagonal:
    return Diagonal(qubits, placeholder(1 << len(qubits)))


def takes_matrix(accepts: Accepts, qubits: Qubits, limit: int = LARGEST_DENSE) -> bool:
    return 0 < len(qubits) <= limit and accepts(placeholder_unitary(qubits))


def takes_diagonal(accepts: Accepts, qubits: Qubits) -> bool:
    return accepts(_placeholder_diagonal(qubits))


def widest_matrix(accepts: Accepts, qubits: Qubits, limit: int) -> int:
    """On how many of the lowest `qubits` a dense matrix is accepted."""
    widths = range(min(limit, len(qubits)), 0, -1)
    return next((width for width in widths if takes_matrix(accepts, qubits[:width])), 0)


def gates_only(operation: Operation) -> bool:
    return isinstance(operation, Gate)


def needs_gates(accepts: Accepts) -> bool:
    """Whether no entangling block is accepted, so that the count of CX is what matters."""
    return not (
        takes_matrix(accepts, (0, 1))
        or takes_diagonal(accepts, (0, 1))
        or accepts(MultiplexedRotation("y", 0, (1,), placeholder(2)))
    )
