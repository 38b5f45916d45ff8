"""Whatever an earlier release stored can be printed, cloned and stored again."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone

from iron_py.learn import SeraCalibratedRegressor

SAMPLES = sorted((Path(__file__).parent / "stored").glob("*.pickle"))


def objects(stored):
    if isinstance(stored, dict | list | tuple):
        parts = stored.values() if isinstance(stored, dict) else stored
        return [one for part in parts for one in objects(part)]
    return [] if isinstance(stored, int | float) else [stored]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_it_prints_clones_and_pickles(path):
    if "mars" in path.stem:
        pytest.importorskip("pyearth")
    found = objects(pickle.loads(path.read_bytes()))
    assert found
    for one in found:
        copies = clone(one, safe=False), pickle.loads(pickle.dumps(one))
        assert [repr(copy) for copy in copies] == [repr(one)] * 2
        if isinstance(one, BaseEstimator):
            assert copies[0].get_params().keys() == one.get_params().keys()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_stored_calibrator_does_not_take_todays_default():
    stored = pickle.loads((Path(__file__).parent / "stored" / "0.2.0.pickle").read_bytes())
    found = [one for one in objects(stored) if isinstance(one, SeraCalibratedRegressor)]
    assert found
    assert all(clone(one).max_mse_rise is None for one in found)


def stored_data():
    """The legacy generator's stream is frozen, so the samples were made from these very rows."""
    X = np.random.RandomState(3).normal(size=(120, 3))
    return X, np.exp(0.5 * X[:, 0] + 0.4 * np.sin(9 * X[:, 2]))


def behaviour(one, model):
    """Numbers that show what a stored object does. A scorer is tried on `model`."""
    X, y = stored_data()
    if hasattr(one, "predict"):
        return one.predict(X[:8]).tolist()
    if hasattr(one, "fit_resample"):
        return one.fit_resample(X, y)[1][-8:].tolist()
    if hasattr(one, "split"):
        return next(one.split(X, y))[1].tolist()
    if hasattr(one, "result"):
        return [one.result(), *one.result(return_err=True).errors.tolist()]
    if hasattr(one, "points"):
        return [one.rounding, *one(y[:8]).tolist()]
    return [float(one(model, X, y))]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_what_the_third_release_stored_behaves_as_it_did():
    stored = pickle.loads((Path(__file__).parent / "stored" / "0.3.0.pickle").read_bytes())
    assert stored["calibrated"][0].max_mse_rise == 0.1
    for name, (one, expected) in stored.items():
        assert behaviour(one, stored["weighted"][0]) == pytest.approx(expected, rel=1e-12), name
