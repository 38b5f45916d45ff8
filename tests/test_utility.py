"""What utility promises in Python. test_conformance.py holds it to uba's numbers."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

import iron_py as ip
from iron_py.learn import utility_scorer


def test_mirror_images_score_alike(rng):
    y = np.r_[0, rng.poisson(4, 299), 30.0]
    preds = y + rng.integers(-6, 7, len(y))
    ph, mirrored = (ip.phi_control(s * y, extr_type=side) for s, side in ((1, "high"), (-1, "low")))
    assert ip.utility(-y, -preds, mirrored) == pytest.approx(ip.utility(y, preds, ph), abs=1e-14)
    assert (
        ip.utility_scores(-y, -preds, mirrored, as_uba=True).f < ip.utility_scores(y, preds, ph).f
    )


def test_several_models_long_columns_and_gaps(skewed):
    y, preds, ph = skewed
    both = ip.utility_scores(y, {"a": preds, "perfect": y}, ph, threshold=0.7)
    assert both["a"] == ip.utility_scores(y, preds, ph, threshold=0.7)
    assert (both["perfect"].f, both["perfect"].mean) == (1, pytest.approx(ip.phi(y, ph).mean()))
    long = ip.utility(np.tile(y, 600), np.tile(preds, 600), ph)
    assert np.array_equal(long, np.tile(ip.utility(y, preds, ph), 600))
    gappy = np.r_[np.nan, preds[1:]]
    assert np.array_equal(ip.utility(y, gappy, ph, nan_policy="omit"), long[1:500])
    for bad, message in ((gappy, "preds has missing"), (np.inf, "preds has infinite")):
        with pytest.raises(ValueError, match=message):
            ip.utility(y, bad, ph)


def test_no_events_score_zero_with_a_warning(skewed):
    y, _, ph = skewed
    with pytest.warns(ip.RelevanceWarning, match="preds has none, so precision is 0"):
        scores = ip.utility_scores(y, np.median(y), ph)
    assert scores.precision == scores.f == 0 < scores.recall


def test_the_scorer_takes_every_option(skewed):
    y, preds, _ = skewed
    X, ph = preds[:, None], ip.phi_range(None, [[0, 1], [2, 0]])
    options = {"threshold": 0.3, "beta": 2, "p": 0.9, "tolerance": 0.7, "as_uba": True}
    for metric in ("f", "recall"):
        scorer = utility_scorer(ph, metric=metric, **options)
        expected = [
            ip.utility_scores(y[b], Ridge().fit(X[a], y[a]).predict(X[b]), ph, **options)
            for a, b in KFold(3).split(X)
        ]
        found = cross_val_score(Ridge(), X, y, cv=3, scoring=scorer)
        assert found.tolist() == [getattr(scores, metric) for scores in expected]
    for bad in ({"metric": "auc"}, {"p": 2}, {"beta": -1}, {"threshold": 1.5}):
        with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
            utility_scorer(ph, **bad)


@pytest.mark.filterwarnings("ignore:The high control point")
@pytest.mark.parametrize(("sign", "side"), [(1, "both"), (1, "high"), (-1, "low"), (-1, "both")])
def test_a_perfect_model_is_perfect_on_a_mostly_zero_target(sign, side):
    y = sign * np.array([0] * 16 + [1, 2, 5, 9.0])
    ph = ip.phi_control(y, extr_type=side)
    assert ip.utility(y, y, ph, tolerance=4).tolist() == [0] * 16 + [1] * 4
    assert ip.evaluate(y, y, ph, tolerance=4).to_dict()["f"] == [1]
    assert ip.utility(y, y + sign, ph, tolerance=4)[-1] == 1 - 1 / 4 - 1 / 4


def test_loss_control_is_ubas_and_needs_two_values():
    # uba::loss.control(c(1, 2, 3, 4, 5, 7, 30))$tloss
    found = ip.loss_control(np.float32([1, 2, 3, 4, 5, 7, 30]))
    assert found == pytest.approx(11.669674035965658, rel=1e-15)
    for bad, message in (([3], "under two values"), ([3, np.nan, 4], "y has missing")):
        with pytest.raises(ValueError, match=message):
            ip.loss_control(bad)
