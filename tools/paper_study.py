"""Run the paper's study on the 35 sets, for docs/evidence.md. It resumes if stopped."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import sklearn

from conformance.real_data import BENCHMARK_SETS, dataset
from iron_py import plot, study
from iron_py.datasets import Dataset

from .pages import DOCS, fill, markdown_table, write_csv

#: These keep the study under half an hour on two cores.
MAX_ROWS, FOREST_TREES = 2000, 50
SELECTION = "study-selection.csv"


def run(sets: Mapping[str, Dataset], **options: Any) -> study.Study:
    learners = study.default_learners(quick=True)
    estimator, grid, space = learners["forest"]
    trees = {"model__regressor__n_estimators": [FOREST_TREES]}
    learners["forest"] = study.Learner(estimator, {**grid, **trees}, {**space, **trees})
    with sklearn.config_context(skip_parameter_validation=True):  # which each tree would repeat
        return study.run_study(sets, learners, max_rows=MAX_ROWS, folder="results/study", **options)


def write(result: study.Study) -> None:
    chosen = result.selection
    differing = chosen[chosen["differ"]]
    families = chosen[["mse_model", "sera_model"]].map(lambda model: model.partition("(")[0])
    verdicts = differing["dominance"].value_counts()
    test_sera = result.optimisation.pivot(index="dataset", columns="method", values="sera")
    columns = ["dataset", "mse_model", "sera_model", "sera_change", "dominance"]
    write_csv(
        SELECTION,
        ["set", "mse_model", "sera_model", "sera_change_percent", "curves"],
        chosen[columns].itertuples(index=False),
    )
    write_csv("study-optimisation.csv", ["set", *test_sera.columns], test_sera.itertuples())
    fill(
        study_headline="MSE and SERA select different models on "
        f"**{len(differing)} of {len(chosen)}** "
        f"sets, and different learners on {(families.nunique(axis=1) > 1).sum()}. Where they "
        f"differ, the SER curves cross on {verdicts.get('cross', 0)}, SERA's choice dominates on "
        f"{verdicts.get('sera', 0)}, and the median change in SERA is "
        f"{differing['sera_change'].median():.1f}% on the folds that selected them. The study "
        f"recorded {len(result.failures)} failures.",
        study_tests=markdown_table(
            ["comparison", "wins / draws / losses", "most likely", "expected shares"],
            [
                (
                    name,
                    " / ".join(map(str, test.counts)),
                    f"{test.left:.3f} / {test.rope:.3f} / {test.right:.3f}",
                    " / ".join(f"{share:.2f}" for share in test.expected),
                )
                for name, test in result.sign_tests().items()
            ],
        ),
    )
    ax = study.plot_sign_tests(result.sign_tests())
    ax.figure.savefig(DOCS / "img/study-sign-tests.png", dpi=130)
    figure, axes = plt.subplots(2, 2, figsize=(10, 6.5), layout="constrained")
    for ax, name in zip(axes.flat, differing.nsmallest(4, "sera_change")["dataset"], strict=False):
        plot.ser_curves(result.dominance(name), ax=ax).set_title(name)
    figure.savefig(DOCS / "img/study-curves.png", dpi=110)


if __name__ == "__main__":
    result = run({name: dataset(name) for name in BENCHMARK_SETS})
    print(result)
    write(result)
