"""What the resamplers promise in Python. test_conformance.py holds them to R's numbers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from imblearn.pipeline import make_pipeline
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict

import iron_py as ip
from iron_py import resample
from iron_py.resample import _neighbours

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
    assert all(map(np.array_equal, first, again))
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
    widened = {"count": float} if kind in MAKING else {}
    kept = X.iloc[sampler.sample_indices_].astype(widened).reset_index(drop=True)
    pd.testing.assert_frame_equal(X_new[~sampler.is_new_], kept[~sampler.is_new_])
    assert y_new.name == "price"
    assert X_new.index.tolist() == y_new.index.tolist() == list(range(len(y_new)))
    for name in ("text", "kind", "day", "flag"):
        assert X_new[name].isin(X[name]).all()
        assert X_new[name].equals(kept[name]) == (kind in COPYING)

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


def test_integer_targets_and_features_are_not_truncated():
    y = np.r_[np.arange(40) % 4, 6, 8, 9, 10]
    sampler = resample.SmoteRegress(RAMP, random_state=0)
    X_new, y_new = sampler.fit_resample(pl.DataFrame({"x": 3 * y}), y)
    assert (y_new[sampler.is_new_] % 1).all()
    assert X_new["x"].to_numpy() == pytest.approx(3 * y_new)
    assert sampler.bumps_ == [(0, 3, False, 40, 22), (6, 10, True, 4, 22)]


def test_a_lone_row_is_copied_and_a_pair_is_interpolated():
    X, y = np.arange(12.0)[:, None], np.r_[np.ones(10), 8, 9]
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
        (resample.WERCSRegress(rel="mine"), "rel must be"),
    ],
)
def test_refusals(sampler, message, frame):
    with pytest.raises(ValueError, match=message):
        sampler.fit_resample(*frame)


def test_a_target_without_outliers_or_of_another_length_is_refused(data):
    with pytest.raises(ValueError, match="no rare bump"):
        resample.SmoteRegress().fit_resample(data[0], np.arange(400))
    with pytest.raises(ValueError, match="X has 399 rows"):
        resample.SmoteRegress().fit_resample(data[0][1:], data[1])


@pytest.mark.parametrize("tree", [True, False])
@pytest.mark.parametrize("dist", ["Manhattan", "Chebyshev", "p-norm", "Overlap", "HEOM"])
def test_neighbours_are_the_first_of_the_nearest(dist, tree, rng, monkeypatch):
    monkeypatch.setattr(_neighbours, "_MAX_LEVELS", 256 if tree else -1)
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
    space, rows = _neighbours.Space(numbers.astype(float), codes, dist, p=3), np.arange(1500)
    assert np.allclose(space.median_distances(rows, rng), np.median(literal, axis=1))
    np.fill_diagonal(literal, np.inf)
    found, distances = space.neighbours(rows, k=70)
    assert np.array_equal(found, literal.argsort(kind="stable")[:, :70])
    assert np.allclose(distances, np.sort(literal)[:, :70])


def test_smogn_keeps_its_distribution_when_the_median_is_sampled(rng, monkeypatch):
    # In 14 dimensions, many neighbours lie near half the median distance.
    X, y = rng.normal(size=(8200, 14)), np.r_[np.zeros(200), rng.uniform(6, 10, 8000)]
    sampler, steps = resample.SMOGNRegress(RAMP, c_perc=[1, 2], random_state=0), []
    for size in (_neighbours.MEDIAN_SAMPLE, 8000):
        monkeypatch.setattr(_neighbours, "MEDIAN_SAMPLE", size)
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
    sampler = resample.SMOGNRegress(RAMP, c_perc=[1, 20], pert=pert, random_state=0)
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
def test_pandas_types_keep_their_family_and_their_gaps(given, made):
    y = np.r_[np.arange(40) % 4, 6, 8, 9, 10]
    gaps = [] if given == "uint8" else [0]
    X = pd.DataFrame(
        {(1, "x"): pd.Series(3 * y).astype(given), (2, "note"): pd.Series(["a"] * 44, dtype=object)}
    )
    X.iloc[gaps, 0] = None
    X_new, y_new = resample.SmoteRegress(RAMP, c_perc=[1, 3]).fit_resample(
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
