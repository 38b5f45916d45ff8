"""The target and each model's predictions, from each layout that their files may have."""

import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.types import Floats
from . import _join
from ._arrow import Flags
from ._cells import plain
from ._columns import ColumnChoice, choose_columns
from ._errors import ColumnNotFoundError, InputError, OptionError
from ._input import Input, read_numbers, row_index
from ._labels import group_labels
from ._numbers import complete_rows, read_column
from ._options import Reading, Roles
from ._sheet import Sheet

#: Names such as row_id, StoreID and tidymodels' .row are models only if --models names them.
_ID = re.compile(r"(?i:[ ._-](id|key)$|^id[ ._-]|^(key|rowid)$)|[a-z]I[dD]$|^\.(row|iter)$")
#: A column of --by with such a name seems to name models.
_MODEL = re.compile(r"(?i)model|method|algo|learner|estimator")
_CHOOSE_MODELS = "choose columns with --models"
_OTHER_CASES = (
    "--omit-missing drops other cases from each group of --by, so they cannot be ranked. Pass "
    "--key COL to identify a case, and if the groups are models, --long in place of --by."
)


class _Predictions(NamedTuple):
    """The numbers in a file of predictions, row by row."""

    columns: dict[str, Floats]
    left_out: dict[str, str]
    #: The target, if it is in this file.
    y: Floats | None
    #: Which rows have all these numbers.
    filled: Flags


def read_models(path: str | None, truth: str | None, roles: Roles, reading: Reading) -> Input:
    """The target and each model's predictions, as one wide file would hold them."""
    if (truth or roles.long) and not roles.key:
        raise OptionError("--truth and --long need --key COL, the columns that identify a case.")
    _refuse_target_in("--key", roles.key, roles.target)
    if roles.weight:
        _refuse_target_in("--weight", [roles.weight], roles.target)
    if truth:
        return _read_two_files(path, truth, roles, reading)
    try:
        sheet = Sheet(path, roles.target, reading)
    except ColumnNotFoundError as error:
        hint = "If the target is in another file, pass that as --truth, with --key."
        raise ColumnNotFoundError(f"{error} {hint}") from None
    if roles.key:
        return _read_keyed_file(sheet, roles)
    return _read_wide_file(sheet, roles)


def _refuse_target_in(option: str, names: Sequence[str], target: str | None) -> None:
    if target and any(plain(name) == plain(target) for name in names):
        raise OptionError(f"{option} names the target. Take it out.")


def _read_wide_file(sheet: Sheet, roles: Roles) -> Input:
    """One file with no key, in which each row is a case."""
    columns, left_out, y, complete = _read_predictions(sheet, roles, target=sheet.anchor)
    assert y is not None
    weights = None
    if roles.weight:
        weights = _read_weights(sheet, roles.weight)
        complete = complete & ~np.isnan(weights)
        _refuse_no_case(sheet, complete)
    groups = {name: group_labels(sheet, name) for name in roles.by}
    sheet.close()

    dropped = y[~complete]
    if groups and len(columns) == 1 and not np.isnan(dropped).all():
        if any(_MODEL.search(name) for name in groups):
            raise InputError(_OTHER_CASES)
        warnings.warn(_OTHER_CASES, stacklevel=1)
    rows = row_index(complete)
    return Input(
        label=sheet.label,
        target=sheet.names[sheet.anchor],
        y=y[rows],
        columns={name: values[rows] for name, values in columns.items()},
        left_out=left_out,
        dropped=dropped,
        by={name: labels.filter(complete) for name, labels in groups.items()} or None,
        weights=None if weights is None else weights[rows],
        notes=_weight_note(roles),
    )


def _read_keyed_file(sheet: Sheet, roles: Roles) -> Input:
    """One file with the target, in which the key says which rows are one case."""
    predictions = _read_predictions(sheet, roles, target=sheet.anchor)
    assert predictions.y is not None
    join = _join.within_file(sheet, roles.key)
    target = sheet.names[sheet.anchor]
    y = join.numbers(sheet, target, predictions.y)
    data = _complete_cases(join, roles, predictions, target, y)
    sheet.close()
    return data


def _read_two_files(path: str | None, truth_path: str, roles: Roles, reading: Reading) -> Input:
    """A file of predictions, and a file with the target."""
    truth = Sheet(truth_path, roles.target, reading)
    sheet = Sheet(path, roles.key[0], reading, option="--key")
    predictions = _read_predictions(sheet, roles, target=None)
    (targets,) = read_numbers(truth, [truth.anchor], mend="choose another --target")
    complete_rows(truth, [truth.anchor], [targets])
    join = _join.with_truth(sheet, truth, roles.key)
    target = truth.names[truth.anchor]
    y = join.numbers(truth, target, targets)
    data = _complete_cases(join, roles, predictions, target, y)
    sheet.close()
    truth.close()
    return data._replace(label=f"{sheet.label} joined with {truth.label}")


def _complete_cases(
    join: _join.Join, roles: Roles, predictions: _Predictions, target: str, y: Floats
) -> Input:
    """The cases that have a target, a weight and every model's prediction."""
    models = _join.models_of_rows(join.sheet, roles.long)
    complete = join.complete_cases(models, predictions.filled) & ~np.isnan(y)
    weights = None
    if roles.weight:
        home = _home_of(roles.weight, join)
        weights = join.numbers(home, roles.weight, _read_weights(home, roles.weight))
        complete &= ~np.isnan(weights)
    _refuse_no_case(join.sheet, complete)

    groups = {}
    for name in roles.by:
        home = _home_of(name, join)
        groups[name] = join.labels(home, name, group_labels(home, name)).filter(complete)

    rows = join.prediction_rows(models, complete)
    if roles.long:
        (values,) = predictions.columns.values()
        columns = {name: values[rows[model]] for model, name in enumerate(models.names)}
    else:
        columns = {name: values[rows[0]] for name, values in predictions.columns.items()}
    return Input(
        label=join.sheet.label,
        target=target,
        y=y[complete],
        columns=columns,
        left_out=predictions.left_out,
        dropped=y[~complete],
        by=groups or None,
        weights=None if weights is None else weights[complete],
        without_model=int(np.count_nonzero(models.of_row == _join.ABSENT)),
        notes=join.describe() + _weight_note(roles),
    )


def _home_of(name: str, join: _join.Join) -> Sheet:
    """The file in which to look for a column. The file of predictions goes first."""
    if join.truth is None or join.sheet.has(name):
        return join.sheet
    return join.truth


def _refuse_no_case(sheet: Sheet, complete: Flags) -> None:
    if not complete.any():
        raise InputError(
            f"{sheet.label}: No case is complete. Each lacks its target, its weight or some "
            "model's prediction, so check --key, or leave out the model that has other cases."
        )


def _read_weights(sheet: Sheet, name: str) -> Floats:
    column = sheet.find(name, "--weight")
    weights = read_column(sheet, column, mend="choose another --weight")
    complete_rows(sheet, [column], [weights])
    negative = weights < 0
    if negative.any():
        raise sheet.cell_error(column, negative, "is negative, but a --weight must be 0 or more.")
    return weights


def _weight_note(roles: Roles) -> list[str]:
    return [f"Cases are weighted by {roles.weight!r}."] if roles.weight else []


def _read_predictions(sheet: Sheet, roles: Roles, target: int | None) -> _Predictions:
    models, left_out = _model_columns(sheet, roles, target)
    columns = models if target is None else [target, *models]
    parsed = read_numbers(sheet, columns, mend=_CHOOSE_MODELS)
    numbers = dict(zip(columns, parsed, strict=True))
    y = None if target is None else numbers[target]
    if sheet.omit_missing and len(models) > 1 and not roles.models:
        for column in models:
            _refuse_gaps_of_a_feature(sheet, column, numbers[column], y)
    named = {sheet.names[column]: numbers[column] for column in models}
    return _Predictions(named, left_out, y, filled=complete_rows(sheet, columns, parsed))


def _refuse_gaps_of_a_feature(sheet: Sheet, column: int, values: Floats, y: Floats | None) -> None:
    gaps = np.isnan(values)
    if y is not None:
        gaps &= ~np.isnan(y)
    if gaps.any():
        fault = "would drop its row for every model, but the column may be a feature"
        raise sheet.cell_error(column, gaps, f"{fault}. Name the models with --models.")


def _model_columns(sheet: Sheet, roles: Roles, target: int | None) -> ColumnChoice:
    """The columns of predictions, and why each other one is left out."""
    keys = [sheet.find(name, "--key") for name in roles.key]
    groups = [sheet.find(name, "--by") for name in roles.by if sheet.has(name)]
    if roles.long:
        long = sheet.find(roles.long, "--long")
        if long in keys or long in groups:
            raise OptionError("--long names the models, so take its column out of --by and --key.")
        keys.append(long)
    reserved = {}
    if target is not None:
        reserved[target] = "the target"
    if roles.weight and sheet.has(roles.weight):
        reserved[sheet.find(roles.weight, "--weight")] = "the column of --weight"
    candidates, left_out = choose_columns(
        sheet, roles.models, "--models", reserved=reserved, taken=keys + groups
    )

    columns = []
    for column in candidates:
        name = sheet.names[column]
        if column in keys or (not roles.models and _ID.search(name)):
            left_out[name] = "a key"
        else:
            columns.append(column)
    _refuse_unclear_models(sheet, roles, columns)
    return ColumnChoice(columns, left_out)


def _refuse_unclear_models(sheet: Sheet, roles: Roles, columns: Sequence[int]) -> None:
    # Beside other columns, one with the target's name may be a copy of the target, or a model.
    names = [plain(sheet.names[column]) for column in columns]
    may_be_target = not roles.models and plain(roles.target or "") in names
    if len(columns) > 1 and (roles.long or may_be_target):
        fault = "More than one column of predictions is left"
    elif roles.key and not columns:
        fault = "No column of predictions is left"
    else:
        return
    raise sheet.error(f"{fault}, of {sheet.names}. Pass --models.")
