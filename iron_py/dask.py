"""Lazy `phi`, `ser` and `sera` on Dask arrays and data frames. Needs the `dask` extra.

The arguments are those of the eager functions. `ser` and `sera` return a `Delayed`; call
`.compute()` on it. Rows are matched by position, however the inputs are chunked.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np

from ._base.alignment import refuse_reordered
from ._base.extras import needs
from ._base.input import as_column, as_numbers, columns_of
from ._base.models import model_names
from ._base.options import choice, flag, number
from ._base.types import NanPolicy
from ._metrics.cases import NAN_POLICIES, Cases, read_cases, relevance_source
from ._metrics.passes import add_ser, add_sera
from ._metrics.steps import DEFAULT_STEP, checked_step, cutoffs
from ._metrics.totals import Totals
from ._relevance.control import Relevance, as_relevance
from ._relevance.fit import phi_control
from ._relevance.phi import phi as eager_phi

with needs("dask"):
    import dask
    import dask.array as da
    import dask.dataframe as dd

__all__ = ["phi", "ser", "sera"]

#: A Dask array, Series or data frame, or anything that the eager functions take.
Lazy: TypeAlias = Any

#: The most rows that `phi` gathers on one worker to fit relevance: 800 MB, and five times that
#: at the peak.
_MAX_FIT_ROWS = 100_000_000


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

    Parameters
    ----------
    trues, preds, phi_trues, ph, t, nan_policy, sample_weight
        As for `iron_py.ser`. Any of the columns may be a Dask collection.

    Returns
    -------
    dask.delayed.Delayed
        Its `compute()` gives what `iron_py.ser` does.

    Examples
    --------
    >>> import dask.array as da
    >>> from iron_py.dask import ser
    >>> y = da.from_array([1, 2, 9], chunks=2)
    >>> ser(y, y + 2, phi_trues=y / 9, t=0.5).compute()
    4.0
    """
    add = partial(add_ser, t=number(t, "t"))
    return _score(
        trues, preds, phi_trues, ph, nan_policy, sample_weight, add, report=Totals.by_name
    )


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
    trues, preds, phi_trues, ph, return_err, norm, nan_policy, sample_weight
        As for `iron_py.sera`. Any of the columns may be a Dask collection.
    pl, m_name
        `pl=True` is refused. To draw, compute `return_err=True` and use `plot.ser_curves`.
    step
        As for `iron_py.sera`, but None gives no curve.

    Returns
    -------
    dask.delayed.Delayed
        Its `compute()` gives what `iron_py.sera` does.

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
        cutoffs(step)  # refuses a curve that chunks cannot share
    add = partial(add_sera, step=step, curve=curve, norm=flag(norm, "norm"))
    report = partial(Totals.with_curves, step=step) if curve else Totals.by_name
    return _score(trues, preds, phi_trues, ph, nan_policy, sample_weight, add, report)


class _Unseen:
    """Carries a value into a task without Dask computing the collections in it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _score(
    trues: Lazy,
    preds: Lazy,
    phi_trues: Lazy | None,
    ph: Relevance | None,
    nan_policy: NanPolicy,
    sample_weight: Lazy | None,
    add: Callable[[Cases], Totals],
    report: Callable[[Totals], Any],
) -> Any:
    choice(nan_policy, "nan_policy", NAN_POLICIES)
    refuse_reordered(trues=trues, preds=preds, phi_trues=phi_trues, sample_weight=sample_weight)
    source = relevance_source(phi_trues, ph)
    control = source if callable(source) else None
    # One flat list of named inputs: the target, any relevance and weights, and then the models.
    named = None if _is_lazy(preds) else columns_of(preds, "preds")
    if isinstance(preds, dd.DataFrame):
        named = {name: preds[name] for name in preds.columns}
    optional = {"phi_trues": None if control else source, "sample_weight": sample_weight}
    inputs = {"trues": trues} | {name: v for name, v in optional.items() if v is not None}
    leading = list(inputs)
    inputs |= {"preds": preds} if named is None else {f"preds[{k!r}]": v for k, v in named.items()}
    inputs = {name: _lazy_or_scalar(value, name) for name, value in inputs.items()}
    keys = None if named is None else model_names(preds, named)

    def add_chunk(y: Lazy, *rest: Lazy) -> Totals | None:
        if len({len(chunk) for chunk in (y, *rest) if np.ndim(chunk)}) > 1:
            return None
        given, columns = dict(zip(leading[1:], rest, strict=False)), rest[len(leading) - 1 :]
        relevance, own = given.get("phi_trues"), given.get("sample_weight")
        models: Lazy = columns[0] if keys is None else dict(zip(keys, columns, strict=True))
        try:
            return add(read_cases(y, models, relevance, control, nan_policy, own))
        except ValueError as error:
            raise ValueError(f"In one chunk, {error}") from None

    def finish(totals: Totals | None, inputs: _Unseen) -> Any:
        if totals is None:
            # The chunks do not line up. Only now can their lengths be had, to cut them alike.
            sized = {name: _sized(value) for name, value in inputs.value.items()}
            totals = _add_chunks(add_chunk, sized).compute()
        return report(totals)

    return dask.delayed(finish)(_add_chunks(add_chunk, inputs), _Unseen(inputs))


def _add_chunks(add_chunk: Callable[..., Totals | None], inputs: dict[str, Any]) -> Any:
    """The delayed totals of all chunks, or None where the inputs' chunks prove to differ."""
    lazy = {name: value for name, value in inputs.items() if _is_lazy(value)}
    if all(isinstance(v, da.Array) and not np.isnan(v.shape[0]) for v in lazy.values()):
        rows = {name: len(value) for name, value in lazy.items()}
        if len(set(rows.values())) > 1:
            raise ValueError(f"The inputs differ in rows: {rows}. Pass one row for each case.")
        # Cutting at every input's boundaries only slices chunks, and never joins them.
        ends = reduce(np.union1d, [np.cumsum((0, *value.chunks[0])) for value in lazy.values()])
        chunks = tuple(np.diff(ends).tolist()) or (0,)
        lazy = {name: value.rechunk({0: chunks}) for name, value in lazy.items()}
    # Unoptimised, so that inputs from one source share its tasks and it is read once.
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
        parts = [dask.delayed(_merge)(*parts[i : i + 16]) for i in range(0, len(parts), 16)]
    return parts[0]


def _merge(*parts: Totals | None) -> Totals | None:
    aligned = [part for part in parts if part is not None]
    return reduce(Totals.merge, aligned) if len(aligned) == len(parts) else None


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


def _sized(value: Any) -> Any:
    """The same input as an array with known chunk lengths, which takes a pass over it."""
    if isinstance(value, dd.Series | dd.DataFrame):
        return value.to_dask_array(lengths=True)
    return value.copy().compute_chunk_sizes() if _is_lazy(value) and np.isnan(value.size) else value


def __dir__() -> list[str]:
    return __all__
