"""Which cells of a column mean the same group, the same model or the same key."""

import warnings
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _times
from ._arrow import is_true, to_numpy
from ._errors import InputError
from ._number_keys import number_codes
from ._sheet import Sheet

type Integers = NDArray[np.int64]

#: What a key's text is read as, exactly, where either file stores that key with a type.
_KEY_TYPES = (pa.int64(), pa.decimal128(38, 18), pa.bool_())
_NEGATIVE_ZERO = r"^-(0+([.,]0*)?)$"
#: What R and pandas write for a missing label. "null" and "none" may well be names of models.
_NO_MODEL = ("", "NA", "<NA>", "#N/A")


def codes(values: pa.Array | Integers) -> Integers:
    """Number the distinct values from 0, in the order in which they first appear."""
    array = values if isinstance(values, pa.Array) else pa.array(values)
    encoded = array.dictionary_encode(null_encoding="encode")
    return np.asarray(to_numpy(encoded.indices), dtype=np.int64)


def group_labels(sheet: Sheet, name: str) -> pa.Array:
    """Each row's label in a column of --by."""
    return _names(sheet, name, "--by")


def model_labels(sheet: Sheet, name: str) -> pa.Array:
    """Each row's model in the column of --long, or null where --omit-missing lets it have none."""
    models = _names(sheet, name, "--long")
    absent = is_true(pc.is_in(models.fill_null(""), pa.array([*_NO_MODEL, *sheet.na])))
    column = sheet.find(name, "--long")
    if absent.all():
        raise sheet.cell_error(column, absent, "is no label for --long, and no row has one.")
    if absent.any() and not sheet.omit_missing:
        mend = "Fill it in, or pass --omit-missing to drop such rows."
        raise sheet.cell_error(column, absent, f"is no label for --long. {mend}")
    return pc.if_else(absent, None, models)


def _names(sheet: Sheet, name: str, option: str) -> pa.Array:
    text = sheet.untrimmed_text(sheet.find(name, option)).combine_chunks()
    distinct = _normalised(text.unique())
    doubt = _near_twins(distinct)
    if doubt:
        raise InputError(f"{option} {name!r} has {doubt}. Spell them alike, or rename one.")
    if sheet.cells.sheet:
        distinct = _times.readable_durations(distinct)
    return pc.utf8_trim_whitespace(distinct).take(codes(text))


def key_codes(sheets: Sequence[Sheet], name: str) -> Integers:
    """Number a key's values, in one file after the other, in order of first appearance."""
    chunks = []
    has_type = False
    for sheet in sheets:
        column = sheet.find(name, "--key")
        empty = ~is_true(pc.utf8_length(sheet.text(column)).cast(pa.bool_()))
        if empty.any():
            raise sheet.cell_error(column, empty, "is no label for --key. Fill it in.")
        chunks += sheet.untrimmed_text(column).chunks
        has_type = has_type or not sheet.is_text(column)
    if len(sheets) == 2:
        by_value = number_codes(sheets[0], sheets[1], name)
        if by_value is not None:
            return np.array(by_value, dtype=np.int64)
    encoded = pa.concat_arrays(chunks).dictionary_encode()
    meanings = _meanings(encoded.dictionary, name, has_type=has_type)
    return np.take(codes(meanings), to_numpy(encoded.indices))


def _meanings(spellings: pa.Array, name: str, *, has_type: bool) -> pa.Array:
    """A value for each distinct spelling of a key. Those that mean the same get equal values."""
    if has_type:
        typed = _as_stored_type(spellings)
        if typed is not None:
            return typed
    instants = _times.plain_instants(spellings)
    if instants is not None:
        return instants
    return _as_text_key(spellings, name)


def _as_stored_type(text: pa.Array) -> pa.Array | None:
    text = pc.utf8_trim_whitespace(text)
    for kind in _KEY_TYPES:
        try:
            text[:1].cast(kind)  # A whole column is slow to fail.
            return text.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def _as_text_key(text: pa.Array, name: str) -> pa.Array:
    text = _normalised(text)
    doubt = _near_twins(text)
    if doubt:  # This is no error, as identifiers such as aB and Ab may well be two cases.
        rule = "Case counts in a key, and spaces around it do not."
        warnings.warn(f"--key {name!r} has {doubt}. {rule}", stacklevel=1)
    try:
        return _times.unify(pc.utf8_trim_whitespace(text))
    except _times.MixedZonesError as error:
        raise InputError(
            f"--key {name!r}: {error}, so it is unclear which times are the same. Save all of "
            "them with their zone, or all without."
        ) from None


def _normalised(text: pa.Array) -> pa.Array:
    """Labels with each accent stored in one way, and with no sign on a zero."""
    if not pc.all(pc.string_is_ascii(text)).as_py():  # Arrow's own NFC does not compose accents.
        composed = [label and normalize("NFC", label) for label in text.to_pylist()]
        text = pa.array(composed, pa.string())
    return pc.replace_substring_regex(text, _NEGATIVE_ZERO, r"\1")


def _near_twins(text: pa.Array) -> str | None:
    """Words for two labels that differ only by case or spaces, if there are such."""
    distinct = text.unique()
    single_spaced = pc.replace_substring_regex(distinct, r"[\s\pZ]+", " ")
    kinds = codes(pc.utf8_upper(pc.utf8_trim_whitespace(single_spaced)))
    shared = np.bincount(kinds) > 1
    if not shared.any():
        return None
    first, second = distinct.filter(kinds == shared.argmax())[:2].to_pylist()
    return f"{first!r} and {second!r}, which differ by case or spaces"
