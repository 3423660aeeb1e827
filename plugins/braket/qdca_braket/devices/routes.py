"""Where and in what order a circuit's CX gates run, and which swaps bring their qubits together."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

from qdca_core.ir import Qubits

Pair: TypeAlias = tuple[int, int]
"""A CX's control and target."""


class Step(NamedTuple):
    """One CX on the device."""

    pair: Pair
    source: int | None = None
    """Which CX of the circuit it stands for; None if it is only part of a swap."""
    turned: bool = False
    """It has absorbed a swap, which put its control on that CX's target."""


@dataclass(frozen=True)
class Route:
    steps: tuple[Step, ...]
    final: Qubits
    """Where each of the circuit's qubits ends."""

    @classmethod
    def direct(cls, pairs: Sequence[Pair], width: int) -> Self:
        return cls(tuple(Step(pair, k) for k, pair in enumerate(pairs)), tuple(range(width)))

    @classmethod
    def following(
        cls, pairs: Sequence[Pair], start: Qubits, moves: Iterable[tuple[bool, Pair]]
    ) -> Self:
        """Replay a router's `moves`, each a swap or not, from the places in `start`.

        A swap is three CX in general, two if one side is still |0>, and one after a CX on the
        same pair. One-qubit gates wait for their qubit's next CX, so they are never in the way.
        """
        waiting: list[deque[int]] = [deque() for _ in start]
        for k, pair in enumerate(pairs):
            for qubit in pair:
                waiting[qubit].append(k)
        holder = {place: qubit for qubit, place in enumerate(start)}
        steps: list[Step] = []
        latest: dict[int, int] = {}  # by place: its last step, unless it is in |0>
        for is_swap, (a, b) in moves:
            if not is_swap:
                waiting[holder[b]].popleft()
                steps.append(Step((a, b), waiting[holder[a]].popleft()))
                latest[a] = latest[b] = len(steps) - 1
                continue
            holder[a], holder[b] = holder[b], holder[a]
            if a in latest and b in latest:
                last = steps[latest[a]]
                if latest[a] == latest[b] and last.source is not None:
                    steps[latest[a]] = Step(last.pair[::-1], last.source, turned=True)
                    steps.append(Step(last.pair))
                else:
                    steps += [Step((a, b)), Step((b, a)), Step((a, b))]
                latest[a] = latest[b] = len(steps) - 1
            elif a in latest or b in latest:
                full, empty = (a, b) if a in latest else (b, a)
                steps += [Step((full, empty)), Step((empty, full))]
                latest[empty] = len(steps) - 1
                del latest[full]
        return cls(tuple(steps), tuple(sorted(holder, key=holder.__getitem__)))

    def placed(self, places: Sequence[int]) -> "Route":
        """The same route with its qubit q on places[q]."""
        steps = (s._replace(pair=(places[s.pair[0]], places[s.pair[1]])) for s in self.steps)
        return Route(tuple(steps), tuple(places[qubit] for qubit in self.final))
