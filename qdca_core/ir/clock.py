"""Sizing and tuning the QPE clock from the spectrum alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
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
_FEW_VALUES = 32
_NUDGE = 1e-100  # turns 0 / 0 into its limit, and changes no other number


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
        # With few values NumPy's overhead is the whole cost, so short clocks are fitted together.
        together = 6 if len(values) <= _FEW_VALUES else 2
        groups = (range(2, together + 1), *([q] for q in range(together + 1, LONGEST_DEFAULT + 1)))
        return cls._first_close(values, map(tuple, groups))

    @classmethod
    def fitted(cls, values: Array, qubits: int) -> Self:
        """The clock of this size whose response is closest to proportional on `values`."""
        return cls._first_close(values, [(qubits,)])

    @classmethod
    def _first_close(cls, values: Array, groups: Iterable[tuple[int, ...]]) -> Self:
        """Of these clock sizes, the first within TOLERANCE, or else the last."""
        for sizes in groups:
            tables, distortions = _fit_tables(values / values[0], sizes)
            close = distortions <= TOLERANCE
            chosen = int(close.argmax()) if close.any() else -1
            if close[chosen]:
                break
        half = 1 << (sizes[chosen] - 1)
        table, time = tables[chosen, :half], np.pi * _top_reading(half) / half / values[0]
        return cls(float(time), np.concatenate([table, -table[::-1]]))

    def response(self, values: Array) -> Array:
        """f(s): the amplitude that QPE, the rotation and inverse QPE keep for each value s."""
        half = len(self.table) // 2
        phases = values[:, None] * self.time * half / np.pi
        response: Array = _odd_kernel(phases, np.arange(half), half) @ self.table[:half]
        return response


def _top_reading(half: int) -> float:
    """The phase of the largest value, in bins. It lands exactly on a reading."""
    return int(2 * half * _TOP_PHASE) + OFFSET


@cache
def _grid(sizes: tuple[int, ...]) -> tuple[Array, Array, Array, Array]:
    """For each clock size: Q / 2, the top reading, which readings exist, and the linear table."""
    halves = np.array([1 << (qubits - 1) for qubits in sizes])[:, None, None]
    tops = np.array([_top_reading(half) for half in halves.flat])[:, None, None]
    exists = np.arange(halves.max()) < halves
    return halves, tops, exists, np.minimum((np.arange(halves.max()) + OFFSET) / tops, 1) * exists


def _fit_tables(relative: Array, sizes: tuple[int, ...]) -> tuple[Array, Array]:
    """For each clock size, the positive half of its table, padded with 0, and its distortion.

    The distortion is the worst relative departure of the response from proportional.
    """
    halves, tops, exists, linear = _grid(sizes)
    column, weights = relative[:, None], 1 / np.maximum(relative[:, None], FLOOR)
    kernels = _odd_kernel(column * tops, np.arange(linear.shape[2]), halves) * exists
    misfits = (column - kernels @ linear.mT) * weights
    tables = linear + _ridge_regressions(kernels * weights, misfits).mT
    peaks = np.abs(tables).max(axis=2)
    low = peaks <= _HIGHEST_PEAK
    low[:, -1] = True
    least_damped = np.arange(len(sizes)), low.argmax(axis=1)
    tables = tables[least_damped] / peaks[least_damped][:, None]
    responses = (kernels @ tables[:, :, None])[:, :, 0]
    errors = np.abs(responses / responses[:, :1] - relative) / np.maximum(relative, FLOOR)
    return tables, errors.max(axis=1)


def _ridge_regressions(designs: Array, targets: Array) -> Array:
    """Damped least squares, as (designs, columns, _RIDGES), by the smaller Gram matrix."""
    wide = designs.shape[1] <= designs.shape[2]
    squares, basis = np.linalg.eigh(designs @ designs.mT if wide else designs.mT @ designs)
    right_side = basis.mT @ (targets if wide else designs.mT @ targets)
    solutions: Array = basis @ (right_side / (squares[:, :, None] + _RIDGES))
    return designs.mT @ solutions if wide else solutions


def _odd_kernel(phases: Array, readings: Array, half: Array | int) -> Array:
    """For a phase in bins, the chance of each positive reading minus its mirror image's."""
    position, scale = phases - OFFSET, np.pi / 2 / half
    # QPE's Fejer kernel is (sin(pi x) / (Q sin(pi x / Q)))^2 at x bins from a reading: 1 at x = 0.
    numerator = np.sin(np.pi * (position - np.rint(position) + _NUDGE)) / (2 * half)
    direct = numerator / np.sin(scale * (position - readings + _NUDGE))
    mirrored = numerator / np.sin(scale * (position + (readings + 1) + _NUDGE))
    difference: Array = direct * direct - mirrored * mirrored
    return difference
