"""The graph of a lazy score: a task sums each chunk of rows, and a tree of tasks merges the sums.

The lengths of a data frame's partitions are unknown until they are read. So the graph assumes that
the chunks of all inputs line up, as those of one frame do. Where they do not, a task gives None in
place of its sums. The last task then measures the chunks, cuts them alike, and sums them again.
Measuring first would read every frame twice.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._base.alignment import compare_labels
from .._engine.plan import Sums
from ._inputs import ColumnKeys, Lazy, Unseen, is_lazy, put_together, take_apart, with_known_chunks
from ._order import delayed_label_check, refuse_sorted_apart

#: How many sums one task merges. They all wait in memory until the last of them is ready.
_FAN_IN = 16
#: Sums by label can be as large as the finished table, so they are merged as soon as there are two.
_FAN_IN_BY_LABEL = 2


def delayed_report(
    inputs: Mapping[str, Lazy],
    *,
    add: Callable[..., Sums],
    merge: Callable[[Sequence[Sums]], Sums],
    report: Callable[[Sums], Any],
) -> Any:
    """The delayed `report` of the sums over all rows.

    `add` takes one chunk of each of the `inputs`, by name, and gives their sums. `merge` makes the
    sums of several chunks into one.
    """
    compare_labels(inputs)
    refuse_sorted_apart(inputs)
    columns, column_keys = take_apart(inputs)
    fan_in = _FAN_IN if inputs.get("by") is None else _FAN_IN_BY_LABEL
    tasks = _Tasks(column_keys, add, merge, report, fan_in)
    sums = _delayed_sums(columns, tasks)
    return dask.delayed(tasks.finish)(sums, Unseen(columns), delayed_label_check(inputs))


@dataclass(frozen=True)
class _Tasks:
    """What the workers run. Sums of None say that the inputs' chunks do not line up."""

    column_keys: ColumnKeys
    add: Callable[..., Sums]
    merge: Callable[[Sequence[Sums]], Sums]
    report: Callable[[Sums], Any]
    fan_in: int

    def sum_chunk(self, *chunks: Any) -> Sums | None:
        """The sums over one chunk of each column."""
        lengths = {len(chunk) for chunk in chunks if np.ndim(chunk) > 0}
        if len(lengths) > 1:
            return None
        arguments = put_together(chunks, self.column_keys)
        try:
            return self.add(**arguments)
        except ValueError as error:
            # The message may count rows or groups, and those counts are not of all the data.
            raise ValueError(f"In one chunk, {error}") from None

    def merge_sums(self, *parts: Sums | None) -> Sums | None:
        lined_up = [part for part in parts if part is not None]
        if len(lined_up) < len(parts):
            return None
        try:
            return self.merge(lined_up)
        except ValueError as error:
            raise ValueError(f"In the chunks merged so far, {error}") from None

    def finish(self, sums: Sums | None, columns: Unseen, _label_check: None) -> Any:
        """The report. It takes the check of the labels only so that Dask runs that first."""
        if sums is None:
            measured = {name: with_known_chunks(column) for name, column in columns.value.items()}
            sums = _delayed_sums(measured, self).compute()
        return self.report(sums)


def _delayed_sums(columns: dict[str, Lazy], tasks: _Tasks) -> Any:
    """The delayed sums of all chunks, or None if the columns differ in their number of chunks."""
    chunks = _delayed_chunks(columns)
    chunk_counts = {len(of_column) for of_column in chunks.values()}
    if len(chunk_counts) > 1:
        return None

    sum_chunk = dask.delayed(tasks.sum_chunk)
    sums = []
    for position in range(max(chunk_counts, default=1)):
        # What has no chunks, such as a constant prediction, goes to every task as it is.
        arguments = dict(columns)
        for name, of_column in chunks.items():
            arguments[name] = of_column[position]
        sums.append(sum_chunk(*arguments.values()))
    return _merged_in_a_tree(sums, tasks)


def _merged_in_a_tree(sums: list[Any], tasks: _Tasks) -> Any:
    """Only neighbours are merged, so groups stay in the order of their first appearance."""
    merge = dask.delayed(tasks.merge_sums)
    while len(sums) > 1:
        merged = []
        for start in range(0, len(sums), tasks.fan_in):
            neighbours = sums[start : start + tasks.fan_in]
            merged.append(merge(*neighbours))
        sums = merged
    return sums[0]


def _delayed_chunks(columns: dict[str, Lazy]) -> dict[str, list[Any]]:
    """The chunks of each lazy column. If all their lengths are known, they are cut alike."""
    lazy = {name: column for name, column in columns.items() if is_lazy(column)}
    if all(_has_known_chunks(column) for column in lazy.values()):
        lazy = _cut_alike(lazy)
    chunks = {}
    for name, column in lazy.items():
        # Optimising each column's graph would give each its own tasks to read a shared source.
        delayed = column.to_delayed(optimize_graph=False)
        chunks[name] = list(np.ravel(delayed))
    return chunks


def _has_known_chunks(column: Lazy) -> bool:
    return isinstance(column, da.Array) and not np.isnan(column.shape[0])


def _cut_alike(arrays: dict[str, Lazy]) -> dict[str, Lazy]:
    """Cut each array wherever any of them is cut, which only slices chunks and never joins them."""
    rows = {name: len(array) for name, array in arrays.items()}
    if len(set(rows.values())) > 1:
        raise ValueError(f"The inputs differ in rows: {rows}. Pass one row for each case.")
    own_cuts = [np.cumsum((0, *array.chunks[0])) for array in arrays.values()]
    all_cuts = reduce(np.union1d, own_cuts)
    lengths = tuple(np.diff(all_cuts).tolist())
    if not lengths:
        # Even an array without rows has one chunk.
        lengths = (0,)
    return {name: array.rechunk({0: lengths}) for name, array in arrays.items()}
