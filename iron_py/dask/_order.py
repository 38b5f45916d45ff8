"""Refusing lazy inputs whose rows are in different orders.

Two things can show that. `dd.from_pandas` sorts rows, which is known before anything is computed.
And two indexes may hold the same labels in different orders, which is known only afterwards.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import tokenize
from numpy.typing import NDArray

from .._base.alignment import Index, named_parts, row_labels

#: Sums of hashes wrap around here, as NumPy's unsigned integers do.
_MODULUS = 2**64


def refuse_sorted_apart(inputs: Mapping[str, Any]) -> None:
    """If `dd.from_pandas` has sorted one input's rows, it must have moved all others' alike."""
    parts = {name: part for name, part in named_parts(inputs).items() if _has_rows(part)}
    originals = {name: _indexes_before_sorting(part) for name, part in parts.items()}
    sorted_name = next((name for name in parts if originals[name]), None)
    if sorted_name is None:
        return
    for name in parts:
        if isinstance(parts[name], da.Array):
            raise ValueError(
                f"{sorted_name} and {name} may have their rows in different orders: "
                f"dd.from_pandas has sorted {sorted_name} by its index, and {name} is a Dask "
                "array, which has no index to show its order. Pass it as a Dask Series: leave "
                "out .values or .to_dask_array(), and have map_partitions return a Series with "
                "its partition's index. Or pass sort=False to dd.from_pandas."
            )
        if not any(a.equals(b) for a in originals[sorted_name] for b in originals[name]):
            raise ValueError(
                f"{sorted_name} and {name} may have their rows in different orders: "
                f"dd.from_pandas has sorted {sorted_name} by its index, and has not moved the "
                f"rows of {name} in the same way. Pass sort=False to dd.from_pandas, or make "
                "both from columns of one data frame."
            )


def _has_rows(value: Any) -> bool:
    if hasattr(value, "ndim"):
        return value.ndim > 0
    return hasattr(value, "__len__")


def _is_lazy_pandas(value: Any) -> bool:
    return isinstance(value, dd.Series | dd.DataFrame)


def _indexes_before_sorting(value: Any) -> list[Index]:
    """The indexes of the pandas objects behind `value` that `dd.from_pandas` has to sort."""
    if not _is_lazy_pandas(value):
        return []
    indexes = []
    for step in value.expr.walk():
        # Dask does not export this class.
        if type(step).__name__ == "FromPandas" and step.operand("sort"):
            index = step.operand("frame").index
            if not index.is_monotonic_increasing:
                indexes.append(index)
    return indexes


class Fingerprint(NamedTuple):
    """Three numbers that stand for an index, and do not depend on how it is partitioned."""

    rows: int
    #: The sum of the labels' hashes, which is the same in any order.
    content: int
    #: The sum of each label's hash times its position.
    order: int


def delayed_label_check(inputs: Mapping[str, Any]) -> Any:
    """A task that refuses inputs with the same labels in different orders, if any could have.

    No index is gathered in one place, and the partitions are those that the scores read anyway.
    """
    parts = named_parts(inputs)
    lazy = _one_for_each_frame(parts)
    eager = {name: row_labels(part) for name, part in parts.items()}
    eager = {name: index for name, index in eager.items() if index is not None}
    if not lazy or len(lazy) + len(eager) < 2:
        return None

    fingerprints = {}
    for name in parts:
        if name in lazy:
            partitions = lazy[name].to_delayed(optimize_graph=False)
            pieces = [dask.delayed(_partition_fingerprint)(piece) for piece in partitions]
            fingerprints[name] = dask.delayed(_joined)(*pieces)
        elif name in eager:
            fingerprints[name] = _fingerprint(eager[name])
    return dask.delayed(_refuse_reordered)(fingerprints, list(lazy))


def _one_for_each_frame(parts: dict[str, Any]) -> dict[str, Any]:
    """The lazy Series and frames. Columns of one frame share its index, so the first will do."""
    frames_seen = set()
    chosen = {}
    for name, part in parts.items():
        if not _is_lazy_pandas(part):
            continue
        step = part.expr
        while type(step).__name__ == "Projection":  # which selects columns
            step = step.operand("frame")
        frame = tokenize(step)
        if frame not in frames_seen:
            frames_seen.add(frame)
            chosen[name] = part
    return chosen


def _refuse_reordered(fingerprints: dict[str, Fingerprint], lazy_names: list[str]) -> None:
    """Unlike in memory, the default index is no exception, as Dask's sorting also gives it."""
    for first, second in combinations(fingerprints, 2):
        if first not in lazy_names and second not in lazy_names:
            continue
        mine = fingerprints[first]
        theirs = fingerprints[second]
        if mine.content == theirs.content and mine.order != theirs.order:
            raise ValueError(
                f"{first} and {second} have the same labels in different orders. Join them in "
                "one data frame to match by label, or pass .values to match by position."
            )


def _partition_fingerprint(partition: Any) -> Fingerprint:
    return _fingerprint(partition.index)


def _fingerprint(index: Index) -> Fingerprint:
    hashes = _hashes(index)
    positions = np.arange(len(index), dtype=np.uint64)
    return Fingerprint(len(index), content=int(hashes.sum()), order=int(hashes @ positions))


def _joined(*pieces: Fingerprint) -> Fingerprint:
    """The fingerprint of consecutive partitions, whose positions move up by the rows before."""
    rows = content = order = 0
    for piece in pieces:
        order += piece.order + rows * piece.content
        content += piece.content
        rows += piece.rows
    return Fingerprint(rows, content % _MODULUS, order % _MODULUS)


def _hashes(index: Index) -> NDArray[np.uint64]:
    """A hash for each label. Equal labels get the same one, also if their types differ."""
    if isinstance(index, pd.MultiIndex):
        # Named levels may come in any order.
        levels = sorted(range(index.nlevels), key=lambda level: str(index.names[level]))
        hashes = np.zeros(len(index), np.uint64)
        for level in levels:
            hashes = pd.util.hash_array(hashes) + _hashes(index.get_level_values(level))
        return hashes
    if isinstance(index, pd.CategoricalIndex):
        return _hashes(pd.Index(np.asarray(index)))
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        nanoseconds_per_unit = pd.Timedelta(1, index.unit).value
        return pd.util.hash_array(index.asi8 * nanoseconds_per_unit)
    if index.dtype.kind in "iu" and not index.hasnans:
        return pd.util.hash_array(index.to_numpy(np.int64))
    if index.dtype.kind in "iuf":
        return _float_hashes(index.to_numpy(np.float64, na_value=np.nan))
    return np.asarray(pd.util.hash_pandas_object(index), np.uint64)


def _float_hashes(labels: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Whole numbers get the hashes that they have as integers."""
    with np.errstate(invalid="ignore"):
        integers = labels.astype(np.int64)
    return np.where(integers == labels, pd.util.hash_array(integers), pd.util.hash_array(labels))
