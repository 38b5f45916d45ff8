"""The paper's two experiments: selection by MSE or SERA, and optimisation of SERA."""

import warnings
from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid, RepeatedKFold, train_test_split

from .._base.input import columns_of, finite_vector, same_length
from .._base.options import whole_number
from .._base.types import Features
from .._base.warning import RelevanceWarning
from .._relevance.fit import phi_control
from ..datasets import Dataset
from ._learners import Learner, default_learners
from ._results import Candidate, Study, select
from ._runner import Failure, Task, run_tasks
from ._tasks import Split, Table, configured, cross_validate, describe, hyperband

#: A data set, a learner, and a candidate's place in its grid or None for a whole search.
Key = tuple[str, str, Any]


def run_study(
    datasets: Mapping[str, Any],
    learners: Mapping[str, Any] | None = None,
    *,
    optimise: bool = True,
    folder: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    fit_options: Mapping[str, Any] | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> Study:
    """Ask whether SERA selects other models than MSE does, and whether optimising it helps.

    Selection runs every grid under 2x5-fold cross-validation, with relevance fitted on each
    training fold. Optimisation splits the rows 70/30, fits relevance on the 70, minimises SERA
    there by grid search and by Hyperband, and scores the refitted winners on the 30.

    Parameters
    ----------
    datasets
        By name, an `(X, y)` pair or a `Dataset`, of at least 20 rows.
    learners
        By name, a `Learner` or an `(estimator, grid)` pair. The default is `default_learners()`.
    optimise
        False runs selection alone.
    folder
        Keep finished work here. A later call resumes from it: it refits each candidate on one
        fold, and reuses the saved result only if data, settings and that fold's scores are equal.
    max_rows
        Use a random sample of this many rows of each larger data set.
    fit_options
        Arguments of `phi_control`, such as `{"extr_type": "high"}`.
    random_state
        Seeds the samples, the splits, Hyperband, and any learner that has no seed.
    n_jobs
        As for joblib. For a Dask cluster, call this inside `joblib.parallel_config("dask")`.
    progress
        Show progress bars on standard error.
    """
    seed, options = whole_number(random_state, "random_state", 0), dict(fit_options or {})
    cap = None if max_rows is None else whole_number(max_rows, "max_rows", 20)
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError("datasets must map at least one name to an (X, y) pair or a Dataset.")
    tables = {name: _table(name, data, cap, seed, options) for name, data in datasets.items()}
    chosen = _learners(default_learners() if learners is None else learners)
    run = _Run(chosen, seed, None if folder is None else Path(folder), n_jobs, progress)

    folds = {name: (table, _folds(table, seed, options)) for name, table in tables.items()}
    selection = run.grids("selection", folds)
    tested = _optimise(run, tables, selection, options) if optimise else []
    return Study.from_rows(selection, tested, run.failures)


class _Run:
    """Runs the stages of one study, and collects what fails in them."""

    def __init__(
        self,
        learners: dict[str, Learner],
        seed: int,
        folder: Path | None,
        n_jobs: int | None,
        progress: bool,
    ) -> None:
        self.learners, self.seed = learners, seed
        self.folder, self.n_jobs, self.progress = folder, n_jobs, progress
        self.failures: list[tuple[str, ...]] = []

    def stage(self, stage: str, tasks: Mapping[Key, Task]) -> dict[Key, Any]:
        """The results of the tasks that worked."""
        results = run_tasks(tasks, self.folder, self.n_jobs, stage if self.progress else None)
        self.failures += [
            (name, learner, describe(self.params(learner, index)), stage, result)
            for (name, learner, index), result in results.items()
            if isinstance(result, Failure)
        ]
        return {key: r for key, r in results.items() if not isinstance(r, Failure)}

    def params(self, learner: str, index: int | None) -> dict[str, Any]:
        return {} if index is None else ParameterGrid(self.learners[learner].grid)[index]

    def model(self, learner: str, index: int) -> Any:
        return configured(self.learners[learner].estimator, self.params(learner, index), self.seed)

    def grids(
        self, stage: str, sets: Mapping[str, tuple[Table, list[Split]]]
    ) -> dict[str, list[Candidate]]:
        """For each data set, the candidates that worked on every fold."""
        tasks: dict[Key, Task] = {
            (name, learner, index): partial(cross_validate, self.model(learner, index), *data)
            for name, data in sets.items()
            for learner, (_, grid, _) in self.learners.items()
            for index in range(len(ParameterGrid(grid)))
        }
        found: dict[str, list[Candidate]] = {name: [] for name in sets}
        for (name, learner, index), scores in self.stage(stage, tasks).items():
            found[name].append(Candidate(learner, index, self.params(learner, index), scores))
        return found


def _folds(table: Table, seed: int, options: dict[str, Any]) -> list[Split]:
    """2x5 folds, with relevance fitted on each training part."""
    # These warnings have come once for the data set, and need not for each of its folds.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        return [
            Split(train, test, phi_control(table.y[train], **options))
            for train, test in _splitter(seed).split(table.y)
        ]


def _splitter(seed: int) -> RepeatedKFold:
    return RepeatedKFold(n_splits=5, n_repeats=2, random_state=seed)


def _optimise(
    run: _Run, tables: dict[str, Table], selection: dict[str, list[Candidate]], options: Any
) -> list[tuple[Any, ...]]:
    """Rows of (data set, method, learner, parameters, test scores)."""
    splits, folds = {}, {}
    for name, table in tables.items():
        train, test = train_test_split(
            np.arange(len(table.y)), test_size=0.3, random_state=run.seed
        )
        ph = phi_control(table.y[train], **options)
        splits[name] = Split(train, test, ph)
        inner = _splitter(run.seed).split(train)
        folds[name] = table, [Split(train[a], train[b], ph) for a, b in inner]
    searched = run.grids("grid search", folds)

    winners = []
    refits: dict[Key, Task] = {}
    for name, split in splits.items():
        for method, candidates, metric in (
            ("grid", searched[name], "sera"),
            ("grid_mse", searched[name], "mse"),
            ("selected_sera", selection[name], "sera"),
            ("selected_mse", selection[name], "mse"),
        ):
            if candidates:
                best = select(candidates, metric)
                key, model = (name, best.learner, best.place), run.model(best.learner, best.place)
                winners.append((key, (name, method, best.learner, describe(best.params))))
                refits[key] = partial(cross_validate, model, tables[name], [split])
    scores = run.stage("refit", refits)
    rows = [(*row, scores[key]) for key, row in winners if key in scores]

    searches: dict[Key, Task] = {
        (name, learner, None): partial(
            hyperband, estimator, space or grid, *folds[name], split, run.seed
        )
        for name, split in splits.items()
        for learner, (estimator, grid, space) in run.learners.items()
    }
    leaders: dict[str, tuple[Any, ...]] = {}
    for (name, learner, _), found in run.stage("Hyperband", searches).items():
        if found["failed"]:
            run.failures.append(
                (name, learner, "", "Hyperband", f"{found['failed']} evaluations failed")
            )
        if name not in leaders or found["cv_sera"] < leaders[name][-1]["cv_sera"]:
            leaders[name] = name, "hyperband", learner, found["params"], found
    return rows + list(leaders.values())


def _table(name: str, data: Any, cap: int | None, seed: int, options: dict[str, Any]) -> Table:
    """A data set, checked before any long work starts."""
    label = f"datasets[{name!r}]"
    if isinstance(data, Dataset):
        data = data.X, data.y
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError(f"{label} must be an (X, y) pair or a Dataset, not {type(data).__name__}.")
    X, y = _frame(data[0], label), finite_vector(data[1], f"The target of {label}")
    same_length(X, f"X of {label}", len(y))
    if len(y) < 20 or not X.shape[1]:
        raise ValueError(f"{label} has X of shape {X.shape}. A study needs 20 rows and a feature.")
    table = Table(X, y)
    if cap is not None and len(y) > cap:
        table = table.rows(np.sort(np.random.RandomState(seed).permutation(len(y))[:cap]))
    phi_control(table.y, **options)  # bad options and degenerate targets show now
    return table


def _frame(X: Features, label: str) -> Any:
    if not isinstance(X, pd.DataFrame) and (columns := columns_of(X, label)):
        X = {name: np.asarray(column) for name, column in columns.items()}
    return pd.DataFrame(X).infer_objects().rename(columns=str).reset_index(drop=True)


def _learners(learners: Mapping[str, Any]) -> dict[str, Learner]:
    if not isinstance(learners, Mapping) or not learners:
        raise ValueError("learners must map at least one name to an (estimator, grid) pair.")
    checked = {}
    for name, learner in learners.items():
        try:
            checked[name] = Learner(*learner)
            for params in ParameterGrid(checked[name].grid):
                configured(checked[name].estimator, params, 0)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"learners[{name!r}] must be an estimator and a grid of its parameters: {error}"
            ) from error
    return checked
