"""Bumps, and how many rows each is to have. The arithmetic is in UBL's order, to get its sizes."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._base.input import as_vector
from .._base.options import choice, number
from .._base.types import Data, Floats
from .._robust.order import argsort_with_ties

Rows: TypeAlias = NDArray[np.intp]
#: A rule, or the factors by which bumps change, in ascending order of the target.
CPerc: TypeAlias = Literal["balance", "extreme"] | float | Sequence[float]
_RULES = ("balance", "extreme")


class Bump(NamedTuple):
    """A run of the sorted target on which cases are all rare or all normal.

    Attributes
    ----------
    low, high
        Its least and greatest target.
    rare
        Whether its relevance reaches the threshold.
    before, after
        Its number of rows. A noisy row counts for the bump of its seed.
    """

    low: float
    high: float
    rare: bool
    before: int
    after: int


def rows_of(y: Floats, bump: Bump) -> Rows:
    """A bump's rows, in ascending order of the target."""
    rows = np.flatnonzero((bump.low <= y) & (y <= bump.high))
    return rows[argsort_with_ties(y[rows], ties=np.arange(len(rows)))]


def ratios_of_all(c_perc: CPerc, sizes: list[int], digits: int) -> list[float]:
    """The ratio of each bump, for the methods that both shrink and grow."""
    if not isinstance(c_perc, str):
        return _given(c_perc, sizes, "bump", low=0)
    share = round(sum(sizes) / len(sizes))
    if choice(c_perc, "c_perc", _RULES) == "balance":
        return [share / n for n in sizes]
    inverse = [share * share / n for n in sizes]
    scale = len(sizes) * share / math.fsum(inverse)
    exact = [_round(wanted * scale, 2) / n for wanted, n in zip(inverse, sizes, strict=True)]
    # A ratio that rounds to 0 is left unrounded, because UBL would delete that whole bump.
    return [_round(ratio, digits) or ratio for ratio in exact]


def ratios_of_one_kind(
    c_perc: CPerc, sizes: list[int], rare: list[bool], of_rare: bool
) -> list[float | None]:
    """The ratio of each rare or each normal bump, and None for the others."""
    own = [n for n, kind in zip(sizes, rare, strict=True) if kind == of_rare]
    others, rest = len(sizes) - len(own), sum(sizes) - sum(own)
    if not isinstance(c_perc, str):
        given = as_vector(c_perc, "c_perc").tolist()
        given *= len(own) if len(given) == 1 else 1
        if of_rare:
            ratios = _given(given, own, "rare bump", low=1)
        else:
            ratios = _given(given, own, "normal bump", low=0, high=1)
    elif choice(c_perc, "c_perc", _RULES) == "balance":
        ratios = [_round(rest / len(own) / n, 5) for n in own]
    else:
        ratios = [_round((rest / others) ** 2 / n / n, 5) for n in own]
    return [ratios.pop(0) if kind == of_rare else None for kind in rare]


def new_rows(ratio: float, size: int) -> int:
    """Each row seeds the same whole number of new ones, and some rows seed one more."""
    whole = int(ratio - 1)
    return size * whole + int(size * (ratio - 1 - whole))


def _given(
    c_perc: Data, sizes: list[int], kind: str, low: float, high: float = math.inf
) -> list[float]:
    ratios = as_vector(c_perc, "c_perc").tolist()
    if len(ratios) != len(sizes):
        raise ValueError(
            f"c_perc needs a number for each {kind}, in ascending order of y. It has "
            f"{len(ratios)}, and y has {len(sizes)}, of {sizes} rows. Mend it, or pass 'balance'."
        )
    return [number(ratio, "Each number in c_perc", low, high) for ratio in ratios]


def _round(x: float, digits: int) -> float:
    """R's rounding: the nearer neighbour as float64 measures it, and on a tie the even one."""
    scale = 10**digits
    neighbours = math.floor(x * scale), math.ceil(x * scale)
    return min(neighbours, key=lambda k: (abs(k / scale - x), k % 2)) / scale
