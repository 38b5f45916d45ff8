"""A file's cells as named columns of numbers, with errors that say where the fault is."""

import re
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .._input import Floats
from ._files import plain, read_cells
from ._notation import Notation, is_missing, is_text

#: What pandas, R and readr call a column of row names that came with no name.
_UNNAMED = re.compile(r"|unnamed: \d+|\.\.\.\d+|__index_level_\d+__|row[ ._]?names?")
_NUMBERING = re.compile(r"x|level_\d+|(.+[ ._])?(id|idx|index|row)")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?")


class Sheet:
    """One input file, or the example for a path of None. Columns are known by their position."""

    def __init__(self, path: str | None, options: Namespace) -> None:
        self.label = "the example" if path is None else "standard input" if path == "-" else path
        target = options.target or ("y" if path is None else None)
        if target is None:
            raise ValueError("--target is missing. Name the column of true values: --target COL")
        self.decimal, self.omit_missing = options.decimal, options.omit_missing
        try:
            self.cells = read_cells(path, target, options.encoding)
        except ValueError as error:
            raise self._error(str(error)) from None
        self.names = self.cells.names
        self.target = self.find(target, "--target")
        frame = self.cells.frame.with_columns(
            pl.col(pl.String).str.strip_chars(' \t\xa0"').replace("", None)
        )
        # A wholly empty line of a spreadsheet is no case, but a row of nulls in Parquet is one.
        blank = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        self.kept = ~blank if self.cells.separator else blank | True
        self.frame = frame if self.kept.all() else frame.filter(self.kept)
        if self.frame.is_empty():
            raise self._error("it has a header but no rows.")
        for column, cell in enumerate(self.frame.row(-1)):
            if self.cells.separator and _SUMMARY.fullmatch(plain(cell or "")):
                alike = self.frame.to_series(column) == cell
                if alike.sum() == 1:
                    mend = "looks like a summary row, not a case. Delete that row, or rename it."
                    raise self._cell_error(column, alike, mend)

    def _error(self, message: str) -> ValueError:
        return ValueError(f"{self.label}: {message}")

    def _cell_error(self, column: int, wrong: pl.Series, message: str) -> ValueError:
        row, header = wrong.arg_true()[0], self.cells.header_line
        line = "" if header is None else f" (line {header + 1 + self.kept.arg_true()[row]})"
        cell = self.frame.item(row, column)
        found = "an empty cell" if cell is None else repr(cell)
        return self._error(f"row {row + 1}{line}, column {self.names[column]!r}: {found} {message}")

    def find(self, name: str, option: str) -> int:
        matches = [i for i, own in enumerate(self.names) if own == name.strip()]
        matches = matches or [i for i, own in enumerate(self.names) if plain(own) == plain(name)]
        if len(matches) > 1:
            raise self._error(f"{len(matches)} columns are called {name!r}. Rename all but one.")
        if not matches:
            raise self._error(f"{option} {name!r} is not among the columns {self.names[:30]}.")
        return matches[0]

    def others(
        self, chosen: Sequence[str] | None, option: str, numeric: bool = True
    ) -> tuple[list[int], dict[str, str]]:
        """The columns to use beside the target, and why each other one is left out."""
        wanted = [self.find(name, option) for name in chosen or ()]
        if self.target in wanted:
            raise self._error(f"{option} names the target. Take it out.")
        left_out = {}
        for column, name in enumerate(self.names):
            if column == self.target or column in wanted:
                continue
            if not name and self.frame.to_series(column).is_null().all():
                continue  # a separator at the end of each line
            if chosen:
                reason = f"not in {option}"
            elif self._is_row_names(column):
                reason = "row names"
            elif numeric and is_text(self.frame.to_series(column)):
                reason = "no numbers"
            else:
                wanted.append(self.find(name, option))
                continue
            left_out[name or f"column {column + 1}"] = reason
        return list(dict.fromkeys(wanted)), left_out

    def _is_row_names(self, column: int) -> bool:
        name, cells = plain(self.names[column]), self.frame.to_series(column)
        if _UNNAMED.fullmatch(name) or self.names[column] in self.cells.row_names:
            return True
        if not (_NUMBERING.fullmatch(name) or column == 0) or not _is_whole(cells):
            return False
        if _NUMBERING.fullmatch(name):
            return True
        # A first column under any other name: a count, or labels that cannot be predictions.
        values = cells.cast(pl.Float64).to_numpy()
        counts = values[0] in (0, 1) and bool((np.diff(values) == 1).all())
        labels = cells.is_unique().all() and not _is_whole(self.frame.to_series(self.target))
        return len(values) > 3 and (counts or labels)

    def numbers(self, columns: Sequence[int]) -> tuple[list[Floats], NDArray[np.bool_]]:
        """The columns' complete rows, and which those are. Only --omit-missing allows others."""
        parsed = self._parse(columns)
        complete = np.ones(len(self.frame), dtype=bool)
        for column, values in zip(columns, parsed, strict=True):
            complete &= ~np.isnan(values)
            if not (self.omit_missing or complete.all()):
                mend = "is a missing value. Fill it in, or pass --omit-missing to drop such rows."
                raise self._cell_error(column, pl.Series(~complete), mend)
        if not complete.any():
            raise self._error("every row has a missing cell. Leave out the column that is empty.")
        return parsed if complete.all() else [values[complete] for values in parsed], complete

    def _parse(self, columns: Sequence[int]) -> list[Floats]:
        """Columns as exact doubles, with NaN for missing cells."""
        cells = {column: self.frame.to_series(column) for column in columns}
        texts = {column: text for column, text in cells.items() if text.dtype == pl.String}
        for column in cells.keys() - texts.keys():
            if is_text(cells[column]):
                raise self._error(
                    f"column {self.names[column]!r} holds {cells[column].dtype}, not numbers."
                )
        notation = self._notation(texts)
        cells |= {column: notation.plain(text) for column, text in texts.items()}
        casts = (
            pl.lit(text).cast(pl.Float64, strict=False).alias(str(i)) for i, text in cells.items()
        )
        parsed = pl.select(casts)
        for column, values in zip(cells, parsed, strict=True):
            wrong = values.is_infinite().fill_null(False)
            if column in texts and values.has_nulls():
                wrong |= values.is_null() & ~is_missing(texts[column])
            if wrong.any():
                raise self._cell_error(
                    column,
                    wrong,
                    f"is not a finite number with the decimal mark {notation.mark!r}. Mend it, "
                    "leave the column out, or pass --decimal if it has thousands separators.",
                )
        return [values.to_numpy() for values in parsed]

    def _notation(self, texts: dict[int, pl.Series]) -> Notation:
        if self.decimal:
            return Notation(self.decimal, thousands=True)
        notation = Notation.of(list(texts.values()))
        if notation.is_doubtful(list(texts.values()), self.cells.separator):
            for column, text in texts.items():
                if (marked := text.str.contains(notation.mark, literal=True)).any():
                    mend = "may have decimals or thousands. Pass --decimal . or --decimal , to say."
                    raise self._cell_error(column, marked, mend)
        return notation

    def features(self, columns: Sequence[int]) -> dict[str, Any]:
        """Columns for a learner: numbers or labels. No row is dropped."""
        numeric = [column for column in columns if not is_text(self.frame.to_series(column))]
        found: dict[int, Any] = dict(zip(numeric, self._parse(numeric), strict=True))
        for column in set(columns) - set(numeric):
            found[column] = self.frame.to_series(column).cast(pl.String).fill_null("").to_numpy()
        return {self.names[column]: found[column] for column in columns}


def _is_whole(cells: pl.Series) -> bool:
    if is_text(cells):
        return False
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    return bool((values == np.round(values)).all())
