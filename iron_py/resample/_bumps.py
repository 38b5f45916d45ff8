"""Splitting the sorted target into bumps, whose cases are all rare or all normal."""

from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._base.options import number
from .._base.types import Floats, Numbers
from .._relevance.control import Function
from .._relevance.phi import phi
from .._robust.order import argsort_with_ties

#: Positions of rows, which count from 0.
type Rows = NDArray[np.intp]


# Stored resamplers name this class and this module, so neither can be renamed.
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


class FoundBump(NamedTuple):
    """A bump as it is in the input, before a resampler has said what becomes of it."""

    low: float
    high: float
    rare: bool
    #: The relevance of its cases, in ascending order of the target.
    relevance: Floats

    @property
    def size(self) -> int:
        return len(self.relevance)

    def rows(self, y: Numbers) -> Rows:
        """The bump's rows, in ascending order of the target, and the earlier of equals first."""
        y = y.astype(np.float64, copy=False)
        rows = np.flatnonzero((self.low <= y) & (y <= self.high))
        order = argsort_with_ties(y[rows], ties=np.arange(len(rows)))
        return rows[order]

    def resized(self, after: int) -> Bump:
        return Bump(low=self.low, high=self.high, rare=self.rare, before=self.size, after=after)


def find_bumps(y: Numbers, ph: Function, thr_rel: float) -> list[FoundBump]:
    """The bumps in ascending order of the target. There must be a rare one and a normal one."""
    # Sorting values is far quicker than sorting rows, which only bumps that change need.
    ascending = np.sort(y)
    relevance = phi(ascending, ph)
    is_rare = relevance >= number(thr_rel, "thr_rel", 0, 1)
    if is_rare.all():
        refuse_missing_kind("normal", relevance)
    if not is_rare.any():
        refuse_missing_kind("rare", relevance)

    changes_of_kind = np.flatnonzero(is_rare[1:] != is_rare[:-1]) + 1
    edges = [0, *changes_of_kind.tolist(), len(y)]
    bumps = []
    for start, stop in pairwise(edges):
        bump = FoundBump(
            low=float(ascending[start]),
            high=float(ascending[stop - 1]),
            rare=bool(is_rare[start]),
            relevance=relevance[start:stop],
        )
        bumps.append(bump)
    return bumps


def refuse_missing_kind(kind: str, relevance: Floats) -> NoReturn:
    """Refuse a target that has no "rare" or no "normal" bump."""
    raise ValueError(
        f"y has no {kind} bump, as its relevance runs from "
        f"{relevance.min():.3g} to {relevance.max():.3g}. Move thr_rel, or pass another rel, "
        "such as phi_control(y, coef=1) or your own points."
    )
