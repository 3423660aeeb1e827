"""What one direction returned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.ir import Array


@dataclass(frozen=True, eq=False)
class Ranking:
    """The rows that one direction named, the most frequent first."""

    rows: Array
    counts: Array
    shots: int

    @property
    def top(self) -> float:
        return float(self.counts[0]) if len(self.counts) else 0.0

    @classmethod
    def of(cls, rows: Array, counts: Array, shots: int) -> Self:
        order = np.argsort(-counts, kind="stable")
        return cls(rows[order], counts[order], shots)

    def __add__(self, other: Self) -> Self:
        rows, position = np.unique(np.r_[self.rows, other.rows], return_inverse=True)
        counts = np.bincount(position, np.r_[self.counts, other.counts], len(rows))
        return self.of(rows, counts, self.shots + other.shots)

    def count_of(self, rows: Array | list[int]) -> float:
        """The highest count among `rows`."""
        return float(self.counts[np.isin(self.rows, rows)].max(initial=0))
