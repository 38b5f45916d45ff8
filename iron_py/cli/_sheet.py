"""A file's cells as named columns of numbers, with errors that say where the fault is."""

import re
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from .._input import Floats
from ._files import plain, read_cells

_MISSING = ["", "na", "nan", "n/a", "#n/a", "null", "none", "<na>"]
#: What pandas, R and readr call a column of row names that came with no name.
_UNNAMED = re.compile(r"|unnamed: \d+|\.\.\.\d+|__index_level_\d+__|row[ ._]?names?")
_NUMBERING = re.compile(r"x|level_\d+|(.+[ ._])?(id|idx|index|row)")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?")
#: A number in any notation, with any unit sign. Its column is refused rather than left out.
_DRESSED_NUMBER = r"^[^\p{L}\d]*\d[\d.,\s']*([eE][-+]?\d+)?[^\p{L}\d]*$"
_DOTTED_DATE = r"^\d{1,4}\.\d\d?\.\d{1,4}$"
#: What may separate thousands, for each decimal mark.
_GROUPING = {".": r"[,\s']", ",": r"[.\s']"}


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
        self.names, self.omitted = self.cells.names, 0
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
            elif numeric and self.is_text(column):
                reason = "no numbers"
            else:
                wanted.append(self.find(name, option))
                continue
            left_out[name or f"column {column + 1}"] = reason
        return list(dict.fromkeys(wanted)), left_out

    def _is_row_names(self, column: int) -> bool:
        name = plain(self.names[column])
        if _UNNAMED.fullmatch(name):
            return True
        if not (_NUMBERING.fullmatch(name) or column == 0) or self.is_text(column):
            return False
        values = self.frame.to_series(column).cast(pl.Float64, strict=False).to_numpy()
        if _NUMBERING.fullmatch(name):
            return bool((values == np.round(values)).all())
        return len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())

    def is_text(self, column: int) -> bool:
        """Whether a column has values, and no number among them."""
        cells = self.frame.to_series(column)
        if cells.dtype != pl.String:
            return not (cells.dtype.is_numeric() or cells.dtype == pl.Null)
        if cells.head(100).cast(pl.Float64, strict=False).is_finite().any():
            return False
        looks_numeric = cells.str.contains(_DRESSED_NUMBER) & ~cells.str.contains(_DOTTED_DATE)
        return not (looks_numeric.any() or _missing(cells).all())

    def numbers(self, columns: Sequence[int]) -> list[Floats]:
        """Complete columns: a missing cell is refused, or --omit-missing drops its row."""
        parsed = self.parse(columns)
        complete = np.ones(len(self.frame), dtype=bool)
        for column, values in zip(columns, parsed, strict=True):
            complete &= ~np.isnan(values)
            if not (self.omit_missing or complete.all()):
                mend = "is a missing value. Fill it in, or pass --omit-missing to drop such rows."
                raise self._cell_error(column, pl.Series(~complete), mend)
        self.omitted = int((~complete).sum())
        if not complete.any():
            raise self._error("every row has a missing cell. Leave out the column that is empty.")
        return [values[complete] for values in parsed] if self.omitted else parsed

    def parse(self, columns: Sequence[int]) -> list[Floats]:
        """Columns as exact doubles, with NaN for missing cells."""
        cells = {column: self.frame.to_series(column) for column in columns}
        texts = {column: text for column, text in cells.items() if text.dtype == pl.String}
        for column in cells.keys() - texts.keys():
            if self.is_text(column):
                raise self._error(
                    f"column {self.names[column]!r} holds {cells[column].dtype}, not numbers."
                )
        mark, thousands = (self.decimal, True) if self.decimal else self._notation(texts)
        for column, text in texts.items():
            if thousands:
                grouped = text.str.contains(_grouped(mark, decimals="?"))
                text = text.str.replace_all(_GROUPING[mark], "").zip_with(grouped, text)
            if mark == ",":  # swapped, so that a stray point is no number either
                text = text.str.replace_many([",", "."], [".", ","])
            cells[column] = text
        casts = (
            pl.lit(text).cast(pl.Float64, strict=False).alias(str(i)) for i, text in cells.items()
        )
        parsed = pl.select(casts)
        for column, values in zip(cells, parsed, strict=True):
            wrong = values.is_infinite().fill_null(False)
            if column in texts and values.has_nulls():
                wrong |= values.is_null() & ~_missing(texts[column])
            if wrong.any():
                raise self._cell_error(
                    column,
                    wrong,
                    f"is not a finite number with the decimal mark {mark!r}. Mend it, "
                    "leave the column out, or pass --decimal if it has thousands separators.",
                )
        return [values.to_numpy() for values in parsed]

    def _notation(self, texts: dict[int, pl.Series]) -> tuple[str, bool]:
        """The decimal mark, and whether some cell proves that thousands are separated."""
        commas = [text for text in texts.values() if text.str.contains(",", literal=True).any()]
        for mark in ".,":
            if any(text.str.contains(_grouped(mark, decimals="")).any() for text in commas):
                return mark, True
        decimal_commas = any(text.str.contains(r"^[-+]?\d*,\d").any() for text in commas)
        mark, other = (",", ".") if decimal_commas else (".", ",")
        # Semicolons go with decimal commas, and other separators with points. A mark that is
        # not the usual one, and always has three digits after it, may separate thousands.
        if decimal_commas != (self.cells.separator == ";"):
            marked = {i: text.str.contains(mark, literal=True) for i, text in texts.items()}
            doubtful = [i for i in texts if marked[i].any()]
            grouped = _grouped(other, decimals="?")
            if doubtful and all(
                texts[i].filter(marked[i]).str.contains(grouped).all() for i in doubtful
            ):
                mend = "may have decimals or thousands. Pass --decimal . or --decimal , to say."
                raise self._cell_error(doubtful[0], marked[doubtful[0]], mend)
        return mark, False

    def features(self, columns: Sequence[int]) -> dict[str, Any]:
        """Columns for a learner: numbers or labels. As in `parse`, no row is dropped."""
        numeric = [column for column in columns if not self.is_text(column)]
        found: dict[int, Any] = dict(zip(numeric, self.parse(numeric), strict=True))
        for column in set(columns) - set(numeric):
            found[column] = self.frame.to_series(column).cast(pl.String).fill_null("").to_numpy()
        return {self.names[column]: found[column] for column in columns}


def _missing(text: pl.Series) -> pl.Series:
    return text.fill_null("").str.to_lowercase().is_in(_MISSING)


def _grouped(mark: str, decimals: str) -> str:
    """The pattern of a number with separated thousands; "?" makes its decimals optional."""
    return rf"^[-+]?[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{3}})+([{mark}]\d+){decimals}$"
