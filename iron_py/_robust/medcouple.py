"""The medcouple of Brys, Hubert and Struyf (2004), with robustbase's conventions."""

import numpy as np

from .._base.input import as_vector, refuse_missing, sorted_sample
from .._base.options import flag
from .._base.types import Data, Floats
from .order import median
from .selection import Integers, Pairs, kernel_of_rank

#: By default, robustbase averages the results for x and -x on samples of up to this size.
_MOST_REFLECTED = 100
#: robustbase takes a value within this relative distance of the median to be tied with it.
_TIE_TOLERANCE = 1e-14


def medcouple(x: Data, na_rm: bool = False, do_reflect: bool | None = None) -> float:  # noqa: FBT001, FBT002 (R's order)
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
    if do_reflect is not None:
        do_reflect = flag(do_reflect, "do_reflect")
    return sorted_medcouple(sorted_sample(x, "x"), reflect=do_reflect)


def sorted_medcouple(x: Floats, *, reflect: bool | None = None) -> float:
    """The medcouple of a sample that is sorted and finite."""
    if reflect is None:
        reflect = len(x) <= _MOST_REFLECTED
    if not reflect:
        return _low_median_kernel(x)
    mirrored = -x[::-1]
    return (_low_median_kernel(x) - _low_median_kernel(mirrored)) / 2


def has_near_ties(x: Floats) -> bool:
    """Whether a sorted sample has values that differ from its median only by rounding."""
    middle = median(x)
    distances = np.abs(x - middle)
    is_tied = distances <= _tie_distance(middle)
    return bool(distances[is_tied].any())


def _tie_distance(middle: float) -> float:
    """The distance from the median within which a value is tied with it."""
    return _TIE_TOLERANCE * (_TIE_TOLERANCE + abs(middle))


def _low_median_kernel(x: Floats) -> float:
    """The low median of (a - b) / (a + b), over distances a above and b below the median."""
    if len(x) < 3:
        return 0.0
    pairs = _untied_pairs(x)
    p = len(pairs.above)
    q = int(pairs.times.sum())
    if p == 0:
        return -1.0
    if q == 0:
        return 1.0

    # Values tied with the median stand on both sides of it. Their pairs have the kernels -1, 0 or
    # 1, so these are only counted. In ascending order, all the kernels are: the ties' -1s, the
    # negative ones of the p * q untied pairs, the ties' 0s, the other untied ones, the ties' 1s.
    ties = len(x) - p - q
    median_rank = ((p + ties) * (q + ties) - 1) // 2
    minus_ones = ties * q + ties * (ties - 1) // 2
    zeros = ties

    rank = median_rank - minus_ones
    if rank < 0:
        return -1.0
    if rank >= p * q + zeros:
        return 1.0
    return _kernel_with_zeros(pairs, zeros, rank)


def _kernel_with_zeros(pairs: Pairs, zeros: int, rank: int) -> float:
    """The value of a given rank among the kernels of `pairs` and a number of further zeros."""
    if zeros == 0:
        return kernel_of_rank(pairs, rank)
    negatives = int(pairs.above.searchsorted(pairs.below) @ pairs.times)
    if rank < negatives:
        return kernel_of_rank(pairs, rank)
    if rank < negatives + zeros:
        return 0.0
    return kernel_of_rank(pairs, rank - zeros)


def _untied_pairs(x: Floats) -> Pairs:
    """The distances from the median of a sorted sample, without the values tied with it."""
    middle = median(x)
    centred = x - middle
    tie_distance = _tie_distance(middle)
    first_tied = centred.searchsorted(-tie_distance, side="left")
    first_above = centred.searchsorted(tie_distance, side="right")

    descending_below = -centred[:first_tied]
    below, times = _distinct(descending_below[::-1])
    return Pairs(above=centred[first_above:], below=below, times=times)


def _distinct(ascending: Floats) -> tuple[Floats, Integers]:
    """The distinct values of a sorted vector, and how many times each occurs."""
    # An edge lies between two unequal neighbours, and at either end.
    is_edge = np.ones(len(ascending) + 1, dtype=bool)
    is_edge[1:-1] = ascending[1:] != ascending[:-1]
    edges = np.flatnonzero(is_edge)
    starts = edges[:-1]
    stops = edges[1:]
    return ascending[starts], stops - starts
