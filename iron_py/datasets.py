"""Public data sets for imbalanced regression, and a small made-up example.

The 35 benchmark sets are those of Silva, Ribeiro and Moniz (2022), "Model Optimization in
Imbalanced Regression". They come from a third party's copy, which states no terms for the data.
`NO2Emissions` (CC0) is IRon's, collected by the Norwegian Public Roads Administration.
"""

import json
import warnings
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ._base.extras import needs
from ._base.options import choice
from ._base.types import Floats
from ._relevance.fit import phi_control
from ._reports.training import sera_weights

__all__ = ["Dataset", "dataset_names", "load_dataset", "make_example"]

_ADDRESSES = {
    ".csv": "https://raw.githubusercontent.com/JohndKim/Relevance-Aware-Algorithmic-Recourse/"
    "0b96ba4bb69e408310fb524404d8ea5ce97c9879/all_datasets/",
    ".RData": "https://raw.githubusercontent.com/nunompmoniz/IRon/"
    "e7ad573698be7cada3065d24139d9768da1c5568/data/",
}
_SETS = json.loads(files("iron_py").joinpath("datasets.json").read_text())


@dataclass(frozen=True, eq=False)
class Dataset:
    """A data set.

    Attributes
    ----------
    frame
        A pandas data frame of all columns, with the nominal ones categorical.
    target
        The name of the target's column.
    X, y
        The other columns, and the target.
    """

    frame: Any
    target: str

    @property
    def X(self) -> Any:
        return self.frame.drop(columns=self.target)

    @property
    def y(self) -> Any:
        return self.frame[self.target]


def dataset_names() -> list[str]:
    """The names that `load_dataset` knows. It also takes IRon's "accel" for "acceleration".

    Returns
    -------
    list of str
        The 35 benchmark sets and "NO2Emissions".

    Examples
    --------
    >>> from iron_py.datasets import dataset_names
    >>> len(dataset_names())
    36
    """
    return list(_SETS)


def load_dataset(name: str, folder: str | PathLike[str] | None = None) -> Dataset:
    """Download a data set once, verify its checksum, and read it. Needs the `datasets` extra.

    Parameters
    ----------
    name
        One of `dataset_names()`, or "accel".
    folder
        Read the file from this folder, with no download. Otherwise it is kept in the user's
        cache, or in the folder that the environment variable `IRON_PY_CACHE` names.

    Returns
    -------
    Dataset
        The table, and the name of its target.

    Examples
    --------
    >>> from iron_py.datasets import load_dataset
    >>> data = load_dataset("accel")  # doctest: +SKIP
    >>> X, y = data.X, data.y  # doctest: +SKIP
    """
    with needs("datasets"):
        import pooch
        import rdata

    name = "acceleration" if name == "accel" else choice(name, "name", _SETS)
    entry, suffix = _SETS[name], ".RData" if name == "NO2Emissions" else ".csv"
    file, address = name + suffix, _ADDRESSES[suffix]
    if folder is None:
        registry = {file: entry["sha256"]}
        cache = pooch.create(
            pooch.os_cache("iron_py"), address, None, env="IRON_PY_CACHE", registry=registry
        )
        try:
            path = Path(cache.fetch(file))
        except (OSError, ValueError) as error:
            raise OSError(
                f"Could not get an intact {file} from {address}{file} ({error}). Try again, or "
                "save that file yourself and pass its folder as folder=..."
            ) from error
    elif not (path := Path(folder).expanduser() / file).is_file():
        raise FileNotFoundError(f"folder has no {path}. Save {address}{file} there.")
    elif pooch.file_hash(path) != entry["sha256"]:
        raise ValueError(f"{path} fails its checksum. Replace it with {address}{file}.")

    if suffix == ".csv":
        frame = read_csv(path)
    else:
        with warnings.catch_warnings(action="ignore"):  # the file names no encoding; it is ASCII
            frame = rdata.read_rda(path)[name].rename(columns=str).reset_index(drop=True)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("integer"), "int64"))
    return Dataset(frame.astype(dict.fromkeys(entry["nominal"], "category")), entry["target"])


def read_csv(path: Path) -> Any:
    """A pandas frame with exact doubles, which pandas' own reader gives only in some versions."""
    from pyarrow import csv

    return csv.read_csv(path).to_pandas()


def make_example() -> dict[str, Floats]:
    """A made-up, right-skewed target with four models' predictions, for 400 test cases.

    Returns
    -------
    dict
        An array for the target "y" and for each model, fitted on 400 other cases. Three share one
        feature, so they know the same: "least_squares" and "sera_weighted" are a parabola, fitted
        without and with `sera_weights`, and "line" is a straight line. "gauge" is a line on another
        feature, which tells nothing of ordinary values, but much of high ones.

    Examples
    --------
    >>> from iron_py.datasets import make_example
    >>> list(make_example())
    ['y', 'least_squares', 'sera_weighted', 'line', 'gauge']
    """
    # The legacy generator's stream is frozen, so every NumPy gives the same example.
    generator = np.random.RandomState(1)
    # Each array has a row of training cases, and a row of test cases.
    x, noise, gauge_noise = generator.normal(size=(3, 2, 400))
    y = 10 * np.exp(0.4 * x + 0.25 * noise)
    reading = np.maximum(y, 15) + 1.5 * gauge_noise
    weights = sera_weights(y[0], phi_control(y[0]))

    def polynomial(feature: Floats, degree: int, w: Floats | None = None) -> Floats:
        fitted = np.polyfit(feature[0], y[0], degree, w=w)
        return np.polyval(fitted, feature[1])

    return {
        "y": y[1],
        "least_squares": polynomial(x, degree=2),
        "sera_weighted": polynomial(x, degree=2, w=np.sqrt(weights)),
        "line": polynomial(x, degree=1),
        "gauge": polynomial(reading, degree=1),
    }


def __dir__() -> list[str]:
    return __all__
