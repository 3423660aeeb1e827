"""How circuits are grouped into tasks, and what those cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple


class Quote(NamedTuple):
    circuits: int
    tasks: int
    shots: int
    usd: float


@dataclass(frozen=True, kw_only=True)
class Tariff:
    """A device's prices in US dollars, and the limits that decide how many tasks a batch takes."""

    cost_per_task: float = 0.0
    cost_per_shot: float = 0.0
    max_shots: int | None = None
    """The most shots that one circuit may have; the core splits larger requests."""
    circuits_per_task: int = 1
    """How many circuits with equal shots can share one task fee."""
    shots_per_task: int | None = None
    """The limit on the total of a task that holds several circuits."""
    min_shots_per_task: int = 0
    """Circuits that have fewer shots than this between them are each sent alone."""
    mixed_tasks: bool = False
    """Circuits with different bodies can share a task."""

    @property
    def paid(self) -> bool:
        return self.cost_per_task > 0 or self.cost_per_shot > 0

    def cost(self, tasks: int, shots: int) -> float:
        return tasks * self.cost_per_task + shots * self.cost_per_shot

    def groups(self, shots: Sequence[int]) -> list[tuple[int, ...]]:
        """For each task, the positions in `shots` of its circuits."""
        by_shots: dict[int, list[int]] = defaultdict(list)
        for position, count in enumerate(shots):
            by_shots[count].append(position)
        groups = []
        for each, positions in by_shots.items():
            waiting = iter(positions)
            for size, tasks in self._task_sizes(len(positions), each):
                groups += [tuple(islice(waiting, size)) for _ in range(tasks)]
        return groups

    def quote(self, *bodies: Sequence[int]) -> Quote:
        """One submission, given for each body as the shots of each of its directions."""
        return self._quote(bodies, self.circuit_shots(*bodies))

    def circuit_shots(self, *bodies: Sequence[int]) -> int | None:
        """The most shots that a circuit of this submission gets. A direction with more is repeated.

        Only circuits with equal shots share a task. So where all shots are multiples of the least,
        repeating circuits at that size can save fees.
        """
        totals, limit = {int(total) for shots in bodies for total in shots}, self.max_shots
        least = min(totals, default=0)
        if len(totals) < 2 or math.gcd(*totals) != least or least > (limit or least):
            return limit
        return min(limit, least, key=lambda most: self._quote(bodies, most).tasks)

    def _quote(self, bodies: Iterable[Sequence[int]], most: int | None) -> Quote:
        circuits: Counter[tuple[int, int]] = Counter()  # by who can share a task, and shots
        for number, shots in enumerate(bodies):
            task_group = 0 if self.mixed_tasks else number
            for total in filter(None, map(int, shots)):
                pieces = -(-total // (most or total))
                each, extra = divmod(total, pieces)
                circuits.update({(task_group, each): pieces - extra, (task_group, each + 1): extra})
        sizes = (self._task_sizes(n, each) for (_, each), n in circuits.items() if n)
        tasks = sum(count for _, count in chain.from_iterable(sizes))
        total = sum(each * n for (_, each), n in circuits.items())
        return Quote(circuits.total(), tasks, total, self.cost(tasks, total))

    def _task_sizes(self, circuits: int, shots: int) -> Iterator[tuple[int, int]]:
        """For circuits with equal `shots`: a number of circuits, and how many tasks hold that."""
        most = int(max(1, min(self.circuits_per_task, (self.shots_per_task or math.inf) / shots)))
        for size, tasks in ((most, circuits // most), (circuits % most, 1)):
            if size:
                yield (
                    (size, tasks) if size * shots >= self.min_shots_per_task else (1, size * tasks)
                )
