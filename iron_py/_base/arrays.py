"""What lets one formula run on NumPy, PyTorch, JAX and any other array library.

Other folders import all such helpers from here. Most are defined in a file for their subject:
`libraries.py` tells libraries apart, `precision.py` deals with narrow floats, `host.py` reads
tensors into NumPy, and `intervals.py` places values among edges.
"""

import sys

import numpy as np

from .host import numpy_view, on_host
from .intervals import columns_at, count_reached
from .libraries import device_of, is_tensor, is_torch, namespace
from .precision import is_narrow, narrowed, rounded_as, rounding_at, widened
from .types import Array

__all__ = [
    "clipped",
    "columns_at",
    "count_reached",
    "is_narrow",
    "is_tensor",
    "like",
    "namespace",
    "narrowed",
    "numpy_view",
    "on_host",
    "reshaped",
    "rounded_as",
    "rounding_at",
    "widened",
]


def clipped(array: Array, low: float, high: float) -> Array:
    """`array` with its values held between `low` and `high`."""
    # The method is preferred to the standard's function, because `torch.compile` can trace it.
    if hasattr(array, "clip"):
        return array.clip(low, high)
    return namespace(array).clip(array, low, high)


def like(values: Array, array: Array) -> Array:
    """`values` in the library, on the device and of the type of `array`."""
    if isinstance(array, np.ndarray):
        return np.asarray(values, array.dtype)
    xp = namespace(array)
    if is_tensor(values):
        if values.dtype == array.dtype:
            return values
        return xp.astype(values, array.dtype)

    # This makes a copy, as PyTorch takes only arrays that it may write to and that run forwards.
    dtype = np.float32 if is_narrow(array) else np.float64
    copy = np.array(values, dtype)
    if is_torch(array):
        return sys.modules["torch"].from_numpy(copy).to(array)
    return xp.asarray(copy, dtype=array.dtype, device=device_of(array))


def reshaped(array: Array, shape: tuple[int, ...]) -> Array:
    """`array` in another shape of the same size."""
    # Even a reshape that changes nothing would be one more step for the gradient to go through.
    if array.ndim == 1 and len(shape) == 1:
        return array
    return namespace(array).reshape(array, shape)
