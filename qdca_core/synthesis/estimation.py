"""The quantum Fourier transform, and textbook phase estimation."""

from functools import lru_cache

import numpy as np

from qdca_core.ir import (
    CX,
    QFT,
    Controlled,
    Diagonal,
    H,
    Operation,
    PhaseEstimation,
    Qubits,
    Unitary,
    inverted,
)
from qdca_core.synthesis.accepted_blocks import (
    LARGEST_SPARSE,
    Accepts,
    Operations,
    takes_diagonal,
    takes_matrix,
)


def expand_fourier(block: QFT, accepts: Accepts) -> Operations:
    targets = block.targets
    if takes_matrix(accepts, targets, LARGEST_SPARSE):
        return [_dense_fourier(targets, block.adjoint)]
    pairs = zip(targets[: len(targets) // 2], reversed(targets), strict=False)
    swaps = (gate for a, b in pairs for gate in (CX(a, b), CX(b, a), CX(a, b)))
    backward = (*swaps, *_read_phases(targets, accepts))
    return backward if block.adjoint else inverted(backward)


@lru_cache(maxsize=64)
def _dense_fourier(targets: Qubits, adjoint: bool) -> Unitary:
    transform = np.fft.fft if adjoint else np.fft.ifft
    return Unitary(targets, transform(np.eye(1 << len(targets)), norm="ortho"))


def inverse_fourier(clock: Qubits, accepts: Accepts) -> tuple[Qubits, tuple[Operation, ...]]:
    """An inverse QFT that ends on `clock`, and the order in which it wants its input.

    Unless it is one block anyway, relabelling the input stands in for the swaps.
    """
    whole = QFT(clock, adjoint=True)
    if accepts(whole) or takes_matrix(accepts, clock, LARGEST_SPARSE):
        return clock, (whole,)
    return clock[::-1], tuple(_read_phases(clock, accepts))


def _read_phases(clock: Qubits, accepts: Accepts) -> Operations:
    """The inverse QFT of a register in reverse order: each bit corrects the ones after it."""
    for bit, target in enumerate(clock):
        qubits = clock[: bit + 1]
        if bit and takes_diagonal(accepts, qubits):
            yield Diagonal(qubits, np.outer([0, -np.pi / (1 << bit)], range(1 << bit)).ravel())
        else:
            for earlier, control in enumerate(clock[:bit]):
                yield Diagonal(
                    (control, target), np.array([0, 0, 0, -np.pi / 2 ** (bit - earlier)])
                )
        yield H(target)


def expand_estimation(block: PhaseEstimation, accepts: Accepts) -> Operations:
    clock, turn = block.clock, -2 * np.pi * block.offset / (1 << len(block.clock))
    offsets = (Diagonal((qubit,), np.array([0, turn * 2**bit])) for bit, qubit in enumerate(clock))
    forward = (
        *map(H, clock),
        *(Controlled(qubit, block.power(bit)) for bit, qubit in enumerate(clock)),
        *(offsets if block.offset else ()),
        QFT(clock, adjoint=True),
    )
    return inverted(forward) if block.adjoint else forward
