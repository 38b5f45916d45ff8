"""The standard metrics that IRon reports beside SERA, under its names, and the mean error."""

import numpy as np

from .._base.types import Array
from .score import (
    SIZE,
    Comoment,
    Score,
    Sum,
    absolute_error,
    error,
    mean,
    prediction,
    squared_error,
    target,
)

#: A sum of squares below this may have lost its terms to underflow.
TINY = 1e-280


def _correlation(both: Array, of_trues: Array, of_preds: Array) -> Array:
    """It is NaN where either column is constant, or its squares are out of float64's range."""
    varies = np.minimum(of_trues, of_preds) > TINY
    is_finite = np.maximum(of_trues, of_preds) < np.inf
    correlation = both / (np.sqrt(of_trues) * np.sqrt(of_preds))
    return np.where(varies & is_finite, correlation, np.nan).clip(-1, 1)


def columns() -> dict[str, Score]:
    squares = Sum((squared_error,))
    errors = Sum((error,), cancels=True)
    of_trues = Comoment(target, target)
    of_preds = Comoment(prediction, prediction)
    return {
        "mae": mean(absolute_error),
        "mse": mean(squared_error),
        "rmse": Score((squares, SIZE), lambda squares, n: np.sqrt(squares / n)),
        "corr": Score((Comoment(target, prediction), of_trues, of_preds), _correlation),
        "bias": Score((errors, SIZE), lambda errors, n: (errors / n) ** 2),
        "variance": Score((of_preds, SIZE), np.divide),
        "mean_error": mean(error, cancels=True),
    }
