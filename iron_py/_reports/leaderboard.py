"""Computing the leaderboard, from all rows at once or from the sums of their parts."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.groups import encode
from .._base.input import as_column, as_vector
from .._base.options import number
from .._base.types import Data, Floats, NanPolicy, Predictions
from .._engine.cases import Cases, read_cases
from .._engine.plan import Plan, Sums, groups_in
from .._relevance.control import Relevance, as_relevance
from .._scores.score import SIZE, Comoment, Score, target
from .columns import OwnScore, all_scores
from .evaluation import Evaluation
from .skill import Skills
from .verdict import GROUPED, LAZY, Errors, Verdict, losing_to_the_mean, verdict_on

MAX_TABLE_ROWS = 2_000_000
#: The name of a score that only a caution reads.
_MSE_OF_MEAN = "MSE of the mean"
#: These columns hold whole numbers, unless fractional weights count in them.
_COUNTS = ("n", "rare", "hits", "misses", "false_alarms")


class Leaderboard:
    """The checked options of `evaluate`, with which any part of the rows can be summed.

    A group is a pair of a label and a band. Either is None if the user did not ask for it.
    """

    def __init__(
        self,
        ph: Relevance,
        scores: Mapping[str, OwnScore] | None,
        bands: Data | None,
        step: float | None,
        threshold: float,
        beta: float,
        p: float,
        tolerance: float | None,
    ) -> None:
        self.ph = as_relevance(ph, "ph")
        columns = all_scores(
            self.ph, scores, step=step, threshold=threshold, beta=beta, p=p, tolerance=tolerance
        )
        self.names = list(columns)
        self.own_names = tuple(scores or ())
        # Some scores need phi itself. Putting one of them first spares the others from building
        # tables to avoid it. The results are the same in any order.
        first = {"exact_sera": columns["exact_sera"]}
        mse_of_mean = Score((Comoment(target, target), SIZE), np.divide)
        self.plan = Plan(first | columns | {_MSE_OF_MEAN: mse_of_mean})
        self.cuts = None if bands is None else _checked_cuts(bands)

    def add(
        self, trues: Data, preds: Predictions, by: Any, nan_policy: NanPolicy, sample_weight: Any
    ) -> Sums:
        """The sums over one part of the rows."""
        return self.sum(self.read(trues, preds, by, nan_policy, sample_weight))

    def read(
        self, trues: Data, preds: Predictions, by: Any, nan_policy: NanPolicy, sample_weight: Any
    ) -> Cases:
        codes = None
        labels = [None]
        if by is not None:
            refuse_reordered(trues=trues, preds=preds, by=by, sample_weight=sample_weight)
            codes, labels = encode(by, "by", len(as_column(trues, "trues")))
        cases = read_cases(trues, preds, self.ph, nan_policy, sample_weight, codes)
        if by is None and self.cuts is None:
            return cases
        bands = _band_names(self.cuts)
        refuse_long_table(len(labels) * len(bands), len(cases.models.columns))
        return cases._replace(groups=list(product(labels, bands)), bands=self.cuts)

    def sum(self, cases: Cases) -> Sums:
        sums = self.plan.add(cases)
        if not np.isfinite(sums.values).all():
            cases.refuse_bad_values(finite=True)
        return sums

    def merge(self, parts: Sequence[Sums]) -> Sums:
        """The sums over several parts. Too many groups are refused before they take memory."""
        groups = groups_in(parts)
        if groups is not None:
            refuse_long_table(len(groups), models=len(parts[0].values))
        return self.plan.merge(parts)

    def table(self, sums: Sums, skills: Skills | None = None) -> Evaluation:
        """A row for each model in each group that has cases, with the lowest SERA first.

        Skill is no sum over the cases, so only a whole table in memory comes with `skills`.
        """
        models = sums.names or ("Model",)
        found, groups = self._results_by_group(sums, len(models))
        names = self.names
        if skills is not None:
            found["skill"] = np.array(skills.values)[:, None]
            names = [*names, "skill"]
        columns = _columns(found, names, models, groups)

        errors = Errors(models, found["sera"], found["mse"], found[_MSE_OF_MEAN])
        is_grouped = sums.groups is not None
        verdict = _verdict(errors, skills, is_grouped=is_grouped)
        cautions = [verdict.sentence] if verdict and verdict.is_caution else []
        # Within a band of the target, every honest model loses to that band's mean.
        if self.cuts is None:
            labels = [label for label, _ in groups] if is_grouped else None
            cautions += losing_to_the_mean(errors, verdict, labels)
        sentence = verdict.sentence if verdict else None
        return Evaluation(columns, tuple(cautions), sentence, self.own_names)

    def _results_by_group(self, sums: Sums, models: int) -> tuple[dict[str, Floats], list[Any]]:
        """Each score, indexed by model and group, and those groups. Empty ones are left out."""
        groups = sums.groups or [(None, None)]
        refuse_long_table(len(groups), models)
        results = self.plan.results(sums)
        found = {name: values.reshape(models, -1) for name, values in results.items()}
        filled = np.flatnonzero(found["n"][0])
        found = {name: values[:, filled] for name, values in found.items()}
        return found, [groups[place] for place in filled.tolist()]


def _checked_cuts(bands: Data) -> Floats:
    """The relevances at which one band ends and the next begins."""
    cuts = np.unique([number(cut, "Each of bands", 0, 1) for cut in as_vector(bands, "bands")])
    return cuts[cuts > 0]


def _band_names(cuts: Floats | None) -> list[str | None]:
    if cuts is None:
        return [None]
    starts = [0, *cuts]
    names = [f"[{start:g}, {stop:g})" for start, stop in pairwise(starts)]
    return [*names, f"[{starts[-1]:g}, 1]"]


def _columns(
    found: dict[str, Floats], names: list[str], models: tuple[Any, ...], groups: list[Any]
) -> dict[str, list[Any]]:
    """The table's columns: group by group, with the models in the order of their SERA."""
    group_of_row = np.arange(len(groups)).repeat(len(models))
    model_of_row = found["sera"].T.argsort(kind="stable").ravel()
    columns = {
        "model": [models[model] for model in model_of_row.tolist()],
        "group": [groups[group][0] for group in group_of_row.tolist()],
        "band": [groups[group][1] for group in group_of_row.tolist()],
    }
    for name in names:
        values = found[name][model_of_row, group_of_row]
        if name in _COUNTS and (values % 1 == 0).all():
            values = values.astype(int)
        columns[name] = values.tolist()
    return columns


def _verdict(errors: Errors, skills: Skills | None, *, is_grouped: bool) -> Verdict | None:
    if skills is None:
        return GROUPED if is_grouped else LAZY
    if len(errors.names) == 1:
        return None
    return verdict_on(errors, skills)


def refuse_long_table(groups: int, models: int) -> None:
    if groups * models > MAX_TABLE_ROWS:
        raise ValueError(
            f"by has {groups:,} groups, which gives a table of {groups * models:,} rows. The limit "
            f"is {MAX_TABLE_ROWS:,}. Is it a column of identifiers? Pass coarser labels."
        )
