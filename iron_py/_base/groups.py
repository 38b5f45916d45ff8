"""Labels as numbered groups."""

from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .arrays import is_tensor, on_host
from .input import columns_of, decoded, same_length

Codes: TypeAlias = NDArray[np.integer[Any]]


def encode(labels: Any, name: str, rows: int) -> tuple[Codes, list[Any]]:
    """Number the labels in order of first appearance. Several columns give tuples.

    A missing label is one more label, None.
    """
    columns = columns_of(labels, name)
    parts = [_encode(column, name, rows) for column in (columns or {name: labels}).values()]
    codes, levels = parts[0]
    if len(parts) > 1:
        levels = [(level,) for level in levels]
    for more, own in parts[1:]:
        codes, pairs = _encode(codes.astype(np.int64) * len(own) + more, name, rows)
        levels = [(*levels[pair // len(own)], own[pair % len(own)]) for pair in pairs]
    return codes, levels


def _encode(labels: Any, name: str, rows: int) -> tuple[Codes, list[Any]]:
    import pyarrow as pa  # Arrow numbers labels by hashing, ten times as fast as NumPy's sort.

    if isinstance(labels, str):
        raise ValueError(f"{name} takes a label for each case, not a name. Pass that column.")
    if type(labels).__module__.partition(".")[0] == "pandas":
        import pandas as pd  # Unlike Arrow, pandas can also number its periods and intervals.

        codes, found = pd.Series(labels).factorize(use_na_sentinel=False)
        levels = [
            None if gap else level
            for level, gap in zip(found, np.asarray(pd.isna(found)), strict=True)
        ]
        return same_length(codes, name, rows), levels
    if hasattr(labels, "dims"):  # Arrow does not read xarrays.
        labels = labels.to_numpy()
    if isinstance(labels, list | tuple) and labels and isinstance(labels[0], np.generic):
        labels = np.array(labels) if len(set(map(type, labels))) == 1 else labels
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if (
        isinstance(labels, np.ndarray)
        and labels.dtype.kind in "mM"
        and "ns" not in labels.dtype.str
    ):
        # Arrow knows no years, months, weeks, hours or minutes, so it gets their counts.
        codes, counts = _encode(labels.astype(np.int64), name, rows)
        return codes, np.array(counts, labels.dtype).tolist()
    try:
        if nw.dependencies.is_polars_series(labels):
            labels = labels.to_arrow()
        elif isinstance(labels, pa.ChunkedArray):
            labels = decoded(labels)
        else:
            labels = pa.array(on_host(labels) if is_tensor(labels) else labels, from_pandas=True)
        categories = None
        if pa.types.is_dictionary(labels.type):  # Its own numbers follow no order of appearance.
            labels = labels.combine_chunks() if isinstance(labels, pa.ChunkedArray) else labels
            labels, categories = labels.indices, labels.dictionary.to_pylist()
        encoded = labels.dictionary_encode(null_encoding="encode")
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be a column of labels of one type, or a data frame or dict of such "
            f"columns ({error})."
        ) from None
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    levels = encoded.dictionary.to_pylist()
    if categories is not None:
        levels = [None if level is None else categories[level] for level in levels]
    return same_length(encoded.indices.to_numpy(), name, rows), levels
