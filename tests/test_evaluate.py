"""The leaderboard, case weights, and functions as relevance."""

import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest

import iron_py as ip
from iron_py._engine import values
from iron_py._engine.cases import read_cases
from iron_py._engine.plan import Plan
from iron_py._scores import score as words
from iron_py.cli import main
from tools import coverage

OPTIONS = {"threshold": 0.6, "beta": 2, "p": 0.8}


def literal_row(y, preds, ph, step):
    w, errors, relevance = ip.sera_weights(y, ph, step=step), preds - y, ip.phi(y, ph)
    utility, sera = ip.utility_scores(y, preds, ph, **OPTIONS), ip.sera(y, preds, ph=ph, step=step)
    return {
        "n": len(y),
        "rare": (relevance >= 0.6).sum(),
        "sera": sera,
        "sera_r2": ip.sera_r2(y, preds, ph=ph, step=step),
        "weighted_rmse": np.average(errors**2, weights=w) ** 0.5,
        "weighted_mae": np.average(abs(errors), weights=w),
        **{name: getattr(utility, name) for name in ("precision", "recall", "f")},
        **{f.__name__: f(y, preds) for f in (ip.mae, ip.mse, ip.rmse, ip.corr, ip.bias)},
        "variance": np.var(preds),
        "zero_share": (w * errors**2)[relevance < step].sum() / sera,
        "exact_sera": (relevance * errors**2).sum(),
    }


@pytest.mark.parametrize("rows", [500, 150_000])
@pytest.mark.parametrize("grouped", [False, True])
def test_each_row_is_the_scores_of_its_cases(rows, grouped, rng):
    y, station = rng.lognormal(size=rows), rng.choice(["z", "a", "m"], rows, p=[0.6, 0.3, 0.1])
    models = {"rough": 1.1 * y + rng.normal(size=rows), "fine": y - 0.3 * rng.random(rows)}
    ph, by = ip.phi_control(y), station if grouped else None
    table = ip.evaluate(y, models, ph, by=by, step=0.1, **OPTIONS).to_pandas()
    groups = list(dict.fromkeys(station)) if grouped else [None]
    assert list(zip(table["group"], table["model"], strict=True)) == [
        (group, model) for group in groups for model in ("fine", "rough")
    ]
    for row in table.to_dict("records"):
        own = station == row["group"] if grouped else slice(None)
        expected = literal_row(y[own], models[row["model"]][own], ph, step=0.1)
        assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-10)


def test_bands_split_each_group(skewed):
    y, preds, ph = skewed
    by, relevance = np.arange(500) % 2, ip.phi(y, ph)
    table = ip.evaluate(y, preds, ph, by=by, bands=[1, 0.25]).to_dict()
    assert table["band"] == ["[0, 0.25)", "[0.25, 1)", "[1, 1]"] * 2
    middle = (by == 1) & (relevance >= 0.25) & (relevance < 1)
    assert (table["n"][4], table["mae"][4]) == (
        middle.sum(),
        pytest.approx(ip.mae(y[middle], preds[middle])),
    )
    assert sum(table["sera"]) == pytest.approx(ip.sera(y, preds, ph=ph))


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, pd.Categorical, pl.Series, lambda v: pl.Series(v, dtype=pl.Categorical)],
)
def test_labels_in_any_form_and_gaps(form):
    ph, by = ip.phi_range(None, [[0, 0], [1, 1]]), form(["b", None, "a", "b", "gone"])
    table = ip.evaluate([1, 2, 3, 4, 5], [2, 4, 6, 9, None], ph, by=by, nan_policy="omit").to_dict()
    assert (table["group"], table["sera"]) == (["b", None, "a"], [26, 4, 9])
    assert np.isnan([table["corr"][1], table["sera_r2"][1]]).all()


def test_several_label_columns_and_more_groups_than_a_block(rng):
    y, ph = rng.lognormal(size=70_000), ip.phi_range(None, [[0, 0], [3, 1]])
    by = pd.DataFrame({"a": np.arange(70_000) // 7, "b": list("uvwxyzt") * 10_000})
    table = ip.evaluate(y, y + 2, ph, by=by).to_dict()
    assert table["group"][8] == (1, "v")
    assert table["sera"] == pytest.approx(4 * ip.sera_weights(y, ph))
    for bad, message in (
        ("a", "not a name"),
        ([1, 2], "by has 2 rows"),
        ([1, "a"] * 35_000, "one type"),
    ):
        with pytest.raises(ValueError, match=message):
            ip.evaluate(y, y, ph, by=bad)


def test_printouts(skewed):
    y, preds, ph = skewed
    table = ip.evaluate(y, {"<b>\x1b": preds, "far": y + 90 * (ph(y) < 0.001)}, ph)
    text, page = table.to_text(), table._repr_html_()
    assert max(map(len, text.splitlines())) <= 110
    assert "zero_share" in text and "zero_share" not in ip.evaluate(y, preds, ph).to_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "\x1b" not in text
    assert table.to_polars()["sera"].to_list() == table.to_dict()["sera"]
    many = ip.evaluate(y, preds, ph, by=np.arange(500) // 5)
    assert "60 of 100 rows" in repr(many) and "\n   99  Model" in many.to_text()


def test_dominance_among_many_leads_with_the_undominated():
    models = {f"m{k}": [1 + k, 2, 9 + k] for k in range(9, 1, -1)} | {
        "a": [1, 2, 8],
        "b": [3, 2, 9],
    }
    found = ip.dominance([1, 2, 9], models, phi_trues=[0.2, 0.5, 1])
    assert found.undominated == ["b", "a"]
    assert repr(found).splitlines()[0] == "Of 10 models, no other dominates: b, a."
    assert repr(found).splitlines()[-1].split()[::2] == ["m9", "9"]
    frame = found.to_pandas()
    assert (len(frame), frame.iloc[-1].tolist()) == (45, ["a", "crosses", "b", [0.201]])


def test_whole_weights_are_repeated_rows(skewed, rng):
    y, preds, ph = skewed
    own, models = rng.integers(0, 4, 500), {"a": preds, "b": 1.2 * y}
    repeated = y.repeat(own), {name: p.repeat(own) for name, p in models.items()}
    models["a"] = np.where(own, preds, 1e9)
    for score in (
        ip.sera,
        ip.sera_r2,
        lambda *a, **k: ip.ser(*a, t=0.4, **k),
        lambda *a, **k: ip.dominance(*a, **k).curves.errors,
        lambda *a, **k: ip.dominance(*a, step=None, **k).curves.errors,
        lambda *a, ph, **k: ip.SeraAccumulator(ph).update(*a, **k).result(),
        lambda y, p, **k: ip.dask.sera(da.from_array(y, 70), p, **k).compute(),
        lambda y, p, **k: ip.sera_difference(y, *p.values(), **k).difference,
        lambda *a, **k: ip.evaluate(*a, **k).to_pandas().loc[:, "sera":].to_numpy(),
    ):
        assert score(y, models, ph=ph, sample_weight=own) == pytest.approx(score(*repeated, ph=ph))
    for bad, message in (
        (-own, "negative"),
        (own[1:], "499 rows"),
        (own * np.nan, "missing"),
        (0 * own, "weight"),
    ):
        with pytest.raises(ValueError, match=message):
            ip.sera(y, preds, ph=ph, sample_weight=bad)


def rising(y):
    y /= 1 + y  # in place, which must not reach the caller's target
    return y


def test_any_function_is_a_relevance(skewed):
    y, preds, ph = skewed
    y.flags.writeable, relevance = False, y / (1 + y)
    expected = ip.sera(y, preds, relevance)
    assert np.array_equal(ph(y), ip.phi(y, ph))
    assert [
        ip.sera(y, preds, rising),
        ip.sera(np.r_[y, np.nan], np.r_[preds, 1], ph=rising, nan_policy="omit"),
        ip.sera_weights(y, rising) @ (y - preds) ** 2,
        500 * ip.sera_loss(y, preds, lambda y: y / (1 + y)),
        ip.evaluate(y, preds, rising).to_dict()["sera"][0],
        pickle.loads(pickle.dumps(ip.SeraAccumulator(rising).update(y, preds))).result(),
        ip.dask.sera(da.from_array(y, 70), preds, ph=rising).compute(),
    ] == pytest.approx([expected] * 7)
    assert ip.target_summary(y, rising, threshold=0.5).high == (y >= 1).sum()
    assert ip.resample.SmoteRegress(rising).fit_resample(y[:, None], y)[1].max() == y.max()
    for call, message in [
        (lambda: ip.sera(y, preds, ph=np.exp), "result of ph must lie from 0 to 1"),
        (lambda: ip.sera(y, preds, ph=lambda y: y[1:] * 0), "result of ph has 499 rows"),
        (lambda: ip.utility(y, preds, rising), "needs control points"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_blocks_are_groups_of_neighbouring_rows(skewed):
    y, preds, ph = skewed
    rows, arguments = np.arange(500), (y, preds, 1.3 * y, None, ph)
    assert ip.sera_difference(*arguments, block=30) == ip.sera_difference(
        *arguments, groups=rows // 30
    )
    within = ip.sera_difference(*arguments, groups=rows % 2, block=100)
    by_hand = ip.sera_difference(*arguments, groups=rows % 2 * 3 + rows // 200)
    assert within.high == pytest.approx(by_hand.high, rel=0.05)
    with pytest.raises(ValueError, match="one unit"):
        ip.sera_difference(*arguments, block=500)


@pytest.mark.slow
def test_groups_and_blocks_restore_the_coverage():
    held = coverage.on_dependent_errors(samples=150)
    for kind in ("time", "stations"):
        assert held[kind, "plain"] < 0.7
        assert 0.92 <= held[kind, "mended"] < 1


def test_periods_and_intervals_are_labels(skewed):
    y, preds, ph = skewed
    quarters = pd.date_range("2024-01-01", periods=500).to_period("Q")
    assert ip.evaluate(y, preds, ph, by=quarters).to_dict()["n"] == [91, 91, 92, 92, 90, 44]
    table = ip.evaluate(y, preds, ph, by=pd.cut(np.arange(500), [-1, 99, 450])).to_dict()
    assert (table["group"][1:], table["n"]) == ([pd.Interval(99, 450), None], [100, 351, 49])


def test_three_units_give_no_ends_and_phi_itself_is_no_relevance(skewed):
    y, preds, ph = skewed
    assert ip.sera_difference(y, preds, 1.2 * y, ph=ph, block=167).high == np.inf
    with pytest.raises(ValueError, match="the function phi itself"):
        ip.sera(y, preds, ph=ip.phi)


@pytest.mark.parametrize("cell", [[1, 2], {"a": 1}, b"\xff"])
def test_a_column_of_no_labels_is_refused_under_by(cell, tmp_path, capsys):
    pd.DataFrame({"y": [1, 9], "m": 2, "tags": [cell] * 2}).to_parquet(path := tmp_path / "a.pq")
    assert main(["score", str(path), "--target", "y", "--by", "tags"]) == 2
    assert "column 'tags' holds" in capsys.readouterr().err


def test_own_scores_are_weighted_means_in_each_group(skewed, rng):
    y, preds, ph = skewed
    own, by = rng.uniform(0, 3, 500), np.arange(500) % 3 == 0

    def pinball(trues, preds):
        trues -= preds  # in place, which must reach no other score
        return np.maximum(0.9 * trues, -0.1 * trues)

    scores = {"pinball": pinball, "over": lambda trues, preds: preds > trues}
    table = ip.evaluate(y, preds, ph, by=by, scores=scores, sample_weight=own)
    for name, score in scores.items():
        means = [np.average(score(y[g], preds[g]), weights=own[g]) for g in (by, ~by)]
        assert table.to_dict()[name] == pytest.approx(means, rel=1e-13)
    assert "pinball" in repr(table)
    for bad, message in [
        ({"mse": pinball}, "'mse', which is taken"),
        ({"m": ip.mse}, "a term for each case, not their mean"),
        ({"m": 3}, "must map names to functions"),
        (pinball, "must map names to functions"),
    ]:
        with pytest.raises(ValueError, match=message):
            ip.evaluate(y, preds, ph, scores=bad)


def test_an_undefined_term_is_not_taken_for_0():
    cases = read_cases([0, 2], [0, 3], [0.5, 1], "raise")
    relative = words.mean(lambda case: case[words.error] / case.true.value, weight=words.target)
    assert np.isnan(Plan({"relative": relative}).run(cases)["relative"]).all()


def test_one_calling_convention(skewed, rng):
    y, preds, ph = skewed
    for given in (ph, ph.to_dict(), rising):
        for score in (
            ip.ser,
            ip.sera,
            ip.sera_r2,
            lambda *a, **k: ip.dominance(*a, **k).curves.sera,
        ):
            assert score(y, preds, given) == score(y, preds, ph=given)
        assert ip.sera_difference(y, preds, y, given) == ip.sera_difference(y, preds, y, ph=given)
        assert ip.dask.sera(y, preds, given).compute() == ip.sera(y, preds, ph=given)
    own = np.r_[1, rng.integers(0, 4, 499)]
    gappy, repeats = np.r_[np.nan, preds[1:]], own * (np.arange(500) > 0)
    for score in (
        *(ip.mae, ip.mse, ip.rmse, ip.corr, ip.bias),
        lambda _, preds, **k: ip.variance(preds, **k),
        lambda y, preds, **k: ip.eval_stats("y", {}, {"y": y}, preds, ph, **k)["overall"],
    ):
        found = score(y, gappy, sample_weight=own, nan_policy="omit")
        assert found == pytest.approx(score(y.repeat(repeats), preds.repeat(repeats)), rel=1e-12)


@pytest.mark.parametrize("rows", [900, 300_000])
@pytest.mark.parametrize("grouped", [False, True])
def test_large_offsets_lose_nothing_and_constants_have_no_spread(rows, grouped, rng):
    # These are multiples of 2**-10, so adding the offset rounds none of them.
    y, noise = np.round(1024 * rng.lognormal(size=(2, rows))) / 1024 + np.arange(rows) // 300
    by, own = np.arange(rows) % 3 if grouped else None, rng.uniform(0.1, 3, rows)

    def table(evaluate, offset):
        ph = ip.phi_range(None, [[offset, 0], [offset + 4, 1]])
        models = {"model": offset + y + noise, "constant": offset + 0.1}
        return evaluate(offset + y, models, ph, by=by, sample_weight=own).to_pandas()

    def in_chunks(y, *rest, **options):
        lazy = ip.dask.evaluate(da.from_array(y, rows // 7), *rest, **options)
        return lazy.compute(scheduler="synchronous")

    names, near = ["sera_r2", "corr", "variance"], table(ip.evaluate, 0).query("model == 'model'")
    for evaluate in (ip.evaluate, in_chunks):
        far = table(evaluate, 2**40)
        found = far.query("model == 'model'")[names].to_numpy()
        assert found == pytest.approx(near[names].to_numpy(), rel=1e-12)
        constant = far.query("model == 'constant'")
        assert constant["corr"].isna().all() and not constant["variance"].any()


@pytest.mark.slow
def test_the_leaderboard_takes_little_memory_and_one_phi_of_the_target(skewed, monkeypatch):
    y, preds = (np.tile(column, 6000) for column in skewed[:2])
    seen, relevance = [], values.relevance
    monkeypatch.setattr(values, "relevance", lambda y, c: seen.append(len(y)) or relevance(y, c))
    ph = ip.phi_range(None, [[0, 0], [12, 1]])

    def peak(**options):
        seen.clear()
        tracemalloc.start()
        ip.evaluate(y, {"a": preds, "b": preds}, ph, **options)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(bands=[0.5]) < 32e6
    assert peak() < 120 * len(y)  # Skill sorts the rows, so it needs a few vectors of them.
    assert len(y) <= sum(seen) < 1.2 * len(y)  # The rest is for the few rare cases' utility.
