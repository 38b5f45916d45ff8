"""The uncertainty of a difference in SERA."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.groups import Codes, encode
from .._base.input import as_column, as_floats
from .._base.options import number, whole_number
from .._base.types import Data, Floats, Labels, NanPolicy, Numbers, Table
from .._relevance.control import Relevance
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
#: Only a resample of one repeated unit, whose spread is mere rounding, gets past this.
_NO_SPREAD = 1e12


@dataclass(frozen=True)
class SeraDifference:
    """The result of `sera_difference`.

    Attributes
    ----------
    difference
        SERA of the first model minus that of the second.
    low, high
        The ends of its interval.
    confidence_level
        The level that was asked for.
    """

    difference: float
    low: float
    high: float
    confidence_level: float


def sera_difference(
    trues: Data,
    first: Data,
    second: Data,
    phi_trues: Data | None = None,
    ph: Relevance | None = None,
    *,
    groups: Labels | Table | None = None,
    block: int | None = None,
    step: float | None = DEFAULT_STEP,
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    random_state: "int | np.random.Generator | None" = 0,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> SeraDifference:
    r"""The difference in SERA between two models' predictions, with a bootstrap interval.

    The difference is a sum of one term for each case, with relevance held fixed. Let $D$ be the
    centred terms' sums in each independent unit, $d$ the largest centred term, and $q$ the
    `confidence_level` quantile of the absolute studentised sum when units are resampled. The
    interval is the difference $\pm\, q \sqrt{\sum D^2 + 2 d^2}$. It widens when a few rare cases
    carry the score, and has no ends when only two or three units differ.

    Parameters
    ----------
    trues, phi_trues, ph, step, nan_policy, sample_weight
        As for `sera`.
    first, second
        The two models' predictions.
    groups
        A label for each case, such as its station. Whole groups are then the units.
    block
        For rows in time order: the units are runs of this many rows, within each group if there
        are groups. Choose several times the lag at which errors are no longer alike.
    confidence_level
        The share of samples in which the interval is meant to hold the truth.
    n_resamples, random_state
        The number of resamples, and their seed.

    Returns
    -------
    SeraDifference
        An interval wholly below 0 favours `first`.

    References
    ----------
    Hall (1988), "On symmetric bootstrap confidence intervals".

    Examples
    --------
    >>> from iron_py import phi_control, sera_difference
    >>> from iron_py.datasets import make_example
    >>> y = make_example()["y"]
    >>> sera_difference(y, y + 1, y + 2, ph=phi_control(y), block=20).high < 0
    True
    """
    level = number(confidence_level, "confidence_level", 1e-6, 1 - 1e-6)
    refuse_reordered(trues=trues, first=first, second=second, groups=groups)
    models = {"first": first, "second": second}
    codes = _units(len(as_column(trues, "trues")), groups, block)
    cases = read_cases(trues, models, phi_trues, ph, nan_policy, sample_weight, codes)
    step = checked_step(step)
    totals = add_sera(cases, step).checked()
    if totals.rows < 2 or not all(np.isfinite(p).all() for p in cases.models.columns):
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    y, (a, b) = as_floats(cases.trues, "trues"), cases.models.columns
    # SERA is a sum over cases, so resampling these terms resamples both models in pairs.
    gaps = definition.squared_errors(y, a) - definition.squared_errors(y, b)
    terms = weights_of(cases, step) * gaps
    resamples = whole_number(n_resamples, "n_resamples", 2)
    margin = _margin(terms, cases.codes, level, resamples, np.random.default_rng(random_state))
    difference = float(terms.sum())
    return SeraDifference(difference, difference - margin, difference + margin, level)


def _units(rows: int, groups: Labels | Table | None, block: int | None) -> Codes | None:
    """The number of the independent unit that each case is in, or None if each is its own."""
    codes = None if groups is None else encode(groups, "groups", rows)[0].astype(np.intp)
    if block is None:
        return codes
    block = whole_number(block, "block", 1)
    if codes is None:
        return np.arange(rows) // block
    order = codes.argsort(kind="stable")
    place = np.arange(rows) - codes[order].searchsorted(codes[order])  # within its group
    codes[order] = np.cumsum(place % block == 0) - 1
    return codes


def _margin(
    terms: Floats, codes: Codes | None, level: float, resamples: int, rng: np.random.Generator
) -> float:
    """Half the width of the symmetric bootstrap-t interval for the sum of `terms`."""
    filled = slice(None) if codes is None else np.bincount(codes) > 0
    if codes is not None and np.count_nonzero(cast(Numbers, filled)) < 2:
        raise ValueError("groups and block leave one unit to resample. Pass more, or shorter ones.")
    if terms.min() == terms.max():
        return 0.0
    spread = np.ptp(terms)
    centred = (terms - terms.mean()) / spread  # so that no square overflows
    units = centred if codes is None else np.bincount(codes, centred)[filled]
    # A small sample tends to lack the cases that matter most, and no resample can show that.
    variance = (units**2).sum() + _UNSEEN_CASES * (centred**2).max()
    if len(units) > _BATCHES:
        units = np.bincount(rng.integers(_BATCHES, size=len(units)), units)
    n, t = len(units), []
    for done in range(0, resamples, at_once := _DRAWS // n):
        drawn = units[rng.integers(n, size=(min(at_once, resamples - done), n))]
        with np.errstate(divide="ignore", invalid="ignore"):
            studentised = abs(drawn.sum(axis=1)) / np.sqrt(n * drawn.var(axis=1))
        t.append(np.where(studentised > _NO_SPREAD, np.inf, np.nan_to_num(studentised)))
    critical = np.quantile(np.concatenate(t), level, method="higher")
    return float(critical * np.sqrt(variance) * spread)
