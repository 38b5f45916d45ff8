"""The paper's two experiments: selection by MSE or SERA, and optimisation of SERA."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from .._base.options import whole_number
from .._base.types import Floats, Labels
from .._relevance.control import Function, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ._design import Design
from ._input import MIN_ROWS, by_dataset, checked_data, checked_learners
from ._learners import default_learners
from ._results import Study, study_of
from ._stages import FoldedData, Stages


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
    seed = whole_number(random_state, "random_state", 0)
    options = dict(fit_options or {})
    if max_rows is not None:
        max_rows = whole_number(max_rows, "max_rows", MIN_ROWS)
    _refuse_unclear_arguments(datasets, groups, ph, options)
    groups_of = by_dataset(groups, "groups", datasets)
    ph_of = by_dataset(ph, "ph", datasets)
    stages = Stages(
        learners=checked_learners(default_learners() if learners is None else learners),
        seed=seed,
        folder=None if folder is None else Path(folder),
        n_jobs=n_jobs,
        progress=progress,
    )

    # Everything is split first, so that a fault shows before any long work.
    whole = {}
    holdouts = {}
    training = {}
    for name, given in datasets.items():
        label = f"datasets[{name!r}]"
        data, codes = checked_data(given, label, groups_of.get(name), max_rows, seed)
        fixed_ph = as_relevance(ph_of[name], "ph") if name in ph_of else None
        _check_relevance(data.y, fixed_ph, options, label)
        design = Design(label, data.y, codes, ph=fixed_ph, fit_options=options, cv=cv, seed=seed)
        whole[name] = FoldedData(data, design.folds())
        if optimise:
            holdouts[name] = design.holdout(whole[name].folds)
            training[name] = FoldedData(data, design.folds(within=holdouts[name]))

    selection = stages.search_grids("selection", whole)
    tested = stages.optimise(training, holdouts, selection) if optimise else []
    return study_of(selection, tested, stages.failures)


def _refuse_unclear_arguments(
    datasets: object, groups: object, ph: object, fit_options: Mapping[str, Any]
) -> None:
    if not isinstance(datasets, Mapping) or not datasets:
        raise ValueError("datasets must map at least one name to an (X, y) pair or a Dataset.")
    if ph is not None and fit_options:
        raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
    if groups is not None and not isinstance(groups, Mapping) and len(datasets) > 1:
        raise ValueError("groups must map each data set's name to its labels.")


def _check_relevance(
    y: Floats, ph: Function | None, fit_options: Mapping[str, Any], label: str
) -> None:
    if ph is None:
        # The folds fit their relevance silently, so this fit is made only for its warnings.
        phi_control(y, **fit_options)
    elif not phi(y, ph).any():
        raise ValueError(f"ph gives relevance 0 to every case of {label}. Pass one in its units.")
