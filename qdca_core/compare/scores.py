"""Scores from raw counts, each with a confidence interval."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.special import betaincinv, ndtri

from qdca_core.ir import Array

CONFIDENCE = 0.95
RESAMPLES = 200

_TAIL = (1 - CONFIDENCE) / 2
_BLENDS = np.array([0, 0.3, 0.6, 0.85, 1])  # the exact distribution's weight against uniform noise
_TIED = 1e-9  # exact probabilities this close, relative to their size, are equal


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Scores:
    fidelity: Interval | None
    """None if no shot was kept, or if the exact distribution is itself uniform."""
    acceptance: Interval
    top_row: Interval
    anchors: Interval


def score(
    counts: Array,
    shots: Array,
    exact: Array,
    anchors: Array | None,
    rank: int,
    rng: np.random.Generator,
) -> Scores:
    """Score kept `counts` against `exact`, both (directions, rows).

    Without planted `anchors`, the true ones are those that the exact distributions elect.
    """
    ideal = shares(exact)
    kept = np.ceil(counts.sum(axis=1).round(6)).astype(np.int64)
    # Ties go by a random order, since a row's number must not help it.
    order = rng.permutation(counts.shape[1])
    if anchors is None:
        anchors = elected(top_rows(ideal, order), rank, order)

    def recovered(winners: Array) -> float:
        return float(np.isin(anchors, elected(winners, rank, order)).mean())

    overlaps, resampled_winners = _resample(counts, kept, ideal, order, rng)
    winners = top_rows(counts, order)
    chance = ideal[np.arange(len(ideal)), winners]
    right = (winners >= 0) & (chance >= ideal.max(axis=1) * (1 - _TIED))
    found = recovered(winners)
    low, high = np.quantile([recovered(w) for w in resampled_winners], [_TAIL, 1 - _TAIL])
    return Scores(
        fidelity=_fidelity(counts, kept, ideal, float(overlaps.std(ddof=1)), rng),
        acceptance=proportion(float(counts.sum()), float(shots.sum())),
        top_row=proportion(float(right.sum()), len(right)),
        anchors=Interval(found, min(found, float(low)), max(found, float(high))),
    )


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


def elected(winners: Array, rank: int, order: Array) -> Array:
    """The paper's conquer step: the `rank` rows that won the most directions."""
    votes = np.bincount(winners[winners >= 0], minlength=len(order))[order]
    voted = np.flatnonzero(votes)
    return order[voted[np.argsort(-votes[voted], kind="stable")[:rank]]]


def _overlap(counts: Array, ideal: Array) -> Array:
    """The Hellinger fidelity of one direction's counts, for any number of samples of them."""
    overlap: Array = (np.sqrt(shares(counts)) @ np.sqrt(ideal)) ** 2
    return overlap


def _resample(
    counts: Array, kept: Array, ideal: Array, order: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Bootstrap the shots: each resample's summed fidelity, and its winner in each direction."""
    overlaps, winners = np.zeros(RESAMPLES), np.full((RESAMPLES, len(counts)), -1)
    for k in np.flatnonzero(kept):
        seen = order[counts[k, order] > 0]
        again = rng.multinomial(kept[k], shares(counts[k, seen]), RESAMPLES)
        overlaps += _overlap(again, ideal[k, seen])
        winners[:, k] = seen[again.argmax(axis=1)]
    return overlaps, winners


def _fidelity(
    counts: Array, kept: Array, ideal: Array, spread: float, rng: np.random.Generator
) -> Interval | None:
    """Hellinger fidelity, scaled so that uniform noise is 0, as endless shots would give it.

    A finite sample scores below its distribution. So blends of the exact distribution with
    uniform noise are sampled with the same number of shots, and the observed score is read off
    the curve from their sampled scores to their true ones.
    """
    rows = counts.shape[1]
    repeats = int(np.clip(2**15 // rows, 32, RESAMPLES))  # long matrices cost more per repeat
    observed, true, sampled = 0.0, np.zeros(len(_BLENDS)), np.zeros((repeats, len(_BLENDS)))
    for k in np.flatnonzero(kept):
        if ideal[k].any() and not np.allclose(ideal[k], 1 / rows, rtol=1e-6, atol=0):
            blends = np.outer(_BLENDS, ideal[k]) + (1 - _BLENDS[:, None]) / rows
            observed += float(_overlap(counts[k], ideal[k]))
            true += _overlap(blends, ideal[k])
            sampled += _overlap(rng.multinomial(kept[k], blends, sampled.shape), ideal[k])
    means, spreads = sampled.mean(axis=0), sampled.std(axis=0, ddof=1)
    if means[-1] <= means[0]:
        return None
    # With very few shots the curve is too rough to invert, and only its ends are used.
    knots = slice(None) if (np.diff(means) > 0).all() else [0, -1]
    curve = make_interp_spline(means[knots], ((true - true[0]) / (true[-1] - true[0]))[knots], k=1)
    # A bootstrap of a few shots sees too little spread, so the blends set a floor.
    spread = max(spread, float(np.interp(observed, means[knots], spreads[knots])))
    margin = ndtri(1 - _TAIL) * spread * np.sqrt(1 + 1 / repeats)
    low, value, high = curve([observed - margin, observed, observed + margin]).tolist()
    reach = max(value - low, high - value)
    return Interval(value, value - reach, value + reach)
