"""One block of rows, as the definitions see it, and its sums in each group."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from .._base.arrays import widened
from .._base.groups import Codes
from .._base.types import Array, Floats, Numbers
from .._relevance.apply import snapped
from .._relevance.control import PhiControl, curve_of
from .._relevance.hermite import relevance
from .._scores.score import Comoment, Cumulative, Staircase, Sum, Term, Total
from .lookup import table_for

#: `bincount` adds one by one, and longer runs of equal terms would drift by more than 1e-12.
_RUN = 8192
#: Each run makes a new vector of sums, so it gets at least this many rows for each of them.
ROWS_PER_GROUP = 8

_Result = TypeVar("_Result")


class _Lazy(Generic[_Result]):
    """`functools.cached_property` without its lock, on which Python 3.11's threads would queue."""

    def __init__(self, compute: Callable[[Any], _Result]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type) -> _Result:
        result = vars(instance)[self.compute.__name__] = self.compute(instance)
        return result


class Values:
    """A block of targets or predictions. `source` is a control, or else each one's relevance.

    `rows` is the length of the whole column, which decides whether a table would pay.
    """

    def __init__(self, given: Numbers, source: Any, rows: int = 0) -> None:
        self.given, self.source, self.rows = given, source, rows
        self.value = widened(given)
        self.known: dict[tuple[Staircase, Any], Array] = {}

    @_Lazy
    def position(self) -> Floats:
        return snapped(self.given, curve_of(self.source), self.value)

    @_Lazy
    def phi(self) -> Floats:
        if isinstance(self.source, PhiControl):
            return relevance(self.position, curve_of(self.source))
        return widened(self.source)

    def by_relevance(self, staircase: Staircase, parameter: Any) -> Array:
        if (key := (staircase, parameter)) not in self.known:
            table = None
            if "phi" not in vars(self) and isinstance(self.source, PhiControl):
                table = table_for(staircase, self.source, parameter, len(self.given), self.rows)
            self.known[key] = table(self.position) if table else staircase(self.phi, parameter)
        return self.known[key]

    def select(self, rows: Any) -> "Values":
        source = self.source[rows] if isinstance(self.source, np.ndarray) else self.source
        return Values(self.given[rows], source)


class Block(dict[Any, Any]):
    """One model's cases in a block of rows. As a dict, it keeps each term that it has computed.

    `own` holds the cases' own weights, and `codes` their places among `count` groups.
    """

    def __init__(
        self,
        true: Values,
        pred: Values,
        own: Numbers | None = None,
        codes: Codes | None = None,
        count: int = 1,
    ) -> None:
        self.true, self.pred, self.own, self.codes, self.count = true, pred, own, codes, count

    def __missing__(self, term: Term) -> Array:
        result = self[term] = term(self)  # type: ignore[arg-type]
        return result

    def sums(self, total: Total, infinite: bool) -> Any:
        """The rows of numbers that stand for `total`. `infinite` says that a prediction is so."""
        if isinstance(total, Comoment):
            size, u_centre, u_sum, _, u = self._centred(total.u, total.weights)
            _, v_centre, v_sum, v, _ = self._centred(total.v, total.weights)
            return size, u_centre, v_centre, u_sum, v_sum, self._add(u * v)
        if isinstance(total, Cumulative):
            # Bin 0 is for the cases that reach no level.
            bins = (self[total.level] + 1).astype(np.intp).clip(0, total.length)
            return _bincount(bins, self.product((total.term,)), total.length + 1)[:0:-1].cumsum()[
                ::-1
            ]
        return self._among(total.among)._sum(total, infinite)  # noqa: SLF001 (another Block)

    def product(self, factors: tuple[Term, ...], weighted: bool = True) -> Array:
        """Each case's product of `factors` and its own weight. None stands for 1."""
        parts = [self[factor] for factor in factors]
        if weighted and self.own is not None:
            parts.append(widened(self.own))
        return reduce(np.multiply, parts) if parts else None

    def _sum(self, total: Sum, infinite: bool) -> Any:
        terms = self.product(total.factors, total.weighted)
        if infinite and len(total.factors) > 1:  # An infinite error of weight 0 does not count.
            terms = np.where(np.isnan(terms), 0, terms)
        if not total.cancels:
            return (self._add(terms),)
        # Each term is split into a coarse part, on a grid where sums are exact, and the rest.
        big = 4 * np.abs(terms).sum()
        coarse = (terms + big) - big if math.isfinite(big) else np.zeros(len(terms))
        return self._add(coarse), self._add(terms - coarse)

    def _add(self, terms: Array) -> Array:
        if self.codes is not None:
            return _bincount(self.codes, terms, self.count)
        if terms is None:
            return len(self.true.value)
        return np.count_nonzero(terms) if terms.dtype == bool else np.add.reduce(terms)

    def _among(self, condition: Term | None) -> "Block":
        """The cases that meet `condition`. Few are rare, so costly terms are computed for few."""
        if condition is None:
            return self
        if (key := ("among", condition)) not in self:
            rows = (self[condition] > 0).nonzero()[0]
            own, codes = (None if part is None else part[rows] for part in (self.own, self.codes))
            self[key] = Block(
                self.true.select(rows), self.pred.select(rows), own, codes, self.count
            )
        return self[key]

    def _centred(self, term: Term, weights: tuple[Term, ...]) -> tuple[Array, ...]:
        """Each group's weight, its centre and the weighted sum of deviations from that; and each
        case's deviation, plain and weighted. Deviations lose nothing to a large offset.
        """
        if (key := ("centred", term, weights)) not in self:
            w, values = self.product(weights), self[term]
            size = self._add(w)
            centre = self._add(values if w is None else w * values) / (size + (size == 0))
            plain = values - (
                centre if self.codes is None else centre.take(self.codes, mode="wrap")
            )
            weighted = plain if w is None else w * plain
            self[key] = size, centre, self._add(weighted), plain, weighted
        return self[key]


def _bincount(codes: Codes, terms: Array, count: int) -> Floats:
    run = max(_RUN, ROWS_PER_GROUP * count)
    if terms is None or len(codes) <= run:
        return np.bincount(codes, terms, count).astype(float, copy=False)
    runs = (slice(start, start + run) for start in range(0, len(codes), run))
    return reduce(np.add, (np.bincount(codes[rows], terms[rows], count) for rows in runs))
