"""The uncertainty of a difference in SERA."""

from dataclasses import dataclass

import numpy as np

from .._base.input import as_floats
from .._base.options import number, whole_number
from .._base.types import Data, Floats, NanPolicy
from .._relevance.control import Control
from . import definition
from .cases import read_cases
from .passes import add_sera, weights_of
from .steps import DEFAULT_STEP, checked_step

#: Cases drawn at once, which keeps the resamples in the cache.
_DRAWS = 2**16
#: More terms than this are dealt at random into this many batches, whose sums are resampled.
_BATCHES = 1000
#: The standard error allows for this many more cases like the largest: one for each model.
_UNSEEN_CASES = 2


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
    phi_trues: Data | None = None,
    ph: Control | None = None,
    *,
    step: float | None = DEFAULT_STEP,
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    random_state: "int | np.random.Generator | None" = 0,
    nan_policy: NanPolicy = "raise",
) -> SeraDifference:
    """The difference in SERA between two models' predictions, with a bootstrap interval.

    An interval wholly below 0 favours `first`. Cases are resampled in pairs, with relevance held
    fixed. The interval is symmetric and studentised, so it widens when a few rare cases carry
    the score, and has no ends when the models differ on only two or three cases.
    """
    level = number(confidence_level, "confidence_level", 1e-6, 1 - 1e-6)
    cases = read_cases(trues, {"first": first, "second": second}, phi_trues, ph, nan_policy)
    step = checked_step(step)
    totals = add_sera(cases, step).checked()
    if totals.rows < 2 or not all(np.isfinite(p).all() for p in cases.models.columns):
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    y, (a, b) = as_floats(cases.trues, "trues"), cases.models.columns
    # SERA is a sum over cases, so resampling these terms resamples both models in pairs.
    gaps = definition.squared_errors(y, a) - definition.squared_errors(y, b)
    terms = weights_of(cases, step) * gaps
    resamples = whole_number(n_resamples, "n_resamples", 2)
    margin = _margin(terms, level, resamples, np.random.default_rng(random_state))
    difference = float(terms.sum())
    return SeraDifference(difference, difference - margin, difference + margin, level)


def _margin(terms: Floats, level: float, resamples: int, rng: np.random.Generator) -> float:
    """Half the width of the symmetric bootstrap-t interval for the sum of `terms`."""
    if terms.min() == terms.max():
        return 0.0
    spread = np.ptp(terms)
    centred = (terms - terms.mean()) / spread  # so that no square overflows
    units = centred
    if len(terms) > _BATCHES:
        units = np.bincount(rng.integers(_BATCHES, size=len(terms)), centred)
    n, t = len(units), []
    for done in range(0, resamples, at_once := _DRAWS // n):
        drawn = units[rng.integers(n, size=(min(at_once, resamples - done), n))]
        with np.errstate(divide="ignore", invalid="ignore"):
            studentised = abs(drawn.sum(axis=1)) / np.sqrt(n * drawn.var(axis=1))
        t.append(np.nan_to_num(studentised, posinf=np.inf))
    critical = np.quantile(np.concatenate(t), level, method="higher")
    # A small sample tends to lack the cases that matter most, and no resample can show that.
    variance = (centred**2).sum() + _UNSEEN_CASES * (centred**2).max()
    return float(critical * np.sqrt(variance) * spread)
