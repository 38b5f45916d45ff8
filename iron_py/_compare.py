"""SERA on a scale that compares across data sets, and the uncertainty of a difference."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._cases import read_cases, warn_of_no_relevance
from ._control import Control
from ._input import Data, Floats, number, whole_number
from ._sera import weights_of
from ._thresholds import thresholds
from ._totals import add_up

#: Cases drawn at once, which keeps the resamples in the cache.
_DRAWS = 2**16
#: The standard error allows for this many more cases like the largest: one for each model.
_UNSEEN_CASES = 2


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
    scores = totals.scores(rule)
    weights = weights_of(cases.phi(), step)
    counted = cases.trues[weights > 0]
    if not len(counted) or counted.min() == counted.max():
        raise ValueError(
            "trues has fewer than two different values that count, so a constant is already "
            "perfect. Use sera itself."
        )
    constant = np.average(cases.trues, weights=weights)
    baseline = (weights * (cases.trues - constant) ** 2).sum()
    if isinstance(scores, dict):
        return {name: float(1 - score / baseline) for name, score in scores.items()}
    return float(1 - scores / baseline)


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
    """The difference in SERA between two models' predictions, with a bootstrap interval.

    An interval wholly below 0 favours `first`. Cases are resampled in pairs, with relevance held
    fixed. The interval is symmetric and studentised, so it widens when a few rare cases carry
    the score, and has no ends when the models differ on only two or three cases.
    """
    level = number(confidence_level, "confidence_level", 1e-6, 1 - 1e-6)
    cases = read_cases(trues, {"first": first, "second": second}, phi_trues, ph, nan_policy)
    totals = add_up(cases, thresholds(step))
    if totals.rows < 2 or not np.isfinite(np.stack(cases.models.columns)).all():
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    if not totals.relevant:
        warn_of_no_relevance()
    a, b = ((cases.trues - column) ** 2 for column in cases.models.columns)
    # SERA is a sum over cases, so resampling these terms resamples both models in pairs.
    terms = weights_of(cases.phi(), step) * (a - b)
    resamples = whole_number(n_resamples, "n_resamples", 2)
    margin = _margin(terms, level, resamples, np.random.default_rng(random_state))
    difference = float(terms.sum())
    return SeraDifference(difference, difference - margin, difference + margin, level)


def _margin(terms: Floats, level: float, resamples: int, rng: np.random.Generator) -> float:
    """Half the width of the symmetric bootstrap-t interval for the sum of `terms`."""
    if terms.min() == terms.max():
        return 0.0
    spread = np.ptp(terms)
    centred, n = (terms - terms.mean()) / spread, len(terms)  # so that no square overflows
    at_once, t = max(1, _DRAWS // n), []
    for done in range(0, resamples, at_once):
        drawn = centred[rng.integers(n, size=(min(at_once, resamples - done), n))]
        with np.errstate(divide="ignore", invalid="ignore"):
            t.append(
                np.nan_to_num(
                    abs(drawn.sum(axis=1)) / np.sqrt(n * drawn.var(axis=1)), posinf=np.inf
                )
            )
    critical = np.quantile(np.concatenate(t), level, method="higher")
    # A small sample tends to lack the cases that matter most, and no resample can show that.
    variance = (centred**2).sum() + _UNSEEN_CASES * (centred**2).max()
    return float(critical * np.sqrt(variance) * spread)
