"""A file's cells as named columns of numbers or labels, with errors that locate the fault."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import _notation, _times
from ._errors import ColumnNotFound
from ._files import read_cells
from ._headers import FLATTEN
from ._reading import Reading
from ._text import plain

#: What pandas, R and readr call a column of row names that came with no name.
_UNNAMED = re.compile(r"|unnamed: \d+|\.\.\.\d+|__index_level_\d+__|row[ ._]?names?")
_NUMBERING = re.compile(r"X|(?i:id|row|index)")
#: A number in this many first rows saves searching the whole column for one.
_GLANCE = 100
_TEXT = (pa.string(), pa.large_string(), pa.string_view())


class Sheet:
    """One input file, or the example for a path of None. Columns are known by their position.

    The header is the row that has the column `anchor`, which `option` names. That is the target,
    or a key in a file that has no target.
    """

    def __init__(
        self, path: str | None, anchor: str | None, reading: Reading, option: str = "--target"
    ) -> None:
        if path is None:
            self.label = "the example"
            anchor = anchor or "y"
        else:
            self.label = "standard input" if path == "-" else path
        if anchor is None:
            raise ValueError("--target is missing. Name the column of true values: --target COL")
        self.decimal = reading.decimal
        self.omit_missing = reading.omit_missing
        self.na = [code.strip() for code in reading.na]
        try:
            self.cells = read_cells(path, anchor, reading)
        except ColumnNotFound as error:
            message = str(error).replace("--target", option, 1)
            raise ColumnNotFound(f"{self.label}: {message}") from None
        except ValueError as error:
            raise self._error(str(error)) from None
        self.table = self.cells.table
        if self.cells.sheet:
            self.label += f" (sheet {self.cells.sheet!r})"
        self.names = [name.strip() for name in self.table.column_names]
        self.anchor = self.find(anchor, option)
        if not len(self.table):
            raise self._error("it has a header but no rows.")

    def close(self) -> None:
        """Hand back the cells' memory, which Arrow would keep while NumPy asks for more."""
        del self.table, self.cells
        pa.default_memory_pool().release_unused()

    def _error(self, message: str) -> ValueError:
        return ValueError(f"{self.label}: {message}")

    def cell_error(self, column: int, wrong: Any, message: str) -> ValueError:
        """An error about the first cell that is `wrong`."""
        row = int(wrong.argmax())
        line = "" if self.cells.lines is None else f" (line {self.cells.lines[row]})"
        cell = self.table[column][row].as_py()
        found = "an empty cell" if cell in (None, "") else repr(cell)
        return self._error(f"row {row + 1}{line}, column {self.names[column]!r}: {found} {message}")

    def has(self, name: str) -> bool:
        return any(plain(own) == plain(name) for own in self.names)

    def find(self, name: str, option: str) -> int:
        matches = [i for i, own in enumerate(self.names) if own == name.strip()]
        matches = matches or [i for i, own in enumerate(self.names) if plain(own) == plain(name)]
        if len(matches) > 1:
            raise self._error(
                f"{len(matches)} columns are called {name!r}. Rename all but one. Or does the "
                f"header have several rows? {FLATTEN}"
            )
        if not matches:
            fault = f"{option} {name!r} is not among the columns {self.names}."
            raise ColumnNotFound(f"{self.label}: {fault}")
        return matches[0]

    def others(
        self,
        chosen: Sequence[str] | None,
        option: str,
        reserved: Mapping[int, str],
        taken: Sequence[int] = (),
        numeric: bool = True,
    ) -> tuple[list[int], dict[str, str]]:
        """The columns to use as models or features, and why each other one is left out.

        `reserved` gives the role of each column that cannot be chosen. The columns that are `taken`
        are used only if they are chosen.
        """
        wanted = [self.find(name, option) for name in chosen or ()]
        for column, role in reserved.items():
            if column in wanted:
                raise self._error(f"{option} names {role}. Take it out.")
        left_out = {}
        for column, name in enumerate(self.names):
            spare = not name and self.table[column].null_count == len(self.table)
            if column in (*reserved, *wanted, *taken) or spare:
                continue
            if chosen:
                reason = f"not in {option}"
            elif self._is_row_names(column):
                reason = "row names"
            elif pa.types.is_nested(self.table[column].type):
                reason = "no numbers"
            elif self.is_labels(column) and (numeric or not self.labels(column).any()):
                reason = "no numbers" if numeric else "empty"
            else:
                wanted.append(self.find(name, option))
                continue
            left_out[name or f"column {column + 1}"] = reason
        return list(dict.fromkeys(wanted)), left_out

    def _is_row_names(self, column: int) -> bool:
        name = self.names[column]
        if _UNNAMED.fullmatch(plain(name)) or name in self.cells.row_names:
            return True
        values = self._plain_numbers(column) if _NUMBERING.fullmatch(name) else None
        return values is not None and len(np.unique(values[values % 1 == 0])) == len(values)

    def is_labels(self, column: int) -> bool:
        """Whether a column has no number. A column of nothing but NA counts as missing numbers."""
        cells = self.table[column]
        if cells.null_count == len(cells) or not _may_be_numbers(self.table.field(column)):
            return True
        if _notation.has_numbers(self.text(column, _GLANCE)):
            return False
        text = self.text(column)
        only_na = _notation.is_missing(text, self.na).all() and _notation.matches(text, ".").any()
        return not (only_na or _notation.has_numbers(text))

    def is_text(self, column: int) -> bool:
        """Whether the file stores a column as text, and not as numbers or times."""
        kind = self.table[column].type
        return (kind.value_type if pa.types.is_dictionary(kind) else kind) in _TEXT

    def text(self, column: int, rows: int | None = None) -> pa.ChunkedArray:
        return pc.utf8_trim(self.untrimmed_text(column, rows), " \t\xa0")

    def untrimmed_text(self, column: int, rows: int | None = None) -> pa.ChunkedArray:
        cells = self.table[column][:rows]
        try:
            return _times.as_text(cells, self.table.field(column))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            fault = f"column {self.names[column]!r} holds {cells.type}, not a label for each row"
            raise self._error(f"{fault}. Choose a column of text, numbers or dates.") from None

    def labels(self, column: int) -> Any:
        """A column as text, with "" for an empty cell."""
        return self.text(column).fill_null("").to_numpy()

    def _plain_numbers(self, column: int) -> Any:
        """The column as doubles, if Arrow reads every cell as it stands."""
        cells = self.table[column]
        if pa.types.is_floating(cells.type):  # float32 is kept, so relevance sees how it rounds
            return _notation.to_numpy(cells)
        try:
            # Arrow's own cast from decimals is not correctly rounded.
            cells = cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells
            return _notation.to_numpy(cells.cast(pa.float64(), safe=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None

    def numbers(self, columns: Sequence[int], mend: str = "leave the column out") -> list[Any]:
        """Columns as exact doubles, with NaN for missing cells."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return list(pool.map(lambda column: self._numbers(column, mend), columns))

    def _numbers(self, column: int, mend: str) -> Any:
        field = self.table.field(column)
        if not _may_be_numbers(field):
            held = "periods" if _times.period_frequency(field) else field.type
            raise self._error(f"column {self.names[column]!r} holds {held}, not numbers.")
        values = self._plain_numbers(column)
        mark = "."
        if not _is_numeric(field.type):
            mark = self.decimal or self._decimal_mark(column, values is not None)
        unread = values is None or mark == ","
        if unread:
            values = _notation.doubles(self.text(column), mark)
        wrong = ~np.isfinite(values) if unread else np.isinf(values)
        if wrong.any():
            values = np.where(wrong, np.nan, values)
            wrong[wrong.copy()] = ~_notation.is_missing(self.text(column).filter(wrong), self.na)
        if wrong.any():
            fault = f"is not a finite number with the decimal mark {mark!r}. Mend it"
            raise self.cell_error(column, wrong, f"{fault}, pass --decimal or --na, or {mend}.")
        return _notation.without_codes(values, [code.replace(mark, ".") for code in self.na])

    def _decimal_mark(self, column: int, no_commas: bool) -> str:
        """The column's own mark. Only 1.234 needs the others, and then all of them have a say."""
        if self.cells.separator == "," and not self.cells.quotes:
            return "."
        if no_commas and _notation.decimal_marks(self.text(column, _GLANCE)).get("."):
            return "."
        text = self.text(column)
        marks = _notation.decimal_marks(text) or {".": True}
        if [*marks.values()] == [False]:
            written = [c for c, cells in enumerate(self.table.columns) if cells.type in _TEXT]
            shown = [_notation.decimal_marks(self.text(c)) for c in written]
            usual = "," if self.cells.separator == ";" else "."
            marks = {m: m == usual or any(s.get(m) for s in shown) for m in set().union(*shown)}
        if [*marks.values()] == [True]:
            return marks.popitem()[0]
        doubts = _notation.matches(text, r"[.,]\d{3}$|,")
        mend = "may have decimals or thousands. Pass --decimal . or --decimal , to say."
        raise self.cell_error(column, doubts, mend)

    def complete(self, columns: Sequence[int], parsed: Sequence[Any]) -> Any:
        """Which rows have a number in all these columns. Only --omit-missing allows others."""
        gaps = np.zeros(len(self.table), dtype=bool)
        for column, values in zip(columns, parsed, strict=True):
            gaps |= np.isnan(values)
            if gaps.any() and not self.omit_missing:
                mend = "is a missing value. Fill it in, or pass --omit-missing to drop such rows."
                raise self.cell_error(column, gaps, mend)
        if gaps.all():
            raise self._error("every row has a missing cell. Leave out the column that is empty.")
        return ~gaps


def _is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _may_be_numbers(field: pa.Field) -> bool:
    if _times.period_frequency(field):
        return False
    return _is_numeric(field.type) or field.type in _TEXT
