"""Which array library an array belongs to, and that library's functions.

No library is imported here. If a user passes one of its arrays, it has been imported already.
"""

import sys
from typing import Any

import numpy as np

from .types import Array


class _TorchFunctions:
    """PyTorch's functions, under the names that the array API standard gives them.

    Only the functions that this package uses are translated. array-api-compat translates all of
    them, but merely installing it breaks `import imblearn` under scikit-learn 1.6.
    """

    def astype(self, tensor: Array, dtype: Any) -> Array:
        return tensor.to(dtype)

    def take(self, tensor: Array, indices: Array, axis: int) -> Array:
        return tensor.index_select(axis, indices)

    def __getattr__(self, name: str) -> Any:
        # Tools that inspect objects ask for private names, even where PyTorch is not installed.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(sys.modules["torch"], name)


_TORCH = _TorchFunctions()


def namespace(array: Array) -> Any:
    """The array API functions of the library that `array` belongs to."""
    if isinstance(array, (np.ndarray, np.generic)):
        return np
    if is_torch(array):
        return _TORCH
    return array.__array_namespace__()


def is_torch(values: object) -> bool:
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def is_jax(values: object) -> bool:
    # JAX has an `isinstance` check of its own, which torch.compile refuses to trace on a tensor.
    if is_torch(values):
        return False
    return "jax" in sys.modules and isinstance(values, sys.modules["jax"].Array)


def is_tensor(values: object) -> bool:
    """Whether `values` is an array in memory that another library than NumPy computes on."""
    if isinstance(values, (np.ndarray, np.generic, list)):
        return False
    if is_torch(values):
        return True
    # A Dask array has the array API's functions too, but no memory that DLPack could share.
    kind = type(values)
    return hasattr(kind, "__array_namespace__") and hasattr(kind, "__dlpack__")


def device_of(array: Array) -> Any:
    """The device to make a new array on, so that it can be combined with `array`."""
    if is_jax(array):
        # What JAX calls a device is the array's sharding. It places new arrays by itself.
        return None
    return array.device
