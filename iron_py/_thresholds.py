"""What a case's relevance makes its squared error count for, in SER and in SERA."""

import math
from dataclasses import dataclass

import numpy as np

from ._input import Floats, number

#: Thresholds times models in one set of SER curves: 160 MB.
MAX_CURVE = 20_000_000


@dataclass(frozen=True)
class Cutoff:
    """SER at one threshold: a case counts fully or not at all."""

    t: float
    unit = 1.0

    def weigh(self, phi: Floats, out: Floats, scratch: Floats) -> Floats:
        np.greater_equal(phi, self.t, out)
        # A comparison swallows NaN, which must reach the total to be noticed.
        return out * np.nan if math.isnan(phi.max()) else out


class Grid:
    """The trapezoid rule over SER at the thresholds `min(k * step, 1)`, for k = 0..last.

    A case is in SER up to its highest threshold j. So it fills j trapezoids and half of the
    next, if there is a next, and SERA is a weighted sum of squared errors.
    """

    def __init__(self, step: float) -> None:
        self.unit = step
        self.last = int(1 / step + 1e-10)
        self.size = self.last + 1

    def values(self) -> Floats:
        return np.minimum(np.arange(self.size) * self.unit, 1.0)

    def highest(self, phi: Floats, out: Floats, scratch: Floats) -> Floats:
        """The index of the highest threshold not above `phi`, on a grid with no ends."""
        # The nearest threshold is that one or the next; comparing with its exact value tells.
        np.rint(np.multiply(phi, 1 / self.unit, out), out)
        nearest = np.multiply(out, self.unit, scratch)
        if self.last * self.unit > 1:
            nearest.clip(None, 1.0, nearest)
        out -= np.greater(nearest, phi, nearest)
        return out

    def weigh(self, phi: Floats, out: Floats, scratch: Floats) -> Floats:
        """Weights in units of the step."""
        self.highest(phi, out, scratch)
        out += 0.5
        return out.clip(0.0, float(self.last), out)


class Exact:
    """The exact integral of SER, in which a case's weight is its relevance.

    SER changes only at a relevance that some case has, so those are its curve's thresholds.
    """

    unit = 1.0

    def __init__(self, phi: Floats | None = None) -> None:
        self.levels = np.union1d([0.0, 1.0], [] if phi is None else phi.clip(0, 1))
        self.size = len(self.levels)

    def values(self) -> Floats:
        return self.levels

    def highest(self, phi: Floats, out: Floats, scratch: Floats) -> Floats:
        return np.subtract(self.levels.searchsorted(phi, "right"), 1.0, out)

    def weigh(self, phi: Floats, out: Floats, scratch: Floats) -> Floats:
        return phi.clip(0.0, 1.0, out)


def thresholds(step: float | None) -> Grid | Exact:
    if step is None:
        return Exact()
    try:
        return Grid(number(step, "step", 1e-9, 0.5))
    except ValueError as error:
        raise ValueError(f"{error} Pass step=None for the exact integral.") from None


def refuse_long_curves(rule: Grid | Exact, models: int, batched: bool = False) -> None:
    if batched and isinstance(rule, Exact):
        raise ValueError("step=None has no curve of constant size. Use a step such as 0.001.")
    if rule.size * models > MAX_CURVE:
        raise ValueError(
            f"This step gives {rule.size:,} thresholds for each of {models} model(s), and SER "
            f"curves hold at most {MAX_CURVE:,} values in memory. Use a larger step, such as 0.001."
        )
