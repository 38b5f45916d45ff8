"""Finding each row's nearest neighbours. As in UBL, the earlier of equally near rows comes first.

`_by_all_pairs` is the plain way. A screen or a tree does the same faster, where one applies.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.blocks import map_threads
from ._bumps import Rows
from ._screen import screen_for
from ._space import Nearest, Space, in_parts
from ._tree import NeighbourTree, tree_for

#: A tie in distance goes to the earlier row, unless more rows than this would have to be searched.
_MAX_TIES = 1024
#: A search that ends in a tie is repeated for this many times as many rows.
_WIDENING = 4


class _Searched(NamedTuple):
    """What one round of searches found."""

    nearest: Nearest
    #: For each search, whether a row that was not found may be as near as the last that was kept.
    is_tied: NDArray[np.bool_]


def nearest_others(space: Space, rows: Rows, k: int) -> Nearest:
    """The `k` nearest other rows to each of `rows`, and their distances."""
    # Each row finds itself too.
    count = k + 1
    screen = screen_for(space, k)
    if screen is not None:
        return _without_themselves(screen.nearest(rows, count), rows)

    tree = tree_for(space)
    order = np.arange(len(rows)) if tree is None else tree.quickest_order(rows)
    # One more row is asked for than is needed, to see whether the search ends in a tie.
    in_order = _nearest(space, tree, rows[order], count=count, asked=count + 1)
    return _without_themselves(in_order.at(order.argsort()), rows)


def _without_themselves(nearest: Nearest, rows: Rows) -> Nearest:
    """Drop each row from its own neighbours."""
    is_dropped = nearest.rows == rows[:, None]
    # If a row's duplicates have crowded it out of its list, the last of them is dropped instead.
    crowded_out = ~is_dropped.any(axis=1)
    is_dropped[crowded_out, -1] = True
    others = nearest.at(~is_dropped)
    return Nearest(
        rows=others.rows.reshape(len(rows), -1),
        distances=others.distances.reshape(len(rows), -1),
    )


def _nearest(
    space: Space, tree: NeighbourTree | None, rows: Rows, *, count: int, asked: int
) -> Nearest:
    """The `count` nearest rows to each of `rows`, from a search for `asked` rows, or for more."""
    asked = min(asked, space.size)
    can_widen = asked < min(space.size, _MAX_TIES)
    search = partial(_search_once, space, tree, count=count, asked=asked)
    parts = map_threads(search, in_parts(rows, width=asked))
    nearest = Nearest.joined([part.nearest for part in parts])
    is_tied = np.concatenate([part.is_tied for part in parts])
    if can_widen and is_tied.any():
        # The row that was not found may be an earlier one, so these searches are widened.
        wider = _nearest_of_distinct(
            space, tree, rows[is_tied], count=count, asked=_WIDENING * asked
        )
        nearest.overwrite(is_tied, wider)
    return nearest


def _nearest_of_distinct(
    space: Space, tree: NeighbourTree | None, rows: Rows, *, count: int, asked: int
) -> Nearest:
    """As `_nearest`, but equal rows, which have the same neighbours, share one search.

    That makes SMOTER 7 times as fast on 30,000 rows of three columns with three values each.
    """
    cells = np.hstack([space.numbers[rows], space.codes[rows]])
    _, distinct, twins = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return _nearest(space, tree, rows[distinct], count=count, asked=asked).at(twins)


def _search_once(
    space: Space, tree: NeighbourTree | None, rows: Rows, *, count: int, asked: int
) -> _Searched:
    """Search for `asked` rows, and keep the `count` nearest of them, in order."""
    if tree is None:
        nearest = _by_all_pairs(space, rows, asked)
    else:
        nearest = tree.query(rows, asked)
        out_of_reach = nearest.distances[:, count - 1] >= tree.reach
        if out_of_reach.any():
            nearest.overwrite(out_of_reach, _by_all_pairs(space, rows[out_of_reach], asked))
    by_distance_and_row = np.lexsort((nearest.rows, nearest.distances))
    found = np.take_along_axis(nearest.rows, by_distance_and_row[:, :count], axis=1)
    distances = np.take_along_axis(nearest.distances, by_distance_and_row[:, :count], axis=1)
    is_tied = distances[:, -1] == nearest.distances.max(axis=1)
    return _Searched(Nearest(rows=found, distances=distances), is_tied)


def _by_all_pairs(space: Space, rows: Rows, count: int) -> Nearest:
    """The `count` nearest rows to each of `rows`, in no order, from the distances to all rows."""
    parts = []
    for part in in_parts(rows, width=space.size):
        to_all = space.between(part)
        # The copy lets go of the positions of all the other rows.
        found = to_all.argpartition(count - 1)[:, :count].copy()
        parts.append(Nearest(rows=found, distances=np.take_along_axis(to_all, found, axis=1)))
    return Nearest.joined(parts)
