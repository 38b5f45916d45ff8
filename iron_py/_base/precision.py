"""Floats of less than float64's precision, which this package calls narrow.

Formulas widen their input, compute in float64, and narrow the result again for a tensor.
"""

import numpy as np

from .libraries import device_of, is_torch, namespace
from .types import Array, Numbers

#: NumPy has no bfloat16. This type holds its values, and remembers their significant bits.
BFLOAT16 = np.dtype(np.float32, metadata={"bits": 8})

_FLOAT64_BYTES = 8
_FLOAT64_FRACTION_BITS = 52
#: NumPy's codes for kinds of float. JAX's bfloat16 has the kind "V".
_FLOAT_KINDS = "fV"


def is_narrow(array: Array) -> bool:
    """Whether `array` holds floats of less than float64's precision."""
    if isinstance(array, np.ndarray):
        return array.itemsize < _FLOAT64_BYTES and array.dtype.kind in _FLOAT_KINDS
    if is_torch(array):
        return array.dtype.is_floating_point and array.dtype.itemsize < _FLOAT64_BYTES
    xp = namespace(array)
    return xp.isdtype(array.dtype, "real floating") and array.dtype != xp.float64


def widened(array: Array) -> Array:
    """`array` as float64, or as float32 where its library or device has no float64."""
    if isinstance(array, np.ndarray):
        return np.asarray(array, np.float64)
    if _is_complex(array):
        raise ValueError("Targets and predictions must be real, but are complex. Take a part.")
    if is_torch(array):
        # PyTorch cannot be asked for a device's types. Apple's GPUs are those that lack float64.
        return array.float() if array.is_mps else array.double()
    xp = namespace(array)
    available = xp.__array_namespace_info__().dtypes(device=device_of(array))
    widest = xp.float64 if "float64" in available else xp.float32
    return xp.astype(array, widest, copy=False)


def _is_complex(tensor: Array) -> bool:
    if is_torch(tensor):
        return tensor.is_complex()
    return namespace(tensor).isdtype(tensor.dtype, "complex floating")


def narrowed(result: Array, source: Array) -> Array:
    """`result` as float32 if `source` holds floats of that size or less."""
    xp = namespace(result)
    if result.dtype == xp.float32 or not is_narrow(source):
        return result
    return xp.astype(result, xp.float32)


def rounded_as(values: Array, source: Array) -> Array:
    """`values` rounded to the precision of the floats in `source`. They keep their own type."""
    if not is_narrow(source):
        return values
    if not isinstance(source, np.ndarray):
        xp = namespace(source)
        narrow = xp.astype(values, source.dtype)
        return xp.astype(narrow, values.dtype)
    metadata = source.dtype.metadata or {}
    if "bits" in metadata:
        return _rounded_to_bits(values, metadata["bits"])
    with np.errstate(over="ignore"):
        return values.astype(source.dtype).astype(values.dtype)


def _rounded_to_bits(values: Numbers, bits: int) -> Numbers:
    """`values` rounded to a number of significant binary digits."""
    fraction, exponent = np.frexp(values)
    digits = np.rint(np.ldexp(fraction, bits))
    return np.ldexp(digits, exponent - bits)


def rounding_at(value: float, source: Numbers) -> float:
    """How far a number may have moved when it was rounded to `value`, in the type of `source`."""
    if value == 0 or not is_narrow(source):
        return 0.0
    # The narrow floats' spacing is the least power of two that they can add to the value exactly.
    _, exponent = np.frexp(value)
    steps = np.ldexp(1.0, exponent - np.arange(1, _FLOAT64_FRACTION_BITS + 1))
    sums = abs(value) + steps
    is_exact = rounded_as(sums, source) == sums
    spacing = steps[is_exact].min(initial=abs(value))
    return float(spacing / 2)
