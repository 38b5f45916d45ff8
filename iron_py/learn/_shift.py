"""How far to move each prediction, and how much of that move held-out cases support."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._base.types import Floats
from .._relevance.control import Function
from .._scores.score import share
from ._held_out import HeldOut
from ._trials import Trials

#: The shift is estimated at this many quantiles of the predictions.
_KNOTS = 40
#: The estimate at a knot uses this share of the cases, those with the nearest predictions.
_NEIGHBOUR_SHARE = 0.4
#: It uses at least this many, if there are as many.
_FEWEST_NEIGHBOURS = 100
#: Where it would use more than this many, the cases are thinned first.
_MOST_NEIGHBOURS = 20_000
#: The kernel ends this factor past the last neighbour, so that all cases tied with it count.
_KERNEL_MARGIN = 1.001
#: This many residuals at each end are clipped to the next one, so that no one case sets the shift.
_PULLED_IN = 2
#: Fewer cases than this cannot support a shift.
_FEWEST_CASES = 10


@dataclass(frozen=True)
class Shift:
    """A prediction at one of the `knots` changes by that knot's entry in `moves`."""

    knots: Floats
    moves: Floats

    def with_fading_ends(self) -> tuple[Floats, Floats]:
        """The knots and the moves, with one more at each end, where the move has faded to 0."""
        # Nothing is known beyond the predictions seen. Fading over the move's own length is the
        # quickest way that never reverses the order of two predictions.
        below = self.knots[0] - abs(self.moves[0])
        above = self.knots[-1] + abs(self.moves[-1])
        knots = np.r_[below, self.knots, above]
        moves = np.r_[0, self.moves, 0]
        return knots, moves

    def at(self, preds: Floats) -> Floats:
        """The move of each prediction, interpolated between the knots."""
        knots, moves = self.with_fading_ends()
        return np.interp(preds, knots, moves)

    def applied(self, cases: HeldOut) -> HeldOut:
        """The cases with their predictions moved."""
        return cases.predicting(cases.preds + self.at(cases.preds))

    def extended_to(self, preds: Floats, trues: Floats) -> Shift:
        """This shift, continued to any of `preds` that lie beyond its knots.

        The shifted values go on at their average slope, and do not leave the range of `trues`.
        """
        first = min(preds.min(), self.knots[0])
        last = max(preds.max(), self.knots[-1])
        knots = np.union1d(self.knots, [first, last])

        shifted = self.knots + self.moves
        distances_beyond = knots - knots.clip(self.knots[0], self.knots[-1])
        extended = np.interp(knots, self.knots, shifted) + self._average_slope() * distances_beyond

        lowest = min(trues.min(), shifted.min())
        highest = max(trues.max(), shifted.max())
        return Shift(knots, extended.clip(lowest, highest) - knots)

    def _average_slope(self) -> float:
        """How fast the shifted value rises from the first knot to the last, or 0 if it falls."""
        if len(self.knots) == 1:
            return 1.0
        shifted = self.knots + self.moves
        slope = (shifted[-1] - shifted[0]) / (self.knots[-1] - self.knots[0])
        return max(0.0, slope)


def supported_shift(cases: HeldOut, weigh: Function, trials: Trials) -> Shift:
    """The best shift under `weigh`, scaled down to the share of it that pays in the trials."""
    shift = best_shift(cases, weigh)
    supported = supported_share(cases, weigh, trials)
    return Shift(shift.knots, shift.moves * supported)


def best_shift(cases: HeldOut, weigh: Function) -> Shift:
    """The move from each knot with the least squared error, if a target y counts `weigh(y)`.

    That move ends at the weighted mean of the targets which could follow a prediction at the knot.
    """
    quantiles = np.quantile(cases.preds, np.linspace(0, 1, _KNOTS))
    knots = np.unique(quantiles)

    # The cases are thinned evenly along the predictions, to bound the work.
    stride = math.ceil(len(cases) * _NEIGHBOUR_SHARE / _MOST_NEIGHBOURS)
    used = cases.preds.argsort()[::stride]
    preds = cases.preds[used]
    trues = _without_wild_residuals(cases)[used]

    # Each row holds the targets that could follow one knot: the knot plus each case's residual.
    # Summed in this order, a case predicted at the knot keeps its exact target, and so its side
    # of any jump in relevance.
    outcomes = knots[:, None] - preds + trues
    outcomes = outcomes.clip(cases.trues.min(), cases.trues.max())
    weights = _nearness(knots, preds) * cases.weights[used] * weigh(outcomes)
    weighted_moves = weights * (outcomes - knots[:, None])
    # At a knot where no outcome has any weight, `share` gives a move of 0.
    moves = share(weighted_moves.sum(axis=1), weights.sum(axis=1))
    return Shift(knots, moves)


def _without_wild_residuals(cases: HeldOut) -> Floats:
    """The targets, with those furthest from their predictions pulled in."""
    residuals = cases.residuals
    count = min(_PULLED_IN, (len(cases) - 1) // 2)
    ordered = np.sort(residuals)
    clipped = residuals.clip(ordered[count], ordered[-1 - count])
    return cases.trues + (clipped - residuals)


def _nearness(knots: Floats, preds: Floats) -> Floats:
    """Tricube weights on the predictions nearest to each knot, with a row for each knot."""
    wanted = max(_FEWEST_NEIGHBOURS, int(_NEIGHBOUR_SHARE * len(preds)))
    last_neighbour = min(wanted, len(preds)) - 1
    distances = np.abs(knots[:, None] - preds)
    # A knot's reach is its distance from the furthest of its neighbours.
    reach = np.partition(distances, last_neighbour)[:, [last_neighbour]]
    # Where every neighbour lies on the knot itself, they all count alike.
    width = np.where(reach > 0, _KERNEL_MARGIN * reach, np.inf)
    tricube = (1 - (distances / width) ** 3) ** 3
    return np.where(distances <= reach, tricube, 0)


def supported_share(cases: HeldOut, weigh: Function, trials: Trials) -> float:
    """The share of the shift, from 0 to 1, that pays on cases which had no part in setting it.

    It is the best multiple of the shift on those cases, less one standard error.
    """
    if not trials.folds or len(cases) < _FEWEST_CASES:
        return 0.0

    moves_by_fold = []
    for fold in trials.folds:
        shift = best_shift(cases[fold.train], weigh)
        moves_by_fold.append(shift.at(cases.preds[fold.test]))
    moves = np.concatenate(moves_by_fold)

    # The moves are judged by the same weighted error that they were chosen to lower.
    positions = np.concatenate([fold.test for fold in trials.folds])
    tried = cases[positions]
    tried = replace(tried, weights=tried.weights * weigh(tried.trues))

    sure_multiples = []
    for stretch in trials.stretches(len(tried)):
        multiple = tried[stretch].best_multiple(moves[stretch])
        sure_multiples.append(multiple.value - multiple.error)
    return float(np.clip(min(sure_multiples), 0, 1))
