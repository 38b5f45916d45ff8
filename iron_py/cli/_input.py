"""What each command takes from a file, and what it leaves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._reports.summary import target_summary
from ._arrow import Flags
from ._columns import choose_columns, is_labels
from ._numbers import complete_rows, read_column
from ._options import Reading
from ._sheet import Sheet
from ._totals import refuse_summary_rows


class Input(NamedTuple):
    """The cases that a command works on, whichever files and layout they came from."""

    #: What messages call the file, and the name of its column of true values.
    label: str
    target: str
    y: Floats
    #: The models' predictions, or a study's features.
    columns: dict[str, Any]
    #: The reason for each column that is not used, by its name.
    left_out: dict[str, str]
    #: The targets of the cases that --omit-missing dropped.
    dropped: Floats
    #: The labels in the columns of --by.
    by: dict[str, Any] | None = None
    #: The numbers in the column of --weight.
    weights: Floats | None = None
    #: How many rows of a long file were dropped because they name no model.
    without_model: int = 0
    #: Sentences about how the rows were matched and weighted.
    notes: Sequence[str] = ()

    @property
    def omitted(self) -> int:
        return len(self.dropped)

    def omitted_rare(self, ph: PhiControl | None, threshold: float) -> int:
        if np.isnan(self.dropped).all():
            return 0
        return target_summary(self.dropped, ph, threshold=threshold).rare

    def describe(self, ph: PhiControl | None = None, threshold: float = 1) -> str:
        lines = [f"{len(self.y):,} rows of {self.label}, with target {self.target!r}.", *self.notes]
        if self.omitted:
            rare = self.omitted_rare(ph, threshold)
            lines.append(
                f"Dropped {self.omitted:,} rows with a missing cell: {rare:,} "
                f"were rare, and {np.isnan(self.dropped).sum():,} had no target."
            )
        if self.without_model:
            lines.append(f"Dropped {self.without_model:,} rows that name no model.")
        if self.left_out:
            reasons = [f"{name} ({reason})" for name, reason in self.left_out.items()]
            lines.append(f"Left out: {', '.join(reasons)}.")
        return "\n".join(lines)


def read_numbers(sheet: Sheet, columns: Sequence[int], mend: str) -> list[Floats]:
    """Targets or predictions, with NaN for missing cells. Every row must be a case."""
    parsed = [read_column(sheet, column, mend) for column in columns]
    refuse_summary_rows(sheet, columns, parsed)
    return parsed


def read_target(path: str | None, target: str | None, reading: Reading) -> Input:
    """A file's target alone."""
    sheet = Sheet(path, target, reading)
    (y,) = read_numbers(sheet, [sheet.anchor], mend="choose another --target")
    return _rows_with_target(sheet, y, columns={}, left_out={})


def read_features(
    path: str,
    target: str | None,
    reading: Reading,
    features: Sequence[str] | None,
    labels: Sequence[str],
) -> Input:
    """A study's data set. Only a missing target drops a row."""
    sheet = Sheet(path, target, reading)
    reserved = {sheet.anchor: "the target"}
    columns, left_out = choose_columns(
        sheet, features, "--features", reserved=reserved, allow_labels=True
    )
    categories = {sheet.find(name, "--labels") for name in labels}
    numeric = [
        column for column in columns if column not in categories and not is_labels(sheet, column)
    ]
    y, *parsed = read_numbers(sheet, [sheet.anchor, *numeric], mend="name categories with --labels")
    numbers = dict(zip(numeric, parsed, strict=True))
    values: dict[int, Any] = {}
    for column in columns:
        values[column] = numbers[column] if column in numbers else sheet.labels(column)
    return _rows_with_target(sheet, y, values, left_out)


def _rows_with_target(
    sheet: Sheet, y: Floats, columns: dict[int, Any], left_out: dict[str, str]
) -> Input:
    complete = complete_rows(sheet, [sheet.anchor], [y])
    rows = row_index(complete)
    named = {sheet.names[column]: values[rows] for column, values in columns.items()}
    sheet.close()
    return Input(
        label=sheet.label,
        target=sheet.names[sheet.anchor],
        y=y[rows],
        columns=named,
        left_out=left_out,
        dropped=y[~complete],
    )


def row_index(kept: Flags) -> Flags | slice:
    """An index for these rows. If all are kept it is a slice, which saves a copy in memory."""
    if kept.all():
        return slice(None)
    return kept
