"""Turning a label for each case, of any type and from any library, into numbered groups."""

import math
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .arrays import is_tensor, on_host
from .input import columns_of, decoded, same_length

type Codes = NDArray[np.integer[Any]]

_FLOATS = (float, np.floating)


class Encoded(NamedTuple):
    """Labels as numbers. Row i has the label `levels[codes[i]]`."""

    codes: Codes
    #: The distinct labels.
    levels: list[Any]


def encode(labels: Any, name: str, rows: int) -> Encoded:
    """Number the labels in order of first appearance. Several columns give tuples.

    A missing label is one more label, None.
    """
    columns = columns_of(labels, name) or {name: labels}
    first, *others = columns.values()
    groups = _encode_column(first, name, rows)
    if not others:
        return groups
    groups = Encoded(groups.codes, [(level,) for level in groups.levels])
    for column in others:
        groups = _subdivided(groups, _encode_column(column, name, rows), name)
    return groups


def _subdivided(groups: Encoded, column: Encoded, name: str) -> Encoded:
    """Split groups, whose levels are tuples, by the labels of one more column."""
    # Each pair of a group and a label is written as one number, and those are encoded in turn.
    pair_of_row = groups.codes.astype(np.int64) * len(column.levels) + column.codes
    pairs = _encode_with_arrow(pair_of_row, name)
    levels = []
    for pair in pairs.levels:
        group, label = divmod(pair, len(column.levels))
        levels.append((*groups.levels[group], column.levels[label]))
    return Encoded(pairs.codes, levels)


def _encode_column(labels: Any, name: str, rows: int) -> Encoded:
    if isinstance(labels, str):
        raise ValueError(f"{name} takes a label for each case, not a name. Pass that column.")
    labels = _unwrapped(labels)
    library = type(labels).__module__.partition(".")[0]
    if library == "pandas":
        encoded = _encode_with_pandas(labels)
    elif _is_coarse_time(labels):
        encoded = _encode_coarse_time(labels, name)
    else:
        encoded = _encode_with_arrow(labels, name)
    same_length(encoded.codes, name, rows)
    return _with_equal_floats_merged(encoded)


def _unwrapped(labels: Any) -> Any:
    """Convert to NumPy the containers that Arrow would misread or refuse, and leave the others."""
    if is_tensor(labels):
        labels = on_host(labels)
    elif hasattr(labels, "dims"):  # an xarray
        labels = labels.to_numpy()
    elif hasattr(labels, "__array_function__"):  # an array that imitates NumPy's, such as Dask's
        labels = np.asanyarray(labels)
    elif _is_list_of_numpy_scalars(labels):
        labels = np.array(labels)
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        return labels[:, 0]
    return labels


def _is_list_of_numpy_scalars(labels: Any) -> bool:
    if not isinstance(labels, list | tuple) or not labels:
        return False
    return isinstance(labels[0], np.generic) and len(set(map(type, labels))) == 1


def _is_coarse_time(labels: Any) -> bool:
    """Whether these are NumPy's dates or durations, in another unit than nanoseconds."""
    is_time = isinstance(labels, np.ndarray) and labels.dtype.kind in "mM"
    return is_time and "ns" not in labels.dtype.str


def _encode_coarse_time(labels: NDArray[Any], name: str) -> Encoded:
    """Arrow knows no years, months, weeks, hours or minutes, so it is given their counts."""
    counts = _encode_with_arrow(labels.astype(np.int64), name)
    times = np.array(counts.levels, labels.dtype)
    return Encoded(counts.codes, times.tolist())


def _encode_with_pandas(labels: Any) -> Encoded:
    """Unlike Arrow, pandas can also number its periods and intervals."""
    import pandas as pd

    codes, found = pd.Series(labels).factorize(use_na_sentinel=False)
    levels = []
    missing = np.asarray(pd.isna(found))
    for level, is_missing in zip(found, missing, strict=True):
        levels.append(None if is_missing else level)
    return Encoded(codes, levels)


def _encode_with_arrow(labels: Any, name: str) -> Encoded:
    """Arrow numbers labels by hashing, ten times as fast as NumPy's sort."""
    import pyarrow as pa

    categories = None
    try:
        column = _as_arrow(labels)
        # A categorical column has codes already, but not in order of appearance.
        if pa.types.is_dictionary(column.type):
            column = _in_one_piece(column)
            categories = column.dictionary.to_pylist()
            column = column.indices
        encoded = _in_one_piece(column.dictionary_encode(null_encoding="encode"))
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be a column of labels of one type, or a data frame or dict of such "
            f"columns ({error})."
        ) from None
    levels = encoded.dictionary.to_pylist()
    if categories is not None:
        levels = [None if level is None else categories[level] for level in levels]
    return Encoded(encoded.indices.to_numpy(), levels)


def _as_arrow(labels: Any) -> Any:
    import pyarrow as pa

    if nw.dependencies.is_polars_series(labels):
        return labels.to_arrow()
    if isinstance(labels, pa.ChunkedArray):
        return decoded(labels)
    return pa.array(labels, from_pandas=True)


def _in_one_piece(column: Any) -> Any:
    return column.combine_chunks() if hasattr(column, "combine_chunks") else column


def _with_equal_floats_merged(encoded: Encoded) -> Encoded:
    """Make one group of -0.0 and 0.0, and one of NaN and None. Arrow compares floats' bits."""
    level_types = set(map(type, encoded.levels))
    if not any(issubclass(kind, _FLOATS) for kind in level_types):
        return encoded

    code_of_level: dict[Any, int] = {}
    new_codes = []
    for level in encoded.levels:
        if isinstance(level, _FLOATS):
            # Adding 0.0 turns -0.0 into 0.0.
            level = None if math.isnan(level) else level + 0.0
        if level not in code_of_level:
            code_of_level[level] = len(code_of_level)
        new_codes.append(code_of_level[level])

    codes = encoded.codes
    if len(code_of_level) < len(encoded.levels):
        codes = np.array(new_codes, codes.dtype)[codes]
    return Encoded(codes, list(code_of_level))
