"""The scores that show what SERA leaves out: tw_mse, hits, alarms, and their intervals."""

import itertools
import warnings
from fractions import Fraction

import numpy as np
import pytest
import xarray as xr
from scipy.integrate import quad
from sklearn.metrics import average_precision_score

import iron_py as ip

with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
    CONTROLS = {
        "fitted": ip.phi_control([1, 2, 3, 4, 5, 7, 30]),
        "high": ip.phi_control([1, 2, 3, 4, 5, 7, 30], extr_type="high"),
        "mostly zero": ip.phi_control([0, 0, 0, 0, 5], extr_type="high"),
        "below 0": ip.phi_range(None, [[0, 1], [10, 0], [11, 1]]),
        "above 1, as IRon": ip.phi_range(None, [[0, 0], [1, 1], [11, 0.2]], as_iron=True),
        "sloped ends": ip.phi_range(None, [[1, 0.3, 0.05], [4, 0.5, 0.2], [6, 0.8, 0.1]]),
        "one point": ip.phi_range(None, [[2, 0.4, -0.1]]),
        "zigzag": ip.phi_range(None, np.c_[np.arange(12) ** 1.2 - 3, np.arange(12) * 7 % 5 / 4]),
    }
VALLEY = ip.phi_range(None, [[-2, 1, 0], [0, 0, 0], [5, 1, 0]])


@pytest.mark.parametrize("name", CONTROLS)
def test_tw_mse_is_the_integral(name, rng):
    ph = CONTROLS[name]
    for y, pred in rng.uniform(-9, 19, (12, 2)):
        cuts = np.unique(np.r_[np.linspace(y, pred, 9), ph.points[:, 0].clip(*sorted([y, pred]))])

        def integrand(t, y=y):
            return 2 * abs(t - y) * ph([t]).clip(0, 1)[0]

        parts = [quad(integrand, *ends, epsabs=1e-11)[0] for ends in itertools.pairwise(cuts)]
        assert ip.tw_mse([y], [pred], ph) == pytest.approx(sum(parts), rel=1e-7, abs=1e-10)


@pytest.mark.filterwarnings("ignore:The curve through")
def test_tw_mse_is_that_of_the_package_scores(rng):
    scores = pytest.importorskip("scores.continuous")
    y, preds, own = rng.normal(2, 3, 900), rng.normal(3, 2, 900), rng.uniform(0, 3, 900)
    ramp = ip.phi_range(None, [[1, 0, 0.25], [5, 1, 0.25]])  # a line, clipped at both ends
    step = ip.PhiControl("extremes", [0, 0, 0, 3, 0, 0, 3, 1, 0], as_iron=True)
    for ph, one, positive in ((ramp, (5, 1e3), (1, 2e3)), (step, (3, np.inf), None)):
        each = scores.tw_squared_error(
            *map(xr.DataArray, (preds, y)),
            one,
            interval_where_positive=positive,
            preserve_dims="all",
        )
        found = ip.tw_mse(y, preds, ph, sample_weight=own)
        assert found == pytest.approx(np.average(each, weights=own), rel=1e-12)


@pytest.mark.parametrize("place", [0.3, 1 - 2**-21, 7])
def test_small_errors_on_large_values_are_exact(place):
    start, width = 2.0**30, 4.0
    y = start + width * place
    pred = y + 2.0**-18

    def moment(t):  # the integral of 2 (u - a) phi(u) from 0 to t, in units of the width
        ramp = min(t, 1)
        inside = Fraction(3, 2) * ramp**4 - Fraction(4, 5) * ramp**5 - a * (2 * ramp**3 - ramp**4)
        return inside + (t - a) ** 2 - (ramp - a) ** 2

    a, b = (Fraction(value - start) / 4 for value in (y, pred))
    ph = ip.phi_range(None, [[start, 0], [start + width, 1]])
    assert ip.tw_mse([y], [pred], ph) == pytest.approx(
        16 * (moment(b) - moment(a)), rel=1e-13, abs=0
    )


@pytest.mark.filterwarnings("ignore:The curve through")
@pytest.mark.parametrize("offset", [0, 1e9])
def test_running_totals_give_what_visiting_every_piece_does(offset, rng, monkeypatch):
    points = np.c_[offset + rng.lognormal(size=50), rng.integers(0, 5, 50) / 4]
    ph = ip.phi_range(None, points)
    y = offset + rng.lognormal(size=40)
    models = {"near": y + 0.01, "far": y + rng.normal(0, 9, 40), "on joints": points[:40, 0]}
    quick = ip.tw_mse(y, models, ph)
    monkeypatch.setattr("iron_py._scores.threshold.MANY_PIECES", 10**6)
    assert quick == pytest.approx(ip.tw_mse(y, models, ph), rel=1e-12)


def test_the_true_mean_minimises_tw_mse_but_not_sera(rng):
    y = rng.lognormal(size=2000)
    ph = ip.phi_control(y, extr_type="high")
    constants = {shift: y.mean() + shift for shift in (-0.1, 0, 0.1)}
    for scores, best in ((ip.tw_mse(y, constants, ph), 0), (ip.sera(y, constants, ph), 0.1)):
        assert min(scores, key=scores.get) == best
    assert ip.tw_mse(y, 3, ip.phi_range(None, [[0, 1]])) == pytest.approx(ip.mse(y, 3))
    for call, message in [
        (lambda: ip.tw_mse([1, 2], [1, np.nan], ph), "preds has missing"),
        (lambda: ip.tw_mse([1, 2], [1, np.inf], ph), "preds has infinite"),
        (lambda: ip.tw_mse(y, y, np.tanh), "needs control points"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_hit_is_on_the_same_side():
    y, preds = [9, 9, 9, -3, -3, 1, 1, 1, 4.5], [6, 4.5, -7, -2, 0, 8, 5, 0, 4.6]
    names = ("hits", "misses", "false_alarms", "mean_error")
    for options, expected in [
        ({}, [2, 3, 3, -9.4 / 9]),
        ({"threshold": 0.9}, [4, 2, 3, -9.4 / 9]),
        ({"sample_weight": [1, 1, 0.5, 2, 1, 1, 1, 1, 1]}, [3, 2.5, 2.5, -0.4 / 9.5]),
    ]:
        table = ip.evaluate(y, preds, VALLEY, **options).to_dict()
        assert [table[name][0] for name in names] == pytest.approx(expected)
    assert table["tw_mse"] == [ip.tw_mse(y, preds, VALLEY, **options)]


@pytest.fixture
def planted(rng):
    """A target, its true mean, and that mean exaggerated."""
    mean = np.exp(0.6 * rng.normal(size=3000))
    y = mean * rng.gamma(4, 1 / 4, 3000)
    return y, {"honest": mean, "loud": 1.4 * mean + 0.6}, ip.phi_control(y, extr_type="high")


@pytest.mark.parametrize("weighted", [False, True])
def test_alarms_are_the_literal_ranking(weighted, rng):
    y = rng.normal(1, 3, 400)
    preds, own = np.round(y + rng.normal(0, 3, 400)), rng.integers(0, 4, 400) if weighted else None
    models = {"constant": 2, "tied": preds, "stretched": 9 * preds - 50}
    table = ip.alarms(y, models, VALLEY, threshold=0.8, sample_weight=own).to_pandas()
    assert list(table["model"]) == ["tied", "stretched", "constant"] * 2
    y, preds = (y.repeat(own), preds.repeat(own)) if weighted else (y, preds)
    for side, sign in (("high", 1), ("low", -1)):
        rare = (VALLEY(y) >= 0.8) & (sign * y > 0)
        last = np.sort(sign * preds)[-rare.sum()]
        sure, tied = sign * preds > last, sign * preds == last
        hits = rare[sure].sum() + (rare.sum() - sure.sum()) * rare[tied].mean()
        row = [rare.sum(), hits, average_precision_score(rare, sign * preds), rare.mean()]
        constant = [rare.sum(), rare.sum() * rare.mean(), rare.mean(), rare.mean(), 2]
        found = table[table["side"] == side].loc[:, "rare":].to_numpy()
        assert found == pytest.approx(
            np.array([[*row, sign * last], [*row, 9 * sign * last - 50], constant])
        )


def test_alarms_need_a_rare_case_and_their_plot_a_side():
    with pytest.raises(ValueError, match="no rare case"):
        ip.alarms([0, 1], [0, 1], VALLEY)
    found = ip.alarms([-3, 0, 6, 7], {"$a$": [0, 5, 9, 2]}, VALLEY)
    with pytest.raises(ValueError, match="side must be one of 'high', 'low'"):
        ip.plot.alarms(found)
    line = ip.plot.alarms(found, side="high").lines[0]
    assert np.interp([1, 2, 3], *line.get_data()).tolist() == [1, 1, 2]


def test_compare_has_every_summed_score_of_the_leaderboard(planted, rng):
    y, models, ph = planted
    shared = {"step": 0.1, "sample_weight": rng.uniform(0, 3, 3000)}
    own = {"threshold": 0.7, "scores": {"over": lambda y, p: p > y}}
    options = {"block": 30, "confidence_level": 0.8, "n_resamples": 999, "random_state": 4} | shared
    table = ip.compare(y, *models.values(), ph, **own, **options).to_pandas().set_index("score")
    assert set(table.index) == {
        *("sera", "exact_sera", "weighted_mae", "tw_mse", "mae", "mse", "mean_error"),
        *("hits", "misses", "false_alarms", "over", "skill"),
    }
    board = (
        ip.evaluate(y, models, ph, **own, **shared).to_pandas().set_index("model")[table.index].T
    )
    assert list(table["first"]) == pytest.approx(list(board["honest"]))
    assert list(table["difference"]) == pytest.approx(list(board["honest"] - board["loud"]))
    gap = ip.sera_difference(y, *models.values(), ph, **options)
    assert table.loc["sera", "difference":].tolist() == [gap.difference, gap.low, gap.high]
    assert table.loc["tw_mse", "high"] < 0 and table.loc["false_alarms", "high"] < 0
    # Under a relevance of 1, SERA is the sum of the squared errors, and its interval that of MSE.
    flat = ip.sera_difference(y, *models.values(), np.ones(3000), **options)
    assert table.loc["mse", "high"] == pytest.approx(flat.high / shared["sample_weight"].sum())


def test_the_middle_itself_is_on_the_high_side():
    ph = ip.phi_range(None, [[-2, 1, 0], [0, 0.5, 0], [5, 1, 0]])
    for y, pred, hits in [(0, 3, 1), (3, 0, 1), (0, -1, 0), (-1, 0, 0)]:
        assert ip.evaluate([y], [pred], ph, threshold=0.5).to_dict()["hits"] == [hits]


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("as_function", [False, True])
def test_alarms_refuse_rare_cases_that_are_not_the_most_extreme(mirror, as_function, rng):
    points = np.array([[0, 0, 0], [10, 1, 0], [15, 1, 0], [20, 0, 0]]) * [mirror, 1, 1]
    band = ip.phi_range(None, points)
    ph = band.__call__ if as_function else band
    y = mirror * rng.uniform(0, 25, 200)
    with pytest.raises(ValueError, match="rare but not the more extreme"):
        ip.alarms(y, {"perfect": y, "noise": rng.permutation(y)}, ph)


@pytest.mark.parametrize(("mirror", "side"), [(1, "low"), (-1, "high")])
def test_alarms_take_a_band_that_reaches_past_all_targets(mirror, side, rng):
    points = np.array([[-20, 0, 0], [-10, 1, 0], [5, 1, 0], [15, 0, 0]]) * [mirror, 1, 1]
    y = mirror * rng.uniform(0, 35, 60)
    table = ip.alarms(y, y, ip.phi_range(None, points)).to_dict()
    assert (table["side"], table["average_precision"]) == ([side], [pytest.approx(1)])
