"""Opening one local file, within the size limits, as a table of cells."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TextIO

import numpy as np
import pyarrow as pa

from ..datasets import make_example
from . import _headers, _text

MAX_BYTES = 4 * 10**9
MAX_CELLS = 250 * 10**6
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_ZIP = b"PK\x03\x04"
#: What pandas calls an index that has no name, when it stores the index as a column.
_UNNAMED_INDEX = "__index_level_0__"
#: How files begin that we do not read, and what to do with them.
_REFUSED = {
    rb"\x93NUMPY": "a NumPy .npy array. Save it with numpy.savetxt(..., header='y model')",
    rb'(\xef\xbb\xbf)?[\[\s]*\{\s*"': "JSON or JSON lines. Save it as CSV, after pandas.read_json",
    rb"(?i)(%.*\n|\s)*@relation": "ARFF. Save it as CSV from Weka, or after R's foreign::read.arff",
    rb"\xd0\xcf\x11\xe0": "an .xls or encrypted workbook. Save it as .xlsx, with no password",
}


class FileOptions(Protocol):
    """The options of the same names, which are all that finding a file's cells depends on."""

    @property
    def encoding(self) -> str: ...
    @property
    def decimal(self) -> str | None: ...
    @property
    def sheet(self) -> Sequence[str]: ...
    @property
    def unnamed(self) -> str | None: ...


def read_cells(path: str | None, target: str, options: FileOptions) -> _text.Cells:
    """Read a path, "-" (standard input) or None (the example). The header row names `target`."""
    if path is None:
        return _text.Cells(pa.table(make_example()))
    with ExitStack() as stack:
        # Arrow reads a copy on disk. That way a pipe or a gzip file meets the size limits before it
        # takes any memory, and Arrow cannot mistake the user's path for a URL or a folder.
        copy = Path(stack.enter_context(TemporaryDirectory())) / "table"
        file = sys.stdin.fileno() if path == "-" else path
        source: Any = stack.enter_context(open(file, "rb", _text.BLOCK, closefd=path != "-"))
        try:
            if source.peek(len(_GZIP)).startswith(_GZIP):
                source = gzip.GzipFile(fileobj=source)
            start = source.peek(_text.BLOCK)
            for pattern, mend in _REFUSED.items():
                if re.match(pattern, start):
                    raise ValueError(f"it is {mend}.")
            if start.startswith((_PARQUET, _ZIP)):
                _copy(iter(lambda: source.read(_text.BLOCK), b""), copy, width=0)
            if start.startswith(_PARQUET):
                return _read_parquet(copy)
            if start.startswith(_ZIP):
                return _read_workbook(copy, target, options)
            lines = stack.enter_context(io.TextIOWrapper(source, options.encoding))
            header, cells = _read_text(lines, copy, target, options)
            _headers.refuse_lower_rows(cells, header)
            return cells
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f"it is not {options.encoding} text, .xlsx or Parquet ({error}). Unpack any "
                "archive but gzip, save it as CSV in UTF-8, or pass --encoding, such as cp1252."
            ) from None
        except (pa.ArrowInvalid, EOFError, zlib.error, gzip.BadGzipFile, zipfile.error) as error:
            raise ValueError(f"it is damaged ({error}). Save it again.") from None


def _copy(blocks: Iterable[bytes], path: Path, width: int) -> tuple[int, bool]:
    """Write blocks that have `width` cells to a line. Count the lines, and look for a quote."""
    lines = 0
    quotes = False
    with path.open("wb") as file:
        for block in blocks:
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            _check_size(file.tell() + len(block), lines * width)
            quotes = quotes or b'"' in block
            file.write(block)
    return lines, quotes


def _read_parquet(path: Path) -> _text.Cells:
    from pyarrow.parquet import ParquetFile  # imported late, as CSV does not need it

    with pa.OSFile(str(path)) as handle:
        file = ParquetFile(handle)
        schema = file.schema_arrow
        _check_size(size=0, cells=file.metadata.num_rows * len(schema))
        batches = []
        size = 0
        for batch in file.iter_batches():
            size += batch.nbytes
            _check_size(size, cells=0)
            batches.append(batch)
    return _with_pandas_index(pa.Table.from_batches(batches, schema))


def _with_pandas_index(table: pa.Table) -> _text.Cells:
    """The table with pandas' index as row names. Parquet holds a range only as its metadata."""
    row_names = []
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, str):
            row_names.append(index)
            continue
        numbers = range(index["start"], index["stop"], index["step"])
        is_default = index["name"] is None and numbers == range(len(table))
        # Arrow keeps the metadata when it filters a table, so the range may be of other rows.
        is_stale = len(numbers) != len(table)
        name = _UNNAMED_INDEX if index["name"] is None else str(index["name"])
        if is_default or is_stale or name in table.column_names:
            continue
        column = pa.array(np.arange(numbers.start, numbers.stop, numbers.step))
        table = table.append_column(name, column)
        row_names.append(name)
    return _text.Cells(table, row_names=row_names)


def _read_text(
    lines: TextIO, copy: Path, target: str, options: FileOptions
) -> tuple[_text.Header, _text.Cells]:
    header, blocks = _text.split(lines, target, options.unnamed)
    return header, _text.read_rows(copy, header, *_copy(blocks, copy, len(header.names)))


def _read_workbook(path: Path, target: str, options: FileOptions) -> _text.Cells:
    from ._workbook import read_sheet  # imported late, as CSV does not need calamine

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(part.file_size for part in archive.infolist()), cells=0)
    sheet = read_sheet(path, target, chosen=options.sheet, decimal=options.decimal or ".")
    header, cells = _read_text(sheet.text, path, target, options)
    _headers.refuse_merged_names(cells, header, sheet.merges)
    _headers.refuse_lower_rows(cells, header)
    numbers = [column for column, line in enumerate(sheet.last_text_lines) if line <= header.line]
    return cells._replace(sheet=sheet.name, number_columns=numbers)


def _check_size(size: int, cells: int) -> None:
    if size > MAX_BYTES or cells > MAX_CELLS:
        raise ValueError(
            f"it is over the limit of {MAX_BYTES / 1e9:g} GB unpacked, or {MAX_CELLS:,} cells. "
            "Keep only the columns to score, or use iron_py.SeraAccumulator or iron_py.dask."
        )
