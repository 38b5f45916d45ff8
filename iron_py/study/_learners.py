"""The paper's five learners, as scikit-learn pipelines."""

import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from .._base.extras import needs
from .._base.types import Data, Features


class Learner(NamedTuple):
    """An estimator with the values to try.

    Attributes
    ----------
    estimator
        Any scikit-learn regressor. It gets the features as a pandas data frame.
    grid
        The candidates for selection and grid search, as for `GridSearchCV`.
    space
        What Hyperband draws from, as for `RandomizedSearchCV`. The default is `grid`.
    """

    estimator: Any
    grid: Mapping[str, Sequence[Any]]
    space: Mapping[str, Any] | None = None


class Mars(RegressorMixin, BaseEstimator):
    """py-earth's MARS, which scikit-learn does not recognise as a regressor by itself."""

    def __init__(self, max_terms: int = 17, max_degree: int = 1, thresh: float = 0.001) -> None:
        self.max_terms = max_terms
        self.max_degree = max_degree
        self.thresh = thresh

    def fit(self, X: Features, y: Data) -> Self:
        with needs("mars"):
            from pyearth import Earth

        # It multiplies scratch memory that it then ignores, which NumPy would warn of.
        with np.errstate(all="ignore"):
            self.model_ = Earth(**self.get_params()).fit(X, y)
        return self

    def predict(self, X: Features) -> Any:
        return self.model_.predict(X)


def default_learners(*, quick: bool = False) -> dict[str, Learner]:
    """A regression tree, bagging, SVM, random forest and MARS, with their grids.

    Each imputes, scales and one-hot encodes inside the fold. The target is standardised too, as
    R's SVM does; that also makes `ccp_alpha` relative to the root's error, like rpart's `cp`.
    Hyperband draws from nine values across each parameter's range. MARS needs the `mars` extra,
    and is left out with a warning without it.

    `quick` bags only 10 trees, and grows forests of 100 trees instead of 500 to 1,500.
    """
    tree = {"min_samples_split": [20, 50, 100, 200], "ccp_alpha": [0.01, 0.05, 0.1]}
    bagged = {f"estimator__{name}": values for name, values in tree.items()}
    learners: dict[str, tuple[Any, dict[str, Any]]] = {
        "tree": (DecisionTreeRegressor(), tree),
        "bagging": (
            BaggingRegressor(DecisionTreeRegressor()),
            bagged | {"n_estimators": [10] if quick else [10, 20, 30, 40, 50]},
        ),
        "svm": (SVR(), {"C": [10.0, 150.0, 300.0], "gamma": [0.001, 0.01]}),
        "forest": (
            RandomForestRegressor(min_samples_split=6),  # R splits nodes of more than five
            {"max_features": [5, 7], "n_estimators": [100] if quick else [500, 750, 1500]},
        ),
        "mars": (Mars(), {"max_terms": [10, 17], "max_degree": [1, 2], "thresh": [0.001, 0.01]}),
    }
    if find_spec("pyearth") is None:
        del learners["mars"]
        message = 'MARS is left out, as py-earth2 is absent. In a clone, run: pip install ".[mars]"'
        warnings.warn(message, stacklevel=2)
    return {name: _prepared(*learner) for name, learner in learners.items()}


def _prepared(model: Any, grid: dict[str, Any]) -> Learner:
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    # Capped, so that a column of identifiers cannot become a square matrix.
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100)
    prepare = ColumnTransformer(
        [("numbers", numbers, make_column_selector(dtype_include="number"))], remainder=levels
    )
    scaled = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    grid = {f"model__regressor__{name}": values for name, values in grid.items()}
    space = {name: _across(values) for name, values in grid.items()}
    return Learner(Pipeline([("prepare", prepare), ("model", scaled)]), grid, space)


def _across(values: list[Any]) -> list[Any]:
    spread = np.geomspace(values[0], values[-1], 9)
    return sorted({round(v) if isinstance(values[0], int) else float(f"{v:.3g}") for v in spread})
