"""Hamiltonian simulation of the extended matrix, and what each way of simulating it means.

H = [[0, X], [X^T, 0]] acts on an index register and, as the most significant bit, a flag that is
0 on the row block and 1 on the column block. X is padded with zeros to fill the register.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qdca_core.errors import InputError
from qdca_core.ir.blocks import RegisterBlock
from qdca_core.ir.spectrum import Spectrum
from qdca_core.ir.value import Array, Qubits
from qdca_core.options import Simulation


@dataclass(frozen=True, eq=False)
class Evolution(RegisterBlock):
    """exp(+i H time) on `targets`: the index register, then the flag.

    `exact` is that unitary. `trotter` is `steps` repeats of `product_formula`. `swap` is `steps`
    repeats of: put `scratch` (a register as large as `targets`) in the uniform superposition,
    apply exp(i S swap_duration) to both registers, reset `scratch`. S is the modified swap
    matrix, S |a>|b> = H[a, b] |b>|a>. Under control, only that exponential is controlled.
    `scratch` must start in |0>. As a channel it has no inverse; `inverse` evolves by -time.
    """

    matrix: Spectrum
    time: float
    simulation: Simulation = "exact"
    steps: int = 1
    scratch: Qubits = ()

    def __post_init__(self) -> None:
        size = self.matrix.index_qubits + 1
        scratch = size if self.simulation == "swap" else 0
        if (len(self.targets), len(self.scratch)) != (size, scratch):
            raise InputError(f"Evolution: needs {size} target and {scratch} scratch qubits")

    @property
    def qubits(self) -> Qubits:
        return (*self.targets, *self.scratch)

    def inverse(self) -> Self:
        return replace(self, time=-self.time)

    def power(self, exponent: int) -> Self:
        """The same as applying it `exponent` times."""
        steps = 1 if self.simulation == "exact" else self.steps * exponent
        return replace(self, time=self.time * exponent, steps=steps)

    @property
    def swap_duration(self) -> float:
        """The time of one swap step; tracing out `scratch` divides H by its dimension."""
        return self.time / self.steps * (1 << len(self.targets))

    def product_formula(self) -> list[tuple["OneSparseTerm", float]]:
        """One second-order Suzuki step: each (term, t) stands for exp(i term t), in order."""
        *outer, middle = one_sparse_terms(self.matrix)
        duration = self.time / self.steps
        half = [(term, duration / 2) for term in outer]
        return [*half, (middle, duration), *reversed(half)]


@dataclass(frozen=True, eq=False)
class OneSparseTerm:
    """The part of H that couples row i with column `i ^ mask`, by weights[i]."""

    mask: int
    weights: Array


def extended_matrix(matrix: Spectrum) -> Array:
    """H as a dense array."""
    (n, m), size = matrix.shape, 1 << matrix.index_qubits
    upper = np.zeros((2 * size, 2 * size))
    upper[:n, size : size + m] = matrix.dense()
    return upper + upper.T


def one_sparse_terms(matrix: Spectrum) -> list[OneSparseTerm]:
    """The non-zero terms that sum to H, by ascending mask."""
    size = 1 << matrix.index_qubits
    block, rows = extended_matrix(matrix)[:size, size:], np.arange(size)
    terms = (OneSparseTerm(mask, block[rows, rows ^ mask]) for mask in range(size))
    return [term for term in terms if term.weights.any()]


def steps_for(
    matrix: Spectrum, simulation: Simulation, time: float, uses: int, error: float
) -> int:
    """Steps per evolution by `time` that keep the total error of `uses` of them under `error`.

    Errors are in operator norm for `trotter` and in trace distance for `swap`.
    """
    if simulation == "trotter":
        return max(1, math.ceil(math.sqrt(uses * _trotter_constant(matrix) * time**3 / error)))
    if simulation == "swap":
        # A step and the evolution that it stands for agree to first order; each one's
        # remainder is at most (|S| duration)^2.
        strength = float(np.abs(matrix.dense()).max()) * time * (2 << matrix.index_qubits)
        return math.ceil(2 * uses * strength**2 / error)
    return 1


def _trotter_constant(matrix: Spectrum) -> float:
    """C such that a second-order step of length t is off by at most C t^3.

    The nested commutators of the second-order bound, |[B, [B, A]]| / 12 + |[A, [A, B]]| / 24
    for each term A and the sum B of those inside it, computed on H's off-diagonal block.
    """

    def nested(outer: Array, inner: Array) -> float:
        block = outer @ (outer.T @ inner - 2 * inner.T @ outer) + inner @ outer.T @ outer
        return float(np.linalg.norm(block, 2))

    rows = np.arange(1 << matrix.index_qubits)
    inside, constant = np.zeros((len(rows), len(rows))), 0.0
    for term in reversed(one_sparse_terms(matrix)):
        block = np.zeros_like(inside)
        block[rows, rows ^ term.mask] = term.weights
        constant += nested(inside, block) / 12 + nested(block, inside) / 24
        inside += block
    return constant
