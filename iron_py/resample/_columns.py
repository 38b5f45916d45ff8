"""Taking a table apart into numbers and labels, and putting it together as the same kind."""

from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._base.input import as_floats, decoded
from .._base.types import Features, Floats, Numbers
from ._bumps import Rows

#: Past this, the squares in a distance could overflow.
_LARGEST = 1e150


class Columns:
    """A table's columns by position. Each kind of table supplies the first four methods."""

    #: The argument's name, and the columns' names, for messages.
    name: str
    names: list[Any]
    rows: int

    def _is_numeric(self, column: int) -> bool:
        raise NotImplementedError

    def _values(self, column: int, rows: Rows) -> Any:
        raise NotImplementedError

    def copied(self, rows: Rows) -> Any:
        """These rows, as the kind of table that came in."""
        raise NotImplementedError

    def _made(self, sources: list[Rows], tails: dict[int, Floats]) -> Any:
        """Take each column's rows from `sources`, and overwrite the last ones with its `tails`."""
        raise NotImplementedError

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers. Text, categories, flags and dates are labels."""
        return [column for column in range(len(self.names)) if self._is_numeric(column)]

    @cached_property
    def labels(self) -> list[int]:
        return sorted(set(range(len(self.names))) - set(self.numeric))

    def numbers(self, rows: Rows) -> Floats:
        """These rows' numbers, to make new ones from."""
        numbers = np.empty((len(rows), len(self.numeric)))
        for own, column in zip(numbers.T, self.numeric, strict=True):
            own[:] = as_floats(self._values(column, rows), self.name)
            if (bad := ~(np.abs(own) < _LARGEST)).any():
                raise ValueError(
                    f"{self.name} has a missing, infinite or vast number in column "
                    f"{self.names[column]!r}, at position {rows[bad].min()}, and new rows are made "
                    "from that row's bump. Impute first, or use a resampler that only copies rows."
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

    def made(self, rows: Rows, numbers: Floats, donors: Rows | None = None) -> Any:
        """These rows. The last ones get the `numbers`, and the labels of the rows in `donors`."""
        sources, kept = [rows] * len(self.names), rows[: len(rows) - len(numbers)]
        for column, own in zip(self.labels, () if donors is None else donors.T, strict=True):
            sources[column] = np.concatenate([kept, own])
        return self._made(sources, dict(zip(self.numeric, numbers.T, strict=True)))


def take_apart(table: Features, name: str) -> Columns:
    if issparse(table):
        raise ValueError(f"{name} is sparse. Pass {name}.toarray(), or resample before encoding.")
    if isinstance(table, pd.DataFrame | pd.Series):
        return _Pandas(table, name)
    if nw.dependencies.is_into_dataframe(table) or nw.dependencies.is_into_series(table):
        return _Frame(table, name)
    return _Array(table, name)


def _holds_numbers(values: Any) -> bool:
    kind = pd.api.types.infer_dtype(values)
    return kind in ("integer", "floating", "mixed-integer-float", "decimal")


class _Array(Columns):
    def __init__(self, table: Features, name: str) -> None:
        array = np.asarray(table)
        if isinstance(table, list | tuple) and array.dtype.kind == "U":
            array = np.asarray(table, dtype=object)  # NumPy had turned the numbers into text too.
        elif np.ma.is_masked(table):
            array = as_floats(table, name)
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} must be a data frame or an array with a row for each case.")
        self.shape, self.array = array.shape[1:], array if array.ndim == 2 else array[:, None]
        self.name, self.names, self.rows = name, list(range(self.array.shape[1])), len(array)

    def _is_numeric(self, column: int) -> bool:
        return _holds_numbers(self.array[:, column])

    def _values(self, column: int, rows: Rows) -> Numbers:
        return self.array[rows, column]

    def copied(self, rows: Rows) -> Numbers:
        return self.array.take(rows, axis=0).reshape(len(rows), *self.shape)

    def _made(self, sources: list[Rows], tails: dict[int, Floats]) -> Numbers:
        array = self.array.take(sources[0], axis=0)
        array = array.astype(float) if array.dtype.kind in "iu" else array
        for column in self.labels:
            array[:, column] = self.array[sources[column], column]
        for column, tail in tails.items():
            array[len(array) - len(tail) :, column] = tail
        return array.reshape(len(array), *self.shape)


class _Pandas(Columns):
    """A pandas frame or column. It is handled apart because `_Frame` is much slower on it."""

    def __init__(self, table: Any, name: str) -> None:
        items = [(table.name, table)] if table.ndim == 1 else list(table.items())
        self.name, self.names, self.rows = name, [own for own, _ in items], len(table)
        self.table = table
        self.columns = [
            c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for _, c in items
        ]

    def _is_numeric(self, column: int) -> bool:
        return _holds_numbers(self.columns[column]) or self.columns[column].dtype.kind == "f"

    def _values(self, column: int, rows: Rows) -> Any:
        return self.columns[column].take(rows)

    def copied(self, rows: Rows) -> Any:
        table = self.table.take(rows)
        table.index = pd.RangeIndex(len(rows))
        return table

    def _made(self, sources: list[Rows], tails: dict[int, Floats]) -> Any:
        columns = {}
        for column, rows in enumerate(sources):
            dtype = self.columns[column].dtype
            values = self._values(column, rows)
            if (tail := tails.get(column)) is not None:
                values = values.astype(dtype := _float_type(dtype))
                values[len(rows) - len(tail) :] = tail.astype(getattr(dtype, "numpy_dtype", dtype))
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

    def _is_numeric(self, column: int) -> bool:
        return self.columns[column].dtype.is_numeric()

    def _values(self, column: int, rows: Rows) -> Numbers:
        values = decoded(self.columns[column][rows].to_native())
        return nw.from_native(values, series_only=True).to_numpy()

    def copied(self, rows: Rows) -> Any:
        return self.table[rows].to_native()

    def _made(self, sources: list[Rows], tails: dict[int, Floats]) -> Any:
        columns = [column[rows] for column, rows in zip(self.columns, sources, strict=True)]
        for place, tail in tails.items():
            column, narrow = columns[place], columns[place].dtype == nw.Float32
            column = column if narrow else column.cast(nw.Float64)
            last = np.arange(len(column) - len(tail), len(column))
            tail = tail.astype(np.float32) if narrow else tail
            columns[place] = column.scatter(last, tail) if len(tail) else column
        if isinstance(self.table, nw.Series):
            return columns[0].to_native()
        return columns[0].to_frame().with_columns(columns[1:]).to_native()
