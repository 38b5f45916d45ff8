"""The paper's two experiments: selection by MSE or SERA, and optimisation of SERA."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from .._base.groups import Codes, encode
from .._base.input import columns_of, finite_target, same_length
from .._base.options import whole_number
from .._base.types import Features, Labels
from .._relevance.control import Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ..datasets import Dataset
from ._design import Design
from ._learners import Learner, default_learners
from ._results import Candidate, Study, select, study_of
from ._runner import Failure, Task, run_tasks
from ._tasks import Split, Table, configured, cross_validate, describe, hyperband

#: A data set, a learner, and a candidate's place in its grid or None for a whole search.
Key = tuple[str, str, Any]


def run_study(
    datasets: Mapping[str, Any],
    learners: Mapping[str, Any] | None = None,
    *,
    cv: Any = None,
    groups: Mapping[str, Labels] | Labels | None = None,
    ph: Mapping[str, Relevance] | Relevance | None = None,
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
    cv
        A splitter, or a number of shuffled folds, in place of 2x5. If its folds always test on
        later rows than they train on, the last 30% of the rows are the test part.
    groups
        By data set, a label for each row. No group is then both trained and tested on.
    ph
        A relevance function for all data sets, or one for each by name, in place of fitted ones.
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

    Returns
    -------
    Study
        The scores, the selected models and the failures, as tables.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from iron_py.study import run_study
    >>> y = np.exp(np.linspace(0, 3, 40))
    >>> data, learners = {"toy": (y[:, None], y)}, {"ridge": (Ridge(), {"alpha": [0.01, 100]})}
    >>> run_study(data, learners, cv=2, optimise=False, n_jobs=1, progress=False)
    MSE and SERA select different models on 0 of 1 data sets.
    """
    seed, options = whole_number(random_state, "random_state", 0), dict(fit_options or {})
    cap = None if max_rows is None else whole_number(max_rows, "max_rows", 20)
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError("datasets must map at least one name to an (X, y) pair or a Dataset.")
    if ph is not None and options:
        raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
    if groups is not None and not isinstance(groups, Mapping) and len(datasets) > 1:
        raise ValueError("groups must map each data set's name to its labels.")
    labels, controls = _for_each(groups, "groups", datasets), _for_each(ph, "ph", datasets)
    chosen = _learners(default_learners() if learners is None else learners)
    run = _Run(chosen, seed, None if folder is None else Path(folder), n_jobs, progress)

    # Everything is split first, so that a fault shows before any long work.
    folds, splits, inner = {}, {}, {}
    for name, data in datasets.items():
        label = f"datasets[{name!r}]"
        table, codes = _table(label, data, labels.get(name), cap, seed)
        own = as_relevance(controls[name], "ph") if name in controls else None
        if own is None:
            phi_control(table.y, **options)  # The folds are silent, so any warning must come here.
        elif not phi(table.y, own).any():
            raise ValueError(
                f"ph gives relevance 0 to every case of {label}. Pass one in its units."
            )
        design = Design(label, table.y, codes, own, options, cv, seed)
        folds[name] = table, design.folds()
        if optimise:
            splits[name] = design.holdout(folds[name][1])
            inner[name] = table, design.folds(within=splits[name])
    selection = run.grids("selection", folds)
    tested = _optimise(run, splits, inner, selection) if optimise else []
    return study_of(selection, tested, run.failures)


@dataclass
class _Run:
    """Runs the stages of one study, and collects what fails in them."""

    learners: dict[str, Learner]
    seed: int
    folder: Path | None
    n_jobs: int | None
    progress: bool
    failures: list[tuple[str, ...]] = field(default_factory=list)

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


def _optimise(
    run: _Run,
    splits: dict[str, Split],
    folds: dict[str, tuple[Table, list[Split]]],
    selection: dict[str, list[Candidate]],
) -> list[tuple[Any, ...]]:
    """Rows of (data set, method, learner, parameters, test scores)."""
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
                refits[key] = partial(cross_validate, model, folds[name][0], [split])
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
        if failed := found["failed"]:
            run.failures.append((name, learner, "", "Hyperband", f"{failed} evaluations failed"))
        if name not in leaders or found["cv_sera"] < leaders[name][-1]["cv_sera"]:
            leaders[name] = name, "hyperband", learner, found["params"], found
    return rows + list(leaders.values())


def _for_each(option: Any, name: str, datasets: Mapping[str, Any]) -> Mapping[str, Any]:
    """An option by data set, whether it was given that way or once for all."""
    if not isinstance(option, Mapping) or "control.pts" in option:
        return {} if option is None else dict.fromkeys(datasets, option)
    if unknown := option.keys() - datasets.keys():
        raise ValueError(f"{name} names {sorted(unknown)}, but datasets has {list(datasets)}.")
    return option


def _table(
    label: str, data: Any, groups: Labels | None, cap: int | None, seed: int
) -> tuple[Table, Codes | None]:
    """A checked data set, and its rows' groups. A sample keeps the rows' order."""
    if isinstance(data, Dataset):
        data = data.X, data.y
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError(f"{label} must be an (X, y) pair or a Dataset, not {type(data).__name__}.")
    X, y = _frame(data[0], label), finite_target(data[1], f"The target of {label}")
    same_length(X, f"X of {label}", len(y))
    if len(y) < 20 or not X.shape[1]:
        raise ValueError(f"{label} has X of shape {X.shape}. A study needs 20 rows and a feature.")
    rows = np.sort(np.random.RandomState(seed).permutation(len(y))[:cap])
    codes = None if groups is None else encode(groups, f"groups of {label}", len(y))[0][rows]
    return Table(X, y).rows(rows), codes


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
