"""Three numbers that stand for an index, so that indexes can be compared without gathering them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.alignment import Index

#: Sums of hashes wrap around here, as NumPy's unsigned integers do.
_MODULUS = 2**64


class Fingerprint(NamedTuple):
    """The numbers of one index. They do not depend on how it is partitioned."""

    rows: int
    #: The sum of the labels' hashes, which is the same in any order.
    content: int
    #: The sum of each label's hash times its position.
    order: int


def fingerprint_of(index: Index) -> Fingerprint:
    hashes = _hashes(index)
    positions = np.arange(len(index), dtype=np.uint64)
    return Fingerprint(rows=len(index), content=int(hashes.sum()), order=int(hashes @ positions))


def joined(*pieces: Fingerprint) -> Fingerprint:
    """The fingerprint of a whole index, from those of its partitions in turn."""
    rows = 0
    content = 0
    order = 0
    for piece in pieces:
        # Each label of this piece moves up by the number of rows that come before the piece.
        order += piece.order + rows * piece.content
        content += piece.content
        rows += piece.rows
    return Fingerprint(rows=rows, content=content % _MODULUS, order=order % _MODULUS)


def _hashes(index: Index) -> NDArray[np.uint64]:
    """A hash for each label. Equal labels get the same one, even if their types differ."""
    if isinstance(index, pd.MultiIndex):
        return _multi_index_hashes(index)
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


def _multi_index_hashes(index: Index) -> NDArray[np.uint64]:
    """Levels are taken in the order of their names, as two indexes may list them differently."""
    levels = sorted(range(index.nlevels), key=lambda level: str(index.names[level]))
    hashes = np.zeros(len(index), np.uint64)
    for level in levels:
        # Hashing the earlier levels again keeps the label (1, 2) apart from (2, 1).
        hashes = pd.util.hash_array(hashes) + _hashes(index.get_level_values(level))
    return hashes


def _float_hashes(labels: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Whole numbers get the hashes that they have as integers."""
    with np.errstate(invalid="ignore"):
        integers = labels.astype(np.int64)
    is_whole = integers == labels
    return np.where(is_whole, pd.util.hash_array(integers), pd.util.hash_array(labels))
