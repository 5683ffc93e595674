"""A model behind scikit-learn's interface."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from . import _frames
from ._frames import Rows
from ._model import Model, fit

_TARGET, _WEIGHT = ".y", ".weight"


class _Joined(Rows):
    """The features, and after them the target and the weights."""

    def __init__(self, features: Rows, more: dict[str, Any]) -> None:
        super().__init__(list(more.values()))
        self._features, self.names, self.length = features, [*features.names, *more], features.length

    def column(self, index: int) -> Any:
        width = len(self._features.names)
        return self._features.column(index) if index < width else self.data[index - width]

    def label(self, position: int) -> str:
        return self._features.label(position)


class _Matrix(Rows):
    def __init__(self, data: NDArray[np.float64], names: list[str]) -> None:
        super().__init__(data)
        self.names, self.length = names, len(data)

    def column(self, index: int) -> Any:
        return self.data[:, index]


class Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Bayesian linear regression as a scikit-learn estimator. With the defaults, its weights are least squares'.

    Args:
        terms: the right side of a formula, such as "price + (1 | shop)". A DataFrame then goes to blr as it is, with
            its categories, dates and missing values. Without it, each feature is a term, and must be finite numbers.
        fit_intercept: whether the model has an intercept.
        prior, noise_sd, half_life: as for `blr.fit`.
        options: any other options of `blr.fit`.

    Attributes:
        model_: the `blr.Model`. Features with no names are x0, x1 and so on in it.
    """

    def __init__(
        self,
        terms: str | None = None,
        *,
        fit_intercept: bool = True,
        prior: object = None,
        noise_sd: float | None = None,
        half_life: object = None,
        options: dict[str, object] | None = None,
    ) -> None:
        self.terms = terms
        self.fit_intercept = fit_intercept
        self.prior = prior
        self.noise_sd = noise_sd
        self.half_life = half_life
        self.options = options

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Regressor":
        """Learn anew. A row of weight w has noise variance σ²/w, and still counts as one row."""
        if hasattr(self, "model_"):
            del self.model_
        return self.partial_fit(X, y, sample_weight)

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> "Regressor":
        """Learn more rows, with the result of one fit over all. Rows that were given before count again."""
        first = not hasattr(self, "model_")
        if y is None:
            raise ValueError("Regressor requires y to be passed, but the target y is None")
        features = self._features(X, reset=first)
        target = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y", estimator=self)
        more = {_TARGET: column_or_1d(target, warn=True)}
        check_consistent_length(range(features.length), more[_TARGET])
        if first:
            self._weighted = sample_weight is not None
        if self._weighted:
            more[_WEIGHT] = _weights(sample_weight, features.length, first)
        elif sample_weight is not None:
            raise ValueError("this model began without sample_weight; give it from the first call on, if only as ones")
        if not first:
            self.model_.update(_Joined(features, more), all_new=True)
            return self
        terms = self.terms or " + ".join(f"`{name}`" for name in features.names)
        own = {"prior": self.prior, "noise_sd": self.noise_sd, "half_life": self.half_life}
        options: dict[str, Any] = {**own, **(self.options or {}), **({"weights": _WEIGHT} if self._weighted else {})}
        formula = f"`{_TARGET}` ~ {terms}" + ("" if self.fit_intercept else " - 1")
        self.model_: Model = fit(_Joined(features, more), formula, **{"library": features.kind, **options})
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the predictions and, if asked, their std_error: the scale for a new observation, of weight 1."""
        check_is_fitted(self)
        features = self._features(X, reset=False)
        rows = _Joined(features, {_WEIGHT: np.ones(features.length)} if self._weighted else {})
        rows.kind = "pyarrow"
        result = self.model_.predict(rows)
        means, scales = (np.array(result[name], np.float64) for name in ("prediction", "std_error"))
        return (means, scales) if return_std else means

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The weights but the intercept, in the order of the model's summary. An aliased one is 0."""
        return np.array([weight for term, weight in self._estimates().items() if term != "(Intercept)"], np.float64)

    @property
    def intercept_(self) -> float:
        return self._estimates().get("(Intercept)", 0.0)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _estimates(self) -> dict[str, float]:
        check_is_fitted(self)
        if json.loads(bytes(self.model_))["options"].get("by"):
            raise AttributeError("each group has its own weights; see model_.coefficients()")
        return {row["term"]: float(row["estimate"] or 0) for row in self.model_.summary()["coefficients"]}

    def _features(self, X: Any, reset: bool) -> Rows:
        if self.terms and (hasattr(X, "columns") and isinstance(rows := _frames.source(X), Rows)):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return rows
        matrix = validate_data(self, X, reset=reset, dtype=np.float64)
        names = getattr(self, "feature_names_in_", [""] * matrix.shape[1])
        # A formula cannot spell an empty name, or one with a backquote.
        return _Matrix(matrix, [name if name and "`" not in name else f"x{j}" for j, name in enumerate(names)])


def _weights(given: ArrayLike | None, length: int, first: bool) -> NDArray[np.float64]:
    if given is None or np.isscalar(given):
        given = np.full(length, 1.0 if given is None else given)
    weights: NDArray[np.float64] = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (length,):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}, and must have one weight for each of {length} rows"
        )
    if weights.min() < 0 or (first and weights.max() == 0):
        raise ValueError("sample_weight cannot be negative, and some weight must be above zero")
    return weights
