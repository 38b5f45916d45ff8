import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import iron_py as ip
from iron_py.cli import _files, main

TABLE = pd.DataFrame(
    {"y": [1.5, 2, 0.1 + 0.2, 4, 5, 7, 3000.25], "a": [2, 3, 1 / 3, 5, 6, 8, 2500.5], "b": 4.125}
)
CLEAN = TABLE.to_csv(index=False)
PH = ip.phi_control(TABLE["y"])
EXPECTED = ip.sera(TABLE["y"], TABLE[["a", "b"]], ph=PH)
NAMED = TABLE.set_axis([7, 3, 12, 1, 9, 4, 5])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, with `content` as t.csv."""
    monkeypatch.chdir(tmp_path)

    def run(line, content=CLEAN):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(line.split())
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in line and not status else out + err

    return run


def sera_of(printed):
    return {name.lower(): scores["sera"] for name, scores in printed["models"].items()}


def quote_header(text, separator):
    header, _, rest = text.partition("\n")
    return separator.join(f'"{name}"' for name in header.split(separator)) + "\n" + rest


FILES = {
    "clean": CLEAN,
    "tsv": TABLE.to_csv(index=False, sep="\t"),
    "pandas index": NAMED.to_csv(),
    "index saved twice": NAMED.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "named index": NAMED.rename_axis("row").to_csv(),
    "counting first column": TABLE.rename_axis("case").to_csv(),
    "index under its own name": NAMED.rename_axis("patient").to_csv(),
    "parquet with a named index": NAMED.rename_axis("patient").to_parquet(),
    "write.csv": quote_header(NAMED.to_csv(), ","),
    "write.csv2": quote_header(NAMED.to_csv(sep=";", decimal=","), ";"),
    "write.table": NAMED.to_csv(sep="\t", index_label=False),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "thousands": CLEAN.replace("3000.25", '"3,000.25"'),
    "thousands with points": TABLE.to_csv(index=False, sep=";", decimal=",").replace(
        "3000,", "3.000,"
    ),
    "spreadsheet": "\ufeffy,,\r\nScores, 2026,\r\n,,\r\n" + CLEAN.replace("\n", "\r\n,,\r\n\r\n"),
    "bom and quotes": "\ufeff" + quote_header(CLEAN, ","),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces and case": CLEAN.replace("y,a,b", " Y ,A , B").replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "text and dates": TABLE.assign(note='y, "n"\nmore', day="01.02.2024").to_csv(index=False),
    "parquet": NAMED.assign(day=pd.Timestamp("2024-01-01")).to_parquet(),
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_files_as_people_save_them(content, run, monkeypatch):
    status, printed = run("score t.csv --target y --json", content)
    assert status == 0, printed
    assert sera_of(printed) == EXPECTED
    raw = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
    assert sera_of(run("score - --target y --json")[1]) == EXPECTED


def test_doubles_are_exact(run, rng):
    y = rng.normal(size=3000) * 10.0 ** rng.integers(-30, 30, 3000)
    text = "y,a\n" + "".join(f"{v!r},{v:.25e}\n" for v in y.tolist())
    assert run("score t.csv --target y --json", text)[1]["models"]["a"]["mae"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,a\n1,2\n\n2,NA\n", "row 2 (line 4), column 'a': 'NA' is a missing value"),
        ("Title\ny,a\n1,2\n,3\n", "row 2 (line 4), column 'y': an empty cell"),
        ("y,a\n1,oops\n2,3\n", "row 1 (line 2), column 'a': 'oops' is not a finite number"),
        ("y,a\n1,2\n2,Inf\n", "'Inf' is not a finite number"),
        ("y,a,b\n1,2,NA\n2,3,NA\n", "column 'b': 'NA' is a missing value"),
        ("y,a\n1,$2\n2,$3\n", "'$2' is not a finite number"),
        ("y;a\n1,5;2.5\n2;3\n", "'2.5' is not a finite number with the decimal mark ','"),
        ("y\ta\n1,234\t2\n5\t3\n", "'1,234' may have decimals or thousands"),
        ("y;a\n1.234;2\n5;3\n", "'1.234' may have decimals or thousands"),
        ("y,a\n1,2,5\n2,3,5\n", "line 2 has more cells"),
        ("n,y,a\nu,1,2\nv,2,3\nTotal,3,5\n", "'Total' looks like a summary row"),
        ("y,a,a\n1,2,3\n", "2 columns are called 'a'"),
        ('y,a\n1,"2\n3,4\n', "unclosed quote"),
        ("z,a\n1,2\n", "--target 'y' is not among the columns, which seem to be ['z', 'a']"),
        ("y\n1\n2\n", "No column of predictions"),
        ("y,a\n", "no rows"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (TABLE.to_parquet()[:200], "damaged"),
        (TABLE.assign(a=[1, None, 3, 4, 5, 6, 7]).to_parquet(), "row 2, column 'a'"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_faults_are_located(content, message, run):
    status, printed = run("score t.csv --target y", content)
    assert status == 2
    assert message in printed


def test_the_mends_work(run):
    assert (
        sera_of(run("score t.csv --target y --json --encoding utf-16", CLEAN.encode("utf-16"))[1])
        == EXPECTED
    )
    _, printed = run("score t.csv --target y --json --omit-missing", CLEAN + "9,NA,1\n")
    assert (sera_of(printed), printed["omitted_rows"]) == (EXPECTED, 1)
    for mark, error in ((".", 1234), (",", 1.234)):
        line = f"score t.csv --target y --json --decimal {mark}"
        assert run(line, "y\ta\n1\t1\n0\t1,234\n")[1]["models"]["a"]["mae"] == error / 2
    _, printed = run("score t.csv --target y --json --models B", NAMED.to_csv())
    assert (list(printed["models"]), list(printed["left_out"])) == (["b"], ["column 1", "a"])
    assert printed["models"]["b"]["corr"] is None


def test_sources_of_relevance(run, tmp_path):
    train = [1.5, 2, 3, 4, 5, 7, 30]
    (tmp_path / "train.csv").write_text('"Y"\n1,5\n2\n3\n4\n5\n7\n30\n')
    status, printed = run(
        "relevance train.csv --target y --extr-type high --save c.json --plot p.svg"
    )
    assert (status, "1 of 7 cases are rare" in printed) == (0, True)
    assert "<svg" in (tmp_path / "p.svg").read_text()
    for option, ph, source in [
        ("--train train.csv --coef 3", ip.phi_control(train, coef=3), "training file train.csv"),
        ("--control c.json", ip.phi_control(train, extr_type="high"), "saved control c.json"),
        ("--points=-1:0,7:1", ip.phi_range(None, [[-1, 0], [7, 1]]), "given points"),
        ("--standard-boxplot", ip.phi_control(TABLE["y"], asym=False), "standard boxplot"),
    ]:
        _, printed = run(f"score t.csv --target y --json {option}")
        assert sera_of(printed) == ip.sera(TABLE["y"], TABLE[["a", "b"]], ph=ph)
        assert source in printed["relevance"]["source"]
    for option in ("--control t.csv", "--points 1;2", "--points 1:0,2:1 --coef 2", "--train none"):
        assert run(f"score t.csv --target y {option}")[0] == 2


def test_nothing_is_overwritten(run, tmp_path, monkeypatch):
    (tmp_path / "p.png").write_text("mine")
    assert "--force" in run("score t.csv --target y --plot p.png")[1]
    assert "already an input" in run("relevance t.csv --target y --save t.csv --force")[1]
    assert run("relevance t.csv --target y --save c.json --plot p.txt")[0] == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "p.png": "mine",
        "t.csv": CLEAN,
    }
    assert run("score t.csv --target y --plot p.png --force")[0] == 0
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.setattr(_files, "MAX_BYTES", 10)
    assert "over the limit" in run("score t.csv --target y")[1]


def test_module_ranks_the_example():
    output = subprocess.check_output(
        [sys.executable, "-m", "iron_py", "score", "--example"], text=True
    )
    assert [line.split()[0] for line in output.splitlines()[4:7]] == [
        "sera_weighted",
        "least_squares",
        "line",
    ]
    assert "least_squares  dominates  line" in output


@pytest.mark.filterwarnings("ignore:MARS is left out")
def test_study(run, tmp_path, rng):
    x = rng.normal(size=40)
    table = pd.DataFrame(
        {"x": np.where(x < -1, np.nan, x), "kind": ["u", None] * 20, "y": np.exp(x)}
    )
    table.to_csv(tmp_path / "=1+1.csv")
    line = "study =1+1.csv --target y --out out --learners svm --jobs 1 --selection-only"
    status, printed = run(line)
    assert (status, "row names" in printed) == (0, True)
    assert pd.read_csv(tmp_path / "out/selection.csv")["dataset"].tolist() == ["'=1+1"]
    assert len(pd.read_csv(tmp_path / "out/scores.csv")) == 6
    assert "--force" in run(line)[1]
