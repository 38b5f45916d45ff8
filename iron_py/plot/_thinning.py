"""Leaving out points that others would hide.

With a million cases, this makes `predictions` ten times as fast to draw and save.
"""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats

#: More points than this are thinned.
MANY_POINTS = 5000
#: Each axis is cut into this many steps, so that a cell of the grid is smaller than a point.
_STEPS = 400
_EMPTY = -1


def visible(*coordinates: Floats) -> NDArray[np.intp]:
    """The indices of the points to draw: all of a few, or one in each cell of a fine grid."""
    points = len(coordinates[0])
    if points <= MANY_POINTS:
        return np.arange(points)

    # The largest value on an axis gets a cell of its own.
    cells_per_axis = _STEPS + 1
    cell_of_point = np.zeros(points, dtype=int)
    for values in coordinates:
        span = np.ptp(values) or 1
        step_of_point = (values - values.min()) * (_STEPS / span)
        cell_of_point = cell_of_point * cells_per_axis + step_of_point.astype(int)

    # Each point writes its index into its cell, so one index is left in every occupied cell.
    point_of_cell = np.full(cells_per_axis ** len(coordinates), _EMPTY)
    point_of_cell[cell_of_point] = np.arange(points)
    return point_of_cell[point_of_cell != _EMPTY]
