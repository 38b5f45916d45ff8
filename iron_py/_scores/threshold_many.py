"""The term of `threshold.py` for a control with many points. With 50, it is five times as fast.

The way from a target to its prediction covers part of the target's piece, then any number of whole
pieces, and then part of the prediction's piece. The whole pieces come from running totals.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .._base.arrays import count_reached
from .._base.types import Array, Floats, Numbers
from .._relevance.control import PhiControl
from .._relevance.pieces import Piece, clipped_pieces, twice_the_moment
from .score import Case

#: With fewer pieces than this, visiting them all is quicker than finding each case's own.
MANY_PIECES = 8


@dataclass(frozen=True, eq=False)
class ManyPieces:
    """The threshold-weighted squared error of each case. Joint `k` is where piece `k` stops."""

    #: A row for each field of `Piece`, and a column for each piece.
    pieces: Floats
    joints: Floats
    #: Distances are measured from here, near the joints, so that a large offset costs no digits.
    origin: float
    #: From the first joint to each: the integral of relevance, and twice its moment about `origin`.
    running_area: Floats
    running_moment: Floats

    def __call__(self, case: Case) -> Array:
        y = case.true.value
        prediction = case.pred.value
        of_target = count_reached(self.joints, y)
        of_prediction = count_reached(self.joints, prediction)
        total = self._part_on(of_target, y, prediction)

        far = np.flatnonzero(of_target != of_prediction)
        last_part = self._part_on(of_prediction[far], y[far], prediction[far])
        between = self._whole_pieces(of_target[far], of_prediction[far], y[far])
        total[far] += last_part + between
        return total

    def _part_on(self, numbers: Numbers, y: Floats, prediction: Floats) -> Floats:
        """For each case, the part of its term that lies on the piece of that number."""
        piece = Piece(*(field.take(numbers, mode="clip") for field in self.pieces))
        begin = np.minimum(np.maximum(y, piece.start), piece.stop)
        end = np.minimum(np.maximum(prediction, piece.start), piece.stop)
        return twice_the_moment(piece, begin, end, about=y)

    def _whole_pieces(self, of_target: Numbers, of_prediction: Numbers, y: Floats) -> Floats:
        """The part on the pieces that lie strictly between two different ones."""
        # Upwards, the way leaves a piece by the joint of its own number, and enters a piece by
        # the joint before that. Downwards, it is the other way round.
        rises = of_prediction > of_target
        leaving = of_target - ~rises
        entering = of_prediction - rises
        area = self.running_area[entering] - self.running_area[leaving]
        moment = self.running_moment[entering] - self.running_moment[leaving]
        return moment - 2 * (y - self.origin) * area


@lru_cache
def term_for_many_pieces(control: PhiControl) -> ManyPieces:
    pieces = clipped_pieces(control)
    joints = np.array([piece.stop for piece in pieces[:-1]])
    origin = float(np.median(joints))
    # The first and the last piece are endless, so no case covers the whole of one.
    inner = pieces[1:-1]
    moments = [twice_the_moment(piece, piece.start, piece.stop, origin) for piece in inner]
    return ManyPieces(
        pieces=np.array(pieces, float).T.copy(),
        joints=joints,
        origin=origin,
        running_area=np.cumsum([0, *map(_area, inner)]),
        running_moment=np.cumsum([0, *moments]),
    )


def _area(piece: Piece) -> float:
    antiderivative = np.polyint([piece.d, piece.c, piece.m, piece.r])
    at_start, at_stop = np.polyval(antiderivative, [piece.start - piece.x, piece.stop - piece.x])
    return at_stop - at_start
