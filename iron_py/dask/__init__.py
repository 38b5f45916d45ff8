"""Lazy `phi`, `ser`, `sera` and `evaluate` on Dask arrays and data frames. Needs the `dask` extra.

The arguments are those of the eager functions, and any column may be a Dask collection. Rows are
matched by position, however the inputs are chunked. Inputs whose labels show another order are
refused.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._base.docs import shares_docs
from .._base.extras import needs
from .._base.input import as_column
from .._base.models import by_name
from .._base.options import choice, flag, number
from .._base.types import Data, NanPolicy
from .._engine.cases import NAN_POLICIES, read_cases, relevance_source
from .._engine.plan import Plan, Sums
from .._relevance.control import Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi as eager_phi
from .._reports import evaluate as eager
from .._reports.curves import sera_plan, sera_result
from .._reports.evaluate import OwnScore
from .._reports.options import DEFAULT_STEP, checked_step, cutoffs
from .._reports.sera import ser as eager_ser
from .._reports.sera import sera as eager_sera
from .._scores import sera as definition

with needs("dask"):
    import dask
    import dask.array as da

    from ._chunks import Lazy, Unseen, delayed_report, is_lazy, sized, unwrapped

__all__ = ["evaluate", "phi", "ser", "sera"]

#: The most rows that `phi` gathers on one worker to fit relevance: 800 MB, and five times that
#: at the peak.
_MAX_FIT_ROWS = 100_000_000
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
    y = unwrapped(y)
    y = y if is_lazy(y) else da.from_array(as_column(y, "y"))
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0] if isinstance(y, da.Array) else y[y.columns[0]]
    if y.ndim != 1:
        raise ValueError(f"y must be one column, but has {y.ndim} dimensions. Select one.")
    if phi_parms is None:
        control = dask.delayed(_fit)(Unseen(y))
    else:
        control = partial(eager_phi, phi_parms=as_relevance(phi_parms, "phi_parms"))
        control = dask.delayed(control, traverse=False)
    if isinstance(y, da.Array):
        return da.blockwise(_phi_chunk, "i", y, "i", control, None, meta=np.empty(0))
    return y.map_partitions(_phi_chunk, control, meta=(y.name, "float64"))


def _fit(y: Unseen) -> Callable[[Lazy], Any]:
    rows = len(sized(y.value))
    if rows > _MAX_FIT_ROWS:
        raise ValueError(
            f"y has {rows:,} rows, too many to fit relevance on one worker. Pass "
            "phi_parms=phi_control(sample), with a random sample of some millions."
        )
    return partial(eager_phi, phi_parms=phi_control(y.value.compute()))


def _phi_chunk(chunk: Lazy, relevance: Callable[[Lazy], Any]) -> Any:
    if isinstance(chunk, np.ndarray):
        return relevance(chunk)
    return type(chunk)(relevance(chunk), chunk.index, name=chunk.name)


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
    plan = Plan({"ser": definition.ser(number(t, "t"))})

    def report(sums: Sums) -> Any:
        return by_name(sums.names, plan.results(sums)["ser"].tolist())

    source = relevance_source(phi_trues, ph)
    return _score(trues, preds, source, nan_policy, sample_weight, plan, report)


@shares_docs(_DELAYED, eager_sera)
def sera(
    trues: Lazy,
    preds: Lazy,
    phi_trues: Lazy | None = None,
    ph: Relevance | None = None,
    pl: bool = False,
    m_name: str = "Model",
    step: float | None = DEFAULT_STEP,
    return_err: bool = False,
    norm: bool = False,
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
    plan = sera_plan(step, curve, flag(norm, "norm"))
    report = partial(sera_result, plan, step=step, curve=curve)
    source = relevance_source(phi_trues, ph)
    return _score(trues, preds, source, nan_policy, sample_weight, plan, report)


@shares_docs(_DELAYED, eager.evaluate)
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
    board = eager.Leaderboard(ph, scores, bands, step, threshold, beta, p, tolerance)
    inputs = {"trues": trues, "preds": preds, "by": by, "sample_weight": sample_weight}
    add = partial(board.add, nan_policy=choice(nan_policy, "nan_policy", NAN_POLICIES))
    return delayed_report(inputs, add, board.plan, report=board.table)


def _score(
    trues: Lazy,
    preds: Lazy,
    source: Lazy,
    nan_policy: NanPolicy,
    sample_weight: Lazy,
    plan: Plan,
    report: Callable[[Sums], Any],
) -> Any:
    choice(nan_policy, "nan_policy", NAN_POLICIES)
    control = source if callable(source) else None
    phi_trues = None if callable(source) else source

    def add(trues: Lazy, preds: Lazy, phi_trues: Lazy, sample_weight: Lazy) -> Sums:
        return plan.add(read_cases(trues, preds, control or phi_trues, nan_policy, sample_weight))

    inputs = {
        "trues": trues,
        "preds": preds,
        "phi_trues": phi_trues,
        "sample_weight": sample_weight,
    }
    return delayed_report(inputs, add, plan, report)


def __dir__() -> list[str]:
    return __all__
