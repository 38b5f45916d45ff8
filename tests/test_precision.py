"""A value that equals a control point in its own precision is at that point."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

import iron_py as ip
from iron_py.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:The high control point")


@pytest.fixture(params=[0.1, 0.7])  # float32 rounds the first up, and the second down
def floored(request, rng):
    """A target with 85% of its values on a floor, and its control."""
    y = request.param + np.r_[np.zeros(170), 1 + rng.lognormal(size=30)]
    return y, ip.phi_control(y)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_narrow_values_stay_on_the_jump(floored, dtype):
    y, ph = floored
    narrow, weights = y.astype(dtype), np.r_[[0.0005] * 170, [1] * 30]
    assert ip.phi(narrow, ph).tolist() == [0] * 170 + [1] * 30
    assert ip.phi(np.nextafter(narrow[:1], dtype(9)), ph) == 1
    assert np.array_equal(ip.sera_weights(np.tile(narrow, 6000), ph), np.tile(weights, 6000))
    preds = narrow.astype(float) + 1
    gappy = np.ma.array(np.r_[narrow, narrow[:1]], mask=[0] * 200 + [1])
    assert [
        ip.sera(narrow, preds, ph=ph),
        ip.sera(pd.Series(narrow), preds, ph=ph, return_err=True).sera,
        ip.sera(gappy, np.r_[preds, 0], ph=ph, nan_policy="omit"),
        200 * ip.sera_loss(narrow, preds, ph),
        ip.evaluate(narrow, preds, ph).to_dict()["sera"][0],
        ip.SeraAccumulator(ph).update(narrow, preds).result(),
        ip.dask.sera(narrow, preds, ph=ph).compute(),
        ip.eval_stats("y", {}, {"y": narrow}, preds, ph)["overall"]["sera"],
    ] == pytest.approx([weights.sum()] * 8)
    assert ip.target_summary(narrow, ph).rare == 30
    assert ip.utility_scores(narrow, narrow, ph, tolerance=1).mean == 0.15
    assert not ip.utility(y, narrow, ph, tolerance=1)[:170].any()  # no false alarm
    sampler = ip.resample.RandOverRegress(ph)
    sampler.fit_resample(y[:, None], narrow)
    assert [bump.before for bump in sampler.bumps_] == [170, 30]


def test_a_control_fitted_on_narrow_values_serves_wide_ones(floored):
    y, _ = floored
    ph = ip.phi_control(y.astype(np.float32))
    stored = ip.PhiControl.from_dict(json.loads(json.dumps(ph.to_dict())))
    for control in (ph, stored, pickle.loads(pickle.dumps(ph))):
        assert ip.phi(y, control).sum() == ip.phi(y.astype("f4").astype(float), control).sum() == 30
    assert ip.phi(y[:1] * (1 + 2e-7), ph) == 1


def test_the_nearest_point_wins_and_a_fence_is_reached():
    ph = ip.phi_range(None, [[0, 0, 0], [7 - 1e-9, 0, 0], [7, 1, 0], [7 + 1e-9, 0, 0]])
    assert ip.phi(np.float32([7]), ph) == 1
    assert ip.phi(np.float32([0.7]), ip.phi_range(None, [[0.69, 0], [0.7, 1]])) == 1


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("library", ["torch", "jax.numpy"])
def test_tensors_stay_on_the_jump(library, dtype, floored):
    xp, (y, ph) = pytest.importorskip(library), floored
    trues = xp.asarray(y, dtype=getattr(xp, dtype))
    preds = xp.asarray(trues, dtype=xp.float32) + 1
    assert float(ip.phi(trues, ph).sum()) == ip.target_summary(trues, ph).rare == 30
    assert 200 * float(ip.sera_loss(trues, preds, ph)) == pytest.approx(30.085, rel=1e-5)
    compiler = pytest.importorskip("jax").jit if "jax" in library else lambda f: f
    assert float(compiler(lambda t: ip.phi(t, ph))(trues).sum()) == 30
    assert ip.sera(trues, preds, ph=ph) == pytest.approx(30.085, rel=1e-5)


def test_a_float32_column_of_a_file_stays_on_the_jump(floored, tmp_path, capsys):
    y, _ = floored
    pd.DataFrame({"y": y}).to_parquet(train := tmp_path / "train.parquet")
    pd.DataFrame({"y": y, "m": y + 1}).astype("f4").to_parquet(test := tmp_path / "test.parquet")
    assert main(["score", str(test), "--target", "y", "--train", str(train), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["models"]["m"]["sera"] == pytest.approx(30.085)


def test_learners_and_scorers_keep_narrow_targets_on_the_jump(floored):
    y, ph = floored
    X, narrow = np.arange(200.0)[:, None], y.astype(np.float32)
    for wrapper in (ip.learn.RelevanceWeightedRegressor, ip.learn.SeraCalibratedRegressor):
        expected = wrapper(DummyRegressor(), ph=ph).fit(X, y)
        model = wrapper(DummyRegressor(), ph=ph).fit(X, narrow)
        assert model.predict(X) == pytest.approx(expected.predict(X), rel=1e-5)
        scores = model.score(X, narrow), ip.learn.sera_scorer(ph)(model, X, narrow)
        assert scores == pytest.approx([expected.score(X, y)] * 2, rel=1e-5)


@pytest.mark.parametrize("by", [None, np.arange(600) // 300])
def test_errors_that_cancel_leave_the_small_ones_whole(by):
    errors = np.tile([2.0**60, 1, -(2.0**60)], 200)
    table = ip.evaluate(np.zeros(600), errors, ip.phi_range(None, [[0, 1]]), by=by).to_dict()
    assert set(table["mean_error"]) == {1 / 3}
    assert ip.bias(np.zeros(600), errors) == (1 / 3) ** 2
