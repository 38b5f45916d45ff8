import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.model_selection import ParameterGrid

from iron_py.study import default_learners
from iron_py.study._mars import Mars, _basis, _Factor, _Parent, _prune
from iron_py.study._prepare import Prepare
from iron_py.study._trees import Bagging, Forest, Tree

STORED = Path(__file__).parent / "stored"
RPART = json.loads((STORED / "rpart.json").read_text())


def learner(name, **params):
    named = {f"model__regressor__{key}": value for key, value in params.items()}
    return default_learners()[name].estimator.set_params(**named)


@pytest.mark.parametrize("case", RPART["cases"], ids=lambda c: f"{c['minsplit']}-{c['cp']}")
def test_the_tree_predicts_as_rpart_does(case):
    train, test = pd.DataFrame(RPART["train"]), pd.DataFrame(RPART["test"])
    tree = learner("tree", min_samples_split=case["minsplit"], ccp_alpha=case["cp"])
    tree.fit(train.drop(columns="y"), train["y"])
    assert tree.predict(test.drop(columns="y")) == pytest.approx(case["predictions"], rel=1e-12)


def test_bagging_and_the_forest_count_a_row_as_often_as_it_is_drawn(rng):
    X, y = rng.normal(size=(300, 2)), rng.lognormal(size=300)
    bagging, forest = Bagging(Tree(50, 0), 10, 0).fit(X, y), Forest(5, 10, 0).fit(X, y)
    nodes = [tree.tree_ for tree in bagging.trees_]
    assert {tree.n_node_samples[0] for tree in nodes} == {300}
    assert min(tree.n_node_samples.min() for tree in nodes) == 17
    nodes = [tree.tree_ for tree in forest.trees_]
    assert {tree.n_node_samples[0] for tree in nodes} == {300}
    assert min(tree.n_node_samples[tree.children_left > 0].min() for tree in nodes) == 6

    each = [tree.predict(X) for tree in forest.trees_]
    assert forest.predict(X) == pytest.approx(np.mean(each, axis=0))
    assert len({tree.value[0].item() for tree in nodes}) == 10
    assert np.array_equal(clone(forest).fit(X, y).predict(X), forest.predict(X))


def test_trees_take_a_nominal_column_as_one_variable(rng):
    X = pd.DataFrame({"kind": list("abcdef") * 10, "x": rng.normal(size=60)})
    y = np.tile([9.0, 1, 9, 1, 1, 9], 10)
    # Only the root may be split, which indicators could not do with three levels on each side.
    assert learner("tree", min_samples_split=60).fit(X, y).predict(X) == pytest.approx(y)
    forest = learner("forest", n_estimators=2).fit(X, y)["model"].regressor_
    assert (forest.n_features_in_, forest.trees_[0].max_features_) == (2, 2)


def test_gaps_and_labels_are_encoded_from_the_training_rows():
    train = pd.DataFrame({"x": [1, 2, 7, np.nan], "none": np.nan, "kind": ["u", None, "u", "v"]})
    test = pd.DataFrame({"kind": ["v", "new", np.nan], "none": 1.0, "x": [np.nan, 3, 14]})
    y, x = np.array([1.0, 2, 3, 10]), np.array([-1, 0, 11]) / 5.5**0.5
    indicators = [[0, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert Prepare().fit(train, y).transform(test) == pytest.approx(np.c_[x, [1] * 3, indicators])
    means = Prepare(ordered=True).fit(train, y).transform(test)[:, 2]
    assert means == pytest.approx(np.array([6, 0, -2]) / y.std())
    identifiers = pd.DataFrame({"id": [f"row {i}" for i in range(300)]})
    assert Prepare().fit_transform(identifiers, np.arange(300)).shape == (300, 100)


def test_default_learners_take_labels_and_gaps(rng):
    X = rng.normal(size=(80, 2))
    y = np.exp(X[:, 0] + 0.2 * rng.normal(size=80))
    frame = pd.DataFrame({"x": X[:, 0], "gaps": np.where(X[:, 1] > 1, np.nan, X[:, 1])})
    frame["label"] = pd.Categorical(["a", "b"] * 39 + ["unseen", None])
    for name, (estimator, grid, space) in default_learners(quick=True).items():
        model = estimator.set_params(**ParameterGrid(grid)[0]).fit(frame[:70], y[:70])
        assert np.corrcoef(model.predict(frame), y)[0, 1] > 0.6, name
        assert space.keys() == grid.keys()


def test_default_grids_are_the_documented_ones():
    learners, tree = default_learners(), [[20, 50, 100, 200], [0.01, 0.05, 0.1]]
    assert {name: list(one.grid.values()) for name, one in learners.items()} == {
        "tree": tree,
        "bagging": [*tree, [10, 20, 30, 40, 50]],
        "svm": [[10, 150, 300], [0.001, 0.01]],
        "forest": [[5, 7], [500, 750, 1500]],
        "mars": [[10, 17], [1, 2], [0.001, 0.01]],
    }
    gammas = learners["svm"].space["model__regressor__gamma"]
    assert gammas == pytest.approx([10 ** (k / 8 - 3) for k in range(9)], rel=0.005)


def squared_error(basis, y):
    return ((y - basis @ np.linalg.lstsq(basis, y)[0]) ** 2).sum()


def test_a_mars_step_is_the_best_of_all_refits(rng):
    X = rng.lognormal(sigma=0.5, size=(200, 3))
    y = X[:, 0] * np.abs(X[:, 1] - 1.2) + 0.1 * rng.normal(size=200)
    terms = [(), (_Factor(0, 0.8),), (_Factor(1, 0.9, -1),)]
    span = np.linalg.qr(_basis(terms, X))[0]
    residuals = y - span @ (y @ span)
    parent = _Parent(terms[1], X, X.T.argsort(axis=1)[:, ::-1])
    gain, pair = parent.best(span, residuals)
    refits = [
        squared_error(_basis(terms + [(*terms[1], _Factor(j, knot, s)) for s in (1, -1)], X), y)
        for j, knot in zip(parent.features[parent.owners], parent.knots, strict=True)
    ]
    assert parent.features.tolist() == [1, 2]
    assert residuals @ residuals - gain == pytest.approx(min(refits))
    assert squared_error(_basis(terms + pair, X), y) == pytest.approx(min(refits))


def test_mars_prunes_the_terms_that_explain_nothing(rng):
    basis = np.c_[np.ones(200), rng.normal(size=(200, 4))]
    noise = rng.normal(size=200)
    noise -= basis @ np.linalg.lstsq(basis, noise)[0]
    assert _prune(basis, 3 * basis[:, 2] - basis[:, 4] + noise, penalty=2) == [0, 2, 4]


def test_mars_keeps_to_its_degree_terms_and_threshold(rng):
    X = rng.uniform(size=(400, 4))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + X[:, 2] ** 2
    additive, both = Mars(17, 1).fit(X, y), Mars(17, 2).fit(X, y)
    assert [max(map(len, model.model_.terms)) for model in (additive, both)] == [1, 2]
    assert additive.score(X, y) < 0.9 < 0.98 < both.score(X, y)
    assert len(Mars(6, 2).fit(X, y).model_.terms) <= 5
    assert Mars(thresh=0.9).fit(X, y).predict(X) == pytest.approx(y.mean())
    assert Mars().fit(X, np.full(400, 3.0)).predict(X) == pytest.approx(3)


def test_mars_takes_no_hinge_that_nearly_copies_the_model():
    x = np.arange(1.0, 1001)[:, None]
    model = Mars(3, thresh=0).fit(x, np.maximum(x[:, 0] - 30, 0)).model_
    (knot,) = {factor.knot for term in model.terms for factor in term}
    assert 0.01 < 1 - np.corrcoef(x[:, 0], np.maximum(x[:, 0] - knot, 0))[0, 1] ** 2 < 0.012


def test_mars_extrapolates_by_one_training_range_and_no_further():
    x = np.linspace(10, 14, 50)[:, None]
    model = Mars().fit(x, 3 * x[:, 0] + 1)
    assert model.predict([[-1e6], [7], [17], [1e6]]) == pytest.approx([19, 22, 52, 55])


def test_a_mars_model_pickled_by_the_first_release_still_predicts():
    pytest.importorskip("pyearth")
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = pickle.loads((STORED / "0.1.0-mars.pickle").read_bytes())
    assert isinstance(model, Mars)  # it was fitted to |x - 0.3|
    assert model.predict([[0.0], [0.9]]) == pytest.approx([0.3, 0.6], abs=0.01)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Tree(1), "min_samples_split"),
        (Bagging(Tree(), 0), "n_estimators"),
        (Forest(0), "max_features"),
        (Mars(0), "max_terms"),
        (Mars(max_degree=0), "max_degree"),
        (Mars(thresh=-1), "thresh"),
    ],
)
def test_a_bad_parameter_is_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(np.eye(30), np.arange(30))
