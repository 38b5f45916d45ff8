r"""The definitions of SER and SERA (Ribeiro and Moniz, 2020), for any array library.

Every score in the package is computed by these functions. Their arguments are vectors with an
entry for each case, and `relevance` holds $\phi(y_i)$, as `_relevance/hermite.py` defines it.
"""

import math

from .._base.arrays import clipped, namespace
from .._base.types import Array


def squared_errors(trues: Array, preds: Array) -> Array:
    r"""$(\hat y_i - y_i)^2$."""
    return (preds - trues) ** 2


def ser(squares: Array, relevance: Array, t: float) -> Array:
    r"""The squared error of the cases whose relevance reaches the cut-off $t$.

    $$\mathrm{SER}_t = \sum_i [\phi(y_i) \ge t] \, (\hat y_i - y_i)^2$$
    """
    xp = namespace(squares)
    return xp.sum(xp.astype(relevance >= t, squares.dtype) * squares)


def sera(squares: Array, weights: Array) -> Array:
    r"""The area under SER. Each case adds its error at every cut-off that it reaches, so

    $$\mathrm{SERA} = \int_0^1 \mathrm{SER}_t \, dt = \sum_i w_i \, (\hat y_i - y_i)^2.$$
    """
    return namespace(squares).sum(weights * squares)


def weight(relevance: Array, step: float | None) -> Array:
    r"""A case's weight $w$ in SERA: the length of the range of cut-offs at which it counts.

    In the exact integral (`step=None`), that is $\phi(y)$. IRon integrates by the trapezoid rule.
    """
    if step is None:
        return clipped(relevance, 0.0, 1.0)
    return trapezoid_weight(highest_cutoff(relevance, step), step)


def trapezoid_weight(highest: Array, step: float) -> Array:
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
