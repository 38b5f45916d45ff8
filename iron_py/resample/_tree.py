"""A k-d tree, which finds neighbours without measuring the distance of every pair.

It is only for speed. On 40,000 rows, SMOTER takes 3.5 times as long without it on five columns of
numbers, and 8 times as long on three and a label of 300 levels.
"""

import math

from scipy.spatial import KDTree

from ._bumps import Rows
from ._space import Nearest, Space

_LEAF_SIZE = 32


class NeighbourTree:
    """The points of a space, arranged for searching."""

    def __init__(self, space: Space) -> None:
        self._tree = KDTree(space.points, leafsize=_LEAF_SIZE, balanced_tree=False)
        self._power = space.power
        #: Only distances below this are right. `Space.points` says why.
        self.reach = 1 if space.has_many_levels else math.inf

    def query(self, rows: Rows, count: int) -> Nearest:
        """The `count` nearest rows to each of `rows`. Past `reach`, a distance is infinite."""
        points = self._tree.data[rows]
        distances, found = self._tree.query(
            points, count, p=self._power, distance_upper_bound=self.reach
        )
        return Nearest(rows=found, distances=distances)

    def quickest_order(self, rows: Rows) -> Rows:
        """The order that puts `rows` as they lie in the tree.

        Successive searches then visit the same memory, which makes `neighbours` 1.8 times as fast
        on 100,000 rows.
        """
        place_in_tree = self._tree.indices.argsort()
        return place_in_tree[rows].argsort()


def tree_for(space: Space) -> NeighbourTree | None:
    """A tree, if one can search by the space's distance."""
    # Below a power of 1, the triangle inequality, on which a tree relies, does not hold.
    if space.is_minkowski and space.power >= 1:
        return NeighbourTree(space)
    return None
