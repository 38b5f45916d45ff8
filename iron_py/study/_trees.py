"""scikit-learn's regression tree, set up and averaged as rpart, ipred and randomForest do it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base.options import whole_number
from .._base.types import Data, Features, Floats

#: rpart's minbucket is its minsplit divided by this.
_SPLIT_PER_LEAF = 3
#: rpart's maxdepth.
_MAX_DEPTH = 30
#: randomForest's nodesize: it splits only nodes of more rows than this.
_NODE_SIZE = 5


class _Trees(RegressorMixin, BaseEstimator):
    """The mean of some trees. A subclass says which tree to grow, and on which rows."""

    random_state: Any

    def unfitted(self, X: Any, y: Floats) -> Any:
        """The tree to grow on these rows."""
        raise NotImplementedError

    def samples(self, n_rows: int, random: np.random.RandomState) -> Any:
        """For each tree, the rows that it is grown on."""
        # R counts a row as often as it is drawn. scikit-learn's ensembles weight it instead, and
        # count it once toward a node's size, so they stop splitting earlier.
        count = whole_number(self.n_estimators, "n_estimators", 1)
        return (random.randint(n_rows, size=n_rows) for _ in range(count))

    def fit(self, X: Features, y: Data) -> Self:
        features, target = validate_data(self, X, y, dtype=np.float32, y_numeric=True)
        random = check_random_state(self.random_state)
        self.trees_ = []
        for rows in self.samples(len(target), random):
            tree = self.unfitted(features[rows], target[rows])
            tree.random_state = random
            tree.fit(features[rows], target[rows])
            self.trees_.append(tree)
        return self

    def predict(self, X: Features) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=np.float32, reset=False)
        total = np.zeros(len(features))
        for tree in self.trees_:
            total += tree.predict(features)
        return total / len(self.trees_)


@dataclass(eq=False, repr=False)
class Tree(_Trees):
    """rpart's tree, where `min_samples_split` is minsplit and `ccp_alpha` is cp."""

    min_samples_split: int = 20
    ccp_alpha: float = 0.01
    random_state: Any = None

    def samples(self, n_rows: int, random: np.random.RandomState) -> Any:
        return [np.arange(n_rows)]

    def unfitted(self, X: Any, y: Floats) -> Any:
        minsplit = whole_number(self.min_samples_split, "min_samples_split", 2)
        return DecisionTreeRegressor(
            min_samples_split=minsplit,
            min_samples_leaf=round(minsplit / _SPLIT_PER_LEAF),
            max_depth=_MAX_DEPTH,
            ccp_alpha=self.ccp_alpha * y.var(),  # rpart's cp is a share of the root's error.
        )


@dataclass(eq=False, repr=False)
class Bagging(_Trees):
    """ipred's bagging of a `Tree`."""

    estimator: Tree
    n_estimators: int = 25
    random_state: Any = None

    def unfitted(self, X: Any, y: Floats) -> Any:
        return self.estimator.unfitted(X, y)


@dataclass(eq=False, repr=False)
class Forest(_Trees):
    """randomForest's forest, where `max_features` is mtry and `n_estimators` is ntree."""

    max_features: int = 5
    n_estimators: int = 500
    random_state: Any = None

    def unfitted(self, X: Any, y: Floats) -> Any:
        mtry = min(whole_number(self.max_features, "max_features", 1), X.shape[1])
        return DecisionTreeRegressor(min_samples_split=_NODE_SIZE + 1, max_features=mtry)
