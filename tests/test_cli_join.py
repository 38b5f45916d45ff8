import json
import os
import signal
import subprocess
import sys
import time
from datetime import date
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
        (changed(PREDS, 2, "day", 9), f"{WITH_TRUTH} --omit-missing", "'9'}, is not in truth"),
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
