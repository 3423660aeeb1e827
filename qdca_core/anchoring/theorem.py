"""Theorem 1 of the paper: the shots that find the likeliest row."""

import math

from qdca_core.errors import InputError

FAILURE_CHANCE = 0.05


def theorem_gap(kept: float, delta: float = FAILURE_CHANCE) -> float:
    """Theorem 1: the lead in probability that `kept` shots detect, but for a chance `delta`."""
    if not 0 < delta < 1:
        raise InputError(f"delta is a chance of failure, between 0 and 1, not {delta!r}")
    return 2 * math.sqrt(2 * math.log(4 * kept / delta) / kept) if kept >= 1 else math.inf


def theorem_shots(gap: float, delta: float = FAILURE_CHANCE) -> int:
    """Theorem 1: the fewest kept shots that find a row which leads all others by `gap`."""
    if not 1e-100 < gap <= 1:
        raise InputError(f"gap is a lead in probability, above 0 and at most 1, not {gap!r}")
    low, high = 1, 2
    while theorem_gap(high, delta) >= gap:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if theorem_gap(middle, delta) >= gap else (low, middle)
    return high
