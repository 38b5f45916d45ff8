"""The uncertainty of the difference between two models' scores."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.groups import Codes, encode
from .._base.input import as_column
from .._base.options import whole_number
from .._base.table import Columns, Part, transposed
from .._base.types import Data, Floats, Labels, NanPolicy, Table
from .._base.warning import warn
from .._engine.cases import Cases, read_cases, relevance_source
from .._engine.plan import Plan
from .._relevance.control import Relevance, as_relevance
from .._scores.score import Score
from .._scores.sera import sera
from .columns import OwnScore, all_scores
from .evaluate import evaluate
from .evaluation import DECIDING
from .gap import Gap, gap_in
from .interval import Resampling
from .options import DEFAULT_STEP, SCORE_DOCS, checked_step
from .skill import NO_RANGE, Skills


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
    random_state: int | np.random.Generator | None = 0,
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
    source = relevance_source(phi_trues, ph)
    score = sera(checked_step(step))
    resampling = Resampling.checked(confidence_level, n_resamples, random_state)
    cases = _pair(trues, first, second, source, groups, block, nan_policy, sample_weight)
    _run_pair(cases, {"sera": score})
    gap = gap_in(score, cases, resampling)
    if gap.why_unknown:
        warn(f"SERA's difference has no interval, as {gap.why_unknown}.")
    return SeraDifference(gap.difference, gap.low, gap.high, resampling.level)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Columns):
    """The table that `compare` gives.

    Attributes
    ----------
    columns
        The "score", its value for the "first" and the "second" model, their "difference", and the
        "low" and "high" end of its interval.
    notes
        Sentences that say why some intervals are NaN, if any are.
    """

    notes: tuple[str, ...] = ()

    def _parts(self, rows: int | None) -> list[Part | str]:
        return [*super()._parts(rows), *self.notes]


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
    random_state: int | np.random.Generator | None = 0,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Comparison:
    """The interval of `sera_difference`, for `skill` and each sum or mean that `evaluate` gives.

    A count, such as the hits or a score of your own whose terms are booleans, has an interval of
    its own. That stays within the possible counts, and holds also when few cases differ.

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
    ['sera', 'skill', 'tw_mse']
    """
    ph = as_relevance(ph, "ph")
    resampling = Resampling.checked(confidence_level, n_resamples, random_state)
    found = all_scores(ph, scores, step=step, threshold=threshold)
    summed = {name: score for name, score in found.items() if score.per_case}
    cases = _pair(trues, first, second, ph, groups, block, nan_policy, sample_weight)
    values = _run_pair(cases, summed)
    gaps = {name: gap_in(score, cases, resampling) for name, score in summed.items()}

    skills = Skills(cases, ph)
    values["skill"] = np.array(skills.values)
    if skills.target is None:
        gaps["skill"] = Gap(math.nan, why_unknown=NO_RANGE)
    else:
        gaps["skill"] = skills.lead(0, 1).gap(cases.codes, resampling)
    return _comparison(values, gaps)


def _comparison(values: dict[str, Floats], gaps: dict[str, Gap]) -> Comparison:
    """A row for each score, with those first that the leaderboard prints."""
    rows = []
    unknown = defaultdict(list)
    deciding = [name for name in DECIDING if name in gaps]
    others = [name for name in gaps if name not in DECIDING]
    for name in deciding + others:
        gap = gaps[name]
        if math.isinf(gap.high):
            gap = Gap(gap.difference, why_unknown="too few cases or groups carry the difference")
        rows.append((name, *values[name].tolist(), gap.difference, gap.low, gap.high))
        if gap.why_unknown:
            unknown[gap.why_unknown].append(name)
    notes = [f"No interval for {', '.join(names)}, as {why}." for why, names in unknown.items()]
    header = ("score", "first", "second", "difference", "low", "high")
    return Comparison(transposed(header, rows), tuple(notes))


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


def _run_pair(cases: Cases, scores: dict[str, Score]) -> dict[str, Floats]:
    """Both models' value of each score."""
    values = Plan(scores).run(cases._replace(codes=None))
    if len(cases.trues) < 2 or not np.isfinite(values["sera"]).all():
        raise ValueError("An interval needs two or more cases, and finite predictions.")
    return values


def _units(rows: int, groups: Labels | Table | None, block: int | None) -> Codes | None:
    """The number of the independent unit that each case is in, or None if each is its own."""
    codes = None if groups is None else encode(groups, "groups", rows)[0].astype(np.intp)
    if block is None:
        return codes
    block = whole_number(block, "block", 1)
    if codes is None:
        return np.arange(rows) // block
    # Blocks are cut within each group, so the rows are taken group by group, in their own order.
    order = codes.argsort(kind="stable")
    by_group = codes[order]
    place_in_group = np.arange(rows) - by_group.searchsorted(by_group)
    starts_a_block = place_in_group % block == 0
    codes[order] = starts_a_block.cumsum() - 1
    return codes
