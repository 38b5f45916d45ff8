import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import iron_py as ip
from iron_py.learn import RelevanceStratifiedKFold, SeraCalibratedRegressor

RAMP = ip.phi_range(None, [[0, 0], [4, 1]])


@pytest.fixture
def data(rng):
    X = rng.uniform(-2, 6, size=(6000, 1))
    return X, X[:, 0] + rng.normal(size=6000)


@pytest.mark.parametrize("step", [0.001, 0.5])
def test_it_finds_the_prediction_that_minimises_sera(step, data, rng):
    model = SeraCalibratedRegressor(LinearRegression(), ph=RAMP, step=step).fit(*data)
    x = np.array([0.0, 1, 2, 4])
    values = x[:, None] + rng.normal(size=200_000)
    best = np.average(values, axis=1, weights=ip.sera_weights(values, RAMP, step=step))
    assert model.predict(x[:, None]) == pytest.approx(best, abs=0.12)
    assert model.score(*data) == -ip.sera(data[1], model.predict(data[0]), ph=RAMP, step=step)


def test_residuals_are_out_of_fold(data):
    X, y = data
    model = SeraCalibratedRegressor(KNeighborsRegressor(1), ph=RAMP).fit(pd.DataFrame(X), y)
    assert model.shifts_.max() > 0.5  # on its own training rows, it makes no error


def test_a_frozen_model_is_not_refitted(data):
    X, y = data
    biased = LinearRegression().fit(X, y - 3)
    model = SeraCalibratedRegressor(FrozenEstimator(biased), ph=RAMP).fit(X, y)
    assert biased.intercept_ < -2.9
    assert model.predict([[5.0]]) == pytest.approx(5, abs=0.15)


def test_case_weights_weigh_the_calibration(data):
    X, y = data
    model = SeraCalibratedRegressor(FrozenEstimator(LinearRegression().fit(X, y)), ph=RAMP)
    kept = np.arange(6000) % 3 > 0
    expected = model.fit(X[kept], y[kept]).shifts_
    assert model.fit(X, np.where(kept, y, -999), sample_weight=5 * kept).shifts_ == pytest.approx(
        expected
    )
    above = 1 + 99 * (y > X[:, 0])  # so the best shift is about the mean positive residual
    assert model.fit(X, y, sample_weight=above).predict([[4.5]]) == pytest.approx(5.3, abs=0.1)


def test_one_wild_case_does_not_move_the_predictions(rng):
    X = rng.normal(size=(300, 1))
    y = X[:, 0] + 0.01 * rng.normal(size=300)
    exact = FrozenEstimator(LinearRegression().fit(X, y))
    y[X.argmin()] = 1000
    assert abs(SeraCalibratedRegressor(exact, ph=RAMP).fit(X, y).shifts_).max() < 0.05


class Leaky(RegressorMixin, BaseEstimator):
    """Notes each row that it predicts after training on its group, or on a later row."""

    seen = None

    def fit(self, X, y, tag=None):
        self.X_, self.tag_ = X, tag
        return self

    def predict(self, X):
        Leaky.seen.append(
            (np.isin(X[:, 1], self.X_[:, 1]).any(), X[0, 0] < self.X_[-1, 0], self.tag_)
        )
        return X[:, 0] / 50


def test_folds_keep_groups_and_time_order(monkeypatch):
    X = np.c_[np.arange(200), np.arange(200) % 10]
    for options, groups, place, count in (
        ({"cv": 4}, X[:, 1], 0, 4),
        ({"cv": TimeSeriesSplit(3)}, None, 1, 3),
    ):
        monkeypatch.setattr(Leaky, "seen", [])
        SeraCalibratedRegressor(Leaky(), ph=RAMP, **options).fit(
            X, X[:, 0] / 40, groups=groups, tag="t"
        )
        assert [(row[place], row[2]) for row in Leaky.seen] == [(False, "t")] * count


@pytest.mark.filterwarnings("ignore::iron_py.RelevanceWarning")  # some checks use constant targets
@parametrize_with_checks(
    [SeraCalibratedRegressor(Ridge()), SeraCalibratedRegressor(KNeighborsRegressor(2), cv=3)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_stratified_folds_grouped_and_repeated(rng):
    groups = rng.integers(0, 60, 3000)
    y = np.exp(rng.normal(size=60)[groups] + 0.3 * rng.normal(size=3000))
    ph = ip.phi_control(y, extr_type="high")
    splitter, relevant = RelevanceStratifiedKFold(3, ph=ph, n_repeats=2), ph(y) >= 0.25
    for given in (None, groups):
        tests = [test for _, test in splitter.split(y, y, given)]
        assert len(tests) == splitter.get_n_splits() == 6
        assert sorted(np.concatenate(tests)) == sorted([*range(3000)] * 2)
        assert len({tuple(test) for test in tests}) == 6
        assert np.ptp([relevant[test].sum() for test in tests]) < 0.1 * relevant.sum() / 3
        assert np.ptp([len(test) for test in tests]) < 150
    assert sum(len(set(groups[test])) for test in tests) == 2 * 60
    with pytest.raises(ValueError, match="exceeds the 2 groups"):
        next(splitter.split(y, y, groups % 2))
