"""Endmembers, fractions and proportions."""

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import qdca_core as qdca
from qdca_core.anchoring.endmembers import refine_anchors
from qdca_core.anchoring.fractions import unmix
from qdca_core.anchoring.synthetic import separable
from tests.anchoring import mixtures, scenes

generator = np.random.default_rng
GENERATED = {
    "white noise": lambda rng: mixtures.Mixture(*scenes.scene(rng, [0.25] * 4, 3000, noise=0.05)),
    "varying spectra": lambda rng: mixtures.varying_scene(rng, n=3000),
    "counts": lambda rng: mixtures.expression(rng, genes=5000),
    "few spectra": mixtures.peaked_spectra,
}


@pytest.mark.parametrize("kind", GENERATED)
def test_endmembers_are_nearer_the_truth_than_the_anchors(kind):
    data = GENERATED[kind](generator(1))
    result = qdca.factor(data.matrix, len(data.reference), seed=0)
    assert data.scores(result.endmembers)[0] < 0.75 * data.scores(result.basis)[0]
    nearest = result.angles[result.anchors].argmin(axis=1)
    assert_array_equal(nearest, range(len(nearest)))


@pytest.mark.parametrize(
    ("name", "angle", "error"),
    [
        ("Samson", 1.7, 0.03),
        ("Jasper", 4.2, 0.07),
        ("ratmix3", 6.0, 0.095),
        ("liver_kidney", 1.0, 0.01),
        ("carbs", 5.7, 0.01),
    ],
)
def test_real_data(shared, name, angle, error):
    data = mixtures.REAL[name](shared("data"))
    found = data.scores(qdca.factor(data.matrix, len(data.reference), seed=0).endmembers)
    assert found[0] <= angle
    assert found[1] <= error


def test_alternating_reaches_beyond_the_rows_where_none_is_pure():
    data = mixtures.peaked_spectra(generator(0), pure=False, noise=0.01)
    result = qdca.factor(data.matrix, 3, seed=0, refine="als")
    assert data.scores(result.endmembers)[0] < 0.5 * data.scores(result.basis)[0]


def test_alternating_gives_endmembers_the_scale_of_a_pure_sample():
    data = mixtures.peaked_spectra(generator(2), pure=False, noise=0.01)
    endmembers = qdca.factor(data.matrix, 3, seed=0, refine="als").endmembers
    assert_allclose(np.linalg.lstsq(endmembers.T, data.matrix.T)[0].sum(axis=0), 1, atol=0.005)


@pytest.mark.parametrize("refine", ["average", "als", "none"])
def test_exact_anchors_stay_as_they_are(refine):
    matrix, anchors = separable(200, 12, 4, 0, decades=2)
    assert_allclose(refine_anchors(matrix, anchors, refine), matrix[anchors], atol=1e-10)


@pytest.mark.parametrize("refine", ["average", "als"])
def test_sparse_and_masked_rows_give_the_same(refine):
    matrix, anchors = separable(300, 12, 3, 0, noise=0.05)
    expected = refine_anchors(matrix, anchors, refine)
    spoilt, usable = np.r_[matrix, np.full((5, 12), np.nan)], np.arange(305) < 300
    assert_allclose(refine_anchors(spoilt, anchors, refine, usable), expected)
    padded = scipy.sparse.hstack([scipy.sparse.csr_array((300, 10**5)), matrix], format="csr")
    assert_allclose(refine_anchors(padded, anchors, refine)[:, 10**5 :], expected)


@pytest.mark.parametrize("kind", scenes.OUTLIERS)
def test_outliers_are_not_averaged_in(kind):
    matrix, spectra = scenes.scene(generator(0), [1 / 3] * 3, 3000)
    anchors = qdca.factor(matrix, 3, seed=0).anchors
    spoilt = scenes.with_outliers(matrix, generator(0), kind)
    assert scenes.angles(refine_anchors(spoilt, anchors, "average"), spectra).max() < 0.4


def test_a_material_too_rare_for_the_singular_vectors_is_kept():
    rng = generator(0)
    matrix, anchors = separable(20_000, 30, 3, rng, noise=0.02)
    rare = rng.random(30) / 15
    endmembers = refine_anchors(np.r_[matrix, [rare]], np.r_[anchors, 20_000], "average")
    assert scenes.angles(endmembers[3:], rare[None]) < 2


def test_the_three_conventions():
    endmembers, row = np.array([[2.0, 0], [0, 1]]), np.array([[2.0, 3]])
    assert_allclose(unmix(row, endmembers, "shares")[0], [[1 / 4, 3 / 4]])
    assert_allclose(unmix(row, endmembers, "unit-shares")[0], [[2 / 5, 3 / 5]])
    assert_allclose(unmix(row, endmembers, "sum-to-one")[0], [[2 / 5, 3 / 5]])
    assert_allclose(unmix(3 * row, endmembers, "sum-to-one")[0], [[4 / 5, 1 / 5]])


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_sum_to_one_is_constrained_least_squares(scale):
    rng = generator(0)
    endmembers, rows = rng.random((4, 9)), rng.random((30, 9)) * rng.uniform(0.1, 3, (30, 1))
    heavy = np.r_[endmembers.T, np.full((1, 4), 1e5)]
    expected = [scipy.optimize.nnls(heavy, np.r_[row, 1e5])[0] for row in rows]
    assert_allclose(unmix(scale * rows, scale * endmembers, "sum-to-one")[0], expected, atol=1e-6)


@pytest.mark.parametrize("convention", ["shares", "unit-shares", "sum-to-one"])
def test_fractions_sum_to_one_and_an_empty_row_has_none(convention):
    matrix = np.r_[separable(50, 8, 3, 0, noise=0.02)[0], np.zeros((1, 8))]
    result = qdca.factor(matrix, 3, seed=0, fractions=convention)
    assert_allclose(result.fractions.sum(axis=1), [*[1] * 50, np.nan])
    assert_allclose(result.transform(matrix), result.fractions)


def tissue_table():
    rng = generator(0)
    profiles = rng.lognormal(3, 1.5, (600, 1)) * rng.lognormal(0, 0.5, (600, 3))
    profiles[:30] *= np.tile(np.eye(3), (10, 1))
    return profiles, rng.dirichlet(np.ones(3), 10).T


def test_proportions_do_not_depend_on_which_marker_is_the_anchor():
    profiles, truth = tissue_table()
    result = qdca.factor(profiles * [1, 3, 9] @ truth, 3, seed=0)
    assert_allclose(result.proportions, truth[result.anchors % 3], atol=1e-8)
    for anchor, markers in zip(result.anchors, result.markers(10), strict=True):
        assert sorted(markers) == list(range(anchor % 3, 30, 3))
    assert not any("unlog" in note for note in result.notes)


def test_proportions_do_not_depend_on_sequencing_depth():
    profiles, truth = tissue_table()
    counts = profiles / profiles.sum(axis=0) @ truth * np.geomspace(1e5, 1e6, 10)
    result = qdca.factor(counts, 3, seed=0)
    assert_allclose(result.proportions, truth[result.anchors % 3], atol=1e-8)


@pytest.mark.parametrize("log", [np.log2, np.log, np.log10])
def test_logged_expression_carries_a_note(log):
    profiles, truth = tissue_table()
    result = qdca.factor(log(1 + profiles @ truth), 3, seed=0)
    assert any("--unlog" in note for note in result.notes)


def test_the_flag_that_the_note_names_gives_the_proportions(cli, tmp_path):
    profiles, truth = tissue_table()
    np.save(tmp_path / "x.npy", np.log2((profiles + 1e-6) @ truth))
    done = cli("factor", tmp_path / "x.npy", "-r", 3, "--unlog", 2, "--out", tmp_path / "run")
    result = qdca.load_result(tmp_path / "run")
    assert (done.status, "look logged" in done.out) == (0, False)
    assert_allclose(result.proportions, truth[result.anchors % 3], atol=1e-4)


def test_a_matrix_changed_before_first_use_is_refused():
    matrix, _ = separable(100, 8, 3, 0, noise=0.01)
    result = qdca.factor(matrix, 3, seed=0)
    matrix[:] = separable(100, 8, 3, 1)[0]
    with pytest.raises(qdca.InputError, match="has been changed"):
        _ = result.fractions
