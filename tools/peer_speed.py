"""Time the resamplers beside smogn and ImbalancedLearningRegression, for docs/evidence/peers.csv.

Both sides get the same data frame and the same control points, and must add the same number of
rows. Times are CPU seconds, so they count every thread. The peers need the dependencies of their
day: `pip install smogn ImbalancedLearningRegression "numpy<2.3" "pandas<3"`.
"""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import ImbalancedLearningRegression
import numpy as np
import pandas as pd
import smogn

import iron_py as ip
from iron_py import resample

from .pages import DOCS

#: One with numbers only, and one with a label too.
SETS = ("calHousing", "abalone")
#: The peers' neighbour searches take about a minute at the larger size.
SIZES = (1000, 3000)
#: Each peer's function, and our resampler that makes rows by the same method.
PAIRS = (
    (smogn.smoter, resample.SMOGNRegress),
    (ImbalancedLearningRegression.smote, resample.SmoteRegress),
    (ImbalancedLearningRegression.gn, partial(resample.GaussNoiseRegress, pert=0.02)),
)
#: A time is the best of this many calls, or of as many as start within `PATIENCE` seconds.
REPEATS = 7
PATIENCE = 2
#: The two sides round a bump's size differently, so the rows made may differ by this share.
ROWS_TOLERANCE = 0.01


def best_time(call: Callable[[], Any]) -> tuple[float, Any]:
    """The least CPU seconds that a call took, and its result."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = time.process_time()
        result = call()
        times.append(time.process_time() - start)
    return min(times), result


def drawn_rows(name: str, rows: int) -> pd.DataFrame:
    """Random rows of a real set, as the peers want them: labels as text, and the target last."""
    data = ip.datasets.load_dataset(name)
    frame = data.X.assign(y=data.y.astype(float)).sample(rows, random_state=0, ignore_index=True)
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))


def rows_made(result: pd.DataFrame, frame: pd.DataFrame, function: Any, bumps: Any) -> int:
    """How many rows a peer added: those that it returned, less those that it kept."""
    grown = sum(bump.before for bump in bumps if bump.after >= bump.before)
    shrunk = [bump for bump in bumps if bump.after < bump.before]
    if function is ImbalancedLearningRegression.smote:
        return len(result) - len(frame)
    if function is smogn.smoter:
        # It drops as many rows as the others keep.
        return len(result) - grown - sum(bump.before - bump.after for bump in shrunk)
    return len(result) - grown - sum(bump.after for bump in shrunk)


def figures(name: str, rows: int) -> Iterator[dict[str, Any]]:
    frame = drawn_rows(name, rows)
    X = frame.drop(columns="y")
    y = frame["y"]
    points = np.reshape(smogn.phi_ctrl_pts(y)["ctrl_pts"], (-1, 3))
    ph = ip.phi_control(method="range", control_pts=points)
    for function, resampler in PAIRS:
        package = function.__module__.split(".")[0]
        sampler = resampler(ph, random_state=0)
        our_seconds, _ = best_time(partial(sampler.fit_resample, X, y))
        # The peers get a copy, as they may change the frame that they are given.
        peer_seconds, result = best_time(lambda call=function: call(frame.copy(), "y"))
        our_rows = int(sampler.is_new_.sum())
        peer_rows = rows_made(result, frame, function, sampler.bumps_)
        if not math.isclose(our_rows, peer_rows, rel_tol=ROWS_TOLERANCE):
            raise ValueError(f"On {name}, {package} made {peer_rows} rows, and we {our_rows}.")
        yield {
            "set": name,
            "rows": rows,
            "call": type(sampler).__name__,
            "peer": package,
            "peer_version": version(package),
            "peer_call": function.__name__,
            "rows_made": our_rows,
            "peer_rows_made": peer_rows,
            "cpu_seconds": our_seconds,
            "peer_cpu_seconds": peer_seconds,
            "times_as_fast": peer_seconds / our_seconds,
        }


def main() -> None:
    warnings.simplefilter("ignore")  # The peers call what pandas and NumPy have deprecated.
    table = []
    for rows in SIZES:
        for name in SETS:
            for figure in figures(name, rows):
                print(*figure.values(), flush=True)
                table.append(figure)
    path = DOCS / "evidence" / "peers.csv"
    pd.DataFrame(table).to_csv(path, index=False, float_format="%.5g", lineterminator="\n")
    print(", ".join(f"{package} {version(package)}" for package in ("numpy", "pandas", "scipy")))


if __name__ == "__main__":
    main()
