"""Generic inputs: no symmetry in them can hide a fault."""

import numpy as np

from qdca_core.ir import RY, RZ, Array, Operation, Spectrum


def gaussian(rng: np.random.Generator, *shape: int) -> Array:
    """Complex normal entries."""
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def unit_rows(vectors: Array) -> Array:
    unit: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit


def orthonormal(matrix: Array) -> Array:
    """Orthonormal columns with the span of `matrix`'s."""
    return np.linalg.qr(matrix).Q


def spectrum(rng: np.random.Generator, rows: int, columns: int, *values: float) -> Spectrum:
    """A matrix with these singular values."""
    left, right = (orthonormal(rng.normal(size=(n, len(values)))) for n in (rows, columns))
    return Spectrum(left, np.array(values), right)


def mixer(rng: np.random.Generator, width: int) -> tuple[Operation, ...]:
    """Turn each qubit to a slanted basis, in which phases show as probabilities."""
    return tuple(gate(q, rng.uniform(0.9, 2.2)) for q in range(width) for gate in (RZ, RY))
