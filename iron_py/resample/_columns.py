"""Taking a table apart into numbers and labels, and putting it together as the same kind."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple, TypeAlias, cast

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from narwhals.stable.v2.dependencies import is_into_dataframe, is_into_series
from numpy.typing import NDArray
from pandas.api.types import infer_dtype
from scipy.sparse import issparse

from .._base.input import as_floats, decoded
from .._base.types import Features, Floats, Numbers
from ._bumps import Rows

#: Columns by name or position.
Carry: TypeAlias = str | int | Sequence[str | int] | None
#: Past this, the squares in a distance could overflow.
_LARGEST = 1e150
#: From here on, float64 skips some integers.
_INEXACT = 2**53
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


class Span(NamedTuple):
    """The least and the greatest number in a column, and whether any lies between the two."""

    low: float
    high: float
    has_between: bool


class Columns:
    """A table's columns by position. Each kind of table supplies the first four methods."""

    #: The argument's name, and the columns' names, for messages.
    name: str
    names: list[Any]
    rows: int
    #: The cells that a row takes. A sparse matrix counts only those that it stores.
    cells: int
    #: The columns that are neither numbers nor labels, as a new row just has its seed's.
    carried: Sequence[int] = ()

    def _kind(self, column: int) -> str:
        """What the column holds, in the words of pandas' `infer_dtype`."""
        raise NotImplementedError

    def _values(self, column: int, rows: Rows) -> Any:
        raise NotImplementedError

    def copied(self, rows: Rows) -> Any:
        """These rows, as the kind of table that came in."""
        raise NotImplementedError

    def _made(self, sources: list[Rows], tails: dict[int, Numbers], widen: bool) -> Any:
        """Take each column's rows from `sources`, and overwrite the last ones with its `tails`.

        With `widen`, the columns that have tails become floats.
        """
        raise NotImplementedError

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers. Text, categories, flags and dates are labels."""
        free = (column for column in range(len(self.names)) if column not in self.carried)
        return [column for column in free if self._kind(column) in _NUMBERS]

    @cached_property
    def labels(self) -> list[int]:
        return sorted(set(range(len(self.names))) - {*self.numeric, *self.carried})

    @cached_property
    def _spans(self) -> dict[int, Span]:
        spans = {}
        for column in self.numeric:
            seen = as_floats(self._values(column, np.arange(self.rows)), self.name)
            low = np.fmin.reduce(seen, initial=np.inf)
            high = np.fmax.reduce(seen, initial=-np.inf)
            spans[column] = Span(low, high, has_between=bool(((low < seen) & (seen < high)).any()))
        return spans

    def count_flags_as_labels(self) -> None:
        """From now on, treat each column of exactly two numbers as a column of booleans."""
        flags = [
            column
            for column, span in self._spans.items()
            if span.low < span.high and not span.has_between
        ]
        self.labels = sorted({*self.labels, *flags})
        self.numeric = [column for column in self.numeric if column not in flags]

    def can_vary(self) -> NDArray[np.bool_]:
        """For each column of numbers, whether a made row may differ from its seed there."""
        return np.array([self._can_vary(column) for column in self.numeric], dtype=bool)

    def _can_vary(self, column: int) -> bool:
        span = self._spans[column]
        if max(-span.low, span.high) >= _INEXACT and self._kind(column) == "integer":
            return False
        # Whatever a column of two values means, a copy is possible, and a third value may not be.
        return span.has_between

    def positions(self, carry: Any) -> list[int]:
        """The columns that `carry` stands for."""
        if isinstance(carry, np.ndarray):
            carry = carry.tolist()
        several = isinstance(carry, Iterable) and not isinstance(carry, str | bytes)
        keys = list(carry) if several else [carry]
        mend = "Pass the columns' names or positions, such as np.flatnonzero(mask) for a mask."
        if isinstance(carry, Mapping) or any(isinstance(key, bool | np.bool_) for key in keys):
            raise ValueError(f"carry cannot be a mask or a mapping. {mend}")
        positions = [self._position(key) for key in keys]
        # A mask of zeros and ones would otherwise pass for the first two columns.
        numbered = [key for key in keys if isinstance(key, Real)]
        if len(set(numbered)) < len(numbered):
            raise ValueError(f"carry repeats a position, as a mask of 0 and 1 would. {mend}")
        return positions

    def _position(self, key: Any) -> int:
        """The column that an entry of `carry` stands for."""
        found = set()
        if isinstance(key, Hashable):  # An array would be compared with a name cell by cell.
            found = {place for place, name in enumerate(self.names) if name == key}
        if isinstance(key, int | np.integer) and -len(self.names) <= key < len(self.names):
            found.add(int(key) % len(self.names))
        if len(found) != 1:
            raise ValueError(
                f"carry has {key!r}, which must be the name or position of exactly one column. "
                f"Choose from {self.names}, or give the columns distinct names of text."
            )
        return found.pop()

    def numbers(self, rows: Rows) -> Floats:
        """These rows' numbers, to make new ones from."""
        numbers = np.empty((len(rows), len(self.numeric)))
        for own, column in zip(numbers.T, self.numeric, strict=True):
            own[:] = as_floats(self._values(column, rows), self.name)
            if (bad := ~(np.abs(own) < _LARGEST)).any():
                raise ValueError(
                    f"{self.name} has a missing, infinite or vast number in column "
                    f"{self.names[column]!r}, at position {rows[bad].min()}, which cannot be "
                    "compared or varied. Impute first, or name the column in a resampler's carry."
                )
        return numbers

    def codes(self, rows: Rows) -> Rows:
        """These rows' labels, numbered from 0. A missing label is one more label."""
        codes = np.empty((len(self.labels), len(rows)), np.intp)
        for own, column in zip(codes, self.labels, strict=True):
            try:
                own[:] = pd.factorize(self._values(column, rows), use_na_sentinel=False)[0]
            except (TypeError, NotImplementedError):
                raise ValueError(
                    f"{self.name} has neither numbers nor labels in column {self.names[column]!r}. "
                    "Drop it."
                ) from None
        return codes.T

    def made(self, rows: Rows, numbers: Floats, donors: Rows, as_ubl: bool) -> Any:
        """These rows, of which the last get the `numbers`, and for UBL their `donors`' labels."""
        sources, kept = [rows] * len(self.names), rows[: len(rows) - len(numbers)]
        tails = dict(zip(self.numeric, numbers.T, strict=True))
        if as_ubl:
            for column, own in zip(self.labels, donors.T, strict=True):
                sources[column] = np.r_[kept, own]
        else:
            tails = {
                column: self._possible(column, made)
                for column, made in tails.items()
                if self._can_vary(column)
            }
        return self._made(sources, tails, widen=as_ubl)

    def _possible(self, column: int, made: Floats) -> Numbers:
        """The nearest values of the column's type and range."""
        kind = self._kind(column)
        span = self._spans[column]
        made = made.clip(span.low, span.high)
        if kind == "integer":
            return np.rint(made).astype(np.int64)
        if kind != "decimal":
            return made
        values = self._values(column, np.arange(self.rows))
        exact = np.asarray(values)[np.isfinite(as_floats(values, self.name))]
        digits = max(0, *(-value.as_tuple().exponent for value in exact))
        return np.array([Decimal(f"{x:.{digits}f}") for x in made]).clip(min(exact), max(exact))


def take_apart(table: Features, name: str, carry: Carry = None) -> Columns:
    columns: Columns
    if isinstance(table, pd.DataFrame | pd.Series):
        columns = _Pandas(table, name)
    elif isinstance(table, np.ndarray) or not (is_into_dataframe(table) or is_into_series(table)):
        columns = _Array(table, name)
    else:
        columns = _Frame(table, name)
    if carry is not None:
        columns.carried = columns.positions(carry)
    return columns


class _Array(Columns):
    def __init__(self, table: Features, name: str) -> None:
        array = cast(Any, table).tocsr() if issparse(table) else np.asarray(table)
        if isinstance(table, list | tuple) and array.dtype.kind == "U":
            array = np.asarray(table, dtype=object)  # NumPy had turned the numbers into text too.
        elif np.ma.is_masked(table):
            array = as_floats(table, name)
        if not array.ndim:
            raise ValueError(f"{name} must be a data frame or an array with a row for each case.")
        self.shape, self.array = array.shape[1:], array if array.ndim > 1 else array[:, None]
        self.name, self.names, self.rows = name, list(range(self.array.shape[1])), array.shape[0]
        self.cells = array.size // max(self.rows, 1)

    def _kind(self, column: int) -> str:
        if issparse(self.array) or self.array.ndim > 2:
            raise ValueError(
                f"{self.name} is sparse or has over two dimensions. Pass a dense table, or use a "
                "resampler that only copies rows, such as RandOverRegress."
            )
        return infer_dtype(self.array[:, column])

    def _values(self, column: int, rows: Rows) -> Numbers:
        return self.array[:, column][rows]

    def copied(self, rows: Rows) -> Any:
        if issparse(self.array):
            return self.array[rows]
        return self.array.take(rows, axis=0).reshape(len(rows), *self.shape)

    def _made(self, sources: list[Rows], tails: dict[int, Numbers], widen: bool) -> Numbers:
        array = self.array.take(sources[0], axis=0)
        array = array.astype(float) if widen and array.dtype.kind in "iu" else array
        for column, rows in enumerate(sources):
            if rows is not sources[0]:
                array[:, column] = self._values(column, rows)
        for column, tail in tails.items():
            array[len(array) - len(tail) :, column] = tail
        return array.reshape(len(array), *self.shape)


class _Pandas(Columns):
    """A pandas frame or column. It is handled apart because `_Frame` is much slower on it."""

    def __init__(self, table: Any, name: str) -> None:
        self.names = [table.name] if table.ndim == 1 else table.columns.tolist()
        self.table, self.name, self.rows, self.cells = table, name, len(table), len(self.names)

    @cached_property
    def columns(self) -> list[Any]:
        columns = [self.table] if self.table.ndim == 1 else [c for _, c in self.table.items()]
        return [c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for c in columns]

    def _kind(self, column: int) -> str:
        values = self.columns[column]
        return "floating" if values.dtype.kind == "f" else infer_dtype(values)

    def _values(self, column: int, rows: Rows) -> Any:
        return self.columns[column].take(rows)

    def copied(self, rows: Rows) -> Any:
        table = self.table.take(rows)
        table.index = pd.RangeIndex(len(rows))
        return table

    def _made(self, sources: list[Rows], tails: dict[int, Numbers], widen: bool) -> Any:
        columns = {}
        for column, rows in enumerate(sources):
            dtype = self.columns[column].dtype
            values = self._values(column, rows)
            if (tail := tails.get(column)) is not None:
                dtype = _float_type(dtype) if widen else dtype
                dense = getattr(dtype, "subtype", dtype)  # A sparse column cannot be written to.
                values = values.astype(dense)
                values[len(rows) - len(tail) :] = tail.astype(getattr(dense, "numpy_dtype", dense))
            columns[column] = pd.Series(values, dtype=dtype, name=self.names[column], copy=False)
        if self.table.ndim == 1:
            return columns[0]
        frame = pd.DataFrame(columns, copy=False)
        frame.columns = self.table.columns
        return frame


def _float_type(dtype: Any) -> Any:
    """Floats stay as they are, and other numbers become float64 with the same missing value."""
    if isinstance(dtype, np.dtype | pd.SparseDtype):
        return dtype if isinstance(dtype, np.dtype) and dtype.kind == "f" else np.dtype(float)
    wide = "double[pyarrow]" if isinstance(dtype, pd.ArrowDtype) else "Float64"
    return dtype if dtype.kind == "f" else pd.api.types.pandas_dtype(wide)


class _Frame(Columns):
    """A Polars or Arrow frame or column."""

    def __init__(self, table: Features, name: str) -> None:
        self.table = nw.from_native(table, eager_only=True, allow_series=True)
        lone = isinstance(self.table, nw.Series)
        self.columns = [self.table] if lone else list(self.table.iter_columns())
        self.name, self.names, self.rows = name, [c.name for c in self.columns], len(self.table)
        self.cells = len(self.names)

    def _kind(self, column: int) -> str:
        dtype = self.columns[column].dtype
        kind = "integer" if dtype.is_integer() else "decimal" if dtype.is_decimal() else "floating"
        return kind if dtype.is_numeric() else "categorical"

    def _values(self, column: int, rows: Rows) -> Numbers:
        values = decoded(self.columns[column][rows].to_native())
        return nw.from_native(values, series_only=True).to_numpy()

    def copied(self, rows: Rows) -> Any:
        return self.table[rows].to_native()

    def _made(self, sources: list[Rows], tails: dict[int, Numbers], widen: bool) -> Any:
        columns = [column[rows] for column, rows in zip(self.columns, sources, strict=True)]
        for place, tail in tails.items():
            column = columns[place]
            column = column.cast(nw.Float64) if widen and column.dtype != nw.Float32 else column
            if len(tail):
                typed = pa.array(tail).cast(column[:1].to_arrow().type)
                new = nw.new_series(column.name, typed, backend=column.implementation)
                column = nw.concat([column[: -len(tail)].to_frame(), new.to_frame()])[column.name]
            columns[place] = column
        if isinstance(self.table, nw.Series):
            return columns[0].to_native()
        return columns[0].to_frame().with_columns(columns[1:]).to_native()
