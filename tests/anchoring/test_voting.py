"""The published strategies, and Theorem 1."""

import math

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core import anchoring
from qdca_core.anchoring.synthetic import separable
from qdca_core.backends.registry import load_backend
from qdca_core.errors import InputError
from qdca_core.execution import Runner


@pytest.mark.parametrize("gap", [1, 0.3, 0.01, 1e-5])
def test_the_calculator_gives_the_fewest_shots_that_meet_the_gap(gap):
    def detectable(kept):
        return 2 * math.sqrt(2 * math.log(4 * kept / 0.01) / kept)

    shots = anchoring.theorem_shots(gap, 0.01)
    assert detectable(shots) < gap <= detectable(shots - 1)


@pytest.mark.parametrize(
    ("gap", "delta"), [(0, 0.1), (2, 0.1), (math.nan, 0.1), (0.1, 0), (0.1, 1)]
)
def test_the_calculator_refuses_impossible_figures(gap, delta):
    with pytest.raises(InputError):
        anchoring.theorem_shots(gap, delta)


@pytest.mark.parametrize("strategy", ["paper", "dca"])
def test_votes_find_the_anchors_of_a_cone(strategy):
    matrix, anchors = separable(64, 16, 4, 0, decades=3)
    result = qdca.factor(matrix, 4, strategy=strategy, seed=0)
    assert (result.converged, result.anchors.tolist()) == (True, anchors.tolist())
    assert (result.shots == 0) == (strategy == "dca")


def test_the_paper_is_unconverged_until_its_counts_meet_the_gap():
    matrix, anchors = separable(16, 16, 3, 0)
    result = qdca.factor(matrix, 3, strategy="paper", max_shots=10**6, seed=0)
    assert (result.converged, result.anchors.tolist()) == (False, anchors.tolist())


def test_the_paper_runs_the_scaled_rows_uncentred():
    matrix, _ = separable(30, 12, 3, 0, noise=0.1, decades=2)
    problem, runner = anchoring.prepare(matrix, 3), Runner(load_backend("numpy"))
    found = anchoring.find_anchors(problem, runner, strategy="paper", rng=np.random.default_rng(0))
    step = found.submissions[0][0].step
    np.testing.assert_allclose(step.matrix.dense(), matrix / matrix.sum(axis=1, keepdims=True))


def test_votes_prefer_copies_of_one_material():
    rows = [[1, 0, 0], [0.98, 0.02, 0], [0, 0, 1], [0.45, 0.1, 0.45]]
    assert qdca.factor(rows, 3, strategy="dca", seed=0).anchors.tolist() == [0, 1, 2]


def test_proportional_rows_win_only_once():
    matrix, anchors = separable(20, 8, 3, 0)
    copies = np.outer(np.linspace(0.1, 7, 50), matrix[anchors[0]])
    assert qdca.factor(np.vstack([matrix, copies]), 3, strategy="dca", seed=0).error < 1e-12


def test_an_unknown_strategy_lists_the_known_ones():
    with pytest.raises(InputError, match="adaptive, dca, paper"):
        qdca.factor(np.eye(3), 2, strategy="spa")
