"""Utility, and the precision, recall and F built on it (Ribeiro, 2011), as R's uba has them."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from .._base.docs import shares_docs
from .._base.input import finite_vector
from .._base.models import by_name
from .._base.options import flag, number
from .._base.types import Data, Floats, NanPolicy, Predictions, by_model
from .._base.warning import warn
from .._engine.cases import Cases, read_cases, refuse_no_cases
from .._engine.plan import Plan, each_case
from .._relevance.control import Control, PhiControl, as_control
from .._scores.bumps import relevance_bumps
from .._scores.score import Score, Sum, mean
from .._scores.utility import Utility, columns, events
from .options import SCORE_DOCS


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
        uba's "P", "R" and "Fm". They are not alarm rates, and can exceed 1.
    """

    mean: float
    normalised: float
    precision: float
    recall: float
    f: float


@by_model
@shares_docs(SCORE_DOCS)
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
        `tolerance` is then `loss_control(trues)`.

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
    cases = read_cases(trues, preds, as_control(ph, "ph"), nan_policy)
    term = _utility_term(cases, p=p, tolerance=tolerance, as_uba=as_uba)
    return by_name(cases.models.names, each_case(cases, term))


@by_model
@shares_docs(utility, SCORE_DOCS)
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
    threshold
        uba's `event.thr`. As there, 0 stands for 0.01.
    beta
        How many times as much recall counts as precision, in F.

    Returns
    -------
    UtilityScores or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import phi_control, utility_scores
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> scores = utility_scores([10, 10, 0], [10, 5, 10], ph)
    >>> scores.precision, scores.recall
    (0.6875, 0.828125)
    """
    threshold = number(threshold, "threshold", 0, 1)
    beta = number(beta, "beta", 0)
    cases = read_cases(trues, preds, as_control(ph, "ph"), nan_policy, sample_weight)
    term = _utility_term(cases, p=p, tolerance=tolerance, as_uba=as_uba)
    is_predicted, is_true = events(threshold)
    plan = Plan(
        {
            "mean": mean(term),
            **columns(term, threshold, beta),
            "predicted events": Score((Sum(among=is_predicted),)),
            "true events": Score((Sum(among=is_true),)),
        }
    )
    # The plan need not warn of a target without relevance, as the warnings below say more.
    found = plan.results(plan.add(cases)._replace(relevant=True))

    scores = []
    for model, name in enumerate(cases.models.names or [None]):
        own = {key: values.item(model) for key, values in found.items()}
        if not own["predicted events"]:
            label = "preds" if name is None else f"preds[{name!r}]"
            _warn_of_no_events(threshold, label, "precision")
        if not own["true events"]:
            _warn_of_no_events(threshold, "trues", "recall")
        normalised = (own["mean"] + 1) / 2
        scores.append(
            UtilityScores(own["mean"], normalised, own["precision"], own["recall"], own["f"])
        )
    return by_name(cases.models.names, scores)


def _warn_of_no_events(threshold: float, label: str, score: str) -> None:
    warn(
        f"Events are values of relevance {threshold:g} or more. {label} has none, so {score} is 0."
    )


def _utility_term(cases: Cases, *, p: float, tolerance: float | None, as_uba: bool) -> Utility:
    """Check the options and the cases' values, and make the term that gives each case's utility."""
    p = number(p, "p", 0, 1)
    as_uba = flag(as_uba, "as_uba")
    refuse_no_cases(len(cases.trues))
    cases.refuse_bad_values(finite=True)
    control = cast(PhiControl, cases.relevance)
    bumps = relevance_bumps(control, as_uba=as_uba, tolerance=tolerance)
    if bumps is None and as_uba:
        of_these_cases = loss_control(cases.targets().value)
        bumps = relevance_bumps(control, as_uba=as_uba, tolerance=of_these_cases)
    if bumps is None:
        raise ValueError(
            "tolerance is missing. The control points of ph coincide or are level, so they do not "
            "say how large an error may be. Pass tolerance: the largest error that is still of "
            "use, in the target's units."
        )
    return Utility(bumps, p)


def loss_control(y: Data) -> float:
    r"""uba's `loss.control(y)$tloss`, to pass as `tolerance`.

    $$3\,\mathrm{sd}(|y - \bar y|) \sqrt{\ln n \,/\, n}$$

    It shrinks as cases are added, so fit it once, on the training or the whole target.

    Parameters
    ----------
    y
        The target, with at least two values and none missing.

    Returns
    -------
    float
        In the target's units.

    Examples
    --------
    >>> from iron_py import loss_control
    >>> round(loss_control([1, 2, 3, 4, 5, 7, 30]), 9)
    11.669674036
    """
    values = finite_vector(y, "y")
    n = len(values)
    if n < 2:
        raise ValueError("y has under two values, which give no tolerance. Pass more cases.")
    distances = np.abs(values - values.mean())
    return float(3 * distances.std(ddof=1) * np.sqrt(np.log(n) / n))
