"""Which rows belong to one case: its row for each model, and its row in the file of targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.types import Floats
from ._arrow import Flags, to_numpy
from ._errors import ColumnNotFoundError, InputError
from ._labels import Integers, codes, key_codes, model_labels
from ._sheet import Sheet

#: This stands for a row that does not exist, and for the model of a row that names none.
ABSENT = -1


class RowModels(NamedTuple):
    """The models of a long file. A wide file has no names here, and one row for each case."""

    names: list[str]
    of_row: Integers

    @property
    def rows_per_case(self) -> int:
        return max(len(self.names), 1)


def models_of_rows(sheet: Sheet, long: str | None) -> RowModels:
    if long is None:
        return RowModels([], np.zeros(len(sheet.table), dtype=np.int64))
    labels = model_labels(sheet, long)
    names = labels.unique().drop_null()
    return RowModels(names.to_pylist(), _positions(labels, among=names))


@dataclass(frozen=True)
class Join:
    """Cases, numbered from 0, and the rows that belong to them."""

    key: Sequence[str]
    #: The file of predictions, and the case of each of its rows.
    sheet: Sheet
    case_of_row: Integers
    #: Each case's first row in the file of predictions, or ABSENT.
    first_row: Integers
    #: The file of targets if there is one, and each case's row in it, or ABSENT.
    truth: Sheet | None = None
    truth_row: Integers | None = None

    def numbers(self, home: Sheet, name: str, values: Floats) -> Floats:
        """Each case's value in a column of either file, or NaN if it has none."""
        rows = self._source_rows(home, name, values)
        return np.where(rows == ABSENT, np.nan, values[rows])

    def labels(self, home: Sheet, name: str, labels: pa.Array) -> pa.Array:
        """Each case's label in a column of either file, or null if it has none."""
        rows = self._source_rows(home, name, codes(labels))
        return labels.take(pa.array(rows, mask=rows == ABSENT))

    def _source_rows(self, home: Sheet, name: str, values: Floats | Integers) -> Integers:
        """A row of `home` for each case. Its other rows must have the same value, or none."""
        if home is self.truth and self.truth_row is not None:
            return self.truth_row
        known = np.flatnonzero(~np.isnan(values))
        cases, first = np.unique(self.case_of_row[known], return_index=True)
        rows = np.full(len(self.first_row), ABSENT)
        rows[cases] = known[first]
        differs = ~np.isnan(values) & (values != values[rows[self.case_of_row]])
        fault = f"has another {name!r} than that case's first row. Mend it, or add to --key."
        _refuse(self.sheet, self.key, differs, fault)
        return rows

    def describe(self) -> list[str]:
        """Sentences on how the file of targets met the predictions, unless it was one to one."""
        if self.truth is None or self.truth_row is None:
            return []
        label = self.truth.label
        notes = []
        unshared = [name for name in self.key if not self.truth.has(name)]
        if unshared:
            notes.append(f"{label} has no {unshared}, so a row of it may serve several cases.")
        unmatched = self.first_row[self.truth_row == ABSENT]
        if len(unmatched):
            example = _key_of_row(self.sheet, self.key, int(unmatched[0]))
            notes.append(f"Cases that are not in {label}: {len(unmatched):,}, such as {example}.")
        unpredicted = np.count_nonzero(self.first_row == ABSENT)
        if unpredicted:
            notes.append(f"Rows of {label} that have no prediction: {unpredicted:,}.")
        return notes

    def complete_cases(self, models: RowModels, filled: Flags) -> Flags:
        """Which cases have a filled row for each model. Only --omit-missing allows others."""
        named = models.of_row != ABSENT
        # Each pair of a case and a model has a number of its own, and may have only one row.
        slots = self.case_of_row * models.rows_per_case + models.of_row
        repeated = np.zeros_like(named)
        repeated[named] = _is_repeat(slots[named])
        mend = "Delete it, add to --key, or name the models with --long."
        _refuse(self.sheet, self.key, repeated, f"repeats an earlier row. {mend}")

        counts = np.bincount(self.case_of_row[named & filled], minlength=len(self.first_row))
        complete: Flags = counts == models.rows_per_case
        if not complete.all() and not self.sheet.omit_missing:
            self._refuse_incomplete(models, complete)
        return complete

    def _refuse_incomplete(self, models: RowModels, complete: Flags) -> None:
        lacks = f"lacks a model's prediction in {self.sheet.label}"
        mend = "Add it, or pass --omit-missing."
        if self.truth is not None and self.truth_row is not None:
            spare = np.zeros(len(self.truth.table), dtype=bool)
            spare[self.truth_row[self.first_row == ABSENT]] = True
            _refuse(self.truth, self.key, spare, f"{lacks}. {mend}")
        lacking = ~complete[self.case_of_row]
        case = self.case_of_row[lacking.argmax()]
        present = set(models.of_row[self.case_of_row == case].tolist())
        absent = [name for model, name in enumerate(models.names) if model not in present]
        _refuse(self.sheet, self.key, lacking, f"{lacks}, of {absent}. {mend}")

    def prediction_rows(self, models: RowModels, kept: Flags) -> Integers:
        """The rows of some complete cases, as a matrix of models by cases."""
        rows = np.flatnonzero(kept[self.case_of_row] & (models.of_row != ABSENT))
        place_of_case = np.cumsum(kept) - 1
        matrix = np.empty((models.rows_per_case, np.count_nonzero(kept)), dtype=np.int64)
        matrix[models.of_row[rows], place_of_case[self.case_of_row[rows]]] = rows
        return matrix


def within_file(sheet: Sheet, key: Sequence[str]) -> Join:
    """The cases of a file that has its own target, in the order in which they first appear."""
    case_of_row = _combined([key_codes([sheet], name) for name in key])
    return Join(key, sheet, case_of_row, _first_rows(case_of_row))


def with_truth(sheet: Sheet, truth: Sheet, key: Sequence[str]) -> Join:
    """The cases of both files, in the order of `truth`.

    The files meet on the columns of the key that `truth` has. The other columns, such as a
    forecast's cutoff, tell apart the cases that one row of `truth` serves.
    """
    shared = [name for name in key if truth.has(name)]
    if not shared:
        raise ColumnNotFoundError(
            f"{truth.label}: no column of --key {list(key)} is among the columns {truth.names}."
        )
    both = _combined([key_codes([truth, sheet], name) for name in shared])
    truth_keys, sheet_keys = np.split(both, [len(truth.table)])
    _refuse(
        truth, key, _is_repeat(truth_keys), "repeats an earlier row. Delete it, or add to --key."
    )

    # A row's partner is the row of `truth` that has the same shared key.
    partner = _positions(pa.array(sheet_keys), among=pa.array(truth_keys))
    unmatched = partner == ABSENT
    stray = f"is not in {truth.label}"
    if unmatched.all():
        example = _key_of_row(truth, key, 0)
        _refuse(sheet, key, unmatched, f"{stray}, whose first key is {example}. Write them alike.")
    if not sheet.omit_missing:
        mend = "Write the keys alike, or pass --omit-missing to drop such rows."
        _refuse(sheet, key, unmatched, f"{stray}. {mend}")

    own = [key_codes([sheet], name) for name in key if name not in shared]
    case_of_row = _combined([codes(sheet_keys), *own])
    first_row = _first_rows(case_of_row)
    # A row of `truth` that nothing predicts is a case too, so that it is refused or counted.
    spare = np.flatnonzero(~np.isin(np.arange(len(truth.table)), partner))
    truth_row = np.concatenate([partner[first_row], spare])
    first_row = np.concatenate([first_row, np.full(len(spare), ABSENT)])

    # The cases are numbered again, in the order of their rows in `truth`.
    order = np.argsort(truth_row, kind="stable")
    new_number = np.argsort(order)
    return Join(key, sheet, new_number[case_of_row], first_row[order], truth, truth_row[order])


def _combined(columns: Sequence[Integers]) -> Integers:
    """One column of codes for several, so that rows share a code if they are equal in all."""
    combined = columns[0]
    for column in columns[1:]:
        combined = codes(combined * (column.max() + 1) + column)
    return combined


def _positions(values: pa.Array, among: pa.Array) -> Integers:
    """Where each value stands among others, or ABSENT."""
    return np.asarray(to_numpy(pc.index_in(values, among).fill_null(ABSENT)), dtype=np.int64)


def _first_rows(keys: Integers) -> Integers:
    """The row in which each distinct key first appears, from the smallest key up."""
    _, rows = np.unique(keys, return_index=True)
    return rows


def _is_repeat(keys: Integers) -> Flags:
    repeated = np.ones(len(keys), dtype=bool)
    repeated[_first_rows(keys)] = False
    return repeated


def _key_of_row(sheet: Sheet, key: Sequence[str], row: int) -> dict[str, str]:
    columns = {name: sheet.find(name, "--key") for name in key if sheet.has(name)}
    return {name: sheet.text(column)[row].as_py() for name, column in columns.items()}


def _refuse(sheet: Sheet, key: Sequence[str], wrong: Flags, fault: str) -> None:
    """Show the key of the first row that is wrong, if any is."""
    if wrong.any():
        row = int(wrong.argmax())
        where = f"row {row + 1} (the first of {wrong.sum():,})"
        shown = _key_of_row(sheet, key, row)
        raise InputError(f"{sheet.label}: {where}, with the key {shown}, {fault}")
