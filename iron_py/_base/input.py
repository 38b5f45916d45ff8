"""The one place where lists, arrays and data frames become checked NumPy numbers."""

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


def as_floats(values: object, name: str) -> Floats:
    """Return `values` as float64 of any shape, with NaN for missing. May share their memory."""
    return as_numbers(values, name).astype(np.float64, copy=False)


def as_numbers(values: Any, name: str) -> Numbers:
    """As `as_floats`, but numbers keep their type, so that a long column is not copied."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values
    if columns := columns_of(values, name):
        parts = [as_numbers(column, name) for column in columns.values()]
        return parts[0][..., None] if len(parts) == 1 else _array(parts, name).T
    # NumPy would read a pandas factor's labels as if they were measurements.
    if type(getattr(values, "dtype", None)).__name__ == "CategoricalDtype":
        raise _not_numeric(name, "categories")
    # It would also drop the masks of a list's items, and fail on their gradients.
    if isinstance(values, list | tuple) and any(
        hasattr(kind, "mask") or hasattr(kind, "grad") for kind in set(map(type, values))
    ):
        values = [as_numbers(item, name) for item in values]
    array = _array(values, name)
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        present = ~np.ma.getmaskarray(array)
        result = np.full(array.shape, np.nan, array.dtype if is_narrow(array) else np.float64)
        result[present] = as_numbers(array.data[present], name)
        return result
    array = np.asarray(array)
    if array.dtype.kind == "f" or np.can_cast(array.dtype, np.float64):
        return array
    if array.dtype.kind != "O":
        raise _not_numeric(name, "text" if array.dtype.kind in "UST" else f"{array.dtype} values")
    return np.array([_as_float(value, name) for value in array.flat]).reshape(array.shape)


def _array(values: Any, name: str) -> NDArray[Any]:
    if is_tensor(values):
        return on_host(values)
    values = decoded(values)
    try:
        # NumPy would first ask a Series for attributes that it lacks, which is slow in pandas.
        foreign = hasattr(values, "__array__") and not isinstance(values, np.ndarray)
        return np.asanyarray(values.__array__() if foreign else values)
    except ValueError:
        raise ValueError(f"{name} has parts of different lengths. Give each the same.") from None


def decoded(column: Any) -> Any:
    """An Arrow column without its dictionary, whose gaps Arrow's `to_numpy` fills with values."""
    arrow_type: Any = getattr(column, "type", None) if hasattr(type(column), "chunks") else None
    return column.cast(arrow_type.value_type) if hasattr(arrow_type, "index_type") else column


def _as_float(value: object, name: str) -> float:
    if isinstance(value, Real | Decimal | np.bool_):
        return float(value)
    if value is None or type(value).__name__ == "NAType":
        return math.nan
    raise _not_numeric(name, "text" if isinstance(value, str) else f"a {type(value).__name__}")


def _not_numeric(name: str, found: str) -> ValueError:
    return ValueError(
        f"{name} must be numeric, but holds {found}. Pass numbers in a list, an array or a "
        "column that is in memory; convert text and categories first."
    )


def columns_of(table: Any, name: str) -> Mapping[Any, Any] | None:
    """Return the columns of a data frame or mapping by name, or None for anything else."""
    if hasattr(type(table), "dtype") or isinstance(table, list | tuple | float | int):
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


def as_vector(values: object, name: str) -> Floats:
    """Return a vector, a single column or a scalar as one-dimensional float64."""
    return as_column(values, name).astype(np.float64, copy=False)


def as_column(values: object, name: str) -> Numbers:
    """As `as_vector`, but numbers keep their type."""
    array = as_numbers(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 0 or array.shape[1:] == (1,):
        return array.reshape(-1)
    raise ValueError(f"{name} must be one column, but has shape {array.shape}. Select one.")


def sorted_sample(values: object, name: str) -> Floats:
    """Return a sorted copy of a target to fit on, without its missing values."""
    sample = np.sort(as_vector(values, name))
    sample = sample[: sample.searchsorted(np.nan)]
    if not len(sample):
        raise ValueError(f"{name} is empty or all missing. Pass at least one number.")
    if max(-sample[0], sample[-1]) > LARGEST:
        raise ValueError(
            f"{name} has infinite values or values beyond 1e300. Drop those rows, or rescale it."
        )
    return sample


def refuse_missing(values: Numbers, name: str, mend: str = "Drop or fill those rows.") -> None:
    if math.isnan(values.max(initial=0)):  # Unlike isnan(values), this needs no memory.
        _refuse(np.isnan(values), name, "missing (NaN)", mend)


def refuse_infinite(values: Numbers, name: str) -> None:
    if not (math.isfinite(values.min(initial=0)) and math.isfinite(values.max(initial=0))):
        _refuse(np.isinf(values), name, "infinite", "Drop those rows.")


def _refuse(bad: NDArray[np.bool_], name: str, kind: str, mend: str) -> None:
    if bad.any():
        raise ValueError(
            f"{name} has {kind} values: {bad.sum():,} of {len(bad):,}, the first at position "
            f"{bad.argmax()}. {mend}"
        )


def finite_vector(values: object, name: str) -> Floats:
    return finite_target(values, name).astype(np.float64, copy=False)


def finite_target(values: object, name: str) -> Numbers:
    """As `finite_vector`, but narrow floats stay so, as relevance allows for their rounding."""
    vector = as_column(values, name)
    if not np.isfinite(vector).all():
        refuse_missing(vector, name)
        refuse_infinite(vector, name)
    return vector if is_narrow(vector) else vector.astype(np.float64, copy=False)


def same_length(values: Numbers, name: str, rows: int) -> Numbers:
    if len(values) != rows:
        raise ValueError(
            f"{name} has {len(values)} rows but the target has {rows}. Pass one row for each "
            "case, in the same order."
        )
    return values
