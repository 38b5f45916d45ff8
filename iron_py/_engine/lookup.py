"""A table of SERA's weights, which makes `sera` on a long target up to twice as fast.

On IRon's grid of cut-offs, a case's weight is a step function of its target. So the target's range
is cut into equal cells, and each cell on which the weight is certainly constant holds it. Cases in
any other cell go to the definition. So no case gets another result than the definition gives.
"""

import math
import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from .._base.blocks import join_blocks
from .._base.types import Floats
from .._relevance.control import PhiControl, curve_of
from .._relevance.hermite import Curve, relevance
from .._scores.score import Staircase

#: A table has up to this many cells. It has at least half as many, as widths are powers of two.
_CELLS = 2**18
#: These cells are set aside for the two tails, and for rounding outward at both ends.
_SPARE_CELLS = 6
#: Building a table costs about as much as it saves on this many rows.
_ROWS_THAT_PAY = 4 * _CELLS
#: Shorter calls gain nothing: a few cases still need the definition, and calling it is the cost.
_SHORT = 4096
_TABLES_KEPT = 8
#: A generous bound on the cubic's rounding error, as a share of the sum of its terms' sizes.
_ROUNDING = 32 * np.finfo(float).eps
#: Further from 0 than this many cells, float64 holds too few values in each for a table.
_FURTHEST_CELL = 2**48


def table_for(
    staircase: Staircase, control: PhiControl, step: float | None, rows: int, column_length: int
) -> Lookup | None:
    """The table for a block of `rows`, or None if it would not pay.

    It pays on one long column, and also on many shorter ones under one control, as in tuning.
    """
    if step is None or min(rows, column_length) < _SHORT:
        return None
    demand = _demand_for(staircase, control, step)
    demand.rows += rows
    if max(demand.rows, column_length) < _ROWS_THAT_PAY:
        return None
    # Without the lock, each thread that arrives while the table is being built would build its own.
    with demand.lock:
        return demand.table


@dataclass
class _Demand:
    """The rows that have been asked for under one control and step, and the table for them."""

    staircase: Staircase
    control: PhiControl
    step: float
    rows: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def table(self) -> Lookup | None:
        return Lookup.build(self.staircase, curve_of(self.control), self.step)


_demand_for = lru_cache(_TABLES_KEPT)(_Demand)


@dataclass(frozen=True)
class Lookup:
    """Cell `i` runs from `i * width` up to the next. The outermost two also hold the tails."""

    staircase: Staircase
    curve: Curve
    step: float
    #: A power of two, so that dividing by it is exact.
    width: float
    first: int
    last: int
    #: Cell `i` is at `i % _CELLS`, with its result, or NaN where the definition must be asked.
    values: Floats

    def __call__(self, y: Floats) -> Floats:
        """The result for each value. A missing one gets any, as callers refuse those later."""
        position = y.clip(self.first * self.width, self.last * self.width)
        position *= 1 / self.width
        cell = np.floor(position, out=position).astype(np.intp)
        # For a power of two, this is a quick `cell % _CELLS`. It leaves no index out of bounds, so
        # NumPy need not check any, and "wrap" is the mode that does not.
        cell &= _CELLS - 1
        result = self.values.take(cell, mode="wrap")
        uncertain = np.flatnonzero(np.isnan(result))
        result[uncertain] = self.staircase(relevance(y[uncertain], self.curve), self.step)
        return result

    @classmethod
    def build(cls, staircase: Staircase, curve: Curve, step: float) -> Lookup | None:
        """The table, or None if the curve is flat, has sloped ends, or is too narrow for cells."""
        sloped = np.flatnonzero(~_is_flat(curve))
        x = curve.pieces[0]
        if not len(sloped) or sloped[0] == 0 or sloped[-1] == len(x) - 1:
            return None
        start = x[sloped[0]]
        stop = x[sloped[-1] + 1]
        width = 2.0 ** math.ceil(math.log2((stop - start) / (_CELLS - _SPARE_CELLS)))
        if max(-start, stop) > _FURTHEST_CELL * width:
            return None
        # The outermost cells lie wholly on the flat ends, clear of the points where those begin.
        first = math.floor(start / width) - 2
        last = math.ceil(stop / width) + 1
        edges = np.arange(first, last + 2) * width

        values = _certain_values(staircase, curve, step, edges)
        values[_cells_at_joints(curve, edges)] = np.nan
        table = np.zeros(_CELLS)
        table[np.arange(first, last + 1) % _CELLS] = values
        return cls(staircase, curve, step, width, first, last, table)


def _is_flat(curve: Curve) -> np.ndarray:
    _, _, m, c, d = curve.pieces
    return (m == 0) & (c == 0) & (d == 0)


def _certain_values(staircase: Staircase, curve: Curve, step: float, edges: Floats) -> Floats:
    """Each cell's result if its least and its greatest relevance agree on one, and else NaN."""
    points = curve.pieces[0, 1:]
    stray = _stray_from_chord(curve, width=edges[1] - edges[0])

    def of_cells(cells: slice) -> Floats:
        ends = edges[cells.start : cells.stop + 1]
        phi = relevance(ends, curve)
        slack = stray[points.searchsorted(ends[1:])]
        least = staircase(np.minimum(phi[1:], phi[:-1]) - slack, step)
        most = staircase(np.maximum(phi[1:], phi[:-1]) + slack, step)
        return np.where(least == most, least, np.nan)

    # A cost of 0 keeps this off the threads, all of which may be waiting for this very table.
    return join_blocks(len(edges) - 1, of_cells, cost=0)


def _stray_from_chord(curve: Curve, width: float) -> Floats:
    """For each piece, how far relevance within a cell can be from the line between its ends."""
    x, r, m, c, d = curve.pieces
    length = np.diff(x, append=x[-1])
    curvature = 2 * abs(c) + 6 * abs(d) * length
    size_of_terms = abs(r) + length * (abs(m) + length * (abs(c) + length * abs(d)))
    stray = curvature * width * width / 8 + _ROUNDING * size_of_terms
    return np.where(_is_flat(curve), 0, stray)


def _cells_at_joints(curve: Curve, edges: Floats) -> np.ndarray:
    """The cells that hold or touch a control point, so that two pieces may meet in them."""
    x, r = curve.pieces[:2]
    is_inside = (edges[0] <= x) & (x <= edges[-1])
    # The curve is flat in the tails, so a point there matters only if relevance jumps at it.
    is_jump = (np.diff(x, append=x[-1]) == 0) & (np.diff(r, append=r[-1]) != 0)
    joints = x[is_inside | is_jump]
    cells = np.r_[edges.searchsorted(joints, "left"), edges.searchsorted(joints, "right")] - 1
    return cells.clip(0, len(edges) - 2)
