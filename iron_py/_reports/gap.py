"""The gap between two models in one score: its terms, and the kind of interval that they need."""

import math
from typing import NamedTuple, cast

import numpy as np

from .._base.types import Array, Floats
from .._engine.cases import Cases
from .._engine.plan import each_case
from .._scores.score import Case, PerCase, Score, Term
from .interval import Resampling, Units, margin_of_count, margin_of_sum

#: A count can differ by many cases in one group. Fewer groups than this do not show by how many.
_FEWEST_GROUPS = 3


class Gap(NamedTuple):
    """The first model's score less the second's, and the ends of its interval."""

    difference: float
    low: float = math.nan
    high: float = math.nan
    #: If the ends are NaN, the reason, worded to follow "as".
    why_unknown: str = ""


def gap_in(score: Score, pair: Cases, resampling: Resampling) -> Gap:
    """The gap in a score that is a sum or a mean of one term for each case."""
    term, weight, is_mean, out_of = cast(PerCase, score.per_case)
    weights = _of_target(pair, weight)
    first, second = each_case(pair._replace(own=None), term)
    # Each case gives one term for both models, so the models are resampled in pairs.
    with np.errstate(all="ignore"):  # A term may be undefined.
        divisor = weights.sum() if is_mean else 1
        terms = weights * np.subtract(first, second, dtype=float) / divisor
        difference = float(terms.sum())
    if not np.isfinite(terms).all():
        return Gap(difference, why_unknown="some terms are not finite")

    units = Units(pair.codes, len(terms))
    if first.dtype == bool:
        countable = weights if out_of is None else _of_target(pair, out_of)
        return _gap_in_count(terms, weights / divisor, countable / divisor, units, resampling)
    if not terms.any() and not np.array_equal(pair.models.columns[0], pair.models.columns[1]):
        return Gap(difference, why_unknown="the models differ only on cases that do not count")
    margin = margin_of_sum(terms, weights, units, resampling)
    return Gap(difference, difference - margin, difference + margin)


def _gap_in_count(
    terms: Floats, weights: Floats, countable: Floats, units: Units, resampling: Resampling
) -> Gap:
    """A case adds its weight to a count, or nothing. `countable` is what each could add."""
    difference = float(terms.sum())
    if units.hold_several_cases:
        differing = np.count_nonzero(units.sums(abs(terms)))
        if differing < _FEWEST_GROUPS:
            reason = f"the counts differ in fewer than {_FEWEST_GROUPS} groups or blocks"
            return Gap(difference, why_unknown=reason)
    margin = margin_of_count(terms, weights, countable.max(), units, resampling)
    most = float(countable.sum())
    if margin >= most + abs(difference):
        return Gap(difference, why_unknown="too few cases can count to rule out any difference")
    return Gap(difference, max(difference - margin, -most), min(difference + margin, most))


def _of_target(pair: Cases, factor: Term | None) -> Floats:
    """Each case's own weight, times a factor that is the same for both models."""
    factors = (_one,) if factor is None else (_one, factor)
    one_model = pair.models._replace(columns=pair.models.columns[:1])
    (product,) = each_case(pair._replace(models=one_model), *factors)
    return product


def _one(case: Case) -> Array:
    return np.ones(len(case.true.value))
