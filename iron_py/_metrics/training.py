"""SERA's weights and SERA as a loss, in the caller's own array library."""

from typing import overload

import numpy as np

from .._base.arrays import is_tensor, like, namespace, narrowed, widened
from .._base.input import as_floats, as_numbers, refuse_infinite, refuse_missing
from .._base.types import AnyTensor, Array, Data, Floats, Numbers
from .._relevance.control import Control, as_control
from .._relevance.phi import for_each_value, tensor_relevance
from . import definition
from .lookup import of_target
from .steps import DEFAULT_STEP, checked_step


@overload
def sera_weights(trues: Numbers, ph: Control, *, step: float | None = ...) -> Floats: ...
@overload
def sera_weights(trues: AnyTensor, ph: Control, *, step: float | None = ...) -> AnyTensor: ...
@overload
def sera_weights(trues: Data, ph: Control, *, step: float | None = ...) -> Floats: ...
def sera_weights(trues: Data, ph: Control, *, step: float | None = DEFAULT_STEP) -> Array:
    """The weights `w` for which SERA is exactly `sum(w * (trues - preds) ** 2)`.

    Pass them as `sample_weight`, and a least-squares learner minimises SERA.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [2, 1]])
    >>> sera_weights([0, 1, 2], ph).round(4).tolist()
    [0.0005, 0.5005, 1.0]
    """
    control, step = as_control(ph, "ph"), checked_step(step)
    if is_tensor(trues):
        return narrowed(definition.weight(tensor_relevance(trues, control), step), trues)
    y = as_numbers(trues, "trues")
    refuse_missing(y.reshape(-1), "trues")
    refuse_infinite(y.reshape(-1), "trues")
    function = of_target(definition.weight, control, step, rows=y.size)
    return for_each_value(function, trues, "trues")


def sera_loss(
    trues: Data, preds: AnyTensor, ph: Control, *, step: float | None = DEFAULT_STEP
) -> AnyTensor:
    """SERA divided by the number of cases, as a differentiable scalar of `preds`' own library.

    It reads no value and copies nothing to the host, so it works under `jax.jit` and
    `torch.compile`, and a missing value gives NaN instead of an error.

    Parameters
    ----------
    trues
        The observed targets, of the same shape as `preds`. `(n,)` and `(n, 1)` count as the same.
    preds
        The predictions, as a tensor or an array.
    ph, step
        As for `sera`. Pass `ph` as a `PhiControl` to compile the call.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> print(sera_loss(y, y + 1, phi_control(y)).round(3))
    0.341
    """
    control, step = as_control(ph, "ph"), checked_step(step)
    p: Array = preds if is_tensor(preds) else as_floats(preds, "preds")
    if not (is_tensor(trues) and is_tensor(p)):
        trues = np.array(as_floats(trues, "trues"))  # a copy, as PyTorch wants one it may write to
    wide = widened(p)
    y = like(trues, wide)
    # (n, 1) is the column (n,). Broadcasting one against the other would pair all cases.
    shapes = tuple(y.shape), tuple(p.shape)
    matched = shapes[0] in (shapes[1], (*shapes[1], 1)) or shapes[1] == (*shapes[0], 1)
    if not matched or 0 in p.shape:
        raise ValueError(
            f"trues has shape {shapes[0]} and preds has {shapes[1]}. Pass one "
            "prediction for each target, and at least one."
        )
    xp = namespace(wide)
    y, wide = xp.reshape(y, (-1,)), xp.reshape(wide, (-1,))
    weights = definition.weight(tensor_relevance(y, control), step)
    return narrowed(definition.sera(definition.squared_errors(y, wide), weights) / y.shape[0], p)
