"""The standard metrics that IRon reports beside SERA."""

import math
import re
from collections.abc import Callable

import numpy as np

from .._base.blocks import sum_blocks
from .._base.input import (
    as_floats,
    as_vector,
    columns_of,
    finite_vector,
    refuse_missing,
    warn_if_reordered,
)
from .._base.models import as_models, by_name
from .._base.options import number
from .._base.types import Data, Floats, Predictions, Scores, Table, by_model
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.fit import phi_control
from .cases import refuse_no_cases
from .passes import TINY, refuse_out_of_range
from .sera import sera


@by_model
def mae(trues: Data, preds: Predictions) -> Scores:
    """The mean absolute error: a float for one model, or a dict by name for several."""
    return _each_model(trues, preds, lambda y, p: _mean_error(y, p, np.abs))


@by_model
def mse(trues: Data, preds: Predictions) -> Scores:
    """The mean squared error: a float for one model, or a dict by name for several."""
    return _each_model(trues, preds, lambda y, p: _mean_error(y, p, np.square))


@by_model
def rmse(trues: Data, preds: Predictions) -> Scores:
    """The square root of `mse`."""
    return _each_model(trues, preds, lambda y, p: math.sqrt(_mean_error(y, p, np.square)))


@by_model
def corr(trues: Data, preds: Predictions) -> Scores:
    """Pearson's correlation. It is NaN where either side is constant, as R's is NA."""
    return _each_model(trues, preds, _correlation)


@by_model
def bias(trues: Data, preds: Predictions) -> Scores:
    """The square of the mean error."""
    return _each_model(trues, preds, _squared_mean_error)


def variance(preds: Data) -> float:
    """The variance of one model's predictions, divided by n."""
    values = as_vector(preds, "preds")
    if not len(values):
        raise ValueError("preds is empty. Pass at least one prediction.")
    result = _mean_error(values, np.broadcast_to(_mean(values), len(values)), np.square)
    if not TINY < result < math.inf:
        refuse_missing(values, "preds")
        refuse_out_of_range(result, values)
    return result


def standard_metrics(trues: Floats, preds: Floats) -> dict[str, float]:
    """All of the above for one model, in IRon's order."""
    squared = mse(trues, preds)
    return {
        "mae": mae(trues, preds),
        "mse": squared,
        "rmse": math.sqrt(squared),
        "corr": corr(trues, preds),
        "bias": bias(trues, preds),
        "variance": variance(preds),
    }


def eval_stats(
    formula: str,
    train: Table,
    test: Table,
    y_pred: Data,
    phi_parms: Control | None = None,
    cf: float = PhiControl.coef,
) -> dict[str, dict[str, float]]:
    """One model's mae, mse, rmse, corr, bias, variance and sera, under the key "overall".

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

    Examples
    --------
    >>> table = {"y": np.array([1, 2, 3, 4, 5, 7, 30])}
    >>> round(eval_stats("y ~ .", table, table, table["y"] + 1)["overall"]["sera"], 3)
    2.387
    """
    warn_if_reordered(test=test, y_pred=y_pred)
    trues = finite_vector(_response(formula, test, "test"), "test's target")
    models = as_models(y_pred, len(trues), "y_pred")
    if len(models.columns) > 1:
        raise ValueError("y_pred holds several models. Call eval_stats once for each.")
    refuse_missing(preds := as_floats(models.columns[0], "y_pred"), "y_pred")
    if phi_parms is None:
        phi_parms = phi_control(_response(formula, train, "train"), coef=number(cf, "cf", 0))
    score = sera(trues, preds, ph=as_control(phi_parms, "phi_parms"))
    return {"overall": standard_metrics(trues, preds) | {"sera": score}}


def _response(formula: str, table: Table, name: str) -> Floats:
    columns = columns_of(table, name)
    if columns is None:
        raise ValueError(f"{name} must be a data frame or a mapping, not {type(table).__name__}.")
    if not isinstance(formula, str):
        raise ValueError(f"formula must be text such as 'y ~ .', not {formula!r}.")
    left = formula.partition("~")[0].strip()
    for response in (formula, left.strip("`")):
        if response in columns:
            return as_vector(columns[response], f"{name}'s target {response!r}")
    if re.search(r"[-+*/^(]", left) and not left.startswith("`"):
        raise ValueError(
            f"formula has the transformed response {left!r}. Store the transformed target in a "
            "column of train and test, and name that column."
        )
    raise ValueError(f"formula names {left!r}, but {name} has the columns {list(columns)}.")


def _each_model(
    trues: Data, preds: Predictions, metric: Callable[[Floats, Floats], float]
) -> Scores:
    warn_if_reordered(trues=trues, preds=preds)
    trues = as_vector(trues, "trues")
    models = as_models(preds, len(trues))
    refuse_no_cases(len(trues))
    scores = [metric(trues, as_floats(column, "preds")) for column in models.columns]
    for score, column in zip(scores, models.columns, strict=True):
        if not 1e-140 < abs(score) < math.inf:
            finite_vector(trues, "trues")
            models.refuse_missing()
            # A correlation that is NaN for want of spread is no overflow.
            if not (math.isnan(score) and (np.ptp(trues) == 0 or column.min() == column.max())):
                refuse_out_of_range(score * score, trues, column)
    return by_name(models.names, scores)


def _mean_error(y: Floats, p: Floats, loss: np.ufunc) -> float:
    return float(sum_blocks(len(y), lambda block: np.add.reduce(loss(y[block] - p[block])))) / len(
        y
    )


def _mean(x: Floats) -> float:
    """Taken about the first value, so that a constant or a large offset loses nothing."""
    shifted = sum_blocks(len(x), lambda block: np.add.reduce(x[block] - x[0]))
    return x.item(0) + float(shifted) / len(x)


def _correlation(y: Floats, p: Floats) -> float:
    mean_y, mean_p = _mean(y), _mean(p)

    def visit(block: slice) -> Floats:
        u, v = y[block] - mean_y, p[block] - mean_p
        return np.array([np.add.reduce(u * v), np.add.reduce(u * u), np.add.reduce(v * v)])

    uv, uu, vv = sum_blocks(len(y), visit, cost=1.5).tolist()
    if not (TINY < uu < math.inf and TINY < vv < math.inf):
        return math.nan
    return max(-1.0, min(1.0, uv / (math.sqrt(uu) * math.sqrt(vv))))


def _squared_mean_error(y: Floats, p: Floats) -> float:
    """Errors cancel, and R adds them in extended precision.

    To keep up, each is split into a coarse part, on a grid where sums are exact, and the rest.
    """

    def visit(block: slice) -> Floats:
        errors = p[block] - y[block]
        big = 4 * np.abs(errors).sum()
        if not math.isfinite(big):
            return np.array([errors.sum(), 0.0])
        coarse = (errors + big) - big
        return np.array([coarse.sum(), (errors - coarse).sum()])

    mean = sum(sum_blocks(len(y), visit).tolist()) / len(y)
    return mean * mean
