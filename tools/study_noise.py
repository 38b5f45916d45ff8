"""Repeat the study's selection under a second seed, and write that part of docs/study-results.md.

The first seed's choices are read from the table that `paper_study` wrote on that page.
"""

from typing import Any

import pandas as pd

from conformance.real_data import BENCHMARK_SETS, dataset

from .pages import DOCS, fill, markdown_table
from .paper_study import MAX_ROWS, run

PAGE = "study-results.md"
SECOND_SEED = 1


def first_choices() -> Any:
    """The models that MSE and SERA selected under the first seed, by set."""
    text = (DOCS / PAGE).read_text(encoding="utf-8")
    table = text.partition("<!-- selection -->")[2].partition("<!-- end -->")[0]
    _header, _rule, *lines = table.strip().splitlines()
    rows = (line.removeprefix("| ").split(" | ") for line in lines)
    chosen = {name: (mse, mse if sera == "the same" else sera) for name, mse, sera, *_ in rows}
    return pd.DataFrame.from_dict(chosen, orient="index", columns=["mse_model", "sera_model"])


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
    changes.loc["median"] = changes.median()
    fill(
        PAGE,
        noise=markdown_table(
            ["selections compared", "different models", "different learners"],
            [(label, *disagreement(*pair)) for label, pair in pairs.items()],
        ),
        rescored=markdown_table(
            ["set", "SERA change", "MSE change"], changes.map("{:+.1%}".format).itertuples()
        ),
    )


if __name__ == "__main__":
    main()
