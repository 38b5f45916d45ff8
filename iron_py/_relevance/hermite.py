"""The definition of relevance: a piecewise cubic Hermite curve through the control points."""

import math
from typing import NamedTuple

import numpy as np

from .._base.arrays import clipped, columns_at, like, namespace
from .._base.types import Array, Floats

#: A cubic's coefficients hold the cube of its width, which float64 must be able to hold.
_LEAST_WIDTH = 1e-102
_MOST_WIDTH = 1e102
#: An overshoot of [0, 1] that only rounding explains.
_ROUNDING = 1e-12


class Curve(NamedTuple):
    """The cubics of a relevance function.

    `pieces` has the rows x, r, m, c and d, and a column for each piece: the line before the
    first point, and then the piece that starts at each point.
    """

    pieces: Floats
    #: Whether relevance is clipped to [0, 1].
    clipped: bool
    #: A fitted control's median, if the high point fell on it and it is to stay ordinary.
    ordinary: float | None
    #: A value this near to a control point is at that point.
    rounding: float

    @property
    def point_values(self) -> Floats:
        """The control points' values of the target."""
        return self.pieces[0, 1:]

    @property
    def point_relevances(self) -> Floats:
        return self.pieces[1, 1:]


def relevance(y: Array, curve: Curve) -> Array:
    r"""The relevance $\phi(y)$ of each value in a vector (Ribeiro and Moniz, 2020).

    A value belongs to the last control point $(x, r, m)$ that is not above it, and

    $$\phi(y) = ((d\,s + c)\,s + m)\,s + r, \qquad s = y - x.$$

    This order of operations gives IRon's result to the last bit. That bit counts, because SERA
    jumps where relevance crosses a cut-off.
    """
    pieces = like(curve.pieces, y)
    x, r, m, c, d = columns_at(y, pieces, edges=pieces[0, 1:])
    s = y - x
    phi = ((d * s + c) * s + m) * s + r
    if curve.ordinary is not None:
        # Row 1 holds the relevances, and column 2 is the piece that starts at the median.
        at_median = pieces[1, 2]
        phi = namespace(y).where(y == curve.ordinary, at_median, phi)
    return clipped(phi, 0.0, 1.0) if curve.clipped else phi


def curve_through(points: Floats, *, as_iron: bool, rounding: float) -> Curve:
    r"""The cubics through rows of (value $x$, relevance $r$, slope $m$).

    On a segment of width $h$ and secant $S$, with the slopes $m$ and $m'$ at its ends,

    $$c = (3S - 2m - m') / h, \qquad d = (m - 2S + m') / h^2.$$

    Before the first point and from the last on, $c = d = 0$.
    """
    x, r, m = points.T.tolist()
    widths = [x[k + 1] - x[k] for k in range(len(x) - 1)]
    # Two points on the same value make a jump, which has no secant.
    secants = {k: (r[k + 1] - r[k]) / h for k, h in enumerate(widths) if h != 0}
    for k, secant in secants.items():
        if r[k] != r[k + 1]:
            _refuse_extreme_width(x[k], x[k + 1])
        m[k], m[k + 1] = _repair(m[k], m[k + 1], secant)

    c = [0.0] * len(x)
    d = [0.0] * len(x)
    for k, secant in secants.items():
        if secant != 0:
            c[k] = (3 * secant - 2 * m[k] - m[k + 1]) / widths[k]
            d[k] = (m[k] - 2 * secant + m[k + 1]) / (widths[k] * widths[k])

    # The line before the first point has that point's value, relevance and slope.
    pieces = np.array([[x[0], *x], [r[0], *r], [m[0], *m], [0.0, *c], [0.0, *d]])
    ordinary = x[1] if high_on_median(points) and not as_iron else None
    return Curve(pieces, clipped=not as_iron, ordinary=ordinary, rounding=rounding)


def _refuse_extreme_width(start: float, stop: float) -> None:
    width = stop - start
    if not _LEAST_WIDTH <= width <= _MOST_WIDTH:
        raise ValueError(
            f"The control points {start:g} and {stop:g} are {width:g} apart, "
            "outside the range 1e-102 to 1e102 that a cubic can span. Rescale the target."
        )


def _repair(left: float, right: float, secant: float) -> tuple[float, float]:
    """A segment's end slopes after IRon's variant of Fritsch and Carlson (1980)."""
    if secant == 0:
        return 0.0, 0.0
    left = math.copysign(left, secant)
    right = math.copysign(right, secant)
    # a and b are the paper's alpha and beta. Slopes that are too steep are scaled down together.
    a = left / secant
    b = right / secant
    u = 2 * a + b - 3
    v = a + 2 * b - 3
    if u > 0 and v > 0 and a * (u + v) < u * u:
        t = 3 * secant / math.sqrt(a * a + b * b)
        return t * a, t * b
    return left, right


def high_on_median(points: Floats) -> bool:
    """Whether the high point lies on the middle one. Points coincide only in a fitted control."""
    if len(points) != 3:
        return False
    _, middle_value, high_value = points[:, 0].tolist()
    _, middle_relevance, high_relevance = points[:, 1].tolist()
    return high_value == middle_value and high_relevance > middle_relevance


def excursion(curve: Curve) -> str | None:
    """Say where the unclipped curve leaves [0, 1] by more than rounding, if it does."""
    x, r, m, c, d = curve.pieces
    if not m.any():
        return None
    for k in range(1, len(x) - 1):
        h = x[k + 1] - x[k]
        # This is the piece as a polynomial that runs from 0 to 1 in place of 0 to h.
        cubic = [d[k] * h * h * h, c[k] * h * h, m[k] * h, r[k]]
        turning_points = np.roots(np.polyder(cubic)).real.clip(0, 1)
        for turn in turning_points:
            value = np.polyval(cubic, turn)
            if not -_ROUNDING <= value <= 1 + _ROUNDING:
                return f"it reaches {value:.3g} at {x[k] + turn * h:.6g}"
    if m[0] != 0 or m[-1] != 0:
        return "it keeps its slope past an end point"
    return None
