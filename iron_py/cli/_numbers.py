"""Reading a sheet's columns as exact numbers: their decimal mark, their gaps and their faults."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .._base.types import Floats
from . import _bare_numbers, _notation, _times
from ._arrow import Flags, matches, to_numpy
from ._cells import TEXT_TYPES
from ._notation import OTHER_MARK
from ._sheet import Sheet

#: This many rows usually show that a column holds numbers, and how it writes them.
FIRST_ROWS = 100
#: The cells to point at when a column's decimal mark is in doubt.
_DOUBTFUL = r"[.,]\d{3}$|,"


def may_be_numbers(field: pa.Field) -> bool:
    """Whether a column's type allows numbers, as text does."""
    if _times.period_frequency(field):
        return False
    return _is_numeric(field.type) or field.type in TEXT_TYPES


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def numbers_as_stored(cells: pa.ChunkedArray) -> Floats | None:
    """A column as numbers, or None unless Arrow reads every cell as it stands."""
    if pa.types.is_floating(cells.type):
        return to_numpy(cells)  # A float32 stays one, so that relevance sees how it rounds.
    try:
        if pa.types.is_decimal(cells.type):
            # Arrow's own cast from decimals is not correctly rounded.
            cells = cells.cast(pa.string())
        return to_numpy(cells.cast(pa.float64(), safe=False))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def read_column(sheet: Sheet, column: int, mend: str) -> Floats:
    """A column as exact numbers, with NaN for missing cells.

    `mend` ends the message about a cell that is no number, with a way to avoid the column.
    """
    field = sheet.table.field(column)
    if not may_be_numbers(field):
        held = "periods" if _times.period_frequency(field) else field.type
        raise sheet.error(f"column {sheet.names[column]!r} holds {held}, not numbers.")

    mark = "."
    if not _is_numeric(field.type):
        mark = sheet.decimal or _decimal_mark(sheet, column)
    values, unread = _parse(sheet, column, mark)
    if unread.any():
        _refuse_unless_missing(sheet, column, unread, mark, mend)
        values = np.where(unread, np.nan, values)
    codes = [code.replace(mark, ".") for code in sheet.na]
    return _notation.without_codes(values, codes)


def _parse(sheet: Sheet, column: int, mark: str) -> tuple[Floats, Flags]:
    """A column's numbers, and which of its cells gave none and have yet to be explained."""
    if mark == ".":
        values = numbers_as_stored(sheet.table[column])
        if values is not None:
            return values, np.isinf(values)  # Here NaN can only come from an empty cell or NaN.
    else:
        values = _bare_numbers.with_commas(sheet.untrimmed_text(column))
    if values is None:
        values = _notation.doubles(sheet.text(column), mark)
    return values, ~np.isfinite(values)


def _refuse_unless_missing(sheet: Sheet, column: int, unread: Flags, mark: str, mend: str) -> None:
    cells = sheet.text(column).filter(unread)
    wrong = np.zeros_like(unread)
    wrong[unread] = ~_notation.is_missing(cells, sheet.na)
    if wrong.any():
        fault = f"is not a finite number with the decimal mark {mark!r}"
        message = f"{fault}. Mend it, pass --decimal or --na, or {mend}."
        raise sheet.cell_error(column, wrong, message)


def _decimal_mark(sheet: Sheet, column: int) -> str:
    """The decimal mark of a column of text, by the rules in docs/command-line.md."""
    if sheet.cells.separator == "," and not sheet.cells.quotes:
        return "."  # No cell can hold a comma.
    evident = _mark_of_first_rows(sheet, column)
    if evident is not None:
        return evident

    text = sheet.text(column)
    marks = _notation.decimal_marks(text)
    if not marks.possible:
        return "."
    if len(marks.possible) == 1:
        (mark,) = marks.possible
        if mark in marks.certain or _file_agrees_on(sheet, mark):
            return mark
    message = "may have decimals or thousands. Pass --decimal . or --decimal , to say."
    raise sheet.cell_error(column, matches(text, _DOUBTFUL), message)


def _mark_of_first_rows(sheet: Sheet, column: int) -> str | None:
    """The mark that the first rows make certain, if the other mark is nowhere in the column.

    This is the first half of the short cut in `_bare_numbers.py`. It spares matching every cell.
    """
    marks = _notation.decimal_marks(sheet.text(column, FIRST_ROWS))
    for mark in marks.certain:
        if _bare_numbers.surely_lacks(sheet.untrimmed_text(column), OTHER_MARK[mark]):
            return mark
    return None


def _file_agrees_on(sheet: Sheet, mark: str) -> bool:
    """Whether the whole file shows that cells such as 1.234 have decimals, and not thousands."""
    possible: set[str] = set()
    certain: set[str] = set()
    for column, cells in enumerate(sheet.table.columns):
        if cells.type in TEXT_TYPES:
            marks = _notation.decimal_marks(sheet.text(column))
            possible |= marks.possible
            certain |= marks.certain
    if OTHER_MARK[mark] in possible:
        return False
    usual = "," if sheet.cells.separator == ";" else "."
    return mark == usual or mark in certain


def complete_rows(sheet: Sheet, columns: Sequence[int], parsed: Sequence[Floats]) -> Flags:
    """Which rows have a number in all these columns. Only --omit-missing allows others."""
    gaps = np.zeros(len(sheet.table), dtype=bool)
    for column, values in zip(columns, parsed, strict=True):
        gaps |= np.isnan(values)
        if gaps.any() and not sheet.omit_missing:
            mend = "Fill it in, or pass --omit-missing to drop such rows."
            raise sheet.cell_error(column, gaps, f"is a missing value. {mend}")
    if gaps.all():
        raise sheet.error("every row has a missing cell. Leave out the column that is empty.")
    return ~gaps
