"""A control's curve as a list of polynomials that stay within [0, 1], ready to be integrated."""

from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from .._base.types import Array, Floats
from .control import PhiControl, curve_of

#: A curve that passes 0 or 1 by no more than this has only been rounded.
_ROUNDING = 1e-12
#: On the scale of `_unit`, a line meets 0 and 1 well within this distance of its point.
_PAST_ALL_ROOTS = 2
#: The fourth moment of a uniform distribution, over the square of its variance.
_NORMALISED_FOURTH_MOMENT = 1.8


class Piece(NamedTuple):
    """From `start` to `stop`, relevance is ((d s + c) s + m) s + r, with s = t - x.

    The fields are numbers, or vectors that hold one piece for each of many cases.
    """

    start: Array
    stop: Array
    r: Array
    x: Array = 0
    m: Array = 0
    c: Array = 0
    d: Array = 0

    @property
    def is_flat(self) -> bool:
        """Whether this is a single piece of constant relevance."""
        return np.ndim(self.m) == 0 and self.m == self.c == self.d == 0


def twice_the_moment(piece: Piece, begin: Array, end: Array, about: Array) -> Array:
    r"""$2 \int (t - about)\,\phi(t)\,dt$, from `begin` to `end`, which both lie on the piece.

    The polynomial is expanded about the middle of that stretch, so that no large numbers cancel.
    """
    _, _, r, x, m, c, d = piece
    h = end - begin
    twice_the_arm = 2 * (begin - about) + h
    if piece.is_flat:
        return r * h * twice_the_arm
    s = (begin - x) + 0.5 * h
    # These are the variance of t over the stretch, and half of phi's second derivative.
    variance = h * h / 12
    bend = 3 * d * s + c
    mean_relevance = ((d * s + c) * s + m) * s + r + bend * variance
    # This is the slope of the line that best fits phi over the stretch.
    tilt = (bend + c) * s + m + _NORMALISED_FOURTH_MOMENT * d * variance
    return h * (twice_the_arm * mean_relevance + 2 * variance * tilt)


@lru_cache
def clipped_pieces(control: PhiControl) -> tuple[Piece, ...]:
    """The curve's pieces, from minus to plus infinity, cut where it leaves [0, 1]."""
    table = curve_of(control).pieces
    ends = pairwise([-np.inf, *control.points[:, 0].tolist(), np.inf])
    parts = []
    for (start, stop), (x, r, m, c, d) in zip(ends, table.T.tolist(), strict=True):
        if start < stop:
            parts += _clipped(Piece(start, stop, r, x, m, c, d))
    return tuple(parts)


def _clipped(piece: Piece) -> list[Piece]:
    """One piece, with a flat part in the place of each stretch on which it leaves [0, 1]."""
    unit = _unit(piece)
    cubic = np.array([piece.d * unit * unit * unit, piece.c * unit * unit, piece.m * unit, piece.r])
    # Rounding leaves a straight segment with tiny higher coefficients, which would add false roots.
    cubic[abs(cubic) < _ROUNDING] = 0
    low = (piece.start - piece.x) / unit
    high = (piece.stop - piece.x) / unit
    meets_zero = np.roots(cubic)
    meets_one = np.roots(cubic - [0, 0, 0, 1])
    roots = np.concatenate([meets_zero, meets_one]).real
    inner_roots = roots[(low < roots) & (roots < high)]
    cuts = sorted({low, *inner_roots.tolist(), high})

    def on_target(cut: float) -> float:
        """A cut in the target's own units. The piece's end is kept free of rounding."""
        return piece.stop if cut == high else piece.x + cut * unit

    # Neighbouring spans that are clipped in the same way, or not at all, become one part.
    parts = []
    for bound, group in groupby(pairwise(cuts), key=lambda span: _bound_passed(cubic, span)):
        spans = list(group)
        start = on_target(spans[0][0])
        stop = on_target(spans[-1][1])
        if bound is None:
            parts.append(piece._replace(start=start, stop=stop))
        else:
            parts.append(Piece(start, stop, r=bound, x=piece.x))
    return parts


def _unit(piece: Piece) -> float:
    """The length that counts as 1 while a piece's roots are found, which keeps them accurate.

    It is the piece's width or, for an endless line, the distance over which that rises by 1.
    """
    width = piece.stop - piece.start
    if width < np.inf:
        return width
    return 1 / abs(piece.m) if piece.m else 1


def _bound_passed(cubic: Floats, span: tuple[float, float]) -> int | None:
    """The bound, 0 or 1, that the cubic lies beyond on a span between two of its roots, if any."""
    middle = np.clip(span, -_PAST_ALL_ROOTS, _PAST_ALL_ROOTS).mean()
    relevance = np.polyval(cubic, middle)
    if relevance < -_ROUNDING:
        return 0
    if relevance > 1 + _ROUNDING:
        return 1
    return None
