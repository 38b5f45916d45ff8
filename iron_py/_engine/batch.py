"""A training batch: its columns beside the predictions, and its weights on their device."""

import math

from .._base.arrays import is_tensor, like, namespace, numpy_view, reshaped, widened
from .._base.blocks import join_blocks
from .._base.input import as_numbers, finite_target
from .._base.types import Array, Floats
from .._relevance.apply import PHI_COST, vector_relevance
from .._relevance.control import Function, PhiControl, curve_of
from .._relevance.phi import on_points
from .._scores.sera import weight
from .cases import refuse_negative_weight
from .values import Values


def paired(values: Array, name: str, preds: Array, *, each: str) -> Array:
    """`values` as a vector with one for each prediction, in NumPy or in the library of `preds`.

    `each` is what an error asks for one of, for each target.
    """
    if not is_tensor(values):
        values = as_numbers(values, name)
    elif namespace(values) is not namespace(preds):
        raise ValueError(
            f"{name} is a {type(values).__name__} and preds a {type(preds).__name__}. Pass the "
            f"targets first, and {name} in NumPy or in the library of the predictions."
        )
    # (n, 1) is the column (n,). Broadcasting one against the other would pair all cases.
    shape = tuple(values.shape)
    wanted = tuple(preds.shape)
    fits = shape in (wanted, (*wanted, 1)) or wanted == (*shape, 1)
    if not fits or 0 in wanted:
        raise ValueError(
            f"{name} has shape {shape} and preds has {wanted}. Pass one {each} for each target, "
            "and at least one."
        )
    return reshaped(values, (-1,))


def batch_weights(y: Array, ph: Function, step: float | None, preds: Array) -> Array:
    """SERA's weights for the vector `y`, in the library and type of `preds`."""
    if not isinstance(ph, PhiControl):
        wide = like(y, widened(preds))
        return like(weight(like(ph(wide), wide), step), preds)
    # NumPy's calls cost a fraction of PyTorch's, and only NumPy can use the table of weights.
    view = None if getattr(y, "requires_grad", False) else numpy_view(y)
    if view is None:
        # The targets are on a device or being traced, so their own library has to compute.
        if not is_tensor(y):
            y = like(on_points(y, ph), widened(preds))
        return like(weight(vector_relevance(y, curve_of(ph)), step), preds)

    def weights(rows: slice) -> Floats:
        return Values(view[rows], ph, len(view)).by_relevance(weight, step)

    return like(join_blocks(len(view), weights, PHI_COST), preds)


def own_weights(given: Array, preds: Array) -> Array:
    """The cases' own weights, checked. Where they cannot be read, a negative one becomes NaN."""
    own = like(given, preds)
    view = numpy_view(given)
    if view is None:
        xp = namespace(preds)
        return xp.where(own < 0, xp.full_like(own, math.nan), own)
    refuse_negative_weight(finite_target(view, "sample_weight").min())
    return own
