"""The tests on counts are exact: their false-failure rate is summed here, not simulated."""

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from qdca_conformance import CHECKS, run_suite
from qdca_conformance.statistics import Frequencies


@pytest.mark.parametrize("chance", [0, 1e-7, 1e-3, 0.1, 0.5, 0.999, 1])
@pytest.mark.parametrize("risk", [1e-2, 1e-9])
def test_a_right_distribution_is_refuted_no_more_often_than_the_risk(chance, risk):
    shots, expected = 200, np.array([chance, 1 - chance])
    refuted = [
        hits
        for hits in range(shots + 1)
        if Frequencies.of(np.array([hits, shots - hits]), risk).excess(expected, 0).max() > 0
    ]
    assert refuted
    assert binom.pmf(refuted, shots, chance).sum() <= risk


def test_bounds_are_clopper_pearson_with_the_risk_shared_between_outcomes():
    counts = np.array([0, 3, 47, 950])
    bounds = Frequencies.of(counts, 4e-4)
    for hits, low, high in zip(counts, bounds.low, bounds.high, strict=True):
        assert (low, high) == pytest.approx(binomtest(hits, 1000).proportion_ci(1 - 1e-4), rel=1e-6)


def test_the_distance_interval_holds_the_true_distance():
    rng = np.random.default_rng(0)
    for _ in range(100):
        expected, actual = rng.dirichlet(np.full(8, 0.5), 2)
        estimate, low, high = Frequencies.of(rng.multinomial(1000, actual), 1e-6).distance(expected)
        assert low <= np.abs(actual - expected).sum() / 2 <= high
        assert 0 <= low <= estimate <= high <= 1 + 1e-12


def test_the_risks_of_a_whole_run_sum_to_less_than_one_in_a_million(monkeypatch):
    risks, original = [], Frequencies.of

    def recording(counts, risk):
        risks.append(risk)
        return original(counts, risk)

    monkeypatch.setattr(Frequencies, "of", recording)
    run_suite("numpy", seed=2)
    assert len(risks) > len(CHECKS)
    assert sum(risks) < 1e-6
