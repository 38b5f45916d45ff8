"""Predicting rows with copies of the learner that were not trained on them."""

from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GroupKFold, KFold, check_cv, cross_validate

# Despite its underscore, `_safe_indexing` is in scikit-learn's API reference.
from sklearn.utils import _safe_indexing, get_tags

from .._base.groups import encode
from .._base.input import finite_vector
from .._base.types import Features, Floats, Labels
from ._held_out import HeldOut, Indices
from ._trials import Fold


def learner_folds(
    cv: Any, learner: Any, X: Features, y: Floats, groups: Labels | None
) -> list[Fold]:
    """The folds of rows that `cv` stands for."""
    if isinstance(cv, int | np.integer):
        if isinstance(learner, FrozenEstimator):
            return []  # Nothing is refitted, so `plan_trials` divides the rows, however few.
        if groups is None:
            cv = KFold(cv, shuffle=True, random_state=0)
        else:
            cv = GroupKFold(cv, shuffle=True, random_state=0)

    # A user's own folds may be ranges, lists or masks. Indexing turns them all into positions.
    rows = np.arange(len(y))
    splits = check_cv(cv).split(X, y, groups)
    return [Fold(rows[train], rows[test]) for train, test in splits]


def predict_unseen(
    learner: Any,
    X: Features,
    y: Floats,
    *,
    folds: list[Fold],
    params: dict[str, Any],
    n_jobs: int | None,
) -> tuple[Indices, Floats]:
    """The rows that can be predicted without training on them, and those predictions."""
    if isinstance(learner, FrozenEstimator):
        return np.arange(len(y)), learner.predict(X)

    # cross_val_predict would refuse folds that leave rows out, as those of a time series do.
    results = cross_validate(
        learner,
        X,
        y,
        cv=folds,
        scoring=_no_score,
        params=params,
        n_jobs=n_jobs,
        return_estimator=True,
        error_score="raise",
    )
    preds_by_fold = []
    for model, fold in zip(results["estimator"], folds, strict=True):
        X_test = _safe_indexing(X, fold.test)
        if get_tags(model).input_tags.pairwise:  # A kernel has a column for each training row.
            X_test = _safe_indexing(X_test, fold.train, axis=1)
        preds_by_fold.append(model.predict(X_test))
    rows = np.concatenate([fold.test for fold in folds])
    return rows, np.concatenate(preds_by_fold)


def _no_score(model: Any, X: Features, y: Floats) -> float:
    """`cross_validate` must have a scorer, but only its fitted models are wanted."""
    return 0.0


def held_out_cases(
    rows: Indices, preds: Floats, *, trues: Floats, weights: Floats, groups: Labels | None
) -> HeldOut:
    """The cases of the predicted `rows` that have any weight.

    `preds` has a value for each of `rows`. The other arguments have one for each row of the data.
    """
    counted = weights[rows] > 0
    if not counted.any():
        raise ValueError("sample_weight is 0 on every row that cv holds out. Pass other folds.")
    preds = finite_vector(preds, "The learner's prediction")
    preds = preds[counted]
    rows = rows[counted]
    if groups is None:
        units = rows
    else:
        group_codes, _ = encode(groups, "groups", len(trues))
        units = group_codes[rows]
    return HeldOut(trues=trues[rows], preds=preds, weights=weights[rows], rows=rows, units=units)
