"""Time every public function beside IRon and its Python peers, and write docs/performance.md."""

import argparse
import os
import platform
import time
import tracemalloc
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from statistics import median
from typing import Any

import numpy as np

from conformance.bridge import rscript as r
from iron_py.verify.tolerances import TOLERANCES

from .pages import fill, markdown_table
from .workloads import AFFECTED, WORKLOADS, Input, Workload, mse_floor

SIZES = (100, 10**3, 10**5, 10**6, 10**7)
VARIANT_SIZES = (10**3, 10**6, 10**7)
#: Seconds. A rival is left out at a size where linear growth predicts a longer call.
PATIENCE = 20

#: (row label, what is compared, rows) -> value
Results = dict[tuple[str, str, int], float]


def seconds(repeat: Callable[[int], float]) -> float:
    """The median of five batches of at least 20 ms each; or the better of two slow calls."""
    if (best := min(repeat(1), repeat(1))) > 0.5:
        return best
    count = max(1, int(0.02 / best))
    return median(repeat(count) / count for _ in range(5))


def time_python(call: Callable[[], Any]) -> tuple[float, Any]:
    result = None

    def repeat(count: int) -> float:
        nonlocal result
        start = time.perf_counter()
        for _ in range(count):
            result = call()
        return time.perf_counter() - start

    return seconds(repeat), result


def time_r(source: str) -> tuple[float, Any]:
    """Timed by R itself, on data already in R."""
    timed = f"""
        start <- Sys.time()
        for (i in seq_len(count)) result <<- {source}
        as.numeric(Sys.time() - start, units = "secs")
    """
    return seconds(lambda count: r.run(timed, count=count)[0]), r.run("as.numeric(result)")


def assign_in_r(**variables: Any) -> None:
    r.run("list2env(variables, globalenv()); NULL", variables={"list": variables})


def send_to_r(d: Input) -> None:
    columns = {f"m{k}": np.asarray(column) for k, column in enumerate(d.columns)}
    p = {"frame": columns} if len(columns) > 1 else columns["m0"]
    assign_in_r(p=p, y=np.asarray(d.y), phis=d.phi, ph={"list": d.ph.to_dict()})


def peak_bytes(call: Callable[[], Any]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def flat(value: Any) -> np.ndarray:
    return np.ravel(list(value.values()) if isinstance(value, dict) else value)


def measure(label: str, work: Workload, d: Input, results: Results, pace: dict[Any, float]) -> None:
    rows, ours = len(d.y), partial(work.ours, d)
    own, value = time_python(ours)
    results[label, "MSE", rows] = own / time_python(partial(mse_floor, d))[0]
    results[label, "memory", rows] = peak_bytes(ours) / 1e6
    rivals = {"IRon": partial(time_r, work.iron)} if work.iron else {}
    if work.peer:
        rivals["peer"] = partial(time_python, partial(work.peer[1], d))
    for rival, run in rivals.items():
        if pace[label, rival] * rows > PATIENCE:
            continue
        took, theirs = run()
        pace[label, rival], results[label, rival, rows] = took / rows, took / own
        if value is not None and work.comparable:
            # The peers have other conventions, so they are only checked to do the same job.
            close = (
                {"rtol": TOLERANCES["sera"].limit}
                if rival == "IRon"
                else {"rtol": 0.02, "atol": 0.02}
            )
            np.testing.assert_allclose(
                flat(value), flat(theirs), err_msg=f"{label}, {rival}", **close
            )
    shown = {key[1]: round(v, 2) for key, v in results.items() if (key[0], key[2]) == (label, rows)}
    print(f"{rows:>10,} {label:40} {own * 1e3:10.3f} ms  {shown}", flush=True)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def tables(results: Results) -> dict[str, str]:
    def cells(label: str, against: str, sizes: tuple[int, ...]) -> list[str]:
        return [number(results.get((label, against, rows))) for rows in sizes]

    def by_size(against: str, names: dict[str, str], memory: bool = False) -> str:
        header = ["call", *(f"{rows:,}" for rows in SIZES), *["MB at 10,000,000"] * memory]
        return markdown_table(
            header,
            [
                [title, *cells(name, against, SIZES), *cells(name, "memory", SIZES[-1:]) * memory]
                for name, title in names.items()
            ],
        )

    packages = ", ".join(
        f"{p} {version(p)}" for p in ("numpy", "scikit-learn", "imbreg", "statsmodels")
    )
    over_mse = cells("sera(ph=)", "MSE", (10**3, 10**5, 10**6, 10**7))
    return {
        "headline": "**`sera` costs {}, {}, {} and {} times scikit-learn's MSE** at a thousand, "
        "100,000, a million and ten million rows. At 100,000 it is {} times as fast as "
        "IRon.".format(*over_mse, number(results["sera(ph=)", "IRon", 10**5])),
        "machine": f"{os.cpu_count()} cores ({platform.machine()} {platform.system()}); Python "
        f"{platform.python_version()}, {packages}; R {r.version('R')}, "
        f"IRon {r.version('IRon')}.",
        "iron": by_size("IRon", {n: f"`{n}`" for n, w in WORKLOADS.items() if w.iron}),
        "peers": by_size(
            "peer", {n: f"`{n}`: {w.peer[0]}" for n, w in WORKLOADS.items() if w.peer}
        ),
        "mse": by_size("MSE", {n: f"`{n}`" for n in WORKLOADS}, memory=True),
        "variants": markdown_table(
            ["input", "call", "speed-up on IRon", "speed-up on the peer", "multiple of MSE"],
            [
                [variant, f"`{name}`"]
                + [
                    " / ".join(
                        c or "-" for c in cells(f"{name}, {variant}", against, VARIANT_SIZES)
                    )
                    for against in ("IRon", "peer", "MSE")
                ]
                for variant, names in AFFECTED.items()
                for name in names
            ],
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", help="time just the calls with this in their name, and write no page"
    )
    parser.add_argument(
        "--max-rows", type=int, default=SIZES[-1], help="stop there, and write no page"
    )
    args = parser.parse_args()
    r.require("IRon")
    r.version("robustbase")
    warnings.simplefilter("ignore")  # the peers' advice on speed
    results: Results = {}
    pace: dict[Any, float] = defaultdict(float)
    for variant, names in {"skewed": WORKLOADS, **AFFECTED}.items():
        names = [name for name in names if (args.only or "") in name]
        for rows in SIZES if variant == "skewed" else VARIANT_SIZES:
            if names and rows <= args.max_rows:
                send_to_r(d := Input(variant, rows))
                for name in (name for name in names if rows <= WORKLOADS[name].max_rows):
                    label = name if variant == "skewed" else f"{name}, {variant}"
                    measure(label, WORKLOADS[name], d, results, pace)
    if not args.only and args.max_rows >= SIZES[-1]:
        fill("performance.md", **tables(results))


if __name__ == "__main__":
    main()
