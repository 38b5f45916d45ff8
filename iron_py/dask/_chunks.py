"""Cutting inputs into the same chunks of rows, and merging the sums of those chunks."""

import warnings
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeAlias

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from .._base.alignment import compare_labels
from .._base.groups import encode
from .._base.input import as_numbers, columns_of
from .._base.models import model_names
from .._engine.plan import Plan, Sums
from ._order import delayed_label_check, refuse_sorted_apart

#: A Dask array, Series or data frame, or anything that the eager functions take.
Lazy: TypeAlias = Any
#: For each argument, the names of the columns that it was taken apart into, or None if it is one.
Layout: TypeAlias = dict[str, tuple[Any, ...] | None]

#: A task merges the sums of this many others.
_FAN_IN = 16


class Unseen:
    """Carries a value into a task without Dask computing the collections in it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def delayed_report(
    inputs: dict[str, Lazy], add: Callable[..., Sums], plan: Plan, report: Callable[[Sums], Any]
) -> Any:
    """`report` of the merged sums, which `add` makes from each chunk of the `inputs`."""
    compare_labels(inputs)
    refuse_sorted_apart(inputs)
    columns, layout = _taken_apart(inputs)

    def add_chunk(*chunks: Any) -> Sums | None:
        return _sums_of_chunk(chunks, layout, add)

    def finish(sums: Sums | None, unseen: Unseen, _label_check: None) -> Any:
        if sums is None:
            # The chunks do not line up. Only now can their lengths be had, to cut them alike.
            measured = {name: sized(column) for name, column in unseen.value.items()}
            sums = _delayed_sums(measured, add_chunk, plan).compute()
        return report(sums)

    sums = _delayed_sums(columns, add_chunk, plan)
    return dask.delayed(finish)(sums, Unseen(columns), delayed_label_check(inputs))


def _taken_apart(inputs: dict[str, Lazy]) -> tuple[dict[str, Lazy], Layout]:
    """All columns of all inputs, so that each can be cut into the same chunks."""
    columns: dict[str, Lazy] = {}
    layout: Layout = {}
    for name, value in inputs.items():
        convert = _lazy_labels if name == "by" else _lazy_or_scalar
        table = _columns_of(value, name)
        if table is None:
            layout[name] = None
            columns[name] = None if value is None else convert(value, name)
            continue
        layout[name] = model_names(value, table)
        for key, column in table.items():
            full_name = f"{name}[{key!r}]"
            columns[full_name] = convert(column, full_name)
    return columns, layout


def _columns_of(value: Lazy, name: str) -> Any:
    if isinstance(value, dd.DataFrame):
        return {key: value[key] for key in value.columns}
    if value is None or is_lazy(value):
        return None
    return columns_of(value, name)


def _sums_of_chunk(
    chunks: tuple[Any, ...], layout: Layout, add: Callable[..., Sums]
) -> Sums | None:
    """Put one chunk of each column back into arguments. Chunks of unequal lengths give None."""
    if len({len(chunk) for chunk in chunks if np.ndim(chunk)}) > 1:
        return None
    remaining = map(_in_memory, chunks)
    arguments = {}
    for name, keys in layout.items():
        if keys is None:
            arguments[name] = next(remaining)
        else:
            arguments[name] = {key: next(remaining) for key in keys}
    try:
        return add(**arguments)
    except ValueError as error:
        raise ValueError(f"In one chunk, {error}") from None


def _in_memory(chunk: Any) -> Any:
    """A chunk as the eager functions should see it."""
    if getattr(chunk, "dtype", "") == "O":
        # Labels may be objects, such as periods, that only pandas can number.
        return pd.array(chunk, object)
    if isinstance(chunk, pd.Series):
        # Indexes are compared as wholes, and one partition of them could mislead.
        return chunk.reset_index(drop=True)
    return chunk


def _delayed_sums(columns: dict[str, Lazy], add_chunk: Callable[..., Any], plan: Plan) -> Any:
    """The delayed sums of all chunks, or None where the columns' chunks prove to differ."""
    lazy = {name: column for name, column in columns.items() if is_lazy(column)}
    if all(map(_has_known_chunks, lazy.values())):
        lazy = _cut_alike(lazy)
    # The graphs are not optimised, so that inputs from one source share its tasks: it is read once.
    chunks = {name: np.ravel(lazy[name].to_delayed(optimize_graph=False)) for name in lazy}
    counts = {len(delayed) for delayed in chunks.values()}
    if len(counts) > 1:
        return None

    task = dask.delayed(add_chunk)
    sums = []
    for i in range(max(counts, default=1)):
        arguments = [chunks[name][i] if name in chunks else columns[name] for name in columns]
        sums.append(task(*arguments))
    merge = dask.delayed(partial(_merged, plan), traverse=False)
    while len(sums) > 1:
        sums = [merge(*sums[i : i + _FAN_IN]) for i in range(0, len(sums), _FAN_IN)]
    return sums[0]


def _merged(plan: Plan, *parts: Sums | None) -> Sums | None:
    aligned = [part for part in parts if part is not None]
    return plan.merge(aligned) if len(aligned) == len(parts) else None


def _has_known_chunks(column: Lazy) -> bool:
    return isinstance(column, da.Array) and not np.isnan(column.shape[0])


def _cut_alike(arrays: dict[str, Lazy]) -> dict[str, Lazy]:
    """Cut at every array's boundaries, which only slices chunks and never joins them."""
    rows = {name: len(array) for name, array in arrays.items()}
    if len(set(rows.values())) > 1:
        raise ValueError(f"The inputs differ in rows: {rows}. Pass one row for each case.")
    boundaries = [np.cumsum((0, *array.chunks[0])) for array in arrays.values()]
    lengths = tuple(np.diff(reduce(np.union1d, boundaries)).tolist()) or (0,)
    return {name: array.rechunk({0: lengths}) for name, array in arrays.items()}


def is_lazy(value: Lazy) -> bool:
    return isinstance(value, da.Array | dd.Series | dd.DataFrame) and value.ndim > 0


def unwrapped(value: Lazy) -> Lazy:
    """The Dask array inside a chunked xarray `DataArray`, or else the value itself."""
    if hasattr(value, "dims") and is_lazy(getattr(value, "data", None)):
        return value.data
    return value


def _lazy_or_scalar(value: Lazy, name: str) -> Any:
    value = unwrapped(value)
    if not dask.is_dask_collection(value):
        numbers = as_numbers(value, name)
        return da.from_array(numbers, name=False) if numbers.ndim else numbers
    if isinstance(value, da.Array) and value.ndim == 2:
        return value.rechunk({1: -1})  # A chunk holds all models.
    return value


def _lazy_labels(value: Lazy, name: str) -> Any:
    value = unwrapped(value)
    if dask.is_dask_collection(value):
        return value
    codes, labels = encode(value, name, len(value))
    return da.from_array(np.fromiter(labels, object)[codes], chunks=-1, name=False)


def sized(value: Any) -> Any:
    """The same input as an array with known chunk lengths, which takes a pass over it."""
    if isinstance(value, dd.Series | dd.DataFrame):
        with warnings.catch_warnings(action="ignore"):  # that text becomes objects
            return value.to_dask_array(lengths=True)
    if is_lazy(value) and np.isnan(value.size):
        return value.copy().compute_chunk_sizes()
    return value
