"""Reading CSV or TSV text: `split` takes off the header, and `read_rows` parses the rest."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from ._arrow import Flags, is_true
from ._cells import Cells, Header
from ._errors import InputError
from ._header_line import find_header

#: Files are copied in blocks of about this many bytes.
BLOCK = 2**20
#: The limit on a row's length.
MAX_ROW = 16 * 10**6
#: The header must be among this many first lines.
HEAD_LINES = 100
_BYTE_ORDER_MARK = "\ufeff"


def split(text: TextIO, target: str, unnamed: str | None) -> tuple[Header, Iterator[bytes]]:
    """The header, and the lines below it as blocks of UTF-8."""
    csv.field_size_limit(MAX_ROW * HEAD_LINES)
    head = [_read_line(text).lstrip(_BYTE_ORDER_MARK) for _ in range(HEAD_LINES)]
    header = find_header(head, target, unnamed)
    already_read = "".join(head[header.line :])
    return header, _blocks(already_read, text, header.separator)


def _read_line(text: TextIO) -> str:
    line = text.readline(MAX_ROW)
    if len(line) == MAX_ROW:
        raise InputError(f"a row is over the limit of {MAX_ROW / 1e6:g} MB. Shorten its text.")
    return line


def _blocks(already_read: str, text: TextIO, separator: str) -> Iterator[bytes]:
    """Blocks of whole lines. A line break is added at the end, as the file may lack its last."""
    yield _with_csv_quotes(already_read, separator).encode()
    while block := text.read(BLOCK):
        block += _read_line(text)
        yield _with_csv_quotes(block, separator).encode()
    yield b"\n"


def _with_csv_quotes(block: str, separator: str) -> str:
    """Double each quote that R's write.table has escaped with a backslash in a quoted cell."""
    if "\\" not in block:
        return block

    def doubled(cell: re.Match[str]) -> str:
        content = cell[1].replace('\\"', '""')
        return f'"{content}"'

    within_cell = rf"[^{separator}\n]"
    quoted_cell = rf'(?<!{within_cell})"((?:\\"|[^"])*)"(?!{within_cell})'
    return re.sub(quoted_cell, doubled, block)


def read_rows(path: Path, header: Header, line_count: int, *, quotes: bool) -> Cells:
    """Read the copy of the lines below the header, with every cell as text.

    The copy has `line_count` lines, and `quotes` says whether it has any quote.
    """
    odd_rows = _OddRows(header)
    try:
        table = _parse(path, header, odd_rows, quotes=quotes)
    except pa.ArrowInvalid:
        raise odd_rows.error() from None

    row_count = len(table) + len(odd_rows.blank)
    first_line = header.line + 1
    lines = np.arange(first_line, first_line + row_count, dtype=np.int32)
    lines = np.delete(lines, odd_rows.blank)
    if row_count < line_count:  # Then some quoted cell has a line break.
        _refuse_rows_in_quotes(table, header.separator, lines)

    filled = _filled_rows(table)
    separator = header.separator if len(header.names) > 1 else ""
    return Cells(_keep_rows(table, filled), separator, quotes=quotes, lines=lines[filled])


class _OddRows:
    """The rows that have more or fewer cells than the header, as Arrow reports them."""

    def __init__(self, header: Header) -> None:
        self.header = header
        #: The positions of those that hold nothing, counted from 0. They are skipped.
        self.blank: list[int] = []
        #: The line of the first one that holds something. It stops the reading.
        self.ragged_line: int | None = None

    def handle(self, row: arrow_csv.InvalidRow) -> str:
        """Tell Arrow what to do with such a row."""
        content = row.text.strip(f'{self.header.separator} \t"')
        if content:
            self.ragged_line = self.header.line + row.number
            return "error"
        self.blank.append(row.number - 1)
        return "skip"

    def error(self) -> InputError:
        """The reason why Arrow gave up."""
        if self.ragged_line is None:
            limit = f"{MAX_ROW / 1e6:g} MB"
            return InputError(f"it has an unclosed quote, or a row over the limit of {limit}.")
        return InputError(
            f"line {self.ragged_line} has more cells or fewer than the header's "
            f"{len(self.header.names)}, or an unclosed quote. Fill every row, and quote cells that "
            f"hold {self.header.separator!r}. Delete any note below the table. If a column has no "
            "name, say which: --unnamed first or --unnamed last."
        )


def _parse(path: Path, header: Header, odd_rows: _OddRows, *, quotes: bool) -> pa.Table:
    # Names may be repeated or empty, so Arrow knows the columns by their numbers.
    numbers = [str(column) for column in range(len(header.names))]
    reading = arrow_csv.ReadOptions(
        column_names=numbers,
        block_size=MAX_ROW,
        use_threads=False,  # With threads, Arrow cannot number the odd rows.
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=header.separator,
        newlines_in_values=quotes,
        ignore_empty_lines=False,
        invalid_row_handler=odd_rows.handle,
    )
    converting = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(numbers, pa.string()),
        check_utf8=False,
        null_values=[""],
        strings_can_be_null=True,
        # In a file of one column, "" is a case with an empty cell, and not a blank line.
        quoted_strings_can_be_null=len(numbers) > 1,
    )
    # Given a path, Arrow closes it late, on a thread of its own. Windows removes no open file.
    with pa.OSFile(str(path)) as file:
        table = arrow_csv.read_csv(file, reading, parsing, converting)
    return table.rename_columns(header.names)


def _filled_rows(table: pa.Table) -> Flags:
    """Which rows have anything but spaces in some cell."""
    filled = np.zeros(len(table), dtype=bool)
    for cells in table.columns:
        filled |= is_true(pc.invert(pc.utf8_is_space(cells)))
    return filled


def _keep_rows(table: pa.Table, kept: Flags) -> pa.Table:
    # Blank lines are mostly at the end. A slice drops those without a second copy in memory.
    count = np.count_nonzero(kept)
    if kept[:count].all():
        return table.slice(0, count)
    return table.filter(kept)


def _refuse_rows_in_quotes(table: pa.Table, separator: str, lines: NDArray[np.int32]) -> None:
    """A stray quote is valid CSV, but leaves a whole row's separators and numbers in one cell."""
    edge = rf"[{separator}\n]"
    number = r"[-+]?[\d.,]*\d([eE][-+]?\d+)?"
    number_as_cell = rf'{edge}[ "]*{number}[ "]*({edge}|$)'
    for cells in table.columns:
        has_break = is_true(pc.match_substring(cells, "\n"))
        suspects = cells.filter(has_break).to_pylist()
        for line, cell in zip(lines[has_break], suspects, strict=True):
            is_as_wide_as_a_row = cell.count(separator) >= table.num_columns - 1
            if is_as_wide_as_a_row and re.search(number_as_cell, cell):
                raise InputError(
                    f"line {line} has an unclosed quote, or a cell that reads like further "
                    "rows. Close the quote, take the line breaks out, or save it as Parquet."
                )
