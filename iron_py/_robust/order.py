"""Order statistics without a full sort."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from .._base.input import LARGEST, sorted_sample
from .._base.types import Floats


class PartlySorted:
    """Answers as the sorted array would, but partitions only around the ranks asked for."""

    def __init__(self, values: Floats) -> None:
        # `settled` lists the ranks whose values are already in their sorted places.
        self.values, self.settled = values.copy(), [-1, len(values)]

    def __len__(self) -> int:
        return len(self.values)

    def item(self, rank: int) -> float:
        i = bisect_left(self.settled, rank)
        if self.settled[i] != rank:
            start = self.settled[i - 1] + 1
            self.values[start : self.settled[i]].partition(rank - start)
            self.settled.insert(i, rank)
        return self.values.item(rank)

    def searchsorted(self, value: float, side: str = "left") -> int:
        before = self.values < value if side == "left" else self.values <= value
        return int(np.count_nonzero(before))


Ordered = Floats | PartlySorted


def ordered(values: Floats, name: str, fully: bool) -> Ordered:
    """A sample to fit on. Small or heavily tied ones are quicker to sort than to partition."""
    if not fully and len(values) >= 8192:
        probe = np.sort(values[:: len(values) // 256])
        varied = np.count_nonzero(probe[1:] != probe[:-1]) > 0.75 * len(probe)
        if varied and -LARGEST <= values.min() <= values.max() <= LARGEST:
            return PartlySorted(values)
    return sorted_sample(values, name)  # which also deals with missing and infinite values


def median(x: Ordered, start: int = 0, stop: int | None = None) -> float:
    """The median of the values whose ranks are in `range(start, stop)`."""
    ends = start + (len(x) if stop is None else stop)
    return 0.5 * (x.item((ends - 1) // 2) + x.item(ends // 2))


def argsort_with_ties(values: Floats, ties: NDArray[np.intp]) -> NDArray[np.intp]:
    """`np.lexsort((ties, values))` for a permutation `ties`, in a third of its time."""
    order = values.argsort()
    ascending = values[order]
    if (rises := ascending[1:] != ascending[:-1]).all():
        return order
    # A sort is quicker than an argsort, so each value's rank and tie-breaker become one integer.
    keys = np.sort(np.append(0, rises.cumsum()) * len(values) + ties[order])
    owner = np.empty_like(order)
    owner[ties] = np.arange(len(values))
    return owner[keys % len(values)]
