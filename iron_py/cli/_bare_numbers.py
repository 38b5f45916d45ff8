"""A short cut for columns of bare numbers, which have no thousands, spaces or words in them.

Arrow keeps the characters of a column's cells end to end in one buffer. Searching or translating
that buffer at once spares the regular expressions of `_notation.py`, so that `score` is about as
fast on decimal commas as on points, and not two or three times slower. Any other column goes to
`_notation.py`.
"""

import numpy as np
import pyarrow as pa

from .._base.types import Floats
from ._arrow import to_numpy

#: A point becomes a comma, so that a cell with a stray point does not pass for a number.
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def surely_lacks(text: pa.ChunkedArray, mark: str) -> bool:
    """True only if no cell has this mark. A buffer may also hold cells that were sliced off."""
    return not any(mark.encode() in _characters(chunk) for chunk in text.chunks)


def with_commas(text: pa.ChunkedArray) -> Floats | None:
    """Exact doubles, or None unless each cell is empty or a bare number with a decimal comma."""
    parts = []
    for chunk in text.chunks:
        try:
            numbers = _with_marks_swapped(chunk).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        parts.append(to_numpy(numbers))
    return np.concatenate(parts)


def _with_marks_swapped(text: pa.Array) -> pa.Array:
    validity, offsets, _ = text.buffers()
    swapped = pa.py_buffer(_characters(text).translate(_SWAP_MARKS))
    buffers = [validity, offsets, swapped]
    return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)


def _characters(text: pa.Array) -> bytes:
    _, _, characters = text.buffers()
    if characters is None:
        return b""
    return characters.to_pybytes()
