"""How people write numbers in cells: decimal marks, thousands, and words for "missing"."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING = r"(?i)^(|na|nan|#?n/a|null|none|<na>)$"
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


def is_missing(text: pa.ChunkedArray) -> Any:
    return matches(text.fill_null(""), _MISSING)


def has_numbers(text: pa.ChunkedArray) -> bool:
    return bool((matches(text, _DRESSED) & ~matches(text, _DOTTED_DATE)).any())


def decimal_mark(texts: list[pa.ChunkedArray], semicolons: bool) -> str | None:
    """The mark that the cells show, or None if it could as well separate thousands.

    The doubt is about a mark that is not usual in such a file, and always has three digits after
    it. Commas are usual between semicolons, and points elsewhere.
    """
    mark = "," if any(matches(text, r"^[-+]?\d*,\d+([eE].*)?$").any() for text in texts) else "."
    points = [text.filter(pc.match_substring(text, ".")) for text in texts]
    for proven, other in (".,", ",."):
        both = rf"^[-+]?\d+([{other}]\d{{3}})+[{proven}]\d+$"
        if any(matches(text, both).any() for text in points):
            return proven
    if mark == "," and any(matches(text, _grouped(",")).any() for text in points):
        return None  # beside 2,5, a cell of 1.234 may mean 1234 or come from another source
    if (mark == ",") == semicolons:
        return mark
    marked = [text.filter(pc.match_substring(text, mark)) for text in texts]
    grouped = _grouped("," if mark == "." else ".")
    doubtful = any(map(len, marked)) and all(matches(text, grouped).all() for text in marked)
    return None if doubtful else mark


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
