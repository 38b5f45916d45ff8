"""Tables: as aligned text, as HTML, and as data frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib import import_module
from importlib.util import find_spec
from textwrap import fill
from typing import Any, NamedTuple

from .docs import shares_docs

#: Longer tables show only their first rows, unless all are asked for.
SHOWN_ROWS = 60
#: Notes are wrapped to lines of this many characters.
_WIDTH = 100


def text_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """Numbers align right, and floats get six digits; everything else aligns left."""
    numeric = [isinstance(cell, float | int) for cell in rows[0]]
    cells = [header, *(list(map(_text, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in cells
    )


def transposed(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    """Rows as named columns."""
    rows = list(rows)
    return {name: [row[k] for row in rows] for k, name in enumerate(names)}


def _text(cell: Any) -> str:
    text = f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    return text if text.isprintable() else repr(text)


def _library(name: str) -> Any:
    if find_spec(name) is None:
        raise ImportError(f"This needs {name}. Run: pip install {name}, or use to_dict().")
    return import_module(name)


class Part(NamedTuple):
    """A table in a printout."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


class Tabular:
    """A result that prints as tables and notes, and becomes a data frame in one call."""

    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists.

        Returns
        -------
        dict
            Each column as a list, by name.
        """
        raise NotImplementedError

    def _parts(self, rows: int | None) -> list[Part | str]:
        """The tables and notes of the whole printout."""
        raise NotImplementedError

    def _brief_parts(self, rows: int | None) -> list[Part | str]:
        """Those that `print` and a notebook show."""
        return self._parts(rows)

    def to_pandas(self) -> Any:
        """The table in pandas.

        Returns
        -------
        pandas.DataFrame
            The columns of `to_dict`.
        """
        return _library("pandas").DataFrame(self.to_dict())

    def to_polars(self) -> Any:
        """The table in Polars.

        Returns
        -------
        polars.DataFrame
            The columns of `to_dict`.
        """
        return _library("polars").DataFrame(self.to_dict(), strict=False)

    def to_text(self, rows: int | None = None, *, brief: bool = False) -> str:
        """The whole printout.

        Parameters
        ----------
        rows
            Show only this many rows of a long table. By default all are shown.
        brief
            Show only the tables and notes that `print` shows.

        Returns
        -------
        str
            Aligned tables, and any notes on them.
        """
        parts = self._brief_parts(rows) if brief else self._parts(rows)
        return "\n\n".join(fill(p, _WIDTH) if isinstance(p, str) else text_table(*p) for p in parts)

    def __repr__(self) -> str:
        return self.to_text(SHOWN_ROWS, brief=True)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(_text(c))}</{tag}>" for c in cells) + "</tr>"

        def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
            return f"<table>{line('th', header)}{''.join(line('td', r) for r in rows)}</table>"

        parts = self._brief_parts(SHOWN_ROWS)
        body = "".join(f"<p>{escape(p)}</p>" if isinstance(p, str) else table(*p) for p in parts)
        # Notebooks would otherwise take a name with dollar signs for mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


@dataclass(frozen=True, eq=False, repr=False)
class Columns(Tabular):
    """A result that is one table."""

    columns: dict[str, list[Any]]

    @shares_docs(Tabular.to_dict)
    def to_dict(self) -> dict[str, list[Any]]:
        """The table as plain lists."""
        return {name: list(values) for name, values in self.columns.items()}

    def _parts(self, rows: int | None) -> list[Part | str]:
        return [Part(list(self.columns), list(zip(*self.columns.values(), strict=True)))]
