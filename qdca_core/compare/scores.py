"""Scores from counts, each with a confidence interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from qdca_core.ir import Array

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
_BLENDS = np.array([0, 0.3, 0.6, 0.85, 1])  # the exact distribution's weight against uniform noise
_TIED = 1e-9  # exact probabilities this close, relative to their size, are equal
_RESAMPLES = 200  # over all directions for a spread, and of each direction for the votes
_CONTENDERS = 4  # the most frequent rows, among which a resample picks its winner


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    fidelity: Interval | None
    acceptance: Interval
    top_row: Interval
    anchors: Interval | None
    """None for tiles, whose rows are groups."""


def score(
    counts: Array,
    shots: Array,
    exact: Array,
    anchors: Array | None,
    rank: int,
    rng: np.random.Generator,
    heights: Sequence[int] | None = None,
) -> Scores:
    """Score kept `counts` against `exact`, both (directions, rows).

    Without planted `anchors`, the true ones are those that the exact distributions elect.
    With `heights`, direction k ran on a tile of heights[k] rows, and the rest is padding.
    """
    ideal = shares(exact)
    # Ties go by a random order, since a row's number must not help it.
    order = rng.permutation(counts.shape[1])
    winners = top_rows(counts, order)
    chance = ideal[np.arange(len(ideal)), winners]
    right = (winners >= 0) & (chance >= ideal.max(axis=1) * (1 - _TIED))
    voted = None
    if heights is None:
        if anchors is None:
            anchors = np.flatnonzero(_elected(top_rows(ideal, order)[None], rank, order))
        trials = np.vstack([winners, _resampled_winners(counts, order, rng)])
        found, *again = _elected(trials, rank, order)[:, anchors].mean(axis=1).tolist()
        low, high = np.quantile(again, [_TAIL, 1 - _TAIL]).tolist()
        voted = Interval(found, min(found, low), max(found, high))
    return Scores(
        fidelity=fidelity(counts, exact, rng, heights),
        acceptance=proportion(float(counts.sum()), float(shots.sum())),
        top_row=proportion(float(right.sum()), len(right)),
        anchors=voted,
    )


def fidelity(
    counts: Array, exact: Array, rng: np.random.Generator, heights: Sequence[int] | None = None
) -> Interval | None:
    """The Hellinger overlap, scaled so that uniform noise is 0, as endless shots would give it.

    A finite sample scores below its distribution. So blends of the exact distribution with
    uniform noise are sampled with the same number of shots, and the observed score is read off
    the curve from their sampled scores to their true ones.

    None if no shot was kept, or if the exact distribution is itself uniform.
    """
    width, ideal, kept = counts.shape[1], shares(exact), _kept(counts)
    even = shares(np.arange(width) < np.reshape(heights or [width] * len(counts), (-1, 1)))
    used = (kept > 0) & ideal.any(axis=1) & (np.abs(ideal - even) > 1e-6 * even).any(axis=1)
    if not used.any():
        return None
    counts, ideal, kept, even = counts[used], ideal[used], kept[used], even[used]
    blends = _BLENDS[:, None, None] * ideal + (1 - _BLENDS[:, None, None]) * even
    # Directions are independent, so their variances add, and each needs only a few repeats.
    repeats = max(12, _RESAMPLES // len(kept))
    sources = np.concatenate([blends, shares(counts)[None]])
    sampled = np.array([_overlap(rng.multinomial(kept, sources), ideal) for _ in range(repeats)])
    means = sampled.mean(axis=0).sum(axis=1)[:-1]
    *spreads, bootstrap = np.sqrt(sampled.var(axis=0, ddof=1).sum(axis=1))
    if means[-1] <= means[0]:
        return None
    observed, true = _overlap(counts, ideal).sum(), _overlap(blends, ideal).sum(axis=1)
    # With very few shots the curve is too rough to invert, and only its ends are used.
    knots = slice(None) if (np.diff(means) > 0).all() else [0, -1]
    x, y = means[knots], ((true - true[0]) / (true[-1] - true[0]))[knots]
    # A bootstrap of a few shots sees too little spread, so the blends set a floor.
    spread = max(bootstrap, np.interp(observed, x, np.array(spreads)[knots]))
    at = observed + np.array([-1, 0, 1]) * ndtri(1 - _TAIL) * spread * np.sqrt(1 + 1 / repeats)
    piece = np.searchsorted(x[1:-1], at)  # the outer pieces go on past the ends
    low, value, high = (y[piece] + (at - x[piece]) * (np.diff(y) / np.diff(x))[piece]).tolist()
    reach = max(value - low, high - value)
    return Interval(value, value - reach, value + reach)


def pooled(intervals: Sequence[Interval]) -> Interval:
    """The mean over seeds. Student's interval covers matrices and shots; shots set its floor."""
    if len(intervals) == 1:
        return intervals[0]
    (values, lows, highs), count = np.array(intervals).T, len(intervals)
    between = stdtrit(count - 1, 1 - _TAIL) * values.std(ddof=1) / np.sqrt(count)
    below, above = (max(between, np.linalg.norm(ends - values) / count) for ends in (lows, highs))
    mean = float(values.mean())
    return Interval(mean, float(mean - below), float(mean + above))


def proportion(successes: float, trials: float) -> Interval:
    """The Clopper-Pearson interval."""
    successes = min(successes, trials)
    failures = trials - successes
    low = betaincinv(successes, failures + 1, _TAIL) if successes else 0.0
    high = betaincinv(successes + 1, failures, 1 - _TAIL) if failures else 1.0
    return Interval(successes / trials, float(low), float(high))


def shares(weights: Array) -> Array:
    """Each row scaled to sum 1; a row of zeros stays so."""
    totals = weights.sum(axis=-1, keepdims=True)
    scaled: Array = weights / np.where(totals > 0, totals, 1)
    return scaled


def top_rows(counts: Array, order: Array) -> Array:
    """Each direction's most frequent row, the first in `order` of equals; -1 if none was kept."""
    return np.where(counts.any(axis=-1), order[counts[..., order].argmax(axis=-1)], -1)


def _elected(winners: Array, rank: int, order: Array) -> Array:
    """The paper's conquer step. `winners` is (trials, directions); the mask is (trials, rows)."""
    trials = np.arange(len(winners))[:, None]
    votes = np.zeros((len(winners), len(order) + 1), np.int32)  # the last column takes the -1s
    np.add.at(votes, (trials, winners), 1)
    best = order[np.argsort(-votes[:, order], axis=1, kind="stable")[:, :rank]]
    chosen = np.zeros((len(winners), len(order)), bool)
    chosen[trials, best] = votes[trials, best] > 0
    return chosen


def _resampled_winners(counts: Array, order: Array, rng: np.random.Generator) -> Array:
    """Bootstrap the shots: each resample's most frequent row, as (resamples, directions)."""
    rows = order[np.argsort(-counts[:, order], axis=1, kind="stable")[:, :_CONTENDERS]]
    chances, kept = np.take_along_axis(shares(counts), rows, axis=1), _kept(counts)
    rest = (1 - chances.sum(axis=1, keepdims=True)).clip(0)
    again = rng.multinomial(kept, shares(np.hstack([chances, rest])), (_RESAMPLES, len(kept)))
    return np.where(kept > 0, rows[np.arange(len(rows)), again[..., :-1].argmax(axis=-1)], -1)


def _kept(counts: Array) -> Array:
    kept: Array = np.ceil(counts.sum(axis=1).round(6)).astype(np.int64)
    return kept


def _overlap(counts: Array, ideal: Array) -> Array:
    """The Hellinger overlap of each direction's counts, for any number of samples of them."""
    overlap: Array = np.sqrt(shares(counts) * ideal).sum(axis=-1) ** 2
    return overlap
