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


class Candidate(NamedTuple):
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
        groups = self.curves[self.curves["dataset"] == dataset].groupby("selected_by")["ser"]
        scores = self.scores[self.scores["dataset"] == dataset]
        return _compare(
            {f"selected by {metric.upper()}": ser for metric, ser in groups},
            [scores["sera"][scores[metric].idxmin()] for metric, _ in groups],
        )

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
                if len(both := sera.reindex(columns=[method, baseline]).dropna()):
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
        rows = [
            (name, *test.counts, test.left, test.rope, test.right, *test.expected)
            for name, test in self.sign_tests(rope).items()
        ]
        outcomes = "wins draws losses p_win p_draw p_loss share_win share_draw share_loss"
        return _frame(rows, f"comparison {outcomes}")

    def __repr__(self) -> str:
        differ = self.selection["differ"]
        lines = [
            f"MSE and SERA select different models on {differ.sum()} of {len(differ)} data sets."
        ]
        if len(tests := self.sign_test_table()):
            lines.append(tests.round(3).to_string(index=False))
        if len(self.failures):
            failed = self.failures[["learner", "dataset"]].drop_duplicates().itertuples(index=False)
            lines.append(f"See `failures` for: {', '.join(f'{a} on {b}' for a, b in failed)}.")
        return "\n".join(lines)


def study_of(
    validated: dict[str, list[Candidate]], tested: list[Any], failures: list[Any]
) -> Study:
    """The tables, from each data set's candidates, the test scores and the failures."""
    scores, selection, curves = [], [], []
    for name, candidates in validated.items():
        if not candidates:
            continue
        scores += [(name, c.learner, describe(c.params), c.scores) for c in candidates]
        by_mse, by_sera = select(candidates, "mse"), select(candidates, "sera")
        sers = {"mse": by_mse.scores["ser"], "sera": by_sera.scores["ser"]}
        found = _compare(sers, [by_mse.scores["sera"], by_sera.scores["sera"]])
        verdict = found.pairs[0][0] if found.pairs else "tie" if found.ties else "cross"
        change = percent_difference(by_sera.scores["sera"], by_mse.scores["sera"]).item()
        differ = by_mse is not by_sera
        selection.append((name, str(by_mse), str(by_sera), differ, change, verdict))
        for metric, ser in sers.items():
            curves += [(name, metric, *at) for at in zip(found.curves.thrs, ser, strict=True)]
    return Study(
        _with_scores(scores, "dataset learner params"),
        _frame(selection, "dataset mse_model sera_model differ sera_change dominance"),
        _frame(curves, "dataset selected_by threshold ser"),
        _with_scores(tested, "dataset method learner params"),
        _frame(failures, "dataset learner params stage error"),
    )


def _frame(rows: list[Any], columns: str) -> Any:
    return pd.DataFrame(rows, columns=columns.split())


def _with_scores(rows: list[Any], keys: str) -> Any:
    flat = [(*key, scores["mse"], scores["sera"]) for *key, scores in rows]
    return _frame(flat, f"{keys} mse sera")


def _compare(curves: dict[str, Any], seras: list[float]) -> Dominance:
    scores, errors = dict(zip(curves, seras, strict=True)), np.array(list(curves.values()))
    return compare_curves(SeraResult(scores, errors, cutoffs(DEFAULT_STEP), DEFAULT_STEP))
