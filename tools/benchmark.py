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

from .pages import fill, markdown_table, record
from .workloads import AFFECTED, WORKLOADS, Input, mse_floor

SIZES = (100, 10**3, 10**5, 10**6, 10**7)
VARIANT_SIZES = (10**3, 10**6, 10**7)
#: Seconds. A rival is left out at a size where linear growth predicts a longer call.
PATIENCE = 10
#: The page shows these sizes and calls. docs/performance.csv has all.
SHOWN_SIZES = (10**3, 10**5, 10**6, 10**7)
SHOWN_COSTS = ("sera(ph=)", "tw_mse", "evaluate", "alarms", "phi", "phi_control")
SHOWN_BESIDE_IRON = ("sera(ph=)", "ser", "phi", "phi_control", "eval_stats", "mse")
SHOWN_BESIDE_PEERS = ("sera(ph=)", "phi", "tw_mse", "medcouple", "mse", "variance")

#: (input, call, what it is set against, rows) -> value
Results = dict[tuple[str, str, str, int], float]


def seconds(repeat: Callable[[int], float]) -> float:
    """The median of five batches of at least 20 ms each; or the better of two slow calls.

    A call of over three seconds is timed only once.
    """
    if (best := repeat(1)) > 3 or (best := min(best, repeat(1))) > 0.5:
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


def measure(variant: str, name: str, d: Input, results: Results, pace: dict[Any, float]) -> None:
    work, label, rows = WORKLOADS[name], f"{name}, {variant}", len(d.y)
    own, value = time_python(ours := partial(work.ours, d))
    found = {"multiple of MSE": own / time_python(partial(mse_floor, d))[0]}
    found["peak MB"] = peak_bytes(ours) / 1e6
    rivals = {"IRon": partial(time_r, work.iron)} if work.iron else {}
    if work.peer:
        rivals[work.peer[0]] = partial(time_python, partial(work.peer[1], d))
    for rival, run in rivals.items():
        if pace[label, rival] * rows > PATIENCE:
            continue
        took, theirs = run()
        pace[label, rival], found[f"speed-up on {rival}"] = took / rows, took / own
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
    results |= {(variant, name, against, rows): figure for against, figure in found.items()}
    shown = {against: round(figure, 2) for against, figure in found.items()}
    print(f"{rows:>10,} {label:40} {own * 1e3:10.3f} ms  {shown}", flush=True)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def tables(results: Results) -> dict[str, str]:
    def row(title: str, name: str, against: str) -> list[str]:
        return [title, *(number(results.get(("skewed", name, against, n))) for n in SHOWN_SIZES)]

    header, peers = ["call", *(f"{rows:,}" for rows in SHOWN_SIZES)], []
    for name in SHOWN_BESIDE_PEERS:
        peer = WORKLOADS[name].peer[0]
        peers.append(row(f"`{name}`: {peer}", name, f"speed-up on {peer}"))
    costs = [
        [*row(f"`{name}`", name, "multiple of MSE"), row("", name, "peak MB")[-1]]
        for name in SHOWN_COSTS
    ]
    packages = ("numpy", "scikit-learn", "imbreg", "scores", "statsmodels")
    return {
        "machine": f"{os.cpu_count()} cores ({platform.machine()} {platform.system()}); Python "
        f"{platform.python_version()}, {', '.join(f'{p} {version(p)}' for p in packages)}; "
        f"R {r.version('R')}, IRon {r.version('IRon')}.",
        "mse": markdown_table([*header, "MB"], costs),
        "iron": markdown_table(
            header, [row(f"`{n}`", n, "speed-up on IRon") for n in SHOWN_BESIDE_IRON]
        ),
        "peers": markdown_table(header, peers),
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
                    measure(variant, name, d, results, pace)
    if not args.only and args.max_rows >= SIZES[-1]:
        record("benchmark", [(*key, figure) for key, figure in results.items()])
        fill("performance.md", **tables(results))


if __name__ == "__main__":
    main()
