"""One model's cases in one block of rows: their terms, and the sums of those in each group."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from .._base.arrays import widened
from .._base.groups import Codes
from .._base.types import Array, Floats, Numbers
from .._scores.score import Term, share
from .values import Values

#: `bincount` adds terms one by one, so its error grows with their number. Sums over runs of this
#: many rows stay within 1e-12.
_RUN = 8192
#: Each run or block makes a new vector with a sum for each group. With at least this many rows for
#: each group, that costs less than the rows do.
ROWS_PER_GROUP = 8


class Grouping(NamedTuple):
    """The group that each case of a block is in, and the number of groups."""

    codes: Codes
    size: int


class Deviations(NamedTuple):
    """A term's values, measured from their weighted mean in each group."""

    #: For each group: its weight, its mean, and the sum of `weighted`, which is 0 but for rounding.
    weight: Array
    centre: Array
    total: Array
    #: For each case: its deviation, and that times its weight.
    plain: Floats
    weighted: Floats


class Block:
    """What the definitions know as `case`. It keeps what it has computed, for the next score.

    `own` holds the cases' own weights, if they have any.
    """

    def __init__(
        self, true: Values, pred: Values, own: Numbers | None, grouping: Grouping | None
    ) -> None:
        self.true = true
        self.pred = pred
        self.own = own
        self.grouping = grouping
        self._terms: dict[Term, Array] = {}
        self._subsets: dict[Term, Block] = {}
        self._deviations: dict[tuple[Term, tuple[Term, ...]], Deviations] = {}

    def __getitem__(self, term: Term) -> Array:
        """The term's value for each case."""
        if term not in self._terms:
            self._terms[term] = term(self)
        return self._terms[term]

    def product(self, factors: tuple[Term, ...], *, weighted: bool = True) -> Array | None:
        """Each case's product of `factors` and its own weight, or None if that is 1 for all."""
        parts = [self[factor] for factor in factors]
        if weighted and self.own is not None:
            parts.append(widened(self.own))
        return reduce(np.multiply, parts) if parts else None

    def add(self, terms: Array | None) -> Array:
        """The sum of `terms`, or with groups a vector of sums. None counts the cases."""
        if self.grouping is not None:
            return sums_by_code(self.grouping.codes, terms, self.grouping.size)
        if terms is None:
            return len(self.true.value)
        if terms.dtype == bool:
            return np.count_nonzero(terms)
        return np.add.reduce(terms)

    def among(self, condition: Term) -> Block:
        """The cases that meet `condition`. Few are rare, so costly terms are computed for few."""
        if condition not in self._subsets:
            rows = np.flatnonzero(self[condition] > 0)
            own = None if self.own is None else self.own[rows]
            grouping = self.grouping
            if grouping is not None:
                grouping = Grouping(grouping.codes[rows], grouping.size)
            subset = Block(self.true.select(rows), self.pred.select(rows), own, grouping)
            self._subsets[condition] = subset
        return self._subsets[condition]

    def deviations(self, term: Term, weights: tuple[Term, ...]) -> Deviations:
        """Products of deviations keep their digits, where those of large raw values would not."""
        key = (term, weights)
        if key not in self._deviations:
            self._deviations[key] = self._from_the_mean(self[term], self.product(weights))
        return self._deviations[key]

    def _from_the_mean(self, values: Floats, weights: Floats | None) -> Deviations:
        weight = self.add(weights)
        centre = share(self.add(values if weights is None else weights * values), weight)
        if self.grouping is None:
            plain = values - centre
        else:
            # Every code is in bounds, and "wrap" is the mode that does not check that.
            plain = values - centre.take(self.grouping.codes, mode="wrap")
        weighted = plain if weights is None else weights * plain
        return Deviations(weight, centre, self.add(weighted), plain, weighted)


def sums_by_code(codes: Codes, terms: Array | None, count: int) -> Floats:
    """For each code below `count`, the sum of its cases' terms. None counts the cases."""
    run = max(_RUN, ROWS_PER_GROUP * count)
    if terms is None or len(codes) <= run:
        return np.bincount(codes, terms, count).astype(float, copy=False)
    sums = np.zeros(count)
    for start in range(0, len(codes), run):
        rows = slice(start, start + run)
        sums += np.bincount(codes[rows], terms[rows], count)
    return sums
