"""SERA's weights and SERA as a loss, in the caller's own array library."""

from typing import TypedDict, Unpack, cast, overload

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.arrays import is_tensor, like, namespace, narrowed, widened
from .._base.input import as_floats, as_numbers, refuse_infinite, refuse_missing, same_length
from .._base.types import AnyTensor, Array, Data, Floats, Numbers
from .._engine.block import Values
from .._engine.cases import check_phi_trues, relevance_source
from .._relevance.apply import for_each_value, vector_relevance
from .._relevance.control import PhiControl, Relevance, as_relevance, curve_of
from .._relevance.phi import on_points, phi
from .._scores.sera import weight
from .options import DEFAULT_STEP, checked_step


class _Options(TypedDict, total=False):
    phi_trues: Data | None
    step: float | None


@overload
def sera_weights(
    trues: Numbers, ph: Relevance | None = ..., **options: Unpack[_Options]
) -> Floats: ...
@overload
def sera_weights(
    trues: AnyTensor, ph: Relevance | None = ..., **options: Unpack[_Options]
) -> AnyTensor: ...
@overload
def sera_weights(
    trues: Data | None = ..., ph: Relevance | None = ..., **options: Unpack[_Options]
) -> Floats: ...
def sera_weights(
    trues: Data | None = None,
    ph: Relevance | None = None,
    *,
    phi_trues: Data | None = None,
    step: float | None = DEFAULT_STEP,
) -> Array:
    r"""The weights for which $\mathrm{SERA} = \sum_i w_i\,(\hat y_i - y_i)^2$, exactly.

    Pass them as `sample_weight`, and a least-squares learner minimises SERA. For a custom
    objective, SERA's gradient is `2 * w * (preds - trues)`, and its Hessian's diagonal `2 * w`.

    With `step=None`, $w = \phi(y)$. Otherwise, if the cut-offs count from 0 to $K$ and a case's
    relevance reaches number $j$,

    $$w = \mathrm{step} \cdot \min(j + \tfrac12,\ K).$$

    Parameters
    ----------
    trues
        The target, of any shape. It is not needed with `phi_trues`.
    ph, phi_trues, step
        As for `sera`.

    Returns
    -------
    array
        In the shape of the input, and for a tensor in its library and on its device.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction", which defines
    SERA.

    Examples
    --------
    >>> from iron_py import phi_control, sera_weights
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [2, 1]])
    >>> sera_weights([0, 1, 2], ph).round(4).tolist()
    [0.0005, 0.5005, 1.0]
    """
    source, step = relevance_source(phi_trues, ph), checked_step(step)
    refuse_reordered(grids=True, trues=trues, phi_trues=phi_trues)
    if not isinstance(source, PhiControl):
        return _weights_of_relevance(
            phi(cast(Data, trues), source) if callable(source) else source, trues, step
        )
    if is_tensor(trues):
        return for_each_value(
            lambda y: weight(vector_relevance(y, curve_of(source)), step), trues, "trues"
        )
    y = as_numbers(trues, "trues").reshape(-1)
    refuse_missing(y, "trues")
    refuse_infinite(y, "trues")
    return for_each_value(
        lambda part: Values(part, source, len(y)).by_relevance(weight, step), trues, "trues"
    )


def _weights_of_relevance(relevance: Array, trues: Array, step: float | None) -> Array:
    if is_tensor(relevance):
        return narrowed(weight(widened(relevance), step), relevance)
    values = as_numbers(relevance, "phi_trues").reshape(-1)
    if trues is not None:
        same_length(values, "phi_trues", as_numbers(trues, "trues").size)
    check_phi_trues(values)
    return for_each_value(lambda block: weight(widened(block), step), relevance, "phi_trues")


@overload
def sera_loss(
    trues: Data, preds: Numbers, ph: Relevance, *, step: float | None = ...
) -> np.float64: ...
@overload
def sera_loss(
    trues: Data, preds: AnyTensor, ph: Relevance, *, step: float | None = ...
) -> AnyTensor: ...
def sera_loss(
    trues: Data, preds: Data, ph: Relevance, *, step: float | None = DEFAULT_STEP
) -> Array:
    r"""SERA divided by the number of cases, as a differentiable loss.

    With the weights $w$ of `sera_weights`,

    $$L = \frac1n \sum_i w_i\,(\hat y_i - y_i)^2.$$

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

    Returns
    -------
    array
        A scalar of the library of `preds`, on its device.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction", which defines
    SERA.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py import phi_control, sera_loss
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> print(sera_loss(y, y + 1, phi_control(y)).round(3))
    0.341
    """
    ph, step = as_relevance(ph, "ph"), checked_step(step)
    refuse_reordered(grids=True, trues=trues, preds=preds)
    p: Array = preds if is_tensor(preds) else as_floats(preds, "preds")
    if is_tensor(trues) and namespace(trues) is not namespace(p):
        raise ValueError(
            f"trues is a {type(trues).__name__} and preds a {type(preds).__name__}. Pass the "
            "targets first, in NumPy or in the library of the predictions."
        )
    wide = widened(p)
    y: Array = trues if is_tensor(trues) else as_numbers(trues, "trues")
    # (n, 1) is the column (n,). Broadcasting one against the other would pair all cases.
    shapes = tuple(y.shape), tuple(p.shape)
    matched = shapes[0] in (shapes[1], (*shapes[1], 1)) or shapes[1] == (*shapes[0], 1)
    if not matched or 0 in p.shape:
        raise ValueError(
            f"trues has shape {shapes[0]} and preds has {shapes[1]}. Pass one "
            "prediction for each target, and at least one."
        )
    xp = namespace(wide)
    y, wide = namespace(y).reshape(y, (-1,)), xp.reshape(wide, (-1,))
    at = y
    if not is_tensor(trues):
        at = on_points(y, ph)
        # Copies, as PyTorch wants arrays that it may write to.
        at, y = (like(np.array(values, np.float64), wide) for values in (at, y))
    weights = weight(
        vector_relevance(at, curve_of(ph))
        if isinstance(ph, PhiControl)
        else like(ph(widened(at)), wide),
        step,
    )
    squares = (wide - like(y, wide)) ** 2
    return narrowed(xp.sum(weights * squares) / y.shape[0], p)
