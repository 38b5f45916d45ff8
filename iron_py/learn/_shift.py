"""How far to move each prediction, and how much of that move held-out cases and a bound allow."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats
from .._relevance.control import Function
from .._scores.score import share

Rows = NDArray[np.integer]
#: The positions of the rows to learn from, and of those to try the result on.
Fold = tuple[Rows, Rows]

#: The shift is estimated at this many quantiles of the predictions.
_KNOTS = 40
#: Each estimate uses this share of the cases, but at least `_LEAST` and at most `_MOST`.
_SHARE, _LEAST, _MOST = 0.4, 100, 20_000
#: This many residuals at each end are clipped to the next one, so that no one case sets the shift.
_PULLED_IN = 2
#: Fewer cases than this cannot support a shift.
_FEWEST = 10
#: In time order, the shift must also hold on these last shares of the cases. Early folds come from
#: undertrained learners, which agree on a shift that the final learner does not need.
_LATEST = (0.5, 0.25)
#: The search for the blend that reaches the bound halves its range this many times.
_HALVINGS = 6
#: The bound is set by a centring that has seen its cases, so a fair one may pass it by this factor.
_SLACK = 1.02


@dataclass(frozen=True)
class Cases:
    """Predictions for rows that the learner has not seen. Cases of one unit are not independent."""

    trues: Floats
    preds: Floats
    weights: Floats
    units: Rows

    def __getitem__(self, at: Rows) -> "Cases":
        return Cases(self.trues[at], self.preds[at], self.weights[at], self.units[at])


def bounded_shifts(
    cases: Cases, weigh: Function, rise: float | None, *, trials: list[Fold], in_order: bool
) -> tuple[Floats, Floats, bool]:
    """Knots and shifts under `weigh`, blended with as little uniform weight as `rise` allows.

    The flag says whether they keep the bound, which a learner's own lean may already break.
    """
    usual = np.average(weigh(cases.trues), weights=cases.weights) or 1

    def supported(blend: float) -> tuple[Floats, Floats]:
        def blended(y: Floats) -> Floats:
            return (1 - blend) * weigh(y) + blend * usual

        knots, shifts = best_shifts(cases, blended)
        return knots, shifts * support(cases, blended, trials=trials, in_order=in_order)

    def errors(knots: Floats, shifts: Floats) -> Floats:
        moved = cases.preds + np.interp(cases.preds, knots, shifts)
        squares = cases.weights * (cases.trues - moved) ** 2
        return np.array([squares[-n:].sum() for n in _stretches(len(squares), in_order)])

    if rise is None:
        return *supported(0), True
    # A learner may lean already, so its own MSE counts only if centring it does no better.
    # Centring does worse on the latest cases when it corrects a bias that has since ended.
    knots, centring = best_shifts(cases, np.ones_like)
    centred = errors(knots, centring)
    unshifted = errors(knots, np.zeros_like(centring))
    bound = (1 + rise) * np.minimum(centred, unshifted)
    best, low, high = supported(1), 0.0, 1.0
    for _ in range(_HALVINGS if rise else 0):
        blend = (low + high) / 2
        if (errors(*(tried := supported(blend))) <= bound).all():
            best, high = tried, blend
        else:
            low = blend
    return *best, bool((errors(*best) <= _SLACK * bound).all())


def _stretches(count: int, in_order: bool) -> list[int]:
    """How many of the last cases a claim must hold on: all, and in time order the latest too."""
    return [math.ceil(part * count) for part in ((1, *_LATEST) if in_order else (1,))]


def best_shifts(cases: Cases, weigh: Function) -> tuple[Floats, Floats]:
    """Knots along the predictions, and the move from each that is best under `weigh`."""
    y, preds = cases.trues, cases.preds
    knots = np.unique(np.quantile(preds, np.linspace(0, 1, _KNOTS)))
    residuals, end = y - preds, min(_PULLED_IN, (len(y) - 1) // 2)
    pulled = y + (residuals.clip(*np.sort(residuals)[[end, -1 - end]]) - residuals)
    # The cases are thinned evenly along the predictions, to bound the work.
    used = preds.argsort()[:: math.ceil(len(y) * _SHARE / _MOST)]
    # In this order, a case predicted at a knot keeps its value, and so its side of any jump.
    values = (knots[:, None] - preds[used] + pulled[used]).clip(y.min(), y.max())
    weights = _kernel(knots, preds[used]) * cases.weights[used] * weigh(values)
    shifts = share((weights * (values - knots[:, None])).sum(axis=1), weights.sum(axis=1))
    # Nothing is known beyond the predictions seen, so the shift fades to 0 there. Fading over its
    # own length is the quickest way that never reverses the order of two predictions.
    below, above = knots[0] - abs(shifts[0]), knots[-1] + abs(shifts[-1])
    return np.r_[below, knots, above], np.r_[0, shifts, 0]


def _kernel(knots: Floats, preds: Floats) -> Floats:
    """Tricube weights on the predictions nearest to each knot."""
    count = min(len(preds), max(_LEAST, int(_SHARE * len(preds))))
    distances = np.abs(knots[:, None] - preds)
    reach = np.partition(distances, count - 1)[:, [count - 1]]
    # The kernel ends a little past the last neighbour, so that all cases tied with it count.
    width = np.where(reach, 1.001 * reach, np.inf)
    return (1 - (distances / width) ** 3) ** 3 * (distances <= reach)


def support(cases: Cases, weigh: Function, *, trials: list[Fold], in_order: bool) -> float:
    """The share of the shift, from 0 to 1, that pays on cases which had no part in setting it.

    `in_order` says that the trials run forward in time.
    """
    trials = [(setting, held) for setting, held in trials if len(setting) and len(held)]
    if not trials or len(cases.trues) < _FEWEST:
        return 0.0
    tried = np.concatenate([held for _, held in trials])
    moves = np.concatenate(
        [np.interp(cases.preds[held], *best_shifts(cases[at], weigh)) for at, held in trials]
    )
    counts = _stretches(len(tried), in_order)
    return min(_safe_multiple(cases[tried[-n:]], moves[-n:], weigh) for n in counts)


def _safe_multiple(cases: Cases, moves: Floats, weigh: Function) -> float:
    """The multiple of `moves` with the least weighted squared error, less its standard error."""
    weights = cases.weights * weigh(cases.trues)
    gains, costs = weights * moves * (cases.trues - cases.preds), weights * moves**2
    if not costs.any():
        return 0.0
    best = gains.sum() / costs.sum()
    error = np.linalg.norm(np.bincount(cases.units, (gains - best * costs) / costs.sum()))
    return float(np.clip(best - error, 0, 1))
