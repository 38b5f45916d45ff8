"""Lazy `phi`, `ser`, `sera` and `evaluate` on Dask arrays and data frames. Needs the `dask` extra.

The arguments are those of the eager functions, and any column may be a Dask collection. Rows are
matched by position, however the inputs are chunked. Inputs whose labels show another order are
refused.
"""

# This file checks each call's options. Read _chunks.py next: it builds the graph of every score.
# _inputs.py takes the arguments apart into columns. _order.py, with _fingerprint.py, refuses rows
# in different orders. _phi.py holds `phi`, which sums nothing and so needs no such graph.

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from .._base.docs import shares_docs
from .._base.extras import needs
from .._base.models import by_name
from .._base.options import choice, flag, number
from .._base.types import Data, NanPolicy, Predictions
from .._engine.cases import NAN_POLICIES, read_cases, relevance_source
from .._engine.plan import Plan, Sums
from .._relevance.control import Relevance
from .._reports.columns import OwnScore
from .._reports.curves import sera_plan, sera_result
from .._reports.evaluate import evaluate as eager_evaluate
from .._reports.leaderboard import Leaderboard
from .._reports.options import DEFAULT_STEP, checked_step, cutoffs
from .._reports.sera import ser as eager_ser
from .._reports.sera import sera as eager_sera
from .._scores import sera as definition

with needs("dask"):
    from ._chunks import delayed_report
    from ._inputs import Lazy
    from ._phi import lazy_phi

__all__ = ["evaluate", "phi", "ser", "sera"]

_DELAYED = """
    Returns
    -------
    dask.delayed.Delayed
        Its `compute()` gives what the eager function does.
"""


def phi(y: Lazy, phi_parms: Relevance | None = None) -> Any:
    """`iron_py.phi`, lazily.

    Parameters
    ----------
    y
        One column of target values.
    phi_parms
        The relevance function. Without it, computing the result gathers `y` on one worker for the
        fit, up to 100 million rows. Past that, fit on a sample and pass the control.

    Returns
    -------
    Dask array or Series
        A Series for a Dask Series or data frame, and otherwise an array.

    Examples
    --------
    >>> import dask.array as da
    >>> from iron_py import phi_control
    >>> from iron_py.dask import phi
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> phi(da.from_array([0, 5, 10], chunks=2), ph).compute().round(3).tolist()
    [0.0, 0.5, 1.0]
    """
    return lazy_phi(y, phi_parms)


@shares_docs(_DELAYED, eager_ser)
def ser(
    trues: Lazy,
    preds: Lazy,
    phi_trues: Lazy | None = None,
    ph: Relevance | None = None,
    t: float = 0,
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Lazy | None = None,
) -> Any:
    """`iron_py.ser`, delayed.

    Examples
    --------
    >>> import dask.array as da
    >>> from iron_py.dask import ser
    >>> y = da.from_array([1, 2, 9], chunks=2)
    >>> ser(y, y + 2, phi_trues=y / 9, t=0.5).compute()
    4.0
    """
    cutoff = number(t, "t")
    plan = Plan({"ser": definition.ser(cutoff)})

    def report(sums: Sums) -> Any:
        scores = plan.results(sums)["ser"]
        return by_name(sums.names, scores.tolist())

    source = relevance_source(phi_trues, ph)
    return _delayed_score(trues, preds, source, nan_policy, sample_weight, plan=plan, report=report)


@shares_docs(_DELAYED, eager_sera)
def sera(
    trues: Lazy,
    preds: Lazy,
    phi_trues: Lazy | None = None,
    ph: Relevance | None = None,
    pl: bool = False,  # noqa: FBT001, FBT002 (IRon's order)
    m_name: str = "Model",
    step: float | None = DEFAULT_STEP,
    return_err: bool = False,  # noqa: FBT001, FBT002 (IRon's order)
    norm: bool = False,  # noqa: FBT001, FBT002 (IRon's order)
    *,
    nan_policy: NanPolicy = "raise",
    sample_weight: Lazy | None = None,
) -> Any:
    """`iron_py.sera`, delayed.

    Parameters
    ----------
    pl, m_name
        `pl=True` is refused. To draw, compute `return_err=True` and use `plot.ser_curves`.
    step
        As for `iron_py.sera`, but None gives no curve.

    Examples
    --------
    >>> import dask.array as da
    >>> from iron_py import phi_control
    >>> from iron_py.dask import sera
    >>> y = da.from_array([1, 2, 3, 4, 5, 7, 30], chunks=4)
    >>> round(sera(y, y + 1, ph=phi_control(y.compute())).compute(), 3)
    2.387
    """
    step = checked_step(step)
    curve = flag(return_err, "return_err")
    if pl:
        raise ValueError(
            "pl=True cannot draw a result that is not computed yet. Pass return_err=True, and "
            "give the computed result to iron_py.plot.ser_curves."
        )
    if curve:
        cutoffs(step)  # This refuses a curve that has no fixed length, or is too long.
    plan = sera_plan(step, curve=curve, norm=flag(norm, "norm"))
    report = partial(sera_result, plan, step=step, curve=curve)
    source = relevance_source(phi_trues, ph)
    return _delayed_score(trues, preds, source, nan_policy, sample_weight, plan=plan, report=report)


@shares_docs(_DELAYED, eager_evaluate)
def evaluate(
    trues: Lazy,
    preds: Lazy,
    ph: Relevance,
    *,
    by: Lazy | None = None,
    scores: Mapping[str, OwnScore] | None = None,
    bands: Data | None = None,
    sample_weight: Lazy | None = None,
    step: float | None = DEFAULT_STEP,
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> Any:
    """`iron_py.evaluate`, delayed. All scores of all groups take one pass over the data.

    Examples
    --------
    >>> import dask.array as da
    >>> from iron_py import phi_control
    >>> from iron_py.dask import evaluate
    >>> y = da.from_array([1, 2, 3, 4, 5, 7, 30], chunks=4)
    >>> evaluate(y, 2 * y, phi_control(y.compute()), by=y > 3).compute().to_dict()["mae"]
    [2.0, 11.5]
    """
    board = Leaderboard(ph, scores, bands, step, threshold, beta, p, tolerance)
    inputs = {"trues": trues, "preds": preds, "by": by, "sample_weight": sample_weight}
    nan_policy = choice(nan_policy, "nan_policy", NAN_POLICIES)
    add = partial(board.add, nan_policy=nan_policy)
    return delayed_report(inputs, add=add, merge=board.merge, report=board.table)


def _delayed_score(
    trues: Lazy,
    preds: Lazy,
    source: Lazy,
    nan_policy: NanPolicy,
    sample_weight: Lazy,
    *,
    plan: Plan,
    report: Callable[[Sums], Any],
) -> Any:
    """The delayed `report` of a plan's sums. `source` comes from `relevance_source`."""
    choice(nan_policy, "nan_policy", NAN_POLICIES)
    # Every chunk gets the same control, but each case's own relevance is a column to be cut.
    control = source if callable(source) else None
    inputs = {
        "trues": trues,
        "preds": preds,
        "phi_trues": source if control is None else None,
        "sample_weight": sample_weight,
    }

    def add(trues: Data, preds: Predictions, phi_trues: Data, sample_weight: Data) -> Sums:
        relevance = phi_trues if control is None else control
        cases = read_cases(trues, preds, relevance, nan_policy, sample_weight)
        return plan.add(cases)

    return delayed_report(inputs, add=add, merge=plan.merge, report=report)


def __dir__() -> list[str]:
    return __all__
