"""Whether a backend's counts could have come from the reference: one Monte Carlo test.

Every cell's statistic is set among the same statistic of samples drawn from the exact
distribution. For a correct backend the observed value is exchangeable with the simulated ones, so
the false-alarm rate holds at any number of shots and cells, with no large-sample approximation.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from qdca_core.ir import Array

FALSE_ALARM_RATE = 0.01
SIMULATIONS = 999

_MOST_GROUPS = 64
_LEAST_CHANCE = 1e-30  # stands in for zero, so that an impossible outcome scores high but finite


def departures(counts: Array, shots: Array, exact: Array, seed: int) -> Array:
    """One cell's likelihood-ratio statistic, then those of simulated cells, all standardised.

    Cells of one test need seeds of their own. Those of different backends may share one.
    """
    observed, expected = 0.0, []
    for seen, total, kept_chances in zip(counts, shots.tolist(), exact, strict=True):
        seen, kept_chances = _grouped(seen, kept_chances)
        chances = np.append(kept_chances, 1 - kept_chances.sum()).clip(_LEAST_CHANCE)
        chances /= chances.sum()
        observed += _statistic(np.append(seen, max(total - seen.sum(), 0)), total * chances)
        expected.append((total, chances.tobytes()))
    statistics = np.append(observed, _simulated(tuple(expected), seed))
    standardised: Array = (statistics - statistics.mean()) / (statistics.std() or 1)
    return standardised


@lru_cache(1024)
def _simulated(directions: tuple[tuple[int, bytes], ...], seed: int) -> Array:
    """The statistic of each simulated cell. Cached, as every backend runs the same cases."""
    rng, statistics = np.random.default_rng(seed), np.zeros(SIMULATIONS)
    for total, packed in directions:
        chances = np.frombuffer(packed)
        statistics += _statistic(rng.multinomial(total, chances, SIMULATIONS), total * chances)
    return statistics


def _statistic(counts: Array, expected: Array) -> Any:
    return (counts * np.log(np.where(counts > 0, counts / expected, 1))).sum(axis=-1)


def p_value(cells: Sequence[Array]) -> float:
    """The chance of departures this large, in one cell or spread over all, if nothing is wrong."""
    table = np.array(cells)
    worst = np.maximum(table.max(axis=0), table.sum(axis=0) / np.sqrt(len(table)))
    return float(np.mean(worst >= worst[0] - 1e-9))


def _grouped(counts: Array, chances: Array) -> tuple[Array, Array]:
    """Pool rows of like probability, which keeps the test quick and sharp on long matrices."""
    if len(chances) <= _MOST_GROUPS:
        return counts, chances
    order = np.argsort(chances, kind="stable")
    # Equal shares of the amplitude: of probability, the unlikely rows would all be one group.
    running = np.cumsum(np.sqrt(chances[order]))
    groups = (running / (running[-1] or 1) * (_MOST_GROUPS - 1)).astype(np.int64)
    return np.bincount(groups, counts[order]), np.bincount(groups, chances[order])
