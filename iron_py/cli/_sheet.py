"""A file's cells as named columns, with errors that locate the fault."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _times
from ._arrow import Flags
from ._cells import TEXT_TYPES, plain
from ._errors import ColumnNotFoundError, HeaderNotFoundError, InputError, OptionError
from ._files import read_cells
from ._headers import FLATTEN
from ._options import Reading

_EXAMPLE_TARGET = "y"
#: Spaces, tabs and no-break spaces around a cell do not count.
_PADDING = " \t\xa0"


class Sheet:
    """One input file, or the example for a path of None. Columns are known by their position.

    The header is the row that has the column `anchor`, which `option` names. That is the target,
    or a key in a file that has no target.
    """

    def __init__(
        self, path: str | None, anchor: str | None, reading: Reading, option: str = "--target"
    ) -> None:
        if path is None and not anchor:
            anchor = _EXAMPLE_TARGET
        if anchor is None:
            raise OptionError("--target is missing. Name the column of true values: --target COL")
        #: What messages call this file.
        self.label = _label(path)
        self.decimal = reading.decimal
        self.omit_missing = reading.omit_missing
        self.na = [code.strip() for code in reading.na]
        try:
            self.cells = read_cells(path, anchor, reading)
        except HeaderNotFoundError as error:
            raise ColumnNotFoundError(f"{self.label}: {option} {error}") from None
        except ColumnNotFoundError as error:
            raise ColumnNotFoundError(f"{self.label}: {error}") from None
        except ValueError as error:
            raise self.error(str(error)) from None
        if self.cells.sheet:
            self.label += f" (sheet {self.cells.sheet!r})"
        self.table = self.cells.table
        self.names: list[str] = [name.strip() for name in self.table.column_names]
        self.anchor = self.find(anchor, option)
        if not len(self.table):
            raise self.error("it has a header but no rows.")

    def close(self) -> None:
        """Hand back the cells' memory, which Arrow would keep while NumPy asks for more."""
        del self.table
        del self.cells
        pa.default_memory_pool().release_unused()

    def error(self, message: str) -> InputError:
        """An error about this file."""
        return InputError(f"{self.label}: {message}")

    def cell_error(self, column: int, wrong: Flags, message: str) -> InputError:
        """An error about the first cell that is `wrong`. The cell is the message's subject."""
        row = int(wrong.argmax())
        place = f"row {row + 1}"
        if self.cells.lines is not None:
            place += f" (line {self.cells.line_of(row)})"
        cell = self.table[column][row].as_py()
        subject = "an empty cell" if cell in (None, "") else repr(cell)
        return self.error(f"{place}, column {self.names[column]!r}: {subject} {message}")

    def has(self, name: str) -> bool:
        return any(plain(own) == plain(name) for own in self.names)

    def find(self, name: str, option: str) -> int:
        """The column that `option` names. Letter case counts only if it tells columns apart."""
        found = [column for column, own in enumerate(self.names) if own == name.strip()]
        if not found:
            found = [column for column, own in enumerate(self.names) if plain(own) == plain(name)]
        if not found:
            fault = f"{option} {name!r} is not among the columns {self.names}."
            raise ColumnNotFoundError(f"{self.label}: {fault}")
        if len(found) > 1:
            raise self.error(
                f"{len(found)} columns are called {name!r}. Rename all but one. Or does the "
                f"header have several rows? {FLATTEN}"
            )
        return found[0]

    def is_empty(self, column: int) -> bool:
        return self.table[column].null_count == len(self.table)

    def is_text(self, column: int) -> bool:
        """Whether the file stores a column as text, and not as numbers or times."""
        kind = self.table[column].type
        if pa.types.is_dictionary(kind):
            kind = kind.value_type
        return kind in TEXT_TYPES

    def text(self, column: int, rows: int | None = None) -> pa.ChunkedArray:
        """A column, or its first `rows` cells, as text with no spaces around it."""
        return pc.utf8_trim(self.untrimmed_text(column, rows), _PADDING)

    def untrimmed_text(self, column: int, rows: int | None = None) -> pa.ChunkedArray:
        cells = self.table[column][:rows]
        try:
            return _times.as_text(cells, self.table.field(column))
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            fault = f"column {self.names[column]!r} holds {cells.type}, not a label for each row"
            raise self.error(f"{fault}. Choose a column of text, numbers or dates.") from None

    def labels(self, column: int) -> NDArray[np.object_]:
        """A column as Python's strings, with "" for an empty cell."""
        return self.text(column).fill_null("").to_numpy()


def _label(path: str | None) -> str:
    if path is None:
        return "the example"
    if path == "-":
        return "standard input"
    return path
