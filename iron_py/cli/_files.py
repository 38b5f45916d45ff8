"""Opening one local file, within the size limits, as a table of cells.

Arrow always reads a copy on disk. That way a pipe or a gzip file meets the size limits before it
takes any memory, and Arrow cannot mistake the user's path for a URL or a folder.
"""

import gzip
import io
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa

from ..datasets import make_example
from . import _headers, _text
from ._cells import Cells, Header
from ._errors import InputError
from ._options import Reading

type _Stream = io.BufferedReader[io.FileIO] | gzip.GzipFile

MAX_BYTES = 4 * 10**9
MAX_CELLS = 250 * 10**6
#: The first bytes of the formats that are not text. A workbook is a zip archive.
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_ZIP = b"PK\x03\x04"
#: How files begin that we do not read, and what to do with them.
_REFUSED = {
    rb"\x93NUMPY": "a NumPy .npy array. Save it with numpy.savetxt(..., header='y model')",
    rb'(\xef\xbb\xbf)?[\[\s]*\{\s*"': "JSON or JSON lines. Save it as CSV, after pandas.read_json",
    rb"(?i)(%.*\n|\s)*@relation": "ARFF. Save it as CSV from Weka, or after R's foreign::read.arff",
    rb"\xd0\xcf\x11\xe0": "an .xls or encrypted workbook. Save it as .xlsx, with no password",
}
_DAMAGE = (pa.ArrowInvalid, EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
#: What pandas calls an index that has no name, when it stores the index as a column.
_UNNAMED_INDEX = "__index_level_0__"


def read_cells(path: str | None, target: str, reading: Reading) -> Cells:
    """Read a path, "-" (standard input) or None (the example). The header row names `target`."""
    if path is None:
        return Cells(pa.table(make_example()))
    try:
        with TemporaryDirectory() as folder, _open(path) as source:
            return _read_by_format(source, Path(folder) / "table", target, reading)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"it is not {reading.encoding} text, .xlsx or Parquet ({error}). Unpack any "
            "archive but gzip, save it as CSV in UTF-8, or pass --encoding, such as cp1252."
        ) from None
    except _DAMAGE as error:
        raise InputError(f"it is damaged ({error}). Save it again.") from None


@contextmanager
def _open(path: str) -> Iterator[_Stream]:
    """A file's bytes, unpacked if it is gzipped. Standard input is left open afterwards."""
    is_stdin = path == "-"
    file = sys.stdin.fileno() if is_stdin else path
    with io.BufferedReader(io.FileIO(file, closefd=not is_stdin), _text.BLOCK) as source:
        if source.peek(len(_GZIP)).startswith(_GZIP):
            yield gzip.GzipFile(fileobj=source)
        else:
            yield source


def _read_by_format(source: _Stream, copy: Path, target: str, reading: Reading) -> Cells:
    start = source.peek(_text.BLOCK)
    for pattern, kind_and_mend in _REFUSED.items():
        if re.match(pattern, start):
            raise InputError(f"it is {kind_and_mend}.")
    if start.startswith(_PARQUET):
        _copy_bytes(source, copy)
        return _read_parquet(copy)
    if start.startswith(_ZIP):
        _copy_bytes(source, copy)
        return _read_workbook(copy, target, reading)
    with io.TextIOWrapper(source, reading.encoding) as text:
        header, cells = _read_text(text, copy, target, reading.unnamed)
    _headers.refuse_lower_rows(cells, header)
    return cells


def _copy_bytes(source: _Stream, copy: Path) -> None:
    with copy.open("wb") as file:
        while block := source.read(_text.BLOCK):
            _check_size(size=file.tell() + len(block))
            file.write(block)


def _read_text(text: TextIO, copy: Path, target: str, unnamed: str | None) -> tuple[Header, Cells]:
    header, blocks = _text.split(text, target, unnamed)
    copied = _copy_lines(blocks, copy, width=len(header.names))
    cells = _text.read_rows(copy, header, copied.line_count, quotes=copied.has_quotes)
    return header, cells


class _CopiedText(NamedTuple):
    line_count: int
    has_quotes: bool


def _copy_lines(blocks: Iterable[bytes], copy: Path, width: int) -> _CopiedText:
    """Write blocks of text that have `width` cells to a line."""
    line_count = 0
    has_quotes = False
    with copy.open("wb") as file:
        for block in blocks:
            line_count += block.count(b"\n")
            has_quotes = has_quotes or b'"' in block
            _check_size(size=file.tell() + len(block), cells=line_count * width)
            file.write(block)
    return _CopiedText(line_count, has_quotes)


def _read_parquet(path: Path) -> Cells:
    from pyarrow.parquet import ParquetFile  # The other formats do not need this import.

    with pa.OSFile(str(path)) as handle:
        file = ParquetFile(handle)
        schema = file.schema_arrow
        _check_size(cells=file.metadata.num_rows * len(schema))
        batches = []
        size = 0
        for batch in file.iter_batches():
            size += batch.nbytes
            _check_size(size=size)
            batches.append(batch)
    return _with_pandas_index(pa.Table.from_batches(batches, schema))


def _with_pandas_index(table: pa.Table) -> Cells:
    """The table with pandas' index as row names. Parquet holds a range only as its metadata."""
    metadata = table.schema.pandas_metadata or {}
    row_names = []
    for index in metadata.get("index_columns", ()):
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
    return Cells(table, row_names=row_names)


def _read_workbook(path: Path, target: str, reading: Reading) -> Cells:
    """Read a sheet by way of text, so that its header and its cells follow the rules of CSV."""
    from ._workbook import read_sheet  # The other formats do not need to import calamine.

    with zipfile.ZipFile(path) as archive:
        _check_size(size=sum(part.file_size for part in archive.infolist()))
    sheet = read_sheet(path, target, chosen=reading.sheet, decimal=reading.decimal or ".")
    # The sheet is in memory now, so its text may take the place of our copy of the workbook.
    header, cells = _read_text(sheet.text, path, target, reading.unnamed)
    _headers.refuse_merged_names(cells, header, sheet.merges)
    _headers.refuse_lower_rows(cells, header)
    numbers = [column for column, line in enumerate(sheet.last_text_lines) if line <= header.line]
    return replace(cells, sheet=sheet.name, number_columns=numbers)


def _check_size(*, size: int = 0, cells: int = 0) -> None:
    """Refuse too many bytes or too many cells."""
    if size > MAX_BYTES or cells > MAX_CELLS:
        raise InputError(
            f"it is over the limit of {MAX_BYTES / 1e9:g} GB unpacked, or {MAX_CELLS:,} cells. "
            "Keep only the columns to score, or use iron_py.SeraAccumulator or iron_py.dask."
        )
