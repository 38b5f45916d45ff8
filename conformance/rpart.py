"""Store what rpart predicts on made-up data: `python -m conformance.rpart`. Tests replay it."""

import json
from pathlib import Path

from . import embedded

if __name__ == "__main__":
    embedded.start()  # R must load before NumPy.

import numpy as np

from . import live
from .bridge import r
from .values import encode

FILE = Path(__file__).parents[1] / "tests/stored/rpart.json"
_TRAIN, _TEST = 400, 60
#: Values of minsplit from the grid and from Hyperband. A third of them rounds up, down or not.
_MINSPLITS = (20, 27, 50, 63, 100, 200)
_CPS = (0.001, 0.01, 0.0237, 0.1)
_PREDICT = """unname(predict(
    rpart(y ~ ., train, control = rpart.control(minsplit = minsplit, cp = cp, xval = 0)), test))"""


def generate() -> None:
    if r.version("rpart") is None:
        raise SystemExit('In R, run: install.packages("rpart")')
    # RandomState's streams never change. The long tail tempts a tree to make tiny leaves.
    a, b, c, noise = np.random.RandomState(0).normal(size=(4, _TRAIN + _TEST))
    y = 50 * np.exp(0.7 * a + 0.4 * noise) + 60 * (b > 0.5) * c
    columns = {"a": a, "b": np.exp(b), "c": 1000 + 10 * c, "y": y}
    train, test = (
        {name: encode(column[rows].round(5)) for name, column in columns.items()}
        for rows in (slice(_TRAIN), slice(_TRAIN, None))
    )
    frames = {"train": {"frame": train}, "test": {"frame": test}}
    settings = [{"minsplit": minsplit, "cp": cp} for minsplit in _MINSPLITS for cp in _CPS]
    cases = [one | {"predictions": live.evaluate(_PREDICT, frames | one)} for one in settings]
    versions = {name: r.version(name) for name in ("R", "rpart")}
    document = {"versions": versions, "train": train, "test": test, "cases": cases}
    FILE.write_text(json.dumps(document) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    generate()
