"""Cross-validation folds that share out the rare cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._base.input import finite_vector
from .._base.options import flag, whole_number
from .._base.types import Data, Features, Floats
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from .._robust.order import argsort_with_ties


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

    def get_n_splits(
        self, X: Features = None, y: Data | None = None, groups: Data | None = None
    ) -> int:
        return self.n_splits

    def split(
        self, X: Features, y: Data | None = None, groups: Data | None = None
    ) -> Iterator[tuple[Any, Any]]:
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
        fold = np.empty(len(y), dtype=np.min_scalar_type(self.n_splits))
        fold[_ranked(y, self.ph or phi_control(y), rows)] = deal.ravel()[: len(y)]
        for k in range(self.n_splits):
            yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)


def _ranked(y: Floats, ph: PhiControl, ties: NDArray[np.intp]) -> NDArray[np.intp]:
    """What `np.lexsort((ties, y, -phi))` gives, in a quarter of its time."""
    order = argsort_with_ties(y, ties)
    # Along a sorted target, relevance has few runs, which a stable sort merges in one pass.
    return order[(-phi(y[order], ph)).argsort(kind="stable")]
