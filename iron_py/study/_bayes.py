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

#: Rounding can push a difference just past the ROPE's end: 1.01 against 1 gives slightly more than
#: 1%. Widening the ROPE by this share keeps such a difference a draw.
_ROPE_SLACK = 1e-12
_QUADRATURE_POINTS = 1000

_CAPTIONS = {
    "probability": "Probability of being the most likely outcome",
    "expected": "Expected share of data sets",
    "counts": "Data sets",
}
#: A figure's width, its height without bars, and the height that each bar adds, in inches.
_WIDTH = 7.2
_MARGIN = 1.2
_ROW_HEIGHT = 0.45
#: A part of a bar shows its number only if it takes more than this share of the longest bar.
_LABELLED_SHARE = 0.07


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
    new = finite_vector(scores, "scores")
    old = finite_vector(baseline, "baseline")
    same_length(old, "baseline", len(new))
    with np.errstate(divide="ignore", invalid="ignore"):
        percent = 100 * (new - old) / np.abs(old)
    return np.where(new == old, 0.0, percent)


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
    values = as_vector(differences, "differences")
    refuse_missing(values, "differences")
    low, high = _rope_ends(rope)
    if not len(values):
        raise ValueError("differences is empty. Pass one for each data set.")
    prior = number(prior_strength, "prior_strength", 0)

    slack = _ROPE_SLACK * max(-low, high)
    wins = int((values < low - slack).sum())
    losses = int((values > high + slack).sum())
    draws = len(values) - wins - losses
    alpha = np.array([wins, draws + prior, losses])
    expected = alpha / alpha.sum()
    return SignTest(
        left=_chance_of_largest(alpha, outcome=0),
        rope=_chance_of_largest(alpha, outcome=1),
        right=_chance_of_largest(alpha, outcome=2),
        expected=tuple(expected.tolist()),
        counts=(wins, draws, losses),
    )


def _rope_ends(rope: float | tuple[float, float]) -> Floats:
    """The low and the high end of the region of practical equivalence."""
    ends = finite_vector(rope, "rope")
    if len(ends) == 1:
        ends = np.append(-ends, ends)
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"rope must be a half-width of at least 0, or (low, high), not {rope!r}.")
    return ends


def _chance_of_largest(alpha: Floats, outcome: int) -> float:
    """The probability that the share of `outcome` is the largest in a Dirichlet distribution.

    The shares are independent gamma variables divided by their sum. So this is the chance that all
    other variables lie below the outcome's, averaged over the quantiles of that one.
    """
    if alpha[outcome] == 0:
        return 0.0
    others = np.delete(alpha, outcome)
    others = others[others > 0]

    def beats_others(quantile: float) -> float:
        value = special.gammaincinv(alpha[outcome], quantile)
        return special.gammainc(others, value).prod()

    chance, _ = integrate.fixed_quad(np.vectorize(beats_others), 0, 1, n=_QUADRATURE_POINTS)
    return chance.clip(0, 1).item()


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

    choice(show, "show", _CAPTIONS)
    if not isinstance(tests, Mapping) or not tests:
        raise ValueError("tests must map names to results of bayes_sign_test, and not be empty.")
    sizes = np.array([_bar_parts(test, show) for test in tests.values()])
    longest = sizes.sum(axis=1).max()
    number_format = "%d" if show == "counts" else "%.2f"

    ax = axes(ax, (_WIDTH, _MARGIN + _ROW_HEIGHT * len(tests)))
    rows = np.arange(len(tests))
    fills_and_inks = [(COLOURS[0], "white"), ("0.8", "black"), (COLOURS[1], "white")]
    handles = []
    for outcome, (fill, ink) in enumerate(fills_and_inks):
        widths = sizes[:, outcome]
        starts = sizes[:, :outcome].sum(axis=1)
        bars = ax.barh(rows, widths, height=0.7, left=starts, color=fill)
        has_room = widths > _LABELLED_SHARE * longest
        labels = np.where(has_room, np.char.mod(number_format, widths), "")
        ax.bar_label(bars, labels, label_type="center", color=ink)
        handles.append(bars[0])
    ax.set_yticks(rows, [str(name) for name in tests], **LITERAL)
    ax.set(xlabel=_CAPTIONS[show], xlim=(0, longest), ylim=(len(tests) - 0.5, -0.5))
    legend(ax, handles, ["win", "draw", "loss"], **ABOVE)
    return ax


def _bar_parts(test: SignTest, show: str) -> tuple[float, ...]:
    """The widths for a win, a draw and a loss."""
    if show == "counts":
        return test.counts
    if show == "expected":
        return test.expected
    return (test.left, test.rope, test.right)
