"""`QDCA`: `factor` as a scikit-learn transformer."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np

from qdca_core import anchoring
from qdca_core.api.factor import factor
from qdca_core.api.result import Result
from qdca_core.backends.contract import Backend
from qdca_core.errors import InputError
from qdca_core.installation import require
from qdca_core.ir import Array
from qdca_core.ir.divide import whole_number
from qdca_core.options import DEFAULT_STRATEGY, FACTOR_OPTIONS, keywords_from, refuse_unknown

require("sklearn", "the QDCA estimator", "scikit-learn")

from sklearn.base import (  # noqa: E402
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils import check_array, check_random_state  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class QDCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Separable NMF: X is close to `transform(X) @ components_`, whose rows are samples of X.

    Args:
        n_components: How many anchors to find. By default as many as the data need, up to the
            smaller of its two dimensions.
        random_state: An integer is `factor`'s seed; a RandomState, or None, draws one.

    The other arguments are `factor`'s.

    Attributes:
        components_: The anchors' rows, as (n_components_, n_features_in_).
        anchors_: Their indices among the training samples.
        reconstruction_err_: The Frobenius norm of the training residual, as in NMF.
        converged_: Whether the anchors settled; if not, `fit` warns.
        shots_: The shots that `fit` spent.
    """

    @keywords_from(*FACTOR_OPTIONS)
    def __init__(
        self,
        n_components: int | None = None,
        *,
        backend: str | Backend[Any] = "numpy",
        strategy: str = DEFAULT_STRATEGY,
        max_shots: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        **options: Any,
    ) -> None:
        self.n_components = n_components
        self.backend = backend
        self.strategy = strategy
        self.max_shots = max_shots
        self.random_state = random_state
        refuse_unknown(options, *FACTOR_OPTIONS)
        for group in FACTOR_OPTIONS:
            for name, field in group.model_fields.items():
                setattr(self, name, options.get(name, field.default))

    def fit(self, X: object, y: object = None) -> Self:
        """Find the anchors among the samples."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: object, y: object = None) -> Array:
        """Find the anchors, and return every sample's weights on them."""
        values = validate_data(self, X, accept_sparse="csr")
        result = self._factor(values)
        self.anchors_ = result.anchors
        self.components_ = result.basis.astype(_float_type(values))
        self.n_components_ = self._n_features_out = len(result.anchors)
        self.reconstruction_err_ = result.error * anchoring.frobenius_norm(values)
        self.converged_, self.shots_ = result.converged, result.shots
        if not result.converged:
            message = f"the anchors had not settled after {result.shots:,} shots"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return result.weights.astype(_float_type(values), copy=False)

    def transform(self, X: object) -> Array:
        """Each sample's non-negative least-squares weights on `components_`."""
        check_is_fitted(self)
        values = validate_data(self, X, accept_sparse="csr", reset=False)
        weights, _ = anchoring.fit_weights(values, self.components_)
        return weights.astype(_float_type(values), copy=False)

    def inverse_transform(self, X: object) -> Array:
        """The samples that these weights stand for."""
        check_is_fitted(self)
        weights = check_array(X, accept_sparse="csr")
        if weights.shape[1] != self.n_components_:
            raise InputError(f"X has {weights.shape[1]} columns, not {self.n_components_} weights")
        samples: Array = weights @ self.components_
        return samples

    def _factor(self, values: Any) -> Result:
        settings = self.get_params(deep=False)
        rank, seed = settings.pop("n_components"), settings.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        if rank not in (None, "auto"):
            return factor(values, whole_number("n_components", rank), seed=seed, **settings)
        rank = min(values.shape)
        while True:
            try:
                return factor(values, rank, seed=seed, **settings)
            except anchoring.RankTooHighError as error:  # raised before any circuit runs
                rank = error.sufficient

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _float_type(values: Any) -> type[np.floating[Any]]:
    return np.float32 if values.dtype == np.float32 else np.float64
