"""Best-first descent of the tile tree: which groups to sample next, and which children to read."""

import math
from collections import Counter

import numpy as np

from qdca_core.anchoring.oracle import Oracle
from qdca_core.anchoring.ranking import Ranking
from qdca_core.anchoring.rows import squared_norms
from qdca_core.anchoring.tiles import Group
from qdca_core.ir import Array

# In standard deviations above an even share of a circuit's kept shots.
_SINGLED_OUT, _CLEAR_LEAD = 2, 3
_MOST_SINGLED_OUT = 4
_LEAST_CLEAR = 0.4  # of a step's circuits; with fewer clear leads, later steps get twice the shots
_MOST_GROWTH = 4
_SHOTS_PER_READ = 4
_REPEAT_PENALTY = 2  # in standard deviations of a group's rows
_MOST_REPEATS = 6
_WIDEST_BEAM, _BEAM_AROUND = 8, 2  # groups per direction and step


class Descent:
    """The groups that have been read, and the directions along which each has been sampled.

    A step is one submission, which samples the most promising group for each direction. It reads
    the children that the counts single out, and no fewer than the `reads` most frequent.
    """

    def __init__(self, oracle: Oracle, directions_per_step: int) -> None:
        self._oracle, self.steps = oracle, 0
        self.groups = [root := oracle.root]
        self.depth = max(1, math.ceil(math.log(len(root.rows), root.height) - 0.1))
        """The levels of a balanced tree."""
        self._known, self._children_read = {root}, Counter[Group]()
        self._visits: list[tuple[int, Array]] = []  # (position in `groups`, unit direction)
        self._shots = oracle.shots_per_tile
        # A budget too tight for one descent is spread over it, and more is read to make up.
        affordable = oracle.shot_budget.left / (directions_per_step * (self.depth + 1))
        self._affordable_share = min(1, affordable / oracle.shots_per_tile)

    def outward(self, directions: Array, reads: int) -> bool:
        """Step toward the furthest row along each of `directions`. False if no group is left."""
        directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        means, deviations = self._means_and_deviations()
        levels = means @ directions.T
        # The maximum of that many Gaussian rows lies about this many deviations above their mean.
        reach = np.sqrt(2 * np.log([[len(group.rows)] for group in self.groups]))
        beam = min(1 + self.steps // (3 * self.depth), _WIDEST_BEAM)
        leads = self._step(
            directions, (levels - levels.max(axis=0)) / deviations + reach, reads, beam
        )
        if leads and np.mean(np.greater(leads, _CLEAR_LEAD)) < _LEAST_CLEAR:
            self._shots = min(2 * self._shots, _MOST_GROWTH * self._oracle.shots_per_tile)
        return bool(leads)

    def around(self, points: Array, directions: Array, reads: int) -> bool:
        """Step in the group that each of `points` is most central to. False if no group is left."""
        directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        means, deviations = self._means_and_deviations()
        squares = squared_norms(means)[:, None] - 2 * means @ points.T + squared_norms(points)
        distances = np.sqrt(np.maximum(squares, 0) / means.shape[1])
        return bool(self._step(directions, -distances / deviations, reads, _BEAM_AROUND))

    def _means_and_deviations(self) -> tuple[Array, Array]:
        """(groups, d) and (groups, 1)."""
        means = np.array([group.mean for group in self.groups])
        return means, np.array([[group.deviation or 1] for group in self.groups])

    def _step(self, directions: Array, priorities: Array, reads: int, beam: int) -> list[float]:
        """Sample the `beam` groups of highest priority for each direction; return the leads.

        A group that was sampled along much the same direction before ranks lower, and gets twice
        the shots and reads.
        """
        repeats = np.zeros(priorities.shape)
        if self._visits:
            visited, earlier = map(np.array, zip(*self._visits, strict=True))
            np.add.at(repeats, visited, np.maximum(earlier @ directions.T, 0) ** 4)
        priorities = (priorities - _REPEAT_PENALTY * repeats).round(6)  # rounding breaks no tie
        priorities[repeats > _MOST_REPEATS] = -np.inf
        priorities[[self._is_fully_read(group) for group in self.groups]] = -np.inf
        ranked = np.argsort(-priorities, axis=0, kind="stable")[:beam]
        pairs = [(g, k) for row in ranked for k, g in enumerate(row) if priorities[g, k] > -np.inf]
        if not pairs:
            return []
        chosen, aimed = map(list, zip(*pairs, strict=True))
        groups, growth = [self.groups[g] for g in chosen], 2 ** repeats[chosen, aimed].round()
        shots = growth * max(self._shots, _SHOTS_PER_READ * reads) * self._affordable_share
        rankings = self._oracle.sample_tiles(groups, directions[aimed], shots)
        self._visits += zip(chosen, directions[aimed], strict=True)
        self.steps += 1
        return [
            self._read(group, ranking, round(reads * times / self._affordable_share**2))
            for group, ranking, times in zip(groups, rankings, growth, strict=False)
        ]

    def _is_fully_read(self, group: Group) -> bool:
        if read := self._children_read[group]:
            return read == len(group.tile)
        return not group.deviation and group.parent is not None

    def _read(self, group: Group, ranking: Ranking, least: int) -> float:
        """Returns the most frequent child's lead over an even share, in standard deviations."""
        if not len(ranking.rows):
            return 0.0
        even = ranking.counts.sum() / len(group.tile)
        leads = (ranking.counts - even) / math.sqrt(even)
        count = max(least, min(np.count_nonzero(leads > _SINGLED_OUT), _MOST_SINGLED_OUT))
        for k in ranking.rows[:count].tolist():
            if (child := self._oracle.read_group(group, k)) not in self._known:
                self._known.add(child)
                self.groups.append(child)
                self._children_read[group] += 1
        return float(leads[0])
