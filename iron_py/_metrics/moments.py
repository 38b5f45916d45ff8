"""The formulas of the standard metrics, for all cases or for each group."""

import math

import numpy as np

from .._base.groups import Groups
from .._base.types import Array, Floats
from . import definition
from .passes import TINY


def mean_absolute_error(y: Floats, p: Floats, groups: Groups) -> Array:
    return groups.mean(lambda block: np.abs(p[block] - y[block]))


def mean_squared_error(y: Floats, p: Floats, groups: Groups) -> Array:
    return groups.mean(lambda block: definition.squared_errors(y[block], p[block]))


def mean_squared_deviation(x: Floats, groups: Groups) -> Array:
    deviations = groups.centred(x)
    return groups.mean(lambda block: deviations(block) ** 2)


def correlation(y: Floats, p: Floats, groups: Groups) -> Array:
    centred_y, centred_p = groups.centred(y), groups.centred(p)

    def visit(block: slice) -> Floats:
        u, v = centred_y(block), centred_p(block)
        return np.array([groups.add(product, block) for product in (u * v, u * u, v * v)])

    uv, uu, vv = groups.over_blocks(visit)
    varied = (uu > TINY) & (uu < np.inf) & (vv > TINY) & (vv < np.inf)
    return (uv / (np.sqrt(np.where(varied, uu, np.nan)) * np.sqrt(vv))).clip(-1, 1)


def squared_mean_error(y: Floats, p: Floats, groups: Groups) -> Array:
    """Errors cancel, and R adds them in extended precision.

    To keep up, each is split into a coarse part, on a grid where sums are exact, and the rest.
    """

    def visit(block: slice) -> Floats:
        errors = p[block] - y[block]
        big = 4 * np.abs(errors).sum()
        coarse = (errors + big) - big if math.isfinite(big) else np.zeros(len(errors))
        return np.array([groups.add(coarse, block), groups.add(errors - coarse, block)])

    with np.errstate(over="ignore"):
        return (groups.over_blocks(visit).sum(axis=0) / groups.size) ** 2


def standard_metrics(y: Floats, p: Floats, groups: Groups) -> dict[str, Array]:
    """All of them, under IRon's names and in its order."""
    squared = mean_squared_error(y, p, groups)
    return {
        "mae": mean_absolute_error(y, p, groups),
        "mse": squared,
        "rmse": np.sqrt(squared),
        "corr": correlation(y, p, groups),
        "bias": squared_mean_error(y, p, groups),
        "variance": mean_squared_deviation(p, groups),
    }
