"""Relevance from the target's boxplot."""

import math
from typing import Literal

import numpy as np

from .._base.arrays import rounding_at, widened
from .._base.docs import shares_docs
from .._base.input import as_column, sorted_sample
from .._base.options import choice, flag
from .._base.types import Data, Floats
from .._base.warning import warn
from .._robust.boxplot import Box, box_of
from .._robust.medcouple import has_near_ties
from .control import SIDES, ExtrType, PhiControl, Sides, checked_coef, side_of, warn_of_differences
from .fit_docs import FIT_DOCS


@shares_docs(FIT_DOCS)
def phi_extremes(
    y: Data | None,
    extr_type: ExtrType | Literal["auto"] = PhiControl.extr_type,
    coef: float = PhiControl.coef,
    asym: bool = PhiControl.asym,  # noqa: FBT001 (R's order)
    *,
    as_iron: bool = PhiControl.as_iron,
) -> PhiControl:
    """`phi_control` with `method="extremes"`: 0 at the median, and 1 at the boxplot's ends.

    A wanted side gets relevance 1 at the fence of `adjbox_stats`; or, with `asym=False`, at the
    whisker of `boxplot_stats` if it has outliers. Any other side gets 0 at its outermost value.

    Returns
    -------
    PhiControl
        Three points of slope 0: low, median and high.

    Examples
    --------
    >>> from iron_py import phi_extremes
    >>> phi_extremes([1, 2, 3, 4, 5, 7, 30], "high", asym=False).points.tolist()
    [[1.0, 0.0, 0.0], [4.0, 0.0, 0.0], [7.0, 1.0, 0.0]]
    """
    choice(extr_type, "extr_type", [*SIDES, "auto"])
    asym = flag(asym, "asym")
    coef = checked_coef(coef, asym=asym)
    if y is None:
        raise ValueError("y is missing. Pass the training target, or use method='range'.")
    column = as_column(y, "y")
    sample = sorted_sample(widened(column), "y")

    # The adjusted boxplot has the constants of Hubert and Vandervieren, as in `adjbox_stats`.
    box = box_of(sample, coef, a=-4, b=3) if asym else box_of(sample, coef, a=0, b=0)
    has_outliers = Sides(low=sample.item(0) < box.low_fence, high=sample.item(-1) > box.high_fence)
    if extr_type == "auto":
        extr_type = side_of(has_outliers.low, has_outliers.high) or "both"

    relevant = SIDES[extr_type]
    if not asym:
        # The standard boxplot makes a side relevant only if it has outliers.
        relevant = Sides(
            low=relevant.low and has_outliers.low, high=relevant.high and has_outliers.high
        )

    low, high = _ends(sample, box, relevant, asym=asym)
    if not -math.inf < low <= box.median <= high < math.inf:
        raise ValueError(f"coef={coef:g} gives y no boxplot with finite ends. Use one nearer 1.5.")
    points = np.array([[low, relevant.low, 0], [box.median, 0, 0], [high, relevant.high, 0]])

    # Relevance jumps where a relevant end lies on the median, and then rounding matters.
    jumps_below = relevant.low and low == box.median
    jumps_above = relevant.high and high == box.median
    rounding = rounding_at(box.median, column) if jumps_below or jumps_above else 0.0

    control = PhiControl(
        method="extremes",
        control_pts=points,
        extr_type=extr_type,
        asym=asym,
        coef=coef,
        as_iron=as_iron,
        rounding=rounding,
    )
    _warn_of_surprises(control, sample, relevant)
    return control


def _ends(sample: Floats, box: Box, relevant: Sides, *, asym: bool) -> tuple[float, float]:
    """The values of the low and of the high control point."""
    low = sample.item(0)
    if relevant.low:
        low = box.low_fence if asym else box.low_whisker
    high = sample.item(-1)
    if relevant.high:
        high = box.high_fence if asym else box.high_whisker
    return low, high


def _warn_of_surprises(control: PhiControl, sample: Floats, relevant: Sides) -> None:
    """Warn if the fitted control is of no use, or is not what IRon would give."""
    warn_of_differences(control, sample)
    if not (relevant.low or relevant.high):
        warn(
            "y has no outliers on the wanted side, so relevance is 0 everywhere and SERA is only "
            "scaled SSE. Use asym=True, a smaller coef or method='range'."
        )
    if control.as_iron and control.asym and has_near_ties(sample):
        warn(
            "y has values that differ from its median only by rounding. IRon's medcouple then "
            "depends on its search path and cannot be reproduced. Round y, in R too."
        )
