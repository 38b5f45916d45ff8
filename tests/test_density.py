"""`phi_control(method="density")`, against its plain definition and the denseweight package."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit

import iron_py as ip
from iron_py.cli import main
from iron_py.learn import RelevanceWeightedRegressor, SeraCalibratedRegressor
from iron_py.study import run_study
from iron_py.verify import verify
from iron_py.verify.r import r

#: The control's own tolerance of 0.001, and as much again for its grid.
WITHIN = 0.002
TARGETS = {
    "60 rows": lambda rng: rng.gamma(2, size=60),
    "two peaks": lambda rng: np.r_[rng.normal(size=700), rng.normal(9, 1, size=300)],
    "flat": lambda rng: rng.uniform(size=500),
    "heavy tails": lambda rng: rng.standard_cauchy(2000),
    "mostly zero": lambda rng: rng.lognormal(size=1000) * (rng.random(1000) < 0.1),
    "counts": lambda rng: rng.poisson(6, size=300),
    "prices": lambda rng: rng.lognormal(12, 0.6, size=1000),
    "float32": lambda rng: rng.lognormal(size=500).astype(np.float32),
}


def by_density(y, **options):
    return ip.phi_control(y, method="density", **options)


def defined(y, at):
    """The relevance at the given values, by a plain sum of kernels, and the density's peak."""
    y = np.asarray(y, dtype=float)
    bandwidth = 1.06 * y.std() * len(y) ** -0.2
    distinct, counts = np.unique(y, return_counts=True)

    def density(values):
        return np.exp(-(((values[:, None] - distinct) / bandwidth) ** 2) / 2) @ counts

    near_peak = distinct[density(distinct).argmax()] + bandwidth * np.linspace(-2, 2, 401)
    heights = density(near_peak)
    return 1 - density(at) / heights.max(), near_peak[heights.argmax()]


@pytest.mark.parametrize("extr_type", ["both", "high", "low"])
@pytest.mark.parametrize("name", TARGETS)
def test_it_follows_the_definition_at_and_between_the_cases(name, extr_type, rng):
    y = TARGETS[name](rng)
    at = np.r_[y, np.linspace(y.min() - np.ptp(y), y.max() + np.ptp(y), 500)]
    expected, peak = defined(y, at)
    if extr_type == "high":
        expected[at < peak] = 0
    if extr_type == "low":
        expected[at > peak] = 0
    # With as_iron nothing is clipped, so an overshoot would show.
    found = by_density(y, extr_type=extr_type, as_iron=True)(at)
    assert found == pytest.approx(expected, abs=WITHIN)
    assert found.min() > -1e-12 and found.max() < 1 + 1e-12


@pytest.mark.parametrize(
    ("y", "theirs"),
    [
        (
            np.exp(2 * np.sin(np.arange(60) ** 2)),
            {42: 0.0582, 29: 0.0437, 31: 0.0009, 25: 0.1685, 49: 0.7718, 11: 0.7666},
        ),
        (
            np.maximum(0, 40 * np.sin(np.arange(500) ** 2) - 30),
            {0: 0.0002, 82: 0.9588, 137: 0.9399, 78: 0.9082, 451: 0.8874, 113: 0.9029},
        ),
        (
            np.round(6 + 2 * np.sin(np.arange(3000) ** 2) ** 3 + np.cos(np.arange(3000))),
            {16: 0.8409, 15: 0.5349, 2: 0.0001, 5: 0.0836, 0: 0.0055, 75: 0.834},
        ),
    ],
)
def test_it_agrees_with_denseweight(y, theirs):
    """The values, by row, are `DenseWeight().fit(y)` times `mean_w_star`, in denseweight 0.1.2."""
    assert by_density(y)(y[list(theirs)]) == pytest.approx(list(theirs.values()), abs=WITHIN)


@pytest.mark.parametrize("unit", [1, 0.1])
def test_a_prediction_between_two_common_grades_is_not_extreme(unit):
    grades = np.array([4, 5, 6, 7, 10]) * unit
    y = grades.repeat([500, 7000, 9000, 1000, 300])
    ph = by_density(y)
    assert ph(grades) == pytest.approx(defined(y, grades)[0], abs=WITHIN)
    assert ph(6 * unit) < ph(5.5 * unit) < ph(5 * unit) < ph(4.5 * unit) < ph(4 * unit)
    assert ph(8.5 * unit) == pytest.approx(1, abs=WITHIN)


def test_one_far_value_among_a_million_does_not_blur_the_rest(rng):
    y = np.r_[rng.poisson(100, size=1_000_000), 1e6]
    at = np.r_[np.arange(-200.0, 400), 5e5, 1e6]
    ph = by_density(y)
    assert ph(at) == pytest.approx(defined(y, at)[0], abs=WITHIN)
    assert ph.npts < 100


@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-60), (0, 1e60), (1e9, 1), (3, -2)])
def test_units_and_missing_values_do_not_matter(offset, unit, skewed):
    y = skewed[0]
    moved = offset + unit * y
    assert by_density(np.r_[np.nan, moved])(moved) == pytest.approx(by_density(y)(y), abs=WITHIN)


@pytest.mark.parametrize("name", TARGETS)
def test_it_is_an_ordinary_control_that_is_read_without_a_warning(name, rng):
    ph = by_density(TARGETS[name](rng))
    assert ph.method == "range"
    assert ip.PhiControl.from_dict(json.loads(json.dumps(ph.to_dict()))) == ph
    assert ip.phi_control(phi_parms=ph) == ph


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "y is missing"),
        ([4, 4, 4], {}, "y is constant at 4"),
        ([0], {}, "y is constant at 0"),
        ([0.3, 0.1 + 0.2], {}, "last digits"),
        ([1, np.inf], {}, "infinite"),
        ([1, 2], {"extr_type": "auto"}, "With method='density', extr_type must be"),
        ([1, 2], {"coef": 3}, "no effect"),
        ([1, 2], {"asym": False}, "no effect"),
        ([1, 2], {"control_pts": [[0, 0], [1, 1]]}, "control_pts is only used"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(ValueError, match=message):
        by_density(y, **options)


@pytest.mark.parametrize("wrapper", [RelevanceWeightedRegressor, SeraCalibratedRegressor])
def test_the_wrappers_fit_it(wrapper, skewed):
    y, feature, _ = skewed
    options = {"method": "density", "extr_type": "high"}
    model = wrapper(Ridge(), fit_options=options).fit(feature[:, None], y)
    assert model.ph_ == by_density(y, extr_type="high")


def test_the_study_fits_it_on_each_training_fold(skewed):
    y, feature, _ = skewed
    folds = PredefinedSplit(np.repeat([-1, 0], [300, 200]))

    def scores(**relevance):
        data = {"toy": (feature[:, None], y)}
        learners = {"ridge": (Ridge(), {"alpha": [1, 1000]})}
        study = run_study(
            data, learners, cv=folds, optimise=False, n_jobs=1, progress=False, **relevance
        )
        return study.scores["sera"].tolist()

    assert scores(fit_options={"method": "density"}) == scores(ph=by_density(y[:300]))


@pytest.mark.parametrize("name", ["two peaks", "mostly zero"])
def test_iron_reads_it_and_agrees(name, rng):
    if not (shutil.which("Rscript") and r.version("IRon")):
        pytest.skip("R with IRon is absent")
    y = TARGETS[name](rng)
    assert verify(y, y + rng.normal(size=len(y)), fit_options={"method": "density"}).ok


@pytest.fixture
def run(skewed, tmp_path, capsys):
    """Run a command with --density on the skewed target, and return its status and its output."""
    path = tmp_path / "t.csv"
    pd.DataFrame({"y": skewed[0], "model": skewed[1]}).to_csv(path, index=False)

    def run(command, options=""):
        status = main([command, str(path), "--target", "y", "--density", *options.split()])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("command", ["relevance", "score"])
def test_the_commands_fit_it_and_say_why_no_case_is_rare(command, run, skewed):
    found = json.loads(run(command, "--extr-type high --json")[1])["relevance"]
    assert found["control"] == by_density(skewed[0], extr_type="high").to_dict()
    assert found["source"].startswith("the density of the target in")
    assert "lower --threshold" in run(command)[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--quantiles 0:0,1:1", "--density replaces"),
        ("--coef 0", "--density replaces"),
        ("--standard-boxplot", "--density replaces"),
        ("--extr-type auto", "say high, low or both"),
        ("--points 1:0,2:1", "no effect"),
    ],
)
def test_options_that_clash_with_it_are_refused(run, options, message):
    status, printed = run("relevance", options)
    assert status == 2 and message in printed


def test_a_lower_threshold_counts_rare_cases_on_the_command_line(skewed, tmp_path, capsys):
    y, preds, _ = skewed
    ph = by_density(y)
    rare = ph(y) >= 0.9
    gapped = np.where(np.arange(len(y)) == y.argmax(), np.nan, preds)
    path = tmp_path / "a.csv"
    np.savetxt(path, np.c_[y, gapped], delimiter=",", header="y,p", comments="")
    line = [str(path), "--target", "y", "--density", "--threshold", "0.9", "--json"]
    main(["relevance", *line])
    assert json.loads(capsys.readouterr().out)["summary"]["rare"] == rare.sum() > 10
    main(["score", *line, "--train", str(path), "--omit-missing"])
    found = json.loads(capsys.readouterr().out)
    assert found["models"]["p"]["rare"] == found["summary"]["rare"] == rare.sum() - 1
    assert found["omitted_rare_rows"] == 1
