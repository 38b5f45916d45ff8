import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    BaggingRegressor,
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import has_fit_parameter

import iron_py as ip
from iron_py.learn import (
    RelevanceStratifiedKFold,
    RelevanceWeightedRegressor,
    SeraCalibratedRegressor,
    sera_scorer,
    tw_mse_scorer,
    utility_scorer,
)
from iron_py.study import HyperbandSearchCV

# Newer versions of scikit-learn say so when a search keeps its weights from the scorer.
NOT_HANDED_ON = pytest.mark.filterwarnings("ignore:The scoring")


@pytest.fixture
def data(rng):
    X = rng.normal(size=(300, 3))
    y = np.exp(X[:, 0] + 0.3 * rng.normal(size=300))
    return X, y, ip.phi_control(y)


class Spy(DummyRegressor):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y, sample_weight)


@pytest.mark.slow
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
    expected = own / own.mean() * ((1 - blend) * w / np.average(w, weights=own) + blend)
    assert model.fit(X, y, own).estimator_.weights_ == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1, 0.5, 1e-9, 1e12])
def test_the_scale_of_weights_never_matters(scale, data):
    X, y, _ = data
    own = np.where(y > 1, 10, 1) * (np.arange(300) >= 40)
    model = RelevanceWeightedRegressor(Ridge(50), blend=0.3).fit(X, y, scale * own)
    assert model.ph_ == ip.phi_control(y[40:])
    assert model.predict(X) == pytest.approx(clone(model).fit(X[40:], y[40:], own[40:]).predict(X))


@pytest.mark.parametrize("step", [0.25, None])
def test_step(step, data, rng):
    X, y, ph = data
    model, w = (
        RelevanceWeightedRegressor(Spy(), step=step, blend=0),
        ip.sera_weights(y, ph, step=step),
    )
    assert model.fit(X, y).estimator_.weights_ == pytest.approx(w / w.mean())
    own, squares = rng.uniform(0, 3, 300), (y - model.predict(X)) ** 2
    for weights, expected in ((None, -w @ squares), (own, -(own * w) @ squares)):
        assert model.score(X, y, weights) == pytest.approx(expected)
        score = sera_scorer(ph, step=step)(model, X, y, sample_weight=weights)
        assert score == pytest.approx(expected)


def fold_sera(X, y, ph, *, weights, own=None):
    """Minus the mean SERA of a weighted Ridge over three folds."""
    parts = ip.sera_weights(y, ph) * (1 if own is None else own)
    errors = [
        parts[b] @ (y[b] - Ridge().fit(X[a], y[a], weights[a]).predict(X[b])) ** 2
        for a, b in KFold(3).split(X)
    ]
    return -np.mean(errors)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("kind", ["grid", "metrics", "pipeline", "voting", "hyperband"])
def test_a_search_inside_scores_sera(kind, routing, data):
    X, y, ph = data
    other = ip.phi_control(method="range", control_pts=[[0, 0.1], [4, 1]])
    scorer, w = sera_scorer(other), ip.sera_weights(y, ph)
    search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scorer, cv=3)
    inner, find = {
        "grid": (search, lambda fitted: fitted),
        "metrics": (
            clone(search).set_params(scoring={"sera": scorer, "r2": "r2"}, refit="sera"),
            lambda fitted: fitted,
        ),
        "pipeline": (make_pipeline("passthrough", search), lambda fitted: fitted[-1]),
        "voting": (VotingRegressor([("a", search)]), lambda fitted: fitted.estimators_[0]),
        "hyperband": (
            HyperbandSearchCV(Ridge(), {"alpha": [1]}, scoring=scorer, cv=3),
            lambda fitted: fitted,
        ),
    }[kind]
    with config_context(enable_metadata_routing=routing):
        model = RelevanceWeightedRegressor(inner, blend=0.2).fit(X, y)
    expected = fold_sera(X, y, other, weights=0.8 * w / w.mean() + 0.2)
    assert find(pickle.loads(pickle.dumps(model)).estimator_).best_score_ == pytest.approx(expected)
    assert search.scoring is scorer


def test_a_search_inside_trains_with_case_weights_and_scores_without(data, rng):
    X, y, ph = data
    own = rng.uniform(0.1, 3, 300)
    search = GridSearchCV(Ridge(), {}, scoring=sera_scorer(ph), cv=3)
    w = own * ip.sera_weights(y, ph)
    found = RelevanceWeightedRegressor(search, blend=0).fit(X, y, own).estimator_.best_score_
    assert found == pytest.approx(fold_sera(X, y, ph, weights=w / w.mean()))
    with config_context(enable_metadata_routing=True):
        search.scoring.set_score_request(sample_weight=True)
        with pytest.raises(ValueError, match="asks for sample_weight"):
            RelevanceWeightedRegressor(search, blend=0).fit(X, y, own)


def scoring_and_truth(kind, ph):
    """A learner, a `scoring`, and what that should give for targets, predictions and weights."""
    if kind == "utility":
        scorer = utility_scorer(ph, metric="mean")
        return Ridge(), scorer, lambda y, p, w: ip.utility_scores(y, p, ph, sample_weight=w).mean

    if kind == "skill":
        return (
            Ridge(),
            ip.learn.skill_scorer(ph),
            lambda y, p, w: ip.skill(y, p, ph, sample_weight=w),
        )

    if kind == "tw":
        return Ridge(), tw_mse_scorer(ph), lambda y, p, w: -ip.tw_mse(y, p, ph, sample_weight=w)

    def truth(y, preds, own):
        return -ip.sera_weights(y, ph) @ ((1 if own is None else own) * (y - preds) ** 2)

    if kind == "sera":
        return Ridge(), sera_scorer(ph), truth
    return RelevanceWeightedRegressor(Ridge(), ph=ph), None, truth


@NOT_HANDED_ON
@pytest.mark.parametrize("asked", [None, False, True], ids=["no routing", "declined", "asked"])
@pytest.mark.parametrize("values", ["sera", "float16", "own"])
@pytest.mark.parametrize("kind", ["sera", "skill", "tw", "utility", "score"])
@pytest.mark.filterwarnings("ignore:Events are values")
def test_a_search_scores_with_its_weights_only_when_asked(kind, values, asked, data, rng):
    X, y, ph = data
    w = rng.uniform(0.1, 3, 300) if values == "own" else ip.sera_weights(y, ph)
    w = w.astype("float16").astype(float) if values == "float16" else w
    learner, scoring, truth = scoring_and_truth(kind, ph)
    expected = [
        truth(y[b], clone(learner).fit(X[a], y[a], w[a]).predict(X[b]), w[b] if asked else None)
        for a, b in KFold(3).split(X)
    ]
    with config_context(enable_metadata_routing=asked is not None):
        if asked is not None:
            learner.set_fit_request(sample_weight=True)
            (scoring or learner).set_score_request(sample_weight=asked)
        search = GridSearchCV(learner, {}, scoring=scoring, cv=3).fit(X, y, sample_weight=w)
    assert search.best_score_ == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("kind", ["sera", "skill", "tw", "utility", "score"])
@pytest.mark.filterwarnings("ignore:Events are values")
def test_weights_that_follow_relevance_are_still_the_cases_own(kind, data):
    X, y, ph = data
    learner, scoring, truth = scoring_and_truth(kind, ph)
    w, model = ip.sera_weights(y, ph), learner.fit(X, y)
    found = (scoring or type(model).score)(model, X, y, sample_weight=5 * w)
    assert found == pytest.approx(truth(y, model.predict(X), 5 * w))


@pytest.mark.parametrize("kind", ["sera", "skill", "tw", "utility"])
@pytest.mark.filterwarnings("ignore:Events are values")
def test_early_stopping_does_not_hand_relevance_to_our_scorers(kind, data):
    X, y, ph = data
    _, scoring, truth = scoring_and_truth(kind, ph)
    learner = HistGradientBoostingRegressor(
        max_iter=3, early_stopping=True, scoring=scoring, validation_fraction=None
    )
    model = RelevanceWeightedRegressor(learner).fit(X, y)
    assert model.estimator_.train_score_[-1] == pytest.approx(truth(y, model.predict(X), None))


@pytest.mark.parametrize("pooled", [False, True], ids=["arrays", "X is a Pool"])
@pytest.mark.parametrize("form", ["tuple", "list", "pool", "pools"])
def test_catboost_stops_on_sera(form, pooled, data, rng):
    catboost = pytest.importorskip("catboost")
    X, y, _ = data
    X, own = pd.DataFrame(X).assign(kind=rng.choice(["a", "b"], 300)), rng.uniform(0.1, 3, 300)
    X.columns, y, own = list("pqrs"), y.astype("f4"), own.astype("f4")
    train, valid = (
        catboost.Pool(X[rows], y[rows], cat_features=["s"], weight=own[rows])
        for rows in (slice(200), slice(200, None))
    )
    pair, first = (X[200:], y[200:]), (X[:50], y[:50])
    sets = {"tuple": pair, "list": [first, pair], "pool": valid, "pools": [first, valid]}[form]
    learner = catboost.CatBoostRegressor(
        iterations=8, verbose=0, thread_count=1, allow_writing_files=False, use_best_model=False
    )
    model = RelevanceWeightedRegressor(learner, blend=0)
    plain = clone(model).fit(X[:200], y[:200], own[:200], eval_set=sets, cat_features=["s"])
    model = model.fit(train, eval_set=sets) if pooled else plain
    assert model.predict(valid) == pytest.approx(plain.predict(X[200:]))
    w = ip.sera_weights(y[200:], model.ph_) * (own[200:] if "pool" in form else 1)
    found = list(model.estimator_.evals_result_.values())[-1]["RMSE"][-1] ** 2
    squares = (y[200:] - model.predict(X[200:])) ** 2
    assert found == pytest.approx(np.average(squares, weights=w), rel=1e-5)
    assert np.array_equal(np.r_[train.get_weight(), valid.get_weight()], own)


@pytest.mark.filterwarnings("ignore:The high control point")
def test_catboost_keeps_a_floored_target_on_its_jump(data):
    catboost, X = pytest.importorskip("catboost"), data[0]
    y = 0.1 + data[1] * (data[1] > 3)
    learner = catboost.CatBoostRegressor(iterations=3, verbose=0, allow_writing_files=False)
    model = RelevanceWeightedRegressor(learner, ph=(ph := ip.phi_control(y)), blend=0)
    found = model.fit(catboost.Pool(X, y), eval_set=(X, y)).estimator_.best_score_["validation"]
    expected = np.average((y - model.predict(X)) ** 2, weights=ip.sera_weights(y, ph))
    assert found["RMSE"] ** 2 == pytest.approx(expected, rel=1e-5)


def test_catboost_refusals(data):
    catboost = pytest.importorskip("catboost")
    X, y, _ = data
    model = RelevanceWeightedRegressor(catboost.CatBoostRegressor(allow_writing_files=False))
    for arguments, params, message in (
        ((X, y), {"eval_set": "valid.tsv"}, "eval_set must be"),
        ((X, y), {"eval_set": catboost.Pool(X)}, "eval_set is a Pool without a target"),
        ((catboost.Pool(X, y), y), {}, "Leave them out"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments, **params)


class Stranger(DummyRegressor):
    def fit(self, X, y, sample_weight=None, **params):
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("prefix", ["", "stranger__"])
def test_a_validation_set_that_cannot_be_weighted_is_refused(prefix, data):
    X, y, _ = data
    model = RelevanceWeightedRegressor(make_pipeline(Stranger()) if prefix else Stranger(), blend=0)
    sets = {"eval_set": [(X, y)], "validation_data": object(), "X_val": X, "watch": (X, y)}
    for name, value in sets.items():
        with pytest.raises(ValueError, match=f"{name} cannot be weighted for Stranger"):
            model.fit(X, y, **{prefix + name: value})
    others = {"eval_set": None, "evals": [], "eval_metric": ["l2"], "verbose_eval": 1, "init": X}
    model.fit(X, y, **{prefix + name: value for name, value in others.items()})
    assert model.predict(X[:1]) == pytest.approx(np.average(y, weights=ip.sera_weights(y, data[2])))


@pytest.mark.parametrize("form", ["xgboost", "pipeline", "own", "sera", "lone", "eval_y"])
def test_boosters_stop_on_sera(form, data, rng):
    X, y, _ = data
    ph, valid, own = ip.phi_control(y[:200]), (X[200:], y[200:]), np.ones(100)
    w, params = ip.sera_weights(y[200:], ph), {"eval_set": [(X[:50], y[:50]), valid]}
    if form in ("lone", "eval_y"):
        learner = pytest.importorskip("lightgbm").LGBMRegressor(n_estimators=8, verbose=-1)
        if has_fit_parameter(learner, "eval_y") != (form == "eval_y"):
            pytest.skip("this LightGBM takes its validation set in the other form")
        params = {"eval_set": valid} if form == "lone" else {"eval_X": valid[0], "eval_y": valid[1]}
    else:
        learner = pytest.importorskip("xgboost").XGBRegressor(n_estimators=8)
        params["verbose"] = False
    if form in ("own", "sera"):
        own = rng.uniform(0.1, 3, 100) if form == "own" else w
        params["sample_weight_eval_set"] = [None, own]
    if form == "pipeline":
        learner = make_pipeline("passthrough", learner)
        params = {f"xgbregressor__{name}": value for name, value in params.items()}
    model = RelevanceWeightedRegressor(learner, blend=0).fit(X[:200], y[:200], **params)
    fitted = model.estimator_[-1] if form == "pipeline" else model.estimator_
    curves = list(fitted.evals_result_.values())[-1]
    found = curves["l2"][-1] if "l2" in curves else curves["rmse"][-1] ** 2
    squares = (y[200:] - model.predict(pd.DataFrame(X[200:]).add_prefix("Column_"))) ** 2
    assert found == pytest.approx(np.average(squares, weights=own * w), rel=1e-5)


def test_scikit_learn_boosting_stops_on_sera(data):
    X, y, ph = data
    learner = HistGradientBoostingRegressor(max_iter=5, early_stopping=True)
    if "y_val" not in signature(learner.fit).parameters:
        pytest.skip("this scikit-learn takes no validation set")
    valid, scale = {"X_val": X[200:], "y_val": y[200:]}, ip.sera_weights(y[200:], ph).sum()
    for scoring, factor in (("loss", 0.5 / scale), (sera_scorer(ph), 1)):
        model = RelevanceWeightedRegressor(learner.set_params(scoring=scoring), ph=ph, blend=0)
        found = model.fit(X[:200], y[:200], **valid).estimator_.validation_score_[-1]
        assert found == pytest.approx(factor * model.score(X[200:], y[200:]))
    with pytest.raises(ValueError, match="Use scoring='loss'"):
        model.fit(X, y, **valid, sample_weight_val=y[200:])
    learner.set_params(scoring="loss")
    with pytest.raises(ValueError, match="in transformed units"):
        RelevanceWeightedRegressor(TransformedTargetRegressor(learner), blend=0).fit(X, y, **valid)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        VotingRegressor([("a", Ridge(30)), ("b", "drop"), ("c", LinearRegression())]),
        StackingRegressor([("a", Ridge(30)), ("b", LinearRegression())]),
        TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
        GradientBoostingRegressor(n_iter_no_change=2, random_state=0),
        HistGradientBoostingRegressor(early_stopping=True, n_iter_no_change=2, random_state=0),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_weights_are_handed_on(learner, routing, data):
    X, y, _ = data
    # To the last bit, which decides ties between a tree's splits. test_weights checks their values.
    weights = RelevanceWeightedRegressor(Spy()).fit(X, y).estimator_.weights_
    expected = clone(learner).fit(X, y, sample_weight=weights).predict(X)
    with config_context(enable_metadata_routing=routing):
        assert RelevanceWeightedRegressor(learner).fit(X, y).predict(X) == pytest.approx(expected)


def test_pipelines_in_ensembles_get_the_weights(data):
    X, y, ph = data
    w, piped = ip.sera_weights(y, ph), make_pipeline(StandardScaler(), Spy())
    members = [("a", piped), ("b", TransformedTargetRegressor(piped))]
    fitted = (
        RelevanceWeightedRegressor(StackingRegressor(members, piped), blend=0).fit(X, y).estimator_
    )
    first, second = fitted.estimators_
    for pipeline in (first, second.regressor_, fitted.final_estimator_):
        assert pipeline[-1].weights_ == pytest.approx(w / w.mean())
    assert members[1][1].regressor is piped


@pytest.mark.parametrize("routing", [False, True])
def test_predict_takes_the_learners_arguments(routing, data):
    X, y, _ = data
    model = RelevanceWeightedRegressor(make_pipeline("passthrough", BayesianRidge())).fit(X, y)
    with config_context(enable_metadata_routing=routing):
        _, deviation = model.predict(X, return_std=True)
    assert deviation == pytest.approx(model.estimator_[-1].predict(X, return_std=True)[1])


def test_a_control_in_other_units_is_refused(data):
    X, y, _ = data
    raw = RelevanceWeightedRegressor(Ridge(), ph=ip.phi_control(1000 * y, extr_type="high"))
    logged = TransformedTargetRegressor(raw, func=np.log, inverse_func=np.exp)
    options = {"method": "range", "control_pts": [[500, 0], [5000, 1]]}
    by_options = clone(logged).set_params(regressor__ph=None, regressor__fit_options=options)
    for model in (logged, by_options, GridSearchCV(logged, {}, cv=2)):
        with pytest.raises(ValueError, match="relevance 0 to every case"):
            model.fit(X, 1000 * y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["regressor", "search"])
def test_stored_models_still_work(name, root):
    stored = pickle.loads((root / "tests/stored/0.1.0-learn.pickle").read_bytes())
    X, y, (model, preds, score) = np.array(stored["X"]), np.array(stored["y"]), stored[name]
    for one in (model, clone(model).fit(X, y), pickle.loads(pickle.dumps(model)).fit(X, y)):
        assert one.predict(X) == pytest.approx(preds)
        assert one.score(X, y) == pytest.approx(score)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@NOT_HANDED_ON
@pytest.mark.parametrize("commit", ["8de8e92", "14487fe"])
@pytest.mark.filterwarnings("ignore:Events are values")
def test_stored_scorers_still_work(commit, root):
    stored = pickle.loads((root / f"tests/stored/{commit}-scorers.pickle").read_bytes())
    X, y, ph = np.array(stored["X"]), np.array(stored["y"]), stored["ph"]
    for model, preds, score in stored["models"].values():
        search = getattr(model, "estimator_", model)
        assert model.predict(X) == pytest.approx(preds)
        assert search.score(X, y) == pytest.approx(score)
        assert "make_scorer" in repr(model) and "make_scorer" in repr(search)
        assert clone(model).fit(X, y).predict(X).shape == y.shape
        w = ip.sera_weights(y, ph)
        folds = [(Ridge(1).fit(X[a], y[a], w[a]), X[b], y[b]) for a, b in KFold(2).split(X)]
        found = clone(search).fit(X, y, sample_weight=w).cv_results_["mean_test_score"][0]
        assert found == pytest.approx(np.mean([search.scoring(*fold) for fold in folds]))


def test_training_minimises_sera_and_scores_by_the_training_relevance(data, rng):
    X, y, _ = data
    model = RelevanceWeightedRegressor(
        LinearRegression(), fit_options={"extr_type": "high"}, blend=0
    )
    best = model.fit(X[:200], y[:200]).predict(X[:200])
    ph = ip.phi_control(y[:200], extr_type="high")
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
        (RelevanceWeightedRegressor(VotingRegressor([("a", KNeighborsRegressor())])), "takes no"),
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
    ],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "the scale of weights does not matter"
        for kind in ("dense", "sparse")
    },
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


def test_a_target_wholly_past_the_low_fence_is_refused_too(data):
    X, y, _ = data
    model = RelevanceWeightedRegressor(Ridge(), ph=ip.phi_control(1000 + y))
    with pytest.raises(ValueError, match="relevance 1 to every case"):
        model.fit(X, np.log(1000 + y))


def test_a_search_cannot_score_a_transformed_target_in_raw_units(data):
    X, y, ph = data
    search = GridSearchCV(Ridge(), {"alpha": [1, 9]}, scoring=sera_scorer(ph))
    logged = TransformedTargetRegressor(search, func=np.log, inverse_func=np.exp)
    with pytest.raises(ValueError, match="TransformedTargetRegressor inside the search"):
        RelevanceWeightedRegressor(logged).fit(X, y)


def test_case_weights_in_a_pipelines_own_spelling(data, rng):
    X, y, _ = data
    model, own = RelevanceWeightedRegressor(make_pipeline(Ridge())), rng.uniform(0.1, 9, len(y))
    expected = model.fit(X, y, own).predict(X)
    assert np.array_equal(model.fit(X, y, ridge__sample_weight=own).predict(X), expected)


def test_folds_default_to_five_and_refuse_another_length_of_x(data):
    X, y, _ = data
    assert [len(test) for _, test in RelevanceStratifiedKFold().split(X, y)] == [60] * 5
    with pytest.raises(ValueError, match="inconsistent numbers"):
        next(RelevanceStratifiedKFold().split(X[1:], y))


def test_folds_follow_a_given_control():
    y = np.arange(12.0)
    peaks = np.isin(y, [0, 3, 6])  # dealt by target alone, these could share a fold
    ph = ip.phi_control(method="range", control_pts=np.c_[y, peaks, 0 * y])
    for seed in range(5):
        folds = RelevanceStratifiedKFold(3, ph=ph, random_state=seed).split(y, y)
        assert [peaks[test].sum() for _, test in folds] == [1, 1, 1]


class ValidationSpy(DummyRegressor):
    def fit(self, X, y, sample_weight=None, eval_set=None, eval_sample_weight=None):
        self.weights_ = eval_sample_weight
        return super().fit(X, y, sample_weight)


def test_validation_weights_may_be_given_by_position(data):
    X, y, ph = data
    sets, own = [(X[:9], y[:9]), (X[9:12], y[9:12])], [1, 5, 2]
    model = RelevanceWeightedRegressor(ValidationSpy(), blend=0)
    first, second = model.fit(X, y, eval_set=sets, eval_sample_weight={1: own}).estimator_.weights_
    w = ip.sera_weights(y, ph)
    assert np.r_[first, second] == pytest.approx(np.r_[np.ones(9), own] * w[:12] / w.mean())


def test_training_weights_that_follow_relevance_are_the_cases_own(data):
    X, y, ph = data
    w = ip.sera_weights(y, ph)
    fitted = RelevanceWeightedRegressor(Spy(), blend=0).fit(X, y, 7 * w).estimator_
    assert fitted.weights_ == pytest.approx(w**2 / np.mean(w**2))


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_folds_deal_the_literal_ranking(decimals, data):
    X, y, _ = data
    y = y.round(decimals)
    ph, random = ip.phi_control(y, extr_type="high"), np.random.RandomState(3)
    ranked = np.lexsort((random.permutation(300), y, -ip.phi(y, ph)))
    deal = random.random_sample((75, 4)).argsort(axis=1).ravel()
    for k, (_, test) in enumerate(RelevanceStratifiedKFold(4, ph=ph, random_state=3).split(X, y)):
        assert test.tolist() == sorted(ranked[deal == k])


@pytest.mark.parametrize(
    "around",
    [
        lambda frozen: frozen,
        lambda frozen: make_pipeline(StandardScaler(), frozen),
        lambda frozen: TransformedTargetRegressor(make_pipeline(frozen)),
        lambda frozen: GridSearchCV(frozen, {}),
        lambda frozen: BaggingRegressor(frozen),
        lambda frozen: VotingRegressor(
            [("a", frozen), ("b", make_pipeline(frozen)), ("c", "drop")]
        ),
        lambda frozen: StackingRegressor([("a", frozen)], final_estimator=frozen),
    ],
)
def test_a_frozen_learner_is_refused(around, data):
    X, y, _ = data
    model = RelevanceWeightedRegressor(around(FrozenEstimator(Ridge().fit(X, y))))
    with pytest.raises(ValueError, match=r"never trained.*SeraCalibratedRegressor"):
        model.fit(X, y)


def test_a_frozen_part_beside_a_learner_that_trains_is_kept(data):
    X, y, _ = data
    frozen = FrozenEstimator(Ridge().fit(X, y))
    for learner in (
        make_pipeline(FrozenEstimator(StandardScaler().fit(X)), Ridge()),
        VotingRegressor([("old", frozen), ("new", Ridge())]),
        StackingRegressor([("old", frozen)]),
    ):
        weighted = RelevanceWeightedRegressor(learner, blend=0).fit(X, y)
        assert weighted.predict(X).mean() > clone(learner).fit(X, y).predict(X).mean() + 0.1


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [
        RelevanceWeightedRegressor,
        lambda learner: SeraCalibratedRegressor(learner, cv=2),
        lambda learner: SeraCalibratedRegressor(RelevanceWeightedRegressor(learner), cv=2),
    ],
)
def test_catboost_may_name_its_categories_when_it_is_built(wrap, nested, data, rng):
    catboost = pytest.importorskip("catboost")
    X = pd.DataFrame({"x": data[0][:, 0], "k": rng.choice(["a", "b"], 300)})
    y = data[1] + 3 * (X["k"] == "b")
    settings = {"iterations": 5, "verbose": 0, "thread_count": 1, "allow_writing_files": False}
    settings["monotone_constraints"] = {"x": 1}
    learner = catboost.CatBoostRegressor(cat_features=["k"], **settings)
    model = wrap(make_pipeline(TransformedTargetRegressor(learner)) if nested else learner)
    expected = wrap(catboost.CatBoostRegressor(**settings)).fit(X, y, cat_features=["k"]).predict(X)

    assert model.fit(X, y).predict(X) == pytest.approx(expected)
    stored = pickle.loads(pickle.dumps(model))
    assert stored.predict(X) == pytest.approx(expected)
    assert clone(stored).fit(X, y).predict(X) == pytest.approx(expected)
    assert not learner.is_fitted()
    assert learner.get_params()["cat_features"] == ["k"]
    assert not hasattr(learner, "__sklearn_clone__")


def test_a_search_tunes_catboost_with_categories_and_a_frozen_one_stays_fitted(data):
    catboost = pytest.importorskip("catboost")
    X = pd.DataFrame({"x": data[0][:, 0], "k": ["a", "b"] * 150})
    y = data[1]
    learner = catboost.CatBoostRegressor(
        iterations=2, cat_features=["k"], verbose=0, thread_count=1, allow_writing_files=False
    )
    model = SeraCalibratedRegressor(learner, cv=2)
    search = GridSearchCV(model, {"estimator__iterations": [3]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_estimator_.estimator_.tree_count_ == 3
    frozen = SeraCalibratedRegressor(FrozenEstimator(learner.fit(X, y)))
    assert clone(frozen).fit(X, y).estimator_.estimator is learner


def test_a_search_inside_the_regressor_scores_skill_without_the_training_weights(data):
    X, y, ph = data
    search = GridSearchCV(Ridge(), {}, scoring=ip.learn.skill_scorer(ph), cv=3)
    fitted = RelevanceWeightedRegressor(search, ph=ph, blend=0).fit(X, y).estimator_
    w = ip.sera_weights(y, ph)
    expected = [
        ip.skill(y[b], Ridge().fit(X[a], y[a], w[a] / w.mean()).predict(X[b]), ph)
        for a, b in KFold(3).split(X)
    ]
    assert fitted.best_score_ == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("name", ["validation_data", "X_valid", "Xtest", "dev_set", "watch"])
def test_an_unknown_validation_set_is_refused_beside_a_known_one(name, data):
    X, y, _ = data
    value = (X, y) if name == "watch" else X
    model = RelevanceWeightedRegressor(ValidationSpy())
    with pytest.raises(ValueError, match=f"{name} cannot be weighted for ValidationSpy"):
        model.fit(X, y, eval_set=[(X, y)], **{name: value})


class TakesOneSet(DummyRegressor):
    def fit(self, X, y, sample_weight=None, eval_set=None, sample_weight_val=None):
        return super().fit(X, y, sample_weight)


def test_two_validation_sets_are_refused_where_only_one_can_be_weighted(data):
    X, y, _ = data
    with pytest.raises(ValueError, match="can weight one validation set, not 2"):
        RelevanceWeightedRegressor(TakesOneSet()).fit(X, y, eval_set=[(X, y), (X, y)])


@pytest.mark.parametrize("kind", ["sera", "skill", "tw", "utility"])
@pytest.mark.filterwarnings("ignore:Events are values")
def test_a_scorer_stored_without_its_recipe_counts_relevance_once(kind, data):
    X, y, ph = data
    _, scoring, truth = scoring_and_truth(kind, ph)
    del scoring.iron_py_recipe
    stored = pickle.loads(pickle.dumps(scoring))
    learner = HistGradientBoostingRegressor(
        max_iter=3, early_stopping=True, scoring=stored, validation_fraction=None
    )
    model = RelevanceWeightedRegressor(learner).fit(X, y)
    assert model.estimator_.train_score_[-1] == pytest.approx(truth(y, model.predict(X), None))


def test_score_takes_only_sample_weight_besides_the_data(data):
    X, y, _ = data
    model = RelevanceWeightedRegressor(Ridge()).fit(X, y)
    with pytest.raises(TypeError, match="unexpected keyword argument 'step'"):
        model.score(X, y, step=0.5)
    with pytest.raises(TypeError, match="multiple values for argument 'sample_weight'"):
        model.score(X, y, y, sample_weight=y)
