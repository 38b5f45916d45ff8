"""A table of the definition's results, which spares most cases of a long target the formula.

On IRon's grid, a case's weight is a step function of its target. So the target's range is cut
into equal cells, and each cell on which that function is certainly constant holds its value.
Cases in any other cell go to the definition. No case gets another result than it gives.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from .._base.blocks import join_blocks
from .._base.types import Floats
from .._relevance.control import PhiControl, curve_of
from .._relevance.hermite import Curve, relevance
from .._scores.score import Staircase, reaches

#: A table has room for this many cells. At least half are used, as widths are powers of two.
_CELLS = 2**18
#: A table of a single step needs few cells, and then stays in the processor's nearest cache.
_CELLS_FOR_ONE_STEP = 2**11
#: Building a table costs about as much as it saves on this many rows, so it waits for them.
_ROWS_THAT_PAY = 4 * _CELLS
#: Shorter calls gain nothing: a few cases still need the definition, and calling it is the cost.
_SHORT = 4096
_TABLES_KEPT = 8
#: These cells are set aside for the two tails, and for rounding outward at both ends.
_SPARE_CELLS = 5
#: A generous bound on the cubic's rounding error, as a share of the sum of its terms' sizes.
_ROUNDING = 32 * np.finfo(float).eps
#: Doubles near this are whole numbers, so adding it rounds, and leaves a count in the low bits.
_ROUNDER = 1.5 * 2**52


def table_for(
    staircase: Staircase, control: PhiControl, step: float | None, rows: int, expected: int
) -> "Lookup | None":
    """The table for a block of `rows` out of `expected`, if it has paid or will pay to build it."""
    if step is None or min(rows, expected) < _SHORT:
        return None
    demand = _demand(staircase, control, step)
    demand.rows += rows
    return demand.table if max(demand.rows, expected) >= _ROWS_THAT_PAY else None


def _by_definition(staircase: Staircase, curve: Curve, step: float, y: Floats) -> Floats:
    return staircase(relevance(y, curve), step)


class _Demand:
    """Counts the rows that have been asked for under one control and step, and keeps its table."""

    def __init__(self, staircase: Staircase, control: PhiControl, step: float) -> None:
        self.arguments, self.rows = (staircase, curve_of(control), step), 0

    @cached_property
    def table(self) -> "Lookup | None":
        return Lookup.build(*self.arguments)


_demand = lru_cache(_TABLES_KEPT)(_Demand)


@dataclass(frozen=True)
class Lookup:
    """Cell `i` holds the values nearest to `i * width`. The first and last also hold the tails."""

    #: Cell `i` is at `i % len(values)`. It is NaN where the definition must be asked.
    values: Floats
    first: int
    last: int
    width: float
    definition: Callable[[Floats], Floats]

    def __call__(self, y: Floats) -> Floats:
        """The result for each value. Callers refuse missing and infinite ones, which get any."""
        rounded = y.clip(self.first * self.width, self.last * self.width)
        rounded += _ROUNDER * self.width
        cell = rounded.view(np.int64)
        cell &= len(self.values) - 1
        result = self.values.take(cell, mode="wrap")
        asked = np.isnan(result).nonzero()[0]
        result[asked] = self.definition(y[asked])
        return result

    @classmethod
    def build(cls, staircase: Staircase, curve: Curve, step: float) -> "Lookup | None":
        """The table, or None if the curve is flat, has sloped ends, or is too narrow for cells."""
        x, r, m, c, d = curve.pieces
        bent = np.flatnonzero(curve.pieces[2:, 1:-1].any(axis=0)) + 1
        if not len(bent) or m[0] or m[-1]:
            return None
        start, stop = x[bent[0]], x[bent[-1] + 1]
        cells = _CELLS_FOR_ONE_STEP if staircase is reaches else _CELLS
        width = 2.0 ** math.ceil(math.log2((stop - start) / (cells - _SPARE_CELLS)))
        if max(-start, stop) > 2**48 * width:
            return None
        first, last = math.floor(start / width) - 1, math.ceil(stop / width) + 1
        edges = (np.arange(first, last + 2) - 0.5) * width

        # Within a cell, a cubic strays from its chord by at most its curvature * width^2 / 8.
        h = np.diff(x, append=x[-1])
        sizes = abs(r) + h * (abs(m) + h * (abs(c) + h * abs(d)))
        stray = (2 * abs(c) + 6 * abs(d) * h) * width * width / 8 + _ROUNDING * sizes
        stray[~curve.pieces[2:].any(axis=0)] = 0  # a flat piece is exact

        def certain(block: slice) -> Floats:
            ends = edges[block.start : block.stop + 1]
            phi = relevance(ends, curve)
            slack = stray[x[1:].searchsorted(ends[1:])]
            least = staircase(np.minimum(phi[1:], phi[:-1]) - slack, step)
            most = staircase(np.maximum(phi[1:], phi[:-1]) + slack, step)
            return np.where(least == most, least, np.nan)

        # No threads help here, because all of them may be waiting for this table.
        values = join_blocks(len(edges) - 1, certain, cost=0)
        # A control point in a cell, or at its edge, may change the piece. Past the cells, only a
        # jump between two equal points can, as the pieces there are flat.
        joints = x[(edges[0] <= x) & (x <= edges[-1]) | (h == 0) & (np.diff(r, append=r[-1]) != 0)]
        for cell in (edges.searchsorted(joints, "left"), edges.searchsorted(joints, "right")):
            values[(cell - 1).clip(0, len(values) - 1)] = np.nan
        table = np.zeros(cells)
        table[np.arange(first, last + 1) % cells] = values
        return cls(table, first, last, width, partial(_by_definition, staircase, curve, step))
