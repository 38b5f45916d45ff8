"""The uncertainty of a difference in SERA."""

from dataclasses import dataclass

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.groups import Codes, encode
from .._base.input import as_column
from .._base.options import number, whole_number
from .._base.types import Data, Labels, NanPolicy, Table
from .._engine.cases import read_cases, relevance_source
from .._engine.plan import Plan, each_case
from .._relevance.control import Relevance
from .._scores.score import OfRelevance, squared_error
from .._scores.sera import sera, weight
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
    level = number(confidence_level, "confidence_level", 1e-6, 1 - 1e-6)
    refuse_reordered(trues=trues, first=first, second=second, groups=groups)
    models = {"first": first, "second": second}
    codes = _units(len(as_column(trues, "trues")), groups, block)
    source, step = relevance_source(phi_trues, ph), checked_step(step)
    cases = read_cases(trues, models, source, nan_policy, sample_weight, codes)
    scores = Plan({"sera": sera(step)}).run(cases._replace(codes=None))["sera"]
    if len(cases.trues) < 2 or not np.isfinite(scores).all():
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    # SERA is a sum over cases, so resampling these terms resamples both models in pairs.
    weights = each_case(cases, OfRelevance(weight, step))[0]
    terms = weights * np.subtract(*each_case(cases._replace(own=None), squared_error))
    rng = np.random.default_rng(random_state)
    resamples = whole_number(n_resamples, "n_resamples", 2)
    margin = margin_of_sum(terms, weights, cases.codes, level=level, resamples=resamples, rng=rng)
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
