"""Relevance through given points."""

from collections.abc import Mapping

import numpy as np

from .._base.docs import shares_docs
from .._base.input import as_floats
from .._base.types import Data, Floats
from .control import Control, PhiControl, warn_of_differences
from .fit_docs import FIT_DOCS

#: Across a narrower segment than this, a secant could overflow.
_LEAST_WIDTH = 1e-300


@shares_docs(FIT_DOCS)
def phi_range(
    y: Data | None, control_pts: Data | Control | None, *, as_iron: bool = PhiControl.as_iron
) -> PhiControl:
    """`phi_control` with `method="range"`: a curve through given points.

    Without given slopes, the end points get 0, and each inner point the mean of its two secants.

    Parameters
    ----------
    y
        Not used; R's function takes it too.

    Returns
    -------
    PhiControl
        The points, sorted by value.

    Examples
    --------
    >>> from iron_py import phi_range
    >>> phi_range(None, [[7, 1], [3, 0]]).points.tolist()
    [[3.0, 0.0, 0.0], [7.0, 1.0, 0.0]]
    """
    rows = _rows_of(control_pts)
    points = rows[rows[:, 0].argsort()]
    if points.shape[1] == 2:
        points = np.column_stack([points, _default_slopes(points)])
    control = PhiControl("range", points, as_iron=as_iron)
    warn_of_differences(control)
    return control


def _rows_of(control_pts: Data | Control | None) -> Floats:
    """The given points, as a matrix of two or three columns."""
    if isinstance(control_pts, Mapping) and "control.pts" in control_pts:
        # Only the points are used. With as_iron, reading them does not warn a second time.
        control_pts = PhiControl.from_dict({"method": "range", **control_pts, "as_iron": True})
    if isinstance(control_pts, PhiControl):
        control_pts = control_pts.points
    rows = as_floats(control_pts, "control_pts")
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or len(rows) == 0:
        raise ValueError(
            "method='range' needs control_pts as rows of (value, relevance) or (value, relevance, "
            f"slope), such as [[3, 0], [7, 1]]. Got {control_pts!r:.60}."
        )
    return rows


def _default_slopes(points: Floats) -> Floats:
    """IRon's slopes for sorted rows of (value, relevance)."""
    slopes = np.zeros(len(points))
    # Points that are missing, or too close together, need no slopes: PhiControl will refuse them.
    if not np.isfinite(points).all():
        return slopes
    values, relevances = points.T
    widths = np.diff(values)
    if (widths <= _LEAST_WIDTH).any():
        return slopes
    secants = np.diff(relevances) / widths
    slopes[1:-1] = (secants[1:] + secants[:-1]) / 2
    return slopes
