"""Cross-validation folds that share out the rare cases."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._base.alignment import refuse_reordered
from .._base.groups import encode
from .._base.input import finite_target
from .._base.options import flag, whole_number
from .._base.types import Data, Features, Labels
from .._relevance.control import Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ._dealing import deal_groups, deal_rows


class RelevanceStratifiedKFold(BaseCrossValidator):
    """K folds whose counts of cases above any relevance cut-off differ by at most one.

    Cases are ranked by relevance, then by target, and each run of `n_splits` is dealt out.
    Given `groups`, each group stays in one fold, and the counts are as even as a greedy deal of
    whole groups makes them.

    Parameters
    ----------
    n_splits
        The number of folds.
    ph
        The relevance function. By default it is fitted on all of the `y` given to `split`,
        only to deal the rows: no learner or score sees it.
    n_repeats
        Deal this many times, each in another random order.
    shuffle, random_state
        Deal each run in a random order, from this seed. The default repeats the same folds.

    Attributes
    ----------
    n_splits, ph, n_repeats, shuffle, random_state
        The arguments, checked.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py.learn import RelevanceStratifiedKFold
    >>> y = np.r_[np.arange(90) / 90, 20 + np.arange(10)]
    >>> folds = RelevanceStratifiedKFold(5).split(y[:, None], y)
    >>> [int((y[test] >= 20).sum()) for train, test in folds]
    [2, 2, 2, 2, 2]
    """

    # Under metadata routing, a search hands `groups` to these folds without being asked.
    __metadata_request__split: ClassVar = {"groups": True}
    n_repeats = 1  # Folds in older pickles have no such attribute of their own.

    def __init__(
        self,
        n_splits: int = 5,
        *,
        ph: Relevance | None = None,
        n_repeats: int = 1,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.n_splits = whole_number(n_splits, "n_splits", 2)
        self.ph = None if ph is None else as_relevance(ph, "ph")
        self.shuffle = flag(shuffle, "shuffle")
        self.n_repeats = whole_number(n_repeats, "n_repeats", 1)
        if n_repeats > 1 and not shuffle:
            raise ValueError("Without shuffle, every repeat has the same folds. Drop one of them.")
        self.random_state = random_state

    def get_n_splits(
        self, X: Features = None, y: Data | None = None, groups: Labels | None = None
    ) -> int:
        """The number of folds that `split` yields.

        Parameters
        ----------
        X, y, groups
            Not used.

        Returns
        -------
        int
            `n_splits * n_repeats`.
        """
        return self.n_splits * self.n_repeats

    def split(
        self, X: Features, y: Data | None = None, groups: Labels | None = None
    ) -> Iterator[tuple[Any, Any]]:
        """Deal the rows into folds.

        Parameters
        ----------
        X, y
            The features, of which only the length is used, and the target, which is required.
        groups
            A label for each row. Each group stays in one fold.

        Yields
        ------
        train, test
            The positions of a fold's training and test rows.
        """
        if y is None:
            raise ValueError("These folds are dealt by the target. Pass y.")
        refuse_reordered(X=X, y=y, groups=groups)
        y = finite_target(y, "y")
        check_consistent_length(X, y)
        group_codes = None
        if groups is None:
            self._refuse_too_few(len(y), "rows")
        else:
            group_codes, labels = encode(groups, "groups", len(y))
            self._refuse_too_few(len(labels), "groups")

        ph = phi_control(y) if self.ph is None else self.ph
        rng = check_random_state(self.random_state) if self.shuffle else None
        for _ in range(self.n_repeats):
            if group_codes is None:
                fold_of_row = deal_rows(y, ph, n_splits=self.n_splits, rng=rng)
            else:
                fold_of_row = deal_groups(phi(y, ph), group_codes, n_splits=self.n_splits, rng=rng)
            for fold in range(self.n_splits):
                is_test = fold_of_row == fold
                yield np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def _refuse_too_few(self, count: int, things: str) -> None:
        if count < self.n_splits:
            raise ValueError(f"n_splits={self.n_splits} exceeds the {count} {things}. Use fewer.")
