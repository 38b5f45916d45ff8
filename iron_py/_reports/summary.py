"""Where a target's rare cases are."""

from dataclasses import dataclass

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.input import (
    as_column,
    as_vector,
    refuse_infinite,
    refuse_missing,
    same_length,
    sorted_sample,
)
from .._base.options import number
from .._base.types import Data, Floats
from .._engine.cases import refuse_negative_weight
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


def target_summary(
    y: Data, ph: Relevance | None = None, *, threshold: float = 1, sample_weight: Data | None = None
) -> TargetSummary:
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
    sample_weight
        Each case's own weight, which multiplies SERA's. The counts stay counts of rows, and leave
        out those of weight 0.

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
    threshold = number(threshold, "threshold", 0, 1)
    refuse_reordered(y=y, sample_weight=sample_weight)
    y = as_column(y, "y")
    control = phi_control(y) if ph is None else as_relevance(ph, "ph")
    values = on_points(y, control)
    own = None
    if sample_weight is not None:
        values, own = _sorted_with_weights(values, sample_weight)
    sample = sorted_sample(values, "y")
    relevance = phi(sample, control)
    middle = middle_of(control) if isinstance(control, PhiControl) else sample[relevance.argmin()]
    first_high = sample.searchsorted(middle)
    low = int(np.count_nonzero(relevance[:first_high] >= threshold))
    high = int(np.count_nonzero(relevance[first_high:] >= threshold))
    weights = weight(relevance, DEFAULT_STEP)
    if own is not None:
        weights = weights * own
    below = float(weights[:first_high].sum())
    above = float(weights[first_high:].sum())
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


def _sorted_with_weights(y: Floats, sample_weight: Data) -> tuple[Floats, Floats]:
    """The cases that have a target and a weight above 0, in the order of the target."""
    own = as_vector(sample_weight, "sample_weight")
    same_length(own, "sample_weight", len(y))
    known = ~np.isnan(y)
    refuse_missing(own[known], "sample_weight")
    refuse_infinite(own[known], "sample_weight")
    refuse_negative_weight(own[known].min(initial=1))
    rows = np.flatnonzero(known & (own > 0))
    if known.any() and not len(rows):
        raise ValueError("sample_weight is 0 for every case. Give some case a weight above 0.")
    rows = rows[np.argsort(y[rows])]
    return y[rows], own[rows]
