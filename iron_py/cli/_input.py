"""What each command takes from a file, and what it leaves."""

import re
import warnings
from argparse import Namespace
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats
from .._relevance.control import PhiControl
from .._reports.summary import target_summary
from ._join import Join, codes, labels
from ._sheet import Sheet
from ._text import plain

#: Names such as row_id and StoreID. Such a column is a model only if --models names it.
_ID = re.compile(r"(?i:[ ._-](id|key)$|^id[ ._-]|^(key|rowid)$)|[a-z]I[dD]$")
_MODEL = re.compile(r"(?i)model|method|algo|learner|estimator")
_OTHER_CASES = (
    "--omit-missing drops other cases from each group of --by, so they cannot be ranked. Pass "
    "--key COL to identify a case, and if the groups are models, --long in place of --by."
)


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
    by: dict[str, Any] | None = None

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


def read_input(args: Namespace, path: str | None) -> Input:
    """A file's target alone."""
    sheet = Sheet(path, args)
    return _keep(sheet, sheet.numbers([sheet.target], "choose another --target")[0], {}, {})


def read_models(args: Namespace) -> Input:
    """The target and each model's predictions, as one wide file would hold them."""
    if (args.truth or args.long) and not args.key:
        raise ValueError("--truth and --long need --key COL, the columns that identify a case.")
    if plain(args.target or "") in map(plain, args.key):
        raise ValueError("--key names the target. Take it out.")
    try:
        truth = sheet = Sheet(args.truth or args.file, args)
    except ValueError as error:
        elsewhere = " If the target is in another file, pass that as --truth, with --key."
        raise ValueError(f"{error}{elsewhere * (' is not among' in str(error))}") from None
    if args.truth:  # With no target in this file, the key shows which row is the header.
        try:
            sheet = Sheet(args.file, Namespace(**vars(args) | {"target": args.key[0]}))
        except ValueError as error:
            raise ValueError(str(error).replace("--target", "--key")) from None
    by = {name: sheet if plain(name) in map(plain, sheet.names) else truth for name in args.by}
    columns, left_out = _models(args, sheet, [sheet.find(n, "--by") for n in by if by[n] is sheet])
    mend, names = "choose columns with --models", [sheet.names[column] for column in columns]
    own = columns if args.truth else [sheet.target, *columns]
    parsed = sheet.numbers(own, mend)
    y, *preds = [*truth.numbers([truth.target], mend), *parsed] if args.truth else parsed
    if args.omit_missing and len(columns) > 1 and not args.models:
        for column, values in zip(columns, preds, strict=True):
            if (gaps := np.isnan(values) & (bool(args.truth) | ~np.isnan(parsed[0]))).any():
                fault = "would drop its row for every model, but the column may be a feature"
                raise sheet.cell_error(column, gaps, f"{fault}. Name the models with --models.")
    complete = sheet.complete(own, parsed)
    groups = {name: labels(name, home, option="--by") for name, home in by.items()}
    if args.key:
        join = Join(sheet, truth, args.key, args.long)
        truth.complete([truth.target], [y])
        y = y[join.first_rows(truth, truth.names[truth.target], y)]
        complete, rows = join.complete(sheet, truth, complete & ~np.isnan(y[join.case[sheet]]))
        preds = [values[one_model] for values in preds for one_model in rows]
        names = join.models if args.long else names
        groups = {n: g.take(join.first_rows(by[n], n, codes(g))) for n, g in groups.items()}
    elif not complete.all():
        if by and len(preds) == 1 and (~complete & ~np.isnan(y)).any():
            if any(map(_MODEL.search, by)):
                raise ValueError(_OTHER_CASES)
            warnings.warn(_OTHER_CASES, stacklevel=1)
        preds = [values[complete] for values in preds]
    label = f"{sheet.label} joined with {truth.label}" if args.truth else sheet.label
    target, models = truth.names[truth.target], dict(zip(names, preds, strict=True))
    for opened in {sheet, truth}:
        opened.close()
    kept = {name: group.filter(complete) for name, group in groups.items()} or None
    return Input(label, target, y[complete], models, left_out, y[~complete], kept)


def _models(args: Namespace, sheet: Sheet, by: list[int]) -> tuple[list[int], dict[str, str]]:
    keys = [sheet.find(name, "--key or --long") for name in (*args.key, args.long) if name]
    if args.long and keys[-1] in keys[:-1] + by:
        raise ValueError("--long names the models, so take its column out of --by and --key.")
    columns, left_out = sheet.others(args.models, "--models", keys + by)
    ids = [c for c in columns if c in keys or (not args.models and _ID.search(sheet.names[c]))]
    columns = [column for column in columns if column not in ids]
    named = {plain(sheet.names[column]) for column in columns if not args.models}
    several = len(columns) > 1 and (args.long or plain(args.target or "") in named)
    if several or (args.key and not columns):
        fault = f"{'More than one' if columns else 'No'} column of predictions is left"
        raise ValueError(f"{sheet.label}: {fault}, of {sheet.names}. Pass --models.")
    return columns, left_out | {sheet.names[column]: "a key" for column in ids}


def read_features(args: Namespace, path: str) -> Input:
    """A study's data set. Only a missing target drops a row."""
    sheet = Sheet(path, args)
    columns, left_out = sheet.others(args.features, "--features", numeric=False)
    named = {sheet.find(name, "--labels") for name in args.labels}
    numeric = [c for c in columns if c not in named and not sheet.is_labels(c)]
    y, *parsed = sheet.numbers([sheet.target, *numeric], mend="name categories with --labels")
    numbers = dict(zip(numeric, parsed, strict=True))
    features = {c: numbers[c] if c in numbers else sheet.labels(c) for c in columns}
    return _keep(sheet, y, features, left_out)


def _keep(sheet: Sheet, y: Floats, columns: dict[int, Any], left_out: dict[str, str]) -> Input:
    complete = sheet.complete([sheet.target], [y])
    rows = slice(None) if complete.all() else complete  # a slice makes no copy
    named = {sheet.names[column]: values[rows] for column, values in columns.items()}
    sheet.close()
    return Input(sheet.label, sheet.names[sheet.target], y[rows], named, left_out, y[~complete])
