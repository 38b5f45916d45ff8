"""Files as spreadsheets leave them: merged cells, rows of totals and stray cells."""

import datetime
import io
import json
import re
import zipfile
from argparse import Namespace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import iron_py as ip
from iron_py.cli import _extent, main
from iron_py.cli._errors import ColumnNotFoundError
from iron_py.cli._files import read_cells

OPTIONS = Namespace(encoding="utf-8", decimal=None, sheet=(), unnamed=None)
SUMMARY = "looks like a summary row"


def cases(shape="skewed", rows=60, seed=0):
    rng = np.random.default_rng(seed)
    y = {
        "skewed": rng.lognormal(2, 0.8, rows),
        "heavy": rng.standard_t(2, rows) * 10,
        "zeros": rng.poisson(6, rows) * (rng.random(rows) < 0.15),
    }[shape]
    return pd.DataFrame({"y": y, "a": y + rng.normal(1, 2, rows), "b": y / 2 + rng.random(rows)})


@pytest.fixture
def score(tmp_path, capsys):
    """Score a data frame or a workbook. The result is the JSON output, or the refusal."""

    def score(content, *options, form="csv"):
        path = tmp_path / "table"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            save = {"csv": content.to_csv, "xlsx": content.to_excel, "parquet": content.to_parquet}
            file = io.BytesIO()
            save[form](file, index=False)
            path.write_bytes(file.getvalue())
        status = main(["score", str(path), "--target", "y", "--json", *options])
        out, err = capsys.readouterr()
        return err if status else json.loads(out)

    return score


def book_of(table):
    book = openpyxl.Workbook()
    for row in [list(table), *table.to_numpy().tolist()]:
        book.active.append(row)
    return book


def below(table, *rows):
    return pd.concat([table, pd.DataFrame([dict(row) for row in rows])], ignore_index=True)


@pytest.mark.parametrize("corner", [{}, {"startrow": 3, "startcol": 2}])
def test_merged_index_cells_give_their_groups(corner, score, tmp_path):
    table = cases().round(3)
    table["site"] = ["north"] * 25 + ["south"] * 34 + ["west"]
    table["plot"] = [f"p{row // 4}" for row in range(60)]
    table["day"] = [f"d{row}" for row in range(60)]
    path = tmp_path / "merged.xlsx"
    table.set_index(["site", "plot", "day"]).to_excel(path, **corner)
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))
    assert len(book.active.merged_cells.ranges) > 10
    read = read_cells(str(path), "y", OPTIONS).table
    for name in ("site", "plot", "day"):
        assert read[name].to_pylist() == table[name].tolist()
    merged = score(path.read_bytes(), "--by", "site")
    assert merged["table"] == score(table, "--by", "site")["table"]


def test_a_merge_fills_only_its_own_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["y"], ["site", "y"], ["north", 1], [], [None, 2], [None, 3], ["south", 4]]:
        book.active.append(row)
    for cells in ("A1:B1", "A3:A5", "F3:F9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    read = read_cells(str(tmp_path / "t.xlsx"), "y", OPTIONS).table.to_pydict()
    assert read == {"site": ["north", "north", None, "south"], "y": ["1", "2", "3", "4"]}


def test_times_are_iso_text(tmp_path):
    times = {
        "2024-03-01": datetime.datetime(2024, 3, 1),
        "2024-03-01T06:30:00": datetime.datetime(2024, 3, 1, 6, 30),
        "06:30:15": datetime.time(6, 30, 15),
        "PT93600S": datetime.timedelta(hours=26),
    }
    book = openpyxl.Workbook()
    for cell in ["t", *times.values()]:
        book.active.append([cell])
    book.save(tmp_path / "t.xlsx")
    assert read_cells(str(tmp_path / "t.xlsx"), "t", OPTIONS).table["t"].to_pylist() == list(times)
    with pytest.raises(ColumnNotFoundError):
        read_cells(str(tmp_path / "t.xlsx"), "y", OPTIONS)


def test_a_range_index_in_parquet_is_a_column(tmp_path):
    path = str(tmp_path / "t.parquet")
    table = cases(rows=3).set_axis(pd.RangeIndex(10, 1, -3, name="step"))
    table.to_parquet(path)
    cells = read_cells(path, "y", OPTIONS)
    assert cells.table["step"].to_pylist() == [10, 7, 4]
    assert list(cells.row_names) == ["step"]
    pq.write_table(pa.Table.from_pandas(table).slice(1), path)
    assert read_cells(path, "y", OPTIONS).table.column_names == ["y", "a", "b"]


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("shape", ["skewed", "heavy", "zeros"])
@pytest.mark.parametrize("kind", ["sum", "mean"])
@pytest.mark.parametrize("label", [None, "Yhteensä"])
def test_totals_above_a_footnote_are_refused(label, kind, shape, form, score):
    table = cases(shape)
    totals = {"site": label, **table.agg(kind)}
    table = below(table.assign(site=["n", "s"] * 30), totals, {"site": "Source: our survey"})
    refusal = score(table.round(2), "--omit-missing", form=form)
    assert "row 61" in refusal
    assert f"{SUMMARY}, not a case: it is the {kind} of the rows above. Delete" in refusal


@pytest.mark.parametrize("shape", ["skewed", "heavy", "zeros"])
@pytest.mark.parametrize(("cells", "total"), [(15, 15), (2, 2), (15, 1), (1, 3)])
def test_sums_need_no_label_however_they_are_rounded(cells, total, shape, score):
    table = cases(shape)
    assert SUMMARY in score(below(table.round(cells), table.sum().round(total)))


def test_a_models_sum_tells_where_the_targets_is_too_small_to(score):
    table = cases().assign(y=[0] * 57 + [2, 1, 4])
    assert SUMMARY in score(below(table, table.sum()))


def test_totals_in_other_places(score):
    table = cases().round(2)
    gaps = table.mask(np.arange(180).reshape(60, 3) % 17 == 0)
    north = table[:25]
    south = table[25:]
    layouts = {
        "row 1 ": pd.concat([table.sum().to_frame().T, table]),
        "row 61 ": below(table, table.sum(), table.std(), table.max()),
        "it is the sum": below(gaps, gaps.sum()),
        "column 'y'": below(table, {"y": table["y"].sum()}),
        "it is the mean": below(table, table.mean()),
        "grand total": pd.concat(
            [below(north, north.sum()), below(south, south.sum(), table.sum())]
        ),
    }
    for expected, layout in layouts.items():
        refusal = score(layout, "--omit-missing", "--models", "a", "b")
        assert SUMMARY in refusal
        assert expected in refusal


def test_a_total_label_above_a_footnote_is_enough(score):
    text = b"site,y,a\nu,1,2\nv,2,3\nTotal,9,9\nSome rows are withheld,,\n"
    assert f"'Total' {SUMMARY}" in score(text, "--omit-missing")


def test_no_mend_for_a_footnote_leads_to_scored_totals(score):
    table = cases()
    text = below(table, table.sum()).to_csv(index=False).encode()
    assert "Delete any note below the table" in score(text + b"Estimates\n")
    assert "'Estimates' is not a finite number" in score(text + b"Estimates,,\n")
    assert SUMMARY in score(text + b"Estimates,,\n", "--na", "Estimates", "--omit-missing")
    assert SUMMARY in score(text)


def test_a_small_table_needs_its_label_to_be_refused(score):
    text = "site,y,a\nu,12,10\nv,7,9\nw,30,24\nx,9,12\n{},58,55\n"
    assert SUMMARY in score(text.format("Gesamt").encode())
    assert score(text.format("z").encode())["rows"] == 5


def test_a_case_that_matches_is_scored_once_it_is_moved(score):
    table = cases()
    table = below(table, table.sum())
    assert "move it to the middle" in score(table)
    assert score(table.iloc[np.roll(np.arange(61), 30)])["rows"] == 61


@pytest.mark.parametrize(
    "y",
    [
        [1, 2, 3],
        [1, 3, 2],
        [100_000, 200_000, 300_000],
        np.float32([1.65, 1.39, 1.5, 1.89, 1.77, 1.64]).tolist(),
        [1, 2, 4, 8, 16, 32],
        [0] * 300 + [1, 0, 2, 0, 3],
        [0] * 300 + [17.25, 0, 17.25],
        [3, 1] + [0] * 300,
        [-2, 2, -1, 1, 0],
        [4, 6] * 30 + [5],
    ],
    ids=lambda y: str(y[-4:]),
)
def test_a_case_that_matches_by_chance_is_scored(y, score, tmp_path):
    control = ip.phi_range(None, [[0, 0], [3, 1]])
    (tmp_path / "c.json").write_text(json.dumps(control.to_dict()))
    table = pd.DataFrame({"y": y, "perfect": y, "zero": 0, "mean": np.mean(y)})
    assert score(table, "--control", str(tmp_path / "c.json"))["rows"] == len(y)


def without_declared_size(book):
    book.save(saved := io.BytesIO())
    changed = io.BytesIO()
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<dimension [^>]*>", b"", old.read(name)))
    return changed.getvalue()


@pytest.mark.parametrize("save", [lambda book: book, without_declared_size])
@pytest.mark.parametrize("column", ["CA", "XFD"])
def test_a_stray_cell_is_named_and_matters_only_on_the_targets_sheet(column, save, score):
    book = book_of(cases())
    expected = score(book)["models"]
    notes = book.create_sheet("notes")
    notes["A1"] = "Read me"
    notes[f"{column}1048576"] = "x"
    assert score(save(book))["models"] == expected
    notes["B100"] = "y"
    assert "2 sheets to read have a column 'y'" in score(save(book))
    refusal = score(save(book), "--sheet", "notes")
    assert f"sheet 'notes' reaches column {column} and row 1048576" in refusal
    assert "only 3 values" in refusal


def test_a_far_cell_that_is_only_formatted_does_no_harm(score):
    book = book_of(cases())
    book.active["XFD1048576"].number_format = "0.00"
    assert score(book)["rows"] == 60


def test_the_limit_of_a_full_sheet(score, monkeypatch):
    monkeypatch.setattr(_extent, "MAX_SHEET_CELLS", 183)
    assert score(book_of(cases()))["rows"] == 60
    assert "186 cells. That is over the limit of 183" in score(book_of(cases(rows=61)))


def saved(table, form):
    file = io.BytesIO()
    {"csv": table.to_csv, "xlsx": table.to_excel}[form](file)
    return file.getvalue()


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_header_of_several_rows_is_refused(form, score):
    table = cases().assign(day=np.arange(60) // 2, site=[101, 102] * 30)
    wide = table.pivot(index="day", columns="site", values=["y", "a"])
    lower = cases().set_axis(pd.MultiIndex.from_arrays([list("opq"), list("yab")]), axis=1)
    upper = cases().set_axis(pd.MultiIndex.from_product([list("yab"), [101]]), axis=1)
    for levels in (wide, wide.iloc[:, ::2], wide[["y"]], lower.rename_axis("day"), upper):
        for options in ([], ["--omit-missing"]):
            assert "Flatten the columns" in score(saved(levels, form), *options)


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_labelled_statistics_are_refused_unless_rows_share_the_label(form, score):
    table = cases()
    for parts in ([table, table.describe()], [table.describe(), table]):
        assert f"'count' {SUMMARY}" in score(saved(pd.concat(parts), form))
    for label in ("Count", "std", "Min", "max", "Median", "St. Dev."):
        named = table.assign(name=["case"] * 59 + [label])
        assert SUMMARY in score(named, form=form)
        named.loc[20, "name"] = label
        assert score(named, form=form)["models"] == score(table, form=form)["models"]
