"""A checked matrix and rank, and the operators that sample its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from qdca_core.anchoring.checks import RowSizes, measure
from qdca_core.anchoring.embedding import Embedding
from qdca_core.anchoring.geometry import extreme_rows
from qdca_core.anchoring.noise import NoiseEstimate
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rows import Matrix, Rows, dense, reciprocal, scaled
from qdca_core.anchoring.tiles import Group
from qdca_core.anchoring.weights import Fit, fit_rows
from qdca_core.errors import InputError
from qdca_core.ir import Array, Spectrum
from qdca_core.ir.divide import whole_number

_FEW_ROWS = 64  # up to which counting the anchors among all rows is quick
_SPARE_VALUES = 2  # singular values kept beyond those that the rank needs
_WHOLE_SPECTRUM = 1 << 22  # entries, up to which the paper's operator is not cut


@dataclass(frozen=True, eq=False)
class Problem:
    """What every strategy starts from. Row indices are the caller's throughout."""

    rows: Rows
    sizes: RowSizes
    rank: int
    _trees: dict[int, Group] = field(default_factory=dict, init=False)
    _fits: dict[tuple[int, ...], Fit] = field(default_factory=dict, init=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.shape

    @cached_property
    def live(self) -> Array:
        """The indices of the rows that can be anchors: usable, and not all zeros."""
        return np.flatnonzero(self.sizes.masses)

    def points(self, indices: Array) -> Matrix:
        """These rows, scaled to sum 1, which makes a cone's anchors the corners of a hull."""
        return scaled(self.rows[indices], reciprocal(self.sizes.masses[indices]))

    @cached_property
    def plain_spectrum(self) -> Spectrum:
        """The paper's operator: the rows scaled to sum 1."""
        operator = Operator.uncentred(self.rows, reciprocal(self.sizes.masses))
        n, m = self.shape
        count = min(n, m) if n * m <= _WHOLE_SPECTRUM else self.rank + _SPARE_VALUES
        return operator.spectrum(operator.leading_vectors(count)[1])

    @cached_property
    def embedding(self) -> Embedding:
        masses = self.sizes.masses
        factors = np.where(masses > 0, reciprocal(np.maximum(masses, self._noise.noise_floor)), 0)
        operator = Operator.centred(self.rows, factors, self.sizes.sums)
        return Embedding(operator, self.sizes, self.rank)

    def tree(self, height: int) -> Group:
        """The root of the tile tree. Runs on one problem share its tiles."""
        if height not in self._trees:
            self._trees[height] = Group(self.embedding, self.live, height)
        return self._trees[height]

    def fit(self, anchors: Array) -> Fit:
        """Every row's weights on `anchors` in ascending order. The last fit is kept."""
        if (key := tuple(sorted(anchors.tolist()))) not in self._fits:
            self._fits.clear()
            self._fits[key] = fit_rows(self.rows, dense(self.rows[np.array(key)]))
        return self._fits[key]

    @cached_property
    def _noise(self) -> NoiseEstimate:
        return NoiseEstimate.of(self.rows, self.sizes, self.rank)

    def anchors_needed(self) -> int:
        """`rank`, or the smaller number of anchors that reproduces every row.

        This is classical work, and only the number leaves it.
        """
        if self._noise.full_rank:
            return self.rank
        operator = Operator.uncentred(self.rows, reciprocal(self.sizes.masses))
        spectrum = operator.spectrum(operator.leading_vectors(self.rank)[1])
        return len(extreme_rows(spectrum.left[self.live] * spectrum.values, self.rank))


def prepare(values: Matrix, rank: int, usable: Array | None = None) -> Problem:
    """Check the values and the rank. The matrix is neither copied nor changed."""
    rank = whole_number("rank", rank)
    rows = Rows(values, usable, compact=True)
    if 0 in rows.shape:
        raise InputError(f"the matrix is empty: {rows.shape[0]} x {rows.shape[1]}")
    problem = Problem(rows, measure(rows), rank)
    live = len(problem.live)
    if rank > live > _FEW_ROWS:
        raise InputError(
            f"rank {rank} is more than the {live} non-zero rows, and anchors are rows: at most "
            f"{live} anchors suffice. If the columns are the candidates, transpose the matrix"
        )
    needed = (problem if rank <= live else replace(problem, rank=live)).anchors_needed()
    if needed < rank:
        suffice = "1 anchor suffices" if needed == 1 else f"{needed} anchors suffice"
        raise InputError(
            f"rank {rank} is more than the data need: {suffice} to reproduce every row"
        )
    return problem
