"""The scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import qdca_core as qdca
from qdca_core.anchoring.synthetic import separable

pytest.importorskip("sklearn")

from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([qdca.QDCA(), qdca.QDCA(2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("store", [np.asarray, scipy.sparse.csr_array])
def test_it_is_factor_under_nmfs_names(store):
    matrix, _ = separable(200, 12, 3, 0, noise=0.05)
    model, result = qdca.QDCA(3, random_state=5), qdca.factor(matrix, 3, seed=5)
    weights = model.fit_transform(store(matrix))
    np.testing.assert_array_equal(model.anchors_, result.anchors)
    np.testing.assert_array_equal(model.components_, matrix[model.anchors_])
    np.testing.assert_allclose(model.transform(store(matrix)), weights)
    residual = np.linalg.norm(matrix - model.inverse_transform(weights))
    assert model.reconstruction_err_ == pytest.approx(residual)


def test_by_default_it_finds_as_many_anchors_as_the_data_need():
    matrix, anchors = separable(100, 12, 4, 0)
    assert qdca.QDCA(random_state=0).fit(matrix).anchors_.tolist() == anchors.tolist()


def test_it_warns_when_the_budget_runs_out():
    with pytest.warns(ConvergenceWarning, match="20 shots"):
        assert (
            not qdca.QDCA(4, max_shots=20, random_state=0)
            .fit(separable(900, 9, 4, 0)[0])
            .converged_
        )


def test_it_is_tuned_in_a_pipeline():
    matrix, _ = separable(300, 12, 3, 0, noise=0.01)
    labels = qdca.factor(matrix, 3, seed=0).weights.argmax(axis=1)
    pipeline = make_pipeline(qdca.QDCA(random_state=0), LogisticRegression(C=100))
    search = GridSearchCV(pipeline, {"qdca__n_components": [1, 3]}, cv=2, error_score="raise").fit(
        matrix, labels
    )
    assert search.best_params_ == {"qdca__n_components": 3}
    assert search.best_score_ > 0.9


def test_noise_does_not_add_components():
    assert qdca.QDCA(random_state=0).fit(separable(21, 300, 3, 0, noise=0.02)[0]).n_components_ == 3


def test_it_takes_what_read_returns_and_matches_columns_by_name(tmp_path):
    matrix, anchors = separable(60, 6, 3, 0)
    table = pd.DataFrame(matrix, columns=[*"abcdef"])
    table.loc[60] = [1, np.nan, 1, 1, 1, 1]
    table.to_csv(tmp_path / "fit.csv", index=False)
    table.iloc[:60, ::-1].to_csv(tmp_path / "new.csv", index=False)
    model = qdca.QDCA(random_state=0)
    weights = model.fit_transform(qdca.read(tmp_path / "fit.csv", missing="skip"))[:60]
    assert sorted(model.anchors_) == anchors.tolist()
    assert model.reconstruction_err_ < 1e-9
    for transform in (model.transform, model.transform_fractions):
        np.testing.assert_allclose(transform(qdca.read(tmp_path / "new.csv")), weights, atol=1e-9)
