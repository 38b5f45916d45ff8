r"""Skill: the relevance-weighted potential CRPS, as a share of a constant's.

The potential CRPS (Gneiting et al., arXiv:2506.03744) scores the best forecast distribution that
can be read off the order of the predictions. Biegert, Allen, Alber and Lerch (arXiv:2606.21170)
weigh it by a function of the target, which here is relevance.

For each level $t$ of the target, $F_t$ is the isotonic regression of the event $y > t$ on the
prediction. Then

$$\mathrm{PC} = \frac1n \sum_i \int \phi(t)\,(F_t(\hat y_i) - [y_i > t])^2\,dt, \qquad
\mathrm{skill} = 1 - \frac{\mathrm{PC}}{\mathrm{PC\ of\ a\ constant}}.$$

Between two neighbouring targets only $\phi$ changes, so the integral is a sum over levels, and a
level's mass is the integral of $\phi$ up to the next target. `_engine/pools.py` finds the levels,
and the pools of tied predictions.
"""

from typing import NamedTuple

import numpy as np

from .._base.types import Floats, Numbers

#: A generous bound on the rounding of a sum over many cases, as a share of it.
_ROUNDING = 1e-9


class Level(NamedTuple):
    """A level of the target, for cases that are sorted by their targets."""

    #: The integral of relevance that this level stands for.
    mass: float
    #: The position of the first case that lies above it.
    first_above: int


class PotentialCrps(NamedTuple):
    #: Each case's part of PC.
    terms: Floats
    #: About how much lower PC is than on endless cases, since $F_t$ is fitted on these very ones.
    optimism: float


def potential_crps(pools: Numbers, weights: Floats, levels: list[Level]) -> PotentialCrps:
    r"""Each case's weight times $\int \phi(t)\,(F_t(\hat y) - [y > t])^2\,dt$.

    The cases are sorted by target, and their `weights` add up to 1.
    `pools` numbers their predictions from the lowest up, and gives tied ones the same number. So
    $F_t$ is a vector with an entry for each pool.
    """
    from scipy.optimize import isotonic_regression  # Importing it takes a quarter of a second.

    pool_weights = np.bincount(pools, weights)
    weight_above = np.zeros(len(pool_weights))
    # These add up, over the levels so far, what a case in each pool loses if it lies above all of
    # them, and how much more it loses if it lies above none.
    loss_if_above = np.zeros(len(pool_weights))
    more_if_not = np.zeros(len(pool_weights))
    fitted_variance = 0.0

    terms = np.empty(len(pools))
    stop = len(pools)
    for level in reversed(levels):
        # These cases lie above this level and all lower ones, and above none of the levels so far.
        passed = slice(level.first_above, stop)
        terms[passed] = more_if_not[pools[passed]]
        weight_above += np.bincount(pools[passed], weights[passed], len(pool_weights))
        fit = isotonic_regression(weight_above / pool_weights, weights=pool_weights)
        chance = fit.x
        loss_if_above += level.mass * (chance - 1) ** 2
        more_if_not += level.mass * (2 * chance - 1)
        # Each step of the fit is a fitted mean, which takes up about one case's variance.
        steps = chance[fit.blocks[:-1]]
        fitted_variance += level.mass * (steps @ (1 - steps))
        stop = level.first_above
    terms[:stop] = more_if_not[pools[:stop]]
    terms += loss_if_above[pools]
    terms *= weights
    return PotentialCrps(terms, optimism=fitted_variance * np.square(weights).sum())


def constant_crps(share_above: Floats, masses: Floats) -> Floats:
    """Each level's part of a constant's PC. A constant's $F_t$ is the share of all cases above."""
    return masses * share_above * (1 - share_above)


def skill(crps: float, of_constant: float) -> float:
    share = 1 - float(crps) / of_constant
    # A constant is one of the isotonic fits, so only rounding keeps its skill from being 0.
    return 0.0 if share < _ROUNDING else min(share, 1.0)
