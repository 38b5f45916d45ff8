"""Squared error over the relevant cases (SER), and its area over all cut-offs (SERA)."""

from typing import Any

import numpy as np

from ._blocks import sum_blocks
from ._cases import read_cases
from ._control import Control, as_control
from ._input import Data, Floats, finite_vector, flag, number
from ._relevance import phi
from ._thresholds import Cutoff, Exact, thresholds
from ._totals import add_up


def ser(
    trues: Data,
    preds: Data,
    phi_trues: Data = None,
    ph: Control | None = None,
    t: float = 0,
    *,
    nan_policy: str = "raise",
) -> Any:
    """The sum of squared errors over the cases whose relevance is at least `t`.

    The other arguments, and the float or dict that results, are as for `sera`.

    Examples
    --------
    >>> ser([1, 2, 9], [2, 2, 6], phi_trues=[0, 0.5, 1], t=0.5)
    9.0
    """
    rule = Cutoff(number(t, "t"))
    return add_up(read_cases(trues, preds, phi_trues, ph, nan_policy), rule).scores(rule)


def sera(
    trues: Data,
    preds: Data,
    phi_trues: Data = None,
    ph: Control | None = None,
    pl: bool = False,
    m_name: str = "Model",
    step: float | None = 0.001,
    return_err: bool = False,
    norm: bool = False,
    *,
    nan_policy: str = "raise",
) -> Any:
    """The area under the curve of SER against the relevance cut-off. Lower is better.

    Parameters
    ----------
    trues
        The observed target.
    preds
        One model (a vector, a single column or a scalar), which gives a float; or several (a
        data frame, a mapping or an `(n, k)` array), which give a dict by name. Rows are
        matched by position.
    phi_trues
        The relevance of each case. It wins over `ph`.
    ph
        The relevance function, usually fitted on the training target.
    pl
        Draw the SER curves on a new pyplot figure.
    m_name
        A lone model's name in that figure.
    step
        The spacing of the cut-offs, from 1e-9 to 0.5. None gives the exact integral.
    return_err
        Return a `SeraResult`, which also holds the curves.
    norm
        Divide by the first model's SER at 0.
    nan_policy
        "raise", or "omit" to drop incomplete rows for all models.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> y = np.array([1, 2, 3, 4, 5, 7, 30])
    >>> round(sera(y, y + 1, ph=phi_control(y)), 3)
    2.387
    """
    rule, norm = thresholds(step), flag(norm, "norm")
    curve = flag(pl, "pl") | flag(return_err, "return_err")
    cases = read_cases(trues, preds, phi_trues, ph, nan_policy)
    if curve and step is None:
        rule = Exact(cases.phi())
    totals = add_up(cases, rule, curve, norm)
    if pl:
        from .plot import ser_curves

        ser_curves(totals.curves(rule), name=m_name)
    return totals.curves(rule) if return_err else totals.scores(rule)


def sera_weights(trues: Data, ph: Control, *, step: float | None = 0.001) -> Floats:
    """The weights `w` for which SERA is exactly `sum(w * (trues - preds) ** 2)`.

    Pass them as `sample_weight`, and a least-squares learner minimises SERA.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [2, 1]])
    >>> sera_weights([0, 1, 2], ph).round(4).tolist()
    [0.0005, 0.5005, 1.0]
    """
    return weights_of(phi(finite_vector(trues, "trues"), as_control(ph, "ph")), step)


def weights_of(relevance: Floats, step: float | None) -> Floats:
    rule, result = thresholds(step), np.empty(len(relevance))

    def fill(block: slice, scratch: Floats) -> int:
        np.multiply(rule.weigh(relevance[block], scratch[0], scratch[1]), rule.unit, result[block])
        return 0

    sum_blocks(len(result), fill)
    return result
