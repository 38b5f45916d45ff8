"""How people write numbers in cells: decimal marks, thousands, and words for "missing"."""

from typing import NamedTuple

import polars as pl

_MISSING = ["", "na", "nan", "n/a", "#n/a", "null", "none", "<na>"]
#: A number in any notation, with any unit sign. Its column is refused rather than left out.
_DRESSED_NUMBER = r"^[^\p{L}\d]*\d[\d.,\s']*([eE][-+]?\d+)?[^\p{L}\d]*$"
_DOTTED_DATE = r"^\d{1,4}\.\d\d?\.\d{1,4}$"
#: What may separate thousands, for each decimal mark.
_GROUPING = {".": r"[,\s']", ",": r"[.\s']"}


def is_missing(text: pl.Series) -> pl.Series:
    return text.fill_null("").str.to_lowercase().is_in(_MISSING)


def is_text(cells: pl.Series) -> bool:
    """Whether a column has values, and no number among them."""
    if cells.dtype != pl.String:
        return not (cells.dtype.is_numeric() or cells.dtype == pl.Null)
    if cells.head(100).cast(pl.Float64, strict=False).is_finite().any():
        return False
    looks_numeric = cells.str.contains(_DRESSED_NUMBER) & ~cells.str.contains(_DOTTED_DATE)
    return not (looks_numeric.any() or is_missing(cells).all())


class Notation(NamedTuple):
    mark: str
    thousands: bool

    @classmethod
    def of(cls, texts: list[pl.Series]) -> "Notation":
        """What a file's cells show. Thousands are separated only if some cell proves it."""
        commas = [text for text in texts if text.str.contains(",", literal=True).any()]
        for mark in ".,":
            if any(text.str.contains(_grouped(mark, decimals="")).any() for text in commas):
                return cls(mark, True)
        return cls(
            "," if any(t.str.contains(r"^[-+]?\d*,\d").any() for t in commas) else ".", False
        )

    def is_doubtful(self, texts: list[pl.Series], separator: str) -> bool:
        """Whether the mark could as well separate thousands.

        Semicolons go with decimal commas, and other separators with points. The doubt is about
        a mark that is not the usual one, and always has three digits after it.
        """
        if self.thousands or (self.mark == ",") == (separator == ";"):
            return False
        pattern = _grouped("," if self.mark == "." else ".", decimals="?")
        marked = (text.filter(text.str.contains(self.mark, literal=True)) for text in texts)
        return all(text.str.contains(pattern).all() for text in marked)

    def plain(self, text: pl.Series) -> pl.Series:
        """The cells with a decimal point and no separators."""
        if self.thousands:
            grouped = text.str.contains(_grouped(self.mark, decimals="?"))
            text = text.str.replace_all(_GROUPING[self.mark], "").zip_with(grouped, text)
        # The marks are swapped, so that a stray point is no number either.
        return text.str.replace_many([",", "."], [".", ","]) if self.mark == "," else text


def _grouped(mark: str, decimals: str) -> str:
    """The pattern of a number with separated thousands; "?" makes its decimals optional."""
    return rf"^[-+]?[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{3}})+([{mark}]\d+){decimals}$"
