import io
import json
import os
import signal
import subprocess
import sys
import time
from datetime import date
from datetime import time as clock
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import iron_py as ip
from iron_py.cli import main

Y = np.array([1.5, 2, 0.25, 4, 5, 7, 30, 90])
WIDE = pd.DataFrame(
    {"shop": list("uuuvvvvv"), "day": [1, 2, 3, 1, 2, 3, 4, 5], "y": Y, "a": Y / 2, "b": Y[::-1]}
).assign(site=list("pqqpqqpq"))
TRUTH = WIDE[["shop", "day", "y", "site"]]
PREDS = WIDE[["day", "shop", "a", "b"]].sample(frac=1, random_state=0)
LONG = WIDE.melt(["shop", "day", "y", "site"], var_name="method", value_name="pred")
KEY = "--key shop day"
WITH_TRUTH, AS_LONG = f"{KEY} --truth truth", f"{KEY} --long method"
ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
COMMAND = [sys.executable, "-m", "iron_py"]


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    """Score a table, or a file's bytes. This gives the JSON, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def score(table, options="", truth=TRUTH):
        for name, data in (("preds", table), ("truth", truth)):
            content = data if isinstance(data, bytes) else data.to_csv(index=False).encode()
            Path(name).write_bytes(content)
        status = main(f"score preds --target y --points=2:0,30:1 --json {options}".split())
        out, score.err = capsys.readouterr()
        assert status in (0, 2)
        return score.err if status else json.loads(out)

    return score


def sera(table):
    return ip.sera(table["y"], table[["a", "b"]], ph=ip.phi_range(None, [[2, 0], [30, 1]]))


def found(printed):
    assert isinstance(printed, dict), printed
    return pytest.approx({name: row["sera"] for name, row in printed["models"].items()})


def changed(table, row, column, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize("more", ["", "--by site", "--by shop site --bands 0.5"])
def test_every_layout_gives_the_wide_files_result(score, more):
    wide = score(WIDE, f"--models a b {more}")
    for table, options in [
        (WIDE, KEY),
        (PREDS, WITH_TRUTH),
        (pd.concat([LONG[:8], LONG[8:][::-1]]), AS_LONG),
        (LONG.drop(columns=["y", "site"])[::-1], f"{AS_LONG} --truth truth"),
    ]:
        joined = score(table, f"{options} {more}")
        for part in ("models", "table", "summary", "rows"):
            assert joined.get(part) == wide.get(part)


def test_a_gap_drops_its_case_for_every_model(score):
    for table, options, truth in [
        (changed(LONG, 15, "pred", None), AS_LONG, TRUTH),
        (changed(LONG, 15, "y", None), AS_LONG, TRUTH),
        (LONG.drop(15), AS_LONG, TRUTH),
        (PREDS.drop(7), WITH_TRUTH, TRUTH),
        (changed(PREDS, 7, "a", None), f"{WITH_TRUTH} --models a b", TRUTH),
    ]:
        assert "--omit-missing" in score(table, options, truth)
        printed = score(table, f"{options} --omit-missing", truth)
        assert found(printed) == sera(WIDE[:7])
        assert (printed["omitted_rows"], printed["omitted_rare_rows"]) == (1, 1)
    printed = score(PREDS, f"{WITH_TRUTH} --omit-missing", changed(TRUTH, 6, "y", None))
    assert found(printed) == sera(WIDE.drop(6))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (PREDS, "--truth truth", "need --key"),
        (PREDS, "--truth truth --key shop", "truth: row 2 (the first of 6), with the key"),
        (PREDS, "--truth truth --key site", "--key 'site' is not among"),
        (LONG, KEY, "row 9 (the first of 8), with the key {'shop': 'u', 'day': '1'}, repeats"),
        (changed(LONG, 9, "method", "a"), AS_LONG, "'day': '2'}, repeats"),
        (changed(PREDS, 2, "day", 9), WITH_TRUTH, "'9'}, is not in truth"),
        (LONG.drop(10), AS_LONG, "'day': '3'}, lacks a model's prediction"),
        (LONG.drop(10), AS_LONG, "of ['b']"),
        (PREDS, KEY, "pass that as --truth"),
        (changed(LONG, 9, "y", 2.5), AS_LONG, "'day': '2'}, has another 'y'"),
        (changed(LONG, 9, "site", "p"), f"{AS_LONG} --by site", "has another 'site'"),
        (changed(LONG, 9, "shop", None), AS_LONG, "is no label"),
        (changed(LONG, 9, "method", None), AS_LONG, "is no label"),
        (LONG[4:12], f"{AS_LONG} --omit-missing", "No case is complete"),
        (LONG.assign(fold=1), AS_LONG, "More than one column"),
        (LONG, f"{AS_LONG} --by method", "out of --by"),
        (PREDS, f"{WITH_TRUTH} --models day", "No column of predictions"),
        (PREDS.assign(k=range(8)), "--truth truth --key k", "no column of --key ['k']"),
        (PREDS, f"{WITH_TRUTH} --key cutoff", "preds: --key 'cutoff' is not among"),
        (LONG.assign(method=None), f"{AS_LONG} --omit-missing", "no row has one"),
        (WIDE, "--weight y", "--weight names the target"),
        (WIDE, "--weight w", "--weight 'w' is not among"),
        (WIDE, "--weight day --models a day", "names the column of --weight"),
        (changed(WIDE, 2, "day", -1), "--weight day", "(line 4), column 'day': '-1' is negative"),
        (changed(WIDE, 2, "day", None), "--weight day", "is a missing value"),
        (WIDE.assign(day=0), "--weight day", "--weight is 0 for every case"),
        (LONG.assign(w=[1] * 8 + [2] * 8), f"{AS_LONG} --weight w", "has another 'w'"),
        (WIDE, "--key y", "names the target"),
        (WIDE, WITH_TRUTH, "More than one column"),
        (PREDS, f"{WITH_TRUTH} --plot truth --force", "already an input"),
        (changed(LONG, 9, "method", "B"), AS_LONG, "'b' and 'B'"),
        (changed(LONG, 9, "shop", "U"), AS_LONG, "'u' and 'U'"),
        (changed(PREDS, 2, "shop", "U"), WITH_TRUTH, "'u' and 'U'"),
        (changed(WIDE, 2, "site", "Q"), "--by site", "'q' and 'Q'"),
        (changed(WIDE, 2, "site", "q "), "--by site", "'q' and 'q '"),
        (WIDE.assign(site=["a b", "a  b"] * 4), "--by site", "'a b' and 'a  b'"),
        (TRUTH.rename(columns={"day": "row_id"}), "", "No column of predictions"),
        (changed(LONG, 9, "pred", None), "--by method --omit-missing --models pred", "--long"),
    ],
)
@pytest.mark.filterwarnings("always::UserWarning")
def test_refusals_show_the_fault(score, table, options, message):
    assert message in score(table, options)


BIG = [2**62 + i for i in range(8)]
DAYS = [date(2024, 1, 1 + i) for i in range(8)]


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        (BIG, BIG),
        ([2 * i for i in BIG], [2 * i for i in BIG]),
        (range(8), [f"00{i}" for i in range(8)]),
        (range(8), np.arange(8.0)),
        (np.arange(8.0) + 1e12, np.arange(8) + 10**12),
        (DAYS, DAYS),
        (pd.to_datetime(DAYS), DAYS),
        (pd.to_datetime(DAYS, utc=True), [f"{day}T01:00+01:00" for day in DAYS]),
        (pd.Categorical([f"\xe9{i}" for i in range(8)]), [f"e\u0301{i}" for i in range(8)]),
    ],
)
def test_keys_match_across_formats(score, stored, written):
    truth = WIDE[["y"]].assign(k=stored).to_parquet()
    preds = WIDE[["a", "b"]].assign(k=written)[::-1]
    assert found(score(preds, "--truth truth --key k", truth)) == sera(WIDE)


def test_keys_are_never_rounded_or_guessed(score):
    ids = [2**62 + 4096 * i + 1 for i in range(8)]
    truth = WIDE[["y"]].assign(k=np.array(ids, float)).to_parquet()
    assert "is not in truth" in score(WIDE[["a"]].assign(k=ids), "--truth truth --key k", truth)
    padded = PREDS.assign(day=[f"0{day}" for day in PREDS["day"]])
    assert "'}, is not in truth" in score(padded, WITH_TRUTH)
    message = score(padded, f"{WITH_TRUTH} --omit-missing")
    assert "whose first key is {'shop': 'u', 'day': '1'}" in message


def workbook(table):
    saved = io.BytesIO()
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [table.columns, *table.itertuples(index=False)]:
        book.active.append(list(row))
    book.save(saved)
    return saved.getvalue()


def as_csv(table):
    return table.to_csv(index=False).encode()


SAVE = {"csv": as_csv, "xlsx": workbook, "parquet": pd.DataFrame.to_parquet}
HOURS = pd.date_range("2024-03-30 18:00", periods=8, freq="6h")
UTC = HOURS.tz_localize("UTC")
CLOCKS = [clock(3 * i, 30) for i in range(8)]
LEADS = pd.to_timedelta(np.arange(-2, 6) * 12, unit="h")
MONTHS = pd.period_range("2023-11", periods=8, freq="M")
INSTANTS = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 10, 100, 10**8, 10**9, 2, 20])


@pytest.mark.parametrize(
    ("kind", "stored", "written"),
    [
        ("xlsx", HOURS, HOURS),
        ("xlsx", HOURS, [f"{at.date()} {at.hour}:00" for at in HOURS]),
        ("xlsx", DAYS, [f"{day} 00:00:00" for day in DAYS]),
        ("xlsx", CLOCKS, [f"{at.hour}:30" for at in CLOCKS]),
        ("xlsx", LEADS + LEADS[4], LEADS + LEADS[4]),
        ("csv", HOURS, HOURS.strftime("%Y-%m-%dT%H:%M").str.removesuffix("T00:00")),
        ("csv", UTC.strftime("%Y-%m-%dT%H:%M:%SZ"), UTC.tz_convert("Europe/Berlin")),
        ("csv", UTC.strftime("%Y-%m-%d %H:%M:%S UTC"), UTC.tz_convert("Asia/Kolkata")),
        (
            "csv",
            [*DAYS[:6], "9999-12-31", "later"],
            [*(f"{day} 00:00" for day in DAYS[:6]), "9999-12-31T00:00", "later"],
        ),
        ("parquet", UTC.tz_convert("America/New_York"), UTC.tz_convert("Europe/Berlin")),
        ("parquet", INSTANTS, [str(instant) for instant in INSTANTS]),
        ("parquet", CLOCKS, CLOCKS),
        ("parquet", LEADS, LEADS),
        (
            "parquet",
            LEADS,
            ["-P1DT0H", "-PT12H", "PT0S", "PT720M", "1 day", "36:00", "P1DT24H", "PT216000.0S"],
        ),
        ("parquet", LEADS.as_unit("s"), [str(lead) for lead in LEADS.to_pytimedelta()]),
        ("parquet", MONTHS, MONTHS),
    ],
)
def test_times_join_as_times(score, kind, stored, written):
    truth = SAVE[kind](WIDE[["y"]].assign(t=stored))
    preds = WIDE[["a", "b"]].assign(t=written)[::-1]
    assert found(score(preds, "--truth truth --key t", truth)) == sera(WIDE)


@pytest.mark.parametrize("kind", SAVE)
@pytest.mark.parametrize("more", ["", "--omit-missing"])
def test_a_time_without_a_zone_is_not_guessed(score, kind, more):
    truth = SAVE[kind](WIDE[["y"]].assign(t=HOURS))
    message = score(WIDE[["a"]].assign(t=UTC), f"--truth truth --key t {more}", truth)
    assert "has no time zone, but '2024-03-30 18:00:00+00:00' has one" in message


def test_durations_in_two_units_and_a_stored_range_index_join(score):
    truth = WIDE[["y"]].assign(t=LEADS.as_unit("s")).to_parquet()
    preds = WIDE[["a", "b"]].assign(t=LEADS.as_unit("ns"))[::-1].to_parquet()
    assert found(score(preds, "--truth truth --key t", truth)) == sera(WIDE)
    index = pd.RangeIndex(10, 26, 2, name="t")
    truth = WIDE[["y"]].set_index(index).to_parquet()
    preds = WIDE[["a", "b"]].assign(t=index)[::-1]
    assert found(score(preds, "--truth truth --key t", truth)) == sera(WIDE)


@pytest.mark.parametrize("seed", range(40))
def test_every_row_meets_its_own_prediction_as_in_a_pandas_merge(score, seed):
    rng = np.random.default_rng(seed)
    times = pd.date_range("2024-01-01", periods=12, freq="12h", tz="UTC")
    cases = pd.MultiIndex.from_product([list("uvw"), times], names=["shop", "t"])
    truth = cases.to_frame(index=False)
    preds = truth.merge(pd.DataFrame({"cutoff": [1, 2, 3]}), how="cross")
    truth = truth.assign(y=3 + rng.lognormal(2, 1, 36), site=rng.choice(list("pq"), 36))
    preds = preds.assign(a=rng.normal(9, 5, 108), b=rng.normal(9, 5, 108))
    weighted = truth if rng.random() < 0.5 else preds
    weighted["w"] = rng.uniform(0.1, 5, len(weighted))
    for table, column in [(truth, "y"), (preds, "a"), (weighted, "w")]:
        table.loc[rng.random(len(table)) < 0.1, column] = np.nan
    truth = truth.sample(frac=0.8, random_state=rng).reset_index(drop=True)
    preds = preds.sample(frac=0.5, random_state=rng).reset_index(drop=True)
    merged = preds.merge(truth, on=["shop", "t"], how="outer")
    kept = merged.dropna()

    preds["t"] = preds["t"].dt.tz_convert("Asia/Tokyo")
    options = "--truth truth --key shop t cutoff --by site cutoff --weight w --omit-missing"
    if seed % 2:
        preds = preds.melt(preds.columns.drop(["a", "b"]), var_name="method", value_name="pred")
        preds = preds.sample(frac=1, random_state=rng)
        options += " --long method"
    else:
        options += " --models a b"
    save_preds, save_truth = (SAVE[kind] for kind in rng.choice(["csv", "parquet"], 2))
    printed = score(save_preds(preds), options, save_truth(truth))

    ph = ip.phi_range(None, [[2, 0], [30, 1]])
    expected = {
        (site, int(cutoff), model): ip.sera(rows["y"], rows[model], ph=ph, sample_weight=rows["w"])
        for (site, cutoff), rows in kept.groupby(["site", "cutoff"])
        for model in "ab"
    }
    scored = {(r["group"][0], int(r["group"][1]), r["model"]): r["sera"] for r in printed["table"]}
    assert scored == pytest.approx(expected, rel=1e-12)
    assert printed["rows"] == len(kept)
    assert printed["omitted_rows"] == len(merged) - len(kept)
    assert printed["omitted_rare_rows"] == (merged.drop(kept.index)["y"] >= 30).sum()


def test_the_report_says_how_the_files_met(score, capsys):
    preds = pd.concat([PREDS.assign(cutoff=1), PREDS.assign(cutoff=2)]).drop([0, 1, 2])
    options = f"{WITH_TRUTH} --key cutoff --omit-missing --by cutoff"
    assert score(preds, options, TRUTH[:7])["rows"] == 8
    main(f"score preds --target y --points=2:0,30:1 {options}".split())
    report = capsys.readouterr().out
    assert "truth has no ['cutoff'], so a row of it may serve several cases." in report
    assert "not in truth: 2, such as {'shop': 'v', 'day': '5', 'cutoff': '1'}." in report
    assert "Rows of truth that have no prediction: 3." in report
    assert "Dropped 5 rows with a missing cell: 0 were rare, and 2 had no target." in report


@pytest.mark.parametrize("nothing", [None, "NA"])
def test_rows_with_no_model_are_dropped_and_counted(score, nothing):
    spare = pd.DataFrame({"shop": "v", "day": [5, 5, 6], "y": [90, 90, 50], "method": nothing})
    table = pd.concat([spare.assign(pred=1), LONG])
    assert "is no label for --long" in score(table, AS_LONG)
    printed = score(table, f"{AS_LONG} --omit-missing")
    assert found(printed) == sera(WIDE)
    assert printed["rows_without_model"] == 3
    assert (printed["omitted_rows"], printed["omitted_rare_rows"]) == (1, 1)


def test_weights_count_as_repeated_rows_in_every_layout(score):
    wide = WIDE.assign(w=[3, 1, 0, 2, 4000, 4, 1, 2])
    repeated = score(wide.loc[wide.index.repeat(wide["w"])], "--models a b")
    long = LONG.assign(w=[*wide["w"]] * 2)
    assert repeated["dominance"] != score(wide, "--models a b")["dominance"]
    for table, options, truth in [
        (wide.drop(columns="day"), "", TRUTH),
        (long, AS_LONG, TRUTH),
        (PREDS.assign(w=wide["w"]), WITH_TRUTH, TRUTH.assign(w=1)),
        (PREDS, WITH_TRUTH, TRUTH.assign(w=wide["w"])),
    ]:
        printed = score(table, f"{options} --weight w", truth)
        assert set(printed["models"]) == {"a", "b"}
        for name in ("sera", "mse", "precision", "tw_mse"):
            assert printed["models"]["a"][name] == pytest.approx(repeated["models"]["a"][name])
        assert printed["dominance"] == repeated["dominance"]
        assert printed["summary"]["n"] == printed["models"]["a"]["n"] == 7


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "negative"),
        ([1, np.nan, 1], "missing"),
        ([1, np.inf, 1], "infinite"),
        ([1], "3"),
    ],
)
def test_the_summary_refuses_bad_weights(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight.*{message}"):
        ip.target_summary([1, 2, 30], ip.phi_range(None, [[2, 0], [30, 1]]), sample_weight=weights)


def test_the_summarys_shares_of_weight_follow_the_cases_weights(score):
    wide = WIDE.assign(w=[3, 1, 9, 2, 0, 4, 1, 2])[::-1]
    ph = ip.phi_range(None, [[0, 1, 0], [4, 0, 0], [30, 1, 0]])
    expected = ip.target_summary(wide["y"].repeat(wide["w"]), ph).low_weight
    printed = score(wide, "--weight w --points=0:1:0,4:0:0,30:1:0")
    assert printed["summary"]["low_weight"] == pytest.approx(expected)
    gap = score(changed(wide, 7, "w", None), "--weight w --models a b --omit-missing")
    assert (gap["rows"], gap["omitted_rare_rows"]) == (7, 1)


@pytest.mark.parametrize(
    ("labels", "printed"),
    [
        (pd.to_timedelta(["2D", "90min"]), ["2 days", "0 days 01:30:00"]),
        (pd.to_timedelta(["-1h", "1500ms"]), ["-1 days +23:00:00", "0 days 00:00:01.5"]),
        (MONTHS[:2], ["2023-11", "2023-12"]),
        (pd.PeriodIndex(["2024Q1", None], freq="Q"), ["2024Q1", None]),
    ],
)
def test_durations_and_periods_print_as_such(score, labels, printed):
    table = WIDE[["y", "a"]].assign(g=labels.repeat(4)).to_parquet()
    assert [row["group"] for row in score(table, "--by g")["table"]] == printed


def test_a_workbooks_durations_print_as_such(score):
    table = workbook(WIDE[["y", "a"]].assign(g=LEADS[3:5].repeat(4)))
    groups = [row["group"] for row in score(table, "--by g")["table"]]
    assert groups == ["0 days 12:00:00", "1 days"]


def test_periods_are_known_before_pandas_is_imported(tmp_path):
    WIDE[["y", "a"]].assign(g=MONTHS[:2].repeat(4), h=MONTHS).to_parquet(tmp_path / "t")
    line = [*COMMAND, "score", "t", "--target=y", "--points=2:0,30:1", "--by=g", "--json"]
    printed = json.loads(subprocess.run(line, cwd=tmp_path, capture_output=True).stdout)
    assert [row["group"] for row in printed["table"]] == ["2023-11", "2023-12"]
    assert printed["left_out"] == {"h": "no numbers"}


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_zero_is_one_group_with_either_sign(score, kind):
    table = SAVE[kind](WIDE[["y", "a"]].assign(g=[-0.0, 0.0, -0.5, 0.5] * 2))
    assert [row["n"] for row in score(table, "--by g")["table"]] == [4, 2, 2]


def test_the_predictions_of_tidymodels(score):
    names = {"pred": ".pred", "method": ".config"}
    table = LONG[["pred", "method", "y"]].rename(columns=names)
    table = table.assign(id=["Fold1", "Fold2"] * 8, **{".row": [*range(1, 9)] * 2})
    assert found(score(table, "--key .row --long .config")) == sera(WIDE)
    assert found(score(table[:8])) == {".pred": sera(WIDE)["a"]}


def test_a_column_named_like_a_key_is_a_model_only_on_request(score):
    table = WIDE.rename(columns={"day": "row_id"})
    assert found(score(table)) == sera(WIDE)
    assert score(table)["left_out"]["row_id"] == "a key"
    assert list(score(table, "--models row_id")["models"]) == ["row_id"]


def test_a_submission_may_name_its_predictions_like_the_target(score):
    printed = score(PREDS.drop(columns="b").rename(columns={"a": "y"}), WITH_TRUTH)
    assert found(printed) == {"y": sera(WIDE)["a"]}


def test_an_accent_stored_in_two_ways_is_one_label(score):
    spellings = ["\xe9", "e\u0301"] * 4
    table = score(WIDE.assign(site=spellings), "--by site --models a")["table"]
    assert [(row["group"], row["n"]) for row in table] == [("\xe9", 8)]
    printed = score(LONG.assign(method=spellings + ["b"] * 8), AS_LONG)
    assert set(printed["models"]) == {"\xe9", "b"}


@pytest.mark.filterwarnings("always::UserWarning")
def test_doubts_that_leave_the_result_right_are_warnings(score):
    assert found(score(changed(PREDS, 2, "shop", "u "), WITH_TRUTH)) == sera(WIDE)
    assert "'u' and 'u '" in score.err
    assert score(changed(WIDE, 2, "a", None), "--by site --models a --omit-missing")["rows"] == 7
    assert "cannot be ranked" in score.err


@pytest.mark.slow
def test_a_name_outside_the_outputs_encoding_keeps_the_result(tmp_path):
    WIDE[["y", "a"]].rename(columns={"a": ALPHA}).to_csv(tmp_path / "t.csv", index=False)

    def run(*more):
        line = [*COMMAND, "score", "t.csv", "--target", "y", *more]
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run(line, cwd=tmp_path, env=env, capture_output=True)

    assert (done := run()).returncode == 0 and rb"\u03b1" in done.stdout
    assert list(json.loads(run("--json").stdout)["models"]) == [ALPHA]
    assert (done := run("--models", "z")).returncode == 2 and rb"\u03b1" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_sigterm_removes_the_temporary_copy(tmp_path):
    line, env = [*COMMAND, "score", "-", "--target", "y"], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=env) as process:
        process.stdin.write(b"y,a\n" + b"1,2\n" * 2**20)
        process.stdin.flush()
        while not any(path.is_file() for path in tmp_path.glob("*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])


def test_a_draft_lies_beside_its_place_and_goes_at_sigterm(score, tmp_path, monkeypatch):
    def stopped(self, path):
        assert path.parent == tmp_path.resolve()
        path.write_bytes(b"half")
        signal.raise_signal(signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", stopped)
    with pytest.raises(SystemExit, match="143"):
        score(WIDE, "--plot p.png")
    assert sorted(os.listdir()) == ["preds", "truth"]
    assert signal.getsignal(signal.SIGTERM) == before


def as_workbook(table):
    file = io.BytesIO()
    table.to_excel(file, index=False)
    return file.getvalue()


@pytest.mark.parametrize("step", [0.5, 0.1, 1 / 3, 1e-21 / 7, 1.0])
def test_float_keys_join_a_workbook_by_value(score, step):
    table = WIDE.assign(k=np.arange(8) * step)
    preds = table[["k", "a", "b"]][::-1]
    truth = table[["k", "y"]]
    for mine, theirs in [(as_workbook(preds), truth), (preds, as_workbook(truth))]:
        assert found(score(mine, "--key k --truth truth", theirs)) == sera(WIDE)


@pytest.mark.parametrize(
    ("stored", "written"),
    [(["7", "8"], ["007", "8"]), ([0.3, 8], [0.3, 0.1 * 3]), ([10**15, 8], [10**15 + 1, 8])],
)
def test_distinct_keys_do_not_meet_in_a_workbook(score, stored, written):
    truth = as_workbook(pd.DataFrame({"k": stored, "y": [1, 40]}))
    preds = pd.DataFrame({"k": written, "a": [2, 30]})
    assert "is not in truth" in score(preds, "--key k --truth truth", truth)
