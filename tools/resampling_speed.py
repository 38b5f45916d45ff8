"""Time the resamplers and utility beside UBL, uba, imbreg and resreg, for docs/evidence.md."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import imbreg
import numpy as np
import pandas as pd
import polars as pl
import resreg

import iron_py as ip
from conformance.bridge import rscript as r
from conformance.real_data import dataset
from iron_py import resample

from .benchmark import assign_in_r, number, peak_bytes, time_python, time_r
from .pages import fill, markdown_table, record

SIZES = (10**3, 10**4, 10**5)
LARGEST = 10**6
#: The page shows the speed-ups at this size. performance.csv has all.
SHOWN_ROWS = 10**4
#: Seconds. A rival is left out at a size where its growth so far predicts a longer call.
PATIENCE = 10
#: Seconds. A rival's call that is predicted to take longer is timed only once.
SLOW = 0.3
#: The noise on drawn rows, in standard deviations of each column.
JITTER = 0.05
#: One with numbers only, and one with labels too.
MAIN_SETS = ("calHousing", "heat")
#: Each resampler's counterpart in resreg.
RESAMPLERS = {
    "RandUnderRegress": resreg.random_undersample,
    "RandOverRegress": resreg.random_oversample,
    "GaussNoiseRegress": partial(resreg.gaussian_noise, over="balance"),
    "SmoteRegress": resreg.smoter,
    "SMOGNRegress": None,
    "WERCSRegress": resreg.wercs,
}
WITH_NEIGHBOURS = ("SmoteRegress", "SMOGNRegress")
UTILITY = "utility_scores"
#: uba gives one score a call, and is asked only for F.
UBA = 'uba::util(p, y, ph, loss, uba::util.control(umetric = "Fm", event.thr = 1))'
Call = Callable[[], Any]
#: The input, the call, what it is set against, the rows, and the value.
Figure = tuple[str, str, str, int, float]


class Table:
    """Rows drawn from a real data set."""

    def __init__(self, name: str, rows: int, jitter: float = JITTER) -> None:
        data, rng = dataset(name), np.random.default_rng(rows)
        drawn = rng.choice(len(data.y), rows, replace=rows > len(data.y))
        frame = data.X.assign(y=data.y).iloc[drawn].reset_index(drop=True)
        for column in frame.select_dtypes("number"):
            frame[column] = frame[column] + jitter * frame[column].std() * rng.normal(size=rows)
        self.frame, self.X, self.y = frame, frame.drop(columns="y"), frame["y"]
        self.preds = self.y + self.y.std() / 2 * rng.normal(size=rows)
        self.ph = ip.phi_control(self.y, asym=False)
        self.labels = list(self.X.select_dtypes("category"))

    def ours(self, name: str) -> Callable[[], Any]:
        if name == UTILITY:
            return partial(ip.utility_scores, self.y, self.preds, self.ph)
        return partial(getattr(resample, name)(self.ph).fit_resample, self.X, self.y)

    def beside_resreg(self, name: str, peer: Callable[..., Any]) -> tuple[Call, Call]:
        """Our call and resreg's, on equal work: the same arrays, and each evaluates relevance."""
        # resreg takes labels as codes in an array.
        X = self.X.assign(**{c: self.X[c].cat.codes for c in self.labels}).to_numpy(float)
        X, y, options = np.ascontiguousarray(X), self.y.to_numpy(), dict[str, Any]()
        sampler = getattr(resample, name)(self.ph)
        ours: Call = partial(sampler.fit_resample, X, y)
        if self.labels and name in ("GaussNoiseRegress", "SmoteRegress"):
            ours, options["nominal"] = self.ours(name), self.X.columns.get_indexer(self.labels)
        if name == "RandOverRegress":  # resreg's "balance" would add fewer rows than UBL's.
            added = len(ours()[1]) - len(y)
            options["over"] = added / sum(bump.before for bump in sampler.bumps_ if bump.rare)
        return ours, lambda: len(peer(X, y, ip.phi(y, self.ph), **options)[1])

    def send_to_r(self) -> None:
        columns = {}
        for place, (name, column) in enumerate(self.frame.items()):
            own = {"factor": column.cat.codes} if name in self.labels else column
            columns["y" if name == "y" else f"x{place}"] = own
        assign_in_r(d={"frame": columns}, y=self.y, p=self.preds, rel={"matrix": self.ph.points})
        r.run("loss <<- uba::loss.control(y); ph <<- uba::phi.control(y, method = 'extremes')")

    def rivals(self, name: str) -> Iterator[tuple[str, Call, Call | str]]:
        """Each rival, our call, and its call or R source, which gives its rows' number or its F."""
        ours = self.ours(name)
        theirs = imbreg.phi_control(self.y, "range", control_pts=self.ph.points)
        if name == UTILITY:
            yield "uba", ours, UBA
            score = partial(imbreg.utility_f1_score, self.y, self.preds, theirs, thr_rel=1)
            yield "imbreg", ours, score
            return
        dist = ', dist = "HEOM"' if self.labels and name in WITH_NEIGHBOURS else ""
        yield "UBL", ours, f"nrow(suppressWarnings(UBL::{name}(y ~ ., d, rel{dist})))"
        if peer := RESAMPLERS[name]:
            yield "resreg", *self.beside_resreg(name, peer)
        else:
            call = partial(imbreg.smogn_regress, self.frame, phi_ctrl=theirs)
            yield "imbreg", ours, lambda: len(call())


def timed(call: Call | str, once: bool) -> tuple[float, Any]:
    if not once:
        return time_r(call) if isinstance(call, str) else time_python(call)
    start = time.perf_counter()
    result = r.run(f"as.numeric({call})") if isinstance(call, str) else call()
    return time.perf_counter() - start, result


def seconds_of(call: Call) -> float:
    """As `time_python`, but a call of over 0.1 s is only the better of two."""
    first = timed(call, once=True)[0]
    return min(first, timed(call, once=True)[0]) if first > 0.1 else time_python(call)[0]


def speed_ups(data: str) -> Iterator[Figure]:
    """For each call and rival: its time as a multiple of ours, at each size."""
    times: dict[tuple[str, str], list[float]] = {}
    for rows in SIZES:
        table = Table(data, rows)
        table.send_to_r()
        for name in (*RESAMPLERS, UTILITY):
            for rival, mine, call in table.rivals(name):
                past = times.setdefault((name, rival), [])
                growth = max(10, past[-1] / past[-2]) if len(past) > 1 else 10
                if past and past[-1] * growth > PATIENCE:
                    continue
                own, result = time_python(mine)
                took, theirs = timed(call, once=bool(past) and past[-1] * growth > SLOW)
                past.append(took)
                ours = result.f if name == UTILITY else len(result[1])
                print(data, rows, name, f"{own:.4f} s, {ours}; {rival} {took:.4f} s, {theirs}")
                yield data, name, f"speed-up on {rival}", rows, took / own


def scaling(data: str) -> Iterator[Figure]:
    for rows in (*SIZES, LARGEST):
        table = Table(data, rows)
        for name in (*RESAMPLERS, UTILITY):
            yield data, name, "milliseconds", rows, 1e3 * seconds_of(table.ours(name))
            if rows == LARGEST:
                yield data, name, "peak MB", rows, peak_bytes(table.ours(name)) / 1e6


def other_inputs(rows: int) -> Iterator[tuple[str, Table]]:
    for name, kind in (("calHousing", "NumPy"), ("calHousing", "Polars"), ("heat", "Polars")):
        table = Table(name, rows)
        if kind == "NumPy":
            table.X, table.y = table.X.to_numpy(), table.y.to_numpy()
        else:
            table.X = pl.from_pandas(table.X.astype(dict.fromkeys(table.labels, str)))
            table.y = pl.from_pandas(table.y)
        yield f"{name} in {kind}", table
    yield "abalone, duplicated without noise", Table("abalone", rows, jitter=0)
    yield "maxTorque: 19 numbers, 13 labels", Table("maxTorque", rows)
    yield "kinematics32fh: 32 unrelated numbers", Table("kinematics32fh", rows)
    yield "musicorigin: 117 numbers", Table("musicorigin", rows)
    table = Table("calHousing", rows)
    table.X["label"] = pd.Categorical(np.random.default_rng(0).integers(1000, size=rows))
    yield "calHousing and a label of 1,000 levels", table
    for kind in (bool, int):
        table = Table("calHousing", rows)
        labels = pd.DataFrame(np.random.default_rng(0).integers(6, size=(rows, 8)), dtype=str)
        table.X = (table.X / table.X.std()).join(pd.get_dummies(labels, dtype=kind))
        yield f"calHousing, scaled, and 48 unrelated dummies as {kind.__name__}", table


def main() -> None:
    warnings.simplefilter("ignore")  # the peers' advice
    figures = [figure for data in MAIN_SETS for figure in (*speed_ups(data), *scaling(data))]
    figures += [
        (data, name, "milliseconds", rows, 1e3 * seconds_of(table.ours(name)))
        for rows in SIZES[1:]
        for data, table in other_inputs(rows)
        for name in RESAMPLERS
    ]
    record("resampling_speed", figures)
    write_table(figures)


def write_table(figures: list[Figure]) -> None:
    shown = {figure[1:4]: figure[4] for figure in figures if figure[0] == MAIN_SETS[0]}
    lines = []
    for name in (*RESAMPLERS, UTILITY):
        rivals = "uba" if name == UTILITY else "UBL", "resreg" if RESAMPLERS.get(name) else "imbreg"
        cells = [number(shown.get((name, f"speed-up on {rival}", SHOWN_ROWS))) for rival in rivals]
        lines.append([f"`{name}`", *cells, number(shown[name, "milliseconds", LARGEST])])
    packages = [f"{p} {r.version(p)}" for p in ("UBL", "uba")]
    packages += [f"{p} {version(p)}" for p in ("imbreg", "resreg")]
    header = ["call", "times as fast as R", "times as fast as Python", "ms for a million rows"]
    table = markdown_table(header, lines)
    fill(speed_resampling=f"{table}\n\n{', '.join(packages)}.")


if __name__ == "__main__":
    main()
