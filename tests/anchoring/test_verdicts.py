"""The verdict names the rule that ended a run, and the notes say what to try."""

import numpy as np
import pytest
import scipy.io

import qdca_core as qdca
from qdca_core.anchoring.strategies import adaptive
from qdca_core.anchoring.synthetic import separable
from qdca_core.api.scene import demo_scene
from tests.anchoring import mixtures, scenes


@pytest.mark.parametrize(
    ("size", "noise", "settings", "verdict", "converged", "note"),
    [
        ((2000, 16, 4), 0, {}, "certified", True, None),
        ((2000, 16, 4), 0.01, {}, "stable", True, None),
        ((3, 8, 3), 0, {}, "all-rows-read", True, "any backend"),
        ((2000, 16, 4), 0, {"strategy": "dca"}, "voted", True, None),
        ((2000, 16, 4), 0, {"max_shots": 8}, "out-of-shots", False, "--max-shots"),
    ],
)
def test_each_rule_has_its_verdict(size, noise, settings, verdict, converged, note):
    result = qdca.factor(separable(*size, 0, noise)[0], size[2], seed=0, **settings)
    assert (result.verdict, result.converged) == (verdict, converged)
    assert note in result.notes[0] if note else not result.notes


def test_the_error_floor_is_the_truncated_svds():
    matrix, _ = separable(500, 40, 4, 0, noise=0.05)
    result, values = qdca.factor(matrix, 4, seed=0), np.linalg.svd(matrix, compute_uv=False)
    floor = np.linalg.norm(values[4:]) / np.linalg.norm(values)
    assert result.error > result.error_floor == pytest.approx(floor, rel=1e-3)


def test_rows_that_each_hold_a_little_of_a_topic_are_a_poor_fit():
    rng = np.random.default_rng(0)
    topics = np.kron(np.eye(4), np.ones(200))
    counts = rng.poisson(0.1 * topics[rng.integers(4, size=2000)])
    result = qdca.factor(counts, 4, seed=0)
    assert (result.verdict, result.converged) == ("poor-fit", False)
    assert "--refine als" in result.notes[0]


def test_transposed_text_is_a_poor_fit(shared):
    matrix = scipy.io.loadmat(shared("data/nmfbook/classic.mat"))["X"]
    result = qdca.factor(matrix.T, 4, seed=0)
    assert (result.verdict, result.converged) == ("poor-fit", False)
    assert "--transpose" in result.notes[0]


@pytest.mark.parametrize("noise", [1e-4, 0.01, 0.05])
@pytest.mark.parametrize("rank", [5, 12])
def test_an_excess_rank_is_said_and_costs_little(noise, rank):
    matrix, _ = separable(2000, 64, 4, 0, noise)
    right, excess = (qdca.factor(matrix, r, seed=0) for r in (4, rank))
    assert (right.verdict, excess.verdict) == ("stable", "excess-rank")
    assert "Try rank 4" in excess.notes[0]
    assert excess.shots <= 10 * right.shots


@pytest.mark.parametrize("rank", [8, 9])
def test_an_excess_rank_is_said_where_it_spans_every_column(rank):
    result = qdca.factor(separable(500, 8, 3, 0, noise=0.01)[0], rank, seed=0)
    assert result.verdict == "excess-rank"
    assert "Try rank 3" in result.notes[0]


def test_more_anchors_than_dimensions_are_no_excess_while_corners_are_left():
    turns = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    ellipse = np.c_[1 + np.cos(turns), 1 + np.sin(turns) / 5, np.ones(100)]
    result = qdca.factor(ellipse @ np.random.default_rng(0).random((3, 8)), 5, seed=0)
    assert result.converged
    assert result.verdict != "excess-rank"


def test_data_that_no_fit_of_the_rank_explains_are_said_to_be_so():
    result = qdca.factor(np.eye(40), 4, seed=0)
    assert "best rank-4 fit explains only 10.0%" in result.notes[-1]


def test_poor_votes_are_not_blamed_on_the_data():
    matrix = np.random.default_rng(0).random((300, 2))
    voted = qdca.factor(matrix, 1, strategy="dca", seed=0)
    assert voted.verdict == "poor-fit"
    assert "try the default strategy" in voted.notes[0]
    assert qdca.factor(matrix, 1, seed=0).converged


def test_the_paper_says_that_duplicates_never_meet_its_theorem():
    result = qdca.factor(np.repeat(np.eye(3), 2, axis=0), 3, strategy="paper", seed=0)
    assert not result.converged
    assert "27 of the 27 directions" in result.notes[1]
    assert "tile" not in " ".join(result.notes)


def test_random_samples_do_not_pass_for_stable_while_a_purer_row_is_unread():
    result = qdca.factor(separable(20_000, 20, 6, 0, noise=0.003)[0], 6, "uniform", seed=0)
    assert result.error < 1.5 * result.error_floor or not result.converged


def test_a_search_that_ends_while_its_error_still_falls_is_not_stable(monkeypatch):
    monkeypatch.setattr(adaptive, "_MOST_SWAP_STEPS", 0)
    matrix = mixtures.varying_scene(np.random.default_rng(0), n=2000).matrix
    assert qdca.factor(matrix, 4, seed=0).verdict == "stalled"


def test_rows_that_a_short_run_did_not_reach_are_not_called_outliers():
    result = qdca.factor(demo_scene()[0], 3, "uniform", max_shots=5000, seed=3)
    assert "may have missed an anchor" in result.notes[-1]


@pytest.mark.parametrize("name", ["Samson", "ratmix3", "liver_kidney"])
def test_an_excess_rank_is_said_of_real_data(shared, name):
    data = mixtures.REAL[name](shared("data"))
    rank = len(data.reference)
    assert qdca.factor(data.matrix, rank, seed=0).verdict == "stable"
    assert f"Try rank {rank}" in qdca.factor(data.matrix, rank + 3, seed=0).notes[0]


def test_outliers_get_no_anchor_and_are_listed():
    matrix, _ = scenes.scene(np.random.default_rng(0), [1 / 3] * 3, n=6000)
    spoilt = scenes.with_outliers(matrix, np.random.default_rng(0), "spiked")
    result = qdca.factor(spoilt, 3, seed=0)
    assert result.unexplained.tolist() == list(range(6000, 6006))
    assert result.anchors.max() < 6000
    assert result.notes[0].startswith("6 of the rows")
    fitted = result.weights @ result.basis
    expected = np.linalg.norm(spoilt - fitted, axis=1) / np.linalg.norm(spoilt, axis=1)
    np.testing.assert_allclose(result.residuals, expected, atol=1e-7)
