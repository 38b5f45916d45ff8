"""The verdict on SERA's winner, on planted models whose true order is known."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

import iron_py as ip
from iron_py.cli import main
from tools import verdicts
from tools.verdicts import PH


@pytest.fixture
def world(rng):
    return verdicts.world(rng, 2000)


def test_a_rescaled_copy_is_exposed_and_the_honest_model_chosen(world):
    y, model = world
    models = verdicts.rescaled_copy(model)
    table = ip.evaluate(y, {"louder": 3 * models["honest"], "poor": model(2)} | models, PH)
    (sentence,) = table.cautions
    assert sentence.startswith("'loud' has the lowest SERA, but cannot be told apart from 'honest'")
    assert "let MSE choose 'honest'" in sentence


def test_a_timid_model_that_knows_more_is_named(world):
    y, model = world
    models = verdicts.better_but_timid(model)
    timid, loud = ip.skill(y, models, PH).values()
    sentence = ip.evaluate(y, models, PH).cautions[0]
    assert sentence.startswith("'loud' has the lowest SERA, but 'timid' knows more about the")
    assert f"(skill {timid:.3f} against {loud:.3f}), so choose 'timid'" in sentence


@pytest.mark.parametrize("order", ["as drawn", "by target", "by prediction"])
def test_a_true_winner_gets_no_caution(order, world):
    y, model = world
    frame = pd.DataFrame({"y": y} | verdicts.true_winner(model))
    if order != "as drawn":
        frame = frame.sort_values("y" if order == "by target" else "blurred", ascending=False)
    table = ip.evaluate(frame.pop("y"), frame, PH)
    assert table.cautions == ()
    assert "'informed' has the lowest SERA and knows more" in repr(table)


def test_of_several_near_copies_the_least_distorted_is_chosen(world, rng):
    y, model = world
    honest = model(0)
    plain = honest + 0.02 * rng.normal(size=2000)
    copies = {"loud": 1.1 * honest, "shifted": honest - 0.5, "plain": plain}
    assert "let MSE choose 'plain'" in ip.evaluate(y, copies, PH).verdict
    models = {"loud": 1.4 * model(verdicts.BLUR), "shifted": honest - 0.9, "plain": 0.7 * plain}
    assert "but 'plain' knows more" in ip.evaluate(y, models, PH).verdict


def test_a_chosen_model_that_loses_to_the_mean_must_be_rescaled(world):
    y, model = world
    verdict, scale = ip.evaluate(y, {"wild": 8 * model(0), "poor": model(1)}, PH).cautions
    assert "so choose 'wild'" in verdict
    assert scale.startswith("'wild' has a higher MSE than always predicting the mean")


def test_noise_is_seldom_chosen_for_its_optimism(rng):
    chosen = 0
    for _ in range(40):
        y, _ = verdicts.world(rng, 60)
        models = {"constant": y.mean(), "noise": y.mean() + rng.normal(size=60)}
        chosen += "choose 'noise'" in ip.evaluate(y, models, PH).verdict
    assert chosen <= 8


def test_an_unproved_lead_is_called_so():
    y, model = verdicts.world(np.random.default_rng(3), 60)
    models = {"informed": model(0), "loud": 1.4 * model(0.5)}
    skills = ip.skill(y, models, PH)
    verdict = ip.evaluate(y, models, PH).verdict
    assert "cannot be told apart" in verdict
    assert f"until then choose {max(skills, key=skills.get)!r}" in verdict


def test_a_shift_that_wins_both_squared_errors_is_still_only_scale():
    X, y = load_diabetes(return_X_y=True)
    timid = cross_val_predict(Ridge(), X, y)
    ph = ip.phi_control(y, method="quantiles", control_pts=[[0.75, 0], [0.95, 1]])
    table = ip.evaluate(y, {"ridge": timid, "plus 40": timid + 40}, ph)
    columns = table.to_dict()
    assert columns["model"][0] == "plus 40" and columns["tw_mse"][0] < columns["tw_mse"][1]
    assert "let MSE choose 'ridge'" in table.cautions[0]


def test_losing_to_the_mean_is_named_and_a_lone_model_has_no_verdict(world):
    y, model = world
    assert ip.evaluate(y, y.mean(), PH).cautions == ()
    table = ip.evaluate(y, {"loud": model(0) + 1}, PH)
    assert table.verdict is None
    (sentence,) = table.cautions
    assert sentence == "'loud' loses to a constant: always predicting the mean has a lower MSE."
    by = np.where(np.arange(2000) < 900, "a", "b")
    grouped = ip.evaluate(y, {"loud": np.where(by == "a", y, y + 3)}, PH, by=by)
    assert grouped.cautions[1] == f"In 1 of 2 groups, such as 'b': {sentence}"


def test_grouped_and_lazy_tables_say_that_they_have_no_verdict(world):
    y, model = world
    models = verdicts.true_winner(model)
    for table in (
        ip.evaluate(y, models, PH, by=y > 1),
        ip.evaluate(y, models, PH, bands=[0.5]),
        ip.dask.evaluate(y, models, PH).compute(),
    ):
        assert "skill" not in table.to_dict()
        assert "no verdict" in table.cautions[0]
        assert "no verdict" in table._repr_html_()


def test_the_default_printout_is_one_table_and_the_verdict(world, tmp_path, capsys):
    y, model = world
    models = verdicts.better_but_timid(model)
    table = ip.evaluate(y, models, PH)
    assert "sera_r2" not in repr(table) + table._repr_html_()
    assert "sera_r2" in table.to_text()

    pd.DataFrame({"y": y, **models}).to_csv(path := tmp_path / "a.csv", index=False)
    line = ["score", str(path), "--target", "y", "--points", "1:0,3.2:1"]
    main(line)
    _, *shown, dominance = capsys.readouterr().out.split("\n\n")
    assert "\n\n".join(shown) == repr(table)
    assert "no model dominates: the curves of 'loud', 'timid' cross" in dominance
    main([*line, "--all"])
    assert f"{table.to_text()}\n\n{ip.dominance(y, models, PH)}" in capsys.readouterr().out
    main([*line, "--json"])
    document = json.loads(capsys.readouterr().out)
    assert document["cautions"] == list(table.cautions)
    assert document["verdict"] == table.verdict
    assert document["models"]["timid"]["skill"] == ip.skill(y, models["timid"], PH)

    pd.DataFrame({"y": y, "far": y + 2, "near": y + 1}).to_csv(path, index=False)
    main(line)
    assert "By SER, 'near' dominates" in capsys.readouterr().out


def test_the_example_has_a_real_win_that_mse_misses():
    models = ip.datasets.make_example()
    y = models.pop("y")
    table = ip.evaluate(
        y, models, ip.phi_control(y, method="quantiles", control_pts=[[0.5, 0], [0.95, 1]])
    )
    columns = table.to_dict()
    assert table.cautions == ()
    assert columns["mse"][0] > min(columns["mse"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planted", "kind", "least"),
    [
        (verdicts.rescaled_copy, "cannot be told apart", 1),
        (verdicts.better_but_timid, "rival knows more", 0.95),
        (verdicts.true_winner, "winner knows more", 0.95),
    ],
)
def test_the_verdict_is_right_in_simulation(planted, kind, least):
    assert verdicts.verdicts(planted, rows=2000, draws=40)[kind] >= least


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (20, {}),
        (60, {"scale": 1.5}),
        (300, {}),
        (2000, {}),
        (2000, {"normals": verdicts.in_time_order}),
    ],
)
def test_equal_models_are_seldom_told_apart_in_simulation(rows, options):
    found = verdicts.verdicts(verdicts.five_equals, rows, draws=60, **options)
    assert found["winner knows more"] + found["rival knows more"] <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "normals", "units"),
    [
        (60, verdicts.independent, {}),
        (400, verdicts.independent, {}),
        (2000, verdicts.by_station, {"groups": verdicts.station_of(2000)}),
        (2000, verdicts.in_time_order, {"block": verdicts.BLOCK}),
    ],
)
def test_the_interval_of_skill_holds_the_truth_in_simulation(rows, normals, units):
    assert verdicts.coverage(rows, 60, normals, **units) >= 0.9
