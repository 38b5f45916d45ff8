"""Refusing inputs whose own labels show that their rows are not in the same order.

Rows are always matched by position. A pandas index or an xarray's coordinates may reveal that this
would pair one case's target with another case's prediction. `refuse_reordered` looks for that.
"""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .input import columns_of
from .warning import warn

#: A pandas index. pandas is optional, so its types cannot be named here.
type Index = Any

#: Inputs of these types carry no labels. Passing them over saves a tenth of a short `sera` call.
_UNLABELLED = {np.ndarray, type(None)}
#: What xarray calls the dimensions of a table that was given no names.
_MADE_UP_DIMENSIONS = ("dim_0", "dim_1")
_MEND = "Reindex one to match by label, or pass .to_numpy() to match by position."


class _Labelled(NamedTuple):
    """An input with labels or with named dimensions."""

    name: str
    value: Any
    #: For each axis, its index, a list of column names, or None if it has no labels.
    axes: list[Any]


def refuse_reordered(*, grids: bool = False, **inputs: Any) -> None:
    """Compare the labels of all inputs. With `grids`, columns are matched by position too."""
    if _UNLABELLED.issuperset(map(type, inputs.values())):
        return
    for name, value in named_parts(inputs).items():
        if _is_dask_pandas(value):
            raise ValueError(
                f"{name} is a Dask {type(value).__name__}, whose order of rows cannot be checked "
                "here. Score it with iron_py.dask, or call .compute() on one data frame that "
                "holds all the columns, and pass those."
            )
    compare_labels(inputs, grids=grids)


def compare_labels(inputs: Mapping[str, Any], *, grids: bool = False) -> None:
    """As `refuse_reordered`, but Dask Series and data frames are left for the caller to check."""
    labelled = []
    for name, value in named_parts(inputs).items():
        axes = _axes(value, grids=grids)
        if axes:
            labelled.append(_Labelled(name, value, axes))

    distinct = _compare_pairs(labelled)
    if not grids:
        for table in labelled:
            _refuse_square_with_unknown_rows(table, labelled)
            _refuse_cases_in_columns(table, distinct)


def _compare_pairs(inputs: list[_Labelled]) -> list[_Labelled]:
    """Refuse any two inputs that disagree, and return one input for each distinct index.

    Models usually share one index, and then the first of them stands for the others. That makes
    `sera` five times as fast on a hundred short Series as comparing every pair would.
    """
    distinct: list[_Labelled] = []
    for later in inputs:
        is_new = True
        for earlier in distinct:
            _refuse_disagreement(earlier, later)
            if _have_one_index(earlier, later):
                is_new = False
                break
        if is_new:
            distinct.append(later)
    return distinct


def named_parts(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs by the names that messages give them, with each mapping taken apart."""
    parts = {}
    for name, value in inputs.items():
        if isinstance(value, Mapping):
            for key, part in value.items():
                parts[f"{name}[{key!r}]"] = part
        else:
            parts[name] = value
    return parts


def row_labels(value: Any) -> Index | None:
    """The index along the first axis of a pandas object or an xarray, if it has one."""
    axes = _axes(value, grids=False)
    return axes[0] if axes else None


def _is_xarray(value: Any) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(value, xarray.DataArray)


def _is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.Series, pandas.DataFrame))


def _is_dask_pandas(value: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(value, (frames.Series, frames.DataFrame))


def _axes(value: Any, *, grids: bool) -> list[Any]:
    """The labels along each axis that is matched by position. It is empty for a plain array."""
    if _is_xarray(value):
        return [value.indexes.get(dimension) for dimension in value.dims]
    rows = value.index if _is_pandas(value) else None
    if grids and hasattr(type(value), "columns"):
        columns = columns_of(value, "A table")
        if columns:
            return [rows, list(columns)]
    return [] if rows is None else [rows]


def _have_one_index(first: _Labelled, second: _Labelled) -> bool:
    """Whether both are columns with the very same labels."""
    if len(first.axes) != 1 or len(second.axes) != 1 or first.axes[0] is None:
        return False
    return first.axes[0].identical(second.axes[0])


def _refuse_disagreement(first: _Labelled, second: _Labelled) -> None:
    """Refuse two inputs whose labels show that matching by position would be wrong."""
    names = f"{first.name} and {second.name}"
    both_xarrays = _is_xarray(first.value) and _is_xarray(second.value)
    if both_xarrays:
        _refuse_other_coordinates(names, first.value, second.value)
    if _are_transposed(first.axes, second.axes):
        raise ValueError(f"Of {names}, one has in rows what the other has in columns. Use .T.")

    for mine, theirs in zip(first.axes, second.axes, strict=False):
        if not _is_reordering(mine, theirs):
            continue
        fault = f"{names} have the same labels in different orders"
        # Fresh predictions get the default index, which says nothing about their cases.
        if both_xarrays or not (_is_default(mine) or _is_default(theirs)):
            raise ValueError(f"{fault}. {_MEND}")
        warn(f"{fault}. One has the default index, so they are matched by position. {_MEND}")


def _refuse_other_coordinates(names: str, first: Any, second: Any) -> None:
    """Two xarrays must have each shared dimension in the same place, with the same labels."""
    for dimension in first.dims:
        if dimension not in second.dims:
            continue
        if first.dims.index(dimension) != second.dims.index(dimension):
            raise ValueError(
                f"{names} have the dimensions {first.dims} and {second.dims}. Put them in the "
                "same order, with .transpose()."
            )
        mine = first.indexes.get(dimension)
        theirs = second.indexes.get(dimension)
        if mine is not None and theirs is not None and not mine.equals(theirs):
            raise ValueError(
                f"{names} differ in their coordinate {dimension!r}. Match them with xarray.align "
                "or .reindex_like(), or pass .to_numpy() to match by position."
            )


def _refuse_square_with_unknown_rows(table: _Labelled, inputs: list[_Labelled]) -> None:
    """Refuse a square xarray, unless another input shows that its cases come first.

    The order of an xarray's dimensions is incidental. In any other shape, the wrong order gives
    the wrong number of rows, which is refused later.
    """
    if not _is_xarray(table.value) or table.value.ndim != 2:
        return
    rows, columns = table.value.shape
    dimensions = table.value.dims
    if rows != columns or rows < 2 or dimensions == _MADE_UP_DIMENSIONS:
        return
    for other in inputs:
        if other is not table and _runs_along_rows(other, table):
            return
    raise ValueError(
        f"{table.name} is square, and no other input says which of its dimensions {dimensions} "
        "holds the cases. Give the target that dimension's name, or put the cases first with "
        ".transpose() and pass its .data."
    )


def _runs_along_rows(other: _Labelled, table: _Labelled) -> bool:
    """Whether the rows of `other` have the name or the labels of the xarray's first dimension."""
    name = other.value.dims[0] if _is_xarray(other.value) else other.axes[0].name
    if name in table.value.dims:
        return name == table.value.dims[0]
    labels = other.axes[0]
    if labels is None or _is_default(labels):
        return False
    return labels.equals(table.axes[0]) and not labels.equals(table.axes[1])


def _refuse_cases_in_columns(table: _Labelled, inputs: list[_Labelled]) -> None:
    """Refuse a square data frame whose columns, and not its rows, have another input's labels."""
    frame = table.value
    if not _is_pandas(frame) or frame.ndim != 2:
        return
    rows, columns = frame.shape
    if rows != columns or rows < 2 or _is_default(frame.columns):
        return
    for other in inputs:
        labels = other.axes[0]
        if frame.columns.equals(labels) and not frame.index.equals(labels):
            raise ValueError(
                f"The columns of {table.name} have the labels of the rows of {other.name}. Pass "
                "a row for each case, with .transpose()."
            )


def _are_transposed(first: list[Any], second: list[Any]) -> bool:
    """Whether two grids have each other's row labels as their column labels."""
    if len(first) != 2 or len(second) != 2:
        return False
    first_rows, first_columns = first
    second_rows, second_columns = second
    if _are_equal(first_rows, second_rows):
        return False
    return _are_equal(first_rows, second_columns) and _are_equal(first_columns, second_rows)


def _are_equal(mine: Any, theirs: Any) -> bool:
    if mine is None or theirs is None:
        return False
    return len(mine) == len(theirs) and list(mine) == list(theirs)


def _is_reordering(mine: Any, theirs: Any) -> bool:
    """Whether two axes have the same labels, but not in the same order."""
    if mine is None or theirs is None:
        return False
    if isinstance(mine, list) or isinstance(theirs, list):
        return list(mine) != list(theirs) and set(mine) == set(theirs)
    if len(mine) != len(theirs) or mine.nlevels != theirs.nlevels:
        return False
    if mine.names != theirs.names and set(mine.names) == set(theirs.names):
        theirs = theirs.reorder_levels(mine.names)
    if mine.equals(theirs):
        return False
    return bool(mine.isin(theirs).all() and theirs.isin(mine).all())


def _is_default(labels: Any) -> bool:
    """Whether labels only count the rows, as those do that pandas makes up."""
    unnamed = getattr(labels, "name", None) is None
    return unnamed and np.array_equal(labels, np.arange(len(labels)))
