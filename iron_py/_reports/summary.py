"""Where a target's rare cases are."""

from dataclasses import dataclass

import numpy as np

from .._base.input import as_column, sorted_sample
from .._base.options import number
from .._base.types import Data
from .._relevance.control import ExtrType, PhiControl, Relevance, as_relevance, middle_of, side_of
from .._relevance.fit import phi_control
from .._relevance.phi import on_points, phi
from .._scores.sera import weight
from .options import DEFAULT_STEP


@dataclass(frozen=True, repr=False)
class TargetSummary:
    """The rare cases of a target, and where SERA's weight lies.

    Attributes
    ----------
    n
        The number of values that are not missing.
    low, high
        The number of rare cases on each side.
    rare, share
        Their total, and its share of `n`.
    extr_type
        The sides that have any: "both", "high", "low", or None.
    middle
        Where the sides meet: a fitted control's median, or else the least relevant point.
    low_weight, high_weight
        The shares of SERA's weight below `middle`, and from there up.
    """

    n: int
    low: int
    high: int
    rare: int
    share: float
    extr_type: ExtrType | None
    middle: float
    low_weight: float
    high_weight: float

    def __repr__(self) -> str:
        return (
            f"{self.rare:,} of {self.n:,} cases are rare ({self.share:.1%}): {self.low:,} low and "
            f"{self.high:,} high.\nOf SERA's weight, {self.low_weight:.0%} lies below "
            f"{self.middle:g} and {self.high_weight:.0%} from there up."
        )


def target_summary(y: Data, ph: Relevance | None = None, *, threshold: float = 1) -> TargetSummary:
    """Count a target's rare cases on each side, and see where SERA's weight lies.

    Parameters
    ----------
    y
        The target. NaN is dropped.
    ph
        The relevance function. By default it is `phi_control(y)`, so the rare cases are those at or
        past the adjusted boxplot's fences.
    threshold
        A case is rare if its relevance is at least this.

    Returns
    -------
    TargetSummary
        It prints as two sentences.

    Examples
    --------
    >>> from iron_py import target_summary
    >>> target_summary([1, 2, 3, 4, 5, 7, 30])
    1 of 7 cases are rare (14.3%): 0 low and 1 high.
    Of SERA's weight, 46% lies below 4 and 54% from there up.
    """
    threshold, y = number(threshold, "threshold", 0, 1), as_column(y, "y")
    control = phi_control(y) if ph is None else as_relevance(ph, "ph")
    sample = sorted_sample(on_points(y, control), "y")
    relevance = phi(sample, control)
    middle = middle_of(control) if isinstance(control, PhiControl) else sample[relevance.argmin()]
    sides = np.split(relevance, [sample.searchsorted(middle)])
    low, high = (int(np.count_nonzero(side >= threshold)) for side in sides)
    below, above = (float(weight(side, DEFAULT_STEP).sum()) for side in sides)
    return TargetSummary(
        n=len(sample),
        low=low,
        high=high,
        rare=low + high,
        share=(low + high) / len(sample),
        extr_type=side_of(low > 0, high > 0),
        middle=float(middle),
        low_weight=below / (below + above or 1),
        high_weight=above / (below + above or 1),
    )
