"""Seeded comparisons with slow, literal versions of each definition."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.interpolate import CubicHermiteSpline

import iron_py as ip
from iron_py._base import blocks as _blocks
from iron_py._robust import selection as _selection

DRAWS = {
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "heavy": lambda rng, n: -rng.pareto(0.7, n),
    "counts": lambda rng, n: rng.poisson(3, n).astype(float),
    "decimals": lambda rng, n: rng.normal(size=n).round(1),
    "zeros": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.6),
    "evenly spaced": lambda rng, n: np.arange(float(n)),
    "geometric": lambda rng, n: 1.01 ** np.arange(float(n)),
    "two values": lambda rng, n: np.where(np.arange(n) % 2, 3.0, 0.1),
}


def brute_medcouple(x):
    def one_way(x):
        z = x - np.median(x)
        if len(x) < 3 or z.max() == 0 or z.min() == 0:
            return 0 if len(x) < 3 else -1 if z.max() == 0 else 1
        a, b, k = z[z >= 0][:, None], z[z <= 0], int((z == 0).sum())
        with np.errstate(invalid="ignore"):
            kernel = ((a + b) / (a - b)).ravel()
        ties = [0] * k + [-1, 1] * (k * (k - 1) // 2)
        values = np.sort(np.concatenate([kernel[~np.isnan(kernel)], ties]))
        return values[(len(values) - 1) // 2]

    return (one_way(x) - one_way(-x)) / 2 if len(x) <= 100 else one_way(x)


@pytest.mark.parametrize("kind", DRAWS)
def test_medcouple_is_the_brute_force_one(kind, rng):
    for n in [*range(1, 14), 99, 100, 101, 102, *rng.integers(130, 1500, 12)]:
        x = DRAWS[kind](rng, n)
        assert ip.medcouple(x) == pytest.approx(brute_medcouple(x), rel=0, abs=1e-15)


@pytest.mark.parametrize("kind", DRAWS)
def test_medcouple_needs_few_rounds_and_linear_memory(kind, rng, monkeypatch):
    x, rounds, sample = DRAWS[kind](rng, 60_000), [], _selection._sample
    monkeypatch.setattr(_selection, "_sample", lambda *a, **k: rounds.append(1) or sample(*a, **k))
    assert _peak(lambda: ip.medcouple(x)) < 25 * x.nbytes
    assert len(rounds) <= 6


@pytest.mark.parametrize("kind", DRAWS)
def test_medcouple_is_the_same_from_a_thinned_estimate(kind, rng, monkeypatch):
    x = DRAWS[kind](rng, 20_001)
    plain = ip.medcouple(x)
    monkeypatch.setattr(_selection, "_LONG", 10)
    assert ip.medcouple(x) == plain


def test_medcouple_survives_the_worst_sample(rng, monkeypatch):
    def first_candidate(start, stop, times, size):
        j = np.flatnonzero(stop - start)[:1]
        return start[j], j

    monkeypatch.setattr(_selection, "_sample", first_candidate)
    x = rng.lognormal(size=150)
    assert ip.medcouple(x) == brute_medcouple(x)


def test_global_random_state_is_untouched(rng):
    before = repr(np.random.get_state())  # noqa: NPY002
    ip.phi_control(rng.normal(size=5000))
    assert repr(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize("kind", DRAWS)
def test_partitioned_boxplot_is_the_sorted_one(kind, rng):
    for n in range(10_000, 10_004):
        x = DRAWS[kind](rng, n)
        quick, plain = ip.boxplot_stats(x), ip.boxplot_stats(np.append(x, np.nan))
        assert quick.stats.tolist() == plain.stats.tolist()


@pytest.mark.parametrize("count", [2, 3, 10, 70])
def test_phi_is_scipys_hermite_spline(count, rng):
    x, relevance = np.cumsum(rng.uniform(0.5, 2, count)), np.sort(rng.random(count))
    # Slopes below both secants need no repair.
    secants = np.diff(relevance) / np.diff(x)
    slopes = np.r_[0, np.minimum(secants[1:], secants[:-1]), 0]
    ph = ip.phi_control(method="range", control_pts=np.c_[x, relevance, slopes])
    y = rng.uniform(-3, x[-1] + 3, 2000)
    expected = CubicHermiteSpline(x, relevance, slopes)(y.clip(x[0], x[-1]))
    np.testing.assert_allclose(ip.phi(y, ph), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("step", [0.001, 0.003, 0.01, 1 / 7, 0.1 + 1e-15, 0.3, 0.5])
def test_sera_is_the_literal_trapezoid_sum(step, rng):
    thresholds = np.minimum(np.arange(int(1 / step + 1e-10) + 1) * step, 1)
    edges = [np.nextafter(thresholds, -1), thresholds, np.nextafter(thresholds, 2)]
    relevance = np.concatenate([*edges, rng.uniform(size=300), [-1e-7, 1 + 1e-7]])
    y, preds = rng.normal(size=(2, len(relevance)))
    curve = np.array([np.sum((y - preds)[relevance >= t] ** 2) for t in thresholds])
    result = ip.sera(y, preds, relevance, step=step, return_err=True)
    np.testing.assert_allclose(result.errors, curve, rtol=1e-13)
    assert result.sera == pytest.approx(np.sum(step * (curve[1:] + curve[:-1]) / 2), rel=1e-13)
    assert result.sera == ip.sera(y, preds, relevance, step=step)
    assert ip.ser(y, preds, relevance, t=thresholds[1]) == pytest.approx(curve[1], rel=1e-13)


def test_exact_integral(skewed):
    y, preds, ph = skewed
    exact = ip.sera(y, preds, ph=ph, step=None, return_err=True)
    assert exact.sera == pytest.approx(np.sum(ip.phi(y, ph) * (y - preds) ** 2), rel=1e-13)
    assert exact.sera == pytest.approx(np.diff(exact.thrs) @ exact.errors[1:], rel=1e-13)
    assert ip.sera(y, preds, ph=ph, step=1e-9) == pytest.approx(exact.sera, rel=1e-8)
    assert ip.sera([1, 2], [np.inf, 2], [0, 1], step=None) == np.inf


def test_long_columns_do_not_depend_on_threads(rng, monkeypatch):
    y = rng.lognormal(size=3 * _blocks.STRIPE * _blocks.BLOCK + 12_345)
    preds, results = y + 0.1, []
    for threads in (1, 3):
        monkeypatch.setattr(_blocks, "thread_count", lambda threads=threads: threads)
        ph = ip.phi_control(y)
        found = ip.sera(y, preds, ph=ph, return_err=True)
        results.append((ph, found.sera, found.errors.tolist(), ip.mse(y, preds), ip.corr(y, y**2)))
    assert results[0] == results[1]
    relevance, squares = ip.phi(y, ph), (y - preds) ** 2
    assert np.array_equal(relevance[-100:], ip.phi(y[-100:], ph))
    for k in (0, 1, 500, 1000):
        assert found.errors[k] == pytest.approx(
            squares[relevance >= found.thrs[k]].sum(), rel=1e-12
        )
    assert found.sera == pytest.approx(np.sum(ip.sera_weights(y, ph) * squares), rel=1e-13)
    assert ip.corr(y, y**2) == pytest.approx(np.corrcoef(y, y**2)[0, 1], rel=1e-12)
    preds[-1] = np.nan
    with pytest.raises(ValueError, match=f"position {len(y) - 1}"):
        ip.sera(y, preds, ph=ph)


def test_thread_limit_is_respected(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert _blocks.thread_count() == 1


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int64, np.uint8, bool])
@pytest.mark.parametrize("form", [np.asarray, pd.Series, pl.Series])
def test_sera_memory_does_not_grow_with_rows(skewed, dtype, form):
    y, preds = (form(np.tile(abs(column).astype(dtype), 6000)) for column in skewed[:2])
    assert _peak(lambda: ip.sera(y, preds, ph=skewed[2])) < 16e6


def test_default_relevance_stays_in_range_and_warns_when_it_was_clipped(rng):
    y = np.linspace(-50, 60, 20_001)
    for count, _ in itertools.product((3, 4, 6), range(15)):
        points = np.c_[rng.uniform(0, 10, count), rng.integers(0, 3, count) / 2]
        raw = ip.phi(y, ip.phi_control(method="range", control_pts=points, as_iron=True))
        if raw.min() < -1e-9 or raw.max() > 1 + 1e-9:
            with pytest.warns(ip.RelevanceWarning, match="clipped"):
                ph = ip.phi_control(method="range", control_pts=points)
            assert np.array_equal(ip.phi(y, ph), raw.clip(0, 1))


def _peak(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_medcouple_ties_are_no_wider_than_rounding():
    x = np.array([0.0, 0.3, 1 - 3e-13, 1, 1 + 2e-13, 5, 9])
    assert ip.medcouple(x) == pytest.approx(brute_medcouple(x), abs=1e-15)
    x = np.array([0.0, 1 - 3e-14, 1, 1 + 9e-14, 2])
    assert ip.medcouple(x) == pytest.approx(brute_medcouple(x), abs=1e-15)
    x = np.array([1 - 2e-14, 1 - 2e-14, 1, 2, 3])
    assert ip.medcouple(x) == pytest.approx(brute_medcouple(x), abs=1e-15) != 1


def test_a_long_samples_whiskers_reach_values_on_the_fences(rng):
    # The hinges are 0 and 4, so with coef=2 the fences are -8 and 12.
    parts = [
        rng.uniform(low, high, n) for low, high, n in [(-1, 0, 2498), (0, 4, 4999), (4, 5, 2497)]
    ]
    x = rng.permutation(np.concatenate([*parts, [-9, -8, 0, 4, 12, 13, 14]]))
    box = ip.boxplot_stats(x, coef=2)
    assert box.stats.tolist() == [-8, 0, np.median(x), 4, 12]
    assert sorted(box.out) == [-9, 13, 14]
