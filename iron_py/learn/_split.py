"""Cross-validation folds that share out the rare cases."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state

from .._base.alignment import refuse_reordered
from .._base.groups import Codes, encode
from .._base.input import finite_target
from .._base.options import flag, whole_number
from .._base.types import Data, Features, Floats, Labels
from .._relevance.control import Function, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from .._robust.order import argsort_with_ties

#: Whole groups are dealt so as to even out the cases above each of these cut-offs.
_CUTOFFS = np.array([-np.inf, 0.25, 0.5, 0.75, 1])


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
        codes, levels = (None, y) if groups is None else encode(groups, "groups", len(y))
        if len(levels) < self.n_splits:
            kind = "rows" if groups is None else "groups"
            raise ValueError(
                f"n_splits={self.n_splits} exceeds the {len(levels)} {kind}. Use fewer."
            )
        ph = phi_control(y) if self.ph is None else self.ph
        rng = check_random_state(self.random_state) if self.shuffle else None
        for _ in range(self.n_repeats):
            fold = (
                self._deal_rows(y, ph, rng)
                if codes is None
                else self._deal_groups(phi(y, ph), codes, rng)
            )
            for k in range(self.n_splits):
                yield np.flatnonzero(fold != k), np.flatnonzero(fold == k)

    def _deal_rows(self, y: Floats, ph: Function, rng: np.random.RandomState | None) -> Codes:
        rows, runs = np.arange(len(y)), -(-len(y) // self.n_splits)
        deal = np.tile(np.arange(self.n_splits), (runs, 1))
        if rng:
            rows, deal = rng.permutation(rows), rng.random_sample(deal.shape).argsort(axis=1)
        fold = np.empty(len(y), dtype=np.min_scalar_type(self.n_splits))
        fold[_ranked(y, ph, rows)] = deal.ravel()[: len(y)]
        return fold

    def _deal_groups(
        self, relevance: Floats, codes: Codes, rng: np.random.RandomState | None
    ) -> Codes:
        """From the weightiest group down, each goes where it adds least to the folds' imbalance."""
        counts = np.column_stack([np.bincount(codes, relevance >= t) for t in _CUTOFFS])
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        priority = shares.max(axis=1) * (rng.uniform(1, 2, len(shares)) if rng else 1)
        loads, fold = np.zeros((self.n_splits, len(_CUTOFFS))), np.empty(len(shares), np.intp)
        for group in (-priority).argsort(kind="stable"):
            fold[group] = (loads @ shares[group]).argmin()
            loads[fold[group]] += shares[group]
        return fold[codes]


def _ranked(y: Floats, ph: Function, ties: NDArray[np.intp]) -> NDArray[np.intp]:
    """What `np.lexsort((ties, y, -phi))` gives, in a quarter of its time."""
    order = argsort_with_ties(y, ties)
    # Along a sorted target, relevance rises and falls only a few times, so a stable sort is quick.
    return order[(-phi(y[order], ph)).argsort(kind="stable")]
