"""The lazy leaderboard with many groups: its memory, and its limit."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import iron_py as ip
from iron_py import dask as lazy
from iron_py._engine.plan import Plan
from iron_py._reports import leaderboard

PH = ip.phi_range(None, [[0, 0], [5, 1]])


def in_chunks(y, preds, by, chunk, **options):
    job = lazy.evaluate(da.from_array(y, chunk), preds, PH, by=da.from_array(by, chunk), **options)
    return job.compute(scheduler="synchronous")


def test_a_long_table_is_refused_before_its_sums_are_made(monkeypatch, rng):
    monkeypatch.setattr(leaderboard, "MAX_TABLE_ROWS", 600)
    y = rng.lognormal(size=400)
    preds = {"a": y + 1, "b": 2 * y, "c": 1.0}
    # Each chunk has 25 labels in 2 bands. With 3 models, 100 labels are just within the limit.
    assert sum(in_chunks(y, preds, np.arange(400) % 100, 25, bands=[0.5]).columns["n"]) == 1200

    merge = Plan.merge

    def merge_within_the_limit(plan, parts):
        merged = merge(plan, parts)
        assert 3 * len(merged.groups) <= 600
        return merged

    monkeypatch.setattr(Plan, "merge", merge_within_the_limit)
    by = np.arange(400) % 101
    with pytest.raises(ValueError, match=r"by has 202 groups.* 606 rows") as eager:
        ip.evaluate(y, preds, PH, by=by, bands=[0.5])
    for chunk, where in [(25, "In the chunks merged so far"), (200, "In one chunk")]:
        with pytest.raises(ValueError) as refusal:
            in_chunks(y, preds, by, chunk, bands=[0.5])
        assert str(refusal.value).startswith(f"{where}, {eager.value}")


def test_many_groups_take_at_most_twice_the_eager_memory(rng):
    y = rng.lognormal(size=34_000)
    preds = y + rng.normal(size=len(y))
    by = rng.integers(4000, size=len(y))

    def table_and_peak(call):
        call()  # The first call also imports what it needs.
        tracemalloc.start()
        try:
            table = call()
            return table, tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    eager, eager_peak = table_and_peak(lambda: ip.evaluate(y, preds, PH, by=by))
    found, peak = table_and_peak(lambda: in_chunks(y, preds, by, 2000))
    assert peak < 2 * eager_peak
    pd.testing.assert_frame_equal(found.to_pandas(), eager.to_pandas(), rtol=1e-9, atol=0)
