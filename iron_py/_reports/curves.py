"""SERA with its curve and its norm, from sums that arrays, batches and Dask all add up alike."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .._base.models import by_name
from .._base.types import Floats, Scores
from .._engine.cases import Cases
from .._engine.limits import refuse_long_curves
from .._engine.plan import Plan, Sums, each_case
from .._engine.tallies import sums_from_the_top
from .._scores.score import squared_error
from .._scores.sera import ser, sera, sera_and_curve
from .options import cutoffs


@dataclass(frozen=True, eq=False)
class SeraResult:
    """SERA with the SER curves under it.

    Attributes
    ----------
    sera
        A float for one model, or a dict by name for several.
    errors
        SER at each threshold; for several models, a row each. `errors.ravel()` is R's vector.
    thrs
        The relevance thresholds.
    step
        Their spacing, or None where they are the cases' own relevances.
    """

    sera: Scores
    errors: Floats
    thrs: Floats
    step: float | None


@lru_cache
def sera_plan(step: float | None, curve: bool, norm: bool) -> Plan:
    scores = sera_and_curve(step) if curve and step else {"sera": sera(step)}
    return Plan(scores | {"norm": ser(0)} if norm else scores)


def sera_result(
    plan: Plan, sums: Sums, step: float | None, curve: bool, cases: Cases | None = None
) -> Scores | SeraResult:
    """The exact curve is no sum of a fixed length, so it needs the `cases` themselves."""
    found = plan.results(sums)
    divisor = found["norm"].item(0) if "norm" in found else 1.0
    if not 0 < divisor < math.inf:
        raise ValueError(
            f"norm=True divides by the first model's squared error, here {divisor:g}. "
            "Put another model first, or leave norm off."
        )
    scores = by_name(sums.names, [score / divisor for score in found["sera"].tolist()])
    if not curve:
        return scores
    thrs, errors = _exact_curves(cases) if cases and not step else (cutoffs(step), found["curve"])
    return SeraResult(scores, (errors if sums.names else errors[0]) / divisor, thrs, step)


def _exact_curves(cases: Cases) -> tuple[Floats, Floats]:
    """SER changes only at a relevance that some case has, so those are the cut-offs."""
    phi = np.append(cases.targets().phi.clip(None, 1), [0, 1])  # Two more cases add the ends.
    order = phi.argsort()[np.count_nonzero(phi < 0) :]
    ranked = phi[order]
    firsts = np.flatnonzero(np.diff(ranked, prepend=-1))
    refuse_long_curves(len(firsts), len(cases.models.columns))
    squares = (np.append(terms, [0, 0])[order] for terms in each_case(cases, squared_error))
    bins = np.array([np.add.reduceat(terms, firsts) for terms in squares])
    return ranked[firsts], sums_from_the_top(bins)
