"""The leaderboard: every score, for each model and group."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise, product
from typing import Any, TypeAlias

import numpy as np

from .._base.alignment import refuse_reordered
from .._base.arrays import widened
from .._base.docs import shares_docs
from .._base.groups import encode
from .._base.input import as_column, as_numbers, as_vector
from .._base.options import number
from .._base.types import Data, Floats, Labels, NanPolicy, Numbers, Predictions, Table
from .._engine.cases import Cases, read_cases
from .._engine.plan import Plan, Sums
from .._relevance.control import Function, PhiControl, Relevance, as_relevance
from .._scores import hits, sera, standard, utility
from .._scores import threshold as tw
from .._scores.bumps import relevance_bumps
from .._scores.score import SIZE, Case, Comoment, OfRelevance, Score, Sum, mean, reaches, target
from .evaluation import KEYS, Evaluation
from .options import DEFAULT_STEP, SCORE_DOCS, checked_step
from .skill import Skills
from .utility import utility_scores
from .verdict import GROUPED, LAZY, Verdict, badly_scaled_choice, losing_to_the_mean, verdict_on

MAX_TABLE_ROWS = 2_000_000
#: The name of a score that only a caution reads.
_MSE_OF_MEAN = "MSE of the mean"
#: These columns hold whole numbers, unless fractional weights count in them.
_COUNTS = ("n", "rare", "hits", "misses", "false_alarms")
#: A function of the targets and the predictions that gives a term for each case.
OwnScore: TypeAlias = Callable[[Floats, Floats], Data]


@shares_docs(SCORE_DOCS, utility_scores)
def evaluate(
    trues: Data,
    preds: Predictions,
    ph: Relevance,
    *,
    by: Labels | Table | None = None,
    scores: Mapping[str, OwnScore] | None = None,
    bands: Data | None = None,
    sample_weight: Data | None = None,
    step: float | None = DEFAULT_STEP,
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    nan_policy: NanPolicy = "raise",
) -> Evaluation:
    r"""Score each model in every way, on all cases or on each group.

    The table is sorted by SERA, which a model can lower by merely predicting higher. So a verdict
    says whether the winner also has more `skill`. Tables by group or band leave both out.

    SERA is a sum, so it grows with a group's size and with its share of rare cases. To compare
    groups, use the errors under SERA's weights $w$:

    $$\text{weighted RMSE} = \sqrt{\frac{\sum w\,(\hat y - y)^2}{\sum w}}, \qquad
    \text{weighted MAE} = \frac{\sum w\,|\hat y - y|}{\sum w}.$$

    Parameters
    ----------
    by
        A label for each case, such as its station or fold, or several columns of labels. Groups
        come in order of first appearance.
    scores
        More columns, by name. Each is the mean of `f(trues, preds)`, which gives a term for each
        case. It is called on a block of rows at a time, so a term must not depend on other cases.
    bands
        Relevance cut-offs, such as `[0.5, 1]`, at which to split each group's cases.
    threshold
        A value is rare, and an event for precision and recall, from this relevance up.

    Returns
    -------
    Evaluation
        A row for each "group", "band" and "model". "n" and "rare" count rows. The scores are
        "sera", "skill", "sera_r2", "tw_mse", "precision", "recall", "f", "mae", "mse", "rmse",
        "corr", "bias" and "variance", as their functions give them; "weighted_rmse" and
        "weighted_mae";
        "mean_error", of predictions less targets; "hits", which are rare predictions of rare cases
        on the same side, with the other rare cases as "misses" and the other rare predictions as
        "false_alarms"; "zero_share", SERA's share from cases below the first cut-off above 0; and
        "exact_sera", under `step=None`. A score is NaN where it is undefined, or needs control
        points or a `tolerance` that it lacks. Without events, precision and recall are 0.

    Examples
    --------
    >>> from iron_py import evaluate, phi_control
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> table = evaluate(y, [2, 3, 4, 5, 6, 8, 28], phi_control(y), by=list("aabbbbb")).to_dict()
    >>> table["group"], table["n"], table["mse"]
    (['a', 'b'], [2, 5], [1.0, 1.6])
    """
    board = Leaderboard(ph, scores, bands, step, threshold, beta, p, tolerance)
    cases = board.read(trues, preds, by, nan_policy, sample_weight)
    sums = board.sum(cases)
    if cases.groups is not None:
        return board.table(sums)
    return board.table(sums, Skills(cases, board.ph))


class Leaderboard:
    """The checked options of `evaluate`, with which any part of the rows can be summed."""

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
        columns = all_scores(self.ph, scores, step, threshold, beta, p, tolerance)
        self.names = list(columns)
        self.own_names = tuple(scores or ())
        # The exact SERA goes first, as the others' weights follow from the phi that it computes.
        mse_of_mean = Score((Comoment(target, target), SIZE), np.divide)
        self.plan = Plan({"exact_sera": columns["exact_sera"], _MSE_OF_MEAN: mse_of_mean} | columns)
        self.cuts, self.bands = None, list[str | None]([None])
        if bands is not None:
            cuts = np.unique([number(t, "Each of bands", 0, 1) for t in as_vector(bands, "bands")])
            edges = [0, *(cuts := cuts[cuts > 0])]
            self.bands = [*(f"[{a:g}, {b:g})" for a, b in pairwise(edges)), f"[{edges[-1]:g}, 1]"]
            self.cuts = cuts

    def add(
        self, trues: Data, preds: Predictions, by: Any, nan_policy: NanPolicy, sample_weight: Any
    ) -> Sums:
        """The sums over one part of the rows."""
        return self.sum(self.read(trues, preds, by, nan_policy, sample_weight))

    def read(
        self, trues: Data, preds: Predictions, by: Any, nan_policy: NanPolicy, sample_weight: Any
    ) -> Cases:
        codes, labels = None, [None]
        if by is not None:
            refuse_reordered(trues=trues, preds=preds, by=by, sample_weight=sample_weight)
            codes, labels = encode(by, "by", len(as_column(trues, "trues")))
        cases = read_cases(trues, preds, self.ph, nan_policy, sample_weight, codes)
        if by is not None or self.cuts is not None:
            _refuse_long_table(len(labels) * len(self.bands), len(cases.models.columns))
            cases = cases._replace(groups=list(product(labels, self.bands)), bands=self.cuts)
        return cases

    def sum(self, cases: Cases) -> Sums:
        sums = self.plan.add(cases)
        if not np.isfinite(sums.values).all():
            cases.refuse_bad_values(finite=True)
        return sums

    def table(self, sums: Sums, skills: Skills | None = None) -> Evaluation:
        """A row for each model in each group that has cases, with the lowest SERA first.

        Skill is no sum over the cases, so only a whole table in memory comes with `skills`.
        """
        models = sums.names or ("Model",)
        groups = sums.groups or [(None, None)]
        _refuse_long_table(len(groups), len(models))
        results = self.plan.results(sums)
        names = self.names
        if skills is not None:
            results["skill"] = np.array(skills.values)
            names = [*names, "skill"]

        # Each score is now indexed by model and group. Groups without cases are left out.
        found = {name: values.reshape(len(models), -1) for name, values in results.items()}
        filled = np.flatnonzero(found["n"][0])
        found = {name: values[:, filled] for name, values in found.items()}
        groups = [groups[place] for place in filled.tolist()]

        columns = _columns(found, names, models, groups)
        verdict = _verdict(found, models, skills, is_grouped=sums.groups is not None)
        cautions = [verdict.sentence] if verdict and verdict.is_caution else []
        if self.cuts is None:  # Within a band of the target, every honest model loses to its mean.
            labels = sums.groups and [label for label, _ in groups]
            cautions += losing_to_the_mean(
                models, found["sera"], found["mse"], found[_MSE_OF_MEAN], labels
            )
        if verdict is not None:
            of_all_cases = (found[name][:, 0] for name in ("sera", "mse", _MSE_OF_MEAN))
            cautions += badly_scaled_choice(models, verdict, *of_all_cases)
        sentence = verdict.sentence if verdict else None
        return Evaluation(columns, tuple(cautions), sentence, self.own_names)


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


def _verdict(
    found: dict[str, Floats], models: tuple[Any, ...], skills: Skills | None, *, is_grouped: bool
) -> Verdict | None:
    if skills is None:
        return GROUPED if is_grouped else LAZY
    if len(models) == 1:
        return None
    return verdict_on(models, found["sera"][:, 0], found["mse"][:, 0], skills)


def all_scores(
    ph: Function,
    own: Mapping[str, OwnScore] | None,
    step: float | None,
    threshold: float,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
) -> dict[str, Score]:
    """The columns of every file of definitions, and the user's own."""
    threshold = number(threshold, "threshold", 0, 1)
    beta, p = number(beta, "beta", 0), number(p, "p", 0, 1)
    control = ph if isinstance(ph, PhiControl) else None
    bumps = relevance_bumps(control, as_uba=False, tolerance=tolerance) if control else None
    columns = {
        "n": Score((Sum(weighted=False),)),
        "rare": Score((Sum((OfRelevance(reaches, threshold),), weighted=False),)),
        **sera.columns(checked_step(step)),
        **utility.columns(utility.Utility(bumps, p) if bumps else None, threshold, beta),
        **standard.columns(),
        **tw.columns(control),
        **hits.columns(control, threshold),
    }
    return columns | _own_scores(own, taken=[*KEYS, *columns, "skill"])


def _own_scores(scores: Mapping[str, OwnScore] | None, taken: list[str]) -> dict[str, Score]:
    if scores is None:
        return {}
    if not isinstance(scores, Mapping) or not all(map(callable, scores.values())):
        raise ValueError(
            "scores must map names to functions, as {'over': lambda y, p: p > y} does."
        )
    for name in scores:
        if name in taken:
            raise ValueError(f"scores has the name {name!r}, which is taken. Rename it.")
    return {name: mean(partial(_own_term, name, score)) for name, score in scores.items()}


def _own_term(name: str, score: OwnScore, case: Case) -> Numbers:
    trues = case.true.value
    if not len(trues):
        return trues
    label = f"The result of scores[{name!r}]"
    # The function gets copies, which it may change.
    terms = as_numbers(score(trues.copy(), case.pred.value.copy()), label)
    if terms.shape != trues.shape:
        raise ValueError(
            f"{label} has shape {terms.shape} for {len(trues):,} cases. Return a term for each "
            "case, not their mean."
        )
    return terms if terms.dtype == bool else widened(terms)


def _refuse_long_table(groups: int, models: int) -> None:
    if groups * models > MAX_TABLE_ROWS:
        raise ValueError(
            f"by has {groups:,} groups, which gives a table of {groups * models:,} rows. The limit "
            f"is {MAX_TABLE_ROWS:,}. Is it a column of identifiers? Pass coarser labels."
        )
