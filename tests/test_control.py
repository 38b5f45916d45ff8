import copy
import dataclasses
import json
import pickle
import warnings

import numpy as np
import pytest
import rdata
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import InconsistentVersionWarning

import iron_py as ip

Y = [1, 2, 3, 4, 5, 7, 30]
SETTINGS = [
    {},
    {"extr_type": "high"},
    {"extr_type": "low", "coef": 3},
    {"asym": False},
    {"asym": False, "extr_type": "high", "as_iron": True},
    {"method": "range", "control_pts": [[3, 0], [5, 0.2], [7, 1]]},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_round_trips_keep_points_and_settings(settings):
    ph, other = ip.phi_control(Y, **settings), [-90, 1, 2, 4, 8, 9, 70]
    saved = json.loads(json.dumps(ph.to_dict()))
    assert list(saved)[:3] == ["method", "npts", "control.pts"]
    assert not any(isinstance(value, str) for value in list(saved.values())[1:])
    assert {ph, ip.PhiControl.from_dict(saved), pickle.loads(pickle.dumps(ph))} == {ph}
    assert (
        ip.phi_control(other, ph)
        == ip.phi_control(other, saved)
        == ip.phi_control(other, **settings)
    )


def test_json_as_r_writes_it():
    text = (
        '{"method":["extremes"],"npts":[3],'
        '"control.pts":[-1.0191802416871063,1,0,4,0,0,13.086758739774016,1,0]}'
    )
    assert ip.sera(Y, np.add(Y, 1), ph=json.loads(text)) == pytest.approx(2.387, rel=1e-12)


def test_stored_objects_of_the_first_release_open(root):
    ph, accumulator = pickle.loads((root / "tests/stored/0.1.0.pickle").read_bytes())
    saved = json.loads((root / "tests/stored/0.1.0.json").read_text())
    assert ph == ip.PhiControl.from_dict(saved) == ip.phi_control(Y, asym=False, coef=2)
    result = accumulator.update(Y, {"m": 0}).result()
    whole = ip.sera(Y * 2, {"m": 0}, ph=ph, step=0.25, return_err=True)
    assert result == pytest.approx(whole.sera)
    assert accumulator.result(return_err=True).errors == pytest.approx(whole.errors)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"npts": 4}, "npts is 4"),
        ({"sides": [True, "high"]}, "sides must be"),
        ({"method": "other"}, "method must be"),
        ({"control.pts": [3, 1, 0, 2, 0, 0, 1, 1, 0]}, "sorted"),
        ({"control.pts": [1, 1, 0, 2, 0, 0, 3, 2, 0]}, "relevances from 0 to 1"),
        ({"control.pts": [1, 1, 0, None, 0, 0, 3, 1, 0]}, "finite"),
    ],
)
def test_damaged_controls_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ip.phi(Y, ip.phi_control(Y).to_dict() | change)


def test_control_is_frozen():
    points = np.array([[3.0, 0, 0], [7, 1, 0]])
    ph = ip.phi.control(method="range", control_pts=points)
    points[0, 0] = 5
    assert ph.control_pts[0] == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        ph.method = "extremes"
    with pytest.raises(ValueError, match="read-only"):
        ph.points[0, 0] = 1


def test_warnings_point_at_the_caller():
    with pytest.warns(ip.RelevanceWarning, match="80.0%") as caught:
        assert ip.phi([0] * 8 + [1, 9]).tolist() == [0] * 8 + [1, 1]
    assert caught[0].filename == __file__
    with pytest.warns(ip.RelevanceWarning, match="only scaled SSE"):
        assert not ip.phi(range(1, 10), ip.phi_control(range(1, 10), asym=False)).any()
    with pytest.warns(ip.RelevanceWarning, match="phi_parms replaces"):
        assert ip.phi_control(Y, ip.phi_control(Y), extr_type="high").extr_type == "both"


def test_phi_pickles_by_name():
    assert pickle.loads(pickle.dumps(ip.phi)) is ip.phi


def test_given_settings_win_over_those_of_phi_parms_even_at_their_defaults():
    y = [-90, 1, 2, 3, 4, 5, 7, 12, 30]
    odd = {"coef": 3, "asym": False, "as_iron": True, "extr_type": "high"}
    ph = ip.phi_control(y, **odd)
    for usual in ({"coef": 1.5}, {"asym": True}, {"as_iron": False}):
        assert ip.phi_control(y, ph, **usual) == ip.phi_control(y, **odd | usual) != ph
    assert ip.phi_control(y, ph, "extremes", None, None, True).asym


@pytest.mark.parametrize(
    "setting",
    [{"extr_type": "up"}, {"asym": "no"}, {"coef": -1}, {"coef": 0}, {"coef": "2"}, {"as_iron": 3}],
)
def test_nonsense_settings_are_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ip.PhiControl("extremes", ip.phi_control(Y).control_pts, **setting)


def test_points_in_phi_parms_win_with_a_warning_even_if_there_is_one():
    parms = {"method": "range", "control.pts": [[3, 0.25]]}
    with pytest.warns(ip.RelevanceWarning, match="phi_parms replaces"):
        ph = ip.phi_control(Y, parms, control_pts=[[0, 0], [9, 1]])
    assert ph.points.tolist() == [[3, 0.25, 0]]


def test_pickles_name_only_public_paths():
    ph = ip.phi_control(Y)
    total = ip.SeraAccumulator(ph, step=0.25).update(Y, 1)
    assert b"iron_py._" not in pickle.dumps(total)
    for twin in (pickle.loads(pickle.dumps(total)), copy.deepcopy(total)):
        assert np.array_equal(
            twin.result(return_err=True).errors, total.result(return_err=True).errors
        )


@pytest.mark.parametrize("asym", [True, False])
@pytest.mark.parametrize(
    ("y", "side"), [(Y, "high"), (np.negative(Y), "low"), ([-90, *Y, 99], "both")]
)
def test_auto_takes_the_sides_with_cases_past_the_fences(y, side, asym):
    assert ip.phi_control(y, extr_type="auto", asym=asym) == ip.phi_control(
        y, extr_type=side, asym=asym
    )
    assert ip.phi_control(y, extr_type="auto", coef=500).extr_type == "both"


def test_a_control_as_rdata_reads_it(root):
    saved = rdata.read_rds(root / "tests/stored/iron-control.rds")
    assert ip.PhiControl.from_dict(saved) == ip.phi_control(Y, extr_type="high")
    assert ip.phi_control([1, 2, 9], saved).extr_type == "high"


def test_stored_objects_of_the_second_release_open(root):
    stored = (root / "tests/stored/0.2.0.pickle").read_bytes()
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        total, model, scorer, sampler = pickle.loads(stored)
    X, ph = np.c_[Y], ip.phi_control(Y, coef=2)
    whole = ip.sera(Y * 2, {"m": 0}, ph=ph, step=0.25, return_err=True)
    assert total.update(Y, {"m": 0}).result(return_err=True).errors == pytest.approx(whole.errors)
    assert total.result() == pytest.approx(whole.sera)
    assert model.predict(X) == pytest.approx(clone(model).fit(X, Y).predict(X))
    assert scorer(model, X, Y) == ip.utility_scores(Y, model.predict(X), ph, beta=2).f
    assert sampler.fit_resample(X, Y)[1].tolist() == [*Y, 30, 30]


def test_a_rescaled_control_gives_the_same_relevance(rng):
    y = 40 + 9 * rng.lognormal(size=300)
    sloped = ip.phi_range(None, [[41, 0, 0], [50, 0.3, 0.02], [90, 1, 0]])
    for ph in (ip.phi_control(y, extr_type="high", coef=2), sloped):
        scaled = ph.rescale(np.float32(47), 12.5)
        assert scaled((y - 47) / 12.5) == pytest.approx(ph(y), abs=1e-14)
        assert (scaled.extr_type, scaled.coef, scaled.rounding) == (ph.extr_type, ph.coef, 0)
    for centre, spread in ((0, 0), (0, -1), (np.nan, 1), ([1, 2], 1)):
        with pytest.raises(ValueError, match=r"(centre|spread) must be"):
            ph.rescale(centre, spread)


@pytest.mark.filterwarnings("ignore:The high control point")
@pytest.mark.parametrize("floor", [0, 0.1, 21.3, 5000.1])
def test_a_target_standardised_in_float32_stays_on_the_rescaled_jump(floor, rng):
    for _ in range(20):
        y = floor + np.r_[np.zeros(85), 1 + rng.lognormal(size=15)]
        centre, spread = float(y.mean()), float(y.std())
        ph = ip.phi_control(y).rescale(centre, spread)
        assert ph((y - centre) / spread).sum() == ph((y.astype("f4") - centre) / spread).sum() == 15


@pytest.mark.filterwarnings("ignore:The high control point")
def test_a_jump_too_far_out_for_float32_stays_sharp():
    y = 1e9 + np.r_[np.zeros(90), 1e-3, np.arange(1, 10)]
    assert ip.phi_control(y).rescale(y.mean(), y.std())((y - y.mean()) / y.std()).sum() == 10


UPPER = {"method": "quantiles", "control_pts": [[0.95, 1], [0.5, 0]]}


def test_quantiles_give_the_range_control_through_r_s_quantiles():
    ph = ip.phi_control([np.nan, *Y[::-1]], **UPPER)
    # R gives 4 and 23.1 for quantile(c(1, 2, 3, 4, 5, 7, 30), c(0.5, 0.95)).
    np.testing.assert_allclose(ph.points, [[4, 0, 0], [23.1, 1, 0]], rtol=1e-15)
    assert ph == ip.phi_control(method="range", control_pts=ph.points)
    assert ph == ip.phi_control(Y, UPPER) == ip.phi_control([0, 1], ph)
    model = ip.learn.RelevanceWeightedRegressor(DummyRegressor(), fit_options=UPPER)
    assert model.fit(np.c_[Y], Y).ph_ == ph


@pytest.mark.parametrize("seed", range(20))
def test_a_curve_through_quantiles_stays_between_neighbouring_relevances(seed):
    rng = np.random.default_rng(seed)
    rows = np.c_[np.sort(rng.random(7)), rng.choice([0, 0.02, 0.9, 1], 7)]
    y = rng.lognormal(0, 2, 300)
    unclipped = ip.phi_control(y, method="quantiles", control_pts=rows, as_iron=True)
    ends = np.r_[-1e6, np.quantile(y, rows[:, 0]), 1e6]
    levels = np.pad(rows[:, 1], 1, mode="edge")
    curve = unclipped(np.linspace(ends[:-1], ends[1:], 200))
    np.testing.assert_allclose(curve[0], levels[:-1], atol=1e-12)
    assert (np.diff(curve, axis=0) * np.sign(np.diff(levels)) > -1e-12).all()
    assert (np.ptp(curve, axis=0)[np.diff(levels) == 0] < 1e-12).all()


def test_a_curve_does_not_pause_at_a_quantile_on_its_way_up():
    rows = [[0.5, 0], [0.6, 0.5], [0.9, 1]]
    ph = ip.phi_control(range(101), method="quantiles", control_pts=rows)
    np.testing.assert_allclose(ph.points[:, 2], [0, 0.025, 0])


@pytest.mark.parametrize(("floor", "dtype"), [(0, float), (0.1, np.float32)])
def test_tied_quantiles_merge_or_are_refused(floor, dtype):
    y = np.r_[[floor] * 80, 1:22].astype(dtype)
    ph = ip.phi_control(y, method="quantiles", control_pts=[[0.1, 0], [0.5, 0], [0.95, 1]])
    assert ph.points[:, :2].tolist() == [[y[0], 0], [16, 1]]
    assert ph([floor, 16]).tolist() == ph(y[[0, -1]]).tolist() == [0, 1]
    with pytest.raises(ValueError, match=rf"same value, {floor}, .* from quantile 0 to 0.7921\."):
        ip.phi_control(y, method="quantiles", control_pts=[[0.5, 0], [0.75, 1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"control_pts": None}, "two or more"),
        ({"control_pts": [[0.9, 1]]}, "two or more"),
        ({"control_pts": [[50, 0], [95, 1]]}, "from 0 to 1"),
        ({"control_pts": [[0.5, 0], [np.nan, 1]]}, "from 0 to 1"),
        ({"control_pts": [[0.5, 0, 0], [0.9, 1, 0]]}, r"\(quantile, relevance\)"),
        ({"extr_type": "low"}, "no effect"),
        ({"coef": 3}, "no effect"),
        ({"y": None}, "y is missing"),
    ],
)
def test_bad_quantiles_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ip.phi_control(**{"y": Y} | UPPER | change)


def test_a_users_function_may_have_a_control_attribute():
    def halved(y):
        return halved.control(y) / 2

    halved.control = ip.phi_control(Y)
    assert ip.phi(Y, halved).tolist() == (halved.control(Y) / 2).tolist()
