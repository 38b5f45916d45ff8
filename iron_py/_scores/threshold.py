"""The threshold-weighted squared error (Taggart, 2022), with relevance as the weight."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._relevance.control import PhiControl, curve_of
from .score import UNDEFINED, Case, Score, mean

#: A curve that passes 0 or 1 by no more than this has only been rounded.
_ROUNDING = 1e-12


class Piece(NamedTuple):
    """From `start` to `stop`, relevance is ((d s + c) s + m) s + r, with s = t - x."""

    start: float
    stop: float
    r: float
    x: float = 0
    m: float = 0
    c: float = 0
    d: float = 0


def tw_squared_error(case: Case, pieces: tuple[Piece, ...]) -> Array:
    r"""$2 \int_y^{\hat y} (t - y)\,\phi(t)\,dt$, as the sum of its part on each piece.

    Each part is expanded about its own middle, so no large numbers cancel.
    """
    y, total = case.true.value, np.zeros(len(case.true.value))
    for start, stop, r, x, m, c, d in pieces:
        begin = y.clip(start, stop)
        h = case.pred.value.clip(start, stop) - begin
        arm = 2 * (begin - y) + h  # twice the distance from y to the middle
        if not (m or c or d):
            total += r * h * arm
            continue
        s, spread = (begin - x) + 0.5 * h, h * h / 12
        bend = 3 * d * s + c  # half of the second derivative
        level = ((d * s + c) * s + m) * s + r + bend * spread
        tilt = (bend + c) * s + m + 1.8 * d * spread
        total += h * (arm * level + 2 * spread * tilt)
    return total


def columns(control: PhiControl | None) -> dict[str, Score]:
    if control is None:
        return {"tw_mse": UNDEFINED}
    return {"tw_mse": mean(partial(tw_squared_error, pieces=_clipped_pieces(control)))}


@lru_cache
def _clipped_pieces(control: PhiControl) -> tuple[Piece, ...]:
    """The curve's pieces, cut where it leaves [0, 1], but for those on which it is 0."""
    table = curve_of(control).pieces
    ends = pairwise([-np.inf, *table[0, 1:].tolist(), np.inf])
    whole = (
        Piece(start, stop, r, x, m, c, d)
        for (start, stop), (x, r, m, c, d) in zip(ends, table.T.tolist(), strict=True)
    )
    parts = (part for piece in whole if piece.start < piece.stop for part in _clipped(piece))
    return tuple(part for part in parts if part.r or part.m or part.c or part.d)


def _clipped(piece: Piece) -> Iterator[Piece]:
    start, stop, r, x, m, c, d = piece
    # Roots are found on a scale of 1: the piece's width, or what a line needs to rise by 1.
    unit = stop - start if stop - start < np.inf else 1 / (abs(m) or 1)
    cubic = np.array([d * unit * unit * unit, c * unit * unit, m * unit, r])
    cubic[abs(cubic) < _ROUNDING] = 0  # A straight segment keeps traces of a curve.
    low, high = (start - x) / unit, (stop - x) / unit
    roots = np.r_[np.roots(cubic), np.roots(cubic - [0, 0, 0, 1])].real
    cuts = sorted({low, *roots[(low < roots) & (roots < high)].tolist(), high})

    def bound(span: tuple[float, float]) -> int | None:
        """The relevance at which the span is clipped, if it is."""
        # An endless span is a line's, which has its roots between -1 and 1.
        inside = np.polyval(cubic, np.clip(span, -2, 2).mean())
        return 0 if inside < -_ROUNDING else 1 if inside > 1 + _ROUNDING else None

    for level, group in groupby(pairwise(cuts), key=bound):
        spans = list(group)
        a, b = (stop if cut == high else x + cut * unit for cut in (spans[0][0], spans[-1][1]))
        yield piece._replace(start=a, stop=b) if level is None else Piece(a, b, level)
