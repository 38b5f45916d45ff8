"""Rows are matched by position, so inputs whose own labels say otherwise are refused."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from .arrays import is_tensor
from .input import columns_of
from .warning import warn

_UNLABELLED = {np.ndarray, type(None)}


def refuse_reordered(*, grids: bool = False, **inputs: Any) -> None:
    """Compare the labels of all inputs. With `grids`, columns are matched by position too."""
    if _UNLABELLED.issuperset(map(type, inputs.values())) or all(map(_is_bare, inputs.values())):
        return
    parts = [
        (name if part is value else f"{name}[{key!r}]", part)
        for name, value in inputs.items()
        for key, part in (value.items() if isinstance(value, Mapping) else [(None, value)])
    ]
    distinct: list[tuple[str, Any, list[Any]]] = []
    for name, part in parts:
        axes = _axes(part, grids)
        if axes and not any(
            _compare(f"{a} and {name}", b, part, own, axes) for a, b, own in distinct
        ):
            distinct.append((name, part, axes))


def _compare(names: str, first: Any, second: Any, own: list[Any], other: list[Any]) -> bool:
    """Refuse two inputs that disagree. If their labels are the same, one may stand for both."""
    if named := hasattr(type(first), "coords") and hasattr(type(second), "coords"):
        _refuse_other_coordinates(names, first, second)
    for mine, theirs in zip(own, other, strict=False):
        if mine is not None and theirs is not None and _is_reordering(mine, theirs):
            fault = f"{names} have the same labels in different orders"
            mend = "Reindex one to match by label, or pass .to_numpy() to match by position."
            if named or not (_is_default(mine) or _is_default(theirs)):
                raise ValueError(f"{fault}. {mend}")
            warn(f"{fault}. One has the default index, so they are matched by position. {mend}")
    return len(own) == len(other) == 1 and own[0] is not None and own[0].identical(other[0])


def _is_bare(value: Any) -> bool:
    return value is None or is_tensor(value)


def _axes(value: Any, grids: bool) -> list[Any]:
    """The labels along each axis of a data frame or an xarray, or None for an axis without."""
    pandas, xarray = sys.modules.get("pandas"), sys.modules.get("xarray")
    if xarray and isinstance(value, xarray.DataArray):
        return [value.indexes.get(dimension) for dimension in value.dims]
    rows = value.index if pandas and isinstance(value, (pandas.Series, pandas.DataFrame)) else None
    if grids and hasattr(type(value), "columns") and (columns := columns_of(value, "A table")):
        return [rows, list(columns)]
    return [] if rows is None else [rows]


def _refuse_other_coordinates(names: str, first: Any, second: Any) -> None:
    for name in (name for name in first.dims if name in second.dims):
        if first.dims.index(name) != second.dims.index(name):
            raise ValueError(
                f"{names} have the dimensions {first.dims} and {second.dims}. Put them in the "
                "same order, with .transpose()."
            )
        mine, theirs = first.indexes.get(name), second.indexes.get(name)
        if mine is not None and theirs is not None and not mine.equals(theirs):
            raise ValueError(
                f"{names} differ in their coordinate {name!r}. Match them with xarray.align or "
                ".reindex_like(), or pass .to_numpy() to match by position."
            )


def _is_reordering(mine: Any, theirs: Any) -> bool:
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
