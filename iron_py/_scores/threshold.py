r"""The threshold-weighted squared error (Taggart, 2022), with relevance as the weight.

$$\mathrm{TW} = 2 \int_y^{\hat y} (t - y)\,\phi(t)\,dt$$

Relevance is a chain of polynomial pieces, so the integral is the sum of its parts on each.
"""

from functools import partial

import numpy as np

from .._base.types import Array
from .._relevance.control import PhiControl
from .._relevance.pieces import Piece, clipped_pieces, twice_the_moment
from .score import UNDEFINED, Case, Score, mean
from .threshold_many import MANY_PIECES, term_for_many_pieces


def tw_squared_error(case: Case, pieces: tuple[Piece, ...]) -> Array:
    y = case.true.value
    total = np.zeros(len(y))
    for piece in pieces:
        begin = y.clip(piece.start, piece.stop)
        end = case.pred.value.clip(piece.start, piece.stop)
        total += twice_the_moment(piece, begin, end, about=y)
    return total


def columns(control: PhiControl | None) -> dict[str, Score]:
    if control is None:
        return {"tw_mse": UNDEFINED}
    pieces = tuple(piece for piece in clipped_pieces(control) if piece.r or not piece.is_flat)
    if len(pieces) >= MANY_PIECES:
        return {"tw_mse": mean(term_for_many_pieces(control))}
    return {"tw_mse": mean(partial(tw_squared_error, pieces=pieces))}
