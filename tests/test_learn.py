import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import iron_py as ip
from iron_py.learn import RelevanceStratifiedKFold, RelevanceWeightedRegressor, sera_scorer


@pytest.fixture
def data(rng):
    X = rng.normal(size=(300, 3))
    y = np.exp(X[:, 0] + 0.3 * rng.normal(size=300))
    return X, y, ip.phi_control(y)


class Spy(DummyRegressor):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y, sample_weight)


def test_scorer_in_parallel(data):
    X, y, ph = data
    scorer = pickle.loads(pickle.dumps(sera_scorer(ph)))
    expected = [
        -ip.sera(y[b], Ridge().fit(X[a], y[a]).predict(X[b]), ph=ph) for a, b in KFold(3).split(X)
    ]
    assert cross_val_score(
        Ridge(), X, pd.Series(y), cv=3, scoring=scorer, n_jobs=2
    ) == pytest.approx(expected)
    model = Ridge().fit(X, y)
    assert scorer(model, X, y, sample_weight=np.full(300, 2)) == pytest.approx(
        2 * scorer(model, X, y)
    )
    for bad in (None, ip.phi(y, ph)):
        with pytest.raises(ValueError, match="ph must be a relevance control"):
            sera_scorer(bad)


@pytest.mark.parametrize("blend", [0, 0.25, 1])
def test_weights(blend, data, rng):
    X, y, ph = data
    w, model = ip.sera_weights(y, ph), RelevanceWeightedRegressor(Spy(), blend=blend)
    assert model.fit(X, y).estimator_.weights_ == pytest.approx((1 - blend) * w / w.mean() + blend)
    own = rng.uniform(1, 2, 300)
    expected = own * ((1 - blend) * w / np.average(w, weights=own) + blend)
    assert model.fit(X, y, own).estimator_.weights_ == pytest.approx(expected)


def test_whole_weights_are_repeated_rows(data, rng):
    X, y, ph = data
    model, times = RelevanceWeightedRegressor(Spy()), rng.integers(0, 4, 300)
    assert model.fit(X, y, times).ph_ == ip.phi_control(y.repeat(times))
    assert model.fit(X, y, times / 7).ph_ == ip.phi_control(y[times > 0])
    assert model.fit(X, y, np.full(300, 2)).ph_ == ph
    vast = model.fit(X, y, times * 10**12 + 1).ph_
    assert vast.points == pytest.approx(ip.phi_control(y.repeat(times * 100)).points, rel=0.01)


def test_training_minimises_sera_and_scores_by_the_training_relevance(data, rng):
    X, y, _ = data
    model = RelevanceWeightedRegressor(LinearRegression(), fit_options={"extr_type": "high"})
    best, ph = (
        model.fit(X[:200], y[:200]).predict(X[:200]),
        ip.phi_control(y[:200], extr_type="high"),
    )
    for nudge in rng.normal(0, 0.01, (10, 3)):
        assert ip.sera(y[:200], best, ph=ph) < ip.sera(y[:200], best + X[:200] @ nudge, ph=ph)
    assert model.score(X[200:], y[200:]) == -ip.sera(y[200:], model.predict(X[200:]), ph=ph)


@pytest.mark.parametrize("routing", [False, True])
def test_in_and_around_pipelines(routing, data):
    X, y, _ = data
    with config_context(enable_metadata_routing=routing):
        around = RelevanceWeightedRegressor(make_pipeline(StandardScaler(), make_pipeline(Ridge())))
        inside = make_pipeline(StandardScaler(), RelevanceWeightedRegressor(Ridge()))
        assert around.fit(X, y).predict(X) == pytest.approx(inside.fit(X, y).predict(X))
        assert around.score(X, y) == pytest.approx(inside.score(X, y))
        search = GridSearchCV(around, {"blend": [1, 0]}, cv=RelevanceStratifiedKFold(3))
        assert search.fit(X, y).best_params_ == {"blend": 0}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            RelevanceWeightedRegressor(KNeighborsRegressor()),
            "KNeighborsRegressor takes no sample_w",
        ),
        (
            RelevanceWeightedRegressor(make_pipeline(StandardScaler(), KNeighborsRegressor())),
            "takes no",
        ),
        (RelevanceWeightedRegressor(GridSearchCV(KNeighborsRegressor(), {})), "takes no"),
        (RelevanceWeightedRegressor(Ridge(), blend=2), "blend must be"),
    ],
)
def test_refusals(model, message, data):
    with pytest.raises(ValueError, match=message):
        model.fit(*data[:2])


RAMP = ip.phi_control(method="range", control_pts=[[-3, 0.2], [3, 1]])


@pytest.mark.filterwarnings("ignore::iron_py.RelevanceWarning")  # some checks use constant targets
@parametrize_with_checks(
    [
        RelevanceWeightedRegressor(Ridge()),
        RelevanceWeightedRegressor(Ridge(), ph=RAMP, blend=0.3),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_splits", [2, 5, 7])
def test_every_fold_has_its_share_at_every_cut_off(n_splits, data):
    X, y, ph = data
    splitter = RelevanceStratifiedKFold(n_splits)
    folds = list(splitter.split(X, y))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(300))
    assert all(sorted([*train, *test]) == list(range(300)) for train, test in folds)
    for t in np.linspace(0, 1, 21):
        assert np.ptp([(ip.phi(y[test], ph) >= t).sum() for _, test in folds]) <= 1
    assert np.array_equal(next(splitter.split(X, y))[1], folds[0][1])
    other = RelevanceStratifiedKFold(n_splits, random_state=1)
    assert not np.array_equal(next(other.split(X, y))[1], folds[0][1])
