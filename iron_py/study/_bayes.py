"""The Bayesian sign test of Benavoli, Corani, Demšar and Zaffalon (2017)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import integrate, special

from .._base.alignment import refuse_reordered
from .._base.input import as_vector, finite_vector, refuse_missing, same_length
from .._base.options import choice, number
from .._base.types import Data, Floats


@dataclass(frozen=True)
class SignTest:
    """The result of `bayes_sign_test`.

    Attributes
    ----------
    left, rope, right
        The probability that a win (a difference below the ROPE), a draw or a loss is the most
        likely outcome on a new data set.
    expected
        The posterior mean share of wins, draws and losses.
    counts
        The wins, draws and losses observed.
    """

    left: float
    rope: float
    right: float
    expected: tuple[float, ...]
    counts: tuple[int, ...]


def percent_difference(scores: Data, baseline: Data) -> Floats:
    r"""The difference from a baseline in percent, so that a lower SERA is negative.

    $$100 \cdot \frac{\mathrm{scores} - \mathrm{baseline}}{|\mathrm{baseline}|}$$

    Parameters
    ----------
    scores, baseline
        Two methods' scores, one for each data set.

    Returns
    -------
    ndarray
        0 against 0 is 0, and any other score against 0 is infinite.

    Examples
    --------
    >>> from iron_py.study import percent_difference
    >>> percent_difference([90, 0], [100, 0]).tolist()
    [-10.0, 0.0]
    """
    refuse_reordered(scores=scores, baseline=baseline)
    a = finite_vector(scores, "scores")
    b = same_length(finite_vector(baseline, "baseline"), "baseline", len(a))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(a == b, 0.0, 100 * (a - b) / np.abs(b))


def bayes_sign_test(
    differences: Data, rope: float | tuple[float, float] = 1.0, *, prior_strength: float = 1.0
) -> SignTest:
    r"""Compare two methods over many data sets, by the Bayesian sign test.

    With $n_l$, $n_e$ and $n_r$ differences below, in and above the ROPE, and the prior's strength
    $s$, the chances of a win, a draw and a loss have the posterior

    $$(\theta_l, \theta_e, \theta_r) \sim \mathrm{Dirichlet}(n_l,\ n_e + s,\ n_r).$$

    Parameters
    ----------
    differences
        One percentage difference in SERA for each data set, as from `percent_difference`.
    rope
        The region of practical equivalence, ends included: `r` for [-r, r], or `(low, high)`.
        It is in the units of `differences`, so the default is ±1%.
    prior_strength
        The prior's weight, all of it on the ROPE.

    Returns
    -------
    SignTest
        The probability that each of the three is the largest. It is integrated, not sampled.

    References
    ----------
    Benavoli, Corani, Demšar and Zaffalon (2017), "Time for a change: a tutorial for comparing
    multiple classifiers through Bayesian analysis".

    Examples
    --------
    >>> from iron_py.study import bayes_sign_test
    >>> test = bayes_sign_test([-5] * 18 + [0] * 6 + [5] * 10)
    >>> [round(p, 4) for p in (test.left, test.rope, test.right)]
    [0.9313, 0.009, 0.0596]
    """
    values, ends = as_vector(differences, "differences"), finite_vector(rope, "rope")
    refuse_missing(values, "differences")
    ends = np.append(-ends, ends) if len(ends) == 1 else ends
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"rope must be a half-width of at least 0, or (low, high), not {rope!r}.")
    if not len(values):
        raise ValueError("differences is empty. Pass one for each data set.")
    low, high = ends
    # Rounding can push a difference just past the ROPE's end: 1.01 against 1 gives slightly more
    # than 1%. The slack keeps such a difference a draw.
    slack = 1e-12 * max(-low, high)
    wins, losses = int((values < low - slack).sum()), int((values > high + slack).sum())
    counts = (wins, len(values) - wins - losses, losses)
    alpha = np.add(counts, (0, number(prior_strength, "prior_strength", 0), 0))
    left, middle, right = (_chance_of_largest(alpha, k) for k in range(3))
    return SignTest(left, middle, right, tuple((alpha / alpha.sum()).tolist()), counts)


def _chance_of_largest(alpha: Floats, k: int) -> float:
    """The probability that share `k` of a Dirichlet distribution is the largest.

    The shares are independent gamma variables divided by their sum. So this is the chance that all
    other variables lie below variable `k`, averaged over the quantiles of that one.
    """
    if not alpha[k]:
        return 0.0
    others = [a for i, a in enumerate(alpha) if i != k and a]

    def beats_others(quantile: float) -> float:
        return special.gammainc(others, special.gammaincinv(alpha[k], quantile)).prod()

    return integrate.fixed_quad(np.vectorize(beats_others), 0, 1, n=1000)[0].clip(0, 1).item()


def plot_sign_tests(
    tests: Mapping[Any, SignTest], *, show: str = "probability", ax: Any = None
) -> Any:
    """Draw a bar of wins, draws and losses for each test.

    Parameters
    ----------
    tests
        Results of `bayes_sign_test`, by name.
    show
        "probability" (that each is the most likely), "expected" or "counts".
    ax
        The axes to draw on. By default they are those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from iron_py.study import bayes_sign_test, plot_sign_tests
    >>> tests = {"new vs old": bayes_sign_test([-5, -3, 0, 2])}
    >>> plot_sign_tests(tests, show="counts", ax=Figure().subplots()).get_xlabel()
    'Data sets'
    """
    from ..plot._style import ABOVE, COLOURS, LITERAL, axes, legend

    captions = {
        "probability": "Probability of being the most likely outcome",
        "expected": "Expected share of data sets",
        "counts": "Data sets",
    }
    caption = captions[choice(show, "show", captions)]
    if not isinstance(tests, Mapping) or not tests:
        raise ValueError("tests must map names to results of bayes_sign_test, and not be empty.")
    sizes = np.array(
        [getattr(test, show, (test.left, test.rope, test.right)) for test in tests.values()]
    )
    ax, rows, bars = axes(ax, (7.2, 1.2 + 0.45 * len(tests))), np.arange(len(tests)), []
    for k, (colour, ink) in enumerate([(COLOURS[0], "w"), ("0.8", "k"), (COLOURS[1], "w")]):
        part = ax.barh(rows, sizes[:, k], 0.7, sizes[:, :k].sum(axis=1), color=colour)
        wide = sizes[:, k] > 0.07 * sizes.sum(axis=1).max()
        texts = np.char.mod("%d" if show == "counts" else "%.2f", sizes[:, k])
        ax.bar_label(part, np.where(wide, texts, ""), label_type="center", color=ink)
        bars.append(part[0])
    ax.set_yticks(rows, list(map(str, tests)), **LITERAL)
    ax.set(xlabel=caption, xlim=(0, sizes.sum(axis=1).max()), ylim=(len(tests) - 0.5, -0.5))
    legend(ax, bars, ["win", "draw", "loss"], **ABOVE)
    return ax
