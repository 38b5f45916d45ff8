"""The arguments that the scores share: what they mean, and the checks of `step`."""

import numpy as np

from .._base.options import number
from .._base.types import Floats
from .._engine.limits import refuse_long_curves
from .._scores.sera import cutoff, last_cutoff

DEFAULT_STEP = 0.001

SCORE_DOCS = """
    Parameters
    ----------
    trues
        The observed target.
    preds
        One model (a vector, a single column or a scalar), or several (a data frame, a mapping or
        an `(n, k)` array). Rows are matched by position.
    phi_trues
        The relevance of each case, which wins over `ph`. A control or function here is `ph`.
    ph
        The relevance function: a control, usually fitted on the training target, or any function
        that maps each value of a vector to [0, 1].
    step
        The spacing of the relevance cut-offs, from 1e-9 to 0.5. None gives the exact integral.
    nan_policy
        "raise", or "omit" to drop incomplete rows for all models.
    sample_weight
        The cases' own weights. In a score, a weight of 2 counts a case twice. It is still one
        row, and one observation to an interval. No weight excuses a missing value.

    Returns
    -------
    float or dict
        A float for one model, or a dict by name for several.
"""
PAPER = """
    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".
"""


def checked_step(step: float | None) -> float | None:
    try:
        return None if step is None else number(step, "step", 1e-9, 0.5)
    except ValueError as error:
        raise ValueError(f"{error} Pass step=None for the exact integral.") from None


def cutoffs(step: float | None, models: int = 1) -> Floats:
    """The cut-offs of a curve that has the same length for any number of cases."""
    if step is None:
        raise ValueError("step=None has no curve of constant size. Use a step such as 0.001.")
    count = last_cutoff(step) + 1
    refuse_long_curves(count, models)
    return cutoff(np.arange(count, dtype=float), step)
