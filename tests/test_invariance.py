"""No score depends on other rows than its own."""

import warnings

import numpy as np
import pandas as pd
import pytest

import iron_py as ip
from iron_py.cli import main

SUMS = ["n", "rare", "sera", "exact_sera", "hits", "misses", "false_alarms"]
TARGETS = {
    "skewed": lambda y: (y, None),
    "float32": lambda y: (y.astype(np.float32), None),
    "mostly zero": lambda y: (y * (y > 2.5), 3.0),
    "mostly zero, with no tolerance": lambda y: (y * (y > 2.5), None),
    "one jump": lambda y: (np.maximum(y, 1.2), None),
}


@pytest.fixture(params=TARGETS.values(), ids=TARGETS)
def scored(request, rng):
    """A target, predictions, and a function that gives all their scores."""
    y, tolerance = request.param(rng.lognormal(size=300))
    with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
        ph = ip.phi_control(y)

    def scores(y, preds, **options):
        table = ip.evaluate(y, preds, ph, threshold=0.8, tolerance=tolerance, **options)
        return table.to_pandas().loc[:, "n":].astype(float)

    return y, y * rng.uniform(0.5, 1.6, 300) + rng.normal(size=300) * (y > 2), scores


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, rtol=1e-11, atol=0)


def test_a_group_scores_as_it_does_alone(scored):
    y, preds, scores = scored
    both = scores(np.r_[y, 90 * y[:70]], np.r_[preds, preds[:70]], by=[0] * 300 + [1] * 70)
    same(both[:1], scores(y, preds).drop(columns="skill"))


def test_repeating_all_rows_moves_no_mean(scored):
    y, preds, scores = scored
    repeated = scores(np.tile(y, 10), np.tile(preds, 10))
    repeated[SUMS] /= 10
    once = scores(y, preds)
    # Past 1,000 rows, skill pools its cases.
    assert repeated.pop("skill")[0] == pytest.approx(once.pop("skill")[0], abs=0.002)
    same(repeated, once)


def test_whole_weights_equal_repeats(scored, rng):
    y, preds, scores = scored
    own = rng.integers(0, 4, 300)
    weighted, repeated = (
        scores(y, preds, sample_weight=own),
        scores(y.repeat(own), preds.repeat(own)),
    )
    same(weighted.drop(columns=["n", "rare"]), repeated.drop(columns=["n", "rare"]))


def test_utility_weighs_cases(skewed, rng):
    y, preds, ph = skewed
    own = rng.integers(0, 4, 500)
    weighted = ip.utility_scores(y, preds, ph, threshold=0.5, sample_weight=own)
    repeated = ip.utility_scores(y.repeat(own), preds.repeat(own), ph, threshold=0.5)
    assert vars(weighted) == pytest.approx(vars(repeated), rel=1e-12)


@pytest.mark.filterwarnings("ignore:The high control point")
def test_a_control_without_a_scale_asks_for_tolerance(tmp_path, capsys):
    y = np.array([0] * 16 + [1, 2, 5, 9.0])
    for ph in (ip.phi_control(y), ip.phi_range(None, [[0, 1], [9, 1]])):
        for call in (
            ip.utility,
            ip.utility_scores,
            lambda y, _, ph: ip.plot.utility_surface(y, ph),
        ):
            with pytest.raises(ValueError, match="Pass tolerance"):
                call(y, 1.5 * y, ph)
        table = ip.evaluate(y, 1.5 * y, ph)
        assert np.isnan(table.to_dict()["f"]) and "tolerance" in table.to_text()
        assert table.to_dict()["sera"] == [ip.sera(y, 1.5 * y, ph=ph)]
    # Errors of 0.5, 1, 2.5 and 4.5 lose an eighth of themselves as benefit, and as much as cost.
    pd.DataFrame({"y": y, "m": 1.5 * y}).to_csv(path := tmp_path / "a.csv", index=False)
    main(["score", str(path), "--target", "y", "--tolerance", "8", "--json"])
    assert f'"recall": {1 - 8.5 / 32}' in capsys.readouterr().out


def test_a_jump_takes_the_tolerance_of_the_other_bump():
    ph = ip.PhiControl("extremes", [0, 1, 0, 0, 0, 0, 8, 1, 0])
    assert ip.utility([-40], [-42], ph) == 1 - 2 / 16 - 2 / 16
    assert ip.utility([-40], [-42], ph, tolerance=8) == 1 - 2 / 8 - 2 / 8
