"""Sizing and tuning the QPE clock from the spectrum alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.ir.value import Array, Value

# Clock reading y stands for the phase (y + OFFSET) / Q. QPE's kernel has zero slope at a reading,
# so with one at phase 0, f(s) would be cubic near 0 and lose the small singular values.
OFFSET = 0.5

# The default clock is the shortest that passes each singular value within TOLERANCE of its own
# size, or of FLOOR times the largest if that is more.
TOLERANCE = 0.01
FLOOR = 0.03
LONGEST_DEFAULT = 10

_TOP_PHASE = 0.4  # in turns; nearer to 1/2, the largest value would leak to negative readings
# A table is scaled down by its peak, and the acceptance rate with it, so the fit is damped until
# the peak is low.
_HIGHEST_PEAK = 1.05
_RIDGES = 10.0 ** np.arange(-3, 5)


@dataclass(frozen=True, eq=False)
class Clock(Value):
    """A signed clock: the evolution time of one tick, and the amplitude kept for each reading.

    The table is odd, table[Q - 1 - y] = -table[y], as the eigenvalues of H are.
    """

    time: float
    table: Array

    def __post_init__(self) -> None:
        self._freeze("table")

    @property
    def qubits(self) -> int:
        return len(self.table).bit_length() - 1

    @classmethod
    def sized_for(cls, values: Array) -> Self:
        """The shortest clock that resolves these singular values, up to LONGEST_DEFAULT."""
        for qubits in range(2, LONGEST_DEFAULT + 1):
            clock = cls.fitted(values, qubits)
            if clock.distortion(values) <= TOLERANCE:
                break
        return clock

    @classmethod
    def fitted(cls, values: Array, qubits: int) -> Self:
        """The clock of this size whose response is closest to proportional on `values`."""
        half = 1 << (qubits - 1)
        top = int(2 * half * _TOP_PHASE) + OFFSET  # the largest value lands on a reading
        relative = values / values[0]
        kernel = _odd_kernel(relative * top, half)
        linear = np.minimum((np.arange(half) + OFFSET) / top, 1)
        weights = 1 / np.maximum(relative, FLOOR)
        design, misfit = kernel * weights[:, None], (relative - kernel @ linear) * weights
        for ridge in _RIDGES:
            table = linear + _ridge_regression(design, misfit, ridge)
            if np.abs(table).max() <= _HIGHEST_PEAK:
                break
        table /= np.abs(table).max()
        return cls(float(np.pi * top / half / values[0]), np.concatenate([table, -table[::-1]]))

    def response(self, values: Array) -> Array:
        """f(s): the amplitude that QPE, the rotation and inverse QPE keep for each value s."""
        half = len(self.table) // 2
        response: Array = _odd_kernel(values * self.time * half / np.pi, half) @ self.table[:half]
        return response

    def distortion(self, values: Array) -> float:
        """The worst relative departure of the response from proportional."""
        response, relative = self.response(values), values / values[0]
        return float((np.abs(response / response[0] - relative) / relative.clip(FLOOR)).max())


def _ridge_regression(design: Array, target: Array, ridge: float) -> Array:
    """Damped least squares, in the smaller of its two forms."""
    rows, columns = design.shape
    if rows <= columns:
        return design.T @ np.linalg.solve(design @ design.T + ridge * np.eye(rows), target)
    return np.linalg.solve(design.T @ design + ridge * np.eye(columns), design.T @ target)


def _odd_kernel(bins: Array, half: int) -> Array:
    """For a phase of `bins`, the chance of each positive reading minus its mirror image's."""
    position = bins[:, None] - OFFSET
    numerator = np.sin(np.pi * (position - np.round(position)))

    def fejer(readings: Array) -> Array:
        denominator = 2 * half * np.sin(np.pi * (position - readings) / (2 * half))
        on_the_reading = np.ones_like(denominator)
        chance: Array = np.divide(numerator, denominator, on_the_reading, where=denominator != 0)
        return chance**2

    difference: Array = fejer(np.arange(half)) - fejer(-1 - np.arange(half))
    return difference
