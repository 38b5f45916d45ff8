"""Squared error over the relevant cases (SER), and its area over all cut-offs (SERA)."""

from typing import Any, Literal, TypedDict, Unpack, overload

from .._base.groups import Groups
from .._base.input import as_floats
from .._base.models import by_name
from .._base.options import flag, number
from .._base.types import Data, NanPolicy, OneModel, Predictions, Scores, Table, by_model
from .._relevance.control import Relevance
from .cases import read_cases
from .moments import mean_squared_deviation
from .passes import add_ser, add_sera, weights_of
from .steps import DEFAULT_STEP, checked_step
from .totals import SeraResult


@by_model
def ser(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | None = None,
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
    trues, preds, phi_trues, ph, nan_policy, sample_weight
        As for `sera`.
    t
        The relevance cut-off.

    Returns
    -------
    float or dict
        For several models, by name.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> from iron_py import ser
    >>> ser([1, 2, 9], [2, 2, 6], phi_trues=[0, 0.5, 1], t=0.5)
    9.0
    """
    t = number(t, "t")
    return add_ser(read_cases(trues, preds, phi_trues, ph, nan_policy, sample_weight), t).by_name()


class _Options(TypedDict, total=False):
    nan_policy: NanPolicy
    sample_weight: Data | None


# fmt: off
@overload
def sera(trues: Data, preds: OneModel, phi_trues: Data | None = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: Literal[False] = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> float: ...
@overload
def sera(trues: Data, preds: Table, phi_trues: Data | None = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: Literal[False] = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> dict[Any, float]: ...
@overload
def sera(trues: Data, preds: Predictions, phi_trues: Data | None = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         *, return_err: Literal[True], norm: bool = ..., **options: Unpack[_Options],
         ) -> SeraResult: ...
@overload
def sera(trues: Data, preds: Predictions, phi_trues: Data | None = ..., ph: Relevance | None = ...,
         pl: bool = ..., m_name: str = ..., step: float | None = ...,
         return_err: bool = ..., norm: bool = ..., **options: Unpack[_Options],
         ) -> Scores | SeraResult: ...
# fmt: on
def sera(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | None = None,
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
    trues
        The observed target.
    preds
        One model (a vector, a single column or a scalar), which gives a float; or several (a
        data frame, a mapping or an `(n, k)` array), which give a dict by name. Rows are
        matched by position.
    phi_trues
        The relevance of each case. It wins over `ph`.
    ph
        The relevance function: a control, usually fitted on the training target, or any function
        that maps each value of a vector to [0, 1].
    pl
        Draw the SER curves on a new pyplot figure.
    m_name
        A lone model's name in that figure.
    step
        The spacing of the cut-offs, from 1e-9 to 0.5. None gives the exact integral.
    return_err
        Return a `SeraResult`, which also holds the curves.
    norm
        Divide by the first model's SER at 0.
    nan_policy
        "raise", or "omit" to drop incomplete rows for all models.
    sample_weight
        The cases' own weights, which multiply their squared errors.

    Returns
    -------
    float, dict or SeraResult
        A float for one model, or a dict by name for several. With `return_err`, a `SeraResult`.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py import phi_control, sera
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> round(sera(y, y + 1, ph=phi_control(y)), 3)
    2.387
    """
    step, norm = checked_step(step), flag(norm, "norm")
    curve = flag(pl, "pl") | flag(return_err, "return_err")
    cases = read_cases(trues, preds, phi_trues, ph, nan_policy, sample_weight)
    totals = add_sera(cases, step, curve=curve, norm=norm)
    if not curve:
        return totals.by_name()
    result = totals.with_curves(step)
    if pl:
        from ..plot import ser_curves

        ser_curves(result, name=m_name)
    return result if return_err else result.sera


@by_model
def sera_r2(
    trues: Data,
    preds: Predictions,
    phi_trues: Data | None = None,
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

    Parameters
    ----------
    trues, preds, phi_trues, ph, step, nan_policy, sample_weight
        As for `sera`.

    Returns
    -------
    float or dict
        For several models, by name.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction", which defines
    SERA.

    Examples
    --------
    >>> from iron_py import sera_r2
    >>> sera_r2([0, 2, 4], [1, 2, 3], phi_trues=[1, 1, 1])
    0.75
    """
    step = checked_step(step)
    cases = read_cases(trues, preds, phi_trues, ph, nan_policy, sample_weight)
    totals = add_sera(cases, step).checked()
    y, weights = as_floats(cases.trues, "trues"), weights_of(cases, step)
    counted = y[weights > 0]
    if not len(counted) or counted.min() == counted.max():
        raise ValueError(
            "trues has fewer than two different values that count, so a constant is already "
            "perfect. Use sera itself."
        )
    weighted = Groups(len(y), weights)
    baseline = weighted.size * mean_squared_deviation(y, weighted)
    return by_name(totals.names, (1 - totals.scores / baseline).tolist())
