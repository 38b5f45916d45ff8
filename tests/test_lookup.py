"""The table gives every case exactly what the definition gives it."""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import iron_py as ip
from iron_py._engine import lookup
from iron_py._relevance.control import curve_of
from iron_py._scores import sera as definition


def controls():
    rng = np.random.default_rng(1)
    y = rng.lognormal(size=999)
    yield "fitted", ip.phi_control(y)
    yield "high", ip.phi_control(y, extr_type="high")
    yield "offset", ip.phi_control(1e7 - y)
    yield "tiny", ip.phi_control(1e-90 * y)
    yield "low point on the median", ip.phi_control(np.maximum(y, 1.1))
    for as_iron in (False, True):
        yield f"high on the median {as_iron}", ip.phi_control(np.minimum(y, 0.9), as_iron=as_iron)
        points = np.c_[rng.uniform(-9, 9, 50), rng.integers(0, 5, 50) / 4]
        yield f"zigzag {as_iron}", ip.phi_range(None, points, as_iron=as_iron)
    yield (
        "spike in a cell",
        ip.phi_range(
            None, [[0, 0, 0], [1, 0, 0], [1 + 1e-9, 1, 0], [1 + 2e-9, 0, 0], [5, 0, 0], [9, 1, 0]]
        ),
    )
    yield (
        "plateau on a cut-off",
        ip.phi_range(None, [[0, 0, 0], [1, 0.5, 0], [2, 0.5, 0], [3, 1, 0]]),
    )


with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
    CONTROLS = dict(controls())


@pytest.mark.parametrize("step", [0.001, 0.3])
@pytest.mark.parametrize("name", CONTROLS)
def test_the_table_is_the_definition(name, step, rng):
    ph = CONTROLS[name]
    x = ph.points[:, 0]
    for staircase in (definition.weight, definition.highest_cutoff):
        table = lookup.Lookup.build(staircase, curve_of(ph), step)
        edges = table.width * (np.arange(table.first, table.last + 2))
        exact = np.r_[x, edges, -1e200, 1e200]
        y = np.r_[exact, np.nextafter(exact, -np.inf), np.nextafter(exact, np.inf)]
        y = np.r_[y, x[0] + np.ptp(x) * rng.uniform(-0.2, 1.2, 300_000)]
        assert np.array_equal(table(y), staircase(ip.phi(y, ph), step))
        assert np.isnan(table.values).sum() < (table.last - table.first) / 2


def test_a_turning_point_inside_a_cell_goes_to_the_definition(monkeypatch):
    monkeypatch.setattr(lookup, "_CELLS", 16)
    y = np.linspace(-1, 12, 100_001)
    ph = ip.phi_range(None, [[0, 1], [10, 0.4], [11, 1]], as_iron=True)
    for step in np.linspace(0.02, 0.5, 300):
        table = lookup.Lookup.build(definition.weight, curve_of(ph), step)
        assert np.array_equal(table(y), definition.weight(ip.phi(y, ph), step))


@pytest.mark.filterwarnings("ignore::iron_py.RelevanceWarning")
@pytest.mark.parametrize(
    "points", [[[0, 0.3]], [[0, 0, 0.1], [2, 1, 0]], [[1e15, 0], [1e15 + 1, 1]]]
)
def test_curves_without_a_table(points):
    ph = ip.phi_range(None, points)
    y = np.tile(points[0][0] + np.array([-9, 0, 0.25, 1, 9]), lookup._ROWS_THAT_PAY // 4)
    assert np.array_equal(ip.sera_weights(y, ph)[:5], ip.sera_weights(y[:5], ph))


def test_a_score_is_the_same_before_and_after_the_table_is_built(rng, monkeypatch):
    y, preds = rng.lognormal(size=(2, 100_000))
    ph, built, build = ip.phi_control(y), [], lookup.Lookup.build
    monkeypatch.setattr(lookup.Lookup, "build", lambda *a: built.append(1) or build(*a))
    first = ip.sera(y, preds, ph=ph)
    assert not built
    assert {ip.sera(y, preds, ph=ph) for _ in range(25)} == {first}
    assert len(built) == 1
    assert ip.sera(y, preds, ph=ph, step=0.25) != first
    for bad, message in ((np.nan, "trues has missing"), (np.inf, "trues has infinite")):
        y[-1] = bad
        for call in (lambda: ip.sera(y, preds, ph=ph), lambda: ip.sera_weights(y, ph)):
            with pytest.raises(ValueError, match=message):
                call()


def test_threads_that_ask_at_once_share_one_table(rng, monkeypatch):
    ph, built, build = ip.phi_control(rng.lognormal(size=321)), [], lookup.Lookup.build

    def build_slowly(*arguments):
        built.append(1)
        time.sleep(0.05)  # The other threads ask in the meantime.
        return build(*arguments)

    def ask(column_length):
        return lookup.table_for(definition.weight, ph, 0.001, lookup._SHORT, column_length)

    monkeypatch.setattr(lookup.Lookup, "build", build_slowly)
    assert ask(lookup._SHORT) is None
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(ask, [lookup._ROWS_THAT_PAY] * 4))
    assert len(built) == 1
    assert tables[0] is not None
    assert all(table is tables[0] for table in tables)
