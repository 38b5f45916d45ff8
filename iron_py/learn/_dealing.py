"""Dealing rows, or whole groups, into folds so that each fold gets its share of the rare cases."""

import math

import numpy as np
from numpy.typing import NDArray

from .._base.groups import Codes
from .._base.types import Floats
from .._relevance.control import Function
from .._relevance.phi import phi
from .._robust.order import argsort_with_ties

#: Whole groups are dealt so as to even out the cases at or above each of these relevances.
_CUTOFFS = (-np.inf, 0.25, 0.5, 0.75, 1)
#: To shuffle, each group's priority is multiplied by a random factor from 1 to this. The folds then
#: differ from one repeat to the next, and the large groups are still dealt early.
_LARGEST_RANDOM_FACTOR = 2


def deal_rows(
    y: Floats, ph: Function, *, n_splits: int, rng: np.random.RandomState | None
) -> Codes:
    """The fold of each row. Down the ranking, each run of `n_splits` rows gives one to every fold.

    Without `rng`, tied rows keep their order, and every run is dealt in the order of the folds.
    """
    runs = math.ceil(len(y) / n_splits)
    if rng is None:
        tie_breakers = np.arange(len(y))
        folds_by_run = np.tile(np.arange(n_splits), (runs, 1))
    else:
        tie_breakers = rng.permutation(len(y))
        draws = rng.random_sample((runs, n_splits))
        folds_by_run = draws.argsort(axis=1)
    fold_of_rank = folds_by_run.ravel()[: len(y)]  # The last run may be short.

    fold_of_row = np.empty(len(y), dtype=np.intp)
    fold_of_row[_ranking(y, ph, tie_breakers)] = fold_of_rank
    return fold_of_row


def _ranking(y: Floats, ph: Function, tie_breakers: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rows from the most relevant down, then by target, and then by `tie_breakers`.

    This is `np.lexsort((tie_breakers, y, -phi(y, ph)))`. Sorting in two steps makes `split` about
    three times as fast on large data.
    """
    by_target = argsort_with_ties(y, tie_breakers)
    relevance = phi(y[by_target], ph)
    # Along a sorted target, relevance rises and falls only a few times, so a stable sort is quick.
    by_relevance = np.argsort(-relevance, kind="stable")
    return by_target[by_relevance]


def deal_groups(
    relevance: Floats, group_codes: Codes, *, n_splits: int, rng: np.random.RandomState | None
) -> Codes:
    """The fold of each row, with every group kept whole.

    The groups that hold the largest shares of the cases go first. Each goes to the fold where it
    adds least to the sum of the squares of the folds' shares, which evens those shares out.
    """
    shares = _shares_of_groups(relevance, group_codes)
    priority = shares.max(axis=1)
    if rng is not None:
        priority = priority * rng.uniform(1, _LARGEST_RANDOM_FACTOR, len(shares))

    shares_of_folds = np.zeros((n_splits, len(_CUTOFFS)))
    fold_of_group = np.empty(len(shares), dtype=np.intp)
    for group in np.argsort(-priority, kind="stable"):
        overlaps = shares_of_folds @ shares[group]
        fold = overlaps.argmin()
        fold_of_group[group] = fold
        shares_of_folds[fold] += shares[group]
    return fold_of_group[group_codes]


def _shares_of_groups(relevance: Floats, group_codes: Codes) -> Floats:
    """Each group's share of the cases that reach each cut-off, with a row for each group."""
    shares_by_cutoff = []
    for cutoff in _CUTOFFS:
        counts = np.bincount(group_codes, weights=relevance >= cutoff)
        shares_by_cutoff.append(counts / max(counts.sum(), 1))
    return np.column_stack(shares_by_cutoff)
