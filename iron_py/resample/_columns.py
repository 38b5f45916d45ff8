"""Taking a table apart into numbers and labels, and putting it together as the same kind."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from .._base.input import as_floats, columns_of
from .._base.types import Features, Floats, Numbers
from ._bumps import Rows

#: Past this, the squares in a distance could overflow.
_LARGEST = 1e150


class Columns:
    """A NumPy array, or a pandas, Polars or Arrow frame or column."""

    def __init__(self, table: Features, name: str) -> None:
        self.name, self.frame, self.series = name, None, None
        if issparse(table):
            raise ValueError(
                f"{name} is sparse. Pass {name}.toarray(), or resample before encoding."
            )
        if nw.dependencies.is_into_series(table):
            self.series = nw.from_native(table, series_only=True)
            self.frame = self.series.alias("column").to_frame()
        elif not isinstance(table, Mapping) and columns_of(table, name) is not None:
            self.frame = nw.from_native(table, eager_only=True)
        if self.frame is not None:
            self.names, self.rows = list[Any](self.frame.columns), len(self.frame)
            return
        array = np.asarray(table)
        if isinstance(table, list | tuple) and array.dtype.kind == "U":
            array = np.asarray(table, dtype=object)  # or numbers beside text would become text
        elif np.ma.is_masked(table):
            array = as_floats(table, name)
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} must be a data frame or an array with a row for each case.")
        self.shape, self.array = array.shape[1:], array if array.ndim == 2 else array[:, None]
        self.names, self.rows = list(range(self.array.shape[1])), len(array)

    @cached_property
    def numeric(self) -> list[Any]:
        """The names of the columns of numbers. Text, categories, flags and dates are labels."""
        return [name for name in self.names if self._is_numeric(name)]

    @cached_property
    def labels(self) -> list[Any]:
        return [name for name in self.names if name not in self.numeric]

    @cached_property
    def _columns(self) -> dict[Any, nw.Series[Any]]:
        return {} if self.frame is None else {c.name: c for c in self.frame.iter_columns()}

    def _is_numeric(self, name: Any) -> bool:
        if self.frame is not None and (dtype := self._columns[name].dtype) != nw.Object:
            return dtype.is_numeric()
        kind = pd.api.types.infer_dtype(self._values(name, slice(0, self.rows)))
        return kind in ("integer", "floating", "mixed-integer-float", "decimal")

    def _values(self, name: Any, rows: Rows | slice) -> Numbers:
        if self.frame is None:
            return self.array[rows, name]
        if (plain := self._plain(name)) is not None:
            return plain[rows]
        return self._columns[name][rows].to_numpy()

    def _plain(self, name: Any) -> Numbers | None:
        """The array behind a pandas column of NumPy's numbers, which is much quicker to index."""
        column = self._columns[name].to_native()
        is_plain = isinstance(column, pd.Series) and isinstance(column.dtype, np.dtype)
        return column.to_numpy() if is_plain and column.dtype.kind in "iuf" else None

    def numbers(self, rows: Rows) -> Floats:
        """These rows' numbers, to make new ones from."""
        numbers = np.empty((len(rows), len(self.numeric)))
        for place, name in enumerate(self.numeric):
            numbers[:, place] = as_floats(self._values(name, rows), self.name)
            if (bad := ~(np.abs(numbers[:, place]) < _LARGEST)).any():
                raise ValueError(
                    f"{self.name} has a missing, infinite or vast number in column {name!r}, at "
                    f"position {rows[bad].min()}, and new rows are made from that row's bump. "
                    "Impute first, or use a resampler that only copies rows."
                )
        return numbers

    def codes(self, rows: Rows) -> Rows:
        """These rows' labels, numbered from 0. A missing label is one more label."""
        codes = np.empty((len(self.labels), len(rows)), np.intp)
        for own, name in zip(codes, self.labels, strict=True):
            try:
                own[:] = pd.factorize(self._values(name, rows), use_na_sentinel=False)[0]
            except TypeError:
                raise ValueError(
                    f"{self.name} has neither numbers nor labels in column {name!r}. Drop it."
                ) from None
        return codes.T

    def gather(self, rows: Rows, numbers: Floats | None = None, donors: Rows | None = None) -> Any:
        """These rows. The last ones get the `numbers`, and the labels of the rows in `donors`."""
        if self.frame is None:
            return self._gather_array(rows, numbers, donors).reshape(len(rows), *self.shape)
        frame = nw.maybe_reset_index(self.frame[rows])
        if numbers is not None:
            kept = len(rows) - len(numbers)
            columns = [
                self._ending_in(values, name, rows)
                for name, values in zip(self.numeric, numbers.T, strict=True)
            ]
            for name, own in zip(self.labels, () if donors is None else donors.T, strict=True):
                columns.append(nw.maybe_reset_index(self._columns[name][np.r_[rows[:kept], own]]))
            frame = frame.with_columns(columns)
        if self.series is None:
            return frame.to_native()
        return frame.get_column("column").alias(self.series.name).to_native()

    def _ending_in(self, values: Floats, name: Any, rows: Rows) -> nw.Series[Any]:
        """These rows of a column of numbers, as floats, with `values` in the last ones."""
        column, kept = self._columns[name], len(rows) - len(values)
        narrow = column.dtype == nw.Float32
        values = values.astype(np.float32) if narrow else values
        if (plain := self._plain(name)) is not None:
            whole = np.concatenate([plain[rows[:kept]], values])
            return nw.from_native(pd.Series(whole, name=name, copy=False), series_only=True)
        column = nw.maybe_reset_index(column[rows])
        column = column if narrow else column.cast(nw.Float64)
        return column.scatter(np.arange(kept, len(rows)), values) if len(values) else column

    def _gather_array(self, rows: Rows, numbers: Floats | None, donors: Rows | None) -> Numbers:
        array = self.array[rows]
        if numbers is not None:
            array = array.astype(float) if array.dtype.kind in "iu" else array
            new = array[len(rows) - len(numbers) :]
            new[:, self.numeric] = numbers
            if self.labels:
                new[:, self.labels] = self.array[donors, self.labels]
        return array
