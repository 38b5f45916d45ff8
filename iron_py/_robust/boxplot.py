"""Tukey's boxplot, and the skew-adjusted boxplot of Hubert and Vandervieren (2008)."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from .._base.docs import shares_docs
from .._base.input import as_vector
from .._base.options import number
from .._base.types import Data, Floats
from .medcouple import sorted_medcouple
from .order import Ordered, median, ordered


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
    coef, a, b = number(coef, "coef", 0), number(a, "a", -700, 700), number(b, "b", -700, 700)
    sample = ordered(x, "x", fully=bool(a or b))
    stats, fence = box(sample, coef, a, b)
    notch = 1.58 * (stats[3] - stats[1]) / math.sqrt(len(sample))
    conf = np.array([stats[2] - notch, stats[2] + notch])
    out = x[(x < fence[0]) | (x > fence[1])]
    return BoxStats(np.array(stats), len(sample), conf, np.array(fence), out)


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


def box(x: Ordered, coef: float, a: float, b: float) -> tuple[list[float], tuple[float, float]]:
    """The five statistics and the two fences. Unless `a = b = 0`, `x` must be fully sorted."""
    n, middle = len(x), median(x)
    # Tukey's hinges are the medians of the two halves, which share the middle value of an odd n.
    q1, q3 = median(x, stop=(n + 1) // 2), median(x, start=n // 2)
    if coef == 0:
        return [x.item(0), q1, middle, q3, x.item(n - 1)], (math.nan, math.nan)
    mc = sorted_medcouple(cast(Floats, x)) if (a or b) and q1 < q3 else 0.0
    if mc < 0:
        a, b = -b, -a
    low = q1 - coef * math.exp(a * mc) * (q3 - q1)
    high = q3 + coef * math.exp(b * mc) * (q3 - q1)
    first, last = int(x.searchsorted(low)), int(x.searchsorted(high, "right")) - 1
    return [x.item(first), q1, middle, q3, x.item(last)], (low, high)
