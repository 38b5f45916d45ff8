"""Relevance through quantiles of the target."""

import numpy as np

from .._base.arrays import widened
from .._base.input import as_column, as_floats, sorted_sample
from .._base.types import Data
from .control import Control, PhiControl


def phi_quantiles(y: Data | None, control_pts: Data | Control | None, as_iron: bool) -> PhiControl:
    """`phi_control` with `method="quantiles"`. The result is a "range" control, as R knows it."""
    rows = as_floats(control_pts, "control_pts")
    if rows.shape[1:] != (2,) or len(rows) < 2 or not ((rows >= 0) & (rows <= 1)).all():
        raise ValueError(
            "Quantiles need two or more control_pts of (quantile, relevance), both from 0 to 1, "
            f"such as [[0.5, 0], [0.95, 1]]. Got {control_pts!r:.60}."
        )
    if y is None:
        raise ValueError("y is missing. Pass the training target, whose quantiles are needed.")
    sample = sorted_sample(widened(as_column(y, "y")), "y")
    # Quantiles that share both their value and their relevance are one point.
    points = np.unique(np.c_[np.quantile(sample, rows[:, 0]), rows[:, 1]], axis=0)
    widths, rises = np.diff(points, axis=0).T
    if not widths.all():
        value = points[widths.argmin(), 0]
        raise ValueError(
            f"Quantiles with different relevances fall on the same value, {value:g}, which fills "
            f"the target from quantile {np.mean(sample < value):.4g} to "
            f"{np.mean(sample <= value):.4g}. Keep only one of them in that span, or give values "
            "with method='range'."
        )
    # The harmonic mean of two secants, and 0 at a turn or a level stretch, keeps each piece
    # between the relevances at its ends.
    slopes = np.zeros(len(points))
    for k in np.flatnonzero(rises[:-1] * rises[1:] > 0):
        slopes[k + 1] = 2 / (widths[k] / rises[k] + widths[k + 1] / rises[k + 1])
    return PhiControl("range", np.c_[points, slopes], as_iron=as_iron)
