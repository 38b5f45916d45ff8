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
    """A table as lines of text. Columns of numbers align right, and all others left."""
    is_numeric = [isinstance(cell, float | int) for cell in rows[0]]
    texts = [list(header)]
    for row in rows:
        texts.append([_cell_text(cell) for cell in row])

    widths = []
    for column in zip(*texts, strict=True):
        widths.append(max(len(text) for text in column))

    lines = []
    for row in texts:
        padded = []
        for text, width, aligns_right in zip(row, widths, is_numeric, strict=True):
            padded.append(text.rjust(width) if aligns_right else text.ljust(width))
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def _html_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [_html_row(header, tag="th")]
    for row in rows:
        lines.append(_html_row(row, tag="td"))
    return f"<table>{''.join(lines)}</table>"


def _html_row(cells: Sequence[Any], tag: str) -> str:
    elements = []
    for cell in cells:
        text = escape(_cell_text(cell))
        elements.append(f"<{tag}>{text}</{tag}>")
    return f"<tr>{''.join(elements)}</tr>"


def _cell_text(cell: Any) -> str:
    """A float gets six digits. Text with line breaks or control characters is shown escaped."""
    text = f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    if text.isprintable():
        return text
    return repr(text)


def transposed(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, list[Any]]:
    """Rows as named columns."""
    rows = list(rows)
    columns = {}
    for position, name in enumerate(names):
        columns[name] = [row[position] for row in rows]
    return columns


def _library(name: str) -> Any:
    """Import an optional library of data frames, or say how to do without it."""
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
        """The tables and notes of the whole printout, with long tables cut to `rows` rows."""
        raise NotImplementedError

    def _brief_parts(self, rows: int | None) -> list[Part | str]:
        """The tables and notes that `print` and a notebook show. By default that is all."""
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
        paragraphs = []
        for part in parts:
            if isinstance(part, str):
                paragraphs.append(fill(part, _WIDTH))
            else:
                paragraphs.append(text_table(part.header, part.rows))
        return "\n\n".join(paragraphs)

    def __repr__(self) -> str:
        return self.to_text(SHOWN_ROWS, brief=True)

    def _repr_html_(self) -> str:
        elements = []
        for part in self._brief_parts(SHOWN_ROWS):
            if isinstance(part, str):
                elements.append(f"<p>{escape(part)}</p>")
            else:
                elements.append(_html_table(part.header, part.rows))
        body = "".join(elements)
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
        all_rows = list(zip(*self.columns.values(), strict=True))
        return [Part(header=list(self.columns), rows=all_rows)]
