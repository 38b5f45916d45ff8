"""The uncertainty of the difference between two models' scores."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.groups import Codes, encode
from .._base.input import as_column
from .._base.options import number, whole_number
from .._base.table import Columns, transposed
from .._base.types import Data, Labels, NanPolicy, Table
from .._engine.cases import Cases, read_cases, relevance_source
from .._engine.plan import Plan, each_case
from .._relevance.control import Relevance, as_relevance
from .._scores.score import Score, Sum
from .._scores.sera import sera
from .evaluate import OwnScore, all_scores, evaluate
from .evaluation import DECIDING
from .interval import margin_of_sum
from .options import DEFAULT_STEP, SCORE_DOCS, checked_step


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


@shares_docs(SCORE_DOCS)
def sera_difference(
    trues: Data,
    first: Data,
    second: Data,
    phi_trues: Data | Relevance | None = None,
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
    """The difference in SERA between two models' predictions, with an interval.

    The difference is a sum of one term for each case, with relevance held fixed. The interval is
    the wider of a studentised bootstrap of independent units, and an interval corrected for
    units of unequal weight. It widens when a few rare cases or a few groups carry the score, and
    has no ends when only two or three units differ. A group or block with over 99.9% of the weight
    is refused.

    Parameters
    ----------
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

    Bell and McCaffrey (2002), "Bias reduction in standard errors for linear regression with
    multi-stage samples".

    Examples
    --------
    >>> from iron_py import phi_control, sera_difference
    >>> from iron_py.datasets import make_example
    >>> y = make_example()["y"]
    >>> sera_difference(y, y + 1, y + 2, ph=phi_control(y), block=20).high < 0
    True
    """
    source, scores = relevance_source(phi_trues, ph), {"sera": sera(checked_step(step))}
    cases = _pair(trues, first, second, source, groups, block, nan_policy, sample_weight)
    ((*_, difference, low, high),) = _intervals(
        cases, scores, confidence_level, n_resamples, random_state
    )
    return SeraDifference(difference, low, high, float(confidence_level))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Columns):
    """The table that `compare` gives.

    Attributes
    ----------
    columns
        The "score", its value for the "first" and the "second" model, their "difference", and the
        "low" and "high" end of its interval.
    """


@shares_docs(sera_difference, evaluate)
def compare(
    trues: Data,
    first: Data,
    second: Data,
    ph: Relevance,
    *,
    groups: Labels | Table | None = None,
    block: int | None = None,
    scores: Mapping[str, OwnScore] | None = None,
    step: float | None = DEFAULT_STEP,
    threshold: float = 1,
    confidence_level: float = 0.95,
    n_resamples: int = 9999,
    random_state: "int | np.random.Generator | None" = 0,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Comparison:
    """The interval of `sera_difference`, for each score of `evaluate` that is a sum or a mean.

    Returns
    -------
    Comparison
        A row for each score. The difference is the first model's less the second's.

    Examples
    --------
    >>> from iron_py import compare, phi_control
    >>> from iron_py.datasets import make_example
    >>> y = make_example()["y"]
    >>> compare(y, y + 1, y + 2, phi_control(y)).to_dict()["score"][:3]
    ['sera', 'tw_mse', 'mse']
    """
    found = all_scores(ph := as_relevance(ph, "ph"), scores, step, threshold)
    summed = {name: found[name] for name in (*DECIDING, *found) if found[name].summed}
    cases = _pair(trues, first, second, ph, groups, block, nan_policy, sample_weight)
    rows = _intervals(cases, summed, confidence_level, n_resamples, random_state)
    return Comparison(transposed(("score", "first", "second", "difference", "low", "high"), rows))


def _pair(
    trues: Data,
    first: Data,
    second: Data,
    source: Any,
    groups: Labels | Table | None,
    block: int | None,
    nan_policy: NanPolicy,
    sample_weight: Data | None,
) -> Cases:
    refuse_reordered(trues=trues, first=first, second=second, groups=groups)
    codes = _units(len(as_column(trues, "trues")), groups, block)
    models = {"first": first, "second": second}
    return read_cases(trues, models, source, nan_policy, sample_weight, codes)


def _intervals(
    cases: Cases, scores: dict[str, Score], level: float, resamples: int, seed: Any
) -> Iterator[tuple[Any, ...]]:
    """For each score: its name, its two values, their difference, and the interval's ends."""
    level = number(level, "confidence_level", 1e-6, 1 - 1e-6)
    resamples = whole_number(resamples, "n_resamples", 2)
    found = Plan(scores).run(cases._replace(codes=None))
    if len(cases.trues) < 2 or not np.isfinite(found["sera"]).all():
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    # Weights follow from the target, so one model is enough to find them.
    alone = cases._replace(models=cases.models._replace(columns=cases.models.columns[:1]))
    for name, score in scores.items():
        *weighing, term = cast(Sum, score.totals[0]).factors
        # Each case gives one term for both models, so resampling terms resamples them in pairs.
        (weights,) = each_case(alone, *weighing or [lambda case: np.ones(len(case.true.value))])
        terms = weights * np.subtract(*each_case(cases._replace(own=None), term), dtype=float)
        terms = terms / weights.sum() if score.rule is np.divide else terms
        rng, margin = np.random.default_rng(seed), math.nan
        if np.isfinite(terms).all():  # A user's own score may be undefined.
            margin = margin_of_sum(
                terms, weights, cases.codes, level=level, resamples=resamples, rng=rng
            )
        difference = float(terms.sum())
        yield name, *found[name].tolist(), difference, difference - margin, difference + margin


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
