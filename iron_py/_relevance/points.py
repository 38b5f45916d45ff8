"""Relevance through given points."""

from collections.abc import Mapping

import numpy as np

from .._base.docs import shares_docs
from .._base.input import as_floats
from .._base.types import Data
from .control import FIT_DOCS, Control, PhiControl, warn_of_differences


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
    if isinstance(control_pts, Mapping) and "control.pts" in control_pts:
        control_pts = PhiControl.from_dict({"method": "range", **control_pts, "as_iron": True})
    if isinstance(control_pts, PhiControl):
        control_pts = control_pts.points
    points = as_floats(control_pts, "control_pts")
    if points.ndim != 2 or points.shape[1] not in (2, 3) or not len(points):
        raise ValueError(
            "method='range' needs control_pts as rows of (value, relevance) or (value, relevance, "
            f"slope), such as [[3, 0], [7, 1]]. Got {control_pts!r:.60}."
        )
    points = points[points[:, 0].argsort()]
    if points.shape[1] == 2:
        slopes = np.zeros(len(points))
        # Points that are missing or (all but) equal are refused by name below; they need no slope.
        if np.isfinite(points).all() and ((widths := np.diff(points[:, 0])) > 1e-300).all():
            secants = np.diff(points[:, 1]) / widths
            slopes[1:-1] = (secants[1:] + secants[:-1]) / 2
        points = np.column_stack([points, slopes])
    control = PhiControl("range", points, as_iron=as_iron)
    warn_of_differences(control)
    return control
