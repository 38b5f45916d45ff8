"""What lets one formula run on NumPy, PyTorch, JAX and any other array library."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .types import Array, Floats, Numbers

#: Up to this many points, comparing values with each of them beats a binary search...
_FEW_POINTS = 64
#: ...if there are at least this many values.
_MANY_VALUES = 512
#: From this many values up, it pays to skip the rows of a table that are all 0.
_LONG = 4096
#: NumPy has no bfloat16. This type holds its values, and remembers their significant bits.
_BFLOAT16 = np.dtype(np.float32, metadata={"bits": 8})


def count_reached(edges: Floats, values: Floats) -> NDArray[np.intp]:
    """For each value of a vector, how many of the ascending `edges` are not above it."""
    if len(edges) > _FEW_POINTS or len(values) < _MANY_VALUES:
        return edges.searchsorted(values, "right")
    return np.add.reduce((values >= edges[:, None]).view(np.uint8), 0, np.uint8).astype(np.intp)


def columns_at(values: Array, table: Array, edges: Array) -> Iterable[Array]:
    """For each value of a vector, the column of `table` that the number of edges it reaches picks.

    The result has a vector for each of the table's rows.
    """
    if type(values) is np.ndarray:
        # "wrap" is the mode that checks no bounds.
        columns = count_reached(edges, values)
        if len(columns) < _LONG:
            return table.take(columns, 1, None, "wrap")
        return [row.take(columns, mode="wrap") if row.any() else 0.0 for row in table]
    xp = _library(values)
    if _is_jax(values):  # which can neither search nor gather by an explicitly sharded array
        found = table[:, :1]
        for k, edge in enumerate(edges):
            found = xp.where(values >= edge, table[:, k + 1, None], found)
        return found
    found = xp.take(table, xp.searchsorted(edges, values, side="right"), axis=1)
    return found if _is_torch(found) else xp.unstack(found)  # torch.vmap cannot batch unstack


#: NumPy's quickest spellings of those functions of the standard that the definitions use.
_NUMPY = SimpleNamespace(
    astype=np.ndarray.astype,
    float64=np.float64,
    ones_like=np.ones_like,
    reshape=np.reshape,
    round=np.rint,
    sum=np.add.reduce,
    where=np.where,
    zeros_like=np.zeros_like,
)


class _TorchFunctions:
    """PyTorch's functions, with the standard's spelling for those of ours in which it differs.

    array-api-compat does this for all functions. But merely installing it breaks
    `import imblearn` under scikit-learn 1.6, so iron_py must not depend on it.
    """

    def astype(self, tensor: Array, dtype: Any) -> Array:
        return tensor.to(dtype)

    def take(self, tensor: Array, indices: Array, axis: int) -> Array:
        return tensor.index_select(axis, indices)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools that inspect objects ask even where PyTorch is absent.
            raise AttributeError(name)
        return getattr(sys.modules["torch"], name)


_TORCH = _TorchFunctions()


def namespace(array: Array) -> Any:
    """The array API functions of the library that `array` belongs to."""
    return _NUMPY if type(array) is np.ndarray else _library(array)


def _library(array: Array) -> Any:
    if isinstance(array, (np.ndarray, np.generic)):
        return np
    return _TORCH if _is_torch(array) else array.__array_namespace__()


def _device(array: Array) -> Any:
    """JAX calls an array's sharding its device, and places a new array by itself."""
    return None if _is_jax(array) else array.device


def _is_torch(values: object) -> bool:
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def _is_jax(values: object) -> bool:
    return "jax" in sys.modules and isinstance(values, sys.modules["jax"].Array)


def clipped(array: Array, low: float, high: float) -> Array:
    """The method is quicker than the standard's function, and `torch.compile` can trace it."""
    return (
        array.clip(low, high) if hasattr(array, "clip") else _library(array).clip(array, low, high)
    )


def like(values: Array, array: Array) -> Array:
    """`values` in the library, on the device and of the type of `array`."""
    if isinstance(array, np.ndarray):
        return np.asarray(values, array.dtype)
    if is_tensor(values):
        same = values.dtype == array.dtype
        return values if same else _library(array).astype(values, array.dtype)
    # This copies, as PyTorch takes only arrays that it may write to and that run forwards.
    values = np.array(values, np.float32 if is_narrow(array) else np.float64)
    if _is_torch(array):
        return sys.modules["torch"].from_numpy(values).to(array)
    return _library(array).asarray(values, dtype=array.dtype, device=_device(array))


def reshaped(array: Array, shape: tuple[int, ...]) -> Array:
    """A vector is left alone, as even a reshape that does nothing is a step for the gradient."""
    return array if array.ndim == len(shape) == 1 else namespace(array).reshape(array, shape)


def is_tensor(values: object) -> bool:
    """Whether `values` is an array in memory that another library than NumPy computes on."""
    if isinstance(values, (np.ndarray, np.generic, list)):
        return False
    return hasattr(type(values), "__array_namespace__") or _is_torch(values)


def widened(array: Array) -> Array:
    """`array` as float64, or as float32 where its library or device has no float64."""
    if isinstance(array, np.ndarray):
        return np.asarray(array, np.float64)
    xp = _library(array)
    is_torch = _is_torch(array)
    if array.is_complex() if is_torch else xp.isdtype(array.dtype, "complex floating"):
        raise ValueError("Targets and predictions must be real, but are complex. Take a part.")
    if is_torch:  # PyTorch lacks the standard's way to ask a device for its types.
        return array.float() if array.is_mps else array.double()
    has_float64 = "float64" in xp.__array_namespace_info__().dtypes(device=_device(array))
    return xp.astype(array, xp.float64 if has_float64 else xp.float32, copy=False)


def is_narrow(array: Array) -> bool:
    """Whether `array` holds floats of less than float64's precision."""
    if isinstance(array, np.ndarray):
        return array.itemsize < 8 and array.dtype.kind in "fV"  # JAX's bfloat16 is of kind V
    if _is_torch(array):
        return array.dtype.is_floating_point and array.dtype.itemsize < 8
    xp = _library(array)
    return xp.isdtype(array.dtype, "real floating") and array.dtype != xp.float64


def rounded_as(values: Array, source: Array) -> Array:
    """`values`, of their own type, with the precision of the floats in `source`."""
    if not is_narrow(source):
        return values
    if not isinstance(source, np.ndarray):
        xp = _library(source)
        return xp.astype(xp.astype(values, source.dtype), values.dtype)
    if bits := (source.dtype.metadata or {}).get("bits"):
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits)
    with np.errstate(over="ignore"):
        return values.astype(source.dtype).astype(values.dtype)


def rounding_at(value: float, source: Numbers) -> float:
    """How far narrowing to the floats of `source` may have moved a number that became `value`."""
    if not (value and is_narrow(source)):
        return 0.0
    # The floats' spacing is the least power of two that they can add to the value.
    steps = np.ldexp(1.0, np.frexp(value)[1] - np.arange(1, 53))
    sums = abs(value) + steps
    return float(steps[rounded_as(sums, source) == sums].min(initial=abs(value)) / 2)


def narrowed(result: Array, source: Array) -> Array:
    """`result` as float32 if `source` holds floats of that size or less."""
    xp = _library(result)
    if result.dtype == xp.float32 or not is_narrow(source):
        return result
    return xp.astype(result, xp.float32)


def on_host(tensor: Array) -> Numbers:
    """A tensor's values in NumPy, without its gradient."""
    if _is_torch(tensor):
        if tensor.dtype == sys.modules["torch"].bfloat16:
            return tensor.float().numpy(force=True).view(_BFLOAT16)
        tiny = tensor.is_floating_point() and tensor.element_size() == 1
        return (tensor.float() if tiny else tensor).numpy(force=True)
    if _is_jax(tensor):
        try:
            return np.asarray(tensor)
        except TypeError as error:
            raise ValueError("Scores need values. Under jax.grad or jit, use sera_loss.") from error
    return np.from_dlpack(tensor, device="cpu")


def numpy_view(array: Array) -> Numbers | None:
    """The values in NumPy, if they are in the host's memory and no tracer is recording the call."""
    torch = sys.modules.get("torch")
    if torch and torch.compiler.is_compiling():
        return None
    if not is_tensor(array):
        return array
    if torch and _is_torch(array):
        # A tracer would store this batch's values as constants, and use them for every batch.
        traced = torch.jit.is_tracing() or torch.overrides.has_torch_function_unary(array)
        if traced or not array.is_cpu or array.is_complex():
            return None
        with suppress(RuntimeError):  # Inside torch.vmap, a tensor has no memory of its own.
            return on_host(array)
    elif _is_jax(array) and not isinstance(array, sys.modules["jax"].core.Tracer):
        is_here = [device.platform for device in array.devices()] == ["cpu"]
        return on_host(array) if is_here else None
    return None
