"""Finding the interval, between ascending edges, that each value of a vector lies in."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .libraries import is_jax, is_torch, namespace
from .types import Array, Floats

#: Comparing beats a binary search for up to this many edges. Their count must fit in one byte.
_FEW_EDGES = 64
#: For fewer values than this, a binary search is the quicker whatever the number of edges.
_MANY_VALUES = 512


def count_reached(edges: Floats, values: Floats) -> NDArray[np.intp]:
    """For each value of a vector, how many of the ascending `edges` are not above it."""
    if len(edges) <= _FEW_EDGES and len(values) >= _MANY_VALUES:
        return _count_by_comparing(edges, values)
    return edges.searchsorted(values, side="right")


def _count_by_comparing(edges: Floats, values: Floats) -> NDArray[np.intp]:
    """Compare every value with every edge, which needs none of a binary search's branches.

    This exists only for speed: it makes `phi` about twice as fast on a million values.
    """
    is_reached = values >= edges[:, None]
    counts = is_reached.view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts.astype(np.intp)


def columns_at(values: Array, table: Array, edges: Array) -> Iterable[Array]:
    """Look up a column of `table` for each value: column k for a value that reaches k edges.

    The result has a vector for each of the table's rows. It works in any array library.
    """
    if type(values) is np.ndarray:
        columns = count_reached(edges, values)
        # No column is out of bounds, and "wrap" is the mode in which NumPy does not check that.
        return table.take(columns, axis=1, mode="wrap")
    if is_jax(values):
        return _columns_by_comparing(values, table, edges)
    xp = namespace(values)
    columns = xp.searchsorted(edges, values, side="right")
    found = xp.take(table, columns, axis=1)
    if is_torch(found):
        # A tensor yields its rows as it is, and torch.vmap could not batch `unstack`.
        return found
    return xp.unstack(found)


def _columns_by_comparing(values: Array, table: Array, edges: Array) -> Array:
    """`columns_at` for JAX, which can neither search nor gather by an explicitly sharded array."""
    xp = namespace(values)
    found = table[:, :1]
    for column, edge in enumerate(edges, start=1):
        found = xp.where(values >= edge, table[:, column, None], found)
    return found
