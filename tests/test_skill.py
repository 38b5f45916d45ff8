"""Skill is its definition, and nothing but the order of the predictions can move it."""

import itertools
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from sklearn.isotonic import IsotonicRegression, isotonic_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import iron_py as ip

with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
    CONTROLS = {
        "both sides": ip.phi_range(None, [[-1, 1, 0], [1, 0, 0], [4, 0.8, 0]]),
        "a jump": ip.phi_control([0, 0, 0, 0, 5], extr_type="high"),
        "clipped": ip.phi_range(None, [[-2, 1], [3, 0], [3.5, 1]]),
        "above 1, as IRon": ip.phi_range(None, [[0, 0], [1, 1], [11, 0.2]], as_iron=True),
        "a function": lambda y: 1 / (1 + np.exp(2 - y)),
    }
#: Relevance is 0 up to 0 and 1 above, so a level's mass is its width above 0.
STEP = CONTROLS["a jump"]


@pytest.mark.parametrize("name", CONTROLS)
@pytest.mark.parametrize("weighted", [False, True])
def test_skill_is_the_plain_definition(name, weighted, rng):
    ph = CONTROLS[name]
    y = rng.normal(1, 2, 30).round(1)
    preds = np.round(y + rng.normal(0, 2, 30))
    own = rng.exponential(size=30) if weighted else None

    def crps(predictions):
        total = 0
        for t, next_value in itertools.pairwise(np.unique(y)):
            chance = IsotonicRegression().fit(predictions, y > t, own).predict(predictions)
            mass = quad(lambda u: ph(np.array([u])).clip(0, 1)[0], t, next_value, epsabs=1e-12)[0]
            total += mass * np.average((chance - (y > t)) ** 2, weights=own)
        return total

    expected = 1 - crps(preds) / crps(np.zeros(30))
    assert 0.05 < expected < 0.9
    assert ip.skill(y, preds, ph, sample_weight=own) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("rows", "tolerance"), [(1000, 1e-6), (3000, 0.002)])
def test_skill_is_that_of_isodistrreg(rows, tolerance, rng):
    """The package computes in float32."""
    isodistrreg = pytest.importorskip("isodistrreg")
    y = rng.lognormal(size=rows) - 1
    preds = (y + rng.normal(size=rows)).round(2)
    levels = np.unique(y)
    not_above = y[:, None] <= levels[:-1]
    masses = np.diff(levels.clip(0))
    fitted = isodistrreg.IDR(y, preds).cdf(preds)[:, :-1]
    crps = ((fitted - not_above) ** 2).mean(axis=0) @ masses
    expected = 1 - crps / (not_above.var(axis=0) @ masses)
    assert ip.skill(y, preds, STEP) == pytest.approx(expected, abs=tolerance)


def exact_skill(y, preds, own):
    """Skill under STEP, with every level and every distinct prediction."""
    pools = np.unique(preds, return_inverse=True)[1]
    sizes = np.bincount(pools, own)
    losses = np.zeros(2)
    for t, next_value in itertools.pairwise(np.unique(y.clip(0))):
        above = np.bincount(pools, own * (y > t))
        chance = isotonic_regression(above / sizes, sample_weight=sizes)
        share = above.sum() / sizes.sum()
        losses += (next_value - t) * np.array([above @ (1 - chance), above.sum() * (1 - share)])
    return 1 - losses[0] / losses[1]


TARGETS = {
    "skewed": np.exp,
    "a heavy tail": lambda x: np.exp(3 * x) - 1,
    "mostly zero": lambda x: np.maximum(x - 1, 0),
    "two clusters": lambda x: x + 50 * (x > 0.8),
    "counts": lambda x: np.floor(np.exp(x)),
}


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", ["near-perfect", "noisy", "weighted", "mostly one value"])
def test_pooling_stays_within_its_bound(target, kind, rng):
    x = rng.normal(size=1800)
    y = TARGETS[target](x)
    preds = x + rng.normal(size=1800) * (1 if kind == "noisy" else 0.01)
    preds = preds.clip(0.7) if kind == "mostly one value" else preds
    own = rng.lognormal(size=1800) if kind == "weighted" else np.ones(1800)
    found = ip.skill(y, preds, STEP, sample_weight=own)
    assert found == pytest.approx(exact_skill(y, preds, own), abs=0.002)
    first = slice(1000)
    found = ip.skill(y[first], preds[first], STEP, sample_weight=own[first])
    assert found == pytest.approx(exact_skill(y[first], preds[first], own[first]), abs=1e-10)


def test_pooling_stays_within_its_bound_on_many_rows(rng):
    x = rng.normal(size=60_000)
    y = np.floor(np.exp(x))
    for noise in (0.002, 0.5):
        preds = x + noise * rng.normal(size=len(x))
        expected = exact_skill(y, preds, np.ones(len(y)))
        assert ip.skill(y, preds, STEP) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("rows", [60, 20_000])
def test_only_the_order_counts(rows, rng):
    y = rng.lognormal(size=rows).astype(np.float32)
    preds = y + rng.normal(size=rows)
    models = {
        "plain": preds,
        "stretched": 9 * preds - 50,
        "bent": np.arcsinh(preds),
        "ranks": preds.argsort().argsort(),
        "endless": np.where(preds == preds.max(), np.inf, preds),
    }
    ph = ip.phi_control(y)
    assert len(set(ip.skill(y, models, ph).values())) == 1
    ends = ip.skill(y, {"perfect": np.log(y.astype(float)), "constant": 3, "backwards": -y}, ph)
    assert list(ends.values()) == [1, 0, 0]


def test_weights_count_cases_and_gaps_are_dropped_on_request(skewed, rng):
    y, preds, ph = skewed
    own = rng.integers(0, 3, len(y))
    expected = ip.skill(y.repeat(own), preds.repeat(own), ph)
    assert ip.skill(y, preds, ph, sample_weight=own) == pytest.approx(expected, abs=1e-12)
    gapped = np.where(own == 0, np.nan, preds)
    found = ip.skill(y, gapped, ph, sample_weight=own, nan_policy="omit")
    assert found == pytest.approx(expected, abs=1e-12)
    with pytest.raises(ValueError, match="preds has missing"):
        ip.skill(y, gapped, ph)
    with pytest.raises(ValueError, match="different orders"):
        ip.skill(pd.Series(y)[::-1], pd.Series(preds).sample(frac=1, random_state=0), ph)


@pytest.mark.parametrize("y", [[-3, -2, -1], [4, 4, 4], [5]])
def test_a_target_without_a_relevant_range_has_no_skill(y):
    models = {"a": np.arange(len(y)), "b": 0}
    with pytest.raises(ValueError, match="no relevant value lies between"):
        ip.skill(y, models, STEP)
    with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
        table = ip.evaluate(y, models, STEP)
    assert np.isnan(table.to_dict()["skill"]).all()
    assert table.cautions[0].startswith("There is no skill and no verdict")


@pytest.mark.parametrize("call", [ip.skill, ip.evaluate])
def test_no_cases_are_refused(call):
    with pytest.raises(ValueError, match="The input is empty"):
        call([1, 2], [1, 2], STEP, sample_weight=[0, 0])


def test_the_scorer_is_skill_on_each_fold(skewed):
    y, preds, ph = skewed
    scorer = pickle.loads(pickle.dumps(ip.learn.skill_scorer(ph)))
    found = cross_val_score(Ridge(1e4), preds[:, None], y, scoring=scorer, cv=KFold(2))
    halves = [ip.skill(y[half], preds[half], ph) for half in (slice(250), slice(250, None))]
    assert found == pytest.approx(halves)
