"""A table seen as columns of numbers and of labels, whichever library it comes from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.input import as_floats
from .._base.types import Floats, Numbers
from ._bumps import Rows

#: Past this, the squares in a distance could overflow.
_LARGEST = 1e150
#: From here on, float64 skips some integers.
_INEXACT = 2**53
#: What pandas' `infer_dtype` calls the kinds of column that hold numbers.
_KINDS_OF_NUMBER = ("integer", "floating", "mixed-integer-float", "decimal")


class Span(NamedTuple):
    """The least and the greatest number in a column, and whether any lies between the two."""

    low: float
    high: float
    has_between: bool

    @property
    def has_two_values(self) -> bool:
        return self.low < self.high and not self.has_between


class SourceTable(ABC):
    """The table that is being resampled. Its columns are known by their positions.

    Each column is `numeric`, holds `labels`, or is `carried`. There is a subclass for each kind of
    table in _tables.py.
    """

    def __init__(self, argument: str, *, names: list[Any], size: int, cells_per_row: int) -> None:
        #: The name of the argument that the table came in, for messages.
        self.argument = argument
        self.names = names
        #: The number of rows.
        self.size = size
        #: For a sparse matrix, this counts only the cells that it stores.
        self.cells_per_row = cells_per_row
        #: The columns that a new row copies from its seed, and that distances leave out.
        self.carried: Sequence[int] = ()

    @abstractmethod
    def _kind(self, column: int) -> str:
        """What the column holds, in the words of pandas' `infer_dtype`."""

    @abstractmethod
    def _values(self, column: int, rows: Rows) -> Any:
        """The column's values in these rows, as an array of NumPy or of pandas."""

    @abstractmethod
    def copied(self, rows: Rows) -> Any:
        """These rows, as the kind of table that came in."""

    @abstractmethod
    def _assembled(
        self, rows: Rows, *, own_rows: dict[int, Rows], tails: dict[int, Numbers], widen: bool
    ) -> Any:
        """These rows with some cells changed, as the kind of table that came in.

        A column in `own_rows` is taken from those rows instead. A column in `tails` has its last
        values overwritten with those, and with `widen` it becomes floats first.
        """

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers."""
        free = [column for column in range(len(self.names)) if column not in self.carried]
        return [column for column in free if self._kind(column) in _KINDS_OF_NUMBER]

    @cached_property
    def labels(self) -> list[int]:
        """The columns of text, categories, flags and dates."""
        others = {*self.numeric, *self.carried}
        return [column for column in range(len(self.names)) if column not in others]

    @cached_property
    def _spans(self) -> dict[int, Span]:
        spans = {}
        for column in self.numeric:
            values = self._floats(column, np.arange(self.size))
            # Unlike min and max, these two pass over missing values.
            low = np.fmin.reduce(values, initial=np.inf)
            high = np.fmax.reduce(values, initial=-np.inf)
            is_between = (low < values) & (values < high)
            spans[column] = Span(float(low), float(high), has_between=bool(is_between.any()))
        return spans

    def _floats(self, column: int, rows: Rows) -> Floats:
        return as_floats(self._values(column, rows), self.argument)

    def count_flags_as_labels(self) -> None:
        """From now on, treat each column of exactly two numbers as a column of booleans."""
        flags = [column for column in self.numeric if self._spans[column].has_two_values]
        self.labels = sorted([*self.labels, *flags])
        self.numeric = [column for column in self.numeric if column not in flags]

    def can_vary(self) -> NDArray[np.bool_]:
        """For each column of numbers, whether a new row may differ from its seed there."""
        return np.array([self._can_vary(column) for column in self.numeric], dtype=bool)

    def _can_vary(self, column: int) -> bool:
        span = self._spans[column]
        magnitude = max(-span.low, span.high)
        if magnitude >= _INEXACT and self._kind(column) == "integer":
            return False
        # Whatever a column of two values means, a copy is possible, and a third value may not be.
        return span.has_between

    def numbers(self, rows: Rows) -> Floats:
        """These rows' numbers, with a column for each of `numeric`. All must be usable."""
        numbers = np.empty((len(rows), len(self.numeric)))
        for place, column in enumerate(self.numeric):
            values = self._floats(column, rows)
            is_usable = np.abs(values) < _LARGEST
            if not is_usable.all():
                raise ValueError(
                    f"{self.argument} has a missing, infinite or vast number in column "
                    f"{self.names[column]!r}, at position {rows[~is_usable].min()}, which cannot "
                    "be compared or varied. Impute first, or name the column in a resampler's "
                    "carry."
                )
            numbers[:, place] = values
        return numbers

    def codes(self, rows: Rows) -> Rows:
        """These rows' labels as numbers from 0, with a column for each of `labels`.

        A missing label is one more label.
        """
        # Distances go through the codes column by column, so each column is kept in one piece.
        codes = np.empty((len(rows), len(self.labels)), np.intp, order="F")
        for place, column in enumerate(self.labels):
            try:
                own_codes, _ = pd.factorize(self._values(column, rows), use_na_sentinel=False)
            except TypeError, NotImplementedError:
                raise ValueError(
                    f"{self.argument} has neither numbers nor labels in column "
                    f"{self.names[column]!r}. Drop it."
                ) from None
            codes[:, place] = own_codes
        return codes

    def with_new_rows(self, rows: Rows, numbers: Floats) -> Any:
        """These rows, of which the last get the `numbers`, as far as their columns allow."""
        tails = {}
        for place, column in enumerate(self.numeric):
            if self._can_vary(column):
                tails[column] = self._nearest_possible(column, numbers[:, place])
        return self._assembled(rows, own_rows={}, tails=tails, widen=False)

    def with_new_rows_as_ubl(self, rows: Rows, numbers: Floats, donors: Rows) -> Any:
        """These rows, of which the last get the `numbers` as they are, and the `donors`' labels."""
        unchanged = rows[: len(rows) - len(numbers)]
        own_rows = {}
        for place, column in enumerate(self.labels):
            own_rows[column] = np.concatenate([unchanged, donors[:, place]])
        tails = {column: numbers[:, place] for place, column in enumerate(self.numeric)}
        return self._assembled(rows, own_rows=own_rows, tails=tails, widen=True)

    def _nearest_possible(self, column: int, numbers: Floats) -> Numbers:
        """The values of the column's type and range that are nearest to `numbers`."""
        span = self._spans[column]
        numbers = numbers.clip(span.low, span.high)
        kind = self._kind(column)
        if kind == "integer":
            return np.rint(numbers).astype(np.int64)
        if kind == "decimal":
            return self._nearest_decimals(column, numbers)
        return numbers

    def _nearest_decimals(self, column: int, numbers: Floats) -> Numbers:
        """`numbers` as decimals, with as many digits as the column's longest has."""
        values = self._values(column, np.arange(self.size))
        is_finite = np.isfinite(as_floats(values, self.argument))
        decimals = np.asarray(values)[is_finite]
        least_exponent = min(value.as_tuple().exponent for value in decimals)
        digits = max(0, -least_exponent)
        rounded = np.array([Decimal(f"{number:.{digits}f}") for number in numbers])
        # The column's range as floats may be a little wider than its exact one.
        return rounded.clip(min(decimals), max(decimals))
