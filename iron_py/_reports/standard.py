"""The standard metrics that IRon reports beside SERA."""

import math
import re
from typing import cast

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.input import as_column, columns_of
from .._base.models import as_models, by_name
from .._base.options import number
from .._base.types import Data, NanPolicy, Numbers, Predictions, Scores, Table, by_model
from .._engine.cases import read_cases
from .._engine.limits import refuse_out_of_range
from .._engine.plan import Plan
from .._relevance.control import PhiControl, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._scores import sera, standard
from .options import DEFAULT_STEP, SCORE_DOCS

#: The metrics that IRon has, in its order.
_NAMES = ("mae", "mse", "rmse", "corr", "bias", "variance")
#: Each plan is made once, as that takes longer than scoring a thousand rows.
_PLANS = {name: Plan({name: standard.columns()[name]}) for name in _NAMES}


@by_model
@shares_docs(SCORE_DOCS)
def mae(
    trues: Data,
    preds: Predictions,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""The mean absolute error.

    $$\mathrm{MAE} = \frac1n \sum_i |\hat y_i - y_i|$$

    Examples
    --------
    >>> from iron_py import mae
    >>> mae([1, 2, 3, 4], [1, 2, 3, 8])
    1.0
    """
    return _metric("mae", trues, preds, nan_policy, sample_weight)


@by_model
@shares_docs(SCORE_DOCS)
def mse(
    trues: Data,
    preds: Predictions,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""The mean squared error.

    $$\mathrm{MSE} = \frac1n \sum_i (\hat y_i - y_i)^2$$

    Examples
    --------
    >>> from iron_py import mse
    >>> mse([1, 2, 3, 4], [1, 2, 3, 8])
    4.0
    """
    return _metric("mse", trues, preds, nan_policy, sample_weight)


@by_model
@shares_docs(SCORE_DOCS)
def rmse(
    trues: Data,
    preds: Predictions,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""The square root of `mse`.

    $$\mathrm{RMSE} = \sqrt{\frac1n \sum_i (\hat y_i - y_i)^2}$$

    Examples
    --------
    >>> from iron_py import rmse
    >>> rmse([1, 2, 3, 4], [1, 2, 3, 8])
    2.0
    """
    return _metric("rmse", trues, preds, nan_policy, sample_weight)


@by_model
@shares_docs(SCORE_DOCS)
def corr(
    trues: Data,
    preds: Predictions,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""Pearson's correlation. It is NaN where either side is constant, as R's is NA.

    $$r = \frac{\mathrm{cov}(y, \hat y)}{\mathrm{sd}(y)\,\mathrm{sd}(\hat y)}$$

    Examples
    --------
    >>> from iron_py import corr
    >>> round(corr([1, 2, 3], [1, 3, 2]), 6)
    0.5
    """
    return _metric("corr", trues, preds, nan_policy, sample_weight)


@by_model
@shares_docs(SCORE_DOCS)
def bias(
    trues: Data,
    preds: Predictions,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> Scores:
    r"""The square of the mean error.

    $$\mathrm{bias} = \Big(\frac1n \sum_i (\hat y_i - y_i)\Big)^2$$

    Examples
    --------
    >>> from iron_py import bias
    >>> bias([1, 2, 3, 4], [1, 2, 3, 8])
    1.0
    """
    return _metric("bias", trues, preds, nan_policy, sample_weight)


@shares_docs(SCORE_DOCS)
def variance(
    preds: Data, *, nan_policy: NanPolicy = "raise", sample_weight: Data | None = None
) -> float:
    r"""The variance of one model's predictions, with the divisor n.

    $$\mathrm{variance} = \frac1n \sum_i \big(\hat y_i - \mathrm{mean}(\hat y)\big)^2$$

    Parameters
    ----------
    preds
        One model's predictions.

    Returns
    -------
    float
        In the target's units, squared.

    Examples
    --------
    >>> from iron_py import variance
    >>> variance([1, 2, 3, 4])
    1.25
    """
    refuse_reordered(preds=preds, sample_weight=sample_weight)
    values = as_column(preds, "preds")
    zeros = np.broadcast_to(0.0, len(values))  # The variance needs no target.
    return cast(float, _metric("variance", zeros, values, nan_policy, sample_weight))


@shares_docs(SCORE_DOCS)
def eval_stats(
    formula: str,
    train: Table,
    test: Table,
    y_pred: Data,
    phi_parms: Relevance | None = None,
    cf: float = PhiControl.coef,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Data | None = None,
) -> dict[str, dict[str, float]]:
    """One model's standard metrics and SERA, as IRon's `eval.stats` gives them.

    Parameters
    ----------
    formula
        "y ~ ." or just "y", where y is the target's column.
    train, test
        Data frames or mappings that hold that column.
    y_pred
        The predictions for the rows of `test`.
    phi_parms
        The relevance function. By default it is fitted on the training target.
    cf
        The `coef` of that fit.

    Returns
    -------
    dict
        Under the key "overall", a dict of "mae", "mse", "rmse", "corr", "bias", "variance" and
        "sera".

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py import eval_stats
    >>> table = {"y": np.array([1, 2, 3, 4, 5, 7, 30])}
    >>> round(eval_stats("y ~ .", table, table, table["y"] + 1)["overall"]["sera"], 3)
    2.387
    """
    refuse_reordered(test=test, y_pred=y_pred, sample_weight=sample_weight)
    trues = _response(formula, test, "test")
    preds, *more = as_models(y_pred, len(trues), "y_pred").columns
    if more:
        raise ValueError("y_pred holds several models. Call eval_stats once for each.")
    if phi_parms is None:
        phi_parms = phi_control(_response(formula, train, "train"), coef=number(cf, "cf", 0))
    ph = as_relevance(phi_parms, "phi_parms")
    cases = read_cases(trues, preds, ph, nan_policy, sample_weight)
    found = Plan({"sera": sera.sera(DEFAULT_STEP)} | standard.columns()).run(cases)
    return {"overall": {name: found[name].item() for name in (*_NAMES, "sera")}}


def _response(formula: str, table: Table, name: str) -> Numbers:
    """The column of `table` that stands left of the formula's tilde."""
    columns = columns_of(table, name)
    if columns is None:
        raise ValueError(f"{name} must be a data frame or a mapping, not {type(table).__name__}.")
    if not isinstance(formula, str):
        raise ValueError(f"formula must be text such as 'y ~ .', not {formula!r}.")
    left = formula.partition("~")[0].strip()
    for response in (formula, left.strip("`")):
        if response in columns:
            return as_column(columns[response], f"{name}'s target {response!r}")
    if re.search(r"[-+*/^(]", left) and not left.startswith("`"):
        raise ValueError(
            f"formula has the transformed response {left!r}. Store the transformed target in a "
            "column of train and test, and name that column."
        )
    raise ValueError(f"formula names {left!r}, but {name} has the columns {list(columns)}.")


def _metric(
    name: str, trues: Data, preds: Predictions, nan_policy: NanPolicy, sample_weight: Data | None
) -> Scores:
    cases = read_cases(trues, preds, None, nan_policy, sample_weight)
    scores = _PLANS[name].run(cases)[name].tolist()
    # A rule may leave float64's range where its sums did not, as by squaring a mean.
    for score, column in zip(scores, cases.models.columns, strict=True):
        if standard.TINY < score * score < math.inf:
            continue
        # The correlation with a constant is rightly NaN.
        if name == "corr" and (_is_constant(cases.trues) or _is_constant(column)):
            continue
        refuse_out_of_range(score, cases.trues, column)
    return by_name(cases.models.names, scores)


def _is_constant(column: Numbers) -> bool:
    return bool(column.min() == column.max())
