import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from sklearn.linear_model import Ridge

import iron_py as ip
from iron_py.resample._tables import take_apart

Y = [1, 2, 3, 4, 5, 7, 30]
PH = ip.phi_control(Y)
FORMS = {
    "list": list,
    "tuple": tuple,
    "decimals": lambda v: [Decimal(x) for x in v],
    "uint8": lambda v: np.array(v, np.uint8),
    "float32": lambda v: np.array(v, np.float32),
    "big-endian": lambda v: np.array(v, ">f8"),
    "column": lambda v: np.array(v, float)[:, None],
    "masked": lambda v: np.ma.array(v),
    "shuffled index": lambda v: pd.Series(v, index=10 * np.argsort(np.sin(v)) + v[0]),
    "nullable": lambda v: pd.Series(v, dtype="Int64"),
    "arrow-backed": lambda v: pd.Series(v, dtype="int16[pyarrow]"),
    "object": lambda v: pd.Series(v, dtype=object),
    "pandas frame": lambda v: pd.DataFrame({"a": v}),
    "polars": lambda v: pl.Series(v, dtype=pl.UInt16),
    "polars decimal": lambda v: pl.Series(v).cast(pl.Decimal(5, 1)),
    "polars frame": lambda v: pl.DataFrame({"a": v}),
    "arrow": lambda v: pa.chunked_array([v[:2], v[2:]]),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_numbers(form):
    y, preds = form(Y), form([v + 1 for v in Y])
    assert ip.phi_control(y) == PH
    score = ip.sera(y, preds, ph=PH)
    assert type(score) is float
    assert score == pytest.approx(2.387, rel=1e-12)
    assert ip.mae(y, preds) == ip.bias(y, preds) == 1


@pytest.mark.parametrize(
    "gappy",
    [
        [0, None, 1],
        [0, pd.NA, 1],
        [0, np.ma.masked, 1],
        np.ma.array([0, 2, 1], mask=[0, 1, 0]),
        list(np.ma.array([[0], [2], [1]], mask=[0, 1, 0])),
        pd.Series([0, None, 1], dtype="Int64"),
        pd.Series([0, None, 1], dtype="float64[pyarrow]"),
        pl.Series([0, None, 1]),
        pa.chunked_array([pa.array(v).dictionary_encode() for v in ([0], [None, 1])]),
        pl.Series([0.0, np.nan, 1.0]),
    ],
)
def test_a_gap_is_never_scored(gappy):
    good = [1, 2, 5]
    for score in (ip.ser, ip.sera, ip.dominance, ip.sera_r2):
        for name in ("trues", "preds", "phi_trues"):
            arguments = {"trues": good, "preds": good, "ph": PH} | {name: gappy}
            with pytest.raises(ValueError, match=f"{name} has missing.*position 1"):
                score(**arguments)
    for metric in (ip.mae, ip.mse, ip.rmse, ip.corr, ip.bias):
        with pytest.raises(ValueError, match="preds has missing"):
            metric(good, gappy)
    for single in (ip.variance, ip.medcouple, lambda y: ip.phi(y, PH)):
        with pytest.raises(ValueError, match="has missing"):
            single(gappy)
    both = ip.sera(good, {"a": gappy, "b": 0}, ph=PH, nan_policy="omit")
    assert both == ip.sera([1, 5], {"a": [0, 1], "b": 0}, ph=PH)
    assert ip.phi_control(gappy) == ip.phi_control([0, 1])


@pytest.mark.parametrize(
    "bad",
    [
        ["1", "2"],
        pd.Series(["1", "2"]),
        pd.Series([1, 2], dtype="category"),
        pd.Categorical([1, 2]),
        pd.DataFrame({"y": pd.Categorical([1, 2])}),
        pl.Series(["1", "2"], dtype=pl.Categorical),
        pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02"])),
        pl.LazyFrame({"y": [1, 2]}),
        [1j, 2],
        {1, 2},
    ],
)
def test_what_is_not_numeric_is_refused(bad):
    with pytest.raises(ValueError, match="y must be numeric"):
        ip.phi_control(bad)


def test_models_are_named():
    columns = {"b": np.add(Y, 1), "a": np.add(Y, 2)}
    expected = {name: ip.sera(Y, column, ph=PH) for name, column in columns.items()}
    for table in (dict, pd.DataFrame, pl.DataFrame, pa.table):
        assert list(ip.sera(Y, table(columns), ph=PH).items()) == list(expected.items())
    array = np.column_stack(list(columns.values()))
    assert ip.sera(Y, array, ph=PH) == {"V1": expected["b"], "V2": expected["a"]}
    assert ip.sera(Y, pd.DataFrame(array), ph=PH) == {0: expected["b"], 1: expected["a"]}
    assert ip.mse(Y, {"a": columns["a"]}) == {"a": 4}


def test_float32_predictions_are_scored_in_float64(skewed):
    y, preds, ph = skewed
    narrow = preds.astype(np.float32)
    for score in (ip.sera, ip.ser, ip.sera_r2):
        assert score(y, narrow, ph=ph) == score(y, narrow.astype(float), ph=ph)
    assert ip.sera(y, np.array(narrow[0]), ph=ph) == ip.sera(y, float(narrow[0]), ph=ph)


def test_inputs_are_not_modified(rng):
    y, preds, relevance = rng.random((3, 10_000))
    for array in (y, preds, relevance):
        array.flags.writeable = False
    assert ip.phi_control(y).npts == 3
    assert ip.boxplot_stats(y).n == 10_000
    assert ip.sera(y, preds, relevance, return_err=True, step=None).sera > 0


TABLE = {"y": Y, "my y": Y}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ip.ser(Y, Y, PH, 0.5), "ph is given too"),
        (lambda: ip.sera(Y, Y, ph=ip.phi(Y)), "ph must be a relevance control"),
        (lambda: ip.sera(Y, Y, 100 * ip.phi(Y)), "from 0 to 1, but runs from 0 to 100.*ph="),
        (lambda: ip.ser(Y, Y, ip.phi(Y) - 1e-5), "phi_trues must lie from 0 to 1"),
        (lambda: ip.dominance(Y, Y, [np.inf] * 7), "phi_trues must lie from 0 to 1"),
        (lambda: ip.sera(Y, [3], ph=PH), "preds has 1 rows but the target has 7"),
        (lambda: ip.sera(Y, [Y, Y], ph=PH), "has 2 rows but the target has 7"),
        (lambda: ip.sera(np.ones((7, 2)), Y, ph=PH), "trues must be one column"),
        (lambda: ip.sera(Y, {}, ph=PH), "no columns"),
        (lambda: ip.sera(Y, pd.DataFrame(np.ones((7, 2)), columns=["a", "a"]), ph=PH), "same name"),
        (lambda: ip.sera(Y, {"a": Y, "b": np.nan}, ph=PH), r"preds\['b'\] has missing"),
        (lambda: ip.sera(Y, np.nan, ph=PH, nan_policy="omit"), "no row is complete"),
        (lambda: ip.sera(Y, Y, ph=PH, nan_policy="drop"), "nan_policy must be one of"),
        (lambda: ip.sera(Y, Y, ph=PH, norm="FALSE"), "norm must be one of"),
        (lambda: ip.sera(Y, Y, ph=PH, step=np.nan), "step must be"),
        (lambda: ip.sera(Y, Y, ph=PH, step=1e-9, return_err=True), "larger step"),
        (lambda: ip.ser(Y, Y, ph=PH, t=np.nan), "t must be"),
        (lambda: ip.phi_control(Y, "range"), "phi_parms must be a relevance control"),
        (lambda: ip.phi_control(Y, {"coeff": 3}), "key of phi_parms"),
        (lambda: ip.phi_control([np.nan]), "all missing"),
        (lambda: ip.mse([1e200, 0], [0, 1e200]), "Rescale"),
        (lambda: ip.rmse([1e-158, 0], [0, 1e-158]), "Rescale"),
        (lambda: ip.corr([1e-200, 0], [0, 1e-200]), "Rescale"),
        (lambda: ip.eval_stats("y / 2 ~ .", TABLE, TABLE, Y), "transformed response"),
        (lambda: ip.eval_stats("z", TABLE, TABLE, Y), "has the columns"),
        (lambda: ip.eval_stats("y", TABLE, TABLE, TABLE), "several models"),
        (lambda: ip.eval_stats("y", Y, TABLE, Y), "train must be a data frame"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_formula_spellings():
    results = [
        ip.eval_stats(f, TABLE, pd.DataFrame(TABLE), np.add(Y, 1))
        for f in ("y", "y~.", "`my y` ~ x")
    ]
    assert results[0] == results[1] == results[2]


def test_import_is_light_and_names_a_missing_extra():
    script = """
import sys, iron_py
heavy = {"matplotlib", "pandas", "polars", "scipy", "sklearn", "dask", "conformance"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
sys.modules.update(sklearn=None, dask=None, pooch=None)
for use in ("learn", "study", "dask", "datasets.load_dataset('a7')"):
    try:
        eval("iron_py." + use)
    except ImportError as error:
        print(str(error).split()[-1])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == [
        f'"iron-regression[{extra}]"' for extra in ("learn", "learn", "dask", "datasets")
    ]


def test_labels_in_another_order_are_refused_unless_one_has_the_default_index():
    y = pd.Series(Y, index=list("abcdefg"))
    turned = (y + 1).set_axis(y.index[::-1])
    for call, expected in [
        (lambda y, p: ip.sera(y, p, ph=PH), 2.387),
        (lambda y, p: ip.sera(y, p.to_frame(), ph=PH), 2.387),
        (lambda y, p: ip.sera(y, {"m": p}, ph=PH)["m"], 2.387),
        (lambda y, p: ip.sera(Y, {"l": y, "m": p}, ph=PH)["m"], 2.387),
        (lambda y, p: ip.ser(y, y + 1, p * 0 + 1), 7),
        (lambda y, p: ip.mse(y, p), 1),
        (lambda y, p: 7 * ip.sera_loss(y, p, PH), 2.387),
        (lambda y, p: ip.evaluate(Y, y + 1, PH, by=p * 0).to_dict()["mse"][0], 1),
        (lambda y, p: ip.eval_stats("y", TABLE, y.to_frame("y"), p)["overall"]["mae"], 1),
    ]:
        with pytest.raises(ValueError, match="same labels in different orders"):
            call(y, turned)
        with pytest.warns(ip.RelevanceWarning, match="matched by position"):
            found = call(y.reset_index(drop=True), turned.set_axis(range(6, -1, -1)))
        assert found == pytest.approx(expected)
    for wrapper in (ip.learn.RelevanceWeightedRegressor, ip.learn.SeraCalibratedRegressor):
        with pytest.raises(ValueError, match="X and y have the same labels"):
            wrapper(Ridge()).fit(turned.to_frame(), y)
    named = pd.Series(Y).rename_axis("id")
    with pytest.raises(ValueError, match="same labels in different orders"):
        ip.mse(named, named[::-1])
    assert ip.mse(y, y + 2) == ip.mse(y, (y + 2).reset_index(drop=True)) == 4


def test_a_control_in_other_units_warns():
    ph = ip.phi_control(np.multiply(Y, 1000), extr_type="high")
    y = np.log(np.multiply(Y, 1000))
    for score in (ip.sera, ip.ser, ip.sera_r2, ip.dominance):
        with pytest.warns(ip.RelevanceWarning, match="Every case has relevance 0"):
            score(y, y + 1, ph=ph)
    with pytest.warns(ip.RelevanceWarning, match="Every case has relevance 0"):
        ip.sera_difference(y, y + 1, y + 2, ph=ph)
    # One relevant case is enough, however late it comes.
    assert ip.sera(np.r_[np.ones(70_000), 3e4], 1, ph=ph) == 29_999**2
    assert ip.SeraAccumulator(ph).update(y, y).update([3e4], [3e4 + 2]).update(y, y).result() == 4


def test_options_past_their_upper_ends_are_refused():
    with pytest.raises(ValueError, match="b must be"):
        ip.adjbox_stats(Y, b=701)
    with pytest.raises(ValueError, match="threshold must be"):
        ip.target_summary(Y, threshold=1.5)


def test_numpy_booleans_are_flags():
    options = {"phi_trues": [1, 0.5], "step": None}
    assert ip.sera([0, 0], [1, 2], norm=np.True_, **options) == pytest.approx(3 / 5)
    assert ip.sera([0, 0], [1, 2], norm=np.False_, **options) == 3


def test_squares_are_refused_only_outside_the_range_of_float64():
    tiny = ip.sera([0, 1e-130], {"off": [0, 4e-130], "lost": [0, np.inf]}, [1, 0.5], step=None)
    assert tiny == pytest.approx({"off": 4.5e-260, "lost": np.inf}, rel=1e-12, abs=0)
    for pair in ([1, 2, 4], [1e200, 0, 3e200]), ([1e200, 0, 3e200], [1, 2, 4]):
        with pytest.raises(ValueError, match="out of float64's range"):
            ip.corr(*pair)
    with pytest.raises(ValueError, match="out of float64's range"):
        ip.variance([0, 1e200])
    with pytest.raises(ValueError, match="a cubic can span"):
        ip.phi_control(method="range", control_pts=[[0, 0, 0], [1e-110, 1, 0], [1, 0, 0]])


def test_xarrays_are_refused_unless_names_and_coordinates_agree(rng):
    grid = xr.DataArray(9 * rng.random((3, 3)), {"lat": [0, 1, 2], "lon": [5, 6, 8]})
    row, bare = grid[:, 0], xr.DataArray(grid.to_numpy(), dims=("a", "b"))
    assert ip.sera_loss(grid, grid, PH) == ip.sera(row, row, ph=PH) == 0
    for call, message in [
        (lambda: ip.sera(row, row[::-1], ph=PH), "differ in their coordinate 'lat'"),
        (lambda: ip.mse(row[1:], row[:-1]), "differ in their coordinate 'lat'"),
        (lambda: ip.sera(row, xr.Dataset({"m": row[::-1]}), ph=PH), "coordinate 'lat'"),
        (lambda: ip.dask.sera(row.chunk(2), row[::-1].chunk(2), ph=PH), "coordinate 'lat'"),
        (lambda: ip.mse(grid[0], grid[0, ::-1].rename(lon="x")), "different orders"),
        (lambda: ip.mse(grid[0], grid[0].to_series()[::-1]), "different orders"),
        (lambda: ip.mse(bare.stack(c=("a", "b")), bare.stack(c=("b", "a"))), "different orders"),
        (lambda: ip.mse(bare.to_series(), bare.T.to_series()), "different orders"),
        (lambda: ip.sera(row, grid.T, ph=PH), "transpose"),
        (lambda: ip.sera_loss(grid, grid.T, PH), "transpose"),
        (lambda: ip.sera_loss(grid, grid[:, ::-1], PH), "coordinate 'lon'"),
        (lambda: ip.sera_weights(grid, phi_trues=grid.T / 9), "transpose"),
        (lambda: ip.sera_loss(grid.to_pandas(), grid.to_pandas()[[8, 6, 5]], PH), "orders"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_gaps_in_an_arrow_dictionary_stay_gaps_in_labels_and_resamplers():
    column = pa.chunked_array([pa.array(v).dictionary_encode() for v in ([1, 2], [None, 9])])
    assert ip.evaluate(Y[:4], 1, PH, by=column).to_dict()["group"] == [1, 2, None, 9]
    with pytest.raises(ValueError, match="y has missing"):
        ip.resample.RandOverRegress().fit_resample(np.eye(4), column)
    codes = take_apart(pa.table({"label": column}), "X").codes(np.arange(4))
    assert codes.ravel().tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m"])
def test_dates_of_any_unit_are_labels(unit):
    dates = np.array([7, 3, 7, "NaT", 3, 7, 7], f"datetime64[{unit}]")
    for by in (dates, list(dates), dates[:, None]):
        table = ip.evaluate(Y, 1, PH, by=by).to_dict()
        assert (table["group"], table["n"]) == (dates[[0, 1, 3]].tolist(), [4, 2, 1])


def test_a_square_xarray_is_refused_unless_another_input_shows_its_cases():
    y = np.array([1.0, 7, 30])
    members = xr.DataArray([y, y + 1, y + 2], {"time": [4, 5, 6]}, ("member", "time"))
    unnamed = [y, list(y), pd.Series(y), pl.Series(y), xr.DataArray(y), xr.DataArray(y, dims="day")]
    named = [
        xr.DataArray(y, dims="time"),
        pd.Series(y).rename_axis("time"),
        pd.Series(y, [4, 5, 6]),
    ]
    for trues in unnamed + named:
        for score in (ip.sera, ip.evaluate, ip.dask.sera):
            with pytest.raises(ValueError, match="transpose"):
                score(trues, members, ph=PH)
    with pytest.raises(ValueError, match="columns of preds have the labels of the rows of trues"):
        ip.mse(named[2], members.to_pandas())
    assert ip.mse(named[2], members.to_pandas().T) == {0: 0, 1: 1, 2: 4}
    expected = {"V1": 0, "V2": 1, "V3": 4}
    for trues in named:
        assert ip.mse(trues, members.T) == expected
    assert ip.mse(y, members.T.data) == ip.mse(y, xr.DataArray(members.T.data)) == expected
    assert ip.mse(y, members[:2].T) == {"V1": 0, "V2": 1}
    for grid in (members.to_pandas(), members.assign_coords(member=[0, 1, 2])):
        with pytest.raises(ValueError, match="in rows what the other has in columns"):
            ip.sera_loss(grid, members.to_pandas().T, PH)


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        np.float32,
        pd.Series,
        pl.Series,
        pa.array,
        xr.DataArray,
        lambda v: pd.Series(v, dtype=object),
        lambda v: pd.Series(v, dtype="double[pyarrow]"),
        lambda v: pa.array(v).dictionary_encode(),
        lambda v: pa.chunked_array([v[:2], v[2:]]),
    ],
)
def test_zeros_of_both_signs_are_one_group_and_so_are_gaps(form):
    labels = form([-0.0, 2.5, 0.0, np.nan, -0.0, -np.nan, 0.0])
    table = ip.evaluate(Y, 1, PH, by=labels).to_dict()
    assert (str(table["group"]), table["n"]) == ("[0.0, 2.5, None]", [4, 1, 2])
    table = ip.evaluate(Y, 1, PH, by={"a": list("xxxxxxy"), "b": labels}).to_dict()
    assert table["n"] == [3, 1, 2, 1]


@pytest.mark.slow
def test_our_dependencies_leave_imblearn_importable():
    """scikit-learn 1.6 fails here if array-api-compat is installed and this variable is not set."""
    environment = {name: value for name, value in os.environ.items() if name != "SCIPY_ARRAY_API"}
    script = "import iron_py, imblearn, sklearn.utils.estimator_checks"
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
