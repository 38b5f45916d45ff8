"""The one place where lists, arrays and data frames become checked NumPy numbers.

`as_numbers` does the converting. The other `as_` functions add a demand on shape or type, and the
`finite_` functions also refuse missing and infinite values. Each takes the `name` by which error
messages call the input.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .arrays import is_narrow, is_tensor, on_host
from .types import Floats, Numbers

#: Past this, the difference of two values or a fence could overflow.
LARGEST = 1e300
#: NumPy's codes for its kinds of text.
_TEXT_KINDS = "UST"


def as_numbers(values: Any, name: str) -> Numbers:
    """Return `values` as a NumPy array of any shape, with NaN for missing values.

    Numbers keep their type, so that a long column is not copied. The result may share its memory
    with `values`, and must not be written to.
    """
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values
    columns = columns_of(values, name)
    if columns:
        return _side_by_side(columns, name)
    if _is_pandas_categorical(values):
        # NumPy would read the categories' labels as if they were measurements.
        raise _not_numeric(name, "categories")
    if _has_masked_or_tensor_items(values):
        # NumPy would drop the items' masks, and fail on their gradients.
        values = [as_numbers(item, name) for item in values]

    array = _as_array(values, name)
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        return _with_nan_for_masked(array, name)
    return _numeric(np.asarray(array), name)


def as_floats(values: object, name: str) -> Floats:
    """As `as_numbers`, but always float64."""
    return as_numbers(values, name).astype(np.float64, copy=False)


def as_column(values: object, name: str) -> Numbers:
    """Return a vector, a single column or a scalar in one dimension. Numbers keep their type."""
    array = as_numbers(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 0 or array.shape[1:] == (1,):
        return array.reshape(-1)
    raise ValueError(f"{name} must be one column, but has shape {array.shape}. Select one.")


def as_vector(values: object, name: str) -> Floats:
    """As `as_column`, but always float64."""
    return as_column(values, name).astype(np.float64, copy=False)


def finite_target(values: object, name: str) -> Numbers:
    """Return a vector of floats that has no missing or infinite values.

    Narrow floats keep their type, because relevance allows for their rounding.
    """
    vector = as_column(values, name)
    if not np.isfinite(vector).all():
        refuse_missing(vector, name)
        refuse_infinite(vector, name)
    if is_narrow(vector):
        return vector
    return vector.astype(np.float64, copy=False)


def finite_vector(values: object, name: str) -> Floats:
    """As `finite_target`, but always float64."""
    return finite_target(values, name).astype(np.float64, copy=False)


def sorted_sample(values: object, name: str) -> Floats:
    """Return a sorted copy of a target to fit on, without its missing values."""
    sample = np.sort(as_vector(values, name))
    # NumPy sorts NaN to the end.
    first_missing = sample.searchsorted(np.nan)
    sample = sample[:first_missing]
    if len(sample) == 0:
        raise ValueError(f"{name} is empty or all missing. Pass at least one number.")
    if sample[0] < -LARGEST or sample[-1] > LARGEST:
        raise ValueError(
            f"{name} has infinite values or values beyond 1e300. Drop those rows, or rescale it."
        )
    return sample


def columns_of(table: Any, name: str) -> Mapping[Any, Any] | None:
    """Return the columns of a data frame or mapping by name, or None for anything else."""
    # The type is asked, because a pandas data frame may have a column that is named "dtype".
    is_array = hasattr(type(table), "dtype")
    if is_array or isinstance(table, list | tuple | float | int):
        return None
    if isinstance(table, Mapping):
        return table
    if not nw.dependencies.is_into_dataframe(table):
        return None
    try:
        frame = nw.from_native(table, eager_only=True)
    except nw.exceptions.DuplicateError:
        raise ValueError(f"{name} has two columns of the same name. Rename one.") from None
    return {column.name: column.to_native() for column in frame.iter_columns()}


def decoded(column: Any) -> Any:
    """A categorical Arrow column as a plain one. Anything else is returned as it is.

    Arrow's `to_numpy` would fill the missing values of a categorical column with real ones.
    """
    is_arrow_column = hasattr(type(column), "chunks")
    if not is_arrow_column:
        return column
    arrow_type: Any = getattr(column, "type", None)
    is_categorical = hasattr(arrow_type, "index_type")
    if not is_categorical:
        return column
    return column.cast(arrow_type.value_type)


def same_length(values: Numbers, name: str, rows: int) -> Numbers:
    """Return `values` if they have as many rows as the target."""
    if len(values) != rows:
        raise ValueError(
            f"{name} has {len(values)} rows but the target has {rows}. Pass one row for each "
            "case, in the same order."
        )
    return values


def refuse_missing(values: Numbers, name: str, mend: str = "Drop or fill those rows.") -> None:
    # The maximum is NaN if any value is, and unlike `np.isnan(values)` it needs no memory.
    if math.isnan(values.max(initial=0)):
        _refuse_rows(np.isnan(values), name, kind="missing (NaN)", mend=mend)


def refuse_infinite(values: Numbers, name: str) -> None:
    least = values.min(initial=0)
    most = values.max(initial=0)
    if not (math.isfinite(least) and math.isfinite(most)):
        _refuse_rows(np.isinf(values), name, kind="infinite", mend="Drop those rows.")


def _refuse_rows(is_bad: NDArray[np.bool_], name: str, kind: str, mend: str) -> None:
    if is_bad.any():
        raise ValueError(
            f"{name} has {kind} values: {is_bad.sum():,} of {len(is_bad):,}, the first at position "
            f"{is_bad.argmax()}. {mend}"
        )


def _side_by_side(columns: Mapping[Any, Any], name: str) -> Numbers:
    """A table's columns as one array, with a row for each case."""
    parts = [as_numbers(column, name) for column in columns.values()]
    if len(parts) == 1:
        return parts[0][..., np.newaxis]
    return _as_array(parts, name).T


def _is_pandas_categorical(values: object) -> bool:
    # pandas is optional, so here and in `_as_float` its types are known by their names.
    dtype = getattr(values, "dtype", None)
    return type(dtype).__name__ == "CategoricalDtype"


def _has_masked_or_tensor_items(values: object) -> bool:
    if not isinstance(values, list | tuple):
        return False
    item_types = set(map(type, values))
    return any(hasattr(kind, "mask") or hasattr(kind, "grad") for kind in item_types)


def _as_array(values: Any, name: str) -> NDArray[Any]:
    """`values` in NumPy, whatever they hold. A masked array keeps its mask."""
    if is_tensor(values):
        return on_host(values)
    values = decoded(values)
    try:
        return np.asanyarray(_own_array(values))
    except ValueError:
        raise ValueError(f"{name} has parts of different lengths. Give each the same.") from None


def _own_array(values: Any) -> Any:
    """Let a column of another library make its own NumPy array. Anything else is left alone.

    This exists only for speed. NumPy would first ask a pandas Series for attributes that it lacks,
    which makes `sera` on short Series up to a fifth slower.
    """
    if hasattr(values, "__array__") and not isinstance(values, np.ndarray):
        return values.__array__()
    return values


def _with_nan_for_masked(array: np.ma.MaskedArray[Any, Any], name: str) -> Numbers:
    dtype = array.dtype if is_narrow(array) else np.float64
    result = np.full(array.shape, np.nan, dtype)
    is_present = ~np.ma.getmaskarray(array)
    result[is_present] = as_numbers(array.data[is_present], name)
    return result


def _numeric(array: NDArray[Any], name: str) -> Numbers:
    """Return an array of numbers as it is, convert one of Python objects, and refuse any other."""
    kind = array.dtype.kind
    if kind == "f" or np.can_cast(array.dtype, np.float64):
        return array
    if kind == "O":
        floats = [_as_float(value, name) for value in array.flat]
        return np.array(floats).reshape(array.shape)
    if kind in _TEXT_KINDS:
        raise _not_numeric(name, "text")
    raise _not_numeric(name, f"{array.dtype} values")


def _as_float(value: object, name: str) -> float:
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    if value is None or type(value).__name__ == "NAType":
        return math.nan
    if isinstance(value, str):
        raise _not_numeric(name, "text")
    raise _not_numeric(name, f"a {type(value).__name__}")


def _not_numeric(name: str, found: str) -> ValueError:
    return ValueError(
        f"{name} must be numeric, but holds {found}. Pass numbers in a list, an array or a "
        "column that is in memory; convert text and categories first."
    )
