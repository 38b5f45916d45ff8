"""SERA's weights and SERA as a loss, in the caller's own array library."""

from typing import Literal, TypedDict, Unpack, cast, get_args, overload

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.arrays import is_narrow, is_tensor, like, namespace, narrowed, reshaped, widened
from .._base.docs import shares_docs
from .._base.input import as_numbers, refuse_infinite, refuse_missing, same_length
from .._base.options import choice
from .._base.types import Array, Data, Floats, Numbers, Tensor
from .._engine.batch import batch_weights, own_weights, paired
from .._engine.cases import check_phi_trues, relevance_source
from .._engine.values import Values
from .._relevance.apply import for_each_value, vector_relevance
from .._relevance.control import Function, PhiControl, Relevance, as_relevance, curve_of
from .._relevance.phi import phi
from .._scores.sera import weight
from .options import DEFAULT_STEP, PAPER, SCORE_DOCS, checked_step

type Reduction = Literal["mean", "sum", "none"]
_REDUCTIONS = get_args(Reduction.__value__)


class _Options(TypedDict, total=False):
    phi_trues: Data | None
    step: float | None


class _LossOptions(TypedDict, total=False):
    step: float | None
    sample_weight: Data | None


# fmt: off
@overload
def sera_weights(trues: Numbers, ph: Relevance | None = ..., **options: Unpack[_Options],
                 ) -> Floats: ...
@overload
def sera_weights[T: Tensor](trues: T, ph: Relevance | None = ..., **options: Unpack[_Options],
                            ) -> T: ...
@overload
def sera_weights(trues: Data | None = ..., ph: Relevance | None = ..., **options: Unpack[_Options],
                 ) -> Floats: ...
# fmt: on
@shares_docs(SCORE_DOCS, PAPER)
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
    relevance reaches number $j$, then $w = \mathrm{step} \cdot \min(j + \tfrac12,\ K)$.

    Parameters
    ----------
    trues
        The target, of any shape. It is not needed with `phi_trues`.

    Returns
    -------
    array
        In the shape of the input, and for a tensor in its library and on its device.

    Examples
    --------
    >>> from iron_py import phi_control, sera_weights
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [2, 1]])
    >>> sera_weights([0, 1, 2], ph).round(4).tolist()
    [0.0005, 0.5005, 1.0]
    """
    source = relevance_source(phi_trues, ph)
    step = checked_step(step)
    refuse_reordered(grids=True, trues=trues, phi_trues=phi_trues)
    if isinstance(source, PhiControl):
        return _weights_under_control(trues, source, step)
    relevance = phi(cast(Data, trues), source) if callable(source) else source
    if not is_tensor(relevance):
        values = as_numbers(relevance, "phi_trues").reshape(-1)
        if trues is not None:
            same_length(values, "phi_trues", as_numbers(trues, "trues").size)
        check_phi_trues(values)
    return for_each_value(lambda part: weight(widened(part), step), relevance, "phi_trues")


def _weights_under_control(trues: Array, control: PhiControl, step: float | None) -> Array:
    if is_tensor(trues):
        # A tensor may be on a device or being traced, so its values are not checked.
        curve = curve_of(control)
        return for_each_value(lambda y: weight(vector_relevance(y, curve), step), trues, "y")
    y = as_numbers(trues, "trues").reshape(-1)
    refuse_missing(y, "trues")
    refuse_infinite(y, "trues")

    def of_block(block: Numbers) -> Numbers:
        return Values(block, control, len(y)).by_relevance(weight, step)

    return for_each_value(of_block, trues, "trues")


# fmt: off
@overload
def sera_loss(trues: Data, preds: Numbers, ph: Relevance, *,
              reduction: Literal["mean", "sum"] = ..., **options: Unpack[_LossOptions],
              ) -> np.float64: ...
@overload
def sera_loss(trues: Data, preds: Numbers, ph: Relevance, *, reduction: Literal["none"],
              **options: Unpack[_LossOptions]) -> Floats: ...
@overload
def sera_loss[T: Tensor](trues: Data, preds: T, ph: Relevance, *, reduction: Reduction = ...,
                         **options: Unpack[_LossOptions]) -> T: ...
# fmt: on
@shares_docs(SCORE_DOCS, PAPER)
def sera_loss(
    trues: Data,
    preds: Data,
    ph: Relevance,
    *,
    step: float | None = DEFAULT_STEP,
    sample_weight: Data | None = None,
    reduction: Reduction = "mean",
) -> Array:
    r"""SERA for each case on average, as a differentiable loss.

    With the weights $w$ of `sera_weights`, and the cases' own weights $v$, which are 1 by default,

    $$L = \frac{\sum_i v_i\,w_i\,(\hat y_i - y_i)^2}{\sum_i v_i}.$$

    It never reads a value back from a device, so with a `PhiControl` it works under `jax.jit`
    and `torch.compile`, and a missing value gives NaN instead of an error.

    Parameters
    ----------
    preds
        A tensor or an array in the shape of `trues`. `(n,)` and `(n, 1)` count as the same.
    sample_weight
        The cases' own weights or a mask, in that shape too. A case of weight 0 may be NaN.
    reduction
        "mean" is $L$, or 0 if all weights are 0. "sum" is SERA, and "none" each case's part of it.

    Returns
    -------
    array
        Of the library of `preds` and on its device: a scalar, or for "none" in its shape.

    Examples
    --------
    >>> import numpy as np
    >>> from iron_py import phi_control, sera_loss
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> print(sera_loss(y, y + 1, phi_control(y)).round(3))
    0.341
    """
    ph = as_relevance(ph, "ph")
    step = checked_step(step)
    # `choice` raises the error. torch.compile cannot trace it, so it is called only to do that.
    if reduction not in _REDUCTIONS:
        choice(reduction, "reduction", _REDUCTIONS)
    refuse_reordered(grids=True, trues=trues, preds=preds, sample_weight=sample_weight)
    given: Array = preds if is_tensor(preds) else widened(as_numbers(preds, "preds"))
    y = paired(trues, "trues", given, each="prediction")
    # If both are narrow, float32 does for the errors. Only the weights, which jump, need float64.
    both_narrow = is_narrow(y) and is_narrow(given)
    flat = reshaped(narrowed(given, y) if both_narrow else widened(given), (-1,))

    if sample_weight is None:
        weights = batch_weights(y, ph, step, flat)
        errors = flat - like(y, flat)
        size = flat.shape[0]
    else:
        own = own_weights(paired(sample_weight, "sample_weight", given, each="weight"), flat)
        weights, errors, size = _masked_parts(y, flat, own, ph, step)

    if reduction == "mean":
        weights = weights / size
    terms = weights * errors * errors
    if reduction == "none":
        return narrowed(reshaped(terms, given.shape), given)
    return narrowed(namespace(flat).sum(terms), given)


def _masked_parts(
    y: Array, preds: Array, own: Array, ph: Function, step: float | None
) -> tuple[Array, Array, Array]:
    """The weights, the errors and the divisor of a batch whose cases have weights of their `own`.

    A case of weight 0 may be NaN, and NaN times 0 is NaN, in a gradient too. So such a case is
    cleared before any product.
    """
    xp = namespace(preds)
    masked = own == 0
    zeros = xp.zeros_like(preds)
    if is_tensor(y):
        y = xp.where(masked, xp.zeros_like(y), y)
    weights = own * xp.where(masked, zeros, batch_weights(y, ph, step, preds))
    errors = xp.where(masked, zeros, preds - like(y, preds))
    total = xp.sum(own)
    return weights, errors, xp.where(total == 0, xp.ones_like(total), total)
