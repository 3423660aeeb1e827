"""How circuits are grouped into tasks, and what those cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Quote(NamedTuple):
    circuits: int
    tasks: int
    shots: int
    usd: float


@dataclass(frozen=True, kw_only=True)
class Tariff:
    """A device's prices in US dollars, and the limits that decide how many tasks a batch takes."""

    per_task: float = 0.0
    per_shot: float = 0.0
    circuits_per_task: int = 1
    shots_per_task: int | None = None
    """The limit on the total of a task that holds several circuits."""
    shots_per_circuit: int | None = None
    mixed_tasks: bool = False
    """Circuits with different bodies can share a task."""

    def price(self, tasks: int, shots: int) -> float:
        return tasks * self.per_task + shots * self.per_shot

    def groups(self, shots: Sequence[int]) -> list[tuple[int, ...]]:
        """For each task, the positions in `shots` of its circuits."""
        return equal_shot_groups(shots, self.circuits_per_task, self.shots_per_task or math.inf)

    def quote(self, *bodies: Iterable[int]) -> Quote:
        """One submission, given for each body as the shots of each of its directions."""
        circuits: Counter[tuple[int, int]] = Counter()  # by who can share a task, and shots
        for number, shots in enumerate(bodies):
            pool = 0 if self.mixed_tasks else number
            for total in filter(None, map(int, shots)):
                pieces = -(-total // (self.shots_per_circuit or total))
                each, extra = divmod(total, pieces)
                circuits.update({(pool, each): pieces - extra, (pool, each + 1): extra})
        limits = self.circuits_per_task, self.shots_per_task or math.inf
        tasks = sum(-(-n // _task_size(each, *limits)) for (_, each), n in circuits.items())
        total = sum(each * n for (_, each), n in circuits.items())
        return Quote(circuits.total(), tasks, total, self.price(tasks, total))


def equal_shot_groups(
    shots: Sequence[int], most_circuits: int, most_shots: float = math.inf
) -> list[tuple[int, ...]]:
    """The positions of the circuits that can share each task, which gives them all equal shots."""
    by_shots: dict[int, list[int]] = defaultdict(list)
    for position, count in enumerate(shots):
        by_shots[count].append(position)
    groups = []
    for count, positions in by_shots.items():
        size = _task_size(count, most_circuits, most_shots)
        groups += [tuple(positions[k : k + size]) for k in range(0, len(positions), size)]
    return groups


def _task_size(shots: int, most_circuits: int, most_shots: float) -> int:
    return int(max(1, min(most_circuits, most_shots / shots)))
