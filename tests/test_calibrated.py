import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import iron_py as ip
from iron_py.learn import (
    RelevanceStratifiedKFold,
    RelevanceWeightedRegressor,
    SeraCalibratedRegressor,
    _shift,
)
from iron_py.learn._held_out import HeldOut
from iron_py.learn._trials import Fold, Trials

RAMP = ip.phi_range(None, [[0, 0], [4, 1]])


@pytest.fixture
def data(rng):
    X = rng.uniform(-2, 6, size=(6000, 1))
    return X, X[:, 0] + rng.normal(size=6000)


@pytest.mark.parametrize("step", [0.001, 0.5])
def test_it_finds_the_prediction_that_minimises_sera(step, data, rng):
    model = SeraCalibratedRegressor(LinearRegression(), ph=RAMP, step=step, max_mse_rise=None).fit(
        *data
    )
    x = np.array([0.0, 1, 2, 4])
    values = x[:, None] + rng.normal(size=200_000)
    best = np.average(values, axis=1, weights=ip.sera_weights(values, RAMP, step=step))
    assert model.predict(x[:, None]) == pytest.approx(best, abs=0.12)
    assert model.score(*data) == -ip.sera(data[1], model.predict(data[0]), ph=RAMP, step=step)


def rain(rng, rows=6000):
    """A mostly-zero target that its feature explains poorly, and its true mean."""
    x = rng.uniform(size=rows)
    return (
        x[:, None],
        (rng.uniform(size=rows) < 0.2 + 0.4 * x) * rng.exponential(2, rows),
        0.4 + 0.8 * x,
    )


@pytest.mark.parametrize("rise", [0.03, 0.1, 0.3])
@pytest.mark.parametrize("blend", [1, 0.3])
@pytest.mark.slow
def test_leaning_uses_the_rise_in_mse_over_a_learner_that_does_not_lean(blend, rise, rng):
    X, y, mean = rain(rng)
    learner = RelevanceWeightedRegressor(LinearRegression(), blend=blend)
    model = SeraCalibratedRegressor(learner, ph=RAMP, max_mse_rise=rise).fit(X, y.astype("f4"))
    assert 0.7 * rise < ip.mse(y, model.predict(X)) / ip.mse(y, mean) - 1 < rise + 0.01
    assert model.estimator_.ph_ == RAMP and learner.ph is None


@pytest.mark.parametrize(("cv", "within"), [(5, 0.02), (TimeSeriesSplit(), 0.1)])
@pytest.mark.slow
def test_a_tenth_is_bounded_and_0_gives_the_mean(cv, within, rng):
    X, y, mean = rain(rng)
    model = SeraCalibratedRegressor(LinearRegression(), ph=RAMP, cv=cv, max_mse_rise=0.1)
    assert 1.04 < ip.mse(y, model.fit(X, y).predict(X)) / ip.mse(y, mean) < 1.11
    assert ip.mse(y, model.set_params(max_mse_rise=None).fit(X, y).predict(X)) > 3 * y.var()
    model.set_params(estimator=RelevanceWeightedRegressor(LinearRegression()), max_mse_rise=0)
    assert model.fit(X, y).predict(X).mean() == pytest.approx(y.mean(), rel=within)
    assert model.estimator_.predict(X).mean() > 1.8 * y.mean()


def claims(rng, rows):
    """Four claims in five are 0, and the others have a lognormal tail."""
    X = rng.normal(size=(rows, 5))
    is_claimed = rng.uniform(size=rows) < 1 / (1 + np.exp(1.5 - 0.6 * X[:, 0]))
    return X, is_claimed * rng.lognormal(6 + 0.4 * X[:, 1], 1.2)


def top_twentieth(y):
    return ip.phi_range(None, [[np.median(y), 0], [np.quantile(y, 0.95), 1]])


TREE = DecisionTreeRegressor(min_samples_leaf=100, random_state=0)


@pytest.mark.parametrize("case", ["plain", "float32", "weights", "groups", "negative"])
@pytest.mark.parametrize("learner", [Ridge(), TREE], ids=["ridge", "tree"])
def test_0_gives_the_total_of_claims_around_a_weighted_learner(learner, case, rng):
    X, y = claims(rng, 5000)
    y = {"float32": y.astype("f4"), "negative": -y}.get(case, y)
    if case == "negative":
        ph = ip.phi_range(None, [[np.quantile(y, 0.05), 1], [0, 0]])
    else:
        ph = top_twentieth(y)
    own = np.where(y > 0, 1, 3) if case == "weights" else None
    groups = np.arange(5000) // 10 if case == "groups" else None
    weighted = RelevanceWeightedRegressor(learner, blend=0.5)
    model = SeraCalibratedRegressor(weighted, ph=ph, max_mse_rise=0).fit(X, y, own, groups=groups)
    true_mean = np.average(y, weights=own)
    assert np.average(model.estimator_.predict(X), weights=own) / true_mean > 2
    assert np.average(model.predict(X), weights=own) == pytest.approx(true_mean, rel=0.05)


def test_0_mends_the_total_of_a_learner_of_logarithms_and_no_claim_turns_negative(rng):
    X, y = claims(rng, 5000)
    too_low = np.expm1(clone(TREE).fit(X, np.log1p(y)).predict(X))
    too_high = 3 * y.mean() * np.exp(X[:, 0])
    for preds in (too_low, too_high):
        model = SeraCalibratedRegressor(GIVEN, ph=top_twentieth(y), max_mse_rise=0)
        centred = model.fit(preds[:, None], y).predict(preds[:, None])
        assert centred.sum() == pytest.approx(y.sum(), rel=0.01)
        assert centred.min() >= 0


@pytest.mark.parametrize("noise", [0.5, 4])
@pytest.mark.slow
def test_auto_spends_a_tenth_of_mse_but_at_most_half_of_the_gain(noise, rng):
    X = rng.uniform(0, 3, size=(20_000, 1))
    y = X[:, 0] + noise * rng.normal(size=20_000)
    plain = ip.mse(y, X[:, 0])
    room = min(0.1 * plain, 0.5 * (y.var() - plain))
    model = SeraCalibratedRegressor(GIVEN, ph=top_twentieth(y)).fit(X, y)
    assert 0.7 * room < ip.mse(y, model.predict(X)) - plain <= room


@pytest.mark.parametrize("blend", [1, 0.5])
@pytest.mark.parametrize("learner", [Ridge(), TREE], ids=["ridge", "tree"])
@pytest.mark.slow
def test_auto_does_not_lose_to_the_mean_on_claims_where_a_tenth_does(learner, blend, rng):
    X, y = claims(rng, 10_000)
    X_new, y_new = claims(rng, 100_000)
    weighted = RelevanceWeightedRegressor(learner, blend=blend)
    model = SeraCalibratedRegressor(weighted, ph=top_twentieth(y))
    assert ip.mse(y_new, model.fit(X, y).predict(X_new)) < y_new.var()
    model.set_params(max_mse_rise=0.1)
    assert ip.mse(y_new, model.fit(X, y).predict(X_new)) > y_new.var()


def test_auto_brings_a_learner_of_noise_back_to_the_mean(rng):
    X = rng.normal(size=(12_000, 2))
    y = rng.exponential(size=12_000)
    model = SeraCalibratedRegressor(KNeighborsRegressor(3), ph=RAMP).fit(X[:2000], y[:2000])
    assert ip.mse(y[2000:], model.estimator_.predict(X[2000:])) > 1.25 * y[2000:].var()
    assert ip.mse(y[2000:], model.predict(X[2000:])) < 1.01 * y[2000:].var()


@pytest.mark.parametrize("rise", ["auto", 0])
@pytest.mark.slow
def test_on_60_rows_mse_stays_near_the_plain_models(rise, rng):
    X_new, y_new = claims(rng, 20_000)
    ratios = []
    for _ in range(20):
        X, y = claims(rng, 60)
        weighted = RelevanceWeightedRegressor(Ridge(), blend=0.5)
        model = SeraCalibratedRegressor(weighted, ph=top_twentieth(y), max_mse_rise=rise).fit(X, y)
        plain = Ridge().fit(X, y)
        ratios.append(ip.mse(y_new, model.predict(X_new)) / ip.mse(y_new, plain.predict(X_new)))
    assert np.mean(ratios) < 1.05
    assert max(ratios) < 1.4


@pytest.mark.parametrize("by_time", [True, False])
def test_the_bound_holds_on_the_latest_cases_and_under_case_weights(by_time, rng):
    X, calm = rng.uniform(0, 3, size=(6000, 1)), np.arange(6000) >= 4500
    y = X[:, 0] + np.where(calm, 0.5, 1.5) * rng.normal(size=6000)
    cv, own = (TimeSeriesSplit(), None) if by_time else (5, np.where(calm, 1, 0.001))
    preds = SeraCalibratedRegressor(GIVEN, ph=RAMP, cv=cv).fit(X, y, own).predict(X)
    assert 1.03 < ip.mse(y[calm], preds[calm]) / ip.mse(y[calm], X[calm, 0]) < 1.11


def test_a_weighted_learner_keeps_a_relevance_of_its_own(data):
    learner = RelevanceWeightedRegressor(Ridge(), fit_options={"extr_type": "low"})
    model = SeraCalibratedRegressor(learner, ph=RAMP).fit(*data)
    assert model.estimator_.ph_ == ip.phi_control(data[1], extr_type="low")


@pytest.mark.parametrize("rise", [-0.1, np.nan, "10%"])
def test_a_bad_bound_is_refused(rise, data):
    with pytest.raises(ValueError, match="max_mse_rise must be a finite number of at least 0"):
        SeraCalibratedRegressor(Ridge(), max_mse_rise=rise).fit(*data)


@pytest.mark.slow
def test_a_model_stored_without_a_bound_stays_without_one(rng):
    X, y, _ = rain(rng)
    model = SeraCalibratedRegressor(Ridge(), ph=RAMP, max_mse_rise=0.2)
    assert pickle.loads(pickle.dumps(model)).max_mse_rise == 0.2
    for rise in (0.1, "auto"):
        stored = pickle.loads(pickle.dumps(model.set_params(max_mse_rise=rise).fit(X, y)))
        assert stored.max_mse_rise == rise
        assert list(stored.predict(X)) == list(model.predict(X))
    expected = model.set_params(max_mse_rise=None).fit(X, y).predict(X)
    del model.max_mse_rise
    stored = pickle.loads(pickle.dumps(model))
    assert list(clone(stored).fit(X, y).predict(X)) == list(expected)


def test_residuals_are_out_of_fold(data):
    X, y = data
    model = SeraCalibratedRegressor(KNeighborsRegressor(1), ph=RAMP).fit(pd.DataFrame(X), y)
    assert model.shifts_.max() > 0.5  # on its own training rows, it makes no error


def test_a_frozen_model_is_not_refitted(data):
    X, y = data
    low = LinearRegression().fit(X, y - 3)
    model = SeraCalibratedRegressor(FrozenEstimator(low), ph=RAMP).fit(X, y)
    assert low.intercept_ < -2.9
    assert model.predict([[5.0]]) == pytest.approx(5, abs=0.15)


@pytest.mark.slow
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


class Given(RegressorMixin, BaseEstimator):
    """Predicts the first feature, and keeps the arguments of `fit`."""

    def fit(self, X, y, **params):
        self.params_ = params
        return self

    def predict(self, X):
        return np.asarray(X)[:, 0]


GIVEN = FrozenEstimator(Given().fit(None, None))


def sera_ratio(model, X, y):
    return -model.score(X, y) / ip.sera(y, model.estimator_.predict(X), ph=model.ph_)


def test_the_shift_follows_the_nearest_residuals():
    preds = np.linspace(0, 100, 1000)
    y = preds + 3 * np.sin(preds * np.pi / 50)
    cases = HeldOut(y, preds, weights=np.ones(1000), rows=np.arange(1000), units=np.arange(1000))
    shift = _shift.best_shift(cases, np.ones_like)
    # A tricube kernel that reaches 20 each way keeps this share of the wave. A flat one keeps 0.76.
    u = np.linspace(-1, 1, 2001)
    kept = np.average(np.cos(u * 20 * np.pi / 50), weights=(1 - abs(u) ** 3) ** 3)
    assert shift.at([25, 75]) == pytest.approx([3 * kept, -3 * kept], abs=0.02)


def biased(count, bias):
    preds = np.linspace(0, 100, count)
    rows = np.arange(count)
    return HeldOut(preds + bias, preds, weights=np.ones(count), rows=rows, units=rows)


def test_two_wild_residuals_at_each_end_do_not_move_the_shift():
    cases = biased(200, np.ones(200))
    cases.trues[[90, 91, 110, 111]] = 900, 800, -300, -200
    assert _shift.best_shift(cases, np.ones_like).moves == pytest.approx(1)


def test_no_shift_leads_below_the_least_value():
    shift = _shift.best_shift(biased(200, -np.linspace(0, 50, 200)), np.ones_like)
    assert (shift.knots + shift.moves).min() == 0


@pytest.mark.parametrize(("later", "share"), [(3, 1), (0.25, 0.25), (-1, 0)])
def test_a_shift_is_scaled_down_but_never_up_or_reversed(later, share):
    rows = np.arange(201)
    held = rows % 2 > 0
    cases = biased(201, np.where(held, later, 1))
    trials = Trials([Fold(rows[~held], rows[held])], in_time_order=False)
    assert _shift.supported_share(cases, np.ones_like, trials) == pytest.approx(share)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_shift_stays_within_the_range_of_a_mostly_zero_target(dtype, rng):
    x = rng.uniform(-20, 8, size=3000)
    y = (x + rng.normal(size=3000)).clip(0, 4).astype(dtype)
    X = x.clip(0, 4)[:, None].astype(dtype)
    model = SeraCalibratedRegressor(GIVEN, ph=RAMP).fit(X, y)
    assert sera_ratio(model, X, y) < 0.9
    assert model.predict(np.linspace(0, 4, 200)[:, None]).max() <= 4
    y = np.minimum(X[:, 0] + 2, 4)  # Most of the residuals near the top would lead past it.
    assert model.fit(X, y).predict(np.linspace(0, 4, 200)[:, None]).max() <= 4 + 1e-6


def test_predictions_far_beyond_those_seen_are_left_alone(data):
    model = SeraCalibratedRegressor(GIVEN, ph=RAMP, max_mse_rise=None).fit(data[0], data[1] + 1)
    assert model.predict([[-2], [6]]) - [-2, 6] == pytest.approx([2.8, 1], abs=0.7)
    assert list(model.predict([[-6.0], [8.0]])) == [-6, 8]
    assert np.diff(model.predict(np.linspace(-9, 9, 500)[:, None])).min() > -0.02


@pytest.mark.parametrize(
    "learner", [KNeighborsRegressor(10), RandomForestRegressor(10, random_state=0)]
)
@pytest.mark.slow
def test_undertrained_early_folds_do_not_set_the_shift(learner, rng):
    ratios = []
    for start in range(12):
        angle, x = start / 2 + np.arange(1095) * 2 * np.pi / 365, rng.normal(size=1095)
        X = np.c_[np.sin(angle), np.cos(angle), x]
        y = 4 * X[:, 0] + 0.4 * x + 0.4 * rng.normal(size=1095)
        model = SeraCalibratedRegressor(learner, ph=RAMP, cv=TimeSeriesSplit())
        ratios.append(sera_ratio(model.fit(X[:730], y[:730]), X[730:], y[730:]))
    assert max(ratios) < 1.05


@pytest.mark.parametrize("learner", [Given(), GIVEN])
@pytest.mark.parametrize("cv", [TimeSeriesSplit(), [(range(1000), range(1000, 6000))]])
@pytest.mark.slow
def test_in_time_order_only_a_bias_that_lasts_is_corrected(learner, cv, data):
    X, flat = data[0], ip.phi_range(None, [[0, 1], [4, 1]])
    model = SeraCalibratedRegressor(learner, ph=flat, cv=cv)
    assert model.fit(X, data[1] + 2).predict([[2.0]]) == pytest.approx(4, abs=0.15)
    ended = data[1] + np.where(np.arange(6000) < 4400, 2, -0.2)
    assert not model.fit(X, ended).shifts_.any()


@pytest.mark.parametrize("learner", [Given(), GIVEN])
@pytest.mark.parametrize("by_time", [True, False])
def test_a_shift_is_tried_only_on_later_rows_or_other_groups(learner, by_time, monkeypatch):
    setters, best_shift = [], _shift.best_shift
    monkeypatch.setattr(
        _shift, "best_shift", lambda c, w: setters.append(c.preds) or best_shift(c, w)
    )
    X = np.arange(120.0)[:, None]
    cv, groups = (TimeSeriesSplit(3, gap=5), None) if by_time else (GroupKFold(3), X[:, 0] % 6)
    SeraCalibratedRegressor(learner, ph=RAMP, cv=cv, max_mse_rise=None).fit(
        X, X[:, 0] / 30, groups=groups
    )
    first = 30 if by_time and learner is not GIVEN else 0  # Earlier rows have no residual.
    expected = [train[train >= first] for train, _ in cv.split(X, groups=groups)]
    assert len(setters[0]) == 120 - first  # The final shift is set by every predicted row.
    assert [sorted(rows) for rows in setters[1:]] == [list(rows) for rows in expected if len(rows)]


@pytest.mark.parametrize("learner", [Given(), GIVEN])
@pytest.mark.slow
def test_copies_within_a_group_are_no_evidence(learner, rng):
    groups, flat = np.repeat(np.arange(30), 40), ip.phi_range(None, [[0, 1], [4, 1]])
    moved = 0
    for _ in range(20):
        x, noise = rng.normal(size=(2, 30))[:, groups]
        model = SeraCalibratedRegressor(learner, ph=flat)
        moved += model.fit(x[:, None], x + noise / 9, groups=groups.astype(str)).shifts_.any()
    assert moved <= 3


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(1, random_state=0), RepeatedKFold(n_repeats=2, random_state=0)]
)
@pytest.mark.slow
def test_one_split_or_repeated_folds_keep_the_gain(cv, data):
    model = SeraCalibratedRegressor(LinearRegression(), ph=RAMP, cv=cv).fit(*data)
    assert sera_ratio(model, *data) < 0.92


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.slow
def test_case_weights_reach_a_pipeline_and_spare_neighbours(routing, data):
    X, y = data
    above = 1 + 99 * (y > X[:, 0])
    piped = SeraCalibratedRegressor(make_pipeline(StandardScaler(), Ridge()), ph=RAMP)
    near = SeraCalibratedRegressor(make_pipeline(KNeighborsRegressor(100)), ph=RAMP)
    with config_context(enable_metadata_routing=routing):
        shifts = piped.fit(X, y, ridge__sample_weight=above).shifts_
        assert list(piped.fit(X, y, sample_weight=above).shifts_) == list(shifts)
        near.fit(X, y, sample_weight=above)
    assert piped.estimator_.predict([[4.5]]) == pytest.approx(5.3, abs=0.1)
    assert near.predict([[4.5]]) - near.estimator_.predict([[4.5]]) == pytest.approx(0.8, abs=0.1)


def test_a_search_routes_case_weights_or_asks(data):
    X, y = data
    above = 1 + 99 * (y > X[:, 0])
    with config_context(enable_metadata_routing=True):
        model = SeraCalibratedRegressor(Ridge(), ph=RAMP).set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"cv": [2]}, cv=2)
        with pytest.raises(ValueError, match="not explicitly set as requested"):
            search.fit(X, y, sample_weight=above)
        model.set_fit_request(sample_weight=True)
        search.fit(X, y, sample_weight=above)
    assert search.predict([[4.5]]) == pytest.approx(5.3, abs=0.1)


@pytest.mark.slow
def test_only_sample_weight_is_taken_for_the_cases_weights(data):
    X, y = data
    model, above = SeraCalibratedRegressor(Given(), ph=RAMP), 1 + 99 * (y > X[:, 0])
    plain = model.fit(X, y).shifts_
    assert list(model.fit(X, y, eval_sample_weight=above).shifts_) == list(plain)
    assert list(model.fit(X, y, sample_weight=above).estimator_.params_) == ["sample_weight"]
    with pytest.raises(ValueError, match="0 on every row that cv holds out"):
        model.set_params(cv=TimeSeriesSplit()).fit(X, y, sample_weight=np.arange(6000) < 9)


def test_a_precomputed_kernel_gives_what_its_features_give(data):
    X, y = np.c_[data[0][:300], np.ones(300)], data[1][:300]
    plain = SeraCalibratedRegressor(KernelRidge(), ph=RAMP).fit(X, y)
    model = SeraCalibratedRegressor(KernelRidge(kernel="precomputed"), ph=RAMP).fit(X @ X.T, y)
    assert plain.shifts_.any()
    assert model.predict(X[:50] @ X.T) == pytest.approx(plain.predict(X[:50]))


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline])
def test_groups_reach_a_search_inside(wrap, routing, monkeypatch):
    monkeypatch.setattr(Leaky, "seen", [])
    X = np.c_[np.arange(200), np.arange(200) % 10]
    search = GridSearchCV(Leaky(), {}, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=routing):
        SeraCalibratedRegressor(wrap(search), ph=RAMP, cv=3).fit(X, X[:, 0] / 40, groups=X[:, 1])
    assert [row[0] for row in Leaky.seen] == [False] * (4 * 2 + 3)


@pytest.mark.filterwarnings("ignore::iron_py.RelevanceWarning")  # some checks use constant targets
@parametrize_with_checks(
    [SeraCalibratedRegressor(Ridge()), SeraCalibratedRegressor(KNeighborsRegressor(2), cv=3)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Repeats would move a fitted relevance."
        for kind in ("dense", "sparse")
    },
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


def test_in_time_order_the_weights_stay_and_their_lean_is_taken_back():
    from vega_datasets import local_data

    days = local_data.seattle_weather().drop(columns=["date", "weather"])
    X, y = days[:-1], days["precipitation"].to_numpy()[1:]
    ph = ip.phi_control(y, method="quantiles", control_pts=[[0.5, 0], [0.95, 1]])
    learner = ip.learn.RelevanceWeightedRegressor(Ridge(), blend=0.5)
    model = SeraCalibratedRegressor(learner, ph=ph, cv=TimeSeriesSplit(), max_mse_rise=0)
    plain = Ridge().fit(X[:550], y[:550]).predict(X[550:]).sum()
    assert model.fit(X[:550], y[:550]).predict(X[550:]).sum() == pytest.approx(plain, rel=0.05)
    assert model.estimator_.blend == 0.5
    assert model.estimator_.predict(X[550:]).sum() > 1.3 * plain


def test_a_bias_that_has_ended_does_not_loosen_the_bound_on_the_latest_cases(rng):
    X = rng.uniform(0, 3, size=(6000, 1))
    latest = np.arange(6000) >= 4500
    y = X[:, 0] + rng.normal(size=6000) + np.where(latest, 0, 0.6)
    model = SeraCalibratedRegressor(GIVEN, ph=RAMP, cv=TimeSeriesSplit(), max_mse_rise=0.1)
    preds = model.fit(X, y).predict(X)
    assert 1.05 < ip.mse(y[latest], preds[latest]) / ip.mse(y[latest], X[latest, 0]) <= 1.1


@pytest.mark.parametrize(
    ("library", "kind", "name"),
    [
        ("xgboost", "XGBRegressor", "base_margin"),
        ("lightgbm", "LGBMRegressor", "init_score"),
        ("catboost", "CatBoostRegressor", "baseline"),
    ],
)
def test_a_boosters_offset_is_refused(library, kind, name, data):
    X, y = data
    learner = getattr(pytest.importorskip(library), kind)()
    for estimator, argument in (
        (learner, name),
        (RelevanceWeightedRegressor(learner), name),
        (make_pipeline(StandardScaler(), learner), f"{kind.lower()}__{name}"),
    ):
        with pytest.raises(ValueError, match=f"{argument} is part of .* a column of X"):
            SeraCalibratedRegressor(estimator).fit(X, y, **{argument: X[:, 0]})


class Exposed(Given):
    def predict(self, X, exposure=1, sample_weight=None):
        return exposure * super().predict(X)


@pytest.mark.parametrize("learner", [Exposed(), FrozenEstimator(Exposed().fit(None, None))])
@pytest.mark.slow
def test_only_values_for_each_row_that_predict_takes_are_refused(learner, data):
    X, y = data
    model = SeraCalibratedRegressor(learner, ph=RAMP)
    expected = model.fit(X, y).predict(X)
    with pytest.raises(ValueError, match="exposure is part of each row's prediction"):
        model.predict(X, exposure=y)
    with pytest.raises(ValueError, match="exposure is part of each row's prediction"):
        model.fit(X, y, exposure=list(y))
    model.fit(X, y, exposure=1, base_margin=None, row_notes=y)
    assert list(model.predict(X, exposure=1, sample_weight=y)) == list(expected)


def test_a_pool_is_refused_with_the_mend():
    catboost = pytest.importorskip("catboost")
    y = np.arange(30.0) ** 2
    with pytest.raises(ValueError, match=r"X is a CatBoost Pool.*data frame or an array"):
        SeraCalibratedRegressor(catboost.CatBoostRegressor()).fit(catboost.Pool(y[:, None], y), y)
