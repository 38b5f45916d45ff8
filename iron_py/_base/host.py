"""Reading the values of a PyTorch, JAX or other tensor as a NumPy array."""

import sys

import numpy as np

from .libraries import is_jax, is_tensor, is_torch
from .precision import BFLOAT16
from .types import Array, Numbers


def on_host(tensor: Array) -> Numbers:
    """A tensor's values in NumPy, without its gradient. They are copied from a GPU if need be."""
    if is_torch(tensor):
        return _torch_on_host(tensor)
    if is_jax(tensor):
        try:
            return np.asarray(tensor)
        except TypeError as error:
            raise ValueError("Scores need values. Under jax.grad or jit, use sera_loss.") from error
    return np.from_dlpack(tensor, device="cpu")


def _torch_on_host(tensor: Array) -> Numbers:
    """NumPy has neither bfloat16 nor floats of one byte, so those become float32."""
    if tensor.dtype == sys.modules["torch"].bfloat16:
        return tensor.float().numpy(force=True).view(BFLOAT16)
    if tensor.is_floating_point() and tensor.element_size() == 1:
        tensor = tensor.float()
    return tensor.numpy(force=True)


def numpy_view(array: Array) -> Numbers | None:
    """The values in NumPy, or None if they are on another device or the call is being traced.

    A tracer would store this batch's values as constants, and use them for every later batch.
    """
    torch = sys.modules.get("torch")
    if torch and torch.compiler.is_compiling():
        return None
    if not is_tensor(array):
        return array
    if is_torch(array):
        return _torch_view(array)
    if is_jax(array):
        return _jax_view(array)
    return None


def _torch_view(tensor: Array) -> Numbers | None:
    torch = sys.modules["torch"]
    is_traced = torch.jit.is_tracing() or torch.overrides.has_torch_function_unary(tensor)
    if is_traced or not tensor.is_cpu or tensor.is_complex():
        return None
    try:
        return _torch_on_host(tensor)
    except RuntimeError:
        # Inside torch.vmap, a tensor has no memory of its own.
        return None


def _jax_view(array: Array) -> Numbers | None:
    if isinstance(array, sys.modules["jax"].core.Tracer):
        return None
    platforms = [device.platform for device in array.devices()]
    if platforms != ["cpu"]:
        return None
    return on_host(array)
