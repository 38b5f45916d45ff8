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

from ._notation import is_true

BLOCK = 2**20
_HEAD_LINES = 100
#: The first wins a tie, so that a comma in a one-column file is part of a number. Spaces, which
#: R and NumPy write by default, count only if no other separator gives a header.
_SEPARATORS = ";\t, "
#: What `numpy.savetxt` puts before the header.
_COMMENT = "# "


class Cells(NamedTuple):
    table: pa.Table
    #: Semicolons between cells go with decimal commas.
    semicolons: bool = False
    #: Each row's line in a text file.
    lines: Any = None
    #: The columns that pandas saved as its index.
    row_names: Sequence[object] = ()


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int
    #: The number of cells in a row, counting the empty ones after trailing separators.
    width: int


def plain(name: str) -> str:
    """A column name without its letter case and stray spaces."""
    return " ".join(name.split()).casefold().removeprefix(_COMMENT)


def split(text: TextIO, target: str) -> tuple[Header, Iterator[bytes]]:
    """The header, and the lines below it as blocks of UTF-8."""
    head = [text.readline(BLOCK).lstrip("\ufeff") for _ in range(_HEAD_LINES)]
    header = _header(head, target)
    rest = iter(lambda: text.read(BLOCK) + text.readline(BLOCK), "")
    inside = rf"[^{header.separator}\n]"
    quoted = re.compile(rf'(?<!{inside})"((?:\\"|[^"])*)"(?!{inside})')

    def standard(block: str) -> bytes:
        if "\\" in block:  # R's write.table has \" in a quoted cell, where CSV has ""
            block = quoted.sub(lambda cell: '"' + cell[1].replace('\\"', '""') + '"', block)
        return block.encode()

    return header, map(standard, chain(["".join(head[header.line :])], rest, ["\n"]))


def _header(head: list[str], target: str) -> Header:
    found, widest = list[Header](), list[str]()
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
                # R leaves the row names' column out of the header. With commas, that looks
                # like an unquoted decimal comma unless the row name is quoted.
                marked = separator != "," or "".join(head[line:]).startswith('"')
                if len(below) == len(cells) + 1 and below[-1] and marked:
                    cells = ["", *cells]
                if separator == " " and len(below) != len(cells):
                    continue  # a sentence that mentions the target, not a header
                names = list(cells)
                while not names[-1] and len(names) > len(below):
                    names.pop()
                spare = 0 if any(below[len(names) :]) else len(below[len(names) :])
                found.append(Header(names, separator, line, len(names) + spare))
    if not widest:
        raise ValueError("it is empty. It needs a header, and a row for each case.")
    if not found:
        raise ValueError(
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
    names, separator, above, width = header
    skipped, ragged = list[int](), list[int]()

    def skip_if_blank(row: Any) -> str:
        (ragged if row.text.strip(f'{separator} \t"') else skipped).append(row.number)
        return "error" if ragged or threads else "skip"

    def refuse(line: int) -> ValueError:
        return ValueError(
            f"line {line} has more cells or fewer than the header's {len(names)}, or an unclosed "
            f"quote. Name every column, fill every row, and quote cells that hold {separator!r}."
        )

    numbered = dict.fromkeys(map(str, range(width)), pa.string())
    try:
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(column_names=list(numbered), use_threads=threads),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quotes,  # which is slow, and possible only inside quotes
                ignore_empty_lines=False,
                invalid_row_handler=skip_if_blank,
            ),
            arrow_csv.ConvertOptions(
                column_types=numbered,
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=width > 1,  # a lone "" is a case, not an empty line
            ),
        )
    except pa.ArrowInvalid as error:
        if threads:  # only without them does Arrow number the rows that it cannot take
            return read_rows(path, header, line_count, quotes, threads=False)
        raise (refuse(above + ragged[0]) if ragged else error) from None
    count = len(table) + len(skipped)
    lines = np.arange(above + 1, above + count + 1, dtype=np.int32)
    lines = np.delete(lines, np.array(skipped) - 1) if skipped else lines
    if count < line_count:
        _refuse_rows_in_quotes(table, separator, lines)
    for spare in table.columns[len(names) :]:
        if (filled := _is_filled(spare)).any():
            raise refuse(lines[filled.argmax()])
    filled = np.zeros(len(table), dtype=bool)
    for cells in table.columns:
        first = filled.argmin()  # the rows above it are already known not to be blank
        filled[first:] |= _is_filled(cells[first:])
    table = table.select(range(len(names))).rename_columns(names)
    kept = np.count_nonzero(filled)
    # Most blank lines are at the end, where a slice saves the copy that a filter makes.
    table = table.slice(0, kept) if filled[:kept].all() else table.filter(filled)
    return Cells(table, separator == ";" and len(names) > 1, lines[filled])


def _is_filled(cells: pa.ChunkedArray) -> Any:
    return is_true(pc.invert(pc.utf8_is_space(cells)))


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
