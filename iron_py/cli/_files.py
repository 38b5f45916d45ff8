"""Finding the table in a CSV, TSV or Parquet file."""

import csv
import io
import json
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..datasets import make_example

#: Reading text takes about four times its size in memory.
MAX_BYTES = 4 * 10**9
#: How far down the header may be. The first separator wins a tie, so that the commas of a
#: one-column file are decimal commas.
_HEAD_LINES, _SEPARATORS = 100, ";\t,"


class Cells(NamedTuple):
    """A file's table. The columns of `frame` go by position, as `names` may repeat or be empty."""

    names: list[str]
    frame: pl.DataFrame
    separator: str = ""
    #: The line of the file on which the header ends; None for Parquet.
    header_line: int | None = None
    #: The columns that pandas saved as its index.
    row_names: Sequence[object] = ()


def plain(name: str) -> str:
    """A column name without its letter case and stray spaces."""
    return " ".join(name.split()).casefold()


def read_cells(path: str | None, target: str, encoding: str) -> Cells:
    """Read a path, "-" (standard input) or None (the example). The header row names `target`."""
    if path is None:
        return Cells(list(example := make_example()), pl.DataFrame(example))
    if path != "-" and Path(path).stat().st_size > MAX_BYTES:
        raise _too_large()
    raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if len(raw) > MAX_BYTES:
        raise _too_large()
    try:
        if raw.startswith(b"PAR1"):
            frame = pl.read_parquet(raw)
            about = json.loads(pl.read_parquet_metadata(io.BytesIO(raw)).get("pandas", "{}"))
            names = [name.strip() for name in frame.columns]
            return Cells(names, frame, row_names=about.get("index_columns", ()))
        text = io.TextIOWrapper(io.BytesIO(raw), encoding)
        head = list(islice(text, _HEAD_LINES))
        names, separator, line = _header(head, target)
        # Polars gets numbered columns, and one to spare that catches rows with too many cells.
        numbered = separator.join(map(str, range(len(names) + 1)))
        body = "".join([numbered, "\n", *head[line:]]).encode() + text.read().encode()
        del raw, text
        frame = pl.read_csv(
            body, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"it is not {encoding} text or Parquet ({error}). Save it as CSV in UTF-8, or pass "
            "--encoding, such as cp1252 or utf-16."
        ) from None
    except (pl.exceptions.PolarsError, csv.Error) as error:
        cause = str(error).partition("\n")[0][:200]
        raise ValueError(
            f"it is damaged, or has an unclosed quote ({cause}). Save it again."
        ) from None
    spare = frame.to_series(-1).str.strip_chars().fill_null("") != ""
    if spare.any():
        raise ValueError(
            f"line {line + 1 + spare.arg_true()[0]} has more cells than the header's {len(names)}. "
            f"Name every column, and quote cells that hold {separator!r}."
        )
    return Cells(names, frame.drop(frame.columns[-1]), separator, line)


def _too_large() -> ValueError:
    return ValueError(
        f"it is over the limit of {MAX_BYTES / 1e9:g} GB. Keep only the columns to score, or use "
        "iron_py.SeraAccumulator or iron_py.dask."
    )


def _header(head: list[str], target: str) -> tuple[list[str], str, int]:
    """The column names, the separator, and the number of lines up to the header's end."""
    found, widest = [], list[str]()
    for separator in _SEPARATORS:
        reader = csv.reader(
            (line.lstrip("\ufeff") for line in head), delimiter=separator, skipinitialspace=True
        )
        rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
        rows = [(cells, line) for cells, line in rows if any(cells)]
        widest = max([widest, *(cells for cells, _ in rows[:5])], key=lambda c: sum(map(bool, c)))
        for (cells, line), (below, _) in zip(rows, [*rows[1:], ([], 0)], strict=False):
            if plain(target) in map(plain, cells):
                # R's write.table gives its row names no cell in the header. With commas, that
                # looks like an unquoted decimal comma unless the row name is quoted.
                quoted = "".join(head[line : line + 1]).startswith('"')
                if len(below) == len(cells) + 1 and below[-1] and (separator != "," or quoted):
                    cells = ["", *cells]
                found.append((cells, separator, line))
    if not widest:
        raise ValueError("it is empty. It needs a header, and a row for each case.")
    if not found:
        raise ValueError(
            f"--target {target!r} is not among the columns, which seem to be {widest[:30]}. The "
            "file needs a header row, and commas, semicolons or tabs between its cells."
        )
    # A title that is just the target's name has fewer cells than the header.
    return min(found, key=lambda match: (sum(map(bool, match[0])) < 2, match[2], -len(match[0])))
