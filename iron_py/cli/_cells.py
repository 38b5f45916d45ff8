"""What every format of file is read into: a header, and a table of cells below it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

#: What `numpy.savetxt` puts before the header.
COMMENT = "# "
#: The types in which Arrow holds text.
TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())


class Header(NamedTuple):
    names: list[str]
    separator: str
    #: The line on which the header ends, counted from 1.
    line: int


@dataclass(frozen=True)
class Cells:
    """A file's table. Only Parquet gives its columns types; otherwise every cell is text."""

    table: pa.Table
    #: What stood between the cells in a text file, and whether any of them was quoted.
    separator: str = ""
    quotes: bool = False
    #: Each row's line in a text file or a workbook, counted from 1.
    lines: NDArray[np.int32] | None = None
    #: The columns that pandas saved as its index.
    row_names: Sequence[str] = ()
    #: The name of a workbook's sheet.
    sheet: str = ""
    #: The columns in which a workbook stores nothing but numbers.
    number_columns: Sequence[int] = ()

    def line_of(self, row: int) -> int:
        """The line of a row, in a format that has lines."""
        assert self.lines is not None
        return int(self.lines[row])


def plain(name: str) -> str:
    """A column name without its letter case and stray spaces."""
    single_spaced = " ".join(name.split())
    return single_spaced.casefold().removeprefix(COMMENT)
