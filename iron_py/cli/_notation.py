"""How people write numbers in cells: decimal marks, thousands, and words for "missing"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.types import Floats
from ._arrow import Flags, matches, to_numpy

OTHER_MARK = {".": ",", ",": "."}

# In these patterns, \pZ is any kind of space, and \p{Sc} is any currency sign.
_MISSING = r"(?i:|\.|na|nan|#?n/a|null|none|<na>)"
_EXPONENT = r"([eE][-+]?\d+)?"
#: A number as Python writes it.
_PLAIN = rf"^[-+]?(\d+\.?\d*|\.\d+){_EXPONENT}$"
#: What may stand around the digits of an amount, as in ($1,200) or 12 %.
_PREFIX = r"[-+(\p{Sc}\x{2212}\pZ'.,]*"
_SUFFIX = r"[-)%\p{Sc}\pZ]*"
#: A number in any notation. A column that has one is read or refused, but never left out.
_ANY_NOTATION = rf"^{_PREFIX}\d[\d.,\pZ']*{_EXPONENT}{_SUFFIX}$"
_DOTTED_DATE = r"^\d{1,4}\.\d\d?\.\d{1,4}$"
#: What may separate thousands, for each decimal mark.
_THOUSANDS = {".": r"[,\pZ']", ",": r"[.\pZ']"}


class DecimalMarks(NamedTuple):
    """What some cells show. 1.234 makes the point possible, and 1.25 makes it certain too."""

    possible: set[str]
    certain: set[str]


def is_missing(text: pa.ChunkedArray, codes: Sequence[str]) -> Flags:
    """Which cells are empty, or hold a usual word for "missing" or one of these codes."""
    words = [_MISSING] + [re.escape(code) for code in codes]
    any_word = "|".join(words)
    return matches(text.fill_null(""), f"^({any_word})$")


def without_codes(values: Floats, codes: Sequence[str]) -> Floats:
    """NaN for each value that equals a code, in the values' own precision."""
    numeric_codes = [code for code in codes if re.match(_PLAIN, code)]
    if not numeric_codes:
        return values
    is_code = np.isin(values, np.array(numeric_codes, dtype=values.dtype))
    return np.where(is_code, np.nan, values)


def has_numbers(text: pa.ChunkedArray) -> bool:
    is_number = matches(text, _ANY_NOTATION) & ~matches(text, _DOTTED_DATE)
    return bool(is_number.any())


def decimal_marks(text: pa.ChunkedArray) -> DecimalMarks:
    marks = DecimalMarks(possible=set(), certain=set())
    for mark, other in OTHER_MARK.items():
        cells = text.filter(pc.match_substring(text, mark))
        may_have_decimals = matches(cells, _with_decimals(mark))
        may_have_thousands = matches(cells, _with_thousands(other))
        if may_have_decimals.any():
            marks.possible.add(mark)
        if (may_have_decimals & ~may_have_thousands).any():
            marks.certain.add(mark)
    return marks


def doubles(text: pa.ChunkedArray, mark: str) -> Floats:
    """Exact doubles, with NaN for each cell that is no number with this decimal mark."""
    # Each step copies its cells, so they go a chunk at a time to save memory.
    return np.concatenate([_chunk_as_doubles(chunk, mark) for chunk in text.chunks])


def _chunk_as_doubles(text: pa.Array, mark: str) -> Floats:
    has_thousands = matches(text, _with_thousands(mark))
    if has_thousands.any():
        closed_up = pc.replace_substring_regex(text, _THOUSANDS[mark], "")
        text = pc.if_else(has_thousands, closed_up, text)
    if mark == ",":
        text = pc.replace_substring(text, ".", "?")  # A stray point must not pass for a number.
        text = pc.replace_substring(text, ",", ".")
    numbers = pc.if_else(matches(text, _PLAIN), text, None)
    return to_numpy(numbers.cast(pa.float64()))


def _with_decimals(mark: str) -> str:
    """The pattern of a number that has digits after this decimal mark."""
    whole_part = rf"(\d*|\d+({_THOUSANDS[mark]}\d{{3}})+)"
    return rf"^[-+]?{whole_part}[{mark}]\d+{_EXPONENT}$"


def _with_thousands(mark: str) -> str:
    """The pattern of a number whose thousands are separated, if this is the decimal mark."""
    whole_part = rf"[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+"
    return rf"^[-+]?{whole_part}([{mark}]\d+)?$"
