"""Relevance for each chunk of a lazy target, under a given control or one that is fitted first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._base.input import as_column
from .._relevance.control import Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ._inputs import Lazy, Unseen, is_lazy, unwrapped, with_known_chunks

#: The most rows that are gathered on one worker to fit relevance. They take 800 MB, and the fit
#: takes five times that at its peak.
_MAX_FIT_ROWS = 100_000_000


def lazy_phi(y: Lazy, phi_parms: Relevance | None) -> Lazy:
    """The body of `iron_py.dask.phi`."""
    column = _one_lazy_column(y)
    if phi_parms is None:
        relevance = dask.delayed(_fitted_relevance)(Unseen(column))
    else:
        given = partial(phi, phi_parms=as_relevance(phi_parms, "phi_parms"))
        relevance = dask.delayed(given, traverse=False)
    if isinstance(column, da.Array):
        # "i" names the axis of rows. `relevance` has no axes, so every chunk gets all of it.
        return da.blockwise(_phi_of_chunk, "i", column, "i", relevance, None, meta=np.empty(0))
    return column.map_partitions(_phi_of_chunk, relevance, meta=(column.name, "float64"))


def _one_lazy_column(y: Lazy) -> Lazy:
    """The target as a Dask Series, or a Dask array of one dimension."""
    y = unwrapped(y)
    if not is_lazy(y):
        return da.from_array(as_column(y, "y"))
    if y.ndim == 1:
        return y
    if y.ndim > 2 or y.shape[1] != 1:
        raise ValueError(f"y must be one column, but has {y.ndim} dimensions. Select one.")
    if isinstance(y, da.Array):
        return y[:, 0]
    return y[y.columns[0]]


def _fitted_relevance(y: Unseen) -> Callable[[Any], Any]:
    """Fit a control on all of `y`, which comes uncomputed so that it can be counted first."""
    rows = len(with_known_chunks(y.value))
    if rows > _MAX_FIT_ROWS:
        raise ValueError(
            f"y has {rows:,} rows, too many to fit relevance on one worker. Pass "
            "phi_parms=phi_control(sample), with a random sample of some millions."
        )
    control = phi_control(y.value.compute())
    return partial(phi, phi_parms=control)


def _phi_of_chunk(chunk: Any, relevance: Callable[[Any], Any]) -> Any:
    """An array for an array, and a Series with the same index and name for a Series."""
    values = relevance(chunk)
    if isinstance(chunk, np.ndarray):
        return values
    return type(chunk)(values, index=chunk.index, name=chunk.name)
