import numpy as np
import pytest

import iron_py as ip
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


def test_the_interval_holds_the_truth_on_the_published_predictions(real_folder):
    assert np.mean(list(coverage.on_published(samples=100).values())) >= 0.93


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
