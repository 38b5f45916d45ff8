"""The standard metrics that IRon reports beside SERA."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ._blocks import sum_blocks
from ._cases import refuse_no_cases
from ._control import Control, as_control
from ._input import (
    Data,
    Floats,
    as_models,
    as_vector,
    by_name,
    columns_of,
    finite_vector,
    number,
    refuse_missing,
    warn_if_reordered,
)
from ._relevance import phi_control
from ._sera import sera
from ._totals import refuse_out_of_range


def mae(trues: Data, preds: Data) -> Any:
    """The mean absolute error: a float for one model, or a dict by name for several."""
    return _each_model(trues, preds, lambda y, p: _mean_error(y, p, np.abs))


def mse(trues: Data, preds: Data) -> Any:
    """The mean squared error: a float for one model, or a dict by name for several."""
    return _each_model(trues, preds, lambda y, p: _mean_error(y, p, np.square))


def rmse(trues: Data, preds: Data) -> Any:
    """The square root of `mse`."""
    return _each_model(trues, preds, lambda y, p: math.sqrt(_mean_error(y, p, np.square)))


def corr(trues: Data, preds: Data) -> Any:
    """Pearson's correlation. It is NaN where either side is constant, as R's is NA."""
    return _each_model(trues, preds, _correlation)


def bias(trues: Data, preds: Data) -> Any:
    """The square of the mean error."""
    return _each_model(trues, preds, _squared_mean_error)


def variance(preds: Data) -> float:
    """The variance of one model's predictions, divided by n."""
    values = as_vector(preds, "preds")
    if not len(values):
        raise ValueError("preds is empty. Pass at least one prediction.")
    result = _mean_error(values, np.broadcast_to(_mean(values), len(values)), np.square)
    if not 1e-280 < result < math.inf:
        refuse_missing(values, "preds")
        refuse_out_of_range(result, values)
    return result


def standard_metrics(trues: Floats, preds: Floats) -> dict[str, float]:
    """All of the above for one model, in IRon's order."""
    scores = {metric.__name__: metric(trues, preds) for metric in (mae, mse)}
    scores["rmse"] = math.sqrt(scores["mse"])
    scores |= {metric.__name__: metric(trues, preds) for metric in (corr, bias)}
    return scores | {"variance": variance(preds)}


def eval_stats(
    formula: str,
    train: Data,
    test: Data,
    y_pred: Data,
    phi_parms: Control | None = None,
    cf: float = 1.5,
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
    refuse_missing(preds := models.columns[0], "y_pred")
    if phi_parms is None:
        phi_parms = phi_control(_response(formula, train, "train"), coef=number(cf, "cf", 0))
    score = sera(trues, preds, ph=as_control(phi_parms, "phi_parms"))
    return {"overall": standard_metrics(trues, preds) | {"sera": score}}


def _response(formula: str, table: Data, name: str) -> Floats:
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


def _each_model(trues: Data, preds: Data, metric: Callable[[Floats, Floats], float]) -> Any:
    warn_if_reordered(trues=trues, preds=preds)
    trues = as_vector(trues, "trues")
    models = as_models(preds, len(trues))
    refuse_no_cases(len(trues))
    scores = [metric(trues, column) for column in models.columns]
    for score, column in zip(scores, models.columns, strict=True):
        if not 1e-140 < abs(score) < math.inf:
            finite_vector(trues, "trues")
            models.refuse_missing()
            # A correlation that is NaN for want of spread is no overflow.
            if not (math.isnan(score) and (np.ptp(trues) == 0 or column.min() == column.max())):
                refuse_out_of_range(score * score, trues, column)
    return by_name(models.names, scores)


def _mean_error(y: Floats, p: Floats, loss: np.ufunc) -> float:
    def visit(block: slice, scratch: Floats) -> float:
        errors = np.subtract(y[block], p[block], scratch[0])
        return np.add.reduce(loss(errors, errors))

    return float(sum_blocks(len(y), visit)) / len(y)


def _mean(x: Floats) -> float:
    """Taken about the first value, so that a constant or a large offset loses nothing."""
    shifted = sum_blocks(len(x), lambda b, scratch: np.subtract(x[b], x[0], scratch[0]).sum())
    return x.item(0) + float(shifted) / len(x)


def _correlation(y: Floats, p: Floats) -> float:
    mean_y, mean_p = _mean(y), _mean(p)

    def visit(block: slice, scratch: Floats) -> Floats:
        u, v = np.subtract(y[block], mean_y, scratch[0]), np.subtract(p[block], mean_p, scratch[1])
        return np.array([np.multiply(a, b, scratch[2]).sum() for a, b in ((u, v), (u, u), (v, v))])

    uv, uu, vv = sum_blocks(len(y), visit, cost=1.5).tolist()
    if not (1e-280 < uu < math.inf and 1e-280 < vv < math.inf):
        return math.nan
    return max(-1.0, min(1.0, uv / (math.sqrt(uu) * math.sqrt(vv))))


def _squared_mean_error(y: Floats, p: Floats) -> float:
    """Errors cancel, and R adds them in extended precision.

    To keep up, each is split into a coarse part, on a grid where sums are exact, and the rest.
    """

    def visit(block: slice, scratch: Floats) -> Floats:
        errors = np.subtract(p[block], y[block], scratch[0])
        big = 4 * np.abs(errors, scratch[1]).sum()
        if not math.isfinite(big):
            return np.array([errors.sum(), 0.0])
        coarse = np.subtract(np.add(errors, big, scratch[1]), big, scratch[1])
        return np.array([coarse.sum(), np.subtract(errors, coarse, errors).sum()])

    mean = sum(sum_blocks(len(y), visit).tolist()) / len(y)
    return mean * mean
