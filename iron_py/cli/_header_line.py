"""Finding the header and the separator in the first lines of a text file."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from ._cells import COMMENT, Header, plain
from ._errors import HeaderNotFoundError, InputError

#: The first wins a tie, so that a comma in a file of one column is part of a number.
_SEPARATORS = (";", "\t", ",")


class _TextRow(NamedTuple):
    cells: list[str]
    #: The line on which the row ends, counted from 1.
    line: int


def find_header(lines: Sequence[str], target: str, unnamed: str | None) -> Header:
    """The row that names the column `target`. `unnamed` is the option of that name."""
    candidates = []
    seen = []
    for separator in _SEPARATORS:
        rows = _split(lines, separator)
        candidates += _candidates(lines, rows, separator, target, unnamed)
        seen += [row.cells for row in rows]
    if not seen:
        raise InputError("it is empty. It needs a header, and a row for each case.")
    if not candidates:
        # R and NumPy write spaces by default. They count only if nothing else gives a header.
        candidates = _candidates(lines, _split(lines, " "), " ", target, unnamed)
    if not candidates:
        widest = max(seen, key=_count_filled)
        raise HeaderNotFoundError(
            f"{target!r} is not among the columns, which seem to be {widest}. The file needs a "
            "header row, and commas, semicolons, tabs or spaces between its cells."
        )
    return min(candidates, key=_rank)


def _split(lines: Sequence[str], separator: str) -> list[_TextRow]:
    """The rows that are not blank, if this is the separator."""
    uncommented = [line.removeprefix(COMMENT) for line in lines]
    reader = csv.reader(uncommented, delimiter=separator, skipinitialspace=True)
    rows = []
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            rows.append(_TextRow(cells, reader.line_num))
    return rows


def _candidates(
    lines: Sequence[str], rows: list[_TextRow], separator: str, target: str, unnamed: str | None
) -> list[Header]:
    """Each row that names the target, with its names fitted to the row below it."""
    headers = []
    for position, row in enumerate(rows):
        names = list(row.cells)
        if plain(target) not in [plain(name) for name in names]:
            continue
        below = rows[position + 1 :]
        width = len(below[0].cells) if below else 0
        if width == len(names) + 1:
            side = unnamed
            if side is None and _starts_with_row_names(below, lines[row.line], separator):
                side = "first"
            names = _with_unnamed_column(names, side)
        # A separator after the last name makes no column, unless the rows have one too.
        while not names[-1] and len(names) > width:
            names.pop()
        is_sentence = separator == " " and len(names) != width
        if not is_sentence:
            headers.append(Header(names, separator, row.line))
    return headers


def _starts_with_row_names(rows: list[_TextRow], first_line: str, separator: str) -> bool:
    """Whether rows with one more cell than the header are as R's write.table leaves them.

    An unquoted decimal comma also makes one more cell, and so does a separator after each row.
    """
    if first_line.startswith('"'):
        return any(row.cells[-1] for row in rows)
    return separator != "," and bool(rows[0].cells[-1])


def _with_unnamed_column(names: list[str], side: str | None) -> list[str]:
    if side == "first":
        return ["", *names]
    if side == "last":
        return [*names, ""]
    return names


def _rank(header: Header) -> tuple[bool, int, int]:
    """The best header comes first: one with several names, then the highest, then the widest."""
    may_be_title = _count_filled(header.names) < 2
    return may_be_title, header.line, -len(header.names)


def _count_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell)
