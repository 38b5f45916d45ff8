import gzip
import io
import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

import iron_py as ip
from iron_py.cli import _files, _output, _text, main

TABLE = pd.DataFrame(
    {"y": [1.5, 2, 0.1 + 0.2, 4, 5, 7, 3000.25], "a": [2, 3, 1 / 3, 5, 6, 8, 2500.5], "b": 4.125}
)
CLEAN = TABLE.to_csv(index=False)
PH = ip.phi_control(TABLE["y"])
EXPECTED = ip.sera(TABLE["y"], TABLE[["a", "b"]], ph=PH)
NAMED = TABLE.set_axis([7, 3, 12, 1, 9, 4, 5])
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
GAPS = "y,a,b\n" + "".join(f"{y},{y + 1},{y * 2}\n" for y in (1, 2, 3, 4, 5, 7, 30))
GAPS += "90,,1\n80,NA,2\n4,,3\n,1,1\n"


def with_notes(*notes, separator=","):
    """The table with a middle column of these cells, written exactly as they are given."""
    rows = [line.split(",") for line in CLEAN.splitlines()]
    cells = ["note", *notes, *["ok"] * (len(TABLE) - len(notes))]
    return "".join(
        separator.join([y, cell, a, b]) + "\n" for (y, a, b), cell in zip(rows, cells, strict=True)
    )


def savetxt():
    np.savetxt(text := io.StringIO(), TABLE, delimiter=",", header="y,a,b")
    return text.getvalue()


def workbook(**sheets):
    """An .xlsx file whose numbers have all their digits, as Excel's do. openpyxl keeps 16."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in sheet._cells.values():
            if isinstance(cell.value, float):
                cell.value, cell.data_type = repr(cell.value), "n"
    book.save(file := io.BytesIO())
    return file.getvalue()


def saved(save, *arrays):
    save(file := io.BytesIO(), *arrays)
    return file.getvalue()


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
    "write.csv, read and saved again": NAMED.rename_axis("X").to_csv(),
    "ID": NAMED.rename_axis("ID").to_csv(),
    "write.table's quotes": with_notes(r'"pipe 2\""', '"x"', r'"pipe 2\""', r'"\"a\", b"'),
    "backslashes": with_notes('"C:\\a\\"', "C:\\b\\", '"C:\\c\\"'),
    "inches": with_notes('pipe 2"', "x", 'pipe 2"'),
    "quoted word": with_notes('"Big" house', separator="\t"),
    "empty notes": TABLE.assign(note=None).to_csv(index=False),
    "gzip": gzip.compress(CLEAN.encode()),
    "savetxt": savetxt(),
    "savetxt with spaces": "# " + CLEAN.replace(",", " "),
    "write.table with spaces": NAMED.assign(note="a b").to_csv(sep=" ", index_label=False),
    "a cell of 140 KB": with_notes("x" * 140_000),
    "a quoted cell of 3 MB": with_notes("ok", '"' + "word, " * 500_000 + '"'),
    "a decimal mark for each column": TABLE.assign(
        a=[repr(a).replace(".", ",") for a in TABLE["a"]], b="4.1250"
    ).to_csv(index=False, sep="\t"),
    "xlsx": workbook(
        notes=[["Read me"]], scores=[[], [None, "Title"], *[[None, *row] for row in ROWS]]
    ),
    "no last line ending": CLEAN.strip(),
    "parquet with other types": TABLE.assign(
        at=pd.Timestamp("2024-01-01T00:00+05:30"), tags=[[1, 2]] * 7, note=None, flag=True
    ).to_parquet(),
    "parquet decimals": TABLE.assign(a=[Decimal(repr(a)) for a in TABLE["a"]]).to_parquet(),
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
    with open("t.csv") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert sera_of(run("score - --target y --json", content)[1]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "values"),
    [("X", [7, 7, 8, 1, 2, 3, 4]), ("hybrid", range(7)), ("case", range(7)), ("id", TABLE["a"])],
)
def test_only_marked_columns_are_row_names(name, values, run):
    table = pd.DataFrame({name: values}).join(TABLE)
    _, printed = run("score t.csv --target y --json", table.to_csv(index=False))
    assert sera_of(printed) == EXPECTED | {name.lower(): ip.sera(TABLE["y"], table[name], ph=PH)}


def test_quotes_far_down_lose_no_row(run):
    top = "y,note,a\n" + "".join(f'{i},"ok",{i}\n' for i in range(100_000))
    escaped = top + '1,"2\\"",3\n2,"x",4\n3,"2\\"",9\n'
    _, printed = run("score t.csv --target y --json", escaped)
    assert isinstance(printed, dict), printed
    assert (printed["rows"], printed["models"]["a"]["mae"]) == (100_003, 10 / 100_003)
    status, printed = run("score t.csv --target y", top + '1,",3\n2,x,4\n3,",9\n')
    assert (status, "line 100002 has an unclosed quote" in printed) == (2, True)


@pytest.mark.parametrize("cells", [["1.850", "2.125", "9.800"], ["1,85", "2,125", "9,8"]])
def test_one_column_of_decimals(cells, run):
    _, printed = run("relevance t.csv --target y --json", "\n".join(["y", *cells]))
    assert printed["relevance"]["control"] == ip.phi_control([1.85, 2.125, 9.8]).to_dict()


def test_a_path_is_one_file(run, tmp_path):
    for name in ("t[1].csv", "a=9/t.parquet"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(TABLE.to_parquet() if "=" in name else CLEAN.encode())
        assert sera_of(run(f"score {name} --target y --json")[1]) == EXPECTED
    for name in ("*.csv", "a=9", f"file://{tmp_path}/t.csv"):
        assert run(f"score {name} --target y")[0] == 2


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
@pytest.mark.parametrize("path", ["t.csv", "-"])
@pytest.mark.parametrize("form", ["text", "gzip", "parquet", "xlsx"])
def test_the_limits_count_unpacked_data(form, path, limit, run, monkeypatch):
    table = pd.DataFrame({"y": [1.5] * 20_000, "a": 2.5})
    text = table.to_csv(index=False).encode()
    content = {"text": text, "gzip": gzip.compress(text), "parquet": table.to_parquet()}.get(form)
    content = content or workbook(s=[["y", "a"], *table.to_numpy().tolist()])
    monkeypatch.setattr(_files, limit, 30_000)
    Path("t.csv").touch()
    with open("t.csv") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "over the limit" in run(f"score {path} --target y", content)[1]


def test_doubles_are_exact(run, rng):
    y = rng.normal(size=3000) * 10.0 ** rng.integers(-30, 30, 3000)
    text = "y,a\n" + "".join(f"{v!r},{v:.25e}\n" for v in y.tolist())
    stored = workbook(s=[["y", "a"], *([v, f"{v:.25e}"] for v in y.tolist())])
    for content in (text, stored):
        assert run("score t.csv --target y --json", content)[1]["models"]["a"]["mae"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("y,a\n1,2\n\n2,NA\n", "row 2 (line 4), column 'a': 'NA' is a missing value"),
        ("Title\ny,a\n1,2\n,3\n", "row 2 (line 4), column 'y': an empty cell"),
        ("y,a\n1,oops\n2,3\n", "row 1 (line 2), column 'a': 'oops' is not a finite number"),
        ("y,a\n1,2\n2,Inf\n", "'Inf' is not a finite number"),
        ("y,a,b\n1,2,NA\n2,3,NA\n", "column 'b': 'NA' is a missing value"),
        ("y,a\n1,$2\n2,$3\n", "'$2' is not a finite number"),
        ("y;a\n1,5;2\n2.5;3\n", "'1,5' may have decimals or thousands"),
        ("y,a\n1,2,\n2,3,\n", "--unnamed first or --unnamed last"),
        ('"y"\t"a"\n"1"\t2\t\n"2"\t3\t\n', "--unnamed first or --unnamed last"),
        (saved(np.save, TABLE), "NumPy .npy array. Save it with numpy.savetxt"),
        (saved(np.savez, TABLE), "a zip archive, not .xlsx"),
        (TABLE.to_json(orient="records", lines=True), "JSON lines. Save it as CSV"),
        ("% Source\n\n@RELATION r\n@ATTRIBUTE y NUMERIC\n@DATA\n1\n", "ARFF. Save it as CSV"),
        (workbook(s=ROWS)[:-50], "damaged"),
        (workbook(s=[["z"], [1]]), "0 sheets to read have a column 'y'"),
        (workbook(s=[[], *ROWS, [1, "#DIV/0!", 1]]), "(line 10), column 'a': '#DIV/0!' is not a"),
        (workbook(s=[*ROWS, [1, "#N/A", 1]]), "'#N/A' is a missing value"),
        (workbook(s=[*ROWS, [1, True, 1]]), "'True' is not a finite number"),
        ("y\ta\n1,234\t2\n5\t3\n", "'1,234' may have decimals or thousands"),
        ("y;a\n1.234;2\n5;3\n", "'1.234' may have decimals or thousands"),
        ("y;a\n1.234;2,5\n5;3\n", "'1.234' may have decimals or thousands"),
        ("y,a\n1,2,5\n2,3,5\n", "line 2 has more cells"),
        ("y,a\n1,2,,99\n2,3\n", "line 2 has more cells"),
        ("y,a\n1,2\n2,3,,99\n", "line 3 has more cells"),
        ("y,a,\n1,2,\n2,3,,99\n", "line 3 has more cells"),
        ("y,a\n1,2,\n2,3,99\n", "line 2 has more cells"),
        ("y,a,b\n1,2,3\n2,3\n", "line 3 has more cells or fewer"),
        ('y\n850\n920\n"1,100"\n"9,800"\n', "'1,100' may have decimals or thousands"),
        ('y\n1\n""\n3\n', "row 2 (line 3), column 'y': an empty cell is a missing value"),
        ('y,a,note\n1,2,"open\n3,4,x\n', "line 2 has an unclosed quote"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        ("n,y,a\nu,1,2\nv,2,3\nTotal,3,5\n", "'Total' looks like a summary row"),
        (",y,a\n0,1,2\n1,2,3\nAll,3,5\n", "'All' looks like a summary row"),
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
    _, printed = run(
        "score t.csv --target y --json --omit-missing --models a b", CLEAN + "9,NA,1\n"
    )
    assert (sera_of(printed), printed["omitted_rows"]) == (EXPECTED, 1)
    for mark, error in ((".", 1234), (",", 1.234)):
        line = f"score t.csv --target y --json --decimal {mark}"
        assert run(line, "y\ta\n1\t1\n0\t1,234\n")[1]["models"]["a"]["mae"] == error / 2
    _, printed = run("score t.csv --target y --json --models B", NAMED.to_csv())
    assert (list(printed["models"]), list(printed["left_out"])) == (["b"], ["column 1", "a"])
    assert printed["models"]["b"]["corr"] is None


def test_dropping_rows_asks_for_models_and_counts_the_rare(run):
    line = "score t.csv --target y --omit-missing --points=5:0,50:1"
    status, printed = run(line, GAPS)
    assert (status, "Name the models with --models" in printed) == (2, True)
    dropped = "Dropped 4 rows with a missing cell: 2 were rare, and 1 had no target."
    assert dropped in run(f"{line} --models a b", GAPS)[1]
    _, printed = run(f"{line} --models a --json", GAPS)
    assert (printed["rows"], printed["omitted_rows"], printed["omitted_rare_rows"]) == (7, 4, 2)
    assert run(f"{line} --json", CLEAN + ",,1\n")[1]["omitted_rows"] == 1


@pytest.mark.parametrize(
    "word", ["NA", "NaN", "N/A", "#N/A", "null", "NULL", "None", "<NA>", "<na>", "."]
)
def test_every_word_for_a_missing_cell_reads_as_an_empty_one(word, run):
    line = "score t.csv --target y --models a b --omit-missing --json"
    status, printed = run(line, f"{CLEAN}9,{word},1\n{word},2,1\n")
    assert (status, printed) == run(line, f"{CLEAN}9,,1\n,2,1\n")
    assert (printed["rows"], printed["omitted_rows"]) == (7, 2)


@pytest.mark.parametrize("command", ["score", "relevance"])
def test_the_weight_on_each_side_is_printed(command, run):
    summary = ip.target_summary(TABLE["y"], PH)
    assert str(summary) in run(f"{command} t.csv --target y")[1]
    printed = run(f"{command} t.csv --target y --json")[1]["summary"]
    assert (printed["low_weight"], printed["high_weight"]) == (
        summary.low_weight,
        summary.high_weight,
    )


def test_step_is_used(run):
    coarse = ip.sera(TABLE["y"], TABLE[["a", "b"]], ph=PH, step=0.25)
    assert sera_of(run("score t.csv --target y --json --step 0.25")[1]) == coarse != EXPECTED


def test_as_iron_is_used(run):
    points = [[1, 0, 0], [5, 1, 0]]
    line = "relevance t.csv --target y --json --as-iron"
    control = ip.phi_range(None, points, as_iron=True).to_dict()
    assert control != ip.phi_range(None, points).to_dict()
    assert run(f"{line} --points=1:0:0,5:1:0")[1]["relevance"]["control"] == control
    Path("c.json").write_text(json.dumps(ip.phi_range(None, points).to_dict()))
    assert run(f"{line} --control c.json")[1]["relevance"]["control"] == control


def test_sources_of_relevance(run, tmp_path):
    train = [1.5, 2, 3, 4, 5, 7, 30]
    (tmp_path / "train.csv").write_text('"Y"\n1,5\n2\n3\n4\n5\n7\n30\n')
    status, printed = run(
        "relevance train.csv --target y --extr-type high --save c.json --plot p.svg"
    )
    assert (status, "1 of 7 cases are rare" in printed) == (0, True)
    assert "<svg" in (tmp_path / "p.svg").read_text("utf-8")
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
    os.link("t.csv", "link.json")
    assert "already an input" in run("relevance t.csv --target y --save link.json --force")[1]
    with open("t.csv") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert "already an input" in run("relevance - --target y --save t.csv --force")[1]
    assert Path("t.csv").read_text() == CLEAN


def test_a_failed_write_keeps_earlier_output(run, tmp_path, monkeypatch):
    def fail(self, path):
        Path(path).write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    earlier = {"c.json": "control", "p.png": "picture", "t.csv": CLEAN}
    for name, text in earlier.items():
        Path(name).write_text(text)
    assert run("relevance t.csv --target y --save c.json --plot p.png --force")[0] == 2
    assert run("score t.csv --target y --plot p.png --force")[0] == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == earlier


def test_module_ranks_the_example():
    output = subprocess.check_output(
        [sys.executable, "-m", "iron_py", "score", "--example", "--all"], text=True
    )
    assert [line.split()[0] for line in output.split("\n\n")[1].splitlines()[1:]] == [
        "sera_weighted",
        "least_squares",
        "gauge",
        "line",
    ]
    assert "least_squares  dominates  line" in output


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


def test_one_study_at_a_time_uses_a_folder(run):
    with _output.sole_use(Path("out")):
        status, printed = run("study t.csv --target y --out out --force")
    assert (status, "in use by another study" in printed) == (2, True)


def test_study_passes_on_its_columns_and_options(run, monkeypatch):
    from iron_py import study

    given = {}

    def record(datasets, learners, **options):
        given.update(options, X=datasets["t"][0], learners=learners)
        raise KeyboardInterrupt

    def sizes(learner):
        return re.findall(r"n_estimators\D+([\d, ]+)", repr(learner))

    monkeypatch.setattr(study, "run_study", record)
    content = "y,age,rooms,size,note\n1,18-24,1,2.5,\n2,65+,3+,,\n"
    line = "study t.csv --target y --out out"
    assert "--labels" in run(line, content)[1]
    run(f"{line} --labels rooms", content)
    np.testing.assert_equal(
        given["X"], {"age": ["18-24", "65+"], "rooms": ["1", "3+"], "size": [2.5, np.nan]}
    )
    full = given["learners"]["forest"]
    assert given["optimise"]
    run(
        f"{line} --features size --learners forest --quick --selection-only --max-rows 70 --seed 5 "
        "--jobs 3 --extr-type low --coef 2 --standard-boxplot",
        content,
    )
    assert list(given.pop("X")) == ["size"]
    ((name, quick),) = given.pop("learners").items()
    assert (name, sizes(quick)) == ("forest", sizes(study.default_learners(quick=True)["forest"]))
    assert sizes(quick) != sizes(full)
    assert given == {
        "optimise": False,
        "folder": Path("out/finished"),
        "max_rows": 70,
        "fit_options": {"extr_type": "low", "coef": 2, "asym": False},
        "random_state": 5,
        "n_jobs": 3,
    }


def test_models_are_ranked_by_sera(run):
    content = TABLE.assign(a=TABLE["y"] + 2, b=TABLE["y"] + 3, c=TABLE["y"] + 1).to_csv(index=False)
    assert list(run("score t.csv --target y --json", content)[1]["models"]) == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TABLE.to_parquet(), "--decimal ,"),
        (with_notes(r'"pipe 2\""').replace("4.125", '"4.125"'), ""),
        (CLEAN.replace("3000.25", '"3,000.25"') + ",1,1\n", "--omit-missing --models a b"),
        (CLEAN + "NA,1,1\n,1,1\n", "--omit-missing --models a b"),
    ],
    ids=["stored doubles have no mark", "quotes beside a backslash", "thousands", "gaps"],
)
def test_a_notation_in_one_cell_leaves_the_others_alone(content, options, run):
    status, printed = run(f"score t.csv --target y --json {options}", content)
    assert (status, sera_of(printed)) == (0, EXPECTED)


@pytest.mark.filterwarnings("default::iron_py.RelevanceWarning")
def test_warnings_are_printed(run):
    status, printed = run("score t.csv --target y --points=9000:0,9001:1")
    assert (status, "warning: Every case has relevance 0" in printed) == (0, True)


def test_the_table_is_printed_and_notes_may_span_lines(run):
    status, printed = run("score t.csv --target y", with_notes('"well, yes, no,\nmaybe"'))
    shown = dict(re.findall(r"^([ab]) +7 +\d +(\d\S*)", printed, re.MULTILINE))
    assert status == 0
    assert {k: float(v.replace(",", "")) for k, v in shown.items()} == pytest.approx(EXPECTED, 1e-3)


def test_a_saved_control_keeps_its_settings(run):
    Path("c.json").write_text(json.dumps(PH.to_dict()))
    printed = run("score t.csv --target y --control c.json --json")[1]
    assert printed["relevance"]["control"] == PH.to_dict()


def test_the_saved_plot_holds_the_ser_curves(run):
    assert run("score t.csv --target y --plot p.svg")[0] == 0
    assert f"a (SERA {EXPECTED['a']:.5g})" in Path("p.svg").read_text("utf-8")


def test_one_model_is_scored_without_importing_pandas(run):
    printed = run("score t.csv --target y --models a --json")[1]
    assert printed["dominance"] == {"pairs": [], "ties": [], "crossings": []}
    code = "import sys, iron_py.cli as c; sys.exit(c.main() or 'pandas' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "score", "t.csv", "--target", "y"], check=True)


def test_a_study_needs_an_output_folder(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("study t.csv --target y")
    assert "required: --out" in capsys.readouterr().err


def test_groups_and_bands(run):
    table = TABLE.assign(fold=[2, 1, 2, 1, 10, 10, 10], site=list("uuuuuuv"))
    text = table.to_csv(index=False) + "4,,1,1,u\n"
    line = "score t.csv --target y --omit-missing --models a b --by fold site"
    expected = ip.evaluate(
        table["y"], table[["a", "b"]], PH, by=table[["fold", "site"]].astype(str), bands=[0.5]
    )
    assert expected.to_text() in run(f"{line} --bands 0.5 --all", text)[1]
    rows = run("score t.csv --target y --by fold --json", table.to_csv(index=False))[1]["table"]
    assert [row["group"] for row in rows] == ["2", "2", "1", "1", "10", "10"]
    assert sum(row["sera"] for row in rows) == pytest.approx(sum(EXPECTED.values()))
    assert "--by COL" in run("score t.csv --target y", table.to_csv(index=False))[1]
    assert "would pool" in run(f"{line} --plot p.png", text)[1]


@pytest.mark.filterwarnings("always::iron_py.RelevanceWarning")
def test_warnings_name_the_commands_own_options(run):
    printed = run("relevance t.csv --target y", "y\n0\n0\n0\n0\n5\n")[1]
    assert "with --points, or pass --as-iron" in printed


def test_quantiles_are_those_of_the_file_or_of_the_training_file(run):
    Path("train.csv").write_text("y\n" + "\n".join(map(str, range(11))))
    line = "score t.csv --target y --quantiles 0.5:0,0.9:1 --json"
    for more, points in (("", [4, 0, 0, 1204.3, 1, 0]), ("--train train.csv", [5, 0, 0, 9, 1, 0])):
        found = run(f"{line} {more}")[1]["relevance"]
        assert found["control"]["control.pts"] == pytest.approx(points)
        assert found["source"].startswith("the quantiles of the target in")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("0.5,x", "--quantiles must look like"),
        ("50:0,95:1", "from 0 to 1"),
        ("0.5:0,0.5:1", "give values with --points"),
        ("0.5:0,0.9:1 --extr-type high", "--quantiles replaces"),
        ("0.5:0,0.9:1 --points 1:0,2:1", "no effect"),
    ],
)
def test_bad_quantiles_are_refused(run, options, message):
    status, printed = run(f"relevance t.csv --target y --quantiles {options}")
    assert status == 2 and message in printed


def test_a_sheet_is_chosen_by_name_when_several_have_the_target(run):
    content = workbook(old=[["y", "a"], [1, 2]], notes=[["x"]], new=ROWS)
    line = "score t.csv --target y"
    assert "--sheet, among ['old', 'new']" in run(line, content)[1]
    assert "--sheet, among ['old', 'notes', 'new']" in run(f"{line} --sheet typo", content)[1]
    assert "7 rows of t.csv (sheet 'new')" in run(f"{line} --sheet new", content)[1]
    Path("train.xlsx").write_bytes(workbook(only=ROWS))
    assert sera_of(run(f"{line} --sheet new --train train.xlsx --json", content)[1]) == EXPECTED


def test_a_far_cell_is_refused_before_room_is_made_for_it(run):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "y", 1
    assert "over the limit" in run("relevance t.csv --target y", saved(book.save))[1]


def test_stored_numbers_keep_their_value_under_a_decimal_comma(run):
    content = workbook(s=[["y", "a"], [1.247, "1,247"], [2.125, "2,125"], [7.5, "7,5"]])
    printed = run("score t.csv --target y --decimal , --json", content)[1]
    assert printed["models"]["a"]["mae"] == 0


CODED = pd.concat([TABLE, pd.DataFrame({"y": [-200, -99.9], "a": [1, -200], "b": 1})])


@pytest.mark.parametrize(
    "content",
    [
        CODED.to_csv(index=False) + "?,1,1\ninf,1,1\n",
        CODED.to_csv(index=False, sep=";", decimal=","),
        CODED.to_parquet(index=False),
        workbook(s=[list(CODED), *CODED.to_numpy().tolist(), ["#REF!", 1, 1]]),
    ],
    ids=["csv", "decimal commas", "parquet", "xlsx"],
)
def test_codes_are_missing_in_every_file(content, run):
    line = "score t.csv --target y --models a b --json --na=-200 --na -99.9 ? inf #REF!"
    assert "row 8" in run(line, content)[1]
    assert sera_of(run(f"{line} --omit-missing --train t.csv", content)[1]) == EXPECTED


def test_a_code_matches_in_float32(run):
    content = CODED.astype("float32").to_parquet(index=False)
    printed = run("relevance t.csv --target y --omit-missing --json --na -200 -99.9", content)[1]
    assert printed["omitted_rows"] == 2


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "command", ["score t.csv", "score t.csv --models b", "relevance t.csv", "score u --train t.csv"]
)
def test_one_file_has_one_reading(command, separator, run):
    Path("u").write_text(CLEAN)
    table = pd.DataFrame({"y": ["1.247", "980", "2.100"], "a": ["1247,5", "975", "2050"], "b": 1})
    content = table.to_csv(index=False, sep=separator)
    line = f"{command} --target y --quantiles 0:0,1:1 --json"
    assert "'1.247' may have decimals or thousands. Pass --decimal" in run(line, content)[1]
    if "u" not in command.split():  # whose decimal points the option would rule out
        control = run(f"{line} --decimal ,", content)[1]["relevance"]["control"]
        assert control["control.pts"][::3] == [980, 2100]


def test_an_extra_cell_in_each_row(run):
    # As R 4 writes it with write.table(d, sep="\t", na="").
    from_r = '"y"\t"a"\t"n"\n"1"\t1.5\t2\t\n"2"\t2\t3\t4\n"3"\t7\t9\t5\n'
    line = "score t.csv --target y --models a --points=0:0,7:1 --json"
    for content, option in [
        (from_r, ""),
        (from_r.replace('"', ""), "--unnamed first"),
        ("y,a\n1.5,2,\n2,3,\n7,9,\n", "--unnamed last"),
    ]:
        assert run(f"{line} {option}", content)[1]["models"]["a"]["mae"] == 3.5 / 3


@pytest.mark.parametrize("above", [1, 1000])
def test_a_row_has_a_limit(above, run, monkeypatch):
    monkeypatch.setattr(_text, "MAX_ROW", 2 * 10**6)
    content = "y,a,note\n" + "1,2,x\n" * above + "2,3," + "x" * 5 * 10**6 + "\n"
    assert "over the limit of 2 MB" in run("score t.csv --target y", content)[1]


@pytest.mark.parametrize("content", [CLEAN, CLEAN + "1,2\n", TABLE.to_parquet()], ids=range(3))
def test_arrow_has_let_go_of_the_copy_when_it_is_removed(content, run, monkeypatch):
    handles, closed, opener = [], [], pa.OSFile

    class Folder(_files.TemporaryDirectory):
        def cleanup(self):
            closed.extend(handle.closed for handle in handles)
            super().cleanup()

    monkeypatch.setattr(pa, "OSFile", lambda path: handles.append(opener(path)) or handles[-1])
    monkeypatch.setattr(_files, "TemporaryDirectory", Folder)
    run("score t.csv --target y", content)
    assert set(closed) == {True}
