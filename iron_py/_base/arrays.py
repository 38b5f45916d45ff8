"""What lets one formula run on NumPy, PyTorch, JAX and any other array library."""

import sys
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, Literal

import array_api_compat as compat
import numpy as np
from numpy.typing import NDArray

from .types import Array, Floats, Numbers

#: Up to this many points, comparing values with each of them beats a binary search...
_FEW_POINTS = 64
#: ...if there are at least this many values.
_MANY_VALUES = 512
#: From this many values up, it pays to skip the rows of a table that are all 0.
_LONG = 4096


def _searchsorted(points: Floats, values: Floats, side: Literal["right"]) -> NDArray[np.intp]:
    if len(points) > _FEW_POINTS or len(values) < _MANY_VALUES:
        return points.searchsorted(values, side)
    return np.add.reduce((values >= points[:, None]).view(np.uint8), 0, np.uint8).astype(np.intp)


def _take(table: Floats, columns: NDArray[np.intp], axis: Literal[1]) -> Any:
    # "wrap" is the mode that checks no bounds.
    if len(columns) < _LONG:
        return table.take(columns, axis, None, "wrap")
    return [row.take(columns, mode="wrap") if row.any() else 0.0 for row in table]


#: NumPy's quickest spellings of those functions of the standard that the definitions use.
_NUMPY = SimpleNamespace(
    astype=np.ndarray.astype,
    clip=np.ndarray.clip,
    float64=np.float64,
    reshape=np.reshape,
    round=np.rint,
    searchsorted=_searchsorted,
    sum=np.add.reduce,
    take=_take,
    where=np.where,
)


def namespace(array: Array) -> Any:
    """The array API functions of the library that `array` belongs to."""
    return _NUMPY if type(array) is np.ndarray else _library(array)


def _library(array: Array) -> Any:
    if _is_torch(array):
        from array_api_compat import torch

        return torch
    return compat.array_namespace(array)


def _is_torch(values: object) -> bool:
    """array-api-compat caches its own answers to this, of which `torch.compile` would warn."""
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def rows_of(table: Array) -> Iterable[Array]:
    """`unstack`, whose PyTorch form `torch.vmap` cannot batch."""
    iterable = isinstance(table, (np.ndarray, list)) or _is_torch(table)
    return table if iterable else _library(table).unstack(table)


def like(values: Array, array: Array) -> Array:
    """`values` in the library, on the device and of the type of `array`."""
    if type(values) is type(array) is np.ndarray and values.dtype == array.dtype:
        return values
    xp = _library(array)
    if is_tensor(values):
        return xp.astype(values, array.dtype, copy=False)
    return xp.asarray(
        values, dtype=array.dtype, device=array.device if _is_torch(array) else compat.device(array)
    )


def is_tensor(values: object) -> bool:
    """Whether `values` is an array in memory that another library than NumPy computes on."""
    if isinstance(values, (np.ndarray, np.generic, list)):
        return False
    return hasattr(type(values), "__array_namespace__") or _is_torch(values)


def widened(array: Array) -> Array:
    """`array` as float64, or as float32 where its library or device has no float64."""
    xp = _library(array)
    if xp.isdtype(array.dtype, "complex floating"):
        raise ValueError("Targets and predictions must be real, but are complex. Take a part.")
    if _is_torch(array):  # torch.compile cannot trace the standard's way to ask
        has_float64 = array.device.type != "mps"
    else:
        has_float64 = "float64" in xp.__array_namespace_info__().dtypes(device=compat.device(array))
    return xp.astype(array, xp.float64 if has_float64 else xp.float32, copy=False)


def narrowed(result: Array, source: Array) -> Array:
    """`result` as float32 if `source` holds floats of that size or less."""
    xp = _library(source)
    narrow = xp.isdtype(source.dtype, "real floating") and source.dtype != xp.float64
    return xp.astype(result, xp.float32, copy=False) if narrow else result


def on_host(tensor: Array) -> Numbers:
    """A tensor's values in NumPy, without its gradient."""
    if _is_torch(tensor):
        # NumPy has no bfloat16, and float32 holds every narrower float exactly.
        narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return (tensor.float() if narrow else tensor).numpy(force=True)
    if compat.is_jax_array(tensor):
        try:
            return np.asarray(tensor)
        except TypeError as error:
            raise ValueError("Scores need values. Under jax.grad or jit, use sera_loss.") from error
    return np.from_dlpack(tensor, device="cpu")
