"""What one direction returned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from qdca_core.ir import Array


@dataclass(frozen=True, eq=False)
class Ranking:
    """The rows that one direction named, the most frequent first."""

    rows: Array
    """Of the matrix, or of the tile that was sampled."""
    counts: Array
    """The kept shots of each."""
    shots: int
    """All shots, the rejected ones included."""

    @classmethod
    def of(cls, counts: Array, shots: int, rng: np.random.Generator) -> Self:
        rows = rng.permutation(np.flatnonzero(counts > 0))  # so that ties favour no row
        rows = rows[np.argsort(-counts[rows], kind="stable")]
        return cls(rows, counts[rows], shots)
