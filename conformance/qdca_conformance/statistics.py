"""Exact tests on counts. Nothing here is asymptotic, so rare outcomes are judged correctly."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from qdca_core.ir import Array

FALSE_FAILURE_RATE = 1e-6


@dataclass(frozen=True)
class Frequencies:
    """How often each outcome was seen, and bounds on its true probability."""

    seen: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, counts: Array, risk: float) -> Self:
        """Clopper-Pearson bounds that all hold together, but for a chance of `risk`."""
        shots, tail = counts.sum(), risk / (2 * len(counts))

        def least(hits: Array) -> Array:
            distinct, position = np.unique(hits, return_inverse=True)
            bounds = betaincinv(distinct, shots - distinct + 1, tail)
            return np.where(distinct > 0, bounds, 0)[position]

        return cls(counts / shots, least(counts), 1 - least(shots - counts))

    def excess(self, expected: Array, tolerance: float) -> Array:
        """How far each bound lies from `expected`, whose amplitudes may be off by `tolerance`.

        A positive entry refutes `expected`.
        """
        size = np.sqrt(expected)
        least, most = (size - tolerance).clip(0) ** 2, (size + tolerance) ** 2
        excess: Array = np.maximum(self.low - most, least - self.high)
        return excess

    def distance(self, expected: Array) -> tuple[float, float, float]:
        """The total variation distance from `expected`: its estimate, least and greatest value."""

        def surplus(first: Array, second: Array) -> float:
            return float((first - second).clip(0).sum())

        return (
            surplus(self.seen, expected),
            max(surplus(self.low, expected), surplus(expected, self.high)),
            min(surplus(self.high, expected), surplus(expected, self.low)),
        )
