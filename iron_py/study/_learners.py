"""The paper's five learners, as scikit-learn pipelines."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from ._mars import Mars  # Pickles of release 0.1.0 look for it in this module.
from ._prepare import Prepare
from ._trees import Bagging, Forest, Tree

#: How many values Hyperband draws from, across each parameter's range.
_SPACE_SIZE = 9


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


def default_learners(*, quick: bool = False) -> dict[str, Learner]:
    """A regression tree, bagging, SVM, random forest and MARS, with their grids.

    They follow R's rpart, ipred, e1071, randomForest and earth. Each imputes, scales and encodes
    labels inside the fold, and standardises the target, as R's SVM does. Hyperband draws from nine
    values across each parameter's range.

    Parameters
    ----------
    quick
        Bag only 10 trees, and grow forests of 100 trees instead of 500 to 1,500.

    Returns
    -------
    dict
        A `Learner` for each of "tree", "bagging", "svm", "forest" and "mars".

    Examples
    --------
    >>> from iron_py.study import default_learners
    >>> default_learners()["forest"].grid["model__regressor__max_features"]
    [5, 7]
    """
    tree = {"min_samples_split": [20, 50, 100, 200], "ccp_alpha": [0.01, 0.05, 0.1]}
    bagging = {f"estimator__{name}": values for name, values in tree.items()}
    bagging["n_estimators"] = [10] if quick else [10, 20, 30, 40, 50]
    svm = {"C": [10.0, 150.0, 300.0], "gamma": [0.001, 0.01]}
    forest = {"max_features": [5, 7], "n_estimators": [100] if quick else [500, 750, 1500]}
    mars = {"max_terms": [10, 17], "max_degree": [1, 2], "thresh": [0.001, 0.01]}
    return {
        "tree": _prepared(Tree(), tree, ordered=True),
        "bagging": _prepared(Bagging(Tree()), bagging, ordered=True),
        "svm": _prepared(SVR(), svm, ordered=False),
        "forest": _prepared(Forest(), forest, ordered=True),
        "mars": _prepared(Mars(), mars, ordered=False),
    }


def _prepared(model: Any, model_grid: dict[str, Any], *, ordered: bool) -> Learner:
    """`model` in a pipeline that prepares its features and standardises its target."""
    scaled = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    pipeline = Pipeline([("prepare", Prepare(ordered=ordered)), ("model", scaled)])
    grid = {f"model__regressor__{name}": values for name, values in model_grid.items()}
    space = {name: _across(values) for name, values in grid.items()}
    return Learner(pipeline, grid, space)


def _across(values: list[Any]) -> list[Any]:
    """Round numbers in equal ratios, from the first of `values` to the last."""
    spread = np.geomspace(values[0], values[-1], _SPACE_SIZE)
    if isinstance(values[0], int):
        return sorted({round(value) for value in spread})
    return sorted({float(f"{value:.3g}") for value in spread})
