"""Predictions as a column for each model, and results as a value for each model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .input import as_column, as_numbers, columns_of, refuse_missing, same_length
from .types import Numbers


class Models(NamedTuple):
    """The predictions of one or more models."""

    #: The models' names, or None for a lone, unnamed model.
    names: tuple[Any, ...] | None
    columns: list[Numbers]

    def refuse_missing(self, mend: str = "Drop or fill those rows.") -> None:
        if self.names is None:
            refuse_missing(self.columns[0], "preds", mend)
            return
        for name, column in zip(self.names, self.columns, strict=True):
            refuse_missing(column, f"preds[{name!r}]", mend)


def as_models(preds: object, rows: int, name: str = "preds") -> Models:
    """Split predictions into models, whose numbers keep their type."""
    named = columns_of(preds, name)
    if named is None:
        array = as_numbers(preds, name)
        if array.ndim != 2:
            return Models(names=None, columns=[_full_column(array, name, rows)])
        # The columns of a matrix get the names that R gives them: V1, V2 and so on.
        named = {f"V{number}": column for number, column in enumerate(array.T, start=1)}
    if not named:
        raise ValueError(f"{name} has no columns. Pass the predictions of at least one model.")

    columns = []
    for model, values in named.items():
        label = f"{name}[{model!r}]"
        columns.append(_full_column(as_numbers(values, label), label, rows))
    return Models(model_names(preds, named), columns)


def _full_column(array: Numbers, name: str, rows: int) -> Numbers:
    """One model's prediction for each row. A scalar is the prediction for all of them."""
    if array.ndim == 0:
        return np.broadcast_to(array, rows)
    if array.ndim > 1:
        array = as_column(array, name)
    return same_length(array, name, rows)


def model_names(preds: object, columns: Mapping[Any, Any]) -> tuple[Any, ...] | None:
    """The names of the columns of `preds`. A single column has none, unless a mapping names it."""
    if len(columns) > 1 or isinstance(preds, Mapping):
        return tuple(columns)
    return None


def by_name[Result](
    names: tuple[Any, ...] | None, results: list[Result]
) -> Result | dict[Any, Result]:
    """What a user gets back: a lone model's result, or a dict of the models' results."""
    if names is None:
        return results[0]
    return dict(zip(names, results, strict=True))
