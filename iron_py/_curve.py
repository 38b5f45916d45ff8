"""The piecewise cubic Hermite curve through control points."""

import math

import numpy as np

from ._input import Floats

#: Up to this many points, comparing a value with each of them beats a binary search.
_FEW_POINTS = 64


class Curve:
    """One cubic `r + s*(m + s*(c + s*d))` for each stretch, with `s = y - origin`.

    Stretch 0 is the line before the first point, and the last is the line from the last point
    on. The order of operations is IRon's: SERA jumps where relevance crosses a threshold, so
    the last bit counts.
    """

    def __init__(self, points: Floats, as_iron: bool) -> None:
        x, r, m = points.T.tolist()
        widths = [x[k + 1] - x[k] for k in range(len(x) - 1)]
        secants = {k: (r[k + 1] - r[k]) / h for k, h in enumerate(widths) if h}
        for k, secant in secants.items():
            if r[k] != r[k + 1] and not 1e-102 <= widths[k] <= 1e102:
                raise ValueError(
                    f"The control points {x[k]:g} and {x[k + 1]:g} are {widths[k]:g} apart, "
                    "outside the range 1e-102 to 1e102 that a cubic can span. Rescale the target."
                )
            m[k], m[k + 1] = _repair(m[k], m[k + 1], secant)
        c, d = [0.0] * len(x), [0.0] * len(x)
        for k, secant in secants.items():
            if secant:
                c[k] = (3 * secant - 2 * m[k] - m[k + 1]) / widths[k]
                d[k] = (m[k] - 2 * secant + m[k + 1]) / (widths[k] * widths[k])
        table = np.array([[x[0], *x], [r[0], *r], [m[0], *m], [0.0, *c], [0.0, *d]])
        self.origin, self.r, self.m, self.c, self.d = table
        self.sloped, self.clipped = any(m), not as_iron

        # Points coincide only in a fitted control. Where its high point fell on the median,
        # the stretch of relevance 1 starts just after the median, not at it.
        self.high_on_median = len(x) == 3 and x[1] == x[2] and r[2] > r[1]
        if self.high_on_median and not as_iron:
            x[2] = math.nextafter(x[2], math.inf)
        self.starts = np.array(x)[:, None]

    def evaluate(self, y: Floats, out: Floats, scratch: Floats) -> Floats:
        """Write the relevance of `y` to `out`, using three rows of scratch."""
        s, term, stretch = scratch[0], scratch[1], scratch[2].view(np.int64)
        if len(self.starts) <= _FEW_POINTS:
            stretch[:] = np.add.reduce((y >= self.starts).view(np.uint8), 0, np.uint8)
        else:
            stretch[:] = self.starts[:, 0].searchsorted(y, "right")
        # "wrap" never wraps here; it is the mode that takes straight into the given array.
        np.subtract(y, self.origin.take(stretch, None, s, "wrap"), s)
        self.d.take(stretch, None, out, "wrap")
        out *= s
        out += self.c.take(stretch, None, term, "wrap")
        out *= s
        if self.sloped:
            out += self.m.take(stretch, None, term, "wrap")
        out *= s
        out += self.r.take(stretch, None, term, "wrap")
        return out.clip(0.0, 1.0, out) if self.clipped else out

    def excursion(self) -> str | None:
        """Say where the unclipped curve leaves [0, 1] by more than rounding, if it does."""
        if not self.sloped:
            return None
        for k in range(1, len(self.origin) - 1):
            h = self.origin[k + 1] - self.origin[k]
            cubic = [self.d[k] * h * h * h, self.c[k] * h * h, self.m[k] * h, self.r[k]]
            for turn in np.roots(np.polyder(cubic)).real.clip(0, 1):
                if not -1e-12 <= (value := np.polyval(cubic, turn)) <= 1 + 1e-12:
                    return f"it reaches {value:.3g} at {self.origin[k] + turn * h:.6g}"
        return "it keeps its slope past an end point" if self.m[0] or self.m[-1] else None


def _repair(left: float, right: float, secant: float) -> tuple[float, float]:
    """A segment's end slopes after IRon's variant of Fritsch and Carlson (1980)."""
    if secant == 0:
        return 0.0, 0.0
    left, right = math.copysign(left, secant), math.copysign(right, secant)
    a, b = left / secant, right / secant
    u, v = 2 * a + b - 3, a + 2 * b - 3
    if u > 0 and v > 0 and a * (u + v) < u * u:
        t = 3 * secant / math.sqrt(a * a + b * b)
        return t * a, t * b
    return left, right
