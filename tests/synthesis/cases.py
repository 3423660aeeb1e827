"""Backends in miniature, and matrices that synthesis tends to get wrong."""

import numpy as np
import scipy.linalg
from scipy.stats import ortho_group, unitary_group

from qdca_core import ir
from qdca_core.synthesis import divide_step


def taking(*kinds, most=99):
    """The `accepts` of a backend with the gates, and these blocks on at most `most` qubits."""

    def accepts(operation):
        if isinstance(operation, ir.GATES):
            return True
        if isinstance(operation, ir.Controlled) and ir.Controlled in kinds:
            inner = operation.operation
            return isinstance(inner, ir.Unitary | ir.Controlled) and accepts(inner)
        return isinstance(operation, kinds) and len(operation.qubits) <= most

    return accepts


GATES_ONLY = taking()
BACKENDS = {
    "gates": GATES_ONLY,
    "matrices": taking(ir.Unitary),
    "small matrices": taking(ir.Unitary, most=2),
    "diagonals": taking(ir.Diagonal),
    "controlled matrices": taking(ir.Unitary, ir.Controlled, most=2),
    "multiplexors": taking(ir.MultiplexedRotation, ir.QFT),
    "mid-level": taking(ir.Unitary, ir.Diagonal, ir.MultiplexedRotation, ir.QFT),
}

UNITARY_KINDS = ["random", "identity", "near identity", "permutation", "repeated", "signs"]


def unitary(kind, size, rng, real):
    group = ortho_group if real else unitary_group
    if kind == "random":
        return group.rvs(size, random_state=rng)
    if kind == "near identity":
        noise = rng.normal(size=(size, size)) * (1 if real else np.exp(1j * rng.random()))
        return scipy.linalg.expm((noise - noise.conj().T) * 10.0 ** -rng.integers(4, 16))
    if kind == "repeated":
        return np.kron(np.eye(size // 2), group.rvs(2, random_state=rng))
    matrix = np.eye(size, dtype=float if real else complex)
    if kind == "signs":
        return matrix * rng.choice([-1, 1], size)
    return matrix if kind == "identity" else rng.permutation(matrix)


MATRIX_KINDS = ["random", "low rank", "degenerate", "near identity", "graded", "sparse"]


def matrix(kind, rows, columns, rng):
    rank = min(rows, columns)
    if kind == "low rank":
        rank = rng.integers(1, rank // 2 + 2)
        return rng.random((rows, rank)) @ rng.random((rank, columns))
    if kind == "degenerate":
        left, _, right = np.linalg.svd(rng.normal(size=(rows, columns)), full_matrices=False)
        return left * rng.choice([1.0, 0.5], rank) @ right
    values = rng.random((rows, columns))
    if kind == "near identity":
        return np.eye(rows, columns) + values * 10.0 ** -rng.integers(4, 16)
    if kind == "graded":
        return values * np.logspace(0, -12, rows)[:, None]
    return np.eye(rows, columns) + (values > 0.8) if kind == "sparse" else values


def step_for(values, **options):
    return divide_step(ir.Spectrum.of(values), ir.DivideOptions(**options))
