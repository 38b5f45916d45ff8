"""How people write numbers in cells: decimal marks, thousands, and words for "missing"."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING = r"(?i:|\.|na|nan|#?n/a|null|none|<na>)"
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
#: A number in any notation, or with a unit sign. Its column is refused rather than left out.
_DRESSED = r"^[-+(\p{Sc}\x{2212}\pZ'.,]*\d[\d.,\pZ']*([eE][-+]?\d+)?[-)%\p{Sc}\pZ]*$"
_DOTTED_DATE = r"^\d{1,4}\.\d\d?\.\d{1,4}$"
#: What may separate thousands, for each decimal mark.
_GROUPING = {".": r"[,\pZ']", ",": r"[.\pZ']"}


def to_numpy(cells: pa.Array | pa.ChunkedArray) -> Any:
    """Numbers, with NaN for null. Arrow's own method imports pandas, which takes half a second."""
    whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return whole.to_numpy(zero_copy_only=False) if whole.null_count else np.from_dlpack(whole)


def is_true(flags: pa.ChunkedArray) -> Any:
    """Arrow's booleans as NumPy's, with False for null."""
    return to_numpy(pc.and_kleene(flags, flags.is_valid()).cast(pa.uint8())).astype(bool)


def matches(text: pa.ChunkedArray, pattern: str) -> Any:
    return is_true(pc.match_substring_regex(text, pattern))


def is_missing(text: pa.ChunkedArray, codes: Sequence[str] = ()) -> Any:
    return matches(text.fill_null(""), f"^({'|'.join([_MISSING, *map(re.escape, codes)])})$")


def without_codes(values: Any, codes: Sequence[str]) -> Any:
    """NaN for each value that equals a code, in the values' own precision."""
    numbers = np.array([code for code in codes if re.match(_PLAIN, code)], values.dtype)
    return np.where(np.isin(values, numbers), np.nan, values) if len(numbers) else values


def has_numbers(text: pa.ChunkedArray) -> bool:
    return bool((matches(text, _DRESSED) & ~matches(text, _DOTTED_DATE)).any())


def decimal_marks(text: pa.ChunkedArray) -> dict[str, bool]:
    """The decimal marks that cells may have, and whether each is sure: 1.234 could be 1234."""
    marks = {}
    for mark, other in (".,", ",."):
        cells = text.filter(pc.match_substring(text, mark))
        number = rf"^[-+]?(\d*|\d+({_GROUPING[mark]}\d{{3}})+)[{mark}]\d+([eE][-+]?\d+)?$"
        if (decimal := matches(cells, number)).any():
            marks[mark] = bool((decimal & ~matches(cells, _grouped(other))).any())
    return marks


def doubles(text: pa.ChunkedArray, mark: str) -> Any:
    """Exact doubles, with NaN for each cell that is no number with this decimal mark."""
    # Each step copies its cells, so they go a chunk at a time.
    return np.concatenate([_doubles(chunk, mark) for chunk in text.chunks])


def _doubles(text: pa.Array, mark: str) -> Any:
    if (grouped := matches(text, _grouped(mark))).any():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, _GROUPING[mark], ""), text)
    if mark == ",":  # a stray point must not pass for a number
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    return to_numpy(pc.if_else(matches(text, _PLAIN), text, None).cast(pa.float64()))


def _grouped(mark: str) -> str:
    """The pattern of a number with separated thousands."""
    return rf"^[-+]?[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{3}})+([{mark}]\d+)?$"
