import os
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    RepeatedKFold,
    TimeSeriesSplit,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

import iron_py as ip
from iron_py.study import run_study

QUIET = {"n_jobs": 1, "progress": False}
CONSTANTS = {"constant": (DummyRegressor(strategy="quantile"), {"quantile": [0.65, 0.9]})}


@pytest.fixture
def data(rng):
    X = rng.normal(size=(80, 2))
    return X, np.exp(X[:, 0] + 0.2 * rng.normal(size=80))


def test_both_experiments_are_the_literal_protocol(data):
    X, y = data
    result = run_study({"d": data}, CONSTANTS, fit_options={"extr_type": "high"}, **QUIET)
    folds = list(RepeatedKFold(n_splits=5, n_repeats=2, random_state=0).split(X))
    for row, q in zip(result.scores.itertuples(), (0.65, 0.9), strict=True):
        scores = [
            ip.sera(y[b], np.quantile(y[a], q), ph=ip.phi_control(y[a], extr_type="high"))
            for a, b in folds
        ]
        assert row.sera == pytest.approx(np.mean(scores))
    chosen = result.selection.iloc[0]
    assert (chosen["mse_model"], chosen["sera_model"]) == (
        "constant(quantile=0.65)",
        "constant(quantile=0.9)",
    )
    assert (result.share_different, chosen["dominance"]) == (1, "cross")
    assert result.dominance("d").curves.sera["selected by SERA"] == pytest.approx(
        result.scores["sera"].min()
    )

    train, test = train_test_split(y, test_size=0.3, random_state=0)
    tested, ph = result.optimisation.set_index("method"), ip.phi_control(train, extr_type="high")
    assert set(tested.index) == {"grid", "hyperband", "grid_mse", "selected_sera", "selected_mse"}
    for row in tested.itertuples():
        constant = np.quantile(train, float(row.params.removeprefix("quantile=")))
        assert row.sera == pytest.approx(ip.sera(test, constant, ph=ph))
    assert result.sign_tests()["grid vs selected_sera"].counts == (0, 1, 0)


class Oracle(DummyRegressor):
    """Perfect, except that it breaks down whenever it is to predict the first row."""

    def predict(self, X):
        return np.where(X.index == 0, np.nan, X["1"])


def test_a_failing_learner_is_reported_and_cannot_win(data):
    X, y = data
    learners = CONSTANTS | {"oracle": (Oracle(), {}), "ridge": (Ridge(), {"alpha": [-1, 1]})}
    sets = {"leaky": (np.c_[X[:, 0], y], y), "text": (pl.DataFrame({"a": ["u", "v"] * 40}), y)}
    result = run_study(sets, learners, **QUIET)
    assert result.selection["sera_model"].str[:5].tolist() == ["ridge", "const"]
    failed = result.failures[result.failures["stage"] == "selection"]
    assert len(failed) == 5
    assert "prediction has missing" in failed["error"].iloc[0]
    assert "oracle on leaky" in repr(result)


def test_a_passing_fault_is_retried(data, tmp_path, monkeypatch):
    arguments = {"d": data}, {"r": (Ridge(), {})}
    with monkeypatch.context() as broken:
        broken.setattr(Ridge, "fit", None)
        assert run_study(*arguments, folder=tmp_path, **QUIET).selection.empty
    assert run_study(*arguments, folder=tmp_path, **QUIET).failures.empty


def test_seeded_whatever_the_jobs(data):
    arguments = {"d": data}, {"tree": (ExtraTreeRegressor(), {"max_depth": [2, 5]})}
    one, two = (run_study(*arguments, n_jobs=n, max_rows=60, progress=False) for n in (1, 2))
    pd.testing.assert_frame_equal(one.optimisation, two.optimisation)


SCRIPT = """
import os, sys, numpy as np, pandas as pd
from scipy.stats import loguniform
from sklearn.linear_model import Ridge
from iron_py.study import run_study

class Counted(Ridge):
    def fit(self, X, y):
        print(".", end="", flush=True)
        if len(y) == int(os.environ["DIE_AT"]):
            os._exit(9)
        return super().fit(X, y)

x = np.random.default_rng(0).normal(size=60)
sets = {n: (pd.DataFrame({"x": x[:n]}), np.exp(x[:n])) for n in (50, 60)}
learners = {"r": (Counted(), {"alpha": [1]}, {"alpha": loguniform(1, 9)})}
result = run_study(sets, learners, folder=sys.argv[1], n_jobs=1, progress=False)
print("|", result.optimisation["sera"].tolist())
"""


@pytest.mark.slow
def test_a_killed_study_resumes_without_repeating_work(tmp_path, monkeypatch):
    def run(folder, die_at):
        monkeypatch.setenv("DIE_AT", str(die_at))
        done = subprocess.run(
            [sys.executable, "-c", SCRIPT, tmp_path / folder], capture_output=True, text=True
        )
        fits, _, result = done.stdout.partition("|")
        return len(fits), result

    all_fits, expected = run("whole", 0)
    assert run("killed", 48) == (11, "")
    assert run("killed", 0) == (all_fits - 9, expected)  # one of the ten saved fits is the probe
    fits, result = run("killed", 0)
    assert result == expected
    assert 0 < fits < all_fits / 5


def test_changes_are_never_served_old_results(data, tmp_path):
    X, y = data
    base = {
        "datasets": {"d": data},
        "learners": {"r": (Ridge(), {"alpha": [1]})},
        "optimise": False,
    }
    first = run_study(**base, folder=tmp_path, **QUIET).scores
    for path in tmp_path.iterdir():
        path.write_text("[{")  # a damaged file is only work to do again
    assert run_study(**base, folder=tmp_path, **QUIET).scores.equals(first)
    for change in (
        {"datasets": {"d": (X, y[::-1])}},
        {"datasets": {"d": (X + np.eye(80, 2), y)}},
        {"learners": {"r": (Ridge(), {"alpha": [9]})}},
        {"learners": {"r": (Ridge(fit_intercept=False), {"alpha": [1]})}},
        {"fit_options": {"coef": 3}},
        {"random_state": 1},
        {"max_rows": 50},
    ):
        kept = run_study(**base | change, folder=tmp_path, **QUIET).scores
        assert kept.equals(run_study(**base | change, **QUIET).scores)
        assert not kept.equals(first)


class Shifted(Ridge):
    """Its behaviour hangs on things that no parameter shows."""

    @property
    def shift(self):
        return 0.0

    def predict(self, X):
        shifted = super().predict(X) + self.shift + float(os.environ.get("SHIFT", 0))
        return np.maximum(shifted, float(os.environ.get("FLOOR", -99)))


@pytest.mark.slow
def test_edits_to_a_learner_are_never_served_old_results(data, tmp_path, monkeypatch):
    X, y = data
    frame = pd.DataFrame(X).rename(columns=str)

    def check(learner):
        arguments = {"d": data}, {"m": (learner, {})}
        kept, fresh = (run_study(*arguments, folder=f, **QUIET) for f in (tmp_path, None))
        assert kept.failures.empty
        assert kept.scores.equals(fresh.scores)
        assert kept.optimisation.equals(fresh.optimisation)
        return kept.scores["sera"].item()

    seen = [check(Shifted())]
    monkeypatch.setenv("FLOOR", str(Ridge().fit(X, y).predict(X).min() + 0.1))  # moves a row or two
    seen.append(check(Shifted()))
    monkeypatch.setenv("SHIFT", "1e-6")
    seen.append(check(Shifted()))
    monkeypatch.setattr(Shifted, "shift", 0.5)
    seen.append(check(Shifted()))
    for k in (2, 3):
        seen.append(check(make_pipeline(FunctionTransformer(lambda X, k=k: X**k), Ridge())))
        seen.append(check(make_pipeline(FrozenEstimator(Ridge().fit(frame, y * k)))))
    assert len(set(seen)) == len(seen)


def test_each_method_selects_by_its_own_metric_and_wins_are_lower_scores(rng):
    X = rng.normal(size=(300, 1))
    y = rng.lognormal(sigma=0.5, size=300)
    learners = {
        "worst": (DummyRegressor(strategy="quantile"), {"quantile": [0.01]}),
        "mean": (DummyRegressor(), {}),
        "high": (DummyRegressor(strategy="quantile"), {"quantile": [0.9]}),
    }
    result = run_study({"d": (X, y)}, learners, fit_options={"extr_type": "high"}, **QUIET)
    assert result.optimisation.set_index("method")["learner"].to_dict() == {
        "grid": "high",
        "hyperband": "high",
        "selected_sera": "high",
        "grid_mse": "mean",
        "selected_mse": "mean",
    }
    assert result.selection["sera_change"].item() < -10
    row = result.sign_test_table().set_index("comparison").loc["hyperband vs grid_mse"]
    assert row[["wins", "draws", "losses", "share_win", "share_loss"]].tolist() == [1, 0, 0, 0.5, 0]
    assert (row["p_win"], row["p_loss"]) == (pytest.approx(0.5), 0)
    assert result.sign_tests(rope=99)["grid vs grid_mse"].counts == (0, 1, 0)
    assert result.sign_test_table(rope=99)["wins"].sum() == 0


def test_bad_input_stops_before_any_work(data):
    X, y = data
    for sets, learners, message in [
        ({"d": (X, y[1:])}, CONSTANTS, r"datasets\['d'\] has 80 rows"),
        ({"d": (X, y * np.nan)}, CONSTANTS, "has missing"),
        ({"d": (X[:9], y[:9])}, CONSTANTS, "needs 20 rows"),
        ({"d": data}, {"r": (Ridge(), {"alfa": [1]})}, r"learners\['r'\].*alfa"),
        ({"d": data}, {"r": Ridge()}, "an estimator and a grid"),
    ]:
        with pytest.raises(ValueError, match=message):
            run_study(sets, learners, **QUIET)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
def test_the_tables_name_the_dominant_model_and_each_failing_stage(data):
    broken = {"broken": (Ridge(), {"alpha": [-1]})}
    result = run_study({"d": data}, {"r": (Ridge(), {})} | broken, **QUIET)
    assert result.failures["stage"].tolist() == ["selection", "grid search", "Hyperband"]
    assert result.selection["dominance"].item() == "tie"

    # Mean MSE weighs the rows of a short fold more than mean SER does. Of 21 rows, the first
    # fold of each repeat has five and the others four.
    y, X = np.arange(21.0), np.arange(21.0)[:, None]
    folds = [test for _, test in RepeatedKFold(n_splits=5, n_repeats=2, random_state=0).split(X)]
    long = sum(np.isin(y, fold) for fold in folds[::5])
    flat = {"method": "range", "control_pts": [[0, 1], [20, 1]]}
    misses = {"miss": [(long.argmax(), 1.02), (long.argmin(), 1.0)]}
    result = run_study(
        {"d": (X, y)}, {"m": (Missing(), misses)}, fit_options=flat, optimise=False, **QUIET
    )
    assert result.selection[["differ", "dominance"]].values.tolist() == [[True, "sera"]]


class Missing(DummyRegressor):
    """Predicts its feature, but is off by `miss[1]` where that is `miss[0]`."""

    def __init__(self, miss=(0, 0)):
        self.miss = miss

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X["0"] + self.miss[1] * (X["0"] == self.miss[0])


def test_a_change_that_spares_the_first_fold_is_not_served_old_results(tmp_path):
    y = np.arange(20.0)
    _, (_, test), *_ = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0).split(y)
    for size, shift in (1, 0), (3, 0), (3, 0.5):
        X, learners = (y + shift * (y == test[1]))[:, None], {"m": (Missing((test[0], size)), {})}
        result = run_study({"d": (X, y)}, learners, folder=tmp_path, optimise=False, **QUIET)
        assert result.scores["mse"].item() == pytest.approx((size**2 + shift**2) / 20)


def test_data_sets_must_be_named_and_present(data):
    for sets in ({}, [data]):
        with pytest.raises(ValueError, match="datasets must map"):
            run_study(sets, CONSTANTS, **QUIET)


def test_progress_and_jobs_are_used(data, capsys):
    arguments = {"d": data}, CONSTANTS
    with pytest.raises(ValueError, match="n_jobs"):
        run_study(*arguments, optimise=False, n_jobs=0)
    run_study(*arguments, optimise=False, n_jobs=1, progress=True)
    assert "2/2" in capsys.readouterr().err


def test_hyperband_starts_on_a_ninth_of_the_rows(rng):
    sizes = set()

    class Recording(DummyRegressor):
        def fit(self, X, y):
            sizes.add(len(y))
            return super().fit(X, y)

    y = rng.lognormal(size=1500)  # 70% of the rows, and four fifths of those, are 840
    run_study({"d": (y[:, None], y)}, {"m": (Recording(), {})}, **QUIET)
    assert sorted(sizes)[:3] == [93, 280, 840]


class Witness(DummyRegressor):
    """Notes the rows that it trains on and those that it predicts."""

    pairs = None

    def fit(self, X, y):
        self.rows_ = X.index.to_numpy()
        return super().fit(X, y)

    def predict(self, X):
        if not np.isin(X.index, self.rows_).any():  # which a probe's rows may be
            Witness.pairs.append((self.rows_, X.index.to_numpy()))
        return super().predict(X)


def witnessed(data, monkeypatch, **options):
    monkeypatch.setattr(Witness, "pairs", [])
    result = run_study({"d": data}, {"w": (Witness(), {})}, **options, **QUIET)
    assert result.failures.empty
    return result, Witness.pairs


def test_time_order_and_a_given_relevance_are_kept(data, monkeypatch):
    y, ph, cv = data[1], ip.phi_range(None, [[0, 0], [3, 1]]), TimeSeriesSplit(3, gap=2)
    result, pairs = witnessed(data, monkeypatch, cv=cv, ph={"d": ph})
    assert all(train.max() + 2 < test.min() for train, test in pairs)
    assert result.optimisation["sera"].tolist() == pytest.approx(
        [ip.sera(y[56:], y[:54].mean(), ph=ph)] * 5
    )
    expected = np.mean([ip.sera(y[b], y[a].mean(), ph=ph) for a, b in cv.split(y)])
    assert result.scores["sera"].item() == pytest.approx(expected)


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(4)])
def test_groups_are_kept_apart(cv, data, monkeypatch):
    groups = np.arange(80) % 16
    _, pairs = witnessed(data, monkeypatch, cv=cv, groups={"d": groups})
    assert not any(np.isin(groups[test], groups[train]).any() for train, test in pairs)
    for options, message in [
        ({"groups": groups, "cv": RepeatedKFold()}, "keep groups whole"),
        ({"groups": groups % 5}, "cannot split the 70%"),
        ({"groups": {"other": groups}}, "groups names"),
        ({"cv": [(groups, groups)]}, "cv must be a number or a splitter"),
        ({"ph": ip.phi_range(None, [[500, 0], [900, 1]])}, "relevance 0 to every case"),
    ]:
        with pytest.raises(ValueError, match=message):
            run_study({"d": data}, CONSTANTS, **options, **QUIET)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_bare_catboost_with_labels_is_studied(data, n_jobs):
    catboost = pytest.importorskip("catboost")
    X, y = data
    frame = pd.DataFrame({"x": X[:, 0], "k": ["u", "v"] * 40})
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    model = catboost.CatBoostRegressor(cat_features=["k"], iterations=3, **quiet)
    learners = {"cat": (model, {"depth": [1, 3]})}
    result = run_study({"d": (frame, y)}, learners, cv=2, n_jobs=n_jobs, progress=False)
    assert result.failures.empty
    assert result.scores["sera"].nunique() == 2
    assert len(result.optimisation) == 5
    assert "depth" not in model.get_params()
