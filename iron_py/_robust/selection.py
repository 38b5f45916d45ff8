"""Finding the medcouple's kernel of a given rank, without listing all pairs.

A pair is a distance a above the median and a distance b below it. Its kernel, (a - b) / (a + b),
rises with the ratio a / b. So for each b, the pairs under any ratio are those with the first few a,
and a binary search counts them.

Each round guesses two ratios, just either side of the wanted rank, and drops the pairs that an
exact count shows to lie beyond them. A poor guess therefore costs time, but never accuracy. When
few pairs are left, they are listed.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats

type Integers = NDArray[np.int64]

#: Ratios this close differ only by the rounding of a product and a quotient.
_SLACK = 2 * np.finfo(np.float64).eps
#: Multiples of the golden ratio spread evenly over an interval, without any use of chance.
_GOLDEN = (math.sqrt(5) - 1) / 2

#: Listing the candidates is quicker than another round once each b has about this many.
_LISTED_PER_DISTANCE = 4
#: The bounds on the number of candidates at which they are listed.
_FEWEST_LISTED = 4096
_MOST_LISTED = 2**21
#: The bounds on the number of candidates that a round guesses its ratios from.
_FEWEST_SAMPLED = 512
_MOST_SAMPLED = 2**16
#: The error of a rank in an evenly spread sample grows about as this power of the sample's size.
_ERROR_EXPONENT = 0.4

#: With more distances b than this, the answer is first estimated from a thinned copy of them.
_LONG = 2**18
#: The thinned copy has one distance for each run of this many.
_RUN = 33
#: The estimates lie this many times the error of thinning away from the wanted rank.
_SAFETY = 16


class Pairs(NamedTuple):
    """All pairs of a distance above the median and a distance below it."""

    #: The distances a, which are positive and ascending.
    above: Floats
    #: The distinct distances b, which are positive and ascending too.
    below: Floats
    #: How many times each distance b occurs.
    times: Integers


class _Candidates:
    """The pairs that may still be the one of the wanted rank.

    For `below[j]`, these are its pairs with `above[start[j]:stop[j]]`.
    """

    def __init__(self, pairs: Pairs, rank: int) -> None:
        self.pairs = pairs
        self.rank = rank
        self.start = np.zeros(len(pairs.below), np.int64)
        self.stop = np.full(len(pairs.below), len(pairs.above), np.int64)

    def count(self) -> int:
        return self._pairs_before(self.stop) - self._pairs_before(self.start)

    def wanted_rank(self) -> int:
        """The rank of the wanted pair among the candidates."""
        return self.rank - self._pairs_before(self.start)

    def drop_up_to(self, ratio: float) -> bool:
        """Drop the pairs up to `ratio`, unless the wanted one is among them. Say if it did."""
        cuts = self._cuts(ratio * (1 + _SLACK), side="right")
        if self._pairs_before(cuts) > self.rank:
            return False
        np.maximum(self.start, cuts, out=self.start)
        return True

    def drop_from(self, ratio: float) -> bool:
        """Drop the pairs from `ratio` on, unless the wanted one is among them. Say if it did."""
        cuts = self._cuts(ratio * (1 - _SLACK), side="left")
        if self._pairs_before(cuts) <= self.rank:
            return False
        np.minimum(self.stop, cuts, out=self.stop)
        return True

    def kernels(self) -> Floats:
        """The kernel of every candidate."""
        # A distance b that still has candidates gets one run of them for each time that it occurs.
        runs = np.flatnonzero(self.stop > self.start)
        runs = runs.repeat(self.pairs.times[runs])
        lengths = self.stop[runs] - self.start[runs]
        # The runs are laid end to end. Adding its run's shift to a place gives the index of its a.
        shifts = self.stop[runs] - lengths.cumsum()
        places = np.arange(lengths.sum())
        a = self.pairs.above[places + shifts.repeat(lengths)]
        b = self.pairs.below[runs].repeat(lengths)
        return _kernel(a, b)

    def _cuts(self, ratio: float, side: Literal["left", "right"]) -> Integers:
        """For each distance b, the position in `above` at which a / b passes `ratio`."""
        with np.errstate(all="ignore"):
            limits = self.pairs.below * ratio
        return self.pairs.above.searchsorted(limits, side=side)

    def _pairs_before(self, positions: Integers) -> int:
        """The number of pairs that come before a position in `above` for each distance b."""
        return int(positions @ self.pairs.times)


def kernel_of_rank(pairs: Pairs, rank: int) -> float:
    """The kernel of the given rank among all pairs. The least has rank 0."""
    candidates = _Candidates(pairs, rank)
    if len(pairs.below) > _LONG:
        _drop_by_estimates(candidates)

    few = _within(_LISTED_PER_DISTANCE * len(pairs.below), _FEWEST_LISTED, _MOST_LISTED)
    while candidates.count() > few:
        found = _drop_by_sample(candidates)
        if found is not None:
            return found

    wanted = candidates.wanted_rank()
    partitioned = np.partition(candidates.kernels(), wanted)
    return float(partitioned[wanted])


def _drop_by_sample(candidates: _Candidates) -> float | None:
    """Play one round. It returns the wanted kernel if a guess happens to hit it."""
    pairs = candidates.pairs
    size = _within(len(pairs.below) // 2, _FEWEST_SAMPLED, _MOST_SAMPLED)
    in_above, in_below = _sample(candidates.start, candidates.stop, pairs.times, size=size)
    a = pairs.above[in_above]
    b = pairs.below[in_below]
    ratios = a / b

    expected_rank = candidates.wanted_rank() / candidates.count() * len(ratios)
    margin = len(ratios) ** _ERROR_EXPONENT / 2 + 1

    # If the pairs on neither side of a guess can be dropped, the guess is the wanted pair.
    low = _index_of_rank(ratios, expected_rank - margin)
    if not (candidates.drop_up_to(ratios[low]) or candidates.drop_from(ratios[low])):
        return float(_kernel(a[low], b[low]))
    high = _index_of_rank(ratios, expected_rank + margin)
    if not (candidates.drop_from(ratios[high]) or candidates.drop_up_to(ratios[high])):
        return float(_kernel(a[high], b[high]))
    return None


def _sample(
    start: Integers, stop: Integers, times: Integers, size: int
) -> tuple[Integers, Integers]:
    """An evenly spread sample of the candidates, as their indices in `above` and in `below`."""
    steps = np.arange(size) + 0.5

    # Each distance b is drawn in proportion to the number of its candidates.
    lengths = stop - start
    running_count = (lengths * times).cumsum()
    places = (steps * (running_count[-1] / size)).astype(np.int64)
    in_below = running_count.searchsorted(places, side="right")

    multiples = steps * _GOLDEN
    shares = multiples - np.floor(multiples)
    offsets = (shares * lengths[in_below]).astype(np.int64)
    in_above = start[in_below] + offsets
    return in_above, in_below


def _drop_by_estimates(candidates: _Candidates) -> None:
    """Drop the pairs beyond two estimates, which come from a thinned copy of the distances b.

    This exists only for speed. It takes the place of the first rounds, which makes `phi_control`
    about 1.4 times as fast on a million values, and 1.7 times on five million.
    """
    thinned = _thinned(candidates.pairs)
    # Each run adds an independent error to a rank, of a few times the run's size.
    margin = _SAFETY * math.isqrt(thinned.times @ thinned.times)
    low = _ratio_of_rank(thinned, candidates.rank - margin)
    if low is not None:
        candidates.drop_up_to(low)
    high = _ratio_of_rank(thinned, candidates.rank + margin)
    if high is not None:
        candidates.drop_from(high)


def _thinned(pairs: Pairs) -> Pairs:
    """As many pairs, in which the middle of each run of distances b stands for the whole run."""
    starts = np.arange(0, len(pairs.below), _RUN)
    middles = np.minimum(starts + _RUN // 2, len(pairs.below) - 1)
    run_sizes = np.add.reduceat(pairs.times, starts)
    return Pairs(pairs.above, below=pairs.below[middles], times=run_sizes)


def _ratio_of_rank(pairs: Pairs, rank: int) -> float | None:
    """The ratio a / b of the given rank, or None if there is no such rank or no finite ratio."""
    count = len(pairs.above) * pairs.times.sum()
    if not 0 <= rank < count:
        return None
    kernel = kernel_of_rank(pairs, rank)
    if kernel >= 1:
        return None
    return (1 + kernel) / (1 - kernel)


def _kernel(a: Floats, b: Floats) -> Floats:
    return (a - b) / (a + b)


def _index_of_rank(values: Floats, rank: float) -> int:
    """The index of the value that has this rank, or else the nearest rank that exists."""
    whole_rank = _within(int(rank), 0, len(values) - 1)
    return int(values.argpartition(whole_rank)[whole_rank])


def _within(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)
