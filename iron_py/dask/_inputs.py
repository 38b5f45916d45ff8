"""The arguments of a lazy call, taken apart into columns and put together again for each chunk."""

import warnings
from collections.abc import Mapping
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from .._base.groups import encode
from .._base.input import as_numbers, columns_of
from .._base.models import model_names

#: A Dask array, Series or data frame, or anything that the eager functions take.
type Lazy = Any
#: For each argument, the keys of the columns that it was taken apart into, or None if it is one.
type ColumnKeys = dict[str, tuple[Any, ...] | None]


class Unseen:
    """Carries a value into a task without Dask computing the collections in it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def is_lazy(value: Lazy) -> bool:
    """Whether this is a Dask collection that has rows."""
    return isinstance(value, da.Array | dd.Series | dd.DataFrame) and value.ndim > 0


def is_lazy_pandas(value: Lazy) -> bool:
    return isinstance(value, dd.Series | dd.DataFrame)


def unwrapped(value: Lazy) -> Lazy:
    """The Dask array inside a chunked xarray `DataArray`, or else the value itself."""
    if hasattr(value, "dims") and is_lazy(getattr(value, "data", None)):
        return value.data
    return value


def with_known_chunks(value: Lazy) -> Lazy:
    """The same input as an array whose chunks have known lengths. This takes a pass over it."""
    if is_lazy_pandas(value):
        # Dask warns that text becomes objects, which does no harm here.
        with warnings.catch_warnings(action="ignore"):
            return value.to_dask_array(lengths=True)
    if is_lazy(value) and np.isnan(value.size):
        # Measuring changes an array in place, and this one is the user's.
        return value.copy().compute_chunk_sizes()
    return value


def take_apart(inputs: Mapping[str, Lazy]) -> tuple[dict[str, Lazy], ColumnKeys]:
    """All columns of all inputs, so that each can be cut into the same chunks.

    The columns are named as messages name them, such as "trues" and "preds['forest']".
    """
    columns: dict[str, Lazy] = {}
    column_keys: ColumnKeys = {}
    for name, value in inputs.items():
        convert = _lazy_labels if name == "by" else _lazy_numbers
        table = _columns_by_key(value, name)
        if table is None:
            column_keys[name] = None
            columns[name] = None if value is None else convert(value, name)
        else:
            column_keys[name] = model_names(value, table)
            for key, column in table.items():
                full_name = f"{name}[{key!r}]"
                columns[full_name] = convert(column, full_name)
    return columns, column_keys


def put_together(chunks: tuple[Any, ...], column_keys: ColumnKeys) -> dict[str, Any]:
    """The arguments of an eager call, from one chunk of each column of `take_apart` in turn."""
    remaining = iter(chunks)
    arguments = {}
    for name, keys in column_keys.items():
        if keys is None:
            arguments[name] = _for_eager_call(next(remaining))
        else:
            arguments[name] = {key: _for_eager_call(next(remaining)) for key in keys}
    return arguments


def _columns_by_key(value: Lazy, name: str) -> Mapping[Any, Lazy] | None:
    """The columns of a table, lazy or not, or None if `value` is no table."""
    if isinstance(value, dd.DataFrame):
        return {key: value[key] for key in value.columns}
    if value is None or is_lazy(value):
        return None
    return columns_of(value, name)


def _lazy_numbers(value: Lazy, name: str) -> Lazy:
    """A column of numbers as a Dask collection. A single number stays one."""
    value = unwrapped(value)
    if not dask.is_dask_collection(value):
        numbers = as_numbers(value, name)
        if numbers.ndim == 0:
            return numbers
        # Otherwise Dask hashes all the numbers to name the array.
        return da.from_array(numbers, name=False)
    if isinstance(value, da.Array) and value.ndim == 2:
        # The columns are models, and each chunk must hold them all.
        return value.rechunk({1: -1})
    return value


def _lazy_labels(value: Lazy, name: str) -> Lazy:
    """A column of labels as a Dask collection."""
    value = unwrapped(value)
    if dask.is_dask_collection(value):
        return value
    codes, levels = encode(value, name, len(value))
    labels = np.fromiter(levels, object)[codes]
    return da.from_array(labels, chunks=-1, name=False)


def _for_eager_call(chunk: Any) -> Any:
    """A chunk in the form in which the eager functions should see it."""
    if getattr(chunk, "dtype", "") == "O":
        # Labels may be objects, such as periods, that only pandas can number.
        return pd.array(chunk, object)
    if isinstance(chunk, pd.Series):
        # Whole indexes are compared in _order.py. One partition of them could mislead.
        return chunk.reset_index(drop=True)
    return chunk
