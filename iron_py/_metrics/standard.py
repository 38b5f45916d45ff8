"""The standard metrics that IRon reports beside SERA."""

import math
import re
from collections.abc import Callable

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.groups import Groups
from .._base.input import (
    as_column,
    as_floats,
    as_vector,
    columns_of,
    finite_target,
    finite_vector,
    refuse_missing,
)
from .._base.models import as_models, by_name
from .._base.options import number
from .._base.types import Array, Data, Floats, Predictions, Scores, Table, by_model
from .._relevance.control import PhiControl, Relevance, as_relevance
from .._relevance.fit import phi_control
from .cases import refuse_no_cases
from .moments import (
    correlation,
    mean_absolute_error,
    mean_squared_deviation,
    mean_squared_error,
    squared_mean_error,
    standard_metrics,
)
from .passes import TINY, refuse_out_of_range
from .sera import sera


@by_model
def mae(trues: Data, preds: Predictions) -> Scores:
    r"""The mean absolute error.

    $$\mathrm{MAE} = \frac1n \sum_i |\hat y_i - y_i|$$

    Parameters
    ----------
    trues, preds
        As for `sera`, with no value missing.

    Returns
    -------
    float or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import mae
    >>> mae([1, 2, 3, 4], [1, 2, 3, 8])
    1.0
    """
    return _each_model(trues, preds, mean_absolute_error)


@by_model
def mse(trues: Data, preds: Predictions) -> Scores:
    r"""The mean squared error.

    $$\mathrm{MSE} = \frac1n \sum_i (\hat y_i - y_i)^2$$

    Parameters
    ----------
    trues, preds
        As for `sera`, with no value missing.

    Returns
    -------
    float or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import mse
    >>> mse([1, 2, 3, 4], [1, 2, 3, 8])
    4.0
    """
    return _each_model(trues, preds, mean_squared_error)


@by_model
def rmse(trues: Data, preds: Predictions) -> Scores:
    r"""The square root of `mse`.

    $$\mathrm{RMSE} = \sqrt{\frac1n \sum_i (\hat y_i - y_i)^2}$$

    Parameters
    ----------
    trues, preds
        As for `sera`, with no value missing.

    Returns
    -------
    float or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import rmse
    >>> rmse([1, 2, 3, 4], [1, 2, 3, 8])
    2.0
    """
    return _each_model(trues, preds, lambda *both: math.sqrt(mean_squared_error(*both)))


@by_model
def corr(trues: Data, preds: Predictions) -> Scores:
    r"""Pearson's correlation. It is NaN where either side is constant, as R's is NA.

    $$r = \frac{\mathrm{cov}(y, \hat y)}{\mathrm{sd}(y)\,\mathrm{sd}(\hat y)}$$

    Parameters
    ----------
    trues, preds
        As for `sera`, with no value missing.

    Returns
    -------
    float or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import corr
    >>> round(corr([1, 2, 3], [1, 3, 2]), 6)
    0.5
    """
    return _each_model(trues, preds, correlation)


@by_model
def bias(trues: Data, preds: Predictions) -> Scores:
    r"""The square of the mean error.

    $$\mathrm{bias} = \Big(\frac1n \sum_i (\hat y_i - y_i)\Big)^2$$

    Parameters
    ----------
    trues, preds
        As for `sera`, with no value missing.

    Returns
    -------
    float or dict
        For several models, by name.

    Examples
    --------
    >>> from iron_py import bias
    >>> bias([1, 2, 3, 4], [1, 2, 3, 8])
    1.0
    """
    return _each_model(trues, preds, squared_mean_error)


def variance(preds: Data) -> float:
    r"""The variance of one model's predictions, with the divisor n.

    $$\mathrm{variance} = \frac1n \sum_i \big(\hat y_i - \mathrm{mean}(\hat y)\big)^2$$

    Parameters
    ----------
    preds
        The predictions, with none missing.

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
    values = as_vector(preds, "preds")
    if not len(values):
        raise ValueError("preds is empty. Pass at least one prediction.")
    result = float(mean_squared_deviation(values, Groups(len(values))))
    if not TINY < result < math.inf:
        refuse_missing(values, "preds")
        refuse_out_of_range(result, values)
    return result


def eval_stats(
    formula: str,
    train: Table,
    test: Table,
    y_pred: Data,
    phi_parms: Relevance | None = None,
    cf: float = PhiControl.coef,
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
    refuse_reordered(test=test, y_pred=y_pred)
    trues = finite_target(_response(formula, test, "test"), "test's target")
    models = as_models(y_pred, len(trues), "y_pred")
    if len(models.columns) > 1:
        raise ValueError("y_pred holds several models. Call eval_stats once for each.")
    refuse_missing(preds := as_floats(models.columns[0], "y_pred"), "y_pred")
    if phi_parms is None:
        phi_parms = phi_control(_response(formula, train, "train"), coef=number(cf, "cf", 0))
    score = sera(trues, preds, ph=as_relevance(phi_parms, "phi_parms"))
    standard = standard_metrics(as_floats(trues, "test"), preds, Groups(len(trues)))
    return {"overall": {name: float(value) for name, value in standard.items()} | {"sera": score}}


def _response(formula: str, table: Table, name: str) -> Floats:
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


def _each_model(
    trues: Data, preds: Predictions, metric: Callable[[Floats, Floats, Groups], Array]
) -> Scores:
    refuse_reordered(trues=trues, preds=preds)
    trues = as_vector(trues, "trues")
    models = as_models(preds, len(trues))
    refuse_no_cases(len(trues))
    groups = Groups(len(trues))
    scores = [float(metric(trues, as_floats(column, "preds"), groups)) for column in models.columns]
    for score, column in zip(scores, models.columns, strict=True):
        if not 1e-140 < abs(score) < math.inf:
            finite_vector(trues, "trues")
            models.refuse_missing()
            # A correlation that is NaN for want of spread is no overflow.
            if not (math.isnan(score) and (np.ptp(trues) == 0 or column.min() == column.max())):
                refuse_out_of_range(score * score, trues, column)
    return by_name(models.names, scores)
