"""Noisy and real data, all under the default settings."""

import numpy as np
import pytest
import scipy.io
import scipy.ndimage

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import mixtures, scenes


def runs(matrix, reference, seeds=range(5), **settings):
    """Each seed's mean spectral angle and error in percent."""
    results = [qdca.factor(matrix, len(reference), seed=seed, **settings) for seed in seeds]
    return np.array([(scenes.angles(r.basis, reference).mean(), 100 * r.error) for r in results])


@pytest.mark.parametrize(("name", "target"), mixtures.ANCHOR_TARGETS.items())
def test_real_data(shared, name, target):
    data = mixtures.REAL[name](shared("data"))
    scores = runs(data.matrix, data.reference, range(10))
    assert (np.median(scores, axis=0) <= target).all()
    assert scores[:, 1].max() <= 1.3 * np.median(scores[:, 1])


def test_jaspers_road_gets_an_anchor(shared):
    data = mixtures.jasper(shared("data"))
    for seed in range(5):
        basis = qdca.factor(data.matrix, 4, seed=seed).basis
        assert scenes.angles(basis, data.reference)[3] < 8


@pytest.mark.parametrize("kind", scenes.OUTLIERS)
@pytest.mark.parametrize("load", [scenes.samson, scenes.muufl])
def test_outliers_do_not_become_anchors(shared, load, kind):
    matrix, reference = load(shared("data"))
    for seed in range(3):
        spoilt = scenes.with_outliers(matrix, np.random.default_rng(seed), kind)
        assert qdca.factor(spoilt, len(reference), seed=seed).anchors.max() < len(matrix)


def test_every_limb_of_the_swimmer(shared):
    matrix = scenes.swimmer(shared("data"))
    result = qdca.factor(matrix, 16, seed=0)
    assert (result.converged, scenes.limbs_found(matrix, result.anchors)) == (True, 16)
    with pytest.raises(qdca.InputError, match="16 anchors suffice"):
        qdca.factor(matrix, 17)


def test_text_is_fitted_about_as_well_as_by_successive_projection(shared):
    matrix = scipy.io.loadmat(shared("data/nmfbook/classic.mat"))["X"]
    assert qdca.factor(matrix, 20, seed=0).error < 0.95


@pytest.mark.parametrize("seed", range(3))
def test_middle_points(seed):
    matrix = scenes.middle_points(np.random.default_rng(seed))
    assert qdca.factor(matrix, 20, seed=seed).anchors.tolist() == list(range(20))


@pytest.mark.parametrize("noise", [1e-5, 1e-3, 1e-2])
def test_slight_noise_leaves_the_true_anchors(noise):
    for seed in range(3):
        matrix, anchors = separable(4096, 64, 3, seed, noise)
        result = qdca.factor(matrix, 3, seed=seed)
        assert (result.converged, result.anchors.tolist()) == (True, anchors.tolist())


def test_one_anchor_of_noisy_rows_is_a_central_one():
    matrix, _ = separable(2000, 20, 3, 0, noise=0.01)
    values = np.linalg.svd(matrix, compute_uv=False)
    assert qdca.factor(matrix, 1, seed=0).error < 1.05 * np.linalg.norm(
        values[1:]
    ) / np.linalg.norm(values)


@pytest.mark.parametrize("counts", [True, False])
def test_faint_noisy_genes_do_not_hide_the_markers(counts):
    matrix, shares = scenes.expression(np.random.default_rng(0), counts=counts)
    assert runs(matrix, shares, range(3))[:, 0].max() < 5


@pytest.mark.parametrize("share", [0.01, 0.002])
def test_a_rare_material_is_found(share):
    for seed in range(3):
        matrix, spectra = scenes.scene(np.random.default_rng(seed), [0.33, 0.33, 0.33, share])
        assert scenes.angles(qdca.factor(matrix, 4, seed=seed).basis, spectra).max() < 3


@pytest.mark.parametrize(("noise", "decimals"), [(0, 3), (0.01, 15)])
def test_one_pure_row_is_enough(noise, decimals):
    matrix, _ = separable(5000, 40, 3, rng := np.random.default_rng(0), noise)
    matrix[1234] = rng.dirichlet(np.ones(40))
    assert 1234 in qdca.factor((40 * matrix).round(decimals), 4, seed=0).anchors


def test_correlated_noise_does_not_cost_a_rare_material_its_anchor():
    matrix, _ = separable(5000, 40, 3, rng := np.random.default_rng(0))
    matrix[[10, 2000, 4000]] = rng.dirichlet(np.ones(40))
    noise = scipy.ndimage.gaussian_filter1d(rng.normal(0, 0.01 / 40, matrix.shape), 2, axis=1)
    assert {10, 2000, 4000} & set(qdca.factor(matrix + noise, 4, seed=0).anchors)


@pytest.mark.parametrize("n", [30, 100, 300])
def test_pure_rows_around_well_mixed_ones_are_no_outliers(n):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        weights = np.vstack([np.eye(3), rng.dirichlet(np.full(3, 100), n)])
        matrix = (3000 * weights @ rng.random((3, 16))).round()
        assert qdca.factor(matrix, 3, seed=0).anchors.tolist() == [0, 1, 2]


@pytest.mark.parametrize("rank", [2, 3, 4])
def test_a_lone_pure_row_far_outside_the_others_is_an_anchor(rank):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        weights = np.vstack([np.eye(rank), rng.dirichlet(np.full(rank, 10), 3000)])
        matrix = weights @ rng.random((rank, 16)) * rng.normal(1, 1e-4, (len(weights), 16))
        assert qdca.factor(matrix, rank, seed=seed).anchors.tolist() == list(range(rank))


@pytest.mark.parametrize("decimals", [6, 4])
def test_rounding_does_not_hide_a_dependent_anchor(decimals):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        square = np.array([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]])
        weights = np.vstack([np.eye(4), rng.dirichlet(np.ones(4), 400)])
        matrix = (weights @ square @ rng.random((4, 24)) / 2).round(decimals)
        assert qdca.factor(matrix, 4, seed=seed).anchors.tolist() == [0, 1, 2, 3]
