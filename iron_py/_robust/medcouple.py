"""The medcouple of Brys, Hubert and Struyf (2004), with robustbase's conventions."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .._base.blocks import sum_blocks
from .._base.input import as_vector, refuse_missing, sorted_sample
from .._base.options import flag
from .._base.types import Data, Floats
from .order import median

Counts = NDArray[np.int64]

_GOLDEN = (math.sqrt(5) - 1) / 2
#: Ratios this close differ only by the rounding of a product and a quotient.
_SLACK = 2 * np.finfo(np.float64).eps
#: With more than `_LONG` distances, the answer is first estimated from one in `_THIN` of them.
_LONG, _THIN = 2**18, 33


def medcouple(x: Data, na_rm: bool = False, do_reflect: bool | None = None) -> float:
    r"""Robust skewness, from -1 to 1, as `robustbase::mc` computes it.

    With the sample's median $m$, it is the low median, over all pairs $x_i \le m \le x_j$, of

    $$h(x_i, x_j) = \frac{(x_j - m) - (m - x_i)}{x_j - x_i}.$$

    The $k^2$ pairs of $k$ values tied with $m$ give $k$ zeros, and equally many of -1 and 1.

    Parameters
    ----------
    x
        The sample.
    na_rm
        Drop missing values instead of refusing them.
    do_reflect
        Average the results for `x` and `-x`. By default this is done for up to 100 values.

    Returns
    -------
    float
        Positive for a longer right tail. It is 0 for fewer than three values.

    References
    ----------
    Brys, Hubert and Struyf (2004), "A robust measure of skewness".

    Examples
    --------
    >>> from iron_py import medcouple
    >>> medcouple([1, 4, 4, 6, 9])
    0.125
    """
    x = as_vector(x, "x")
    if not flag(na_rm, "na_rm"):
        refuse_missing(x, "x", "Pass na_rm=True to drop them.")
    reflect = None if do_reflect is None else flag(do_reflect, "do_reflect")
    return sorted_medcouple(sorted_sample(x, "x"), reflect)


def sorted_medcouple(x: Floats, reflect: bool | None = None) -> float:
    if len(x) <= 100 if reflect is None else reflect:
        return (_low_median_kernel(x) - _low_median_kernel(-x[::-1])) / 2
    return _low_median_kernel(x)


def has_near_ties(x: Floats) -> bool:
    """Whether a sorted sample has values that differ from its median only by rounding."""
    centred, eps = _centre(x)
    return bool(centred[np.abs(centred) <= eps].any())


def _centre(x: Floats) -> tuple[Floats, float]:
    """Distances from the median, and the distance within which a value is tied with it."""
    middle = median(x)
    return x - middle, 1e-14 * (1e-14 + abs(middle))


def _low_median_kernel(x: Floats) -> float:
    """The low median of (a - b) / (a + b), over distances a above and b below the median."""
    if len(x) < 3:
        return 0.0
    centred, eps = _centre(x)
    above = centred[centred.searchsorted(eps, "right") :]
    below, times = _distinct(-centred[: centred.searchsorted(-eps)][::-1])
    p, q = len(above), int(times.sum())
    if not p or not q:
        return 1.0 if p else -1.0

    # Ties with the median stand on both sides. Their pairs are all -1, 0 or 1, so they are
    # counted, and only the p * q other pairs are searched.
    ties = len(x) - p - q
    rank = ((p + ties) * (q + ties) - 1) // 2 - ties * q - ties * (ties - 1) // 2
    if rank < 0:
        return -1.0
    if rank >= p * q + ties:
        return 1.0
    if ties and rank >= (negative := int(above.searchsorted(below) @ times)):
        if rank < negative + ties:
            return 0.0
        rank -= ties
    return _select(above, below, times, rank)


def _distinct(x: Floats) -> tuple[Floats, Counts]:
    """The distinct values of a sorted vector, and how many times each occurs."""
    is_edge = np.ones(len(x) + 1, dtype=bool)
    np.not_equal(x[1:], x[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    return x[edges[:-1]], edges[1:] - edges[:-1]


def _select(a: Floats, b: Floats, times: Counts, rank: int) -> float:
    """The kernel of 0-based `rank` among all pairs of two ascending, positive vectors.

    b[j] stands for times[j] equal values. The kernel rises with a / b, so the candidates left
    for b[j] are a run a[start[j]:stop[j]]. Pivots are guessed just either side of the wanted rank,
    and an exact count shows which pairs each rules out. So a poor guess costs only time.
    """
    start, stop = np.zeros(len(b), np.int64), np.full(len(b), len(a), np.int64)
    cut = np.empty_like(start)

    def rules_out(ratio: float, higher: bool) -> bool:
        """Drop the pairs from `ratio` up (or down), unless the wanted one is among them."""
        side: Literal["left", "right"] = "left" if higher else "right"
        limit = ratio * (1 - _SLACK if higher else 1 + _SLACK)

        def count(block: slice) -> int:
            # The keys ascend, so only the part of `a` between the first and the last is searched.
            keys = b[block] * limit
            first, last = a.searchsorted((keys[0], keys[-1]), side)
            np.add(a[first:last].searchsorted(keys, side), first, out=cut[block])
            return int(cut[block] @ times[block])

        if (sum_blocks(len(b), count, cost=25, length=2**13) > rank) != higher:
            return False
        tighter, bound = (np.minimum, stop) if higher else (np.maximum, start)
        tighter(bound, cut, out=bound)
        return True

    for ratio, higher in _estimates(a, b, times, rank):
        rules_out(ratio, higher)
    # Once this few candidates are left, listing them is quicker than another round.
    few = min(max(4096, 4 * len(b)), 2**21)
    while (total := int(stop @ times) - (passed := int(start @ times))) > few:
        i, j = _sample(start, stop, times, size=min(max(512, len(b) // 2), 2**16))
        ratios = a[i] / b[j]
        centre, margin = (rank - passed) / total * len(i), len(i) ** 0.4 / 2 + 1
        for place, higher in (centre - margin, False), (centre + margin, True):
            nth = min(max(int(place), 0), len(i) - 1)
            pivot = ratios.argpartition(nth)[nth]
            # A pivot that rules out neither side is the answer.
            if not (rules_out(ratios[pivot], higher) or rules_out(ratios[pivot], not higher)):
                return float(_kernel(a[i[pivot]], b[j[pivot]]))

    j = (stop > start).nonzero()[0]
    j = j.repeat(times[j])
    widths = stop[j] - start[j]
    i = (stop[j] - widths.cumsum()).repeat(widths) + np.arange(total)
    return float(np.partition(_kernel(a[i], b[j].repeat(widths)), rank - passed)[rank - passed])


def _estimates(a: Floats, b: Floats, times: Counts, rank: int) -> Iterator[tuple[float, bool]]:
    """Ratios just below and just above the wanted one, from a thinned copy of a long `b`."""
    if len(b) > _LONG:
        starts = np.arange(0, len(b), _THIN)
        middles = b[np.minimum(starts + _THIN // 2, len(b) - 1)]
        sizes = np.add.reduceat(times, starts)
        # Each run adds an independent error to a rank, of a few times the run's size.
        margin = 16 * math.isqrt(sizes @ sizes)
        for near, higher in (rank - margin, False), (rank + margin, True):
            if 0 <= near < len(a) * sizes.sum() and (h := _select(a, middles, sizes, near)) < 1:
                yield (1 + h) / (1 - h), higher


def _kernel(a: Floats, b: Floats) -> Floats:
    return (a - b) / (a + b)


def _sample(start: Counts, stop: Counts, times: Counts, size: int) -> tuple[Counts, Counts]:
    """Indices of candidate pairs. Steps of the golden ratio spread them evenly, without chance."""
    steps, ends = np.arange(size) + 0.5, stop - start
    np.multiply(ends, times, ends).cumsum(out=ends)
    j = ends.searchsorted((steps * (ends[-1] / size)).astype(np.int64), "right")
    steps *= _GOLDEN
    return start[j] + ((steps - np.floor(steps)) * (stop[j] - start[j])).astype(np.int64), j
