"""On exactly separable data the anchors are found, and `converged` never lies."""

import numpy as np
import pytest

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from tests.anchoring.shapes import SHAPES, awkward, crowded, share_found

FOUR_ROWS = [[1, 0, 0], [0.98, 0.02, 0], [0, 0, 1], [0.45, 0.1, 0.45]]


@pytest.mark.parametrize("form", [{}, {"decades": 3}, {"dominant": 0.8}], ids=str)
@pytest.mark.parametrize(
    "size",
    [(4, 4, 1), (4, 4, 2), (4, 4, 4), (16, 16, 3), (300, 20, 1), (256, 64, 5), (4096, 128, 10)],
)
def test_finds_the_anchors(size, form):
    for seed in range(5):
        matrix, anchors = separable(*size, seed, **form)
        result = qdca.factor(matrix, size[2], seed=seed)
        assert result.converged
        assert share_found(result.basis, matrix[anchors]) == 1
        assert result.error < 1e-12


@pytest.mark.parametrize("shape", SHAPES)
def test_finds_the_anchors_of_awkward_shapes(shape):
    for seed in range(20):
        matrix, basis = awkward(shape, seed)
        result = qdca.factor(matrix, len(basis), seed=seed)
        assert (result.converged, share_found(result.basis, basis)) == (True, 1), seed


@pytest.mark.parametrize(
    "settings",
    [
        *({"max_shots": shots} for shots in (1, 30, 300, 3000, 30000)),
        {"clock_qubits": 1},
        {"clock_qubits": 2},
        {"backend": "uniform", "max_shots": 30000},
        {"strategy": "dca"},
        {"strategy": "paper", "max_shots": 10**9},
    ],
    ids=str,
)
def test_a_wrong_answer_is_never_converged(settings):
    for seed, shape in enumerate([*SHAPES] * 3):
        matrix, basis = awkward(shape, seed)
        result = qdca.factor(matrix, len(basis), seed=seed, **settings)
        assert len(set(result.anchors)) == len(basis)
        assert result.shots <= settings.get("max_shots", np.inf)
        assert not result.converged or share_found(result.basis, basis) == 1, (shape, seed)


def test_a_crude_product_formula_does_not_fool_it():
    for seed in range(3):
        matrix, anchors = separable(24, 6, 3, seed)
        result = qdca.factor(matrix, 3, seed=seed, simulation="trotter", steps=1, clock_qubits=2)
        assert result.anchors.tolist() == anchors.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_least_error_beats_votes_on_four_rows(seed):
    assert qdca.factor(FOUR_ROWS, 3, seed=seed).anchors.tolist() == [0, 2, 3]


def test_fewer_anchors_than_corners_gives_the_least_error():
    pentagon = np.array([[4, 0, 0], [0, 4, 0], [0, 0, 4], [2, 2, -0.1], [-0.1, 2, 2]]) + 1
    matrix = np.vstack([pentagon, np.random.default_rng(0).dirichlet(np.ones(5), 500) @ pentagon])
    result = qdca.factor(matrix, 3, seed=0)
    assert (result.converged, result.anchors.tolist()) == (True, [0, 1, 2])


@pytest.mark.parametrize(
    ("size", "shots"), [((256, 64, 5), 240), ((1024, 128, 8), 750), ((4096, 128, 10), 3850)]
)
def test_few_shots_find_most_anchors(size, shots):
    found = []
    for seed in range(10):
        matrix, anchors = separable(*size, seed)
        result = qdca.factor(matrix, size[2], max_shots=shots, seed=seed)
        assert result.rows_checked <= 1024
        found.append(np.isin(anchors, result.anchors).mean())
    assert np.mean(found) >= 0.95


def test_the_samples_do_the_work():
    found = {"numpy": [], "uniform": [], "leverage": []}
    for seed in range(20):
        matrix, anchors = separable(4096, 128, 10, seed)
        for backend, shares in found.items():
            result = qdca.factor(matrix, 10, backend, max_shots=2000, seed=seed)
            shares.append(np.isin(anchors, result.anchors).mean())
    assert np.mean(found["numpy"]) >= 0.97
    assert max(np.mean(found["uniform"]), np.mean(found["leverage"])) <= 0.3


@pytest.mark.parametrize(("make", "rank"), [(crowded, 5), (crowded, 10), (separable, 20)])
def test_crowded_corners_and_high_ranks_are_certified(make, rank):
    for seed in range(3):
        matrix, anchors = make(4096, 64, rank, seed)
        result = qdca.factor(matrix, rank, seed=seed)
        assert (result.verdict, share_found(result.basis, matrix[anchors])) == ("certified", 1)


@pytest.mark.parametrize("strategy", ["adaptive", "paper", "dca"])
def test_the_same_seed_gives_the_same_run(strategy):
    matrix, _ = separable(500, 20, 4, 0, noise=0.05)
    first, second = (qdca.factor(matrix, 4, strategy=strategy, seed=3) for _ in range(2))
    assert (first.shots, first.rows_checked) == (second.shots, second.rows_checked)
    np.testing.assert_array_equal(first.weights, second.weights)
