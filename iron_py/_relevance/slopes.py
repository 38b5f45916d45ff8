"""Slopes for the control points that a method of fitting has chosen."""

import numpy as np

from .._base.types import Floats


def with_safe_slopes(points: Floats) -> Floats:
    """Sorted rows of (value, relevance), with slopes under which the curve overshoots no point.

    A point gets the harmonic mean of the secants on its two sides. At an end, at a turn and beside
    a level stretch, it gets 0.
    """
    widths, rises = np.diff(points, axis=0).T
    slopes = np.zeros(len(points))
    for point in range(1, len(points) - 1):
        before = point - 1
        if rises[before] * rises[point] > 0:
            slopes[point] = 2 / (widths[before] / rises[before] + widths[point] / rises[point])
    return np.column_stack([points, slopes])
