"""Whether a model finds the extremes, whatever the scale of its predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arrays import widened
from .._base.docs import shares_docs
from .._base.options import number
from .._base.table import Columns, transposed
from .._base.types import Data, Floats, NanPolicy, Numbers, Predictions
from .._engine.cases import read_cases, refuse_no_cases
from .._relevance.control import PhiControl, Relevance, as_relevance, middle_of
from .options import SCORE_DOCS


@dataclass(frozen=True, eq=False, repr=False)
class Alarms(Columns):
    """The table that `alarms` gives, with the highest average precision of each side first.

    Attributes
    ----------
    columns
        "model", "side", the side's "rare" cases, "ranked_hits", "average_precision", and "chance",
        which is the average precision of a constant.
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
    the predictions that are at least as extreme as that case's.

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
    model  side  rare  ranked_hits  average_precision  chance
    Model  high     2            1           0.833333     0.4
    """
    ph, threshold = as_relevance(ph, "ph"), number(threshold, "threshold", 0, 1)
    cases = read_cases(trues, preds, ph, nan_policy, sample_weight)
    refuse_no_cases(len(cases.trues))
    cases.refuse_bad_values()
    true, own = cases.targets(), None if cases.own is None else widened(cases.own)
    if not (rare := true.phi >= threshold).any():
        raise ValueError(
            f"trues has no rare case, as its relevance is at most {true.phi.max():.3g}. Lower "
            "threshold, or say what is rare with phi_control(y, method='quantiles', ...)."
        )
    if isinstance(ph, PhiControl):
        high = true.position >= middle_of(ph)
    else:
        high = true.value >= true.value[true.phi == true.phi.min()].min()
    rows, curves = list[tuple[Any, ...]](), {}
    for side, sign, wanted in (("high", 1, rare & high), ("low", -1, rare & ~high)):
        for name, column in zip(cases.models.names or ["Model"], cases.models.columns, strict=True):
            if wanted.any():
                raised, hits = curves[name, side] = _curve(-sign * widened(column), wanted, own)
                count, after = hits.item(-1), slice(2, None, 2)
                precision = np.diff(hits[::2]) @ (hits[after] / raised[after]) / count
                ranked = float(np.interp(count, raised, hits))
                rows.append((name, side, count, ranked, float(precision), count / raised.item(-1)))
    rows.sort(key=lambda row: (row[1], -row[4]))
    names = ("model", "side", "rare", "ranked_hits", "average_precision", "chance")
    return Alarms(transposed(names, rows), curves)


def _curve(ranks: Floats, wanted: Numbers, own: Floats | None) -> tuple[Floats, Floats]:
    """Alarms and hits as the lowest `ranks` are taken: before and after each that has a hit."""
    levels, places = np.unique(ranks[wanted], return_inverse=True)
    hits = np.bincount(places, None if own is None else own[wanted]).cumsum()
    ascending = np.sort(ranks)
    corners = np.c_[ascending.searchsorted(levels), ascending.searchsorted(levels, "right")]
    rows = np.r_[0, corners.ravel(), len(ranks)]
    raised = rows.astype(float) if own is None else np.r_[0, own[ranks.argsort()].cumsum()][rows]
    return raised, np.r_[0, hits].repeat(2)
