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
def sera_plan(step: float | None, *, curve: bool, norm: bool) -> Plan:
    """The plan for SERA, with the sums for its `curve` and for its `norm` if they are wanted."""
    scores = {"sera": sera(step)}
    if curve and step is not None:
        scores = sera_and_curve(step)
    if norm:
        scores["norm"] = ser(0)
    return Plan(scores)


def sera_result(
    plan: Plan, sums: Sums, step: float | None, *, curve: bool, cases: Cases | None = None
) -> Scores | SeraResult:
    """The scores, or with `curve` a `SeraResult`.

    The curve of `step=None` is no sum of a fixed length, so it needs the `cases` themselves.
    """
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

    if step is None and cases is not None:
        thresholds, errors = _exact_curves(cases)
    else:
        thresholds = cutoffs(step)
        errors = found["curve"]
    if sums.names is None:
        errors = errors[0]
    return SeraResult(scores, errors / divisor, thresholds, step)


def _exact_curves(cases: Cases) -> tuple[Floats, Floats]:
    """The cut-offs, and each model's SER at them. SER changes only at some case's relevance."""
    # Two more cases without an error make the curve run from 0 to 1.
    phi = np.append(cases.targets().phi.clip(None, 1), [0, 1])
    # Under as_iron, a relevance may be negative. Such a case reaches no cut-off.
    order = phi.argsort()[np.count_nonzero(phi < 0) :]
    ascending = phi[order]
    first_of_each = np.flatnonzero(np.diff(ascending, prepend=-1))
    refuse_long_curves(len(first_of_each), len(cases.models.columns))

    at_each_relevance = []
    for squares in each_case(cases, squared_error):
        in_order = np.append(squares, [0, 0])[order]
        at_each_relevance.append(np.add.reduceat(in_order, first_of_each))
    return ascending[first_of_each], sums_from_the_top(np.array(at_each_relevance))
