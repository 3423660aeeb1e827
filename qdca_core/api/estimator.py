"""`QDCA`: `factor` as a scikit-learn transformer."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from qdca_core import anchoring
from qdca_core.anchoring.rows import Rows
from qdca_core.api.factor import factor
from qdca_core.api.result import Result
from qdca_core.backends.registry import BackendLike
from qdca_core.errors import InputError
from qdca_core.installation import require
from qdca_core.io import Dataset, as_dataset
from qdca_core.ir import Array
from qdca_core.ir.divide import whole_number
from qdca_core.options import (
    DEFAULT_STRATEGY,
    FACTOR_OPTIONS,
    FractionOptions,
    keywords_from,
    refuse_unknown,
)
from qdca_core.results.matching import on_columns_of
from qdca_core.results.unmixing import Unmixing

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
        n_components: How many anchors to find. By default `factor`'s `"auto"`.
        random_state: An integer is `factor`'s seed; a RandomState, or None, draws one.

    The other arguments are `factor`'s.

    Attributes:
        components_: The anchors' rows, as (n_components_, n_features_in_).
        endmembers_: The same without their noise, made as `refine` says.
        anchors_: Their indices among the training samples.
        reconstruction_err_: The Frobenius norm of the training residual, as in NMF.
        converged_: Whether the anchors settled; if not, `fit` warns.
        shots_: The shots that `fit` spent.
        notes_: As `Result.notes`; a rank that had to be guessed is among them.
    """

    @keywords_from(*FACTOR_OPTIONS)
    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        backend: BackendLike = "numpy",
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
        dataset = self._validated(X, reset=True)
        values, result = dataset.values, self._factor(dataset)
        names = getattr(self, "feature_names_in_", None)
        self._library = replace(
            result.library, column_labels=None if names is None else list(names)
        )
        self.endmembers_ = result.endmembers.astype(_float_type(values))
        self.anchors_ = result.anchors
        self.components_ = result.basis.astype(_float_type(values))
        self.n_components_ = self._n_features_out = len(result.anchors)
        self.reconstruction_err_ = result.error * Rows(values, dataset.usable).squared_norm() ** 0.5
        self.converged_, self.shots_ = result.converged, result.shots
        self.notes_ = list(result.notes)
        if not result.converged:
            message = f"the anchors had not settled after {result.shots:,} shots."
            warnings.warn(" ".join([message, *result.notes]), ConvergenceWarning, stacklevel=2)
        return result.weights.astype(_float_type(values), copy=False)

    def transform(self, X: object) -> Array:
        """Each sample's non-negative least-squares weights on `components_`."""
        check_is_fitted(self)
        dataset = self._validated(X, reset=False)
        basis, _ = on_columns_of(replace(self._library, values=self.components_), dataset)
        known, values = ~np.isnan(basis[0]), dataset.values
        if not known.all():
            basis, values = basis[:, known], values[:, np.flatnonzero(known)]
        weights, _ = anchoring.fit_weights(values, basis, dataset.usable)
        return weights.astype(_float_type(values), copy=False)

    def transform_fractions(self, X: object) -> Array:
        """Each sample's fractions of `endmembers_`, in the convention that `fractions` names."""
        check_is_fitted(self)
        convention = FractionOptions.among(vars(self)).fractions
        return Unmixing.of(self._library, self._validated(X, reset=False), convention).fractions

    def inverse_transform(self, X: object) -> Array:
        """The samples that these weights stand for."""
        check_is_fitted(self)
        weights = check_array(X, accept_sparse="csr")
        if weights.shape[1] != self.n_components_:
            raise InputError(f"X has {weights.shape[1]} columns, not {self.n_components_} weights")
        samples: Array = weights @ self.components_
        return samples

    def _validated(self, X: object, *, reset: bool) -> Dataset:
        """What `read` returns is checked by `factor`, and its columns are matched by name."""
        if not isinstance(X, Dataset):
            return as_dataset(validate_data(self, X, accept_sparse="csr", reset=reset))
        if reset:
            validate_data(self, X.values, skip_check_array=True)
            if X.column_labels is not None:
                self.feature_names_in_ = np.array(X.column_labels, object)
        return X

    def _factor(self, dataset: Dataset) -> Result:
        settings = self.get_params(deep=False)
        rank, seed = settings.pop("n_components"), settings.pop("random_state")
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        if rank in (None, "auto"):
            return factor(dataset, "auto", seed=seed, **settings)
        return factor(dataset, whole_number("n_components", rank), seed=seed, **settings)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _float_type(values: Any) -> type[np.floating[Any]]:
    return np.float32 if values.dtype == np.float32 else np.float64
