"""The levels of a target and the pools of a model's predictions, from which skill is computed.

Exact skill has a level for each distinct target and a pool for each distinct prediction, so its
time grows as the square of the rows. Past `EXACT_ROWS`, neighbouring predictions share a pool, and
a few levels stand for the others. That keeps skill within 0.002 of its exact value. Only the order
of the predictions is ever used, so no increasing transform of them changes the result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import widened
from .._base.blocks import map_threads
from .._base.types import Floats, Numbers
from .._relevance.control import Function
from .._relevance.integral import running_integral
from .._scores.skill import Level, PotentialCrps, constant_crps, potential_crps
from .cases import Cases
from .tallies import sums_from_the_top

#: Up to this many rows, nothing is pooled but ties.
EXACT_ROWS = 1000
#: Past that, the levels are cut into this many strata, with equal parts of a constant's score.
_STRATA = 512
#: A pool spans this much of the log-odds of rank. So it holds at most this share of the cases
#: beyond it, and the most extreme 200 predictions at each end stay apart.
_POOL_WIDTH = 0.005
#: Pools are cut out to these log-odds, which stand for one case in seventy billion.
_OUTERMOST = 25
#: The constants above allow at most about 21,000 pools. So short a number for each case mostly
#: stays in the processor's cache while the cases are put in another order.
_POOL_NUMBER = np.uint16

type Positions = NDArray[np.intp]


class SortedTarget(NamedTuple):
    """What all models of one target share. Vectors of cases are in the order of their targets."""

    #: The row of each case.
    rows: Positions
    #: The cases' own weights, as shares that add up to 1.
    weights: Floats
    #: Their `_rank_grid`. If all cases weigh the same, it holds for them in any order.
    grid: Positions
    levels: list[Level]
    #: The potential CRPS of a constant.
    of_constant: float

    def constant_terms(self) -> Floats:
        """Each case's part of a constant's potential CRPS."""
        one_pool = np.zeros(len(self.rows), _POOL_NUMBER)
        return potential_crps(one_pool, self.weights, self.levels).terms


def crps_of_models(cases: Cases, ph: Function) -> tuple[SortedTarget | None, list[PotentialCrps]]:
    """The sorted target, and each model's potential CRPS.

    There is neither if no relevant value lies between two targets, as a constant is then perfect.
    """
    columns = cases.models.columns
    # Sorting takes most of the time, so the target and the models are sorted side by side.
    rows, *orders = map_threads(np.argsort, [cases.trues, *columns])
    target = _sorted_target(cases, rows, ph)
    if target is None:
        return None, []

    def of_model(model: int) -> PotentialCrps:
        pools = _pools(columns[model], orders[model], target, cases.own)
        # An order takes as much memory as the terms will, so it is let go first.
        orders[model] = None
        return potential_crps(pools[rows], target.weights, target.levels)

    return target, map_threads(of_model, range(len(columns)))


def _sorted_target(cases: Cases, rows: Positions, ph: Function) -> SortedTarget | None:
    """`rows` puts the cases in the order of their targets."""
    weights = np.ones(len(rows)) if cases.own is None else widened(cases.own[rows])
    weights /= weights.sum()
    grid = _rank_grid(weights)

    # There is a level between each sorted case and the next. Between equal ones it has no mass.
    masses = np.diff(running_integral(ph, widened(cases.trues[rows]), exact_at=grid))
    parts = constant_crps(share_above=sums_from_the_top(weights)[1:], masses=masses)
    if not parts.any():
        return None
    if len(rows) <= EXACT_ROWS:
        kept = np.flatnonzero(parts)
        masses = masses[kept]
    else:
        kept, stratum_parts = _strata(parts)
        # A kept level gets the mass at which a constant loses as much on it as on its stratum.
        masses = masses[kept] * (stratum_parts / parts[kept])
    levels = list(map(Level, masses.tolist(), (kept + 1).tolist(), strict=True))
    return SortedTarget(rows, weights, grid, levels, float(parts.sum()))


def _strata(parts: Floats) -> tuple[Positions, Floats]:
    """Cut the levels into runs with about equal sums of `parts`: each run's middle, and its sum.

    A level with a large part, as at the top of a heavy tail, gets a run of its own.
    """
    running = parts.cumsum()
    borders = np.arange(1, _STRATA) / _STRATA * running[-1]
    # The level that a border cuts belongs to the stratum that holds the middle of its part.
    cut = running.searchsorted(borders)
    middles = running[cut] - parts[cut] / 2
    ends = np.where(middles < borders, cut + 1, cut)
    edges = np.unique(np.r_[0, running[ends[ends > 0] - 1], running[-1]])
    kept = running.searchsorted((edges[:-1] + edges[1:]) / 2)
    return kept, np.diff(edges)


def _rank_grid(weights: Floats) -> Positions:
    """Positions among sorted cases of these weights, which lie ever closer towards both ends."""
    if len(weights) <= EXACT_ROWS:
        return np.arange(len(weights))
    weight_so_far = weights.cumsum()
    log_odds = np.arange(-_OUTERMOST, _OUTERMOST, _POOL_WIDTH)
    shares = 1 / (1 + np.exp(-log_odds))
    return np.unique(weight_so_far[:-1].searchsorted(shares * weight_so_far[-1]))


def _pools(preds: Numbers, order: Positions, target: SortedTarget, own: Numbers | None) -> Numbers:
    """The number of each row's pool, from 0 for the lowest. `order` sorts the predictions."""
    grid = target.grid if own is None else _rank_grid(widened(own[order]))
    # Pools also begin where levels do, so that a perfect order scores exactly 1.
    wanted = np.r_[0, grid, [level.first_above for level in target.levels]]
    values = np.unique(preds[order[wanted]])
    first = preds.searchsorted(values, "left", sorter=order)
    past_last = preds.searchsorted(values, "right", sorter=order)
    # Tied predictions are never parted. They get a pool to themselves, as they may be very many.
    is_tie = past_last - first > 1
    edges = np.unique(np.r_[first, past_last[is_tie], len(preds)])
    sizes = np.diff(edges)
    pools = np.empty(len(preds), _POOL_NUMBER)
    pools[order] = np.arange(len(sizes), dtype=_POOL_NUMBER).repeat(sizes)
    return pools
