"""The screen, which finds neighbours roughly by a matrix product, and measures just those exactly.

It is only for speed, and makes SMOTER up to 7 times as fast on 50 columns. A tree rules out rows by
one column at a time, and with so many columns it has to visit most rows anyway.

The squared distance from a to b is |a|^2 - 2 a.b + |b|^2. The first term is the same for every b,
so the other two rank the rows, and one product of matrices gives them for many pairs at once.
"""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from .._base.blocks import map_threads
from .._base.types import Numbers
from ._bumps import Rows
from ._space import Nearest, Space, in_parts

#: A tree is slower than a matrix product once it has to visit about this share of the rows.
_MAX_VISITED = 0.05
#: So many rows are tried to estimate that share.
_PROBES = 16
#: Rounding of more than this share of a neighbour's squared distance lets too many rows through.
_MAX_ROUNDING = 0.1
#: A generous bound on what each term of a product adds to its error, in units of the machine's
#: epsilon times the largest squared length.
_ERROR_PER_TERM = 8
#: The types to try. Where float32 is precise enough, it makes the search up to twice as fast.
_PRECISIONS = (np.float32, np.float64)
#: With this many slices for each row that is wanted, the nearest rows seldom share a slice.
_SLICES_PER_NEIGHBOUR = 16
#: A matrix product is efficient only on parts that are this many times as large as usual.
_LARGER_PARTS = 4


class Screen:
    """A search among the rows of a space whose distance is Euclidean or HEOM.

    `lifted` has a column for each point: its coordinates, and below them its squared length.
    `error` bounds the rounding of a product with it.
    """

    def __init__(self, space: Space, lifted: Numbers, error: float) -> None:
        self._space = space
        self._lifted = lifted
        self._error = error

    def nearest(self, rows: Rows, count: int) -> Nearest:
        """The `count` nearest rows to each of `rows`, and the earlier of equals first."""
        parts = in_parts(rows, width=self._space.size // _LARGER_PARTS)
        search = partial(self._nearest_in_part, count=count)
        return Nearest.joined(map_threads(search, parts))

    def _nearest_in_part(self, rows: Rows, count: int) -> Nearest:
        rough = self._rough_squares(rows)
        passes = rough <= self._bound(rough, count)
        # Each pair that passes is a search, as a position in `rows`, and a candidate for it.
        searches, candidates = np.divmod(np.flatnonzero(passes), self._space.size)
        distances = self._exact_distances(rows[searches], candidates)

        # The sort is stable, so equally near candidates stay in the order of their rows.
        by_search_and_distance = np.lexsort((distances, searches))
        starts = searches.searchsorted(np.arange(len(rows)))
        best = by_search_and_distance[starts[:, None] + np.arange(count)]
        return Nearest(rows=candidates[best], distances=distances[best])

    def _rough_squares(self, rows: Rows) -> Numbers:
        """-2 a.b + |b|^2, for each point a of `rows` and every point b."""
        coordinates = self._lifted[:-1, rows].T
        ones = np.ones(len(rows), self._lifted.dtype)
        return np.column_stack([-2 * coordinates, ones]) @ self._lifted

    def _bound(self, rough: Numbers, count: int) -> Numbers:
        """For each search, a rough square that none of its `count` nearest rows exceeds.

        The rows are cut into slices. Each slice holds a row as near as its minimum, so at least
        `count` rows are as near as the `count`th smallest minimum.
        """
        size = self._space.size
        slices = min(size, _SLICES_PER_NEIGHBOUR * count)
        starts = np.arange(slices) * size // slices
        minima = np.minimum.reduceat(rough, starts, axis=1)
        minima.partition(count - 1)
        return minima[:, count - 1, None] + self._error

    def _exact_distances(self, rows: Rows, others: Rows) -> Numbers:
        """The distance from each of `rows` to the one of `others` in the same place."""
        numbers = self._space.numbers
        codes = self._space.codes
        squares = np.square(numbers[rows] - numbers[others]).sum(axis=1)
        mismatches = (codes[rows] != codes[others]).sum(axis=1)
        return np.sqrt(squares + mismatches)


def screen_for(space: Space, k: int) -> Screen | None:
    """A screen for `k` neighbours, if one can search the space and would be faster than a tree."""
    if space.power != 2 or not space.is_minkowski or space.has_many_levels:
        return None
    probes = np.linspace(0, space.size - 1, _PROBES, dtype=np.intp)
    # Each probe's distance to its kth neighbour. A tree has to visit about those rows that are
    # within this distance of the probe in every single column.
    radii = np.partition(space.between(probes), k)[:, k, None]
    is_visited = cdist(space.points[probes], space.points, "chebyshev") < radii
    if is_visited.mean() < _MAX_VISITED:
        return None
    return _precise_enough_screen(space, radii)


def _precise_enough_screen(space: Space, radii: Numbers) -> Screen | None:
    """A screen in the narrowest type whose rounding is small beside `radii`, if there is one."""
    # Centred and scaled points lose the fewest digits, and fit in float32.
    unit = radii.mean()
    points = (space.points - space.points.mean(axis=0)) / unit
    squared_lengths = np.square(points).sum(axis=1)
    typical_square = np.median(radii / unit) ** 2
    terms = points.shape[1] + 2
    for precision in _PRECISIONS:
        epsilon = float(np.finfo(precision).eps)
        error = _ERROR_PER_TERM * terms * epsilon * squared_lengths.max()
        if error < _MAX_ROUNDING * typical_square:
            lifted = np.vstack([points.T, squared_lengths]).astype(precision, order="C")
            return Screen(space, lifted, float(error))
    return None
