"""Finding the header and the rows in CSV or TSV text."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ._errors import ColumnNotFound
from ._notation import is_true

BLOCK = 2**20
MAX_ROW = 16 * 10**6
HEAD_LINES = 100
#: The first wins a tie, so that a comma in a one-column file is part of a number. Spaces, which
#: R and NumPy write by default, count only if no other separator gives a header.
_SEPARATORS = ";\t, "
#: What `numpy.savetxt` puts before the header.
_COMMENT = "# "


class Cells(NamedTuple):
    table: pa.Table
    #: What stood between the cells in a text file, and whether any of them was quoted.
    separator: str = ""
    quotes: bool = False
    #: Each row's line in a text file.
    lines: Any = None
    #: The columns that pandas saved as its index.
    row_names: Sequence[object] = ()
    sheet: str = ""
    #: The columns in which a workbook stores nothing but numbers.
    number_columns: Sequence[int] = ()


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int


def plain(name: str) -> str:
    """A column name without its letter case and stray spaces."""
    return " ".join(name.split()).casefold().removeprefix(_COMMENT)


def split(text: TextIO, target: str, unnamed: str | None) -> tuple[Header, Iterator[bytes]]:
    """The header, and the lines below it as blocks of UTF-8."""

    def line() -> str:
        whole = text.readline(MAX_ROW)
        if len(whole) == MAX_ROW:
            raise ValueError(f"a row is over the limit of {MAX_ROW / 1e6:g} MB. Shorten its text.")
        return whole

    head = [line().lstrip("\ufeff") for _ in range(HEAD_LINES)]
    header = _header(head, target, unnamed)
    rest = iter(lambda: text.read(BLOCK) + line(), "")
    inside = rf"[^{header.separator}\n]"
    quoted = re.compile(rf'(?<!{inside})"((?:\\"|[^"])*)"(?!{inside})')

    def standard(block: str) -> bytes:
        if "\\" in block:  # R's write.table has \" in a quoted cell, where CSV has ""
            block = quoted.sub(lambda cell: '"' + cell[1].replace('\\"', '""') + '"', block)
        return block.encode()

    return header, map(standard, chain(["".join(head[header.line :])], rest, ["\n"]))


def _header(head: list[str], target: str, unnamed: str | None) -> Header:
    csv.field_size_limit(MAX_ROW * HEAD_LINES)
    found: list[Header] = []
    widest: list[str] = []
    for separator in _SEPARATORS:
        if separator == " " and found:
            break
        bare = (line.removeprefix(_COMMENT) for line in head)
        reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        rows = [(cells, line) for cells, line in rows if any(cells)]
        widest = max([widest, *(cells for cells, _ in rows if separator != " ")], key=_filled)
        for (cells, line), (below, _) in zip(rows, [*rows[1:], ([], 0)], strict=False):
            if plain(target) in map(plain, cells):
                if len(below) == len(cells) + 1:
                    # R leaves the row names' column out of the header. An unquoted decimal comma
                    # and a separator after each row also make one more cell.
                    quoted = "".join(head[line:]).startswith('"')
                    ends = any(row[-1] for row, number in rows if number > line)
                    from_r = ends if quoted else separator != "," and below[-1]
                    side = unnamed or ("first" if from_r else None)
                    cells = [""] * (side == "first") + cells + [""] * (side == "last")
                while not cells[-1] and len(cells) > len(below):
                    cells.pop()
                if separator != " " or len(below) == len(cells):  # or else it is a sentence
                    found.append(Header(cells, separator, line))
    if not widest:
        raise ValueError("it is empty. It needs a header, and a row for each case.")
    if not found:
        raise ColumnNotFound(
            f"--target {target!r} is not among the columns, which seem to be {widest}. The "
            "file needs a header row, and commas, semicolons, tabs or spaces between its cells."
        )
    # A title that is just the target's name has fewer cells than the header.
    return min(found, key=lambda h: (_filled(h.names) < 2, h.line, -len(h.names)))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def read_rows(
    path: Path, header: Header, line_count: int, quotes: bool, threads: bool = True
) -> Cells:
    """Read the copy of the lines below the header, with every cell as text."""
    names, separator, above = header
    skipped: list[int] = []
    ragged: list[int] = []

    def skip_if_blank(row: Any) -> str:
        (ragged if row.text.strip(f'{separator} \t"') else skipped).append(row.number)
        return "error" if ragged else "skip"

    numbered = dict.fromkeys(map(str, range(len(names))), pa.string())
    reading = arrow_csv.ReadOptions(column_names=list(numbered), use_threads=threads)
    reading.block_size = BLOCK if threads else MAX_ROW
    # Given a path, Arrow closes it late, on a thread of its own. Windows removes no open file.
    with pa.OSFile(str(path)) as file:
        try:
            table = arrow_csv.read_csv(
                file,
                reading,
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    newlines_in_values=quotes,  # which is slow, and possible only inside quotes
                    ignore_empty_lines=False,
                    # Arrow's threads may outlive Python, so they get none of its objects.
                    invalid_row_handler=None if threads else skip_if_blank,
                ),
                arrow_csv.ConvertOptions(
                    column_types=numbered,
                    check_utf8=False,
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=len(names) > 1,  # a lone "" is a case
                ),
            ).rename_columns(names)
        except pa.ArrowInvalid:
            if threads:  # the second try takes long rows, and numbers those that it cannot take
                return read_rows(path, header, line_count, quotes, threads=False)
            raise ValueError(
                f"line {above + ragged[0]} has more cells or fewer than the header's {len(names)}, "
                f"or an unclosed quote. Fill every row, and quote cells that hold {separator!r}. "
                "Delete any note below the table. If a column has no name, say which: "
                "--unnamed first or --unnamed last."
                if ragged
                else f"it has an unclosed quote, or a row over the limit of {MAX_ROW / 1e6:g} MB."
            ) from None
    count = len(table) + len(skipped)
    lines = np.arange(above + 1, above + count + 1, dtype=np.int32)
    lines = np.delete(lines, np.array(skipped) - 1) if skipped else lines
    if count < line_count:
        _refuse_rows_in_quotes(table, separator, lines)
    filled = np.zeros(len(table), dtype=bool)
    for cells in table.columns:
        first = filled.argmin()  # the rows above it are already known not to be blank
        filled[first:] |= is_true(pc.invert(pc.utf8_is_space(cells[first:])))
    kept = np.count_nonzero(filled)
    # Most blank lines are at the end, where a slice saves the copy that a filter makes.
    table = table.slice(0, kept) if filled[:kept].all() else table.filter(filled)
    return Cells(table, separator if len(names) > 1 else "", quotes, lines[filled])


def _refuse_rows_in_quotes(table: pa.Table, separator: str, lines: Any) -> None:
    """A stray quote is valid CSV, but leaves a whole row's separators and numbers in one cell."""
    number = rf'[{separator}\n][ "]*[-+]?[\d.,]*\d([eE][-+]?\d+)?[ "]*([{separator}\n]|$)'
    for cells in table.columns:
        broken = is_true(pc.match_substring(cells, "\n"))
        for line, cell in zip(lines[broken], cells.filter(broken).to_pylist(), strict=True):
            if cell.count(separator) >= table.num_columns - 1 and re.search(number, cell):
                raise ValueError(
                    f"line {line} has an unclosed quote, or a cell that reads like further "
                    "rows. Close the quote, take the line breaks out, or save it as Parquet."
                )
