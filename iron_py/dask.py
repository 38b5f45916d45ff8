"""Lazy `phi`, `ser`, `sera` and `evaluate` on Dask arrays and data frames. Needs the `dask` extra.

The arguments are those of the eager functions, and any column may be a Dask collection. Rows are
matched by position, however the inputs are chunked.
"""

import warnings
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from ._base.alignment import refuse_reordered
from ._base.docs import shares_docs
from ._base.extras import needs
from ._base.groups import encode
from ._base.input import as_column, as_numbers, columns_of
from ._base.models import by_name, model_names
from ._base.options import choice, flag, number
from ._base.types import Data, NanPolicy
from ._engine.cases import NAN_POLICIES, read_cases, relevance_source
from ._engine.plan import Plan, Sums
from ._relevance.control import Relevance, as_relevance
from ._relevance.fit import phi_control
from ._relevance.phi import phi as eager_phi
from ._reports import evaluate as eager
from ._reports.curves import sera_plan, sera_result
from ._reports.evaluate import OwnScore
from ._reports.options import DEFAULT_STEP, checked_step, cutoffs
from ._reports.sera import ser as eager_ser
from ._reports.sera import sera as eager_sera
from ._scores import sera as definition

with needs("dask"):
    import dask
    import dask.array as da
    import dask.dataframe as dd
    import pandas as pd

__all__ = ["evaluate", "phi", "ser", "sera"]

#: A Dask array, Series or data frame, or anything that the eager functions take.
Lazy: TypeAlias = Any

#: The most rows that `phi` gathers on one worker to fit relevance: 800 MB, and five times that
#: at the peak.
_MAX_FIT_ROWS = 100_000_000
#: A task merges the sums of this many others.
_FAN_IN = 16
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
    y = _unwrapped(y)
    y = y if _is_lazy(y) else da.from_array(as_column(y, "y"))
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0] if isinstance(y, da.Array) else y[y.columns[0]]
    if y.ndim != 1:
        raise ValueError(f"y must be one column, but has {y.ndim} dimensions. Select one.")
    if phi_parms is None:
        control = dask.delayed(_fit)(_Unseen(y))
    else:
        control = partial(eager_phi, phi_parms=as_relevance(phi_parms, "phi_parms"))
        control = dask.delayed(control, traverse=False)
    if isinstance(y, da.Array):
        return da.blockwise(_phi_chunk, "i", y, "i", control, None, meta=np.empty(0))
    return y.map_partitions(_phi_chunk, control, meta=(y.name, "float64"))


def _fit(y: "_Unseen") -> Callable[[Lazy], Any]:
    if (rows := len(_sized(y.value))) > _MAX_FIT_ROWS:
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
    step, curve = checked_step(step), flag(return_err, "return_err")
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
    return _delayed(inputs, add, board.plan, report=board.table)


class _Unseen:
    """Carries a value into a task without Dask computing the collections in it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _score(
    trues: Lazy,
    preds: Lazy,
    source: Lazy,
    nan_policy: NanPolicy,
    own: Lazy,
    plan: Plan,
    report: Any,
) -> Any:
    choice(nan_policy, "nan_policy", NAN_POLICIES)
    control, phi_trues = (source, None) if callable(source) else (None, source)

    def add(trues: Lazy, preds: Lazy, phi_trues: Lazy, sample_weight: Lazy) -> Sums:
        return plan.add(read_cases(trues, preds, control or phi_trues, nan_policy, sample_weight))

    inputs = {"trues": trues, "preds": preds, "phi_trues": phi_trues, "sample_weight": own}
    return _delayed(inputs, add, plan, report)


def _delayed(
    inputs: dict[str, Lazy], add: Callable[..., Sums], plan: Plan, report: Callable[[Sums], Any]
) -> Any:
    """`report` of the merged sums, which `add` makes from each chunk of the `inputs`."""
    refuse_reordered(**inputs)
    # Tables are taken apart, so that each column is cut into the same chunks.
    columns, keys = dict[str, Lazy](), dict[str, tuple[Any, ...] | None]()
    for name, value in inputs.items():
        named = None if _is_lazy(value) or value is None else columns_of(value, name)
        if isinstance(value, dd.DataFrame):
            named = {key: value[key] for key in value.columns}
        keys[name] = None if named is None else model_names(value, named)
        parts = {name: value} if named is None else {f"{name}[{k!r}]": v for k, v in named.items()}
        convert = _lazy_labels if name == "by" else _lazy_or_scalar
        columns |= {
            key: part if part is None else convert(part, key) for key, part in parts.items()
        }

    def add_chunk(*chunks: Lazy) -> Sums | None:
        if len({len(chunk) for chunk in chunks if np.ndim(chunk)}) > 1:
            return None
        # Labels may be objects, such as periods, that only pandas can number.
        rest = (pd.array(c, object) if getattr(c, "dtype", "") == "O" else c for c in chunks)
        given = {
            n: next(rest) if k is None else {c: next(rest) for c in k} for n, k in keys.items()
        }
        try:
            return add(**given)
        except ValueError as error:
            raise ValueError(f"In one chunk, {error}") from None

    def merge(*parts: Sums | None) -> Sums | None:
        aligned = [part for part in parts if part is not None]
        return plan.merge(aligned) if len(aligned) == len(parts) else None

    def finish(sums: Sums | None, columns: _Unseen) -> Any:
        if sums is None:
            # The chunks do not line up. Only now can their lengths be had, to cut them alike.
            sized = {name: _sized(value) for name, value in columns.value.items()}
            sums = _add_chunks(add_chunk, merge, sized).compute()
        return report(sums)

    return dask.delayed(finish)(_add_chunks(add_chunk, merge, columns), _Unseen(columns))


def _add_chunks(
    add_chunk: Callable[..., Any], merge: Callable[..., Any], inputs: dict[str, Any]
) -> Any:
    """The delayed sums of all chunks, or None where the inputs' chunks prove to differ."""
    lazy = {name: value for name, value in inputs.items() if _is_lazy(value)}
    if all(isinstance(v, da.Array) and not np.isnan(v.shape[0]) for v in lazy.values()):
        rows = {name: len(value) for name, value in lazy.items()}
        if len(set(rows.values())) > 1:
            raise ValueError(f"The inputs differ in rows: {rows}. Pass one row for each case.")
        # Cutting at every input's boundaries only slices chunks, and never joins them.
        ends = reduce(np.union1d, [np.cumsum((0, *value.chunks[0])) for value in lazy.values()])
        chunks = tuple(np.diff(ends).tolist()) or (0,)
        lazy = {name: value.rechunk({0: chunks}) for name, value in lazy.items()}
    # The graphs are not optimised, so that inputs from one source share its tasks: it is read once.
    pieces = {name: np.ravel(v.to_delayed(optimize_graph=False)) for name, v in lazy.items()}
    counts = {len(delayed) for delayed in pieces.values()}
    if len(counts) > 1:
        return None
    task = dask.delayed(add_chunk)
    parts = [
        task(*(pieces[name][i] if name in pieces else value for name, value in inputs.items()))
        for i in range(max(counts, default=1))
    ]
    while len(parts) > 1:
        parts = [
            dask.delayed(merge)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0]


def _is_lazy(value: Lazy) -> bool:
    return isinstance(value, da.Array | dd.Series | dd.DataFrame) and value.ndim > 0


def _unwrapped(value: Lazy) -> Lazy:
    """The Dask array inside a chunked xarray `DataArray`, or else the value itself."""
    return (
        value.data if hasattr(value, "dims") and _is_lazy(getattr(value, "data", None)) else value
    )


def _lazy_or_scalar(value: Lazy, name: str) -> Any:
    value = _unwrapped(value)
    if not dask.is_dask_collection(value):
        value = as_numbers(value, name)
        return da.from_array(value, name=False) if value.ndim else value
    return value.rechunk({1: -1}) if isinstance(value, da.Array) and value.ndim == 2 else value


def _lazy_labels(value: Lazy, name: str) -> Any:
    if dask.is_dask_collection(value := _unwrapped(value)):
        return value
    codes, labels = encode(value, name, len(value))
    return da.from_array(np.fromiter(labels, object)[codes], chunks=-1, name=False)


def _sized(value: Any) -> Any:
    """The same input as an array with known chunk lengths, which takes a pass over it."""
    if isinstance(value, dd.Series | dd.DataFrame):
        with warnings.catch_warnings(action="ignore"):  # that text becomes objects
            return value.to_dask_array(lengths=True)
    return value.copy().compute_chunk_sizes() if _is_lazy(value) and np.isnan(value.size) else value


def __dir__() -> list[str]:
    return __all__
