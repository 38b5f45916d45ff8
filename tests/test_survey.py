"""The table of Avelino, Cavalcanti and Cruz (2024), and the tool that compares us with it."""

import pandas as pd
import pytest

from conformance.real_data import survey_results
from tools import pages, survey

#: The survey's sets of under 1,100 rows.
SMALL_SETS = [
    "a1", "a2", "a3", "a7", "analcatdata_apnea3", "boston", "cocomo_numeric", "concreteStrength",
    "forestFires", "kdd_coil_1", "lungcancer_shedden", "meta", "mortgage", "pdgfr", "sensory",
    "treasury", "triazines",
]  # fmt: skip


@pytest.mark.parametrize(
    "name",
    [name if name == "a2" else pytest.param(name, marks=pytest.mark.slow) for name in SMALL_SETS],
)
def test_plain_svr_has_the_published_sera_and_f(real_folder, name):
    X, y = survey.arrays(name)
    ours = survey.mean_scores(y, survey.predictions(survey.svr_models, X, y)).loc["plain"]
    theirs = survey_results()["svr"]
    for metric in ("sera", "f1"):
        assert survey.as_printed(ours[metric], theirs[metric, name, "none"]), (metric, ours[metric])


@pytest.mark.parametrize(
    ("printed", "inside", "outside"),
    [("7.89e+3", 7894.9, 7895.1), ("0.140", 0.1396, 0.1394), ("2.0e-05", 1.96e-5, 1.94e-5)],
)
def test_every_printed_digit_counts(printed, inside, outside):
    assert survey.as_printed(inside, printed)
    assert not survey.as_printed(outside, printed)


@pytest.fixture
def page(tmp_path, monkeypatch):
    """A copy of the page for the tools to write to. Their CSV files go beside it."""
    copy = tmp_path / pages.PAGE.name
    copy.write_bytes(pages.PAGE.read_bytes())
    monkeypatch.setattr(pages, "PAGE", copy)
    monkeypatch.setattr(pages, "TABLES", tmp_path)
    return copy


def test_a_figure_that_differs_is_not_counted_as_reproduced(page):
    theirs = pd.Series({("sera", "set", "none"): "7.89e+3", ("f1", "set", "none"): "0.140"})
    ours = pd.DataFrame({"sera": [7886.883], "f1": [0.1394]}, index=["plain"])
    survey.write_reproduction({"set": ours}, theirs)
    assert "SERA on 1 of the 1 sets, and its F on 0" in page.read_text(encoding="utf-8")
    row = page.with_name("survey-svr.csv").read_text().splitlines()[-1]
    assert row == "set,7.89e+3,7886.883,0.140,0.1394"


def test_a_section_whose_name_stands_twice_is_refused(page):
    text = "<!-- twice -->\nold\n<!-- end -->\n" * 2
    page.write_text(text)
    with pytest.raises(ValueError, match="one section 'twice', but has 2"):
        pages.fill(twice="new")
    assert page.read_text() == text


def test_mse_is_compared_with_the_strategy_whose_sera_is_best(page):
    printed = {"sera": {"none": "20", "over": "9", "under": "10"}}
    printed["rmse"] = {"none": "1", "over": "2", "under": "4"}
    theirs = pd.Series({(m, "set", s): x for m in printed for s, x in printed[m].items()})
    ours = pd.DataFrame(
        {"sera": [22, 18, 4.5], "rmse": [1, 3, 4], "tw_mse": [5, 6, 7]},
        index=["plain", "bounded", "unbounded"],
    )
    survey.write_comparison({"set": ours}, theirs)
    row = page.with_name("survey-xgboost.csv").read_text().splitlines()[-1]
    assert row == "set,over,1.10,2.00,2.25,1.20,0.50,4.00,1.40"


def test_shared_fits_predict_as_xgboost_does(skewed):
    xgboost = pytest.importorskip("xgboost")
    y, noisy, ph = skewed
    X = noisy[:, None]
    models = survey.xgboost_models(ph)
    shared = [model.fit(X, y).predict(X) for model in models.values()]
    # There is one plain fit, and the recipe's five folds and its final fit.
    assert len(models["plain"].fits) == 7
    learner = xgboost.XGBRegressor(n_jobs=1)
    assert (shared[0] == learner.fit(X, y).predict(X)).all()
    alone = models["unbounded"].set_params(estimator__estimator=learner)
    assert (shared[2] == alone.fit(X, y).predict(X)).all()
