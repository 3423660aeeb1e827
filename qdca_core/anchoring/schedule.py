"""How many shots the adaptive strategy asks for, from one sweep to the next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from qdca_core.anchoring.ranking import Ranking
from qdca_core.execution import ShotBudget
from qdca_core.ir import Array

MOST_SWEEPS = 24
FIRST_HITS, DECISIVE_HITS, _MOST_HITS = 3, 40, 2000
_EVEN_SHARE = 0.2
_PLANNED_SWEEPS = 6  # a tight budget is spread over this many


def opening(budget: ShotBudget, n: int, rank: int) -> Array:
    """Grant the shots of the first circuit, which names rows to aim from."""
    return budget.grant(np.array([2 * rank + math.log2(n)]), 1 / _PLANNED_SWEEPS)


def sweep(budget: ShotBudget, wanted: Array, number: int, doubts: Array | None = None) -> Array:
    """Grant a sweep's shots, holding enough back for the sweeps that may follow.

    If they do not cover what is `wanted`, most go to the circuits with the greatest `doubts`.
    """
    last = number == MOST_SWEEPS - 1 or budget.left < budget.limit / (_PLANNED_SWEEPS - 1)
    share = 1 if last else 1 / max(2, _PLANNED_SWEEPS - number)
    if doubts is not None and doubts.any() and wanted.sum() > budget.left * share:
        priority = _EVEN_SHARE / len(doubts) + (1 - _EVEN_SHARE) * doubts / doubts.sum()
        wanted = priority * (budget.left * share + 1)
    return budget.grant(wanted, share)


def first_sweep_shots(n: int) -> float:
    """Shots per direction before anything is known of how often an anchor appears."""
    return 16 + 2 * math.sqrt(n)


def least_shots(budget: ShotBudget, n: int, rank: int) -> list[list[Array]]:
    """The opening and the first sweep, short of which there is no result. Nothing is granted."""
    trial = replace(budget)
    first = opening(trial, n, rank)
    return [[first], [sweep(trial, np.full(rank, first_sweep_shots(n)), 0)]]


class Schedule:
    """A rising target for the count of each circuit's top row, and the shots that it takes."""

    def __init__(self, n: int) -> None:
        self._hits = float(FIRST_HITS)
        self._shots_per_hit: dict[int | None, float] = {}
        self._usual = first_sweep_shots(n) / FIRST_HITS

    @property
    def at_peak(self) -> bool:
        return self._hits >= _MOST_HITS

    def wanted(self, targets: Sequence[int | None], evidence: Mapping[int, Ranking]) -> Array:
        """Shots to aim at each of these anchors, given the `evidence` that it has already."""
        tops: dict[int | None, float] = {k: tally.top for k, tally in evidence.items()}
        held = np.array([tops.get(k, 0) for k in targets])
        rates = np.array([self._shots_per_hit.get(k, self._usual) for k in targets])
        shots: Array = np.maximum(self._hits - held, self._hits / 3) * rates
        return shots

    def learn(self, targets: Sequence[int | None], tallies: Sequence[Ranking]) -> None:
        # The top count is partly luck, so one hit is taken off. If that leaves none, the floor
        # keeps the next sweep from asking for over 32 times the shots.
        floor = max(self._hits / 32, 0.5)
        rates = [tally.shots / max(tally.top - 1, floor) for tally in tallies]
        self._shots_per_hit.update(zip(targets, rates, strict=False))
        self._usual = float(np.median(rates or [self._usual]))

    def advance(self, decisive: bool) -> None:
        """Raise the target; `decisive` goes at once to one that can confirm an anchor."""
        self._hits = min(max(2 * self._hits, DECISIVE_HITS * decisive), _MOST_HITS)

    def advance_to_plateau(self) -> None:
        """Raise the target no further than noisy data, where nothing is proved, can use."""
        self._hits = min(2 * self._hits, DECISIVE_HITS)
