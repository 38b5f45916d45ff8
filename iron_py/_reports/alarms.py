"""Whether a model finds the extremes, whatever the scale of its predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import widened
from .._base.docs import shares_docs
from .._base.options import number
from .._base.table import Columns, transposed
from .._base.types import Data, Floats, NanPolicy, Numbers, Predictions
from .._engine.cases import read_cases, refuse_no_cases
from .._engine.values import Values
from .._relevance.control import Function, PhiControl, Relevance, as_relevance, middle_of
from .options import SCORE_DOCS

#: A value times its side's direction grows as the value gets more extreme.
_DIRECTION = {"high": 1, "low": -1}
#: A generous bound on the rounding of a long sum of weights, as a share of it.
_ROUNDING = 1e-10


class _Row(NamedTuple):
    model: Any
    side: str
    rare: float
    ranked_hits: float
    average_precision: float
    chance: float
    level: float


@dataclass(frozen=True, eq=False, repr=False)
class Alarms(Columns):
    """The table that `alarms` gives, with the highest average precision of each side first.

    Attributes
    ----------
    columns
        "model", "side", the side's "rare" cases, "ranked_hits", "average_precision", "chance",
        which is the average precision of a constant, and "level", which is the least extreme
        prediction that raises one of the ranked alarms.
    curves
        For each (model, side), the alarms raised and the hits among them, at the curve's corners.
    """

    curves: dict[tuple[Any, str], tuple[Floats, Floats]]


@shares_docs(SCORE_DOCS)
def alarms(
    trues: Data,
    preds: Predictions,
    ph: Relevance,
    *,
    threshold: float = 1,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Alarms:
    """How well each model's most extreme predictions pick out the rare cases, on each side.

    Only the order of the predictions counts, so exaggerating them changes nothing. Ranked hits are
    the rare cases among as many top predictions as there are rare cases; tied predictions share
    the last places. Average precision is the mean, over the rare cases, of the share of hits among
    the predictions that are at least as extreme as that case's. The rare cases must lie at the
    ends of the target, so a relevance that falls again beyond them is refused.

    Parameters
    ----------
    threshold
        A case is rare from this relevance up.

    Returns
    -------
    Alarms
        A row for each model and each side that has rare cases. `plot.alarms` draws it.

    Examples
    --------
    >>> from iron_py import alarms, phi_control
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [8, 1]])
    >>> alarms([1, 2, 3, 8, 9], [1, 5, 2, 4, 6], ph)
    model  side  rare  ranked_hits  average_precision  chance  level
    Model  high     2            1           0.833333     0.4      5
    """
    ph = as_relevance(ph, "ph")
    threshold = number(threshold, "threshold", 0, 1)
    cases = read_cases(trues, preds, ph, nan_policy, sample_weight)
    refuse_no_cases(len(cases.trues))
    cases.refuse_bad_values()
    own = None if cases.own is None else widened(cases.own)
    names = cases.models.names or ("Model",)

    rows = []
    curves = {}
    for side, rare in _rare_by_side(cases.targets(), ph, threshold).items():
        side_rows = []
        for name, column in zip(names, cases.models.columns, strict=True):
            extremity = _DIRECTION[side] * widened(column)
            curves[name, side] = _curve(extremity, rare, own)
            level = _DIRECTION[side] * _least_alarming(extremity, rare, own)
            side_rows.append(_row(name, side, level, *curves[name, side]))
        rows += sorted(side_rows, key=lambda row: -row.average_precision)
    return Alarms(transposed(_Row._fields, rows), curves)


def _rare_by_side(true: Values, ph: Function, threshold: float) -> dict[str, Numbers]:
    """For each side that has rare cases, whether each case is one of them."""
    rare = true.phi >= threshold
    if not rare.any():
        raise ValueError(
            f"trues has no rare case, as its relevance is at most {true.phi.max():.3g}. Lower "
            "threshold, or say what is rare with phi_control(y, method='quantiles', ...)."
        )
    if isinstance(ph, PhiControl):
        is_high = true.position >= middle_of(ph)
    else:
        least_relevant = true.value[true.phi == true.phi.min()]
        is_high = true.value >= least_relevant.min()
    # A control may be least relevant beyond all the targets, so its middle can lie outside them.
    if not rare.all():
        is_high &= true.value > true.value[~rare].min()
        is_high |= true.value > true.value[~rare].max()
    sides = {"high": rare & is_high, "low": rare & ~is_high}
    sides = {side: wanted for side, wanted in sides.items() if wanted.any()}
    for side, wanted in sides.items():
        _refuse_inner_band(true.value, wanted, side)
    return sides


def _refuse_inner_band(trues: Floats, rare: Numbers, side: str) -> None:
    """Alarms go to the most extreme predictions, so the rare cases must be the most extreme too."""
    extremity = _DIRECTION[side] * trues
    beyond = ~rare & (extremity > extremity[rare].min())
    if beyond.any():
        least_rare = trues[rare][extremity[rare].argmin()]
        raise ValueError(
            f"ph makes {least_rare:g} rare but not the more extreme {trues[beyond][0]:g}, so even "
            "perfect predictions would raise false alarms. Use a relevance that stays at or above "
            "threshold out to the extremes, or take a band's hits from evaluate."
        )


def _curve(extremity: Floats, rare: Numbers, own: Floats | None) -> tuple[Floats, Floats]:
    """The alarms raised and the hits among them, as ever less extreme predictions raise one.

    The curve starts at 0 and ends with all cases. In between, each prediction that has a hit gives
    two corners: one before the cases with that prediction, and one after them.
    """
    ranks = -extremity
    hit_ranks, place = np.unique(ranks[rare], return_inverse=True)
    hits = np.bincount(place, None if own is None else own[rare]).cumsum()
    ascending = np.sort(ranks)
    before = ascending.searchsorted(hit_ranks, "left")
    after = ascending.searchsorted(hit_ranks, "right")
    corners = np.r_[0, np.column_stack([before, after]).ravel(), len(ranks)]
    if own is None:
        raised = corners.astype(float)
    else:
        weight_so_far = np.r_[0, own[ranks.argsort()].cumsum()]
        raised = weight_so_far[corners]
    return raised, np.r_[0, hits].repeat(2)


def _least_alarming(extremity: Floats, rare: Numbers, own: Floats | None) -> float:
    """The least extremity that raises an alarm, if there are as many alarms as rare cases."""
    if own is None:
        place = len(extremity) - np.count_nonzero(rare)
        return float(np.partition(extremity, place)[place])
    order = (-extremity).argsort()
    raised = own[order].cumsum()
    # The same weights, added in another order, may fall short of their sum by rounding.
    last = raised.searchsorted(own[rare].sum() * (1 - _ROUNDING))
    return float(extremity[order[last]])


def _row(model: Any, side: str, level: float, raised: Floats, hits: Floats) -> _Row:
    rare = hits.item(-1)
    after_a_hit = slice(2, None, 2)
    new_hits = np.diff(hits[after_a_hit], prepend=0)
    precision = hits[after_a_hit] / raised[after_a_hit]
    return _Row(
        model=model,
        side=side,
        rare=rare,
        ranked_hits=float(np.interp(rare, raised, hits)),
        average_precision=float(new_hits @ precision / rare),
        chance=rare / raised.item(-1),
        level=level,
    )
