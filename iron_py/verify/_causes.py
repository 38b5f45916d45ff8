"""Which of the listed differences from R apply to a control. _report.py says what each means."""

from dataclasses import replace

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._relevance.hermite import high_on_median
from .._relevance.phi import phi
from .._scores.bumps import relevance_bumps


def imitating_iron(ph: PhiControl) -> PhiControl:
    """The same control with the listed differences in relevance undone."""
    return replace(ph, as_iron=True)


def cause_in_relevance(ph: PhiControl, y: Floats) -> str | None:
    """The listed difference that makes a control's relevance other than IRon's, if any does."""
    if high_on_median(ph.points):
        return "median-marked-extreme"
    unclipped = phi(y, imitating_iron(ph))
    if unclipped.min() < 0 or unclipped.max() > 1:
        return "outside-unit-range"
    return None


def cause_in_utility(ph: PhiControl, tolerance: float) -> str | None:
    """The listed difference that makes a control's bumps other than uba's, if any does."""
    values = ph.points[:, 0]
    if (np.diff(values) == 0).any():
        return "zero-tolerance"
    bumps = relevance_bumps(ph, as_uba=False, tolerance=tolerance)
    if bumps is not None and bumps.direction < 0:
        return "low-side-utility"
    return None
