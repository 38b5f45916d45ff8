"""The real data in the folder that IRON_PY_DATA names; docs/contributing.md has its layout."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from iron_py import phi_control, sera
from iron_py.datasets import Dataset, dataset_names, load_dataset, read_csv
from iron_py.verify.tolerances import distance

from . import fixtures
from .values import encode

BENCHMARK_SETS = [name for name in dataset_names() if name != "NO2Emissions"]
PUBLISHED_MODELS = ["LGBM", "LGBM_SERA", "XGBoost", "XGBoost_SERA"]


def folder() -> Path:
    if "IRON_PY_DATA" not in os.environ:
        raise SystemExit("Set IRON_PY_DATA to the real data's folder; see docs/contributing.md.")
    return Path(os.environ["IRON_PY_DATA"])


def dataset(name: str) -> Dataset:
    """From that folder if there is one, and otherwise downloaded."""
    return load_dataset(name, folder() / "sets" if "IRON_PY_DATA" in os.environ else None)


def published(name: str) -> tuple[Dataset, Dataset, Any]:
    """The authors' training rows, test rows, and their models' predictions for the latter."""
    table = read_csv(folder() / "published" / f"{name}.csv")
    data = dataset(name)
    train, test = data.frame.drop(index=table["row"]), data.frame.loc[table["row"]]
    return Dataset(train, data.target), Dataset(test, data.target), table[PUBLISHED_MODELS]


def survey_set(name: str) -> Dataset:
    """A set of Avelino, Cavalcanti and Cruz (2024), whose first column is the target."""
    frame = read_csv(folder() / "survey" / "sets" / f"{name}.csv")
    return Dataset(frame, frame.columns[0])


def survey_results() -> Any:
    """That survey's means by learner, metric, set and strategy, as text, to keep their digits."""
    table = pd.read_csv(folder() / "survey" / "results.csv", dtype=str)
    return table.set_index(["learner", "metric", "set", "strategy"])["mean"].sort_index()


def distances(name: str) -> tuple[float, float]:
    """How far our control is from the published one, and our worst SERA from IRon's."""
    train, test, preds = published(name)
    ph = phi_control(train.y)
    controls = read_csv(folder() / "published_control_points.csv").set_index("name")
    found, wanted = ({"value": encode(x)} for x in (ph.points[:, 0], controls.loc[name]))
    ours = {model: [score] for model, score in sera(test.y, preds, ph=ph).items()}
    iron = fixtures.read("published.json")["published"][name]
    return (
        distance("phi.control", {"y": encode(train.y)}, found, wanted),
        distance("sera", {}, {"value": ours}, {"value": iron}),
    )
