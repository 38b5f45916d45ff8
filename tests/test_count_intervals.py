"""The intervals of counts are finite, possible and honest, however few cases differ."""

import numpy as np
import pytest

import iron_py as ip
from iron_py._engine.cases import read_cases
from iron_py._reports.gap import gap_in
from iron_py._reports.interval import Resampling
from iron_py._scores import hits

PH = ip.phi_range(None, [[0, 0], [10, 1]])
COUNTS = ["hits", "misses", "false_alarms"]


def table_of(*arguments, **options):
    return ip.compare(*arguments, PH, n_resamples=999, **options).to_pandas().set_index("score")


@pytest.mark.parametrize("differing", [0, 1, 2, 3])
def test_few_differences_give_a_finite_and_possible_interval(differing, rng):
    y = np.r_[np.full(100, 12.0), rng.uniform(0, 5, 900)]
    second = rng.uniform(0, 9, 1000)
    first = second + 0.1
    first[:differing] = first[500 : 500 + differing] = 11
    table = table_of(y, first, second)
    margin = 1.96 * np.sqrt(differing + 1.96**2)
    for count, sign in zip(COUNTS, (1, -1, 1), strict=True):
        expected = sign * differing + np.array([0, -margin, margin])
        assert table.loc[count, "difference":].tolist() == pytest.approx(expected, abs=0.1 * margin)


@pytest.mark.parametrize("rows", [300, 140_000])
def test_an_own_score_of_booleans_is_a_count(rows, rng):
    y, second = rng.uniform(0, 11, (2, rows))
    first = second + 0.1
    first[-2:] = 20
    own = {"huge": lambda y, p: p > 15}
    row = table_of(y, first, second, scores=own, confidence_level=0.8).loc["huge"]
    assert row["difference"] == pytest.approx(2 / rows)
    assert row["high"] * rows == pytest.approx(2 + 1.28 * np.sqrt(2 + 1.28**2), rel=0.05)


def test_a_count_stays_within_the_weight_of_the_rare_cases(rng):
    y = np.r_[np.full(30, 12.0), rng.uniform(0, 5, 70)]
    table = table_of(y, y, y / 2, sample_weight=np.where(y > 10, 2, 9))
    assert table.loc["hits", "high"] == -table.loc["misses", "low"] == 60
    assert 30 < table.loc["hits", "low"] < 50


def test_what_the_cases_cannot_show_is_nan_with_the_reason(rng):
    y = np.r_[12.0, rng.uniform(0, 5, 99)]
    found = ip.compare(y, y, y / 2, PH)
    assert np.isnan(found.to_pandas().set_index("score").loc["hits", "low":]).all()
    assert "No interval for hits, misses, as too few cases can count" in repr(found)

    y[:20] = 12
    found = ip.compare(y, y, y / 2, PH, block=10)
    assert "hits, misses, false_alarms, as the counts differ in fewer than 3" in repr(found)

    step = ip.phi_range(None, [[6, 0, 0], [7, 1, 0]])
    found = ip.compare(y, y / 3, y / 4, step)
    assert "No interval for tw_mse, as the models differ only on cases that" in repr(found)
    assert not any("tw_mse" in note for note in ip.compare(y, y / 3, y / 3, step).notes)


@pytest.mark.slow
@pytest.mark.parametrize("expected", [0.5, 1.5, 3, 4.5, 12])
@pytest.mark.parametrize("kind", ["cases", "weights", "clumps"])
def test_counts_hold_the_truth_however_sparse(expected, kind, rng):
    """The first model alone hits some rare cases, `expected` in a sample, singly or in clumps."""
    units, size = (40, 6) if kind == "clumps" else (100, 1)
    codes = np.arange(units).repeat(size) if kind == "clumps" else None
    score, held = hits.columns(PH, 1)["hits"], []
    for seed in range(200):
        draw = rng.uniform(size=units).repeat(size)
        own = rng.exponential(size=units) if kind == "weights" else None
        models = {"first": np.where(draw < expected / units, 11, 0), "second": 0}
        cases = read_cases(np.where(draw < 0.4, 12, 1), models, PH, "raise", own, codes)
        gap = gap_in(score, cases, Resampling(0.95, 299, seed))
        if not gap.why_unknown:
            held.append(gap.low <= expected * size <= gap.high)
    assert len(held) >= 190 or kind == "clumps"
    assert held.count(False) <= 0.1 * 200


def test_a_score_that_two_cases_carry_has_no_interval(rng):
    y, first = rng.uniform(0, 20, (2, 60))
    second = first.copy()
    second[:2] -= 4
    found = ip.compare(y, first, second, PH)
    assert not np.isinf(found.to_dict()["high"]).any()
    assert any(" mse, " in note and "too few cases or groups carry" in note for note in found.notes)
