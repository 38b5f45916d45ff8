"""The levels of a target and the pools of a model's predictions, from which skill is computed.

Exact skill has a level for each distinct target and a pool for each distinct prediction, so its
time grows as the square of the rows. Past `EXACT_ROWS`, neighbouring predictions share a pool, and
a few levels stand for the others. That keeps skill within 0.002 of its exact value. Only the order
of the predictions is ever used, so no increasing transform of them changes the result.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import widened
from .._base.types import Floats, Numbers
from .._relevance.control import Function
from .._relevance.integral import running_integral
from .._scores.skill import Level, PotentialCrps, constant_crps, potential_crps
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

Positions: TypeAlias = NDArray[np.intp]


class SortedTarget(NamedTuple):
    """What all models of one target share. Vectors of cases are in the order of their targets."""

    #: The row of each case.
    rows: Positions
    #: The cases' own weights, as shares that add up to 1.
    weights: Floats
    levels: list[Level]
    #: The potential CRPS of a constant.
    of_constant: float

    def crps(self, preds: Numbers) -> PotentialCrps:
        """One model's potential CRPS. `preds` is in the order of the rows."""
        return potential_crps(_pools(preds[self.rows], self), self.weights, self.levels)

    def constant_terms(self) -> Floats:
        """Each case's part of a constant's potential CRPS."""
        one_pool = np.zeros(len(self.rows), np.intp)
        return potential_crps(one_pool, self.weights, self.levels).terms


def sorted_target(trues: Numbers, ph: Function, own: Numbers | None) -> SortedTarget | None:
    """The result is None if no relevant value lies between two targets: a constant is perfect."""
    rows = trues.argsort()
    weights = np.ones(len(rows)) if own is None else widened(own[rows])
    weights /= weights.sum()
    share_so_far = weights.cumsum()

    # There is a level between each sorted case and the next. Between equal ones it has no mass.
    integral = running_integral(ph, widened(trues[rows]), exact_at=_rank_grid(share_so_far))
    masses = np.diff(integral)
    share_above = sums_from_the_top(weights)[1:]
    parts = constant_crps(share_above, masses)
    if not parts.any():
        return None
    if len(rows) <= EXACT_ROWS:
        kept = np.flatnonzero(parts)
        masses = masses[kept]
    else:
        kept, stratum_parts = _strata(parts)
        # A kept level gets the mass at which a constant loses as much on it as on its stratum.
        masses = masses[kept] * (stratum_parts / parts[kept])
    levels = list(map(Level, masses.tolist(), (kept + 1).tolist()))
    return SortedTarget(rows, weights, levels, float(parts.sum()))


def _strata(parts: Floats) -> tuple[Positions, Floats]:
    """Cut the levels into runs with about equal sums of `parts`: each run's middle, and its sum.

    A level with a large part, as at the top of a heavy tail, gets a run of its own.
    """
    running = parts.cumsum()
    # A level belongs to the stratum that holds the middle of its part.
    middles = running - parts / 2
    ends = middles.searchsorted(np.arange(1, _STRATA) / _STRATA * running[-1])
    edges = np.unique(np.r_[0, running[ends[ends > 0] - 1], running[-1]])
    kept = running.searchsorted((edges[:-1] + edges[1:]) / 2)
    return kept, np.diff(edges)


def _rank_grid(share_so_far: Floats) -> Positions:
    """Positions among sorted cases, which lie ever closer together towards both ends."""
    if len(share_so_far) <= EXACT_ROWS:
        return np.arange(len(share_so_far))
    log_odds = np.arange(-_OUTERMOST, _OUTERMOST, _POOL_WIDTH)
    shares = 1 / (1 + np.exp(-log_odds))
    return np.unique(share_so_far[:-1].searchsorted(shares))


def _pools(preds: Numbers, target: SortedTarget) -> Positions:
    """The number of each prediction's pool, from 0 for the lowest."""
    order = preds.argsort()
    grid = _rank_grid(target.weights[order].cumsum())
    # Pools also begin where levels do, so that a perfect order scores exactly 1.
    wanted = np.r_[0, grid, [level.first_above for level in target.levels]]
    values = np.unique(preds[order[wanted]])
    first = preds.searchsorted(values, "left", sorter=order)
    past_last = preds.searchsorted(values, "right", sorter=order)
    # Tied predictions are never parted. They get a pool to themselves, as they may be very many.
    is_tie = past_last - first > 1
    edges = np.unique(np.r_[first, past_last[is_tie], len(preds)])
    pools = np.empty(len(preds), np.intp)
    pools[order] = np.arange(len(edges) - 1).repeat(np.diff(edges))
    return pools
