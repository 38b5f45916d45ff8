"""Small steps between Arrow's arrays, which hold the cells, and NumPy's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .._base.types import Numbers

type Flags = NDArray[np.bool_]


def to_numpy(cells: pa.Array | pa.ChunkedArray) -> Numbers:
    """Numbers, with NaN for null."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if cells.null_count:
        return cells.to_numpy(zero_copy_only=False)
    # Arrow's own method imports pandas, which takes longer than scoring a small file.
    return np.from_dlpack(cells)


def is_true(flags: pa.Array | pa.ChunkedArray) -> Flags:
    """Arrow's booleans as NumPy's, with False for null."""
    without_nulls = pc.and_kleene(flags, flags.is_valid())
    as_bytes = without_nulls.cast(pa.uint8())  # Arrow packs eight booleans into a byte.
    return to_numpy(as_bytes).astype(bool)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> Flags:
    """Which cells match a regular expression, in the syntax of RE2."""
    return is_true(pc.match_substring_regex(text, pattern))
