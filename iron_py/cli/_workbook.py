"""Finding the sheet of an .xlsx workbook that is meant, and writing its cells as text."""

import csv
import datetime
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CellError, load_workbook

from . import _extent
from ._cells import plain
from ._errors import ColumnNotFoundError, InputError
from ._headers import Merge
from ._text import HEAD_LINES

_BREAKS = re.compile("[\t\r\n]")


class Worksheet(NamedTuple):
    name: str
    #: The cells, as tab-separated text.
    text: TextIO
    merges: list[Merge]
    #: For each column, the last line with a value that is not stored as a number, or 0.
    last_text_lines: list[int]


def read_sheet(path: Path, target: str, chosen: Sequence[str], decimal: str) -> Worksheet:
    """The one sheet that has the target.

    `chosen` are the names from --sheet. Numbers are written with the mark `decimal`.
    """
    try:
        sheet = _find_sheet(path, target, chosen)
    except CalamineError as error:
        raise BadZipFile(error) from None
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    last_text_lines = [0] * sheet.width
    merges = _merges(sheet)
    writer.writerows(_rows(sheet, decimal, merges, last_text_lines))
    text.seek(0)
    return Worksheet(sheet.name, text, merges, last_text_lines)


def _merges(sheet: CalamineSheet) -> list[Merge]:
    # Calamine gives the empty rows above a table, but not the empty columns on its left.
    _, first_column = sheet.start or (0, 0)
    return [
        Merge(top + 1, bottom + 1, left - first_column, right - first_column)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges
        if 0 <= left - first_column < sheet.width
    ]


def _find_sheet(path: Path, target: str, chosen: Sequence[str]) -> CalamineSheet:
    found = {}
    faults = {}
    with ZipFile(path) as archive:
        if _extent.BOOK not in archive.namelist():
            raise InputError("it is a zip archive, not .xlsx. Unpack it, or save the table as CSV.")
        parts = _extent.sheet_parts(archive)
        names = list(parts)
        # --sheet holds for every workbook of a command, and one with a single sheet needs none.
        searched = names
        if chosen and len(names) > 1:
            searched = [name for name in names if name in chosen]
        with load_workbook(path) as book:
            for name in searched:
                faults[name] = _extent.size_fault(archive, parts[name])
                source = book
                if faults[name]:  # That matters only if the sheet's first rows name the target.
                    source = load_workbook(_extent.top_only(archive, parts[name]))
                sheet = source.get_sheet_by_name(name, load_merged_cells=True)
                if _has_column(sheet, target):
                    found[name] = sheet
    _refuse_unless_one(list(found), names, target)
    name, sheet = found.popitem()
    if faults[name]:
        raise InputError(f"sheet {name!r} {faults[name]}")
    return sheet


def _refuse_unless_one(found: list[str], names: list[str], target: str) -> None:
    """Of all the sheets in `names`, exactly one must have been found to have the target."""
    message = (
        f"{len(found)} sheets to read have a column {target!r}. Name one that has with "
        f"--sheet, among {found or names}."
    )
    if not found:
        raise ColumnNotFoundError(message)
    if len(found) > 1:
        raise InputError(message)


def _has_column(sheet: CalamineSheet, target: str) -> bool:
    top = sheet.to_python(skip_empty_area=False, nrows=HEAD_LINES, preserve_errors=True)
    return any(plain(_written(cell, ".")) == plain(target) for row in top for cell in row)


def _rows(
    sheet: CalamineSheet, decimal: str, merges: Sequence[Merge], last_text_lines: list[int]
) -> Iterator[list[str]]:
    """Each row from the sheet's first, with a merged cell's value in every row that it spans.

    A value is not repeated sideways: a cell that is merged across columns is a title.
    `last_text_lines` is filled in on the way, which saves a second pass over the cells.
    """
    merged_from = defaultdict(list)
    for merge in merges:
        merged_from[merge.top].append((merge.left, merge.bottom))

    # For each column, the value of its latest merged cell and the row in which that cell ends.
    merged: dict[int, tuple[str, int]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows, start=1):
        for column in _text_columns(cells):
            last_text_lines[column] = number
        row = [_written(cell, decimal) for cell in cells]
        for column, bottom in merged_from.get(number, ()):
            merged[column] = (row[column], bottom)
        if any(row):  # An empty row inside a group is still no case.
            for column, (value, bottom) in merged.items():
                if number <= bottom and not row[column]:
                    row[column] = value
        yield row


def _text_columns(cells: Sequence[object]) -> Iterator[int]:
    """The columns in which a row has a value that is not stored as a number."""
    for column, cell in enumerate(cells):
        if type(cell) not in (float, int) and cell != "":
            yield column


def _written(cell: object, decimal: str) -> str:
    """A cell as a CSV file would hold it, with times in ISO 8601."""
    if isinstance(cell, float):  # Its repr has the digits that read back as the same double.
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, str):
        return _BREAKS.sub(" ", cell) if cell else ""
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    if isinstance(cell, datetime.timedelta):
        seconds = np.format_float_positional(abs(cell.total_seconds()), trim="-")
        return f"-PT{seconds}S" if cell.days < 0 else f"PT{seconds}S"
    if isinstance(cell, CellError):
        return cell.value
    return str(cell)
