"""Checking the data sets, learners and options that `run_study` is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from .._base.groups import Codes, encode
from .._base.input import columns_of, finite_target, same_length
from .._base.types import Features, Labels
from ..datasets import Dataset
from ._learners import Learner
from ._tasks import StudyData, configured

#: A study refuses a data set with fewer rows than this.
MIN_ROWS = 20


def by_dataset(option: Any, name: str, datasets: Mapping[str, Any]) -> Mapping[str, Any]:
    """An option by data set, whether it was given that way or once for all."""
    if option is None:
        return {}
    # A control in R's form is a mapping too, but it is one value for all data sets.
    if not isinstance(option, Mapping) or "control.pts" in option:
        return dict.fromkeys(datasets, option)
    unknown = option.keys() - datasets.keys()
    if unknown:
        raise ValueError(f"{name} names {sorted(unknown)}, but datasets has {list(datasets)}.")
    return option


def checked_data(
    data: Any, label: str, groups: Labels | None, max_rows: int | None, seed: int
) -> tuple[StudyData, Codes | None]:
    """A checked data set, and its rows' groups. A sample keeps the rows' order."""
    if isinstance(data, Dataset):
        data = (data.X, data.y)
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError(f"{label} must be an (X, y) pair or a Dataset, not {type(data).__name__}.")
    features, target = data
    X = _as_pandas(features, label)
    y = finite_target(target, f"The target of {label}")
    same_length(X, f"X of {label}", len(y))
    if len(y) < MIN_ROWS or X.shape[1] == 0:
        raise ValueError(
            f"{label} has X of shape {X.shape}. A study needs {MIN_ROWS} rows and a feature."
        )

    shuffled = np.random.RandomState(seed).permutation(len(y))
    rows = np.sort(shuffled[:max_rows])
    sample = StudyData(X, y).rows(rows)
    if groups is None:
        return sample, None
    codes, _ = encode(groups, f"groups of {label}", len(y))
    return sample, codes[rows]


def _as_pandas(X: Features, label: str) -> Any:
    """A data frame whose columns are named by text, and whose rows are numbered from 0."""
    if not isinstance(X, pd.DataFrame):
        columns = columns_of(X, label)
        if columns:
            X = {name: np.asarray(column) for name, column in columns.items()}
    frame = pd.DataFrame(X).infer_objects()
    return frame.rename(columns=str).reset_index(drop=True)


def checked_learners(learners: Mapping[str, Any]) -> dict[str, Learner]:
    """Each as a `Learner` whose estimator accepts every candidate of its grid."""
    if not isinstance(learners, Mapping) or not learners:
        raise ValueError("learners must map at least one name to an (estimator, grid) pair.")
    checked = {}
    for name, given in learners.items():
        try:
            learner = Learner(*given)
            for params in ParameterGrid(learner.grid):
                configured(learner.estimator, params, seed=0)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"learners[{name!r}] must be an estimator and a grid of its parameters: {error}"
            ) from error
        checked[name] = learner
    return checked
