"""Summaries of random rows, the same for R's and for ours. docs/contributing.md defines them."""

import numpy as np

from iron_py.verify.tolerances import floats

from .values import encode

#: Distances below this are rounding.
_SAME = 1e-9


def summary(given: dict, made: dict) -> dict:
    """Each statistic's mean over the runs, and the standard error of that mean.

    `given` is the encoded frame. `made` has its columns for the rows of all runs, and "run".
    """
    labels = sorted(name for name, column in given.items() if isinstance(column, dict))
    numbers = sorted(set(given) - set(labels))
    names = numbers + labels
    before = np.column_stack(
        [floats(given[n]["factor"] if n in labels else given[n]) for n in names]
    )
    after, run = np.column_stack([floats(made[name]) for name in names]), floats(made["run"])
    runs = [_of_run(before, after[run == one], names, len(numbers)) for one in np.unique(run)]
    table = np.array([list(statistics.values()) for statistics in runs])
    errors = table.std(axis=0, ddof=1) / np.sqrt(len(runs))
    return dict(zip(runs[0], map(encode, np.c_[table.mean(axis=0), errors]), strict=True))


def _of_run(before: np.ndarray, after: np.ndarray, names: list[str], numbers: int) -> dict:
    """The first `numbers` columns hold numbers, and the rest labels."""
    offsets = (after[:, None] - before)[..., :numbers] / before[:, :numbers].std(axis=0, ddof=1)
    distances = np.linalg.norm(offsets, axis=2)
    nearest, new = distances.argmin(axis=1), distances.min(axis=1) > _SAME
    found = {"rows": len(after), "new": new.sum(), "kept": len(set(nearest[~new]))}
    gaps = np.abs(after - before[nearest])[new]
    gaps[:, numbers:] = gaps[:, numbers:] > 0
    for name, column, gap in zip(names, after.T, gaps.T, strict=True):
        found[f"mean {name}"], found[f"sd {name}"] = column.mean(), column.std(ddof=1)
        found[f"gap {name}"] = _mean(gap)
    # An interpolated row sees its seed and its neighbour in opposite directions.
    directions = offsets[new] / distances[new, :, None]
    cosines = directions @ directions.transpose(0, 2, 1)
    found["between"] = _mean(cosines.min(axis=(1, 2)) < _SAME - 1)
    return found


def _mean(values: np.ndarray) -> float:
    return values.sum() / max(1, len(values))
