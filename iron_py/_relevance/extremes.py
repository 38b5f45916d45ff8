"""Relevance from the target's boxplot."""

import math
from typing import Literal, cast

import numpy as np

from .._base.arrays import rounding_at, widened
from .._base.docs import shares_docs
from .._base.input import as_column
from .._base.options import choice, flag
from .._base.types import Data, Floats
from .._base.warning import warn
from .._robust.boxplot import box
from .._robust.medcouple import has_near_ties
from .._robust.order import ordered
from .control import (
    FIT_DOCS,
    SIDES,
    ExtrType,
    PhiControl,
    checked_coef,
    side_of,
    warn_of_differences,
)


@shares_docs(FIT_DOCS)
def phi_extremes(
    y: Data | None,
    extr_type: ExtrType | Literal["auto"] = PhiControl.extr_type,
    coef: float = PhiControl.coef,
    asym: bool = PhiControl.asym,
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
    coef = checked_coef(coef, flag(asym, "asym"))
    if y is None:
        raise ValueError("y is missing. Pass the training target, or use method='range'.")
    column = as_column(y, "y")
    sample = ordered(widened(column), "y", fully=asym)
    (low, _, median, _, high), fences = box(sample, coef, *((-4, 3) if asym else (0, 0)))
    least, most = sample.item(0), sample.item(len(sample) - 1)
    if extr_type == "auto":
        extr_type = side_of(least < fences[0], most > fences[1]) or "both"
    wants_low, wants_high = SIDES[extr_type]
    if asym:
        low, high = fences
    else:
        wants_low, wants_high = wants_low and least < low, wants_high and most > high
    low, high = low if wants_low else least, high if wants_high else most
    if not -math.inf < low <= median <= high < math.inf:
        raise ValueError(f"coef={coef:g} gives y no boxplot with finite ends. Use one nearer 1.5.")

    points = np.array([low, wants_low, 0, median, 0, 0, high, wants_high, 0])
    jumps = (wants_low and low == median) or (wants_high and high == median)
    rounding = rounding_at(median, column) if jumps else 0.0
    control = PhiControl("extremes", points, extr_type, asym, coef, as_iron, rounding)
    warn_of_differences(control, sample)
    if not (wants_low or wants_high):
        warn(
            "y has no outliers on the wanted side, so relevance is 0 everywhere and SERA is only "
            "scaled SSE. Use asym=True, a smaller coef or method='range'."
        )
    if as_iron and asym and has_near_ties(cast(Floats, sample)):
        warn(
            "y has values that differ from its median only by rounding. IRon's medcouple then "
            "depends on its search path and cannot be reproduced. Round y, in R too."
        )
    return control
