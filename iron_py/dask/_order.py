"""Refusing lazy inputs whose rows are in different orders.

Two things can show that. `dd.from_pandas` sorts rows, which is known before anything is computed.
And two indexes may hold the same labels in different orders, which is known only afterwards.
"""

from collections.abc import Mapping
from itertools import combinations, product
from typing import Any

import dask
import dask.array as da
from dask.base import tokenize

from .._base.alignment import Index, named_parts, row_labels
from ._fingerprint import Fingerprint, fingerprint_of, joined
from ._inputs import Lazy, is_lazy_pandas

#: Dask does not export the classes of these steps of an expression, so they are known by name.
_FROM_PANDAS = "FromPandas"
_SELECT_COLUMNS = "Projection"


def refuse_sorted_apart(inputs: Mapping[str, Lazy]) -> None:
    """If `dd.from_pandas` has sorted one input's rows, it must have moved all others' alike."""
    parts = {name: part for name, part in named_parts(inputs).items() if _has_rows(part)}
    originals = {name: _indexes_before_sorting(part) for name, part in parts.items()}
    sorted_names = [name for name in parts if originals[name]]
    if not sorted_names:
        return

    sorted_name = sorted_names[0]
    for name, part in parts.items():
        cause = (
            f"{sorted_name} and {name} may have their rows in different orders: "
            f"dd.from_pandas has sorted {sorted_name} by its index"
        )
        if isinstance(part, da.Array):
            raise ValueError(
                f"{cause}, and {name} is a Dask array, which has no index to show its order. "
                "Pass it as a Dask Series: leave out .values or .to_dask_array(), and have "
                "map_partitions return a Series with its partition's index. Or pass sort=False "
                "to dd.from_pandas."
            )
        pairs = product(originals[sorted_name], originals[name])
        if not any(first.equals(second) for first, second in pairs):
            raise ValueError(
                f"{cause}, and has not moved the rows of {name} in the same way. Pass sort=False "
                "to dd.from_pandas, or make both from columns of one data frame."
            )


def _has_rows(value: Any) -> bool:
    if hasattr(value, "ndim"):
        return value.ndim > 0
    return hasattr(value, "__len__")


def _indexes_before_sorting(value: Lazy) -> list[Index]:
    """The indexes of the pandas objects behind `value` that `dd.from_pandas` has to sort."""
    if not is_lazy_pandas(value):
        return []
    indexes = []
    for step in value.expr.walk():
        if type(step).__name__ == _FROM_PANDAS and step.operand("sort"):
            index = step.operand("frame").index
            if not index.is_monotonic_increasing:
                indexes.append(index)
    return indexes


def delayed_label_check(inputs: Mapping[str, Lazy]) -> Any:
    """A task that refuses inputs with the same labels in different orders.

    It is None where there are no two indexes to compare. No index is gathered in one place, and
    the partitions are those that the scores read anyway.
    """
    parts = named_parts(inputs)
    lazy_names = _one_name_for_each_frame(parts)
    indexes_in_memory = {}
    for name, part in parts.items():
        index = row_labels(part)
        if index is not None:
            indexes_in_memory[name] = index
    if not lazy_names or len(lazy_names) + len(indexes_in_memory) < 2:
        return None

    fingerprints = {}
    for name, part in parts.items():
        if name in lazy_names:
            fingerprints[name] = _delayed_fingerprint(part)
        elif name in indexes_in_memory:
            fingerprints[name] = fingerprint_of(indexes_in_memory[name])
    return dask.delayed(_refuse_reordered)(fingerprints, lazy_names)


def _one_name_for_each_frame(parts: Mapping[str, Lazy]) -> list[str]:
    """The names of the lazy Series and frames, but only of the first that comes from each frame.

    Columns of one frame share its index. Hashing a text index for each of them would take longer
    than the score does.
    """
    first_name_by_frame: dict[str, str] = {}
    for name, part in parts.items():
        if is_lazy_pandas(part):
            step = part.expr
            while type(step).__name__ == _SELECT_COLUMNS:
                step = step.operand("frame")
            first_name_by_frame.setdefault(tokenize(step), name)
    return list(first_name_by_frame.values())


def _delayed_fingerprint(value: Lazy) -> Any:
    partitions = value.to_delayed(optimize_graph=False)
    pieces = [dask.delayed(_fingerprint_of_partition)(partition) for partition in partitions]
    return dask.delayed(joined)(*pieces)


def _fingerprint_of_partition(partition: Any) -> Fingerprint:
    return fingerprint_of(partition.index)


def _refuse_reordered(fingerprints: dict[str, Fingerprint], lazy_names: list[str]) -> None:
    """Refuse two inputs with the same labels in different orders, if at least one is lazy.

    In memory, the default index 0, 1, 2, ... does not count as labels. Here it does, because
    Dask's sorting gives that index to shuffled rows too.
    """
    for first_name, second_name in combinations(fingerprints, 2):
        if first_name not in lazy_names and second_name not in lazy_names:
            continue
        first = fingerprints[first_name]
        second = fingerprints[second_name]
        if first.content == second.content and first.order != second.order:
            raise ValueError(
                f"{first_name} and {second_name} have the same labels in different orders. Join "
                "them in one data frame to match by label, or pass .values to match by position."
            )
