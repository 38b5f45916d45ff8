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

#: Where the files of each format are downloaded from.
_ADDRESSES = {
    ".csv": "https://raw.githubusercontent.com/JohndKim/Relevance-Aware-Algorithmic-Recourse/"
    "0b96ba4bb69e408310fb524404d8ea5ce97c9879/all_datasets/",
    ".RData": "https://raw.githubusercontent.com/nunompmoniz/IRon/"
    "e7ad573698be7cada3065d24139d9768da1c5568/data/",
}
#: Each set's checksum, target and nominal columns, by name.
_SETS = json.loads(files("iron_py").joinpath("datasets.json").read_text())
#: The only set that comes as an R file. All others are CSV files.
_R_SET = "NO2Emissions"
#: The example has this many training cases, and as many test cases.
_EXAMPLE_ROWS = 400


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
    # The helpers import these too. Here a missing one is reported before anything is downloaded.
    with needs("datasets"):
        import pooch  # noqa: F401
        import rdata  # noqa: F401

    if name == "accel":
        name = "acceleration"
    name = choice(name, "name", _SETS)
    entry = _SETS[name]
    suffix = ".RData" if name == _R_SET else ".csv"
    file = _PublishedFile(name + suffix, base_url=_ADDRESSES[suffix], sha256=entry["sha256"])

    path = _downloaded(file) if folder is None else _found_in(folder, file)
    frame = _read_r_data(path, name) if name == _R_SET else read_csv(path)
    categorical = dict.fromkeys(entry["nominal"], "category")
    return Dataset(frame=frame.astype(categorical), target=entry["target"])


@dataclass(frozen=True)
class _PublishedFile:
    name: str
    base_url: str
    sha256: str

    @property
    def url(self) -> str:
        return self.base_url + self.name


def _downloaded(file: _PublishedFile) -> Path:
    """The file's path in the cache. It is downloaded unless an intact copy is there."""
    import pooch

    cache = pooch.create(
        path=pooch.os_cache("iron_py"),
        base_url=file.base_url,
        env="IRON_PY_CACHE",
        registry={file.name: file.sha256},
    )
    try:
        return Path(cache.fetch(file.name))
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not get an intact {file.name} from {file.url} ({error}). Try again, or "
            "save that file yourself and pass its folder as folder=..."
        ) from error


def _found_in(folder: str | PathLike[str], file: _PublishedFile) -> Path:
    """The file's path in the user's folder, if it is there and intact."""
    import pooch

    path = Path(folder).expanduser() / file.name
    if not path.is_file():
        raise FileNotFoundError(f"folder has no {path}. Save {file.url} there.")
    if pooch.file_hash(path) != file.sha256:
        raise ValueError(f"{path} fails its checksum. Replace it with {file.url}.")
    return path


def _read_r_data(path: Path, name: str) -> Any:
    """The data frame `name` in an R file, with the index and types that a CSV file would give."""
    import rdata

    # The reader warns that the file names no encoding. Its text is ASCII.
    with warnings.catch_warnings(action="ignore"):
        frame = rdata.read_rda(path)[name]
    frame = frame.rename(columns=str).reset_index(drop=True)
    integer_columns = frame.select_dtypes("integer").columns
    return frame.astype(dict.fromkeys(integer_columns, "int64"))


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
    shape = (2, _EXAMPLE_ROWS)
    x = generator.normal(size=shape)
    noise = generator.normal(size=shape)
    gauge_noise = generator.normal(size=shape)
    y = 10 * np.exp(0.4 * x + 0.25 * noise)
    # The gauge cannot tell values below 15 apart.
    reading = np.maximum(y, 15) + 1.5 * gauge_noise

    y_train, y_test = y
    weights = sera_weights(y_train, phi_control(y_train))

    def polynomial(feature: Floats, degree: int, error_weights: Floats | None = None) -> Floats:
        """The test predictions of a polynomial in `feature`."""
        feature_train, feature_test = feature
        coefficients = np.polyfit(feature_train, y_train, degree, w=error_weights)
        return np.polyval(coefficients, feature_test)

    return {
        "y": y_test,
        "least_squares": polynomial(x, degree=2),
        # NumPy weights the errors before it squares them.
        "sera_weighted": polynomial(x, degree=2, error_weights=np.sqrt(weights)),
        "line": polynomial(x, degree=1),
        "gauge": polynomial(reading, degree=1),
    }


def __dir__() -> list[str]:
    return __all__
