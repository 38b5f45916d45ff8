"""The threshold-weighted squared error (Taggart, 2022), with relevance as the weight."""

from functools import partial

import numpy as np

from .._base.types import Array
from .._relevance.control import PhiControl
from .._relevance.pieces import Piece, clipped_pieces
from .score import UNDEFINED, Case, Score, mean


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
    return {"tw_mse": mean(partial(tw_squared_error, pieces=clipped_pieces(control)))}
