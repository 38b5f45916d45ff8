"""Whatever an earlier release stored can be printed, cloned and stored again."""

import pickle
from pathlib import Path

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
