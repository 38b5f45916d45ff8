"""The passes that apply the definitions to long columns, a block at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.blocks import floats_in, join_blocks, sum_blocks
from .._base.models import Models
from .._base.types import Floats, Numbers
from .._relevance.control import PhiControl
from .._relevance.phi import PHI_COST
from . import definition
from .cases import Cases
from .lookup import Staircase, of_target
from .steps import cutoffs, refuse_long_curves
from .totals import Totals, from_the_top

#: A sum of squares below this may have lost its terms to underflow.
TINY = 1e-280
#: `bincount` adds one by one, and longer runs of equal terms would drift past 1e-12.
_RUN = 8192
_NO_CUTOFFS = np.empty(0)


def add_ser(cases: Cases, t: float) -> Totals:
    """Each model's SER at one cut-off."""
    relevance_in = _by_block(cases, lambda relevance, _: relevance, step=None)

    def visit(block: slice) -> Floats:
        phi = relevance_in(block)
        sers = (definition.ser(cases.squares(p, block), phi, t) for p in cases.models.columns)
        return np.array([_shows_relevance(phi, block, step=None), *sers])

    sums = sum_blocks(len(cases.trues), visit, _cost(cases))
    if not all(map(math.isfinite, sums.tolist())):
        cases.refuse_bad_values()
        if np.isnan(sums).any():  # an infinite error below the cut-off, where it does not count
            sums[1:] = add_ser(cases.select(cases.phi() >= t), t).scores
    return _totals(cases, sums[1:], relevant=bool(sums[0]))


def add_sera(cases: Cases, step: float | None, curve: bool = False, norm: bool = False) -> Totals:
    """Each model's SERA, with its SER curve or the divisor for `norm` if they are asked for."""
    totals = _with_curves(cases, step) if curve and step else _without_curves(cases, step)
    if curve and not step:
        totals = _with_exact_curves(cases, totals)
    if norm:
        first = cases._replace(models=Models(None, cases.models.columns[:1]))
        totals = totals._replace(first_ser=add_ser(first, 0).scores.item())
    return totals


def weights_of(cases: Cases, step: float | None) -> Floats:
    """Each case's weight in SERA, times its own."""
    weights = join_blocks(len(cases.trues), _by_block(cases, definition.weight, step), PHI_COST)
    return weights if cases.own is None else weights * cases.own


def _by_block(cases: Cases, staircase: Staircase, step: Any) -> Callable[[slice], Floats]:
    """`staircase(relevance, step)` for the cases of any block."""
    source = cases.relevance
    if not isinstance(source, PhiControl):
        return lambda block: staircase(floats_in(source, block), step)
    function = of_target(staircase, source, step, rows=len(cases.trues))
    return lambda block: function(cases.trues[block])


def _without_curves(cases: Cases, step: float | None) -> Totals:
    weights_in = _by_block(cases, definition.weight, step)

    def visit(block: slice) -> Floats:
        weights = weights_in(block)
        seras = [definition.sera(cases.squares(p, block), weights) for p in cases.models.columns]
        return np.array([_shows_relevance(weights, block, step), *seras])

    sums = sum_blocks(len(cases.trues), visit, _cost(cases))
    return _sera_totals(cases, sums[1:], step, bool(sums[0]))


def _with_curves(cases: Cases, step: float) -> Totals:
    columns = cases.models.columns
    thresholds = cutoffs(step, len(columns))
    highest_in = _by_block(cases, definition.highest_cutoff, step)
    bins = len(thresholds) + 1  # the first is for a relevance below 0

    def visit(block: slice) -> Floats:
        highest = highest_in(block)
        weights = definition.trapezoid_weight(highest, step)
        reached = (highest + 1).astype(np.intp).clip(0, bins - 1)
        sums = np.zeros((len(columns), 1 + bins))
        for own, column in zip(sums, columns, strict=True):
            squares = cases.squares(column, block)
            own[0] = definition.sera(squares, weights)
            for start in range(0, len(squares), run := max(bins, _RUN)):
                own[1:] += np.bincount(
                    reached[start : start + run], squares[start : start + run], bins
                )
        return sums

    sums = sum_blocks(len(cases.trues), visit, 2 * _cost(cases))
    totals = _sera_totals(cases, sums[:, 0], step, relevant=bool(sums[:, 3:].any()))
    return totals._replace(curves=from_the_top(sums[:, 2:]), cutoffs=thresholds)


def _with_exact_curves(cases: Cases, totals: Totals) -> Totals:
    """SER changes only at a relevance that some case has, so those are the cut-offs."""
    phi = np.append(cases.phi().clip(None, 1), [0, 1])  # two cases without error add the ends
    order = phi.argsort()
    order = order[np.count_nonzero(phi < 0) :]
    ranked = phi[order]
    firsts = np.flatnonzero(np.diff(ranked, prepend=-1))
    refuse_long_curves(len(firsts), len(cases.models.columns))
    with np.errstate(over="ignore"):
        bins = [
            np.add.reduceat(np.append(cases.squares(column), [0, 0])[order], firsts)
            for column in cases.models.columns
        ]
    return totals._replace(curves=from_the_top(np.array(bins)), cutoffs=ranked[firsts])


def _cost(cases: Cases) -> float:
    return 2 + 0.6 * len(cases.models.columns)


def _shows_relevance(weights: Floats, block: slice, step: float | None) -> bool:
    """Whether a case of the first block has more weight than relevance 0 gives."""
    return bool(len(weights)) and not block.start and weights[weights.argmax()] > (step or 0) / 2


def _sera_totals(cases: Cases, scores: Floats, step: float | None, relevant: bool) -> Totals:
    if not all(map(math.isfinite, scores.tolist())):
        cases.refuse_bad_values()
        # NaN now means an infinite error with no weight. SER leaves that case out, but the exact
        # integral is the limit of ever finer grids, and on each of them it is infinite.
        if np.isnan(scores).any() and step and not (counted := weights_of(cases, step) > 0).all():
            scores = _without_curves(cases.select(counted), step).scores
        scores = np.where(np.isnan(scores), np.inf, scores)
    return _totals(cases, scores, relevant)


def _any_relevant(cases: Cases) -> bool:
    relevance_in = _by_block(cases, lambda relevance, _: relevance, step=None)
    return bool(sum_blocks(len(cases.trues), lambda block: int((relevance_in(block) > 0).any())))


def _totals(cases: Cases, scores: Floats, relevant: bool) -> Totals:
    for score, column in zip(scores.tolist(), cases.models.columns, strict=True):
        if not TINY < score < math.inf and len(column):
            refuse_out_of_range(score, cases.trues, column)
    curves, relevant = np.empty((len(scores), 0)), relevant or _any_relevant(cases)
    return Totals(cases.models.names, len(cases.trues), scores, curves, _NO_CUTOFFS, relevant)


def refuse_out_of_range(total: float, *columns: Numbers) -> None:
    """Refuse a sum of squares that overflowed or underflowed."""
    if TINY < total < math.inf:
        return
    largest = max(max(-float(column.min()), float(column.max())) for column in columns)
    if 0 < largest < 1e-120 or (largest < math.inf and not math.isfinite(total)):
        raise ValueError(
            f"trues and preds reach {largest:g}, so their squares are out of float64's range. "
            "Rescale them."
        )
