"""Tukey's boxplot, and the skew-adjusted boxplot of Hubert and Vandervieren (2008)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.docs import shares_docs
from .._base.input import as_vector, sorted_sample
from .._base.options import number
from .._base.types import Data, Floats
from .medcouple import sorted_medcouple
from .order import median

#: The notch reaches this many times IQR / sqrt(n) from the median, as in R.
_NOTCH = 1.58
#: The exponential of a larger number than about this would overflow.
_LARGEST_EXPONENT = 700


class Box(NamedTuple):
    """The marks of a boxplot, from low to high. The fences are NaN if there are none."""

    low_fence: float
    low_whisker: float
    q1: float
    median: float
    q3: float
    high_whisker: float
    high_fence: float


@dataclass(frozen=True, eq=False)
class BoxStats:
    """What a boxplot draws, under R's names.

    Attributes
    ----------
    stats
        Lower whisker, lower hinge, median, upper hinge and upper whisker.
    n
        The number of values that are not missing.
    conf
        The ends of the notch, `median ± 1.58 IQR / sqrt(n)`.
    fence
        The limits past which a value is an outlier. NaN for `coef=0`, which has none.
    out
        The outliers, in the order of the input.
    """

    stats: Floats
    n: int
    conf: Floats
    fence: Floats
    out: Floats


def adjbox_stats(x: Data, coef: float = 1.5, a: float = -4, b: float = 3) -> BoxStats:
    r"""Statistics of the adjusted boxplot, as `robustbase::adjboxStats` computes them.

    With Tukey's hinges $Q_1$ and $Q_3$, and a `medcouple` $M \ge 0$, the fences are

    $$Q_1 - \mathrm{coef} \cdot e^{aM} (Q_3 - Q_1), \qquad
    Q_3 + \mathrm{coef} \cdot e^{bM} (Q_3 - Q_1).$$

    For $M < 0$, $(a, b)$ becomes $(-b, -a)$.

    Parameters
    ----------
    x
        The sample. NaN is dropped.
    coef
        The fences' distance from the box, in interquartile ranges. 0 gives no fences.
    a, b
        How strongly skewness moves the fence of the short tail, and that of the long one.

    Returns
    -------
    BoxStats
        The whiskers are the outermost values that are not past a fence.

    References
    ----------
    Hubert and Vandervieren (2008), "An adjusted boxplot for skewed distributions".

    Examples
    --------
    >>> from iron_py import adjbox_stats
    >>> adjbox_stats([1, 2, 3, 4, 5, 7, 30]).fence.round(5).tolist()
    [-1.01918, 13.08676]
    """
    x = as_vector(x, "x")
    coef = number(coef, "coef", low=0)
    a = number(a, "a", low=-_LARGEST_EXPONENT, high=_LARGEST_EXPONENT)
    b = number(b, "b", low=-_LARGEST_EXPONENT, high=_LARGEST_EXPONENT)
    sample = sorted_sample(x, "x")

    box = box_of(sample, coef, a=a, b=b)
    notch = _NOTCH * (box.q3 - box.q1) / math.sqrt(len(sample))
    is_outlier = (x < box.low_fence) | (x > box.high_fence)
    return BoxStats(
        stats=np.array([box.low_whisker, box.q1, box.median, box.q3, box.high_whisker]),
        n=len(sample),
        conf=np.array([box.median - notch, box.median + notch]),
        fence=np.array([box.low_fence, box.high_fence]),
        out=x[is_outlier],
    )


@shares_docs(adjbox_stats)
def boxplot_stats(x: Data, coef: float = 1.5) -> BoxStats:
    r"""Statistics of the standard boxplot, as R's `boxplot.stats` computes them.

    $Q_1$ and $Q_3$ are Tukey's hinges, which `numpy.percentile` does not give. The fences are

    $$Q_1 - \mathrm{coef} \cdot (Q_3 - Q_1), \qquad Q_3 + \mathrm{coef} \cdot (Q_3 - Q_1).$$

    References
    ----------
    Tukey (1977), "Exploratory Data Analysis".

    Examples
    --------
    >>> from iron_py import boxplot_stats
    >>> boxplot_stats([1, 2, 3, 4, 5, 7, 30]).stats.tolist()
    [1.0, 2.5, 4.0, 6.0, 7.0]
    """
    return adjbox_stats(x, coef, a=0, b=0)


def box_of(x: Floats, coef: float, *, a: float, b: float) -> Box:
    """The boxplot of a sorted sample, as `adjbox_stats` defines it. `a = b = 0` gives Tukey's."""
    n = len(x)
    # Tukey's hinges are the medians of the two halves, which share the middle value of an odd n.
    q1 = median(x[: (n + 1) // 2])
    q3 = median(x[n // 2 :])

    if coef == 0:
        return Box(math.nan, x.item(0), q1, median(x), q3, x.item(-1), math.nan)

    # The skewness is slow to compute, so it is left out where it cannot move a fence.
    needs_skewness = (a != 0 or b != 0) and q1 < q3
    mc = sorted_medcouple(x) if needs_skewness else 0.0
    if mc < 0:
        a, b = -b, -a
    low_fence = q1 - coef * math.exp(a * mc) * (q3 - q1)
    high_fence = q3 + coef * math.exp(b * mc) * (q3 - q1)

    first_inside = x.searchsorted(low_fence, side="left")
    last_inside = x.searchsorted(high_fence, side="right") - 1
    return Box(low_fence, x.item(first_inside), q1, median(x), q3, x.item(last_inside), high_fence)
