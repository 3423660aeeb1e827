import numpy as np
import pytest
from scipy.stats import binom, binomtest

from qdca_core.compare import compare, verdicts
from qdca_core.compare.scores import Interval, pooled, proportion, score, shares
from tests.compare.doubles import QUICK, OverRotating, ProbabilitiesOnly, rows_of


def distributions(rng, directions, rows, acceptance=0.6):
    return shares(rng.standard_normal((directions, rows)) ** 2) * acceptance


def sample(rng, chances, shots):
    return rng.multinomial(rng.binomial(shots, chances.sum(axis=1)), shares(chances))


def hellinger(p, q):
    return (np.sqrt(shares(p) * shares(q)).sum(axis=1) ** 2).sum()


@pytest.mark.parametrize("weight", [0, 0.5, 1])
@pytest.mark.parametrize(("rows", "shots"), [(8, 2000), (64, 60)])
def test_fidelity_is_unbiased_and_its_interval_covers_the_truth(rows, shots, weight):
    rng = np.random.default_rng(rows)
    exact = distributions(rng, 4, rows)
    even = np.full_like(exact, 0.6 / rows)
    actual = weight * exact + (1 - weight) * even
    truth = (hellinger(actual, exact) - hellinger(even, exact)) / (4 - hellinger(even, exact))
    runs = [sample(rng, actual, shots) for _ in range(40)]
    value, low, high = np.array(
        [score(counts, np.full(4, shots), exact, None, 2, rng).fidelity for counts in runs]
    ).T
    assert abs(value.mean() - truth) < (high - low).mean() / 6
    assert np.count_nonzero((low <= truth) & (truth <= high)) >= 34
    assert (high - low).mean() < 16 * value.std()


def test_scores_of_a_worked_example():
    exact = np.array([[0.4, 0.1, 0, 0], [0.1, 0.4, 0, 0], [0, 0.1, 0.4, 0], [0.25, 0.25, 0, 0]])
    counts = np.array([[400, 100, 0, 0], [100, 400, 0, 0], [0, 0, 0, 500], [240, 260, 0, 0]])
    scores = score(counts, np.full(4, 1000), exact, np.arange(3), 3, np.random.default_rng(0))
    assert scores.acceptance.value == 0.5
    assert scores.top_row.value == 0.75  # either of two tied rows is right
    assert scores.anchors == pytest.approx((2 / 3, 2 / 3, 2 / 3))


def test_a_backend_that_keeps_nothing_has_no_fidelity_and_finds_nothing():
    rng = np.random.default_rng(0)
    nothing = np.zeros((2, 4), int)
    scores = score(nothing, np.full(2, 50), distributions(rng, 2, 4), np.arange(2), 2, rng)
    assert scores.fidelity is None
    assert scores.acceptance.value == scores.top_row.value == scores.anchors.value == 0


def test_fidelity_is_undefined_where_the_answer_is_uniform():
    rng, even = np.random.default_rng(0), np.full((2, 4), 0.2)
    assert score(sample(rng, even, 99), np.full(2, 99), even, None, 1, rng).fidelity is None


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_proportions_match_scipy(successes):
    expected = binomtest(successes, 20).proportion_ci()
    assert proportion(successes, 20)[1:] == pytest.approx(tuple(expected))


def p_value(rng, cells):
    """`cells` holds the exact chances, the actual ones and the shots of each."""
    return verdicts.p_value(
        [
            verdicts.departures(
                sample(rng, actual, shots), np.full(len(exact), shots), exact, rng.integers(2**62)
            )
            for exact, actual, shots in cells
        ]
    )


def test_correct_backends_are_flagged_no_more_often_than_stated():
    rng, runs = np.random.default_rng(0), 1000
    chances = [distributions(rng, 1, rows) for rows in (3, 12)]
    cells = [(exact, exact, shots) for exact, shots in zip(chances, (4000, 5), strict=True)]
    p_values = np.array([p_value(rng, cells) for _ in range(runs)])
    for level in (verdicts.FALSE_ALARM_RATE, 0.1, 0.5):
        assert np.count_nonzero(p_values <= level) <= binom.ppf(0.999, runs, level)
    assert np.mean(p_values <= 0.5) > 0.4


def test_one_bad_cell_is_found_among_many_good_ones():
    rng = np.random.default_rng(0)
    exact = distributions(rng, 2, 8)
    cells = [(exact, exact, 1000)] * 60 + [(exact, 0.85 * exact, 1000)]
    assert p_value(rng, cells) <= verdicts.FALSE_ALARM_RATE


def test_long_matrices_are_tested_on_few_shots():
    rng = np.random.default_rng(0)
    exact = distributions(rng, 2, 5000)
    assert p_value(rng, [(exact, exact, 200)]) > verdicts.FALSE_ALARM_RATE
    assert p_value(rng, [(exact, exact[::-1], 200)]) <= verdicts.FALSE_ALARM_RATE


@pytest.mark.parametrize("method", ["qpe", "block-encoding"])
def test_a_five_percent_angle_error_is_flagged(method):
    comparison = compare([OverRotating(0.05), OverRotating(0.0)], sizes=4, method=method, **QUICK)
    assert {
        series.label: series.distinguishable
        for series in comparison.series
        if series.label != "leverage"
    } == {
        "numpy": False,
        "OverRotating(error=0.0)": False,
        "OverRotating(error=0.05)": True,
        "uniform": True,
    }


def test_counts_need_not_be_whole():
    comparison = compare(ProbabilitiesOnly(), sizes=4, shots=333, directions=4, **QUICK)
    [row] = rows_of(comparison, "ProbabilitiesOnly")
    assert row["kept"] % 1
    assert row["fidelity_low"] <= 1 <= row["fidelity_high"]
    assert not row["distinguishable"]


def test_a_pooled_interval_covers_the_spread_between_matrices():
    rng = np.random.default_rng(0)
    runs = [
        pooled([Interval(v, v - 1e-3, v + 1e-3) for v in rng.normal(0.5, 0.1, 3)])
        for _ in range(400)
    ]
    assert 0.92 < np.mean([low < 0.5 < high for _, low, high in runs]) < 0.98
    assert pooled([Interval(1, 0.8, 1.2)] * 4) == pytest.approx((1, 0.9, 1.1))


def test_the_padding_of_a_short_tile_does_not_flatter_random_rows():
    rng = np.random.default_rng(0)
    exact = np.pad(distributions(rng, 8, 4), ((0, 0), (0, 12)))
    counts = sample(rng, (exact > 0) * 0.1, 4000)
    scores = score(counts, np.full(8, 4000), exact, None, 2, rng, [4] * 8)
    assert scores.fidelity.value == pytest.approx(0, abs=0.05)
