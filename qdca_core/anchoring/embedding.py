"""Each row as a point in a few dimensions. Tiles are made of these, and directions live there."""

import math
from dataclasses import dataclass, replace

import numpy as np

from qdca_core.anchoring.checks import RowSizes
from qdca_core.anchoring.geometry import EXACT
from qdca_core.anchoring.noise import STEEP_GAP, components_over_noise, outlier_threshold
from qdca_core.anchoring.operator import Operator
from qdca_core.anchoring.rank import CLEAR_GAP
from qdca_core.anchoring.rows import reciprocal, squared_norms
from qdca_core.ir import Array

_SPARE_COMPONENTS = 8  # beyond r - 1: they show the noise, and which row of a group is central
_MOST_EXTRA = 2  # coordinates beyond r - 1, where outliers have taken some
_FEW_ROWS = 0.02  # a component is localised if this share of the rows has half of its variance
_NOISE_SIGMAS = 4.5


@dataclass(frozen=True, eq=False)
class Structure:
    """What the spectrum of the scaled, centred rows says of their rank and noise."""

    noise: Array
    """(d,) the standard deviation of the noise in each coordinate."""
    exact: bool = False
    """Every row lies in the span of the coordinates, to rounding error."""
    no_outliers: bool = False
    """Every row lies in the span of r - 1 components but for noise."""
    bulk_rank: int | None = None
    """The anchors that most rows need, at most r. None unless only noise lies beyond those."""
    outlier_threshold: float = math.inf
    """The weighted relative residual that noise stays under."""
    earlier_gap: bool = False
    """The spectrum falls steeply before r - 1 components, and not just after them."""

    @property
    def dimensions(self) -> int:
        """d, the number of coordinates. It takes d + 1 corners to span them."""
        return len(self.noise)

    @property
    def tolerance(self) -> float:
        """How far noise may move a row, in coordinates."""
        return _NOISE_SIGMAS * float(self.noise.max())


class Embedding:
    """The principal components of the scaled, centred rows. It depends on the matrix alone."""

    coordinates: Array
    """(n, d), each with variance 1. The first `bulk_rank - 1` are those that most rows vary in."""
    structure: Structure

    def __init__(self, operator: Operator, sizes: RowSizes, rank: int) -> None:
        self._sizes, self._rank, self._columns = sizes, rank, operator.rows.shape[1]
        self._live, self._factors = sizes.masses > 0, operator.factors
        self._inverse_norms = reciprocal(operator.factors * sizes.norms)
        self._scores, self._off_span = operator.scores(rank - 1 + _SPARE_COMPONENTS, sizes.norms)
        self._variances = squared_norms(self._scores.T) / self._live.sum()
        self.off_bulk = np.zeros(len(self._live), bool)
        """(n,) True for a row that lies further from the bulk's span than noise explains."""
        leading = np.arange(min(rank - 1, len(self._variances)))
        distances = self._distances(leading)
        if (distances * self._inverse_norms).max() <= EXACT:
            self._embed_exact(leading, distances)
        else:
            self._embed_noisy()

    def central_row(self, rows: Array) -> int:
        """The one of `rows` nearest to their mean, its own noise counted."""
        if len(rows) <= 1:
            return int(rows[0])
        # The operator scales faint rows up only part of the way, which would hide their noise.
        stretch = 1 / (self._factors[rows] * self._sizes.masses[rows])
        scores, weights = self._scores[rows] * stretch[:, None], self._sizes.weights[rows]
        scores -= weights @ scores / (weights.sum() or 1)
        distances = squared_norms(scores) + self._off_span[rows] * stretch**2
        return int(rows[(distances <= distances.min() * (1 + 1e-9)).argmax()])  # ties: the first

    def _over_noise(self, components: Array) -> tuple[int | None, float]:
        """How many of these components precede the noise, and the variance that it stays under."""
        n, left_out = int(self._live.sum()), len(self._variances) - len(components)
        size = np.median(self._inverse_norms[self._live]) ** 2
        variances = self._variances[components]
        count, edge = components_over_noise(
            variances * size,
            (variances.sum() + self._off_span.sum() / n) * size,
            (n - 1 - left_out, self._columns - 1 - left_out),
            self._rank - 1,
        )
        return count, edge / size

    def _embed_exact(self, leading: Array, distances: Array) -> None:
        largest = [np.abs(self._scores[:, k] * self._inverse_norms).max() for k in leading]
        rounding = max(EXACT / 4, 1.5 * (distances * self._inverse_norms).max())
        self.coordinates, noise = self._whitened(leading[np.greater(largest, rounding)], distances)
        if not len(noise):  # every row is the same point
            self.coordinates, noise = np.zeros((len(distances), 1)), np.zeros(1)
        self.structure = Structure(noise, exact=True)
        self._scores, self._off_span = self.coordinates, np.zeros(len(distances))

    def _embed_noisy(self) -> None:
        """By the bulk's components if only noise follows them, and otherwise by the leading."""
        rank = self._rank
        count, _ = self._over_noise(np.arange(len(self._variances)))
        no_outliers = count == rank - 1 > 0
        localised = np.array([_is_localised(column[self._live]) for column in self._scores.T])
        if no_outliers and self._variances[rank - 2] > STEEP_GAP**2 * self._variances[rank - 1]:
            localised[: rank - 1] = False  # so far over the noise, they are materials
        spread = np.flatnonzero(~localised)
        count, edge = self._over_noise(spread)
        if count is None:
            self._embed_leading(localised)
        else:
            self._embed_bulk(spread[:count], np.flatnonzero(localised), edge)
        self.structure = replace(self.structure, no_outliers=no_outliers)
        self._scores = self._scores.astype(np.float32)  # the largest array, and now only compared

    def _embed_leading(self, localised: Array) -> None:
        """r - 1 components, not counting any that outliers may have made."""
        kept = np.arange(min(self._rank - 1 + _MOST_EXTRA, len(localised)))
        kept = kept[np.cumsum(~localised[kept]) - ~localised[kept] < self._rank - 1]
        self.coordinates, noise = self._whitened(kept, distances := self._distances(kept))
        if not len(kept):
            self.coordinates, noise = _unit(distances), np.ones(1)
        gaps = np.sqrt(self._variances[:-1] * reciprocal(self._variances[1:]))[: self._rank - 1]
        earlier = len(gaps) > 1 and gaps[:-1].max() > CLEAR_GAP > 1.5 * gaps[-1]
        self.structure = Structure(noise, earlier_gap=bool(earlier))

    def _embed_bulk(self, bulk: Array, localised: Array, noise_edge: float) -> None:
        """The components over the noise, then coordinates that are 0 within their span."""
        spare, distances = self._rank - 1 - len(bulk), self._distances(bulk)
        coordinates, noise = self._whitened(bulk, distances)
        weighting = self._inverse_norms * np.sqrt(self._sizes.weights)
        residuals = distances * weighting
        threshold = outlier_threshold(residuals[self._live], self._columns - 1 - len(bulk))
        self.off_bulk = residuals > threshold
        # A rare material shows in a localised component, or only by its distance from them all.
        weakest = noise_edge if spare or not len(bulk) else self._variances[bulk[-1]]
        rare = localised[self._variances[localised] > weakest][: spare + _MOST_EXTRA]
        extra = [self._scores[:, k] * self.off_bulk for k in rare]
        if spare:
            extra.append(np.maximum(self._distances(np.r_[bulk, rare]) * weighting - threshold, 0))
        extra = [_unit(column) for column in extra if column.any()]
        if not len(bulk) and (not extra or self._rank == 1):
            extra = [_unit(distances)]
        self.coordinates = np.hstack([coordinates, *extra])
        noise = np.r_[noise, np.zeros(len(extra))]
        self.structure = Structure(noise, bulk_rank=len(bulk) + 1, outlier_threshold=threshold)

    def _distances(self, components: Array) -> Array:
        """(n,) from the span of these components."""
        others = np.isin(np.arange(len(self._variances)), components, invert=True).astype(float)
        squares = np.einsum("ij,ij,j->i", self._scores, self._scores, others)
        distances: Array = np.sqrt(squares + self._off_span)
        return distances

    def _whitened(self, components: Array, distances: Array) -> tuple[Array, Array]:
        """These components with variance 1, and their noise, going by the `distances` from them."""
        scales, others = np.sqrt(self._variances[components]), self._columns - 1 - len(components)
        noise = np.median(distances[self._live]) / math.sqrt(max(others, 1))
        return self._scores[:, components] / scales, noise / scales


def _is_localised(scores: Array) -> bool:
    squares, few = scores**2, int(_FEW_ROWS * len(scores))
    return bool(few and np.partition(squares, -few)[-few:].sum() > squares.sum() / 2)


def _unit(column: Array) -> Array:
    """(n, 1) with a mean square of 1."""
    scaled: Array = column[:, None] / np.sqrt(np.mean(column**2))
    return scaled
