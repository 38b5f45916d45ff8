"""Predictions as a column for each model."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .input import as_column, as_numbers, columns_of, refuse_missing, same_length
from .types import Numbers

_Result = TypeVar("_Result")


class Models(NamedTuple):
    """`names` is None for a lone, unnamed model."""

    names: tuple[Any, ...] | None
    columns: list[Numbers]

    def refuse_missing(self, mend: str = "Drop or fill those rows.") -> None:
        labels = ["preds"] if self.names is None else [f"preds[{name!r}]" for name in self.names]
        for label, column in zip(labels, self.columns, strict=True):
            refuse_missing(column, label, mend)


def as_models(preds: object, rows: int, name: str = "preds") -> Models:
    """Split predictions into models, whose numbers keep their type. A scalar fills a column."""
    named = None if type(preds) is np.ndarray else columns_of(preds, name)
    if named is None:
        array = as_numbers(preds, name)
        if array.ndim != 2:
            return Models(None, [_filled(array, name, rows)])
        named = {f"V{i}": column for i, column in enumerate(array.T, 1)}
    if not named:
        raise ValueError(f"{name} has no columns. Pass the predictions of at least one model.")
    columns = [_filled(column, f"{name}[{key!r}]", rows) for key, column in named.items()]
    return Models(model_names(preds, named), columns)


def _filled(values: object, name: str, rows: int) -> Numbers:
    array = as_numbers(values, name)
    if array.ndim == 0:
        return np.broadcast_to(array, rows)
    return same_length(array if array.ndim == 1 else as_column(array, name), name, rows)


def model_names(preds: object, columns: Mapping[Any, Any]) -> tuple[Any, ...] | None:
    """A single column is a lone model, unless a mapping names it."""
    return tuple(columns) if len(columns) > 1 or isinstance(preds, Mapping) else None


def by_name(names: tuple[Any, ...] | None, results: list[_Result]) -> _Result | dict[Any, _Result]:
    return results[0] if names is None else dict(zip(names, results, strict=True))
