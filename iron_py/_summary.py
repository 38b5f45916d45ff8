"""Where a target's rare cases are."""

from dataclasses import dataclass

from ._control import SIDES, Control, as_control
from ._input import Data, number, sorted_sample
from ._relevance import phi, phi_control


@dataclass(frozen=True, repr=False)
class TargetSummary:
    """The rare cases of a target.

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
    """

    n: int
    low: int
    high: int
    rare: int
    share: float
    extr_type: str | None

    def __repr__(self) -> str:
        advice = f"suggests extr_type={self.extr_type!r}" if self.extr_type else "has no extremes"
        return (
            f"{self.rare:,} of {self.n:,} cases are rare ({self.share:.1%}): {self.low:,} low and "
            f"{self.high:,} high. The target {advice}."
        )


def target_summary(y: Data, ph: Control | None = None, *, threshold: float = 1) -> TargetSummary:
    """Count the cases whose relevance is at least `threshold`, on each side. NaN is dropped.

    By default relevance is `phi_control(y)`, so the rare cases are those at or past the
    adjusted boxplot's fences. The sides meet at the control's least relevant point.

    Examples
    --------
    >>> target_summary([1, 2, 3, 4, 5, 7, 30])
    1 of 7 cases are rare (14.3%): 0 low and 1 high. The target suggests extr_type='high'.
    """
    threshold, sample = number(threshold, "threshold", 0, 1), sorted_sample(y, "y")
    control = phi_control(sample) if ph is None else as_control(ph, "ph")
    rare = sample[phi(sample, control) >= threshold]
    low = int(rare.searchsorted(control.points[control.points[:, 1].argmin(), 0]))
    high = len(rare) - low
    suggested = next((name for name, sides in SIDES.items() if sides == (low > 0, high > 0)), None)
    return TargetSummary(len(sample), low, high, len(rare), len(rare) / len(sample), suggested)
