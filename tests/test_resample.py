"""What the resamplers promise in Python. test_conformance.py holds them to R's numbers."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from imblearn.pipeline import make_pipeline
from imblearn.utils import estimator_checks
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

import iron_py as ip
from iron_py import resample
from iron_py.resample import _search, _space

COPYING = [resample.RandUnderRegress, resample.RandOverRegress, resample.WERCSRegress]
MAKING = [resample.GaussNoiseRegress, resample.SmoteRegress, resample.SMOGNRegress]
RAMP = [[0, 0], [10, 1]]


@pytest.fixture
def data(rng):
    X = rng.normal(size=(400, 3))
    return X, np.exp(X[:, 0] + 0.2 * rng.normal(size=400))


@pytest.fixture
def frame(data, rng):
    X, y = data
    columns = {
        "text": np.where(X[:, 1] > 1, None, np.where(X[:, 1] > 0, "up", "down")),
        "x": X[:, 0],
        "kind": pd.Categorical(rng.choice(["b", "a"], 400), ["b", "unused", "a"], ordered=True),
        "count": rng.integers(0, 9, 400),
        "narrow": X[:, 2].astype(np.float32),
        "day": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(rng.integers(0, 5, 400), "D"),
        "flag": X[:, 2] > 0,
    }
    index = rng.permutation(400) + 1000
    return pd.DataFrame(columns).set_axis(index), pd.Series(y, index, name="price")


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_seeded_and_leaves_everything_alone(kind, data):
    X, y = data
    X.flags.writeable = y.flags.writeable = False
    state, sampler = repr(np.random.get_state()), kind(random_state=3)  # noqa: NPY002
    first, again = sampler.fit_resample(X, y), clone(sampler).fit_resample(X, y)
    assert all(map(np.array_equal, first, again, strict=True))
    for other in (kind(), kind(random_state=4), kind(random_state=np.random.RandomState(3))):
        assert not np.array_equal(first[1], other.fit_resample(X, y)[1])
    assert repr(np.random.get_state()) == state  # noqa: NPY002
    assert pickle.loads(pickle.dumps(sampler)).ph_ == ip.phi_control(y, asym=False)

    old, new = (sampler.sample_indices_[rows] for rows in (~sampler.is_new_, sampler.is_new_))
    assert (np.diff(old) > 0).all()
    assert np.array_equal(np.column_stack(first)[: len(old)], np.c_[X, y][old])
    assert np.array_equal(first[0][len(old) :], X[new]) == (kind in COPYING)
    assert set(new) <= set(old) or kind in COPYING


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_frames_come_back_as_they_went_in(kind, frame):
    X, y = frame
    before, sampler = X.copy(), kind(random_state=0)
    X_new, y_new = sampler.fit_resample(X, y)
    pd.testing.assert_frame_equal(X, before)
    kept = X.iloc[sampler.sample_indices_].reset_index(drop=True)
    pd.testing.assert_frame_equal(X_new[~sampler.is_new_], kept[~sampler.is_new_])
    assert y_new.name == "price"
    assert X_new.index.tolist() == y_new.index.tolist() == list(range(len(y_new)))
    for name in ("text", "kind", "day", "flag"):
        assert X_new[name].isin(X[name]).all()
        assert X_new[name].equals(kept[name]) or kind in MAKING[1:]

    for table, column in ((pl.from_pandas, pl.from_pandas), (pa.table, np.asarray)):
        given = table(X.reset_index(drop=True))
        X_other, y_other = sampler.fit_resample(given, column(y))
        assert (type(X_other), type(y_other)) == (type(given), type(column(y)))
        assert list(y_other) == list(y_new)
        assert X_other.to_pandas().astype(X_new.dtypes).astype(str).equals(X_new.astype(str))
    array = sampler.fit_resample(X.to_numpy(), y.to_numpy()[:, None])
    assert np.array_equal(array[1], y_new.to_numpy()[:, None])
    assert array[0][:, [1, 2]].tolist() == X_new[["x", "kind"]].to_numpy().tolist()


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_only_training_folds_are_resampled(kind, data):
    X, y = data
    found = cross_val_predict(make_pipeline(kind(random_state=1), Ridge()), X, y, cv=KFold(3))
    for train, test in KFold(3).split(X):
        model = Ridge().fit(*kind(random_state=1).fit_resample(X[train], y[train]))
        assert found[test] == pytest.approx(model.predict(X[test]))


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_gaps_matter_only_where_rows_are_made(kind, data):
    X, y = data
    X[y < np.median(y), 1] = np.nan
    assert np.isnan(kind().fit_resample(X, y)[0]).any()
    X[y.argmax(), 2] = np.nan
    if kind in MAKING:
        with pytest.raises(ValueError, match=f"column 2, at position {y.argmax()}.*Impute"):
            kind().fit_resample(X, y)


def test_integers_are_ubls_fractions_rounded_to_the_nearest():
    y = np.r_[np.arange(40) % 4, 6, 8, 9, 10]
    X, sampler = pl.DataFrame({"x": 3 * y}), resample.SmoteRegress(RAMP, random_state=0)
    X_new, y_new = sampler.fit_resample(X, y)
    X_ubl, y_ubl = sampler.set_params(as_ubl=True).fit_resample(X, y)
    assert (y_ubl[sampler.is_new_] % 1).all()
    assert X_ubl["x"].to_numpy() == pytest.approx(3 * y_ubl)
    assert (X_new.schema, y_new.dtype) == (X.schema, y.dtype)
    assert np.array_equal(np.c_[X_new, y_new], np.rint(np.c_[X_ubl, y_ubl]))
    assert sampler.bumps_ == [(0, 3, False, 40, 22), (6, 10, True, 4, 22)]


def test_a_lone_row_is_copied_and_a_pair_is_interpolated():
    X, y = np.arange(12.0)[:, None], np.r_[np.ones(10), 8, 9.0]
    for kind in MAKING:
        with pytest.warns(ip.RelevanceWarning, match="has one row"):
            assert (
                kind(RAMP, c_perc=[1, 3]).fit_resample(X[:-1], y[:-1])[1][10:].tolist() == [8] * 3
            )
    X_new, y_new = resample.SmoteRegress(RAMP, c_perc=[1, 3]).fit_resample(X, y)
    assert y_new[12:] == pytest.approx(X_new[12:, 0] - 2)


@pytest.mark.parametrize(
    ("sampler", "message"),
    [
        (resample.SmoteRegress([[50, 0], [99, 1]]), "no rare bump.*another rel"),
        (resample.RandOverRegress(thr_rel=0), "no normal bump"),
        (resample.WERCSRegress([[500, 0], [990, 1]]), "no rare bump"),
        (resample.GaussNoiseRegress(c_perc=[1, 1e9]), "at most 500,000,000 cells"),
        (resample.WERCSRegress(o=1e9), "at most 500,000,000 cells"),
        (resample.SmoteRegress(c_perc=[0, 0]), "leaves no rows"),
        (resample.SmoteRegress(c_perc=[2]), "a number for each bump.*y has 2"),
        (resample.RandUnderRegress(c_perc=2), "from 0 to 1"),
        (resample.RandOverRegress(c_perc=0.5), "at least 1"),
        (resample.RandOverRegress(repl=False), "repl=True"),
        (resample.SmoteRegress(c_perc="even"), "c_perc must be one of"),
        (resample.SmoteRegress(k=0), "k must be"),
        (resample.SmoteRegress(dist="Euclidean"), r"labels in \['text'.*HEOM"),
        (resample.SMOGNRegress(dist="Overlap"), r"numbers in \['x'"),
        (resample.SMOGNRegress(pert=-1), "pert must be"),
        (resample.SmoteRegress(carry=["id"]), "carry has 'id'.*Choose from"),
        (resample.RandOverRegress(carry=7), "carry has 7"),
        (resample.SmoteRegress(carry=[True, False]), "carry cannot be a mask"),
        (resample.SmoteRegress(carry=range(7)), "nothing to compare"),
        (resample.SmoteRegress(as_ubl="no"), "as_ubl must be"),
        (resample.WERCSRegress(rel="mine"), "rel must be"),
        (resample.WERCSRegress(rel=np.full(400, 0.5)), "rel is a vector of 400.*rel=lambda"),
        (resample.SmoteRegress(rel=np.full((400, 1), 0.5)), "rel is a vector of 400"),
        (resample.SmoteRegress(rel=np.zeros((2, 4))), "rel must be a control, a function, or"),
    ],
)
def test_refusals(sampler, message, frame):
    with pytest.raises(ValueError, match=message):
        sampler.fit_resample(*frame)


def test_the_mend_for_a_vector_of_relevances_keeps_each_rows_relevance(data):
    X = data[0]
    y = np.asarray(data[1]).round(1)

    def sigmoid(values):
        return 1 / (1 + np.exp(np.quantile(y, 0.9) - values))

    with pytest.raises(ValueError, match="rel is a vector") as refusal:
        resample.WERCSRegress(rel=sigmoid(y)).fit_resample(X, y)
    mend = str(refusal.value).rpartition("rel=")[2].removesuffix(".")
    rows = eval(mend, {"np": np, "y": y, "relevance": sigmoid(y)})
    found = resample.WERCSRegress(rel=rows, random_state=0).fit_resample(X, y)[1]
    expected = resample.WERCSRegress(rel=sigmoid, random_state=0).fit_resample(X, y)[1]
    np.testing.assert_array_equal(found, expected)


def test_a_target_without_outliers_or_of_another_length_is_refused(data):
    with pytest.raises(ValueError, match="no rare bump"):
        resample.SmoteRegress().fit_resample(data[0], np.arange(400))
    with pytest.raises(ValueError, match="X has 399 rows"):
        resample.SmoteRegress().fit_resample(data[0][1:], data[1])


@pytest.mark.parametrize("tree", [True, False])
@pytest.mark.parametrize("dist", ["Manhattan", "Chebyshev", "p-norm", "Overlap", "HEOM"])
def test_neighbours_are_the_first_of_the_nearest(dist, tree, rng, monkeypatch):
    monkeypatch.setattr(_space, "_MAX_LEVELS", 256 if tree else -1)
    numbers, codes = rng.integers(0, 5, (2, 1500, 2))
    mismatches = 2 * cdist(codes, codes, "hamming")
    if dist == "Overlap":
        numbers, literal = numbers[:, :0], mismatches
    elif dist == "HEOM":
        numbers = numbers + rng.random(numbers.shape)
        scaled = numbers / np.ptp(numbers, axis=0)
        literal = np.sqrt(cdist(scaled, scaled) ** 2 + mismatches)
    else:
        power = {"Manhattan": 1, "Chebyshev": np.inf, "p-norm": 3}[dist]
        codes, literal = codes[:, :0], cdist(numbers, numbers, "minkowski", p=power)
    space, rows = _space.Space(numbers.astype(float), codes, dist, p=3), np.arange(1500)
    assert np.allclose(space.median_distances(rows, rng), np.median(literal, axis=1))
    np.fill_diagonal(literal, np.inf)
    found, distances = _search.nearest_others(space, rows, k=70)
    assert np.array_equal(found, literal.argsort(kind="stable")[:, :70])
    assert np.allclose(distances, np.sort(literal)[:, :70])


def test_smogn_keeps_its_distribution_when_the_median_is_sampled(rng, monkeypatch):
    # In 14 dimensions, many neighbours lie near half the median distance.
    X, y = rng.normal(size=(8200, 14)), np.r_[np.zeros(200), rng.uniform(6, 10, 8000)]
    sampler, steps = resample.SMOGNRegress(RAMP, c_perc=[1, 2], random_state=0), []
    for size in (_space.MEDIAN_SAMPLE, 8000):
        monkeypatch.setattr(_space, "MEDIAN_SAMPLE", size)
        made = np.column_stack(sampler.fit_resample(X, y)) - np.c_[X, y][sampler.sample_indices_]
        steps.append(np.linalg.norm(made[sampler.is_new_], axis=1))
    noisy = [np.mean(step < 0.1) for step in steps]
    assert 0.15 < noisy[1] < 0.85
    assert noisy[0] == pytest.approx(noisy[1], abs=0.02)
    assert ks_2samp(*steps).statistic < 0.025


@pytest.mark.parametrize(("pert", "expected"), [(0.3, 0.3), (5, 0.5**0.5)])
def test_smogn_noise_is_the_smaller_of_pert_and_half_the_median_distance(pert, expected, rng):
    # The rare rows are all the root of 2 apart, so h is half that and no neighbour is safe.
    X, y = np.r_[np.zeros((60, 40)), np.eye(40)], np.r_[np.zeros(60), rng.uniform(6, 10, 40)]
    sampler = resample.SMOGNRegress(RAMP, c_perc=[1, 20], pert=pert, random_state=0, as_ubl=True)
    noise = sampler.fit_resample(X, y)[0] - X[sampler.sample_indices_]
    assert noise[sampler.is_new_].std() / X[60:, 0].std(ddof=1) == pytest.approx(expected, rel=0.02)


def test_weights_never_pass_through_a_resampler(data):
    weighted, sampler = ip.learn.RelevanceWeightedRegressor, resample.SmoteRegress(random_state=0)
    with pytest.raises(ValueError, match="after the resampler"):
        weighted(make_pipeline(sampler, Ridge())).fit(*data)
    fitted = make_pipeline(sampler, weighted(Ridge())).fit(*data)[-1].estimator_
    assert fitted.coef_ == pytest.approx(
        weighted(Ridge()).fit(*sampler.fit_resample(*data)).estimator_.coef_
    )


def test_options_without_effect_warn(data):
    for sampler in (
        resample.SmoteRegress(p=3),
        resample.WERCSRegress(c_perc=[0.5, 3]),
        resample.WERCSRegress(thr_rel=0.5, u=0.1),
    ):
        with pytest.warns(ip.RelevanceWarning, match="no effect"):
            sampler.fit_resample(*data)


@pytest.mark.parametrize(
    ("given", "made"),
    [
        ("Int64", "Float64"),
        ("Float32", "Float32"),
        ("int32[pyarrow]", "double[pyarrow]"),
        ("float[pyarrow]", "float[pyarrow]"),
        ("object", "float64"),
        ("uint8", "float64"),
    ],
)
def test_as_ubl_pandas_types_keep_their_family_and_their_gaps(given, made):
    y = np.r_[np.arange(40) % 4, 6, 8, 9, 10]
    gaps = [] if given == "uint8" else [0]
    X = pd.DataFrame(
        {(1, "x"): pd.Series(3 * y).astype(given), (2, "note"): pd.Series(["a"] * 44, dtype=object)}
    )
    X.iloc[gaps, 0] = None
    X_new, y_new = resample.SmoteRegress(RAMP, c_perc=[1, 3], as_ubl=True).fit_resample(
        X, pd.Series(y, dtype=given)
    )
    assert (X_new.dtypes.tolist(), y_new.dtype) == ([made, object], made)
    assert X_new.columns.equals(X.columns)
    assert np.flatnonzero(X_new[1, "x"].isna()).tolist() == gaps
    assert X_new[1, "x"][1:].tolist() == pytest.approx((3 * y_new)[1:].tolist(), rel=1e-6)


def test_boolean_and_empty_columns_do_not_stop_a_frame(data):
    X, y = data
    frame = pl.DataFrame({"x": X[:, 0], "note": [None] * 400}).with_columns(flag=pl.col("x") > 0)
    X_new, y_new = resample.SMOGNRegress().fit_resample(frame, pl.DataFrame({"y": y}))
    assert (X_new.schema, y_new.columns) == (frame.schema, ["y"])


@pytest.mark.parametrize("kind", MAKING)
@pytest.mark.parametrize("types", [(bool, bool), (int, int), (float, float), (bool, "float32")])
def test_made_rows_could_exist(kind, types, rng):
    # The two encoded variables are the same, so a row that mixes its sources gives itself away.
    # With so many levels, most neighbours have another one.
    level, rain = rng.integers(40, size=600), rng.exponential(size=600) * (rng.random(600) < 0.4)
    flags = [pd.get_dummies(level, str(n), dtype=own) for n, own in enumerate(types)]
    X = pd.concat(flags, axis=1).assign(rain=rain, month=rng.integers(1, 13, 600, np.uint8))
    y = np.float32(rng.exponential(8, 600) * (rng.random(600) < 0.3))
    sampler = kind(RAMP, random_state=0, **({} if kind is MAKING[1] else {"pert": 2}))
    X_new, y_new = sampler.fit_resample(X, y)
    assert (X_new.dtypes.tolist(), y_new.dtype) == (X.dtypes.tolist(), y.dtype)
    one_hot = np.tile(np.eye(40), 2)[X_new.iloc[:, :40].to_numpy().argmax(axis=1)]
    assert np.array_equal(X_new.iloc[:, :80], one_hot)
    for new, old in ((X_new["rain"], rain), (X_new["month"], X["month"]), (y_new, y)):
        assert old.min() <= new.min() < new.max() <= old.max()
        assert not np.array_equal(new, np.asarray(old)[sampler.sample_indices_])
    X_ubl = sampler.set_params(as_ubl=True).fit_resample(X, y)[0]
    assert not np.array_equal(X_ubl.iloc[:, :80], one_hot)


@pytest.mark.parametrize("kind", MAKING)
@pytest.mark.parametrize("library", ["arrow", "polars", "pandas-arrow", "nullable", "objects"])
def test_every_type_is_kept_and_ids_stay_exact(kind, library, data, rng):
    X, y = data
    gap, counts = y == y.min(), rng.integers(-100, 100, 400)
    table = pa.table(
        {
            "id": pa.array(10**18 + np.arange(400), mask=gap),
            "unsigned": np.uint64(2**64 - 1) - np.arange(400, dtype=np.uint64),
            "count": pa.array(counts.astype(np.int8), mask=gap),
            "cost": pa.array([Decimal(int(n)) / 100 for n in counts], pa.decimal128(9, 2), gap),
            "narrow": pa.array(X[:, 0].astype(np.float32), mask=gap),
        }
    )
    nullable = {pa.int64(): pd.Int64Dtype(), pa.int8(): pd.Int8Dtype()}
    given = {
        "arrow": table,
        "polars": pl.from_arrow(table),
        "pandas-arrow": table.to_pandas(types_mapper=pd.ArrowDtype),
        "nullable": table.to_pandas(types_mapper=nullable.get),
        "objects": pd.DataFrame(table.to_pydict(), dtype=object),
    }[library]
    sampler = kind(c_perc=[1, 5], random_state=0)
    new = sampler.fit_resample(given, y)[0]
    if isinstance(new, pd.DataFrame):
        assert new.dtypes.equals(given.dtypes)
        new = pa.table(new, table.schema)
    new = pa.table(new)
    assert new.schema.types == table.schema.types
    assert new[:400].to_pydict() == table.to_pydict()
    for name in table.column_names:
        made, seen = new[name][400:].to_pylist(), set(table[name].drop_null().to_pylist())
        assert min(seen) <= min(made) < max(made) <= max(seen)
        if name in ("id", "unsigned"):
            assert set(made) <= seen
        else:
            assert made != table[name].take(sampler.sample_indices_[400:]).to_pylist()


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_carried_columns_are_the_seeds_and_change_nothing_else(kind, frame, rng):
    X, y = frame
    extra = {"id": 10**18 + np.arange(400), "weight": np.where(X["flag"], np.nan, rng.random(400))}
    wide, plain = X.assign(**extra), kind(random_state=0).fit_resample(X, y)
    for carry in (["id", "weight"], [7, -1]):
        sampler = kind(random_state=0, carry=carry)
        X_new, y_new = sampler.fit_resample(wide, y)
        assert X_new[X.columns].equals(plain[0])
        assert y_new.equals(plain[1])
        for name, values in extra.items():
            np.testing.assert_array_equal(X_new[name], values[sampler.sample_indices_], strict=True)
    array = np.c_[extra["weight"], X["x"]]
    made = sampler.set_params(carry=0).fit_resample(array, y)[0]
    np.testing.assert_array_equal(made[:, 0], array[sampler.sample_indices_, 0])
    with pytest.raises(ValueError, match="exactly one column"):
        sampler.fit_resample(pd.DataFrame(array, y.index, columns=[1, 0]), y)


def test_a_list_keeps_the_type_of_each_cell(data):
    rows = [[10**18 + i, i % 12, x] for i, x in enumerate(data[0][:, 0].tolist())]
    new = resample.SMOGNRegress(c_perc=[1, 3]).fit_resample(rows, data[1])[0]
    assert new[:400] == rows
    assert {tuple(map(type, row)) for row in new} == {(int, int, float)}


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_sparse_and_deep_input_is_only_copied(kind, data, rng):
    y, deep, sampler = data[1], rng.normal(size=(400, 2, 3)), kind()
    for X in (deep, sparse.coo_array(deep[:, 0].clip(0)), sparse.csc_matrix(deep[:, 0])):
        if kind in MAKING:
            with pytest.raises(ValueError, match="only copies"):
                sampler.fit_resample(X, y)
            continue
        new = sampler.fit_resample(X, y)[0]
        assert sparse.issparse(new) == sparse.issparse(X)
        new, old = (a.toarray() if sparse.issparse(a) else a for a in (new, X))
        assert np.array_equal(new, old[sampler.sample_indices_])


# The other checks are about classes, or read tags that only imbalanced-learn's own samplers have.
CHECKS = "fit_resample sparse pandas pandas_sparse list preserve_dtype 2d_target string nan"
NAME_CHECKS = ["get_feature_names_out", "get_feature_names_out_pandas"]


@pytest.mark.parametrize(
    ("kind", "check"),
    [
        (kind, check)
        for kind in COPYING + MAKING
        for check in [f"samplers_{c}" for c in CHECKS.split()]
        + [f"sampler_{c}" for c in NAME_CHECKS]
        if kind in COPYING or check not in ("samplers_sparse", "samplers_nan")
    ],
)
def test_imbalanced_learns_checks(kind, check):
    sampler = kind([[0, 1], [1, 0]], random_state=0)
    getattr(estimator_checks, f"check_{check}")(kind.__name__, sampler)


@pytest.mark.parametrize("kind", COPYING + MAKING)
def test_a_resampler_can_end_a_pipeline(kind, frame):
    X, y = frame
    pipeline = make_pipeline(resample.RandUnderRegress(c_perc=0.9), kind()).fit(X, y)
    assert pipeline[-1].feature_names_in_.tolist() == X.columns.tolist()
    assert len(pipeline.fit_resample(X, y)[1]) == len(pipeline[-1].is_new_)
    refitted = pipeline[-1].fit(X[["x"]].to_numpy(), y)
    assert (refitted.n_features_in_, hasattr(refitted, "feature_names_in_")) == (1, False)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_stored_resampler_goes_on_making_ubls_rows(root):
    sampler = pickle.loads((root / "tests/stored/0.2.0.pickle").read_bytes())[-1]
    assert "as_ubl=True" in repr(clone(sampler))
    assert sampler.carry is None
    assert pickle.loads(pickle.dumps(resample.SmoteRegress())).as_ubl is False


@pytest.mark.parametrize("kind", [bool, int])
@pytest.mark.parametrize(("numbers", "outlier"), [(0, 0), (2, 0), (2, 1e4), (2, 1e12)])
def test_neighbours_among_many_dummies_are_exact(kind, numbers, outlier, rng):
    flags = pd.get_dummies(pd.DataFrame(rng.integers(6, size=(700, 8)), dtype=str), dtype=kind)
    X = flags.join(pd.DataFrame(1e6 + rng.normal(size=(700, numbers))))
    X.iloc[5, 48:] += outlier
    literal = resample.distances(X) + np.diag(np.full(700, np.inf))
    assert np.array_equal(resample.neighbours(X, k=7), literal.argsort(kind="stable")[:, :7])


@pytest.mark.parametrize("scale", [1, 1e9, 1e-9])
def test_a_high_power_does_not_overflow(scale, rng):
    X = rng.normal(size=(300, 3))
    literal = cdist(X, X, "minkowski", p=50)
    assert resample.distances(scale * X, "p-norm", 50) / scale == pytest.approx(literal)
    assert np.array_equal(
        resample.neighbours(scale * X, "p-norm", 50, 4), literal.argsort()[:, 1:5]
    )


def test_too_many_neighbours_or_distances_are_refused():
    with pytest.raises(ValueError, match="only 2 other rows"):
        resample.neighbours(np.eye(3), k=3)
    with pytest.raises(ValueError, match="too many for all pairs"):
        resample.distances(np.arange(22_361))


@pytest.mark.parametrize("kind", MAKING)
def test_a_carried_id_stays_with_its_labels(kind, rng):
    y = rng.lognormal(size=200)
    X = pd.DataFrame({"id": range(200), "shop": list("abcdefghij") * 20, "cost": 3 * y})
    sampler = kind(carry=["id"], random_state=0)
    X_new = sampler.fit_resample(X, y)[0]
    assert np.array_equal(X_new[["id", "shop"]], X[["id", "shop"]].iloc[sampler.sample_indices_])


@pytest.mark.parametrize("kind", [resample.SmoteRegress, resample.SMOGNRegress])
@pytest.mark.parametrize("dist", [None, "HEOM"])
@pytest.mark.parametrize("values", [[0, 1], [0.0, 1.0], np.float32([-0.7, 1.4]), np.uint8([2, 1])])
def test_a_column_of_two_numbers_gives_what_a_bool_column_gives(kind, dist, values, rng):
    flag = rng.random(600) < 0.4
    X = pd.DataFrame({"x": 100 * rng.normal(size=600), "flag": flag})
    y = np.where(np.arange(600) < 60, 100 + 50 * flag, rng.random(600))
    sampler = kind(RAMP, dist=dist, random_state=0)
    X_bool, y_bool = sampler.fit_resample(X, y)
    numbers = np.asarray(values)[flag.astype(int)]

    for table in (X.assign(flag=numbers), pl.DataFrame({"x": X["x"].to_numpy(), "flag": numbers})):
        X_new, y_new = sampler.fit_resample(table, y)
        assert np.array_equal(y_new, y_bool)
        assert np.array_equal(X_new["x"], X_bool["x"])
        np.testing.assert_array_equal(X_new["flag"], numbers[sampler.sample_indices_], strict=True)
    made = sampler.is_new_
    assert y_bool[made] == pytest.approx(100 + 50 * X_bool["flag"][made].to_numpy(), abs=2.5)


@pytest.mark.parametrize(
    ("pair", "options"),
    [
        (["a", "b"], {}),
        ([0, 1], {}),
        ([0, 1], {"dist": "Euclidean"}),
        ([2**60, 2**61], {}),
        (["a", "b"], {"as_ubl": True}),
    ],
)
def test_only_what_a_row_takes_from_its_neighbour_moves_its_target(pair, options):
    # The two rare rows differ by one range in x and by one in k, so each column sets half of y.
    others = [pair[0], pair[1] + 1] * 50 if pair[0] == 2**60 else pair * 50
    X = pd.DataFrame({"x": np.r_[0, 1, np.linspace(0, 1, 100)], "k": pair + others})
    y = np.r_[100, 150, np.linspace(0, 1, 100)]
    sampler = resample.SmoteRegress(RAMP, random_state=0, **options)
    X_new, y_new = sampler.fit_resample(X, y)
    assert y_new[sampler.is_new_].size == 49
    expected = 100 + 25 * X_new["x"] + 25 * (X_new["k"] == pair[1])
    assert y_new[sampler.is_new_] == pytest.approx(expected[sampler.is_new_].to_numpy())


@pytest.mark.parametrize("table", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize(
    "mask",
    [
        np.array([False, False, True]),
        [False, False, True],
        list(np.array([False, False, True])),
        pd.Series([False, None, True], dtype="boolean"),
        pd.Index([False, False, True]),
        pl.Series([False, False, True]),
        {0: False, 1: False, 2: True},
        np.array([0, 0, 1]),
        [0.0, 0.0, 1.0],
        np.True_,
    ],
)
def test_a_mask_is_refused_as_carry(mask, table, data):
    with pytest.raises(ValueError, match=r"carry .*np.flatnonzero\(mask\)"):
        resample.SmoteRegress(carry=mask).fit_resample(table(data[0]), data[1])


@pytest.mark.parametrize("carry", [np.array([2]), np.array(2), pd.Index([2]), pd.Series([-1])])
def test_an_array_of_positions_is_carried(carry, data):
    X, y = data
    sampler = resample.SmoteRegress(carry=carry, random_state=0)
    copied = sampler.fit_resample(X, y)[0] == X[sampler.sample_indices_]
    assert copied.all(axis=0).tolist() == [False, False, True]
    with pytest.raises(ValueError, match="exactly one column"):
        sampler.set_params(carry=np.nonzero([0, 1, 1])).fit_resample(X, y)
