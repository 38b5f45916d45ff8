"""SERA on a scale that compares across data sets, and the uncertainty of a difference."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cases import read_cases
from ._control import Control
from ._extras import needs
from ._input import Data, by_name, number, whole_number
from ._sera import weights_of
from ._thresholds import thresholds
from ._totals import add_up


def sera_r2(
    trues: Data,
    preds: Data,
    phi_trues: Data = None,
    ph: Control | None = None,
    *,
    step: float | None = 0.001,
    nan_policy: str = "raise",
) -> Any:
    """`1 - SERA / SERA of the best constant`: 1 is perfect, and 0 is no better than a constant.

    The best constant is the mean of `trues` under `sera_weights`. The arguments, and the float
    or dict that results, are as for `sera`.

    Examples
    --------
    >>> sera_r2([0, 2, 4], [1, 2, 3], phi_trues=[1, 1, 1])
    0.75
    """
    rule, cases = thresholds(step), read_cases(trues, preds, phi_trues, ph, nan_policy)
    totals = add_up(cases, rule)
    weights = weights_of(cases.phi(), step)
    counted = cases.trues[weights > 0]
    if not len(counted) or counted.min() == counted.max():
        raise ValueError(
            "trues has fewer than two different values that count, so a constant is already "
            "perfect. Use sera itself."
        )
    constant = np.average(cases.trues, weights=weights)
    baseline = (weights * (cases.trues - constant) ** 2).sum()
    return by_name(totals.names, (1 - totals.sums[:, 0] * rule.unit / baseline).tolist())


@dataclass(frozen=True)
class SeraDifference:
    """SERA of the first model minus that of the second, with an interval from `low` to `high`."""

    difference: float
    low: float
    high: float
    confidence_level: float


def sera_difference(
    trues: Data,
    first: Data,
    second: Data,
    phi_trues: Data = None,
    ph: Control | None = None,
    *,
    step: float | None = 0.001,
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    random_state: "int | np.random.Generator | None" = 0,
    nan_policy: str = "raise",
) -> SeraDifference:
    """A paired percentile bootstrap of the SERA difference between two models' predictions.

    An interval wholly below 0 favours `first`. Cases are resampled, with relevance held fixed.
    When a handful of rare cases carry the score, the interval is too narrow. The time grows
    with rows times `n_resamples`. Needs the `learn` extra.
    """
    with needs("learn"):
        from scipy.stats import bootstrap

    level = number(confidence_level, "confidence_level", 1e-6, 1 - 1e-6)
    cases = read_cases(trues, {"first": first, "second": second}, phi_trues, ph, nan_policy)
    totals = add_up(cases, thresholds(step))
    if totals.rows < 2 or not np.isfinite(np.stack(cases.models.columns)).all():
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    a, b = ((cases.trues - column) ** 2 for column in cases.models.columns)
    # SERA is a sum over cases, so resampling these terms resamples both models in pairs.
    terms = weights_of(cases.phi(), step) * (a - b)
    low, high = bootstrap(
        (terms,),
        np.sum,
        n_resamples=whole_number(n_resamples, "n_resamples", 2),
        batch=max(1, 2**18 // len(terms)),
        confidence_level=level,
        method="percentile",
        rng=random_state,
    ).confidence_interval
    return SeraDifference(float(terms.sum()), float(low), float(high), level)
