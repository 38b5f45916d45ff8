"""The one place where lists, arrays and data frames become checked float64."""

import math
import sys
from collections.abc import Collection, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._warning import warn

Floats: TypeAlias = NDArray[np.float64]
#: A list, a NumPy array, or a pandas, Polars or Arrow column or data frame.
Data: TypeAlias = Any
#: One model's score, or several models' scores by name.
Scores: TypeAlias = float | dict[Any, float]

#: Past this, the difference of two values or a fence could overflow.
LARGEST = 1e300


def as_floats(values: Data, name: str) -> Floats:
    """Return `values` as float64 of any shape, with NaN for missing. May share their memory."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    if columns := columns_of(values, name):
        return _array([as_floats(column, name) for column in columns.values()], name).T
    # NumPy would read a pandas factor's labels as if they were measurements.
    if type(getattr(values, "dtype", None)).__name__ == "CategoricalDtype":
        raise _not_numeric(name, "categories")
    # NumPy would also drop the masks of a list's items.
    if isinstance(values, list | tuple) and any(
        issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values))
    ):
        values = [as_floats(item, name) for item in values]
    array = _array(values, name)
    if isinstance(array, np.ma.MaskedArray):
        present, result = ~np.ma.getmaskarray(array), np.full(array.shape, np.nan)
        result[present] = as_floats(array.data[present], name)
        return result
    array = np.asarray(array)
    if array.dtype.kind in "fiub":
        return array.astype(np.float64, copy=False)
    if array.dtype.kind != "O":
        raise _not_numeric(name, "text" if array.dtype.kind in "UST" else f"{array.dtype} values")
    return np.array([_as_float(value, name) for value in array.flat]).reshape(array.shape)


def _array(values: Data, name: str) -> NDArray[Any]:
    try:
        # Left to itself, NumPy first asks a Series for attributes that are slow to refuse.
        foreign = hasattr(values, "__array__") and not isinstance(values, np.ndarray)
        return np.asanyarray(values.__array__() if foreign else values)
    except ValueError:
        raise ValueError(f"{name} has parts of different lengths. Give each the same.") from None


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


def columns_of(table: Data, name: str) -> Mapping[Any, Data] | None:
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


def as_vector(values: Data, name: str) -> Floats:
    """Return a vector, a single column or a scalar as one-dimensional float64."""
    array = as_floats(values, name)
    if array.ndim == 1:
        return array
    if array.ndim == 0 or array.shape[1:] == (1,):
        return array.reshape(-1)
    raise ValueError(f"{name} must be one column, but has shape {array.shape}. Select one.")


def sorted_sample(values: Data, name: str) -> Floats:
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


def refuse_missing(values: Floats, name: str, mend: str = "Drop or fill those rows.") -> None:
    _refuse(np.isnan(values), name, "missing (NaN)", mend)


def refuse_infinite(values: Floats, name: str) -> None:
    _refuse(np.isinf(values), name, "infinite", "Drop those rows.")


def _refuse(bad: NDArray[np.bool_], name: str, kind: str, mend: str) -> None:
    if bad.any():
        raise ValueError(
            f"{name} has {kind} values: {bad.sum():,} of {len(bad):,}, the first at position "
            f"{bad.argmax()}. {mend}"
        )


def finite_vector(values: Data, name: str) -> Floats:
    vector = as_vector(values, name)
    if not np.isfinite(vector).all():
        refuse_missing(vector, name)
        refuse_infinite(vector, name)
    return vector


def same_length(values: Floats, name: str, rows: int) -> Floats:
    if len(values) != rows:
        raise ValueError(
            f"{name} has {len(values)} rows but the target has {rows}. Pass one row for each "
            "case, in the same order."
        )
    return values


def warn_if_reordered(**inputs: Data) -> None:
    """Rows are matched by position, so say when pandas' labels would match them otherwise."""
    if (pandas := sys.modules.get("pandas")) is None:
        return
    labelled = [
        (name, part.index)
        for name, value in inputs.items()
        for part in (value.values() if isinstance(value, dict) else [value])
        if isinstance(part, (pandas.Series, pandas.DataFrame))
    ]
    for name, labels in labelled[1:]:
        first, own = labelled[0]
        if len(own) == len(labels) and not own.equals(labels) and own.isin(labels).all():
            warn(
                f"{first} and {name} have the same index labels in different orders, and rows are "
                "matched by position. Reindex one to match by label, or pass .to_numpy()."
            )
            return


class Models(NamedTuple):
    """Predictions: a column for each model. `names` is None for a lone, unnamed model."""

    names: tuple[Any, ...] | None
    columns: list[Floats]

    def refuse_missing(self, mend: str = "Drop or fill those rows.") -> None:
        labels = [f"preds[{name!r}]" for name in self.names] if self.names else ["preds"]
        for label, column in zip(labels, self.columns, strict=True):
            refuse_missing(column, label, mend)


def as_models(preds: Data, rows: int, name: str = "preds", keep_float32: bool = False) -> Models:
    """Split predictions into models. A scalar applies to every case.

    `keep_float32` spares a copy of what boosters and networks predict. It is for callers that
    only subtract a column from the float64 target, which widens it exactly.
    """

    def convert(values: Data, name: str) -> Floats:
        kept = keep_float32 and type(values) is np.ndarray and values.dtype == np.float32
        return values if kept else as_floats(values, name)

    def column_of(values: Data, name: str) -> Floats:
        array = convert(values, name)
        if array.ndim == 0:
            return np.broadcast_to(array, rows)
        return same_length(array if array.ndim == 1 else as_vector(array, name), name, rows)

    named = columns_of(preds, name)
    if named is None:
        array = convert(preds, name)
        if array.ndim != 2:
            return Models(None, [column_of(array, name)])
        named = {f"V{i}": column for i, column in enumerate(array.T, 1)}
    if not named:
        raise ValueError(f"{name} has no columns. Pass the predictions of at least one model.")
    columns = [column_of(column, f"{name}[{key!r}]") for key, column in named.items()]
    lone = len(columns) == 1 and not isinstance(preds, Mapping)
    return Models(None if lone else tuple(named), columns)


def by_name(names: tuple[Any, ...] | None, scores: list[float]) -> Scores:
    return scores[0] if names is None else dict(zip(names, scores, strict=True))


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return an option as a finite float in [low, high]."""
    if isinstance(value, (float, Real)) and math.isfinite(value) and low <= float(value) <= high:
        return float(value)
    span = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
    raise ValueError(f"{name} must be a finite number{span * (low > -math.inf)}, not {value!r}.")


def whole_number(value: Any, name: str, low: int) -> int:
    if isinstance(value, int | np.integer) and value >= low:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}.")


def choice(value: Any, name: str, options: Collection[Any]) -> Any:
    """Return an option that is one of `options`."""
    if np.isscalar(value) and value in options:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def flag(value: Any, name: str) -> bool:
    return value if type(value) is bool else bool(choice(value, name, (True, False)))
