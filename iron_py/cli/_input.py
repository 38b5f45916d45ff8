"""What each command takes from a file, and what it leaves."""

from argparse import Namespace
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._reports.summary import target_summary
from ._sheet import Sheet


class Input(NamedTuple):
    label: str
    target: str
    y: Floats
    #: The models' predictions, or a study's features.
    columns: dict[str, Any]
    left_out: dict[str, str]
    #: The targets of the rows that --omit-missing dropped.
    dropped: Floats
    #: The labels in the columns of --by.
    by: dict[int, Any] | None = None

    @property
    def omitted(self) -> int:
        return len(self.dropped)

    def omitted_rare(self, ph: PhiControl | None) -> int:
        return 0 if np.isnan(self.dropped).all() else target_summary(self.dropped, ph).rare

    def describe(self, ph: PhiControl | None = None) -> str:
        lines = [f"{len(self.y):,} rows of {self.label}, with target {self.target!r}."]
        if self.omitted:
            lines.append(
                f"Dropped {self.omitted:,} rows with a missing cell: {self.omitted_rare(ph):,} "
                f"were rare, and {np.isnan(self.dropped).sum():,} had no target."
            )
        if self.left_out:
            lines.append(f"Left out: {', '.join(f'{k} ({v})' for k, v in self.left_out.items())}.")
        return "\n".join(lines)


def read_input(args: Namespace, path: str | None, with_models: bool = False) -> Input:
    sheet = Sheet(path, args)
    by = [sheet.find(name, "--by") for name in getattr(args, "by", ()) if with_models]
    columns, left_out = sheet.others(args.models, "--models", by) if with_models else ([], {})
    y, *preds = sheet.numbers([sheet.target, *columns], mend="choose columns with --models")
    if args.omit_missing and len(columns) > 1 and not args.models:
        for column, values in zip(columns, preds, strict=True):
            if (gaps := np.isnan(values) & ~np.isnan(y)).any():
                fault = "would drop its row for every model, but the column may be a feature"
                raise sheet.cell_error(column, gaps, f"{fault}. Name the models with --models.")
    complete = sheet.complete([sheet.target, *columns], [y, *preds])
    labels = {column: sheet.text(column).filter(complete) for column in by} or None
    kept = _keep(sheet, complete, y, dict(zip(columns, preds, strict=True)), left_out)
    return kept._replace(by=labels)


def read_features(args: Namespace, path: str) -> Input:
    """A study's data set. Only a missing target drops a row."""
    sheet = Sheet(path, args)
    columns, left_out = sheet.others(args.features, "--features", numeric=False)
    labels = {sheet.find(name, "--labels") for name in args.labels}
    numeric = [c for c in columns if c not in labels and not sheet.is_labels(c)]
    y, *parsed = sheet.numbers([sheet.target, *numeric], mend="name categories with --labels")
    numbers = dict(zip(numeric, parsed, strict=True))
    features = {c: numbers[c] if c in numbers else sheet.labels(c) for c in columns}
    return _keep(sheet, sheet.complete([sheet.target], [y]), y, features, left_out)


def _keep(
    sheet: Sheet, complete: Any, y: Floats, columns: dict[int, Any], left_out: dict[str, str]
) -> Input:
    rows = slice(None) if complete.all() else complete  # a slice makes no copy
    named = {sheet.names[column]: values[rows] for column, values in columns.items()}
    sheet.close()
    return Input(sheet.label, sheet.names[sheet.target], y[rows], named, left_out, y[~complete])
