"""The accumulator, and Dask on a real cluster."""

import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from sklearn.linear_model import Ridge

import iron_py as ip
from iron_py import dask as lazy
from iron_py._engine.plan import Plan
from iron_py.study import run_study


def close(expected):
    return pytest.approx(expected, rel=1e-12)


def test_accumulator_merges_pickles_and_stays_small(skewed):
    y, preds, ph = skewed
    parts = [
        ip.SeraAccumulator(ph).update(y[:100], {"a": preds[:100], "b": 1}),
        ip.SeraAccumulator(ph).update([], {"a": [], "b": []}),
        ip.SeraAccumulator(ph.to_dict()).update(y[100:], {"b": 1, "a": preds[100:]}),
        ip.SeraAccumulator(ph),
    ]
    total = sum(pickle.loads(pickle.dumps(parts)))
    found = total.result(return_err=True)
    whole = ip.sera(y, {"a": preds, "b": 1}, ph=ph, return_err=True)
    assert (total.rows, parts[0].rows) == (500, 100)
    assert found.sera == total.result() == close(whole.sera)
    assert found.errors == close(whole.errors)
    size = len(pickle.dumps(total))
    assert len(pickle.dumps(total.update(y, {"a": preds, "b": 1}))) == size


def test_threads_lose_no_rows(skewed, monkeypatch):
    y, preds, ph = skewed
    total, merge = ip.SeraAccumulator(ph), Plan.merge
    monkeypatch.setattr(Plan, "merge", lambda *both: time.sleep(1e-4) or merge(*both))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: total.update(y, preds), range(100)))
    assert (total.rows, total.result()) == (100 * len(y), close(100 * ip.sera(y, preds, ph=ph)))


def test_accumulator_refusals_change_nothing(skewed):
    y, preds, ph = skewed
    total = ip.SeraAccumulator(ph, step=None).update(y, preds)
    for call, message in [
        (lambda: total.update([1, 2], [1, np.nan]), "missing"),
        (lambda: total.update(y, {"a": y}), "Keep the same"),
        (lambda: total + ip.SeraAccumulator(ph), "differ in ph or step"),
        (lambda: total.result(return_err=True), "no curve"),
        (lambda: ip.SeraAccumulator(ph).result(), "empty"),
        (lambda: ip.SeraAccumulator(ph, step=1e-9), "larger step"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert total.result() == ip.sera(y, preds, ph=ph, step=None)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(2, **options) as workers:
        yield workers


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        yield client
        client.wait_for_workers(2, timeout=120)  # one that was lost comes back


@pytest.fixture(params=["in process", pytest.param("on workers", marks=pytest.mark.slow)])
def scheduler(request):
    """Run a test twice: quickly in this process, and on the cluster, where tasks are pickled."""
    if request.param == "on workers":
        request.getfixturevalue("client")
        yield
    else:
        with dask.config.set(scheduler="synchronous"):
            yield


def series(values, parts):
    return dd.from_pandas(pd.Series(values), npartitions=parts)


def uneven(values, cut):
    pieces = [pd.Series(values[:cut]), pd.Series(values[cut:])]
    return dd.from_map(lambda i: pieces[i], [0, 1], meta=pieces[0][:0])


def unknown(values, chunk):
    array = da.from_array(values, chunk)
    return array[array > -np.inf]


LAYOUTS = {
    "same chunks": lambda y, p: (da.from_array(y, 100), da.from_array(p, 100)),
    "different chunks": lambda y, p: (da.from_array(y, 70), da.from_array(p, 130)),
    "unknown chunks": lambda y, p: (unknown(y, 70), unknown(p, 130)),
    "columns": lambda y, p: (da.from_array(y[:, None], 70), da.from_array(p[:, None], 90)),
    "same partitions": lambda y, p: (series(y, 4), series(p, 4)),
    "different partition counts": lambda y, p: (series(y, 3), series(p, 5)),
    "different partition lengths": lambda y, p: (uneven(y, 1), uneven(p, 400)),
    "empty partition": lambda y, p: (uneven(y, 0), uneven(p, 0)),
    "series and array": lambda y, p: (series(y, 3), da.from_array(p, 90)),
    "xarray": lambda y, p: (xr.DataArray(y).chunk(70), xr.DataArray(p).chunk(130)),
    "lazy and eager": lambda y, p: (da.from_array(y, 90), list(p)),
}


def never(*args, **kwargs):
    raise AssertionError("computed early")


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_dask_is_lazy_and_equals_eager(layout, skewed, scheduler):
    y, preds, ph = skewed
    trues, lazy_preds = layout(y, preds)
    with dask.config.set(scheduler=never):
        relevance = lazy.phi(trues, ph)
        jobs = (
            relevance,
            lazy.phi(trues),
            lazy.sera(trues, lazy_preds, ph=ph),
            lazy.sera(trues, lazy_preds, relevance, step=None),
            lazy.ser(trues, lazy_preds, ph=ph, t=0.5),
        )
    given, fitted, area, exact, half = (job.compute() for job in jobs)
    assert list(given) == list(fitted) == list(ip.phi(y, ph))
    assert area == close(ip.sera(y, preds, ph=ph))
    assert exact == close(ip.sera(y, preds, ph=ph, step=None))
    assert half == close(ip.ser(y, preds, ph=ph, t=0.5))


def test_dask_with_several_models(skewed, scheduler):
    y, preds, ph = skewed
    table = pd.DataFrame({"V1": preds, "V2": 1.0})
    whole = ip.sera(y, table, ph=ph, return_err=True, norm=True)
    forms = (
        dd.from_pandas(table, 3),
        da.from_array(table.values, (50, 1)),
        {"V1": series(preds, 2), "V2": 1},
        table.to_xarray().chunk(90),
    )
    for models in forms:
        found = lazy.sera(series(y, 3), models, ph=ph, return_err=True, norm=True).compute()
        assert found.sera == close(whole.sera)
        assert found.errors == close(whole.errors)


def test_columns_of_one_frame_are_read_once(skewed):
    y, preds, ph = skewed
    table, reads = pd.DataFrame({"y": y, "a": preds, "b": 1.0}), []
    frame = dd.from_map(lambda i: reads.append(i) or table[i : i + 250], [0, 250], meta=table[:0])
    found = lazy.sera(frame["y"], frame[["a", "b"]], ph=ph).compute(scheduler="synchronous")
    assert found == close(ip.sera(y, table[["a", "b"]], ph=ph))
    assert sorted(reads) == [0, 250]


def test_dask_errors(skewed, scheduler):
    y, preds, ph = skewed
    preds[250] = np.nan
    arrays = da.from_array(y, 100), da.from_array(preds, 100)
    with pytest.raises(ValueError, match="In one chunk, preds has missing"):
        lazy.sera(*arrays, ph=ph).compute()
    omitted = lazy.sera(*arrays, ph=ph, nan_policy="omit").compute()
    assert omitted == close(ip.sera(y, preds, ph=ph, nan_policy="omit"))
    with pytest.raises(ValueError, match="differ in rows"):
        lazy.sera(arrays[0], arrays[1][1:], ph=ph)
    with pytest.raises(ValueError, match="differ in rows"):
        lazy.sera(series(y, 2), series(y[1:], 2), ph=ph).compute()
    with pytest.raises(ValueError, match="too many to fit"):
        lazy.phi(da.zeros(10**9, chunks=10**8))[:1].compute()
    with pytest.raises(ValueError, match="larger step"):
        lazy.sera(*arrays, ph=ph, step=1e-9, return_err=True)


@pytest.mark.slow
def test_a_study_runs_on_the_cluster(skewed, client, tmp_path):
    y, preds, _ = skewed
    arguments = {"d": (preds[:, None], y)}, {"ridge": (Ridge(), {"alpha": [1, 100]})}
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    with joblib.parallel_config("dask"):
        there = run_study(*arguments, folder=tmp_path, progress=False)
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > before
    here = run_study(*arguments, n_jobs=1, progress=False)
    pd.testing.assert_frame_equal(there.optimisation, here.optimisation)


@pytest.mark.slow
def test_a_lost_worker_changes_nothing(skewed, client, tmp_path):
    y, preds, ph = skewed
    died, count = tmp_path / "died", tmp_path / "count"

    def fragile(chunk):
        with count.open("a") as file:
            file.write(".")
        time.sleep(0.02)
        if len(count.read_text()) > 12 and not died.exists():
            died.touch()
            os._exit(1)
        return chunk

    trues = da.from_array(y, 20).map_blocks(fragile, meta=y[:0])
    assert lazy.sera(trues, da.from_array(preds, 20), ph=ph).compute() == close(
        ip.sera(y, preds, ph=ph)
    )
    assert died.exists()


def test_dask_normalises_a_lone_column_after_an_empty_partition():
    trues, preds = uneven([0.0, 0.0], 0), uneven([1.0, 2.0], 0).to_frame("a")
    job = lazy.sera(trues, preds, uneven([1, 0.5], 0), step=None, norm=True)
    assert job.compute(scheduler="synchronous") == close(3 / 5)


@pytest.mark.parametrize("form", ["none", "series", "frame", "eager", "uneven", "array"])
def test_the_lazy_leaderboard_is_the_eager_one(form, skewed, scheduler, rng):
    y, preds, ph = skewed
    preds[7] = np.nan
    table = pd.DataFrame({"y": y, "a": preds, "b": 1.2 * y, "own": rng.integers(0, 3, 500)})
    # One station is absent from the first partitions, and one has no name.
    table["station"] = [*rng.choice(["z", "k"], 400), *["late", None] * 50]
    table["year"] = np.arange(500) % 2
    frame = dd.from_pandas(table, npartitions=5)
    by, lazy_by = {
        "none": (None, None),
        "series": (table["station"], frame["station"]),
        "frame": (table[["year", "station"]], frame[["year", "station"]]),
        "eager": (list(table["station"]),) * 2,
        "uneven": (table["year"], uneven(table["year"].to_numpy(), 9)),
        "array": (table["year"], da.from_array(table["year"].to_numpy(), 77)),
    }[form]
    options = {"bands": [0.4], "step": 0.1, "threshold": 0.6, "beta": 2, "p": 0.8}
    options |= {"nan_policy": "omit", "scores": {"cube": lambda y, p: abs(p - y) ** 3}}
    with dask.config.set(scheduler=never):
        job = lazy.evaluate(
            frame["y"], frame[["a", "b"]], ph, by=lazy_by, sample_weight=frame["own"], **options
        )
    eager = ip.evaluate(y, table[["a", "b"]], ph, by=by, sample_weight=table["own"], **options)
    pd.testing.assert_frame_equal(job.compute().to_pandas(), eager.to_pandas(), rtol=1e-11, atol=0)


def test_the_leaderboard_reads_a_frame_once(skewed):
    y, preds, ph = skewed
    table, reads = pd.DataFrame({"y": y, "a": preds, "g": y > 2}), []
    frame = dd.from_map(lambda i: reads.append(i) or table[i : i + 250], [0, 250], meta=table[:0])
    job = lazy.evaluate(frame["y"], frame["a"], ph, by=frame["g"])
    assert job.compute(scheduler="synchronous").to_dict()["n"] == [(y <= 2).sum(), (y > 2).sum()]
    assert sorted(reads) == [0, 250]


def test_an_empty_partition_adds_nothing_to_the_leaderboard(skewed):
    y, preds, ph = skewed
    options = {"bands": [0.5], "scores": {"over": np.less}}
    job = lazy.evaluate(uneven(y, 0), uneven(preds, 0), ph, by=uneven(y > 2, 0), **options)
    found = job.compute(scheduler="synchronous").to_pandas()
    pd.testing.assert_frame_equal(found, ip.evaluate(y, preds, ph, by=y > 2, **options).to_pandas())


def lazily(values, **options):
    return dd.from_pandas(values, npartitions=3, **options)


def stored(values, parts=4):
    """As from files: in the given order, and with no trace of `from_pandas`."""
    pieces = [values.iloc[rows] for rows in np.array_split(np.arange(len(values)), parts)]
    return dd.from_map(lambda i: pieces[i], range(parts), meta=values.iloc[:0])


INDEXES = {
    "counts": pd.RangeIndex(60),
    "text": pd.Index([f"case {i:02}" for i in range(60)]),
    "days": pd.date_range("2020-01-01", periods=60),
}
ROLES = {
    "preds": lambda y, other, ph: lazy.sera(y, other, ph=ph),
    "ser": lambda y, other, ph: lazy.ser(y, other, ph=ph),
    "trues": lambda y, other, ph: lazy.sera(other, y, ph=ph),
    "mapping": lambda y, other, ph: lazy.sera(y, {"a": y, "b": other}, ph=ph),
    "phi_trues": lambda y, other, ph: lazy.sera(y, y, other / 100),
    "weights": lambda y, other, ph: lazy.sera(y, y, ph=ph, sample_weight=other),
    "by": lambda y, other, ph: lazy.evaluate(y, y, ph, by=other > 1),
}


@pytest.fixture(params=INDEXES.values(), ids=INDEXES)
def shuffled(request, skewed):
    return pd.Series(skewed[0][:60], request.param).sample(frac=1, random_state=1)


@pytest.mark.parametrize("role", ROLES.values(), ids=ROLES)
def test_rows_in_another_order_are_refused(role, shuffled, skewed):
    in_order = shuffled.sort_index()
    for y, other in [
        (lazily(shuffled), shuffled),
        (lazily(shuffled), shuffled.to_numpy()),
        (lazily(shuffled), da.from_array(shuffled.to_numpy())),
        (lazily(shuffled), lazily(shuffled.reset_index(drop=True))),
        (lazily(shuffled), lazily(shuffled, sort=False)),
        (stored(in_order), shuffled),
        (stored(in_order), shuffled.to_xarray()),
        (stored(in_order), stored(shuffled)),
        (stored(in_order), stored(shuffled.to_frame("a"), parts=2)),
    ]:
        with pytest.raises(ValueError, match="in different orders"):
            role(y, other, skewed[2]).compute(scheduler="synchronous")


def test_rows_in_one_order_are_scored(shuffled, skewed):
    ph = skewed[2]
    preds = 1.5 * shuffled
    frame = lazily(pd.DataFrame({"y": shuffled, "p": preds}))
    for y, other in [
        (frame["y"], frame["p"]),
        (lazily(shuffled), lazily(preds)),
        (lazily(shuffled, sort=False), preds.to_numpy()),
        (stored(shuffled), preds),
        (stored(shuffled), stored(preds, parts=7)),
        (stored(shuffled), stored(preds.set_axis(range(100, 160)))),
    ]:
        found = lazy.sera(y, other, lazy.phi(y, ph)).compute(scheduler="synchronous")
        assert found == close(ip.sera(shuffled, preds, ph=ph))


@pytest.mark.parametrize(
    ("labels", "other_type"),
    [
        (pd.Index([-3, 5, 8, 9]), "int32"),
        (pd.Index([-3, 5, 8, 9]), "float64"),
        (pd.Index([-3, 5, 8, 9]), "category"),
        (pd.Index(list("abcd"), dtype=object), "string[pyarrow]"),
        (pd.date_range("2020", periods=4, unit="ns"), "datetime64[s]"),
        (pd.MultiIndex.from_product([[1, 2], [1, 2]], names=["site", "day"]), None),
    ],
)
def test_one_swap_between_partitions_is_seen_in_labels_of_any_type(labels, other_type):
    y = pd.Series([1.0, 2, 3, 4], labels)
    other = y.set_axis(labels.astype(other_type)) if other_type else y.swaplevel()
    assert lazy.ser(stored(y, 2), other + 1, np.ones(4)).compute(scheduler="synchronous") == 4
    with pytest.raises(ValueError, match="trues and preds have the same labels in different"):
        lazy.ser(stored(y, 2), other.iloc[[0, 2, 1, 3]], np.ones(4)).compute(scheduler="sync")


def test_zeros_of_both_signs_are_one_lazy_group(skewed):
    labels = np.array([-0.0, 0.0, 1, 0.0, -0.0, -0.0])
    for by in (labels, da.from_array(labels, 3), series(labels, 2).astype("double[pyarrow]")):
        job = lazy.evaluate(series(skewed[0][:6], 2), 1, skewed[2], by=by)
        table = job.compute(scheduler="synchronous").to_dict()
        assert (str(table["group"]), table["n"]) == ("[0.0, 1.0]", [5, 1])


def test_eager_scores_refuse_lazy_series_and_frames(shuffled, skewed):
    ph = skewed[2]
    for score in (
        ip.sera,
        ip.ser,
        ip.evaluate,
        lambda y, p, ph: ip.SeraAccumulator(ph).update(y, p),
    ):
        for y, preds in [
            (lazily(shuffled), shuffled),
            (lazily(shuffled), shuffled.to_numpy()),
            (shuffled, {"a": lazily(shuffled)}),
            (shuffled, lazily(shuffled.to_frame("a"))),
        ]:
            with pytest.raises(ValueError, match=r"is a Dask .* iron_py\.dask"):
                score(y, preds, ph=ph)
    y = shuffled.to_numpy()
    assert ip.sera(da.from_array(y, 7), 2 * y, ph=ph) == ip.sera(y, 2 * y, ph=ph)


def test_an_array_beside_a_sorted_series_gets_mends_that_work(shuffled, skewed):
    ph = skewed[2]
    table = pd.DataFrame({"y": shuffled, "p": 2 * shuffled})
    frame = lazily(table)
    with pytest.raises(ValueError, match="preds is a Dask array, which has no index"):
        lazy.sera(frame.y, frame.p.values, ph=ph)
    unsorted = lazily(table, sort=False)
    for pair in [(frame.y, frame.map_partitions(lambda x: x.p)), (unsorted.y, unsorted.p.values)]:
        found = lazy.sera(*pair, ph=ph).compute(scheduler="synchronous")
        assert found == close(ip.sera(table.y, table.p, ph=ph))
