"""UBL's two functions for a whole table: its rows' distances, and their nearest neighbours."""

import numpy as np

from .._base.docs import shares_docs
from .._base.options import whole_number
from .._base.types import Features, Floats
from ._bumps import Rows
from ._search import nearest_others
from ._space import Distance, Space, checked_distance, checked_power
from ._tables import take_apart

#: The most distances that `distances` returns: 4 GB.
_MAX_DISTANCES = 500_000_000


def distances(X: Features, dist: Distance | None = None, p: float = 2) -> Floats:
    """The distance between each two rows, as in UBL.

    Parameters
    ----------
    X
        The features, without the target: an array, or a pandas, Polars or Arrow data frame.
    dist, p
        The distance, and the power of "p-norm", as in `SmoteRegress`.

    Returns
    -------
    array
        A square matrix, for at most 22,360 rows.

    Examples
    --------
    >>> from iron_py.resample import distances
    >>> distances([[0, 0], [3, 4]], "Manhattan").tolist()
    [[0.0, 7.0], [7.0, 0.0]]
    """
    space = _space_of(X, dist, p)
    if space.size**2 > _MAX_DISTANCES:
        raise ValueError(f"X has {space.size:,} rows, too many for all pairs. Use neighbours.")
    return space.between(np.arange(space.size))


@shares_docs(distances)
def neighbours(X: Features, dist: Distance | None = None, p: float = 2, k: int = 5) -> Rows:
    """The `k` nearest other rows to each row, as in UBL.

    Parameters
    ----------
    k
        The number of neighbours.

    Returns
    -------
    array
        Their positions, which count from 0: the nearest first, and of equals the earlier.

    Examples
    --------
    >>> from iron_py.resample import neighbours
    >>> neighbours([[0], [1], [5]], k=1).tolist()
    [[1], [0], [1]]
    """
    space = _space_of(X, dist, p)
    if whole_number(k, "k", 1) >= space.size:
        raise ValueError(f"k is {k}, but X has only {space.size - 1} other rows. Lower it.")
    return nearest_others(space, np.arange(space.size), k).rows


def _space_of(X: Features, dist: Distance | None, p: float) -> Space:
    table = take_apart(X, "X")
    rows = np.arange(table.size)
    numbers = table.numbers(rows)
    codes = table.codes(rows)
    dist = checked_distance(dist, table)
    return Space(numbers, codes, dist, checked_power(p, dist))
