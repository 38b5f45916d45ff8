"""Hyperband and the Bayes sign test."""

from collections import Counter

import baycomp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta, uniform
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from iron_py.study import HyperbandSearchCV, bayes_sign_test, hyperband_schedule, percent_difference

X, Y = np.arange(162.0)[:, None], np.zeros(162)


class Constant(RegressorMixin, BaseEstimator):
    def __init__(self, value=0.0, rounds=1, needs=0):
        self.value, self.rounds, self.needs = value, rounds, needs

    def fit(self, X, y):
        if len(y) < self.needs:
            raise RuntimeError("too few rows")
        self.rows_ = X[:, 0]
        return self

    def predict(self, X):
        return np.full(len(X), self.value + 1 / self.rounds)


def search(space=None, **options):
    options = {"cv": 2, "scoring": "neg_mean_squared_error"} | options
    return HyperbandSearchCV(Constant(), space or {"value": uniform()}, **options)


def test_schedule_of_the_paper():
    assert hyperband_schedule(81, 3) == [
        [(81, 1), (27, 3), (9, 9), (3, 27), (1, 81)],
        [(34, 3), (11, 9), (3, 27), (1, 81)],
        [(15, 9), (5, 27), (1, 81)],
        [(8, 27), (2, 81)],
        [(5, 81)],
    ]
    assert len(hyperband_schedule(243, 3)) == 6  # log(243) / log(3) rounds to just under 5


def test_the_search_follows_the_schedule_and_promotes_the_best():
    fitted = search(resource="rounds", max_resources=81).fit(X, Y)
    table = pd.DataFrame(fitted.cv_results_)
    assert Counter(zip(table["bracket"], table["param_rounds"], strict=True)) == {
        (b, amount): n for b, rungs in enumerate(hyperband_schedule(81)) for n, amount in rungs
    }
    for (bracket, rung), group in table[table["rung"] > 0].groupby(["bracket", "rung"]):
        before = table[(table["bracket"] == bracket) & (table["rung"] == rung - 1)]
        assert sorted(group["param_value"]) == sorted(before["param_value"])[: len(group)]
    assert fitted.best_params_ == {"rounds": 81, "value": table["param_value"].min()}
    assert fitted.score(X, Y) == pytest.approx(fitted.best_score_)
    assert table["rank_test_score"][fitted.best_index_] == 1
    assert fitted.best_params_ == search(resource="rounds", max_resources=81).fit(X, Y).best_params_


def test_training_rows_shrink_but_validation_folds_stay_whole():
    seen = set()

    def scoring(model, X, y):
        assert not set(model.rows_) & set(X[:, 0])
        seen.add((len(model.rows_), len(y)))
        return -len(model.rows_)  # so that a small rung would win if it could

    fitted = search(scoring=scoring, min_resources=9, error_score="raise").fit(X, Y)
    assert seen == {(9, 81), (27, 81), (81, 81)}
    assert fitted.best_score_ == -81
    assert len(fitted.best_estimator_.rows_) == 162


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_failures_never_win():
    with pytest.warns(FitFailedWarning):
        fitted = search({"needs": [1000, 20]}, min_resources=9).fit(X, Y)
    assert fitted.best_params_ == {"needs": 20}
    with pytest.warns(FitFailedWarning), pytest.raises(ValueError, match="too few rows"):
        search({"needs": [1000]}).fit(X, Y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("refit", [True, False])
def test_a_search_without_a_winner_shows_the_learners_error(refit):
    gaps = np.where(X == 7, np.nan, X)  # one fold fails to fit, and the other to predict
    model = HyperbandSearchCV(Ridge(), {"alpha": [1, 2]}, cv=GroupKFold(2), refit=refit)
    with pytest.raises(ValueError, match="Input X contains NaN"):
        model.fit(gaps, X[:, 0], groups=np.arange(162) % 4)


def test_it_nests_like_any_estimator(rng):
    X = rng.normal(size=(200, 2))
    nested = HyperbandSearchCV(Ridge(), {"alpha": [0.1, 1e4]}, cv=2)
    assert cross_val_score(nested, pd.DataFrame(X), X[:, 0], cv=2).min() > 0.99


@pytest.mark.parametrize(
    ("to_fit", "to_score"), [(False, True), (True, False), ("training", "scoring")]
)
def test_metadata_goes_where_grid_search_sends_it(to_fit, to_score, rng):
    X, y, groups = rng.normal(size=(90, 2)), rng.lognormal(size=90), np.arange(90) % 7
    names = ["training", "scoring"] if to_fit == "training" else ["sample_weight"]
    params = {name: rng.lognormal(size=90) for name in names} | {"groups": groups}
    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(mean_squared_error, greater_is_better=False)
        options = {"scoring": scorer.set_score_request(sample_weight=to_score), "cv": GroupKFold(2)}
        ridge = Ridge().set_fit_request(sample_weight=to_fit)
        ours, theirs = (
            kind(ridge, {"alpha": [3]}, **options).fit(X, y, **params)
            for kind in (HyperbandSearchCV, GridSearchCV)
        )
        assert ours.best_score_ == pytest.approx(theirs.best_score_)
        assert ours.predict(X) == pytest.approx(theirs.predict(X))
        nested = [cross_val_score(s, X, y, cv=GroupKFold(2), params=params) for s in (ours, theirs)]
        assert nested[0] == pytest.approx(nested[1])


def test_groups_and_one_shot_folds():
    groups = np.arange(162) % 2
    for cv, params in ((GroupKFold(2), {"groups": groups}), (KFold(2).split(X), {})):
        fitted = search({"value": [3, 1]}, cv=cv, min_resources=9).fit(X, Y, **params)
        assert (fitted.best_params_, fitted.best_score_) == ({"value": 1}, -4)


def test_refit():
    fitted = search({"value": [3, 1]}, min_resources=9).fit(X, Y)
    fitted.set_params(refit=lambda results: results["mean_test_score"].argmin()).fit(X, Y)
    assert fitted.predict(X[:1]) == [4]
    fitted.set_params(refit=False).fit(X, Y)
    assert fitted.best_params_ == {"value": 1}
    assert not hasattr(fitted, "predict")
    assert not hasattr(fitted, "best_estimator_")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # the checks feed in bad data on purpose
@pytest.mark.parametrize("error_score", ["raise", np.nan])
def test_it_passes_the_checks_that_grid_search_passes(error_score):
    ours, theirs = (
        {
            result["check_name"]: result["exception"]
            for result in check_estimator(model, on_fail=None)
            if result["status"] == "failed"
        }
        for model in (
            kind(Ridge(), {"alpha": [1.0]}, cv=2, error_score=error_score)
            for kind in (HyperbandSearchCV, GridSearchCV)
        )
    )
    assert {name: error for name, error in ours.items() if name not in theirs} == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resource": "trees"}, "resource must be"),
        ({"resource": "rounds"}, "Pass max_resources"),
        ({"resource": "value", "max_resources": 9}, "Take it out"),
        ({"max_resources": 500}, "exceeds"),
        ({"min_resources": 40}, "single candidate"),
        ({"eta": 1}, "eta must be"),
        ({"scoring": ["r2"]}, "one metric"),
        ({"scoring": lambda model, X, y: {"a": 1, "b": 2}}, "one metric"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        search(**options).fit(X, Y)


@pytest.mark.parametrize("counts", [(18, 6, 10), (0, 3, 1), (5, 0, 0), (1, 0, 1), (300, 280, 290)])
def test_sign_test_is_baycomps(counts):
    differences = np.repeat([-5.0, 0.5, 5.0], counts)
    ours, draws = bayes_sign_test(differences), 200_000
    theirs = baycomp.SignTest.sample(
        0 * differences, differences, 1, nsamples=draws, random_state=0
    )
    # Four standard errors of their sampling.
    near = {"abs": 4 * 0.5 / draws**0.5}
    chances = [ours.left, ours.rope, ours.right]
    assert chances == pytest.approx(np.bincount(theirs.argmax(1), minlength=3) / draws, **near)
    assert ours.expected == pytest.approx(theirs.mean(0), **near)
    assert sum(chances) == pytest.approx(1, abs=1e-6)
    assert ours.counts == counts


def test_the_rope_includes_its_ends():
    differences = percent_difference([1.01, 0.99, 0, 1.02, 1, 0.5], [1, 1, 0, 1, 0, 1])
    assert bayes_sign_test(differences).counts == (1, 3, 2)
    assert bayes_sign_test([-2, -1, 3], (-1, 3)).counts == (1, 2, 0)
    for arguments in (([np.nan], 1), ([], 1), ([1], -1), ([1], ())):
        with pytest.raises(ValueError, match=r"differences|rope"):
            bayes_sign_test(*arguments)


@pytest.mark.parametrize("strength", [0.5, 6])
def test_prior_strength(strength):
    test = bayes_sign_test([-5] * 4 + [0], prior_strength=strength)
    # With no losses, the share of wins has a beta distribution.
    assert test.left == pytest.approx(beta.sf(0.5, 4, 1 + strength), abs=1e-6)
    assert test.expected == pytest.approx(np.array([4, 1 + strength, 0]) / (5 + strength))


def test_a_rope_of_zero_draws_only_exact_ties():
    assert bayes_sign_test([-0.1, -0.2, -3, 0, 0.1, 2], rope=0).counts == (3, 1, 2)


@pytest.mark.parametrize(("rows", "eta", "first_rung"), [(18, 2, 2), (5184, 2, 81)])
def test_the_default_first_rung_follows_the_rows(rows, eta, first_rung):
    folds, ones = [(np.arange(rows), [rows])], np.ones(rows + 1)
    fitted = search({"value": [0]}, cv=folds, eta=eta).fit(ones[:, None], ones)
    assert fitted.schedule_[0][0][1] == first_rung


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_a_search_without_any_score_has_no_winner():
    with pytest.raises(ValueError, match="No candidate got a score"):
        search({"value": [0, 1]}, scoring=lambda *_: np.nan).fit(X, Y)


def test_a_classifiers_folds_are_stratified():
    labels = np.repeat([0, 1], [108, 54])
    fitted = HyperbandSearchCV(
        DummyClassifier(), {"strategy": ["prior"]}, cv=2, scoring=lambda model, X, y: y.mean()
    ).fit(X, labels)
    assert fitted.cv_results_["split0_test_score"] == pytest.approx(1 / 3)
