"""Repeat the study's selection under a second seed, for docs/evidence.md.

The first seed's choices are read from the CSV file that `paper_study` wrote.
"""

from typing import Any

import pandas as pd

from conformance.real_data import BENCHMARK_SETS, dataset

from .pages import TABLES, fill, markdown_table, write_csv
from .paper_study import MAX_ROWS, SELECTION, run

SECOND_SEED = 1


def first_choices() -> Any:
    """The models that MSE and SERA selected under the first seed, by set."""
    return pd.read_csv(TABLES / SELECTION, index_col="set")[["mse_model", "sera_model"]]


def disagreement(a: Any, b: Any) -> tuple[str, str]:
    """On how many sets two lists of choices name different models, and different learners."""
    learners = [models.str.partition("(")[0] for models in (a, b)]
    return f"{(a != b).sum()} of {len(a)}", f"{(learners[0] != learners[1]).sum()} of {len(a)}"


def main() -> None:
    # The seed also draws the sample of a larger set. On these sets, both seeds see the same rows.
    by_size = sorted(((name, dataset(name)) for name in BENCHMARK_SETS), key=lambda s: len(s[1].y))
    sets = {name: data for name, data in by_size if len(data.y) <= MAX_ROWS}
    result = run(sets, optimise=False, random_state=SECOND_SEED)
    first = first_choices().loc[list(sets)]
    second = result.selection.set_index("dataset").loc[list(sets)]
    pairs = {
        "MSE and SERA, both under seed 0": (first["mse_model"], first["sera_model"]),
        f"MSE and SERA, both under seed {SECOND_SEED}": (second["mse_model"], second["sera_model"]),
        "MSE under each seed": (first["mse_model"], second["mse_model"]),
        "SERA under each seed": (first["sera_model"], second["sera_model"]),
    }
    models = result.scores["learner"] + "(" + result.scores["params"] + ")"
    scores = result.scores.set_index(["dataset", models])[["sera", "mse"]]
    changes = pd.DataFrame(
        {
            name: scores.loc[name, by_sera] / scores.loc[name, by_mse] - 1
            for name, by_mse, by_sera in first.itertuples()
            if by_mse != by_sera
        }
    ).T
    header = ["set", "sera_change_percent", "mse_change_percent"]
    write_csv("study-noise.csv", header, (100 * changes).itertuples())
    medians = changes.median()
    fill(
        study_noise=markdown_table(
            ["selections compared", "different models", "different learners"],
            [(label, *disagreement(*pair)) for label, pair in pairs.items()],
        ),
        study_rescored=f"On the {len(changes)} sets where the choices differ under seed 0, scored "
        f"on seed {SECOND_SEED}'s folds, SERA's choice changes SERA by a median of "
        f"{medians['sera']:+.1%} and MSE by {medians['mse']:+.1%}.",
    )


if __name__ == "__main__":
    main()
