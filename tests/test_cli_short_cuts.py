"""The command line's short cuts give what its general paths give."""

import numpy as np
import pyarrow as pa
import pytest

from iron_py.cli import _bare_numbers, _labels, _notation, _times, main


def test_bare_commas_keep_every_bit_in_sliced_chunks(rng):
    values = rng.normal(size=300) * 10.0 ** rng.integers(-30, 30, 300)
    cells = [repr(value).replace(".", ",") for value in values.tolist()]
    cells[120] = None
    values[120] = np.nan
    text = pa.chunked_array([cells[:100], cells[100:]])
    np.testing.assert_array_equal(_bare_numbers.with_commas(text[7:250]), values[7:250])


@pytest.mark.parametrize("cell", ["1.5", "1.234", "1.234,5", "1 234,5", "1,2,3", ",", "NA", "5%"])
def test_other_notations_are_left_to_the_general_path(cell):
    assert _bare_numbers.with_commas(pa.chunked_array([["2,5"], ["3", cell]])) is None


@pytest.mark.parametrize("cell", [",5", "5,", "-1,5e3", "1,5E-3", "007"])
def test_both_paths_read_a_bare_comma_alike(cell):
    text = pa.chunked_array([[cell]])
    expected = [float(cell.replace(",", "."))]
    assert _bare_numbers.with_commas(text).tolist() == expected
    assert _notation.doubles(text, ",").tolist() == expected


@pytest.mark.parametrize(
    ("usual", "late", "fault"),
    [
        ("2,5", "3.5", "may have decimals or thousands"),
        ("2.5", "3,5", "may have decimals or thousands"),
        ("2,5", "1.234", "may have decimals or thousands"),
        ("2,5", "inf", "row 301 (line 302), column 'a': 'inf' is not a finite number"),
        ("2,5", "-nan", "row 301 (line 302), column 'a': '-nan' is not a finite number"),
    ],
)
def test_a_cell_far_below_the_first_rows_still_counts(usual, late, fault, tmp_path, capsys):
    path = tmp_path / "t.csv"
    path.write_text("y;a\n" + f"1;{usual}\n" * 300 + f"2;{late}\n")
    assert main(["score", str(path), "--target", "y", "--omit-missing"]) == 2
    assert fault in capsys.readouterr().err


@pytest.mark.parametrize(
    "spellings",
    [
        ["2024-03-01", "2024-03-01T00:00:00.000", "2024-03-01 00:00:00.000001", "9999-12-31"],
        ["2024-03-01T00:00Z", "2024-03-01 01:00+01:00", "2024-03-01 01:00Z", "2024-03-02 01:00Z"],
    ],
)
def test_both_paths_find_the_same_times_equal(spellings):
    labels = pa.array(spellings)
    assert _labels.codes(_times.plain_instants(labels)).tolist() == [0, 0, 1, 2]
    assert _labels.codes(_times.unify(labels)).tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    "other", ["2024-03-01 00:00:00.0000001", "2024-03-01 00:00Z", "2024-02-30", "north"]
)
def test_other_keys_are_left_to_the_general_path(other):
    assert _times.plain_instants(pa.array(["2024-03-01", other])) is None
