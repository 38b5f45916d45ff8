"""Reading and building each kind of table: an array, a pandas frame, or any other frame."""

from functools import cached_property
from typing import Any, cast

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from narwhals.stable.v2.dependencies import is_into_dataframe, is_into_series
from pandas.api.types import infer_dtype, pandas_dtype
from scipy.sparse import issparse

from .._base.input import as_floats, decoded
from .._base.types import Features, Numbers
from ._bumps import Rows
from ._carry import Carry, carried_positions
from ._columns import SourceTable


def take_apart(table: Features, argument: str, carry: Carry = None) -> SourceTable:
    """The columns of a table, or of a single column, that was passed as `argument`."""
    source: SourceTable
    if isinstance(table, pd.DataFrame | pd.Series):
        source = _PandasTable(table, argument)
    elif isinstance(table, np.ndarray):
        source = _ArrayTable(table, argument)
    elif is_into_dataframe(table) or is_into_series(table):
        source = _NarwhalsTable(table, argument)
    else:
        source = _ArrayTable(table, argument)
    source.carried = carried_positions(carry, source.names)
    return source


class _ArrayTable(SourceTable):
    """A NumPy array, a sparse matrix, or anything that NumPy makes an array of."""

    def __init__(self, table: Features, argument: str) -> None:
        array = _as_array(table, argument)
        #: The shape of one row as it came in, which is () for a vector.
        self.row_shape = array.shape[1:]
        self.array = array[:, None] if array.ndim == 1 else array
        size = array.shape[0]
        super().__init__(
            argument,
            names=list(range(self.array.shape[1])),
            size=size,
            cells_per_row=array.size // max(size, 1),
        )

    def _kind(self, column: int) -> str:
        if issparse(self.array) or self.array.ndim > 2:
            raise ValueError(
                f"{self.argument} is sparse or has over two dimensions. Pass a dense table, or "
                "use a resampler that only copies rows, such as RandOverRegress."
            )
        return infer_dtype(self.array[:, column])

    def _values(self, column: int, rows: Rows) -> Numbers:
        return self.array[:, column][rows]

    def copied(self, rows: Rows) -> Any:
        if issparse(self.array):
            return self.array[rows]
        return self.array.take(rows, axis=0).reshape(len(rows), *self.row_shape)

    def _assembled(
        self, rows: Rows, *, own_rows: dict[int, Rows], tails: dict[int, Numbers], widen: bool
    ) -> Numbers:
        array = self.array.take(rows, axis=0)
        if widen and array.dtype.kind in "iu":
            array = array.astype(float)
        for column, sources in own_rows.items():
            array[:, column] = self._values(column, sources)
        for column, tail in tails.items():
            array[len(rows) - len(tail) :, column] = tail
        return array.reshape(len(rows), *self.row_shape)


def _as_array(table: Features, argument: str) -> Any:
    """A dense or sparse array whose rows can be taken by position."""
    array = cast(Any, table).tocsr() if issparse(table) else np.asarray(table)
    if isinstance(table, list | tuple) and array.dtype.kind == "U":
        # Some cell is text, and so NumPy has turned the numbers into text too.
        array = np.asarray(table, dtype=object)
    elif np.ma.is_masked(table):
        array = as_floats(table, argument)
    if array.ndim == 0:
        raise ValueError(f"{argument} must be a data frame or an array with a row for each case.")
    return array


class _PandasTable(SourceTable):
    """A pandas frame or column.

    Going through narwhals instead makes `GaussNoiseRegress` take 1.5 times as long on 200,000 rows,
    and 4 times as long on 2,000.
    """

    def __init__(self, table: Any, argument: str) -> None:
        self.table = table
        self.is_one_column = isinstance(table, pd.Series)
        names = [table.name] if self.is_one_column else table.columns.tolist()
        super().__init__(argument, names=names, size=len(table), cells_per_row=len(names))

    @cached_property
    def arrays(self) -> list[Any]:
        """Each column's values: a NumPy array, unless the column has a type of pandas' own."""
        if self.is_one_column:
            return [_unwrapped(self.table)]
        return [_unwrapped(series) for _, series in self.table.items()]

    def _kind(self, column: int) -> str:
        values = self.arrays[column]
        if values.dtype.kind == "f":
            return "floating"
        return infer_dtype(values)

    def _values(self, column: int, rows: Rows) -> Any:
        return self.arrays[column].take(rows)

    def copied(self, rows: Rows) -> Any:
        table = self.table.take(rows)
        table.index = pd.RangeIndex(len(rows))
        return table

    def _assembled(
        self, rows: Rows, *, own_rows: dict[int, Rows], tails: dict[int, Numbers], widen: bool
    ) -> Any:
        # The new columns are keyed by position, because two columns may have the same name.
        by_position = {}
        for column, name in enumerate(self.names):
            dtype = self.arrays[column].dtype
            values = self._values(column, own_rows.get(column, rows))
            if column in tails:
                if widen:
                    dtype = _float_type(dtype)
                values = _pandas_with_tail(values, tails[column], dtype)
            by_position[column] = pd.Series(values, dtype=dtype, name=name, copy=False)
        if self.is_one_column:
            return by_position[0]
        frame = pd.DataFrame(by_position, copy=False)
        frame.columns = self.table.columns
        return frame


def _unwrapped(series: Any) -> Any:
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    return series.array


def _float_type(dtype: Any) -> Any:
    """Floats stay as they are, and other numbers become float64 with the same missing value."""
    if isinstance(dtype, pd.SparseDtype):
        return np.dtype(float)
    if dtype.kind == "f":
        return dtype
    if isinstance(dtype, np.dtype):
        return np.dtype(float)
    if isinstance(dtype, pd.ArrowDtype):
        return pandas_dtype("double[pyarrow]")
    return pandas_dtype("Float64")


def _pandas_with_tail(values: Any, tail: Numbers, dtype: Any) -> Any:
    """A copy of `values` in the type `dtype`, whose last values are `tail`."""
    if isinstance(dtype, pd.SparseDtype):
        # A sparse column cannot be written to.
        dtype = dtype.subtype
    values = values.astype(dtype)
    numpy_type = getattr(dtype, "numpy_dtype", dtype)
    values[len(values) - len(tail) :] = tail.astype(numpy_type)
    return values


class _NarwhalsTable(SourceTable):
    """A Polars or Arrow frame or column."""

    def __init__(self, table: Features, argument: str) -> None:
        self.table = nw.from_native(table, eager_only=True, allow_series=True)
        self.is_one_column = isinstance(self.table, nw.Series)
        self.series = [self.table] if self.is_one_column else list(self.table.iter_columns())
        names = [series.name for series in self.series]
        super().__init__(argument, names=names, size=len(self.table), cells_per_row=len(names))

    def _kind(self, column: int) -> str:
        dtype = self.series[column].dtype
        if dtype.is_integer():
            return "integer"
        if dtype.is_decimal():
            return "decimal"
        if dtype.is_numeric():
            return "floating"
        return "categorical"

    def _values(self, column: int, rows: Rows) -> Numbers:
        values = decoded(self.series[column][rows].to_native())
        return nw.from_native(values, series_only=True).to_numpy()

    def copied(self, rows: Rows) -> Any:
        return self.table[rows].to_native()

    def _assembled(
        self, rows: Rows, *, own_rows: dict[int, Rows], tails: dict[int, Numbers], widen: bool
    ) -> Any:
        assembled = []
        for column, source in enumerate(self.series):
            series = source[own_rows.get(column, rows)]
            if column in tails:
                if widen and series.dtype != nw.Float32:
                    series = series.cast(nw.Float64)
                series = _narwhals_with_tail(series, tails[column])
            assembled.append(series)
        first, *others = assembled
        if self.is_one_column:
            return first.to_native()
        return first.to_frame().with_columns(others).to_native()


def _narwhals_with_tail(series: nw.Series[Any], tail: Numbers) -> nw.Series[Any]:
    """The column with `tail`, in the column's own type, in place of its last values."""
    if len(tail) == 0:
        return series
    arrow_type = series[:1].to_arrow().type
    typed_tail = pa.array(tail).cast(arrow_type)
    new = nw.new_series(series.name, typed_tail, backend=series.implementation)
    old = series[: -len(tail)]
    # Narwhals joins frames end to end, but not columns.
    joined = nw.concat([old.to_frame(), new.to_frame()])
    return joined[series.name]
