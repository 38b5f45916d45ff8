"""Ask whether the 2022 authors' models gained skill by training for SERA.

It writes published-skill.csv, and its section of docs/evidence.md.
"""

import pandas as pd
from scipy.stats import gmean

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, published

from .pages import TABLES, fill, markdown_table

LEARNERS = ["LGBM", "XGBoost"]
RESULTS = TABLES / "published-skill.csv"
MORE = "measurably more"
UNCLEAR = "cannot be told apart"
LESS = "measurably less"


def pairs(name: str) -> list[dict[str, object]]:
    """For each learner, the model trained for SERA against the plain one, on a set's test rows."""
    train, test, preds = published(name)
    ph = ip.phi_control(train.y)
    rows = []
    for learner in LEARNERS:
        comparison = ip.compare(test.y, preds[f"{learner}_SERA"], preds[learner], ph)
        scores = comparison.to_pandas().set_index("score")
        ratios = scores["first"] / scores["second"]
        skill = scores.loc["skill"]
        rows.append(
            {
                "set": name,
                "learner": learner,
                "test_rows": len(test.y),
                "sera_ratio": ratios["sera"],
                "mse_ratio": ratios["mse"],
                "plain_skill": skill["second"],
                "skill_change": skill["difference"],
                "skill_low": skill["low"],
                "skill_high": skill["high"],
            }
        )
    return rows


def verdict(pair: pd.Series) -> str:
    """What the interval says of the change in skill. A missing interval decides nothing."""
    if pair["skill_low"] > 0:
        return MORE
    if pair["skill_high"] < 0:
        return LESS
    return UNCLEAR


def table(results: pd.DataFrame) -> str:
    wins = results["sera_ratio"] < 1
    parts = {"wins by SERA": results[wins], "does not": results[~wins], "all": results}
    rows = []
    for label, part in parts.items():
        verdicts = part.apply(verdict, axis=1)
        counts = [(verdicts == outcome).sum() for outcome in (MORE, UNCLEAR, LESS)]
        ratios = [f"{gmean(part[column]):.2f}" for column in ("sera_ratio", "mse_ratio")]
        rows.append((label, len(part), *counts, *ratios))
    header = ["trained for SERA", "pairs", "more skill", UNCLEAR, "less skill", "SERA", "MSE"]
    return markdown_table(header, rows)


if __name__ == "__main__":
    results = pd.DataFrame([pair for name in BENCHMARK_SETS for pair in pairs(name)])
    results.to_csv(RESULTS, index=False, float_format="%.5g", lineterminator="\n")
    fill(published_skill=table(results))
