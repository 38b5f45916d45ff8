"""Opening one local file, within the size limits, as a table of cells."""

import csv
import gzip
import io
import sys
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from ..datasets import make_example
from . import _text

MAX_BYTES, MAX_CELLS = 4 * 10**9, 250 * 10**6
_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"


def read_cells(path: str | None, target: str, encoding: str) -> _text.Cells:
    """Read a path, "-" (standard input) or None (the example). The header row names `target`."""
    if path is None:
        return _text.Cells(pa.table(make_example()))
    with ExitStack() as stack:
        # Arrow reads a copy on disk. That way a pipe or a gzip file meets the size limits before it
        # takes any memory, and Arrow cannot mistake the user's path for a URL or a folder.
        copy = Path(stack.enter_context(TemporaryDirectory())) / "table"
        source: io.BufferedReader | gzip.GzipFile = stack.enter_context(
            open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")
        )
        try:
            if source.peek(len(_GZIP)).startswith(_GZIP):
                source = gzip.GzipFile(fileobj=source)
            if source.peek(len(_PARQUET)).startswith(_PARQUET):
                _copy(iter(lambda: source.read(_text.BLOCK), b""), copy, width=0)
                return _read_parquet(copy)
            text = stack.enter_context(io.TextIOWrapper(source, encoding))
            header, blocks = _text.split(text, target)
            return _text.read_rows(copy, header, *_copy(blocks, copy, header.width))
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"it is not {encoding} text or Parquet ({error}). Unpack any archive but gzip, "
                "save it as CSV in UTF-8, or pass --encoding, such as cp1252 or utf-16."
            ) from None
        except (pa.ArrowInvalid, csv.Error, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"it is damaged, or has an unclosed quote ({error}). Save it again."
            ) from None


def _copy(blocks: Iterable[bytes], path: Path, width: int) -> tuple[int, bool]:
    """Write blocks that have `width` cells to a line. Count the lines, and look for a quote."""
    lines, quotes = 0, False
    with path.open("wb") as file:
        for block in blocks:
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            _check_size(file.tell() + len(block), lines * width)
            quotes = quotes or b'"' in block
            file.write(block)
    return lines, quotes


def _read_parquet(path: Path) -> _text.Cells:
    from pyarrow.parquet import ParquetFile  # imported late, as CSV does not need it

    with ParquetFile(path) as file:
        schema, batches, size = file.schema_arrow, [], 0
        _check_size(size, file.metadata.num_rows * len(schema))
        for batch in file.iter_batches():
            _check_size(size := size + batch.nbytes, 0)
            batches.append(batch)
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    return _text.Cells(pa.Table.from_batches(batches, schema), row_names=index)


def _check_size(size: int, cells: int) -> None:
    if size > MAX_BYTES or cells > MAX_CELLS:
        raise ValueError(
            f"it is over the limit of {MAX_BYTES / 1e9:g} GB unpacked, or {MAX_CELLS:,} cells. "
            "Keep only the columns to score, or use iron_py.SeraAccumulator or iron_py.dask."
        )
