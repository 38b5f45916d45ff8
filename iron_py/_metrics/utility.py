"""Utility, and the precision, recall and F built on it (Ribeiro, 2011), as R's uba has them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict, Unpack, cast, overload

import numpy as np

from .._base.blocks import join_blocks
from .._base.groups import Groups
from .._base.input import refuse_infinite
from .._base.models import by_name
from .._base.options import flag, number
from .._base.types import Array, Data, Floats, NanPolicy, Numbers, OneModel, Predictions, Table
from .._base.warning import warn
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.phi import PHI_COST, phi
from .._relevance.precision import on_points
from .bumps import relevance_bumps
from .cases import Cases, read_cases, refuse_no_cases

#: What uba puts in place of a threshold of 0, which would make every value an event.
_THRESHOLD_FOR_ZERO = 0.01


@dataclass(frozen=True)
class UtilityScores:
    """One model's scores. Higher is better for all.

    Attributes
    ----------
    mean
        The mean utility, from -1 to 1: uba's "MU".
    normalised
        The same from 0 to 1: uba's "NMU".
    precision, recall, f
        From 0 to 1: uba's "P", "R" and "Fm".
    """

    mean: float
    normalised: float
    precision: float
    recall: float
    f: float


class Utilities(NamedTuple):
    """For each case of one model: its utility, and the relevance of its target and prediction."""

    values: Floats
    of_trues: Floats
    of_preds: Floats


class _Options(TypedDict, total=False):
    p: float
    tolerance: float | None
    as_uba: bool
    nan_policy: NanPolicy


class _ScoreOptions(_Options, total=False):
    threshold: float
    beta: float
    sample_weight: Data | None


@overload
def utility(trues: Data, preds: OneModel, ph: Control, **options: Unpack[_Options]) -> Floats: ...
@overload
def utility(
    trues: Data, preds: Table, ph: Control, **options: Unpack[_Options]
) -> dict[Any, Floats]: ...
def utility(
    trues: Data,
    preds: Predictions,
    ph: Control,
    *,
    p: float = 0.5,
    tolerance: float | None = None,
    as_uba: bool = False,
    nan_policy: NanPolicy = "raise",
) -> Floats | dict[Any, Floats]:
    r"""The utility of each prediction: its benefit less its cost, from -1 to 1.

    $$u = \phi(y)\,(1 - \Gamma_B) - (p\,\phi(y) + (1 - p)\,\phi(\hat y))\,\Gamma_C$$

    $\Gamma_B$ and $\Gamma_C$ rise from 0 to 1 with the error. The benefit is gone once the
    prediction leaves the target's bump of relevance, and the cost is full once it reaches the next
    bump's peak. So a false alarm on an ordinary case has a cost, which it hardly has in SERA.

    Parameters
    ----------
    trues, preds, nan_policy
        As for `sera`.
    ph
        The relevance function. uba's automatic one is `phi_control(y, asym=False)`.
    p
        The share of the cost that is for missing a relevant value. The rest is for false alarms.
    tolerance
        The largest error that has any benefit, in the target's units. It serves a lone bump, and
        one that relevance jumps into. Without it, such a bump takes the least tolerance of the
        others; if there are none, as on a mostly-zero target, it is required.
    as_uba
        Give uba's numbers also where relevance only falls, which uba takes as one bump, and
        where it jumps, which uba scores as a miss whatever the prediction. The default
        `tolerance` is then uba's `loss.control(trues)$tloss`.

    Returns
    -------
    ndarray or dict
        A value for each case; for several models, by name.

    References
    ----------
    Ribeiro (2011), "Utility-based Regression", PhD thesis, University of Porto.

    Examples
    --------
    >>> from iron_py import phi_control, utility
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> utility([10, 10, 0], [10, 5, 10], ph).tolist()  # a hit, half a miss, a false alarm
    [1.0, 0.3125, -0.25]
    """
    cases = read_cases(trues, preds, None, as_control(ph, "ph"), nan_policy)
    found = utilities(cases, p=p, tolerance=tolerance, as_uba=as_uba)
    return by_name(cases.models.names, [one.values for one in found])


@overload
def utility_scores(
    trues: Data, preds: OneModel, ph: Control, **options: Unpack[_ScoreOptions]
) -> UtilityScores: ...
@overload
def utility_scores(
    trues: Data, preds: Table, ph: Control, **options: Unpack[_ScoreOptions]
) -> dict[Any, UtilityScores]: ...
def utility_scores(
    trues: Data,
    preds: Predictions,
    ph: Control,
    *,
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    as_uba: bool = False,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> UtilityScores | dict[Any, UtilityScores]:
    r"""Mean utility, and precision, recall and F for the rare values.

    An event is a value whose relevance is at least `threshold`. With $u$ from `utility`,

    $$\mathrm{precision} = \frac{\sum (1 + u)}{\sum (1 + \phi(\hat y))}, \qquad
    \mathrm{recall} = \frac{\sum (1 + u)}{\sum (1 + \phi(y))},$$

    over the predicted and over the true events. Without any, the score is 0, with a warning.

    Parameters
    ----------
    trues, preds, ph, p, tolerance, as_uba, nan_policy
        As for `utility`.
    threshold
        uba's `event.thr`. As there, 0 stands for 0.01.
    beta
        How many times as much recall counts as precision, in F.
    sample_weight
        The cases' own weights, by which they count in every sum.

    Returns
    -------
    UtilityScores or dict
        For several models, by name.

    References
    ----------
    Ribeiro (2011), "Utility-based Regression", PhD thesis, University of Porto.

    Examples
    --------
    >>> from iron_py import phi_control, utility_scores
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> scores = utility_scores([10, 10, 0], [10, 5, 10], ph)
    >>> scores.precision, scores.recall
    (0.6875, 0.828125)
    """
    threshold, beta = number(threshold, "threshold", 0, 1), number(beta, "beta", 0)
    cases = read_cases(trues, preds, None, as_control(ph, "ph"), nan_policy, sample_weight)
    groups, scores = Groups(len(cases.trues), cases.own), []
    found = utilities(cases, p=p, tolerance=tolerance, as_uba=as_uba)
    for name, one in zip(cases.models.names or [None], found, strict=True):
        label = "preds" if name is None else f"preds[{name!r}]"
        for source, relevance, score in (
            (label, one.of_preds, "precision"),
            ("trues", one.of_trues, "recall"),
        ):
            if relevance.max() < (threshold or _THRESHOLD_FOR_ZERO):
                warn(
                    f"Events are values of relevance {threshold:g} or more. {source} has none, "
                    f"so {score} is 0."
                )
        mean = float(np.average(one.values, weights=cases.own))
        events = event_scores(one, groups, threshold, beta)
        scores.append(UtilityScores(mean, (mean + 1) / 2, *map(float, events.values())))
    return by_name(cases.models.names, scores)


def event_scores(
    found: Utilities | None, groups: Groups, threshold: float, beta: float
) -> dict[str, Array]:
    """Each group's precision, recall and F. Without utilities, they are NaN."""

    def over_events(u: Floats, relevance: Floats) -> Array:
        def visit(block: slice) -> Floats:
            events = relevance[block] >= (threshold or _THRESHOLD_FOR_ZERO)
            # Under as_iron, relevance may leave [0, 1], and then u may fall below -1.
            terms = np.abs(1 + u[block]), 1 + relevance[block]
            return np.array([groups.add(events * term, block) for term in terms])

        return _ratio(*groups.over_blocks(visit))

    if found is None:
        return dict.fromkeys(("precision", "recall", "f"), np.full(groups.count, np.nan))
    precision, recall = (over_events(found.values, r) for r in (found.of_preds, found.of_trues))
    f = _ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)
    return {"precision": precision, "recall": recall, "f": f}


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.where(whole, whole, 1)


def utilities(
    cases: Cases,
    p: float = 0.5,
    tolerance: float | None = None,
    as_uba: bool = False,
    relevance: Floats | None = None,
) -> Iterator[Utilities]:
    """Those of each model in turn. `relevance` is `cases.phi()`, if the caller has it."""
    p, control = number(p, "p", 0, 1), cast(PhiControl, cases.relevance)
    refuse_no_cases(len(cases.trues))
    of_trues = cases.phi() if relevance is None else relevance
    y = on_points(cases.trues, control)
    bumps = relevance_bumps(control, flag(as_uba, "as_uba"), tolerance)
    if bumps.lack_tolerance and as_uba:
        bumps = relevance_bumps(control, as_uba, default_tolerance(y))
    if bumps.lack_tolerance:
        raise ValueError(
            "tolerance is missing. The control points of ph coincide or are level, so they do not "
            "say how large an error may be. Pass tolerance: the largest error that is still of "
            "use, in the target's units."
        )

    def of_model(preds: Numbers) -> Utilities:
        refuse_infinite(preds, "preds")
        of_preds = phi(preds, control)

        def visit(block: slice) -> Floats:
            lost, incurred = bumps.losses(y[block], on_points(preds[block], control))
            cost = p * of_trues[block] + (1 - p) * of_preds[block]
            return of_trues[block] * (1 - lost) - cost * incurred

        return Utilities(join_blocks(len(y), visit, cost=3 * PHI_COST), of_trues, of_preds)

    return map(of_model, cases.models.columns)


def default_tolerance(y: Floats) -> float:
    r"""uba's `tloss`: $3\,\mathrm{sd}(|y - \bar y|) \sqrt{\ln n / n}$."""
    if len(y) < 2:
        raise ValueError("One case gives no default for tolerance. Pass it, or more cases.")
    return float(3 * np.abs(y - y.mean()).std(ddof=1) * math.sqrt(math.log(len(y)) / len(y)))
