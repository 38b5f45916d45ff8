"""Measuring a workbook's sheets before calamine makes room for every cell up to the farthest."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from ._text import BLOCK, HEAD_LINES

#: Calamine's own limit for one sheet. It takes 32 bytes for each cell, filled or not.
MAX_SHEET_CELLS = 100 * 10**6
#: A sheet that spans more cells than this must have a value in one cell of `_SPARSEST`.
MAX_SPARSE_CELLS = 10 * 10**6
_SPARSEST = 10
#: A cell with a value takes at least this many bytes of XML.
_CELL_BYTES = 20

BOOK = "xl/workbook.xml"
_LINKS = "xl/_rels/workbook.xml.rels"
_DECLARED = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
#: A cell that is only formatted closes its own tag, and calamine makes no room for it.
_FILLED = re.compile(rb'[<:]c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>')
_ROW = re.compile(rb'<(?:\w+:)?row [^>]*?\br="(\d+)"')


class _Corner(NamedTuple):
    """The last column and the last row of a sheet."""

    letters: str
    row: int

    @property
    def cells(self) -> int:
        return _column_number(self.letters) * self.row


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """The file in the archive that holds each sheet, by the sheet's name."""
    try:
        links = ElementTree.fromstring(archive.read(_LINKS))
        book = ElementTree.fromstring(archive.read(BOOK))
        targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
        files = {file.lower(): file for file in archive.namelist()}
        parts = {}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            inside = targets[attributes["id"]].removeprefix("/").removeprefix("xl/")
            parts[attributes["name"]] = files[f"xl/{inside}".lower()]
    except (KeyError, ElementTree.ParseError) as error:
        raise BadZipFile(f"its list of sheets is broken: {error}") from None
    return parts


def size_fault(archive: ZipFile, part: str) -> str | None:
    """Why a sheet is too large to load, and the mend. None if it can be loaded."""
    corner = _declared_corner(archive, part)
    filled = archive.getinfo(part).file_size // _CELL_BYTES  # This is an upper bound.
    # A declared corner is only a hint: some programs write none, and Excel counts formatted cells.
    if corner is None or corner.cells > max(filled, MAX_SPARSE_CELLS):
        corner, filled = _count_cells(archive, part)
    span = f"reaches column {corner.letters} and row {corner.row}, which makes {corner.cells:,}"
    if corner.cells > max(filled * _SPARSEST, MAX_SPARSE_CELLS):
        return (
            f"{span} cells with only {filled:,} values. That is over the limit of "
            f"{MAX_SPARSE_CELLS:,} cells for a sheet that is nearly empty. Delete the stray cells "
            "far from the table, or copy the table to a new sheet."
        )
    if corner.cells > MAX_SHEET_CELLS:
        return (
            f"{span} cells. That is over the limit of {MAX_SHEET_CELLS:,} cells for a sheet. "
            "Keep only the columns to score, or save it as CSV or Parquet."
        )
    return None


def top_only(archive: ZipFile, part: str) -> io.BytesIO:
    """A workbook with only the rows of one sheet in which a header may stand."""
    top = bytearray()
    for block in _blocks(archive, part):
        below = (row.start() for row in _ROW.finditer(block) if int(row[1]) > HEAD_LINES)
        end = next(below, None)
        top += block[:end]
        if end is not None:
            top += b"</sheetData></worksheet>"
            break
    needed = (BOOK, _LINKS, "_rels/.rels", "xl/sharedstrings.xml")
    file = io.BytesIO()
    with ZipFile(file, "w") as small:
        small.writestr(part, bytes(top))
        for name in archive.namelist():
            if name.lower() in needed:
                small.writestr(name, archive.read(name))
    file.seek(0)
    return file


def _declared_corner(archive: ZipFile, part: str) -> _Corner | None:
    with archive.open(part) as xml:
        declared = _DECLARED.search(xml.read(BLOCK))
    return _Corner(declared[1].decode(), int(declared[2])) if declared else None


def _count_cells(archive: ZipFile, part: str) -> tuple[_Corner, int]:
    """The corner that a sheet's values reach, and how many there are."""
    columns = {b"A"}
    last_row = 1
    filled = 0
    for block in _blocks(archive, part):
        cells = _FILLED.findall(block)
        if cells:
            columns.update(letters for letters, _ in cells)
            last_row = int(cells[-1][1])
            filled += len(cells)
    last_column = max((letters.decode() for letters in columns), key=_column_number)
    return _Corner(last_column, last_row), filled


def _blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """A sheet's XML in blocks that split no tag."""
    rest = b""
    with archive.open(part) as xml:
        for block in iter(lambda: xml.read(BLOCK), b""):
            whole, end, unfinished = block.rpartition(b">")
            yield rest + whole + end
            rest = unfinished


def _column_number(letters: str) -> int:
    """1 for column A, and 27 for column AA."""
    number = 0
    for letter in letters:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
