"""The stages of a study. Each makes its tasks, runs them, and notes those that fail."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.model_selection import ParameterGrid

from ._learners import Learner
from ._results import Candidate, FailureRow, OptimisationRow, select
from ._runner import Failure, Task, run_tasks
from ._tasks import Split, StudyData, configured, cross_validate, describe, hyperband


class FoldedData(NamedTuple):
    """A data set, with the folds on which candidates are compared."""

    data: StudyData
    folds: list[Split]


class _TaskKey(NamedTuple):
    dataset: str
    learner: str
    #: The candidate's position in the learner's grid, or None for a whole search.
    place: int | None


@dataclass
class Stages:
    """Runs the stages of one study. Their arguments and results are by the data set's name."""

    learners: dict[str, Learner]
    seed: int
    folder: Path | None
    n_jobs: int | None
    progress: bool
    failures: list[FailureRow] = field(default_factory=list)

    def search_grids(
        self, stage: str, datasets: Mapping[str, FoldedData]
    ) -> dict[str, list[Candidate]]:
        """Cross-validate every grid, and return the candidates that worked on all folds."""
        tasks: dict[_TaskKey, Task] = {}
        for dataset, (data, folds) in datasets.items():
            for name, learner in self.learners.items():
                for place in range(len(ParameterGrid(learner.grid))):
                    key = _TaskKey(dataset, name, place)
                    tasks[key] = partial(cross_validate, self._model(key), data, folds)

        candidates: dict[str, list[Candidate]] = {dataset: [] for dataset in datasets}
        for key, scores in self._run(stage, tasks).items():
            assert key.place is not None
            candidate = Candidate(key.learner, key.place, self._params(key), scores)
            candidates[key.dataset].append(candidate)
        return candidates

    def optimise(
        self,
        training: Mapping[str, FoldedData],
        holdouts: Mapping[str, Split],
        selection: Mapping[str, list[Candidate]],
    ) -> list[OptimisationRow]:
        """The test scores of each method's winner. `training` has folds of the training parts."""
        searched = self.search_grids("grid search", training)
        winners = {}
        for dataset in holdouts:
            winners[dataset] = _winners(searched[dataset], selection[dataset])
        return self._refit(winners, training, holdouts) + self._hyperband(training, holdouts)

    def _refit(
        self,
        winners: Mapping[str, dict[str, Candidate]],
        training: Mapping[str, FoldedData],
        holdouts: Mapping[str, Split],
    ) -> list[OptimisationRow]:
        """Fit each winner on the training part and test it, once even if several methods agree."""
        tasks: dict[_TaskKey, Task] = {}
        for dataset, by_method in winners.items():
            data = training[dataset].data
            for winner in by_method.values():
                key = _TaskKey(dataset, winner.learner, winner.place)
                tasks[key] = partial(cross_validate, self._model(key), data, [holdouts[dataset]])
        results = self._run("refit", tasks)

        rows = []
        for dataset, by_method in winners.items():
            for method, winner in by_method.items():
                key = _TaskKey(dataset, winner.learner, winner.place)
                if key in results:
                    rows.append(_row(key, method, describe(winner.params), results[key]))
        return rows

    def _hyperband(
        self, training: Mapping[str, FoldedData], holdouts: Mapping[str, Split]
    ) -> list[OptimisationRow]:
        """Search each learner's space, and keep the learner with the best cross-validated SERA."""
        tasks: dict[_TaskKey, Task] = {}
        for dataset, holdout in holdouts.items():
            data, folds = training[dataset]
            for name, learner in self.learners.items():
                space = learner.space or learner.grid
                tasks[_TaskKey(dataset, name, place=None)] = partial(
                    hyperband, learner.estimator, space, data, folds, holdout, self.seed
                )
        results = self._run("Hyperband", tasks)

        leaders: dict[str, _TaskKey] = {}
        for key, result in results.items():
            if result["failed"]:
                self._note_failure(key, "Hyperband", f"{result['failed']} evaluations failed")
            leader = leaders.get(key.dataset)
            if leader is None or result["cv_sera"] < results[leader]["cv_sera"]:
                leaders[key.dataset] = key
        rows = []
        for key in leaders.values():
            rows.append(_row(key, "hyperband", results[key]["params"], results[key]))
        return rows

    def _run(self, stage: str, tasks: Mapping[_TaskKey, Task]) -> dict[_TaskKey, Any]:
        """The results of the tasks that worked. The others are added to `failures`."""
        label = stage if self.progress else None
        worked = {}
        for key, result in run_tasks(tasks, self.folder, self.n_jobs, label).items():
            if isinstance(result, Failure):
                self._note_failure(key, stage, result)
            else:
                worked[key] = result
        return worked

    def _note_failure(self, key: _TaskKey, stage: str, error: str) -> None:
        params = describe(self._params(key))
        self.failures.append(FailureRow(key.dataset, key.learner, params, stage, error))

    def _params(self, key: _TaskKey) -> dict[str, Any]:
        if key.place is None:
            return {}
        return ParameterGrid(self.learners[key.learner].grid)[key.place]

    def _model(self, key: _TaskKey) -> Any:
        return configured(self.learners[key.learner].estimator, self._params(key), self.seed)


def _winners(searched: list[Candidate], selection: list[Candidate]) -> dict[str, Candidate]:
    """The candidate that each method chooses. A method whose candidates all failed has none."""
    winners = {}
    if searched:
        winners["grid"] = select(searched, "sera")
        winners["grid_mse"] = select(searched, "mse")
    if selection:
        winners["selected_sera"] = select(selection, "sera")
        winners["selected_mse"] = select(selection, "mse")
    return winners


def _row(key: _TaskKey, method: str, params: str, scores: dict[str, Any]) -> OptimisationRow:
    return OptimisationRow(key.dataset, method, key.learner, params, scores["mse"], scores["sera"])
