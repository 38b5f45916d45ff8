"""A study's results, as tidy tables."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._base.docs import shares_docs
from .._base.options import choice
from .._reports.curves import SeraResult
from .._reports.dominance import Dominance, compare_curves
from .._reports.options import DEFAULT_STEP, cutoffs
from ._bayes import SignTest, bayes_sign_test, percent_difference
from ._tasks import describe

_SCORE_COLUMNS = ["dataset", "learner", "params", "mse", "sera"]
_CURVE_COLUMNS = ["dataset", "selected_by", "threshold", "ser"]


class _SelectionRow(NamedTuple):
    dataset: str
    mse_model: str
    sera_model: str
    differ: bool
    sera_change: float
    dominance: str


class OptimisationRow(NamedTuple):
    dataset: str
    method: str
    learner: str
    params: str
    mse: float
    sera: float


class FailureRow(NamedTuple):
    dataset: str
    learner: str
    params: str
    stage: str
    error: str


class Candidate(NamedTuple):
    """A learner with one choice of parameters, and its mean cross-validated scores."""

    learner: str
    #: Its position in the learner's grid.
    place: int
    params: dict[str, Any]
    scores: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.learner}({describe(self.params)})"


def select(candidates: list[Candidate], metric: str) -> Candidate:
    """The one with the lowest mean score. A tie goes to the first."""
    return min(candidates, key=lambda candidate: candidate.scores[metric])


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `run_study` found, in pandas tables. It prints as a summary.

    Attributes
    ----------
    scores
        Each candidate's mean cross-validated `mse` and `sera`.
    selection
        For each data set, the models that MSE and SERA select, whether they `differ`, the
        `sera_change` in percent, and whose SER curve dominates ("sera", "mse", "cross" or "tie").
    curves
        Those two models' mean SER at each threshold.
    optimisation
        Test scores by `method`. "grid" and "hyperband" minimise SERA on the training part, and
        "grid_mse" minimises MSE there. "selected_sera" and "selected_mse" are the models of
        `selection`, refitted; their selection saw the test rows, which favours them.
    failures
        Every learner or candidate that failed, with its error. None of them can be selected.
    """

    scores: Any
    selection: Any
    curves: Any
    optimisation: Any
    failures: Any

    @property
    def share_different(self) -> float:
        """The share of data sets on which MSE and SERA select different models."""
        return float(self.selection["differ"].mean())

    def dominance(self, dataset: str) -> Dominance:
        """Compare the SER curves of the two selected models.

        Parameters
        ----------
        dataset
            The data set's name.

        Returns
        -------
        Dominance
            `plot.ser_curves` draws it.
        """
        choice(dataset, "dataset", self.selection["dataset"].tolist())
        curves = self.curves[self.curves["dataset"] == dataset]
        scores = self.scores[self.scores["dataset"] == dataset]
        sers = {}
        seras = {}
        for metric, curve in curves.groupby("selected_by"):
            name = f"selected by {metric.upper()}"
            selected = scores[metric].idxmin()
            sers[name] = curve["ser"]
            seras[name] = scores["sera"][selected]
        return _compare(sers, seras)

    def sign_tests(self, rope: float = 1.0) -> dict[str, SignTest]:
        """Test each search for SERA against each baseline, on the data sets that both scored.

        Parameters
        ----------
        rope
            As for `bayes_sign_test`, in percent.

        Returns
        -------
        dict
            Each `SignTest`, by a name such as "grid vs grid_mse".
        """
        sera = self.optimisation.pivot(index="dataset", columns="method", values="sera")
        tests = {}
        for baseline in ("selected_sera", "selected_mse", "grid_mse"):
            for method in ("grid", "hyperband"):
                both = sera.reindex(columns=[method, baseline]).dropna()
                if not both.empty:
                    differences = percent_difference(both[method], both[baseline])
                    tests[f"{method} vs {baseline}"] = bayes_sign_test(differences, rope)
        return tests

    @shares_docs(sign_tests)
    def sign_test_table(self, rope: float = 1.0) -> Any:
        """`sign_tests` as a table.

        Returns
        -------
        pandas.DataFrame
            For each comparison: counts, chances of being the most likely, and expected shares.
        """
        rows = []
        for name, test in self.sign_tests(rope).items():
            rows.append((name, *test.counts, test.left, test.rope, test.right, *test.expected))
        counts = ["wins", "draws", "losses"]
        chances = ["p_win", "p_draw", "p_loss"]
        shares = ["share_win", "share_draw", "share_loss"]
        return pd.DataFrame(rows, columns=["comparison", *counts, *chances, *shares])

    def __repr__(self) -> str:
        differ = self.selection["differ"]
        lines = [
            f"MSE and SERA select different models on {differ.sum()} of {len(differ)} data sets."
        ]
        tests = self.sign_test_table()
        if not tests.empty:
            lines.append(tests.round(3).to_string(index=False))
        if not self.failures.empty:
            failed = self.failures[["learner", "dataset"]].drop_duplicates()
            places = [f"{row.learner} on {row.dataset}" for row in failed.itertuples()]
            lines.append(f"See `failures` for: {', '.join(places)}.")
        return "\n".join(lines)


def study_of(
    validated: dict[str, list[Candidate]], tested: list[OptimisationRow], failures: list[FailureRow]
) -> Study:
    """The tables, from each data set's candidates, the test scores and the failures."""
    scores = []
    selection = []
    curves = []
    for dataset, candidates in validated.items():
        if not candidates:
            continue
        for candidate in candidates:
            names = (dataset, candidate.learner, describe(candidate.params))
            scores.append((*names, candidate.scores["mse"], candidate.scores["sera"]))
        selected = {metric: select(candidates, metric) for metric in ("mse", "sera")}
        selection.append(_selection_row(dataset, selected["mse"], selected["sera"]))
        for metric, candidate in selected.items():
            for threshold, ser in zip(cutoffs(DEFAULT_STEP), candidate.scores["ser"], strict=True):
                curves.append((dataset, metric, threshold, ser))
    return Study(
        scores=pd.DataFrame(scores, columns=_SCORE_COLUMNS),
        selection=pd.DataFrame(selection, columns=_SelectionRow._fields),
        curves=pd.DataFrame(curves, columns=_CURVE_COLUMNS),
        optimisation=pd.DataFrame(tested, columns=OptimisationRow._fields),
        failures=pd.DataFrame(failures, columns=FailureRow._fields),
    )


def _selection_row(dataset: str, by_mse: Candidate, by_sera: Candidate) -> _SelectionRow:
    dominance = _compare(
        sers={"mse": by_mse.scores["ser"], "sera": by_sera.scores["ser"]},
        seras={"mse": by_mse.scores["sera"], "sera": by_sera.scores["sera"]},
    )
    change = percent_difference(by_sera.scores["sera"], by_mse.scores["sera"])
    return _SelectionRow(
        dataset=dataset,
        mse_model=str(by_mse),
        sera_model=str(by_sera),
        differ=by_mse is not by_sera,
        sera_change=change.item(),
        dominance=_verdict(dominance),
    )


def _verdict(dominance: Dominance) -> str:
    """The name of the one of two curves that dominates, or else "tie" or "cross"."""
    if dominance.pairs:
        winner, _ = dominance.pairs[0]
        return winner
    return "tie" if dominance.ties else "cross"


def _compare(sers: dict[str, Any], seras: dict[str, float]) -> Dominance:
    """Compare models by their SER curves and their SERA, both given by name."""
    errors = np.array([sers[name] for name in seras])
    return compare_curves(SeraResult(seras, errors, cutoffs(DEFAULT_STEP), DEFAULT_STEP))
