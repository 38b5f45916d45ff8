import numpy as np
import pytest
from scipy import stats

import iron_py as ip
from iron_py._reports import interval
from tools import coverage


def test_dominance_is_the_literal_comparison(rng):
    y = rng.lognormal(size=40)
    ph = ip.phi_control(y)
    models = {k: y + rng.normal(size=40) * (1 + k / 3) for k in range(8)}
    found = ip.dominance(y, models, ph=ph, step=0.01)
    curves = {
        k: np.array([ip.ser(y, p, ph=ph, t=t) for t in found.curves.thrs])
        for k, p in models.items()
    }
    assert set(found.pairs) == {
        (a, b)
        for a in curves
        for b in curves
        if all(curves[a] <= curves[b]) and any(curves[a] < curves[b])
    }
    assert found.pairs
    assert len(found.pairs) + len(found.crossings) == 28 > len(found.pairs)
    for (a, b), at in found.crossings.items():
        assert curves[a][0] < curves[b][0]
        for turn, t in enumerate(at):
            leader, other = (b, a) if turn % 2 == 0 else (a, b)
            assert ip.ser(y, models[leader], ph=ph, t=t) < ip.ser(y, models[other], ph=ph, t=t)


@pytest.mark.parametrize("offset", [0, 1024 - 1, 2**30 - 1])
@pytest.mark.parametrize("step", [0.001, None])
def test_rounding_does_not_break_a_tie(skewed, offset, step):
    y = skewed[0] + offset
    models = {"up": y + 0.1, "down": y - 0.1, "worse": y + 0.1001}
    found = ip.dominance(y, models, ph=ip.phi_control(y), step=step)
    assert found.ties == [("up", "down")]
    assert found.pairs == [("up", "worse"), ("down", "worse")]


def test_infinite_and_perfect_models():
    models = {"lost": [1, np.inf], "perfect": [1, 2], "also lost": [1, -np.inf]}
    found = ip.dominance([1, 2], models, [0, 1])
    assert found.pairs == [("perfect", "lost"), ("perfect", "also lost")]
    assert found.ties == [("lost", "also lost")]


def test_sera_r2_is_zero_for_the_best_constant_and_free_of_units(skewed):
    y, preds, ph = skewed
    best = np.average(y, weights=ip.sera_weights(y, ph))
    scores = ip.sera_r2(
        y, {"best": best, "above": best + 0.01, "below": best - 0.01, "perfect": y}, ph=ph
    )
    assert scores["best"] == pytest.approx(0, abs=1e-14)
    assert max(scores["above"], scores["below"]) < 0
    assert scores["perfect"] == 1
    assert ip.sera_r2(8 * y, 8 * preds, ph=ip.phi_control(8 * y)) == pytest.approx(
        ip.sera_r2(y, preds, ph=ph)
    )
    with pytest.raises(ValueError, match="already perfect"):
        ip.sera_r2([2, 2], [1, 2], [1, 1])


def test_bootstrap_is_paired_and_repeatable(skewed):
    y, preds, ph = skewed
    worse = y + 1.02 * (preds - y)
    found = ip.sera_difference(y, preds, worse, ph=ph, n_resamples=3000)
    assert found == ip.sera_difference(y, preds, worse, ph=ph, n_resamples=3000)
    assert found.difference == pytest.approx(ip.sera(y, preds, ph=ph) - ip.sera(y, worse, ph=ph))
    assert found.low < found.difference < found.high < 0
    assert found != ip.sera_difference(y, preds, worse, ph=ph, n_resamples=3000, random_state=1)
    same = ip.sera_difference(y, preds, preds, ph=ph)
    assert same.low == same.high == 0


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([1, 2, 3, 4, 5, 7, 30, np.nan], (7, 0, 1, "high")),
        ([-30, -7, -5, -4, -3, -2, -1], (7, 1, 0, "low")),
        ([-50, 1, 2, 3, 4, 5, 6, 7, 60], (9, 1, 1, "both")),
        (range(9), (9, 0, 0, None)),
    ],
)
def test_target_summary(y, expected):
    found = ip.target_summary(y)
    assert (found.n, found.low, found.high, found.extr_type) == expected
    assert found.share == (found.low + found.high) / found.n


def test_summary_under_a_given_control():
    ph = ip.phi_control(method="range", control_pts=[[0, 0], [2, 1]])
    assert ip.target_summary([0, 1, 5, 6, 7], ph, threshold=0.5).high == 4


@pytest.mark.parametrize("level", [0.6, 0.95])
def test_the_interval_is_the_literal_studentised_bootstrap(level, skewed, rng):
    y, preds, ph = skewed
    other = y + 1.3 * rng.normal(size=len(y))
    terms = ip.sera_weights(y, ph, step=0.25) * ((y - preds) ** 2 - (y - other) ** 2)
    drawn = rng.choice(terms, size=(20_000, len(y)))
    t = np.abs(drawn.mean(axis=1) - terms.mean()) / drawn.std(axis=1) * len(y) ** 0.5
    squares = (terms - terms.mean()) ** 2
    margin = np.quantile(t, level) * np.sqrt(squares.sum() + 2 * squares.max())
    found = ip.sera_difference(y, preds, other, ph=ph, step=0.25, confidence_level=level)
    assert (found.difference, found.confidence_level) == (pytest.approx(terms.sum()), level)
    assert [terms.sum() - found.low, found.high - terms.sum()] == pytest.approx([margin] * 2, 0.03)


@pytest.mark.slow
def test_the_interval_holds_the_truth_on_the_published_predictions(real_folder):
    assert np.mean(list(coverage.on_published(samples=100).values())) >= 0.93


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "way", "options"),
    [
        ("one of 20 has 80%", "rows", {"bias": 0}),
        ("one of 20 has 80%", "sample_weight", {}),
        ("one of 20 has 50%", "relevance", {}),
        ("one of 20 has 95%", "rows", {"shared": 0.25, "bias": 1}),
        ("two of 20 have 45% each", "rows", {}),
        ("one of 5 has 80%", "rows", {}),
    ],
)
def test_unequal_groups_keep_the_coverage(layout, way, options):
    assert coverage.on_unequal_stations(layout, way, samples=400, **options)[0] >= 0.9


@pytest.mark.parametrize(("units", "share"), [(6, 0.5), (20, 0.9), (200, 0.6)])
def test_a_heavy_group_gets_the_literal_corrected_interval(units, share, rng, monkeypatch):
    monkeypatch.setattr(interval, "_bootstrap_margin", lambda *_: 0)  # It may be the wider one.
    h = rng.permutation(np.r_[share, np.full(units - 1, (1 - share) / (units - 1))])
    residuals = np.eye(units) - h[:, None]
    visible = np.diag(residuals @ np.diag(h**2) @ residuals.T) / h**2

    def error(sums):
        return np.sqrt(((sums @ residuals.T) ** 2 / visible).sum(axis=-1))

    drawn = (h**p * rng.normal(size=(40_000, units)) for p in (1, 0.75))
    critical = max(np.quantile(abs(sums.sum(axis=1)) / error(sums), 0.9) for sums in drawn)
    group = np.arange(units).repeat(np.rint(h / h.min() * 10).astype(int))
    gaps = (rng.uniform(size=units) + 2 * (h == share))[group]
    # Relevance and the cases' own weights cancel, so the shares are wrong if either is left out.
    own = 1 + 3 * (h == share)[group]
    options = {"step": None, "confidence_level": 0.9, "n_resamples": 40_000, "sample_weight": own}
    found = ip.sera_difference(0 * gaps, gaps**0.5, 0 * gaps, 1 / own, groups=group, **options)
    expected = critical * error(np.bincount(group, gaps))
    assert found.high - found.difference == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("units", [4, 30, 500])
def test_equal_shares_give_students_interval(units, rng):
    sums = rng.lognormal(size=units)
    found = interval._leverage_margin(sums, np.full(units, 1 / units), 0.8, 50_000, rng)
    expected = stats.t.ppf(0.9, units - 1) * units * stats.sem(sums)
    assert found == pytest.approx(expected, rel=0.02)


def test_the_unseen_cases_are_like_the_largest_case_not_the_largest_group(rng):
    group = np.arange(600) % 12
    terms = rng.lognormal(size=12)[group] * rng.uniform(size=600)
    terms[0] += 20
    centred = terms - terms.mean()
    sums = np.bincount(group, centred)
    drawn = sums[np.random.default_rng(7).integers(12, size=(1001, 12))]
    t = np.sort(np.abs(drawn.mean(axis=1)) / drawn.std(axis=1) * 12**0.5)
    margin = t[950] * np.sqrt(sums @ sums + 2 * centred.max() ** 2)
    options = {"groups": group, "step": None, "n_resamples": 1001, "random_state": 7}
    found = ip.sera_difference(0 * terms, terms**0.5, 0 * terms, np.ones(600), **options)
    assert found.high == pytest.approx(terms.sum() + margin, rel=1e-12)


def test_a_unit_with_all_the_weight_has_nothing_to_be_compared_with(rng):
    y, first, second = rng.normal(size=(3, 200))
    rows = np.arange(200)
    for units in ({"groups": rows // 10}, {"block": 10}):
        with pytest.raises(ValueError, match=r"over 99\.9% of the weight.*shorter block"):
            ip.sera_difference(y, first, second, 1.0 * (rows < 10), step=None, **units)
    own = np.where(rows == 3, 1e9, 1)
    assert ip.sera_difference(y, first, second, np.ones(200), sample_weight=own).high == np.inf


def test_sera_r2_takes_the_step(skewed):
    y, preds, ph = skewed
    w = ip.sera_weights(y, ph, step=0.3)
    expected = 1 - w @ (y - preds) ** 2 / (w @ (y - np.average(y, weights=w)) ** 2)
    assert ip.sera_r2(y, preds, ph=ph, step=0.3) == pytest.approx(expected, rel=1e-12)


def test_the_summary_says_where_the_weight_lies(skewed):
    y, _, ph = skewed
    for control in (ph, ip.phi_control(y, extr_type="high")):
        found, w = ip.target_summary(y, control), ip.sera_weights(y, control)
        assert found.middle == np.median(y)
        assert found.low_weight == pytest.approx(w[y < np.median(y)].sum() / w.sum())
        assert found.high_weight == pytest.approx(1 - found.low_weight)


def test_the_interval_draws_as_many_resamples_as_asked(rng):
    y = rng.normal(size=500)
    first, second = y + rng.normal(size=500), y + 3 * rng.normal(size=500)
    terms = 0.5 * ((y - first) ** 2 - (y - second) ** 2)
    centred = terms - terms.mean()
    drawn = centred[np.random.default_rng(7).integers(500, size=(140, 500))]
    t = np.sort(np.abs(drawn.mean(axis=1)) / drawn.std(axis=1) * 500**0.5)
    margin = t[112] * np.sqrt(centred @ centred + 2 * np.abs(centred).max() ** 2)  # 0.8 of 139
    options = {"step": None, "confidence_level": 0.8, "n_resamples": 140, "random_state": 7}
    found = ip.sera_difference(y, first, second, np.full(500, 0.5), **options)
    assert found.high == pytest.approx(terms.sum() + margin, rel=1e-12)


def test_two_cases_give_a_difference_without_ends():
    found = ip.sera_difference([0, 0], [1, 2], [3, 0], [1, 0.5], step=None)
    assert (found.low, found.difference, found.high) == (-np.inf, -6, np.inf)


def test_exact_dominance_crosses_at_the_cases_own_relevance():
    models = {"a": [0, 0, 2], "b": [0, 3, 1]}
    found = ip.dominance([0, 0, 0], models, [0.1, 0.4, 0.7], step=None)
    assert found.crossings == {("a", "b"): [0.7]}
    assert found.curves.sera == pytest.approx({"a": 4 * 0.7, "b": 9 * 0.4 + 0.7})


def test_batches_keep_the_interval_of_a_long_sample(rng):
    y, noise = rng.lognormal(size=(2, 20_000))
    ph, first, second = ip.phi_control(y), y + noise, y + rng.permutation(noise)
    terms = ip.sera_weights(y, ph) * (noise**2 - (second - y) ** 2)
    drawn = (terms[rng.integers(len(y), size=len(y))] for _ in range(3000))
    t = [abs(d.mean() - terms.mean()) / d.std() * len(y) ** 0.5 for d in drawn]
    squares = (terms - terms.mean()) ** 2
    margin = np.quantile(t, 0.95) * np.sqrt(squares.sum() + 2 * squares.max())
    found = ip.sera_difference(y, first, second, ph=ph)
    assert found.high - found.difference == pytest.approx(margin, rel=0.05)


def test_weights_from_relevances_give_seras_gradient(skewed):
    y, preds, ph = skewed
    relevance = ip.phi(y, ph)
    w = ip.sera_weights(phi_trues=relevance, step=0.25)
    assert np.array_equal(w, ip.sera_weights(y, ph, step=0.25))
    for i in (0, relevance.argmax()):
        up, down = (ip.sera(y, preds + h * np.eye(500)[i], relevance, step=0.25) for h in (1, -1))
        assert (up - down) / 2 == pytest.approx(2 * w[i] * (preds[i] - y[i]))
    for bad, message in ((2 * relevance, "from 0 to 1"), (relevance[1:], "has 499 rows")):
        with pytest.raises(ValueError, match=message):
            ip.sera_weights(y, phi_trues=bad)
