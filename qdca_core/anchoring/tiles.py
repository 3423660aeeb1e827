"""A tree over the rows, in which one small circuit ranks the children of a node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qdca_core.anchoring.clustering import k_means
from qdca_core.anchoring.embedding import Embedding
from qdca_core.anchoring.rows import squared_norms
from qdca_core.ir import Array, DivideStep, Spectrum
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_step

_FURTHEST = 4  # times the median distance from the centre: an outlier cannot take every shot
_LEAST_SINGULAR_VALUE = 0.5  # of the largest, so that at least a quarter of the shots are kept
_ROUNDING = 1e-12  # in whitened coordinates


@dataclass(eq=False)
class Group:
    """A node of the tree. It is split when it is first sampled."""

    embedding: Embedding
    rows: Array
    height: int
    """The most children that a node may have."""
    parent: "Group | None" = None

    @cached_property
    def mean(self) -> Array:
        mean: Array = self.embedding.coordinates[self.rows].mean(axis=0)
        return mean

    @cached_property
    def deviation(self) -> float:
        """The rows' standard deviation along a typical direction; 0 if they are all one point."""
        mean, offsets = self.mean, self.embedding.coordinates[self.rows]
        offsets -= mean  # in place, as the root's are a copy of every row's coordinates
        deviation = float(np.linalg.norm(offsets) / np.sqrt(offsets.size))
        return deviation if deviation > _ROUNDING else 0.0

    @cached_property
    def central_row(self) -> int:
        return self.embedding.central_row(self.rows)

    @cached_property
    def tile(self) -> "Tile":
        return Tile(self)


class Tile:
    """The matrix whose rows are the centred means of a group's children, made well conditioned."""

    def __init__(self, group: Group) -> None:
        points, self._group = group.embedding.coordinates[group.rows], group
        self._labels = np.arange(len(points)) % group.height
        if len(points) > group.height and group.deviation:
            # Not seeded by the run: a tile depends on the matrix alone.
            labels = k_means(points, group.height, np.random.default_rng(len(points)))
            self._labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        sizes = np.bincount(self._labels)
        if len(sizes) < len(points):
            points = np.array([np.bincount(self._labels, c) / sizes for c in points.T]).T
        self.spectrum, self._preconditioner = _conditioned(points - points.mean(axis=0))
        self._children: dict[int, Group] = {}
        self._steps: dict[tuple[DivideOptions, bool], DivideStep] = {}

    def __len__(self) -> int:
        return self.spectrum.shape[0]

    def child(self, k: int) -> Group:
        """The group that row k of the tile stands for."""
        if k not in self._children:
            group = self._group
            rows = group.rows[self._labels == k]
            self._children[k] = Group(group.embedding, rows, group.height, group)
        return self._children[k]

    def inputs(self, directions: Array) -> Array:
        """What to prepare so that a child's amplitude is its offset along `directions` (s, d)."""
        inputs: Array = directions @ self._preconditioner
        level = squared_norms(inputs) < _ROUNDING**2  # no child leads, so any direction will do
        inputs[level] = self.spectrum.right[:, 0]
        return inputs

    def step(self, options: DivideOptions, noisy: bool) -> DivideStep:
        if (options, noisy) not in self._steps:
            self._steps[options, noisy] = divide_step(self.spectrum, options, noisy=noisy)
        return self._steps[options, noisy]


def _conditioned(offsets: Array) -> tuple[Spectrum, Array]:
    """A matrix A with singular values from 1/2 to 1, and P such that A P is about `offsets`."""
    (count, columns), distances = offsets.shape, np.sqrt(squared_norms(offsets))
    if distances.max() <= _ROUNDING:
        return Spectrum.of(np.ones((count, columns))), np.zeros((columns, columns))
    furthest = _FURTHEST * np.median(distances[distances > _ROUNDING])
    offsets = offsets * (furthest / np.maximum(distances, furthest))[:, None]
    left, values, right = np.linalg.svd(offsets, full_matrices=False)
    rank = np.count_nonzero(values > max(_ROUNDING, values[0] * 1e-6))
    values, right = values[:rank] / values[0], right[:rank]
    raised = np.maximum(values, _LEAST_SINGULAR_VALUE)
    return Spectrum(left[:, :rank], raised, right.T), (right.T * (values / raised)) @ right
