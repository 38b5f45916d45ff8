"""The one pass behind SER, SERA, the accumulator and the Dask functions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._blocks import sum_blocks
from ._cases import Cases, refuse_no_cases, warn_of_no_relevance
from ._control import PhiControl
from ._input import Floats, Models, Scores, by_name
from ._thresholds import Cutoff, Exact, Grid, refuse_long_curves

Rule = Cutoff | Grid | Exact


@dataclass(frozen=True, eq=False)
class SeraResult:
    """SERA with the SER curves under it.

    Attributes
    ----------
    sera
        A float for one model, or a dict by name for several.
    errors
        SER at each threshold; for several models, a row each. `errors.ravel()` is R's vector.
    thrs
        The relevance thresholds.
    step
        Their spacing, or None where they are the cases' own relevances.
    """

    sera: Scores
    errors: Floats
    thrs: Floats
    step: float | None


class Totals(NamedTuple):
    """Sums over some cases, which add to those over other cases.

    `sums` has a row for each model: its weighted squared error and then, for a curve, the
    squared error of the cases that reach exactly 0, 1, 2... of the thresholds.
    """

    names: tuple[Any, ...] | None
    rows: int
    sums: Floats
    #: The first model's SER at 0, where `norm` asks for it.
    first_ser: float | None = None
    #: Whether any of the cases has a relevance above 0.
    relevant: bool = True

    def merge(self, other: "Totals") -> "Totals":
        if set(self.names or ()) != set(other.names or ()):
            mine, theirs = (list(t.names) if t.names else "one unnamed" for t in (self, other))
            raise ValueError(f"preds has the models {theirs}, not {mine}. Keep the same in all.")
        order = [other.names.index(name) for name in self.names or ()] if other.names else [0]
        first_ser = None if self.first_ser is None else self.first_ser + (other.first_ser or 0)
        rows, sums = self.rows + other.rows, self.sums + other.sums[order]
        return Totals(self.names, rows, sums, first_ser, self.relevant or other.relevant)

    def scores(self, rule: Rule) -> Scores:
        divisor = self._divisor()
        if not self.relevant:
            warn_of_no_relevance()
        return by_name(self.names, [s * rule.unit / divisor for s in self.sums[:, 0].tolist()])

    def curves(self, rule: Grid | Exact) -> SeraResult:
        errors = self.sums[:, :1:-1].cumsum(axis=1)[:, ::-1] / self._divisor()
        step = rule.unit if isinstance(rule, Grid) else None
        return SeraResult(
            self.scores(rule), errors if self.names else errors[0], rule.values(), step
        )

    def _divisor(self) -> float:
        refuse_no_cases(self.rows)
        if self.first_ser is None:
            return 1.0
        if not 0 < self.first_ser < math.inf:
            raise ValueError(
                f"norm=True divides by the first model's squared error, here {self.first_ser:g}. "
                "Put another model first, or leave norm off."
            )
        return self.first_ser


def add_up(cases: Cases, rule: Rule, curve: bool = False, norm: bool = False) -> Totals:
    trues, (names, columns), _ = cases
    bins = 0
    if curve and not isinstance(rule, Cutoff):
        refuse_long_curves(rule, len(columns))
        bins = rule.size + 1
    if not len(trues):
        return Totals(names, 0, np.zeros((len(columns), 1 + bins)), 0.0 if norm else None, False)

    sums = _pass(cases, rule, bins, np.add.reduce)
    if not all(1e-280 < total < math.inf for total in sums[:, 0].tolist()):
        cases.refuse_bad_values()
        if np.isnan(sums).any():
            # What is left is an infinite error with no weight. SER leaves that case out, but
            # the exact integral is the limit of ever finer grids, and on each it is infinite.
            blank = math.inf if isinstance(rule, Exact) else 0.0
            sums = _pass(cases, rule, bins, lambda x: np.where(np.isnan(x), blank, x).sum())
        for total, column in zip(sums[:, 0], columns, strict=True):
            refuse_out_of_range(total, trues, column)
    first_ser = None
    if norm:
        first = cases._replace(models=Models(None, columns[:1]))
        first_ser = add_up(first, Cutoff(0)).sums.item()
    return Totals(names, len(trues), sums, first_ser, cases.any_relevant())


def refuse_out_of_range(total: float, *columns: Floats) -> None:
    """Refuse a sum of squares that overflowed or underflowed."""
    if 1e-280 < total < math.inf:
        return
    largest = max(max(-float(column.min()), float(column.max())) for column in columns)
    if 0 < largest < 1e-120 or (largest < math.inf and not math.isfinite(total)):
        raise ValueError(
            f"trues and preds reach {largest:g}, so their squares are out of float64's range. "
            "Rescale them."
        )


def _pass(cases: Cases, rule: Rule, bins: int, total: Callable[[Floats], Any]) -> Floats:
    trues, (_, columns), relevance = cases

    def visit(block: slice, scratch: Floats) -> Floats:
        y, squares, weights, spare = trues[block], scratch[0], scratch[1], scratch[2]
        if isinstance(relevance, PhiControl):
            phi = relevance._curve.evaluate(y, scratch[3], scratch)
        else:
            phi = relevance[block]
        if bins and not isinstance(rule, Cutoff):
            # fmax also puts NaN in a bin; the weighted sum is what reports it.
            highest = rule.highest(phi, weights, spare)
            reached = np.fmax(highest + 1, 0).clip(0, bins - 1).astype(int)
        weights = rule.weigh(phi, weights, spare)
        sums = np.zeros((len(columns), 1 + bins))
        for model, column in enumerate(columns):
            np.square(np.subtract(y, column[block], squares), squares)
            # bincount adds one by one, and longer runs of equal terms would drift past 1e-12.
            for start in range(0, len(y) if bins else 0, run := max(bins, 8192)):
                part = slice(start, start + run)
                sums[model, 1:] += np.bincount(reached[part], squares[part], bins)
            sums[model, 0] = total(np.multiply(squares, weights, squares))
        return sums

    cost = (4 if isinstance(relevance, PhiControl) else 1) + len(columns) * (3 if bins else 0.7)
    return sum_blocks(len(trues), visit, cost)
