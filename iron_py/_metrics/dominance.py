"""Which models are better at every relevance cut-off, and where the others cross."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, cast

import numpy as np

from .._base.models import as_models
from .._base.table import text_table
from .._base.types import Data, Floats, NanPolicy, Predictions
from .._relevance.control import Control
from .cases import read_cases
from .passes import add_sera
from .steps import DEFAULT_STEP, checked_step
from .totals import SeraResult


@dataclass(frozen=True, eq=False, repr=False)
class Dominance:
    """How each pair of SER curves compares. It prints as a table.

    Attributes
    ----------
    pairs
        `(better, worse)` names: SER is no higher at every cut-off, and lower at some.
    ties
        Pairs whose curves are equal but for rounding.
    crossings
        For each other pair, the cut-offs at which the lead changes. The key's first name leads
        below the first of them.
    curves
        The `SeraResult` that was compared.
    """

    pairs: list[tuple[Any, Any]]
    ties: list[tuple[Any, Any]]
    crossings: dict[tuple[Any, Any], list[float]]
    curves: SeraResult

    def __repr__(self) -> str:
        rows = [(a, "dominates", b, "") for a, b in self.pairs]
        rows += [(a, "ties with", b, "") for a, b in self.ties]
        for (a, b), at in self.crossings.items():
            where = ", ".join(f"{t:.4g}" for t in at[:3])
            if len(at) > 3:
                where += f" and {len(at) - 3} more up to {at[-1]:.4g}"
            rows.append((a, "crosses", b, f"at {where}; then {(a, b)[len(at) % 2]} leads"))
        return text_table(["model", "", "other", "relevance"], rows) if rows else "One model only."


def dominance(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | None = None,
    ph: Control | None = None,
    *,
    step: float | None = DEFAULT_STEP,
    nan_policy: NanPolicy = "raise",
) -> Dominance:
    """Compare the SER curves of every pair of models. The arguments are as for `sera`.

    Examples
    --------
    >>> models = {"a": [1, 2, 8], "b": [3, 2, 9], "c": [4, 2, 7]}
    >>> dominance([1, 2, 9], models, phi_trues=[0.25, 0.5, 1])
    model             other  relevance
    a      dominates  c
    b      dominates  c
    a      crosses    b      at 0.251; then b leads
    """
    step, cases = checked_step(step), read_cases(trues, preds, phi_trues, ph, nan_policy)
    totals = add_sera(cases, step, curve=True)
    curves = totals._replace(names=totals.names or ("Model",)).with_curves(step)
    # Always predicting 0 has the targets' own squares as its curve, which sets the rounding.
    zero = cases._replace(models=as_models(0.0, totals.rows))
    return compare_curves(curves, add_sera(zero, step, curve=True).curves[0])


def compare_curves(curves: SeraResult, magnitude: Floats | float = 0.0) -> Dominance:
    result = Dominance([], [], {}, curves)
    named = zip(cast(dict[Any, float], curves.sera), curves.errors, strict=True)
    for (a, ser_a), (b, ser_b) in combinations(named, 2):
        differ = np.flatnonzero(_beyond_rounding(ser_a, ser_b, magnitude))
        a_leads = ser_a[differ] < ser_b[differ]
        changes = differ[1:][a_leads[1:] != a_leads[:-1]]
        if not len(differ):
            result.ties.append((a, b))
        elif len(changes):
            result.crossings[(a, b) if a_leads[0] else (b, a)] = curves.thrs[changes].tolist()
        else:
            result.pairs.append((a, b) if a_leads[0] else (b, a))
    return result


def _beyond_rounding(a: Floats, b: Floats, magnitude: Floats | float) -> Any:
    """Where two SER curves differ by more than their sums and predictions were rounded.

    A prediction near y is only known to eps * |y|. By Cauchy and Schwarz, that moves SER by at
    most 2 * eps * sqrt(SER * sum(y ** 2)).
    """
    low = np.minimum(a, b)
    with np.errstate(invalid="ignore"):
        slack = 1e-12 * low + 2 * np.finfo(float).eps * np.sqrt(low) * np.sqrt(magnitude)
        return np.maximum(a, b) > low + slack
