"""Relevance through quantiles of the target."""

import numpy as np

from .._base.arrays import widened
from .._base.input import as_column, as_floats, sorted_sample
from .._base.types import Data, Floats
from .control import Control, PhiControl
from .slopes import with_safe_slopes


def phi_quantiles(
    y: Data | None, control_pts: Data | Control | None, *, as_iron: bool
) -> PhiControl:
    """`phi_control` with `method="quantiles"`. The result is a "range" control, as R knows it."""
    rows = as_floats(control_pts, "control_pts")
    is_share = (rows >= 0) & (rows <= 1)
    if rows.shape[1:] != (2,) or len(rows) < 2 or not is_share.all():
        raise ValueError(
            "Quantiles need two or more control_pts of (quantile, relevance), both from 0 to 1, "
            f"such as [[0.5, 0], [0.95, 1]]. Got {control_pts!r:.60}."
        )
    if y is None:
        raise ValueError("y is missing. Pass the training target, whose quantiles are needed.")
    column = as_column(y, "y")
    sample = sorted_sample(widened(column), "y")

    quantiles, relevances = rows.T
    values = np.quantile(sample, quantiles)
    # This sorts the points, and makes one of those that share both their value and their relevance.
    points = np.unique(np.column_stack([values, relevances]), axis=0)
    _refuse_repeated_values(points[:, 0], sample)
    return PhiControl("range", with_safe_slopes(points), as_iron=as_iron)


def _refuse_repeated_values(values: Floats, sample: Floats) -> None:
    is_repeated = np.diff(values) == 0
    if not is_repeated.any():
        return
    value = values[is_repeated.argmax()]
    raise ValueError(
        f"Quantiles with different relevances fall on the same value, {value:g}, which fills "
        f"the target from quantile {np.mean(sample < value):.4g} to "
        f"{np.mean(sample <= value):.4g}. Keep only one of them in that span, or give values "
        "with method='range'."
    )
