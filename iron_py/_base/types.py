"""The types of arguments and results. They serve type checkers, and do nothing at run time."""

from collections.abc import Callable, Mapping, Sequence
from typing import (
    Any,
    Literal,
    Protocol,
    SupportsFloat,
    cast,
    overload,
)

import numpy as np
from numpy.typing import NDArray


class SupportsArray(Protocol):
    """An array, a tensor, or a pandas, Polars or Arrow column or data frame."""

    def __array__(self) -> Any: ...


class Tensor(Protocol):
    """An array of PyTorch, JAX or another library that follows the array API standard."""

    @property
    def __dlpack__(self) -> Callable[..., Any]: ...


class Frame(Protocol):
    """A pandas, Polars or Arrow data frame."""

    @property
    def columns(self) -> Any: ...


# The next three protocols tell a column from a data frame, each by a method that only columns have.
# A plain attribute would not do, as type checkers let a pandas data frame have any attribute.
class _Sortable(Protocol):
    @property
    def argsort(self) -> Callable[..., Any]: ...


class _PolarsColumn(Protocol):
    @property
    def arg_sort(self) -> Callable[..., Any]: ...


class _ArrowColumn(Protocol):
    @property
    def is_null(self) -> Callable[..., Any]: ...


type Floats = NDArray[np.float64]
#: NumPy's numbers of any type.
type Numbers = NDArray[Any]
#: An array of any library, inside a formula that works on all of them.
type Array = Any

type _Number = SupportsFloat | None
#: Numbers: a scalar, a list, an array, a tensor, a column or a data frame.
type Data = float | Sequence[_Number] | Sequence[Sequence[_Number]] | SupportsArray | Tensor
#: One model's predictions.
type OneModel = float | Sequence[_Number] | _Sortable | _PolarsColumn | _ArrowColumn
#: Columns by name.
type Table = Mapping[Any, Data] | Frame
#: A label for each case: numbers, text, dates or categories.
type Labels = Sequence[Any] | SupportsArray
type Predictions = OneModel | Table | Data
#: Whatever the learner at hand takes as X, which may be sparse, or hold text.
type Features = Any
#: One model's score, or several models' scores by name.
type Scores = float | dict[Any, float]
type NanPolicy = Literal["raise", "omit"]


class _Score[**Options, Result](Protocol):
    """A score as it is written: whatever it is given, it may return one result or a dict."""

    def __call__(
        self, trues: Data, preds: Predictions, *args: Options.args, **kwargs: Options.kwargs
    ) -> Result | dict[Any, Result]: ...


class _ScoreByModel[**Options, Result](Protocol):
    """A score as callers see it: the type of `preds` decides the type of the result."""

    @overload
    def __call__(
        self, trues: Data, preds: OneModel, *args: Options.args, **kwargs: Options.kwargs
    ) -> Result: ...
    @overload
    def __call__(
        self, trues: Data, preds: Table, *args: Options.args, **kwargs: Options.kwargs
    ) -> dict[Any, Result]: ...
    @overload
    def __call__(
        self, trues: Data, preds: Predictions, *args: Options.args, **kwargs: Options.kwargs
    ) -> Result | dict[Any, Result]: ...


def by_model[**Options, Result](score: _Score[Options, Result]) -> _ScoreByModel[Options, Result]:
    """Tell type checkers that several models give a dict of results. It changes nothing."""
    return cast(_ScoreByModel[Options, Result], score)
