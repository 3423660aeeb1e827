"""A strategy's only access to samples and rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qdca_core.anchoring import tile_size
from qdca_core.anchoring.embedding import Structure
from qdca_core.anchoring.geometry import any_beyond
from qdca_core.anchoring.problem import Problem
from qdca_core.anchoring.rank import RankChoice, rank_of
from qdca_core.anchoring.ranking import Ranking
from qdca_core.anchoring.rows import Matrix, draw_by_size
from qdca_core.anchoring.tiles import Group
from qdca_core.backends.sampler import Samples
from qdca_core.errors import QDCAError
from qdca_core.execution import Runner, SampleRequest, ShotBudget
from qdca_core.ir import Array, DivideStep
from qdca_core.options import DivideOptions
from qdca_core.synthesis import divide_step

SCORING_ROWS = 400
_COUNTS_AT_ONCE = 1 << 21

Progress: TypeAlias = Callable[[int, int], object]
"""Called with the shots spent and the circuits run so far."""


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    options: DivideOptions
    max_shots: int | None = None
    tile_rows: int | Literal["all"] | None = None
    progress: Progress | None = None


class Oracle:
    """Samples rows within the shot budget, and gives out only those that a sample has named.

    Rows are scaled to sum 1 throughout, which makes a cone's anchors the corners of a hull.
    A sparse matrix's empty columns are left out.
    """

    def __init__(
        self,
        problem: Problem,
        runner: Runner,
        settings: SearchSettings,
        rng: np.random.Generator,
        classical: bool = False,
    ) -> None:
        self._problem, self._runner, self._settings, self._rng = problem, runner, settings, rng
        self.rank, self.shape = problem.rank, problem.shape
        self.shot_budget = ShotBudget.of(runner.capabilities, settings.max_shots)
        """`left` is the shots that remain, and `exhausted` says when to stop."""
        self.noisy = runner.capabilities.noisy
        """Whether the backend makes errors."""
        self.live_rows = problem.live
        """The rows that can be anchors: usable, and not all zeros."""
        self.rows_per_block = problem.rows.block_size
        self.submissions: list[list[SampleRequest]] = []
        self._live = problem.sizes.masses > 0
        self._named, self._read = self._live & classical, np.zeros(self.shape[0], bool)
        self._named_children: dict[Group, set[int]] = defaultdict(set)
        self._scoring_rows: tuple[Array, Array] | None = None

    @property
    def rows_checked(self) -> int:
        """How many distinct rows have been read."""
        return int(np.count_nonzero(self._read))

    # The whole matrix in one circuit.

    def sample(self, directions: ArrayLike, shots: ArrayLike) -> Iterator[Ranking]:
        """Sample the whole matrix along each of `directions` (s, m), with `shots` for each.

        A short budget gives fewer shots, and in the end a ranking for the first directions only.
        """
        directions = np.atleast_2d(directions)
        wanted = self.shot_budget.worth_the_fee(np.broadcast_to(shots, len(directions)))
        granted = self.shot_budget.grant(wanted)
        size = max(1, _COUNTS_AT_ONCE // self.shape[0])
        for start in range(0, len(granted), size):
            part = granted[start : start + size].tolist()
            request = SampleRequest(self._whole_step, directions[start : start + len(part)], part)
            # Raw, since a statistical test of these counts takes each for a real shot.
            for counts, spent in zip(self._submit([request])[0].raw_counts, part, strict=True):
                ranking = Ranking.of(counts * self._live, spent, self._rng)
                self._named[ranking.rows] = True
                yield ranking

    def read(self, rows: ArrayLike) -> Matrix:
        """These rows, as a dense or a sparse (len(rows), m) array. Each must have been named."""
        return self._problem.points(self._count_as_read(rows))

    def read_scoring_rows(self) -> tuple[Array, Matrix, Array]:
        """Up to 400 random rows to judge candidates by: their indices, values and chances.

        Bright rows are likelier. They are drawn once, and cannot be anchors unless named.
        """
        if self._scoring_rows is None:
            sizes = np.sqrt(self.row_weights[self.live_rows])
            self._scoring_rows = draw_by_size(sizes, SCORING_ROWS, self._rng)
        drawn, chances = self._scoring_rows
        self._read[rows := self.live_rows[drawn]] = True
        return rows, self._problem.points(rows), chances

    def require_named(self, rows: ArrayLike) -> Array:
        """`rows` as an array, or an error if the samples did not name them all."""
        indices = np.asarray(rows, np.intp)
        if not (named := self._named[indices] & (indices >= 0)).all():
            raise QDCAError(f"the strategy used row {indices[~named][0]}, which no sample named")
        return indices

    @property
    def row_weights(self) -> Array:
        """(n,) how much each row should count, from 0 to 1, by its norm."""
        return self._problem.sizes.weights

    # Tiles.

    @cached_property
    def root(self) -> Group:
        """The group of all rows, in tiles that the backend admits."""
        settings = self._settings
        return tile_size.admitted_tree(
            self._problem, self._runner.backend, settings.options, settings.tile_rows
        )

    @cached_property
    def shots_per_tile(self) -> int:
        """What it takes on this backend to single out a tile's leading rows."""
        return tile_size.shots_per_tile(self.root, self._runner.backend, self._settings.options)

    @property
    def structure(self) -> Structure:
        """What the matrix's spectrum says of its rank and noise."""
        return self._problem.embedding.structure

    def rank_choice(self) -> RankChoice:
        """What `rank="auto"` would choose."""
        return rank_of(self._problem.rows)

    def sample_tiles(
        self, groups: Sequence[Group], directions: Array, shots: Array
    ) -> list[Ranking]:
        """Rank the children of groups[k] along directions[k] (d coordinates), in one submission."""
        granted = self.shot_budget.grant(shots)
        circuits: dict[Group, list[int]] = defaultdict(list)
        for k, group in enumerate(groups[: len(granted)]):
            circuits[group].append(k)
        requests = [
            SampleRequest(
                group.tile.step(self._settings.options, self.noisy),
                group.tile.inputs(directions[ks]),
                granted[ks],
            )
            for group, ks in circuits.items()
        ]
        rankings: dict[int, Ranking] = {}
        for (group, ks), samples in zip(circuits.items(), self._submit(requests), strict=True):
            for k, row in zip(ks, samples.counts, strict=True):
                rankings[k] = Ranking.of(row, int(granted[k]), self._rng)
                self._named_children[group].update(rankings[k].rows.tolist())
        return [rankings[k] for k in range(len(granted))]

    def read_group(self, parent: Group, k: int) -> Group:
        """Child k of `parent`, which a sample must have named. That names its central row."""
        if k not in self._named_children[parent]:
            raise QDCAError(f"the strategy used group {k} of a tile, which no sample named")
        child = parent.tile.child(k)
        self._named[child.central_row] = self._read[child.central_row] = True
        return child

    def coordinates(self, rows: ArrayLike) -> Array:
        """(len(rows), d) in the space of the tiles. Each row must have been named."""
        coordinates: Array = self._problem.embedding.coordinates[self._count_as_read(rows)]
        return coordinates

    def off_bulk(self, rows: ArrayLike) -> Array:
        """Which of these named rows lie off the span of the bulk, by more than noise."""
        flags: Array = self._problem.embedding.off_bulk[self._count_as_read(rows)]
        return flags

    # Passes over all rows. They say whether to go on, and never which row or direction to take.

    def any_row_beyond(self, anchors: Array, ties: bool = False) -> bool:
        """Whether some row is a better corner than one of `anchors`; with `ties`, or as good."""
        embedding = self._problem.embedding
        unread = self._live & ~self._named
        noise = embedding.structure.noise
        return any_beyond(embedding.coordinates, unread, self.coordinates(anchors), noise, ties)

    def explains_all_rows(self, anchors: Array, tolerance: float, weighted: bool = False) -> bool:
        """Whether no relative residual, times the root of its weight if `weighted`, is larger."""
        residuals = self._problem.fit(self._count_as_read(anchors)).residuals
        return bool((residuals * (np.sqrt(self.row_weights) if weighted else 1)).max() <= tolerance)

    @cached_property
    def _whole_step(self) -> DivideStep:
        options = self._settings.options
        options.check_shape(self.shape)
        return divide_step(self._problem.plain_spectrum, options, noisy=self.noisy)

    def _count_as_read(self, rows: ArrayLike) -> Array:
        self._read[indices := self.require_named(rows)] = True
        return indices

    def _submit(self, requests: list[SampleRequest]) -> list[Samples]:
        samples = self._runner.sample(requests, self._rng)
        self.submissions.append(requests)
        if progress := self._settings.progress:
            progress(self._runner.shots, self._runner.circuits)
        return samples
