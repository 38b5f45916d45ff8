"""The median of sorted values, and sorting with a given order among ties."""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats


def median(ascending: Floats) -> float:
    """The median of a sorted vector."""
    n = len(ascending)
    lower = ascending.item((n - 1) // 2)
    upper = ascending.item(n // 2)
    return 0.5 * (lower + upper)


def argsort_with_ties(values: Floats, ties: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rows in order of `values`, and equal values in order of the permutation `ties`.

    The result is that of `np.lexsort((ties, values))`. This function exists only for speed: it
    makes stratified folds of 300,000 rows about twice as fast.
    """
    n = len(values)
    order = values.argsort()
    ascending = values[order]
    rises = ascending[1:] != ascending[:-1]
    if rises.all():
        return order

    # A sort is quicker than an argsort, so each row's rank and tie-breaker become one integer.
    ranks = np.append(0, rises.cumsum())
    keys = np.sort(ranks * n + ties[order])
    sorted_ties = keys % n

    row_of_tie = np.empty_like(order)
    row_of_tie[ties] = np.arange(n)
    return row_of_tie[sorted_ties]
