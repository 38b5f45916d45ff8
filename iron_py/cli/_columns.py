"""Choosing the columns that are models or features, and saying why the others are left out."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from . import _notation
from ._arrow import matches
from ._cells import plain
from ._numbers import FIRST_ROWS, may_be_numbers, numbers_as_stored
from ._sheet import Sheet

#: What pandas, R and readr call a column of row names that came with no name.
_UNNAMED = re.compile(r"|unnamed: \d+|\.\.\.\d+|__index_level_\d+__|row[ ._]?names?")
#: A column with such a name holds row names if its cells are distinct whole numbers.
_NUMBERING = re.compile(r"X|(?i:id|row|index)")


class ColumnChoice(NamedTuple):
    columns: list[int]
    #: The reason for each column that is left out, by its name.
    left_out: dict[str, str]


def choose_columns(
    sheet: Sheet,
    names: Sequence[str] | None,
    option: str,
    *,
    reserved: Mapping[int, str],
    taken: Sequence[int] = (),
    allow_labels: bool = False,
) -> ColumnChoice:
    """The columns that `option` names, or by default all that can serve.

    `reserved` gives the role of each column that cannot be chosen. The columns that are `taken`
    are used only if they are named.
    """
    chosen = [sheet.find(name, option) for name in names or ()]
    for column, role in reserved.items():
        if column in chosen:
            raise sheet.error(f"{option} names {role}. Take it out.")

    settled = {*reserved, *chosen, *taken}
    left_out = {}
    for column, name in enumerate(sheet.names):
        is_blank = not name and sheet.is_empty(column)
        if column in settled or is_blank:
            continue
        if names:
            reason: str | None = f"not in {option}"
        else:
            reason = _reason_to_leave_out(sheet, column, allow_labels=allow_labels)
        if reason is None:
            chosen.append(sheet.find(name, option))  # This refuses a name that two columns have.
        else:
            left_out[name or f"column {column + 1}"] = reason
    without_repeats = list(dict.fromkeys(chosen))
    return ColumnChoice(without_repeats, left_out)


def _reason_to_leave_out(sheet: Sheet, column: int, *, allow_labels: bool) -> str | None:
    if _is_row_names(sheet, column):
        return "row names"
    if pa.types.is_nested(sheet.table[column].type):
        return "no numbers"
    if not is_labels(sheet, column):
        return None
    if not allow_labels:
        return "no numbers"
    if not sheet.labels(column).any():
        return "empty"
    return None


def _is_row_names(sheet: Sheet, column: int) -> bool:
    name = sheet.names[column]
    if _UNNAMED.fullmatch(plain(name)) or name in sheet.cells.row_names:
        return True
    if not _NUMBERING.fullmatch(name):
        return False
    values = numbers_as_stored(sheet.table[column])
    if values is None:
        return False
    whole_numbers = values[values % 1 == 0]
    return len(np.unique(whole_numbers)) == len(values)


def is_labels(sheet: Sheet, column: int) -> bool:
    """Whether a column has no number. A column of nothing but NA counts as missing numbers."""
    if sheet.is_empty(column) or not may_be_numbers(sheet.table.field(column)):
        return True
    if _starts_with_numbers(sheet, column):
        return False
    text = sheet.text(column)
    if _notation.has_numbers(text):
        return False
    has_any_text = matches(text, ".").any()
    is_only_na = has_any_text and _notation.is_missing(text, sheet.na).all()
    return not is_only_na


def _starts_with_numbers(sheet: Sheet, column: int) -> bool:
    """Look at the first rows alone, which makes `score` on Parquet about 1.7 times as fast."""
    return _notation.has_numbers(sheet.text(column, FIRST_ROWS))
