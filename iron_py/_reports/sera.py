"""Squared errors by relevance: SER, its area SERA, SERA's R², and `tw_mse`."""

# `sera` takes its flags by position too, in IRon's order.
# ruff: noqa: FBT001, FBT002

from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from .._base.docs import shares_docs
from .._base.models import by_name
from .._base.options import flag, number
from .._base.types import Data, NanPolicy, OneModel, Predictions, Scores, Table, by_model
from .._engine.cases import read_cases, relevance_source
from .._engine.plan import Plan
from .._relevance.control import Control, Relevance, as_control
from .._scores import sera as definition
from .._scores import threshold
from .curves import SeraResult, sera_plan, sera_result
from .options import DEFAULT_STEP, PAPER, SCORE_DOCS, checked_step


@by_model
@shares_docs(SCORE_DOCS, PAPER)
def ser(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | Relevance | None = None,
    ph: Relevance | None = None,
    t: float = 0,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""The sum of squared errors over the cases whose relevance is at least `t`.

    $$\mathrm{SER}_t = \sum_{i:\ \phi(y_i) \ge t} (\hat y_i - y_i)^2$$

    Parameters
    ----------
    t
        The relevance cut-off.

    Examples
    --------
    >>> from iron_py import ser
    >>> ser([1, 2, 9], [2, 2, 6], phi_trues=[0, 0.5, 1], t=0.5)
    9.0
    """
    plan = Plan({"ser": definition.ser(number(t, "t"))})
    cases = read_cases(trues, preds, relevance_source(phi_trues, ph), nan_policy, sample_weight)
    return by_name(cases.models.names, plan.run(cases)["ser"].tolist())


class _Options(TypedDict, total=False):
    nan_policy: NanPolicy
    sample_weight: Data | None


type _Phi = Data | Relevance | None


# fmt: off
@overload
def sera(trues: Data, preds: OneModel, phi_trues: _Phi = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: Literal[False] = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> float: ...
@overload
def sera(trues: Data, preds: Table, phi_trues: _Phi = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: Literal[False] = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> dict[Any, float]: ...
@overload
def sera(trues: Data, preds: Predictions, phi_trues: _Phi = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         *, return_err: Literal[True], norm: bool = ..., **options: Unpack[_Options],
         ) -> SeraResult: ...
@overload
def sera(trues: Data, preds: Predictions, phi_trues: _Phi = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: bool = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> Scores | SeraResult: ...
# fmt: on
@shares_docs(SCORE_DOCS, PAPER)
def sera(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | Relevance | None = None,
    ph: Relevance | None = None,
    pl: bool = False,
    m_name: str = "Model",
    step: float | None = DEFAULT_STEP,
    return_err: bool = False,
    norm: bool = False,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores | SeraResult:
    r"""The area under the curve of SER against the relevance cut-off. Lower is better.

    $$\mathrm{SERA} = \int_0^1 \mathrm{SER}_t \, dt, \qquad
    \mathrm{SER}_t = \sum_{i:\ \phi(y_i) \ge t} (\hat y_i - y_i)^2$$

    As in IRon, the integral is taken by the trapezoid rule. SERA is a sum, so it compares models
    only on the same cases and under the same relevance.

    Parameters
    ----------
    pl
        Draw the SER curves on a new pyplot figure.
    m_name
        A lone model's name in that figure.
    return_err
        Return a `SeraResult`, which also holds the curves.
    norm
        Divide by the first model's SER at 0.

    Returns
    -------
    float, dict or SeraResult
        A float for one model, or a dict by name for several. With `return_err`, a `SeraResult`.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py import phi_control, sera
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> round(sera(y, y + 1, ph=phi_control(y)), 3)
    2.387
    """
    step = checked_step(step)
    pl = flag(pl, "pl")
    return_err = flag(return_err, "return_err")
    curve = pl or return_err
    plan = sera_plan(step, curve=curve, norm=flag(norm, "norm"))
    cases = read_cases(trues, preds, relevance_source(phi_trues, ph), nan_policy, sample_weight)
    result = sera_result(plan, plan.add(cases), step, curve=curve, cases=cases)
    if pl and isinstance(result, SeraResult):
        from ..plot import ser_curves

        ser_curves(result, name=m_name)
        return result if return_err else result.sera
    return result


@by_model
@shares_docs(SCORE_DOCS, PAPER)
def sera_r2(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | Relevance | None = None,
    ph: Relevance | None = None,
    *,
    step: float | None = DEFAULT_STEP,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""SERA against that of the best constant: 1 is perfect, and 0 is no better than a constant.

    With the weights $w$ of `sera_weights`,

    $$R^2 = 1 - \frac{\sum w\,(\hat y - y)^2}{\sum w\,(c - y)^2}, \qquad
    c = \frac{\sum w\,y}{\sum w}.$$

    Examples
    --------
    >>> from iron_py import sera_r2
    >>> sera_r2([0, 2, 4], [1, 2, 3], phi_trues=[1, 1, 1])
    0.75
    """
    plan = Plan({"r2": definition.columns(checked_step(step))["sera_r2"]})
    cases = read_cases(trues, preds, relevance_source(phi_trues, ph), nan_policy, sample_weight)
    scores = plan.run(cases)["r2"]
    if np.isnan(scores).any():
        raise ValueError(
            "trues has fewer than two different values that count, so a constant is already "
            "perfect. Use sera itself."
        )
    return by_name(cases.models.names, scores.tolist())


@by_model
@shares_docs(SCORE_DOCS)
def tw_mse(
    trues: Data,
    preds: Predictions,
    ph: Control,
    *,
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> Scores:
    r"""The threshold-weighted mean squared error. Lower is better.

    $$\mathrm{TW} = \frac1n \sum_i 2 \int_{y_i}^{\hat y_i} (t - y_i)\,\phi(t)\,dt$$

    SERA weighs an error by the relevance of the outcome. This weighs every value between outcome
    and prediction, so a false alarm costs too, and the true mean is the best prediction. It is the
    MSE where relevance is 1 throughout. A model that predicts too timidly can still lower it by
    leaning, so only `skill` tells which model knows more.

    Parameters
    ----------
    ph
        A control, whose curve is integrated exactly, clipped to [0, 1].

    References
    ----------
    Taggart (2022), "Evaluation of point forecasts for extreme events using consistent scoring
    functions".

    Examples
    --------
    >>> from iron_py import phi_control, tw_mse
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> {name: round(tw, 6) for name, tw in tw_mse([0, 20], {"low": -3, "high": 20}, ph).items()}
    {'low': 115.0, 'high': 185.0}
    """
    control = as_control(ph, "ph")
    cases = read_cases(trues, preds, control, nan_policy, sample_weight)
    cases.refuse_bad_values(finite=True)
    # Relevance counts all the way from a target to its prediction. So the plan is not told of it,
    # or it would warn needlessly when no target is relevant.
    found = Plan(threshold.columns(control)).run(cases._replace(relevance=None))
    return by_name(cases.models.names, found["tw_mse"].tolist())
