"""SER and SERA (Ribeiro and Moniz, 2020), and the scores that follow from SERA's weights."""

import math

import numpy as np

from .._base.arrays import clipped, namespace
from .._base.types import Array
from .score import (
    Case,
    Comoment,
    Cumulative,
    OfRelevance,
    Score,
    Sum,
    absolute_error,
    mean,
    reaches,
    share,
    squared_error,
    target,
    total,
)


def ser(t: float) -> Score:
    r"""The squared error of the cases whose relevance reaches the cut-off $t$.

    $$\mathrm{SER}_t = \sum_i [\phi(y_i) \ge t] \, (\hat y_i - y_i)^2$$
    """
    return total(squared_error, weight=OfRelevance(reaches, t))


def sera(step: float | None) -> Score:
    r"""The area under SER. Each case adds its error at every cut-off that it reaches, so

    $$\mathrm{SERA} = \int_0^1 \mathrm{SER}_t \, dt = \sum_i w_i \, (\hat y_i - y_i)^2.$$
    """
    area = total(squared_error, weight=OfRelevance(weight, step))
    if step is None:
        return area._replace(totals=(*area.totals, Sum((squared_error,))), rule=_limit_of_grids)
    return area


def sera_and_curve(step: float) -> dict[str, Score]:
    """SERA, and SER at each of IRon's cut-offs. Both follow from each case's highest cut-off."""
    level = OfRelevance(highest_cutoff, step)
    return {
        "sera": total(squared_error, weight=lambda case: trapezoids(case[level], step)),
        "curve": Score((Cumulative(squared_error, level, length=last_cutoff(step) + 1),)),
    }


def _limit_of_grids(area: Array, squares: Array) -> Array:
    """An infinite error makes SERA infinite on every grid, even at relevance 0."""
    return np.where(squares < np.inf, area, np.inf)


def weight(relevance: Array, step: float | None) -> Array:
    r"""A case's weight $w$ in SERA: the length of the range of cut-offs at which it counts.

    In the exact integral (`step=None`), that is $\phi(y)$. IRon integrates by the trapezoid rule.
    """
    if step is None:
        return clipped(relevance, 0.0, 1.0)
    return trapezoids(highest_cutoff(relevance, step), step)


def trapezoids(highest: Array, step: float) -> Array:
    r"""A case that reaches cut-off $j$ fills $j$ trapezoids, and half of the next if there is one.

    $$w = \mathrm{step} \cdot \min(j + \tfrac12,\ K)$$
    """
    return step * clipped(highest + 0.5, 0.0, float(last_cutoff(step)))


def cutoff(k: Array, step: float) -> Array:
    r"""IRon's cut-offs, $t_k = \min(k \cdot \mathrm{step},\ 1)$ for $k = 0, \dots, K$."""
    return clipped(k * step, -math.inf, 1.0)


def last_cutoff(step: float) -> int:
    r"""$K = \lfloor 1 / \mathrm{step} + 10^{-10} \rfloor$, as R's `seq` counts."""
    return int(1 / step + 1e-10)


def highest_cutoff(relevance: Array, step: float) -> Array:
    r"""The largest $j$ with $t_j \le \phi(y)$, on a grid that goes on past both ends."""
    xp = namespace(relevance)
    # This product rounds, so it only finds the nearest cut-off. Comparing with that one is exact.
    nearest = xp.round(relevance * (1 / step))
    return nearest - xp.astype(cutoff(nearest, step) > relevance, relevance.dtype)


def columns(step: float | None) -> dict[str, Score]:
    w = OfRelevance(weight, step)
    area = Sum((w, squared_error))
    weights = Sum((w,))

    def irrelevant(case: Case) -> Array:
        return case.true.phi < (step or 0)

    return {
        "sera": sera(step),
        # The best constant is the weighted mean, so its SERA is the weighted sum of squares.
        "sera_r2": Score(
            (area, Comoment(target, target, weights=(w,))),
            lambda area, constant: 1 - area / np.where(constant, constant, np.nan),
        ),
        "weighted_rmse": Score((area, weights), lambda area, weights: np.sqrt(area / weights)),
        "weighted_mae": mean(absolute_error, weight=w),
        "zero_share": Score((Sum((irrelevant, w, squared_error)), area), share),
        "exact_sera": sera(None),
    }
