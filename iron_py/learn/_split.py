"""Cross-validation folds that share out the rare cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._control import Control, as_control
from .._input import Data, finite_vector, flag, whole_number
from .._relevance import phi


class RelevanceStratifiedKFold(BaseCrossValidator):
    """K folds whose counts of cases above any relevance cut-off differ by at most one.

    Cases are ranked by relevance, then by target, and each run of `n_splits` is dealt out.

    Parameters
    ----------
    n_splits
        The number of folds.
    ph
        The relevance function. By default it is fitted on all of the `y` given to `split`,
        only to deal the rows: no learner or score sees it.
    shuffle, random_state
        Deal each run in a random order, from this seed. The default repeats the same folds.
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        ph: Control | None = None,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_splits = whole_number(n_splits, "n_splits", 2)
        self.ph = None if ph is None else as_control(ph, "ph")
        self.shuffle = flag(shuffle, "shuffle")
        self.random_state = random_state

    def get_n_splits(self, X: Data = None, y: Data = None, groups: Data = None) -> int:
        return self.n_splits

    def split(self, X: Data, y: Data = None, groups: Data = None) -> Iterator[tuple[Any, Any]]:
        """Yield each fold's training and test positions."""
        if y is None or groups is not None:
            raise ValueError("These folds are dealt by the target alone. Pass y, and no groups.")
        y = finite_vector(y, "y")
        check_consistent_length(X, y)
        if len(y) < self.n_splits:
            raise ValueError(f"n_splits={self.n_splits} exceeds the {len(y)} rows. Use fewer.")
        rows, runs = np.arange(len(y)), -(-len(y) // self.n_splits)
        deal = np.tile(np.arange(self.n_splits), (runs, 1))
        if self.shuffle:
            rng = check_random_state(self.random_state)
            rows, deal = rng.permutation(rows), rng.random_sample(deal.shape).argsort(axis=1)
        fold = np.empty(len(y), dtype=int)
        fold[np.lexsort((rows, y, -phi(y, self.ph)))] = deal.ravel()[: len(y)]
        for k in range(self.n_splits):
            yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)
