"""Time every public function beside IRon and its Python peers, for docs/evidence.md."""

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

#: The page shows these sizes and calls.
SIZES = (10**3, 10**5, 10**6, 10**7)
SERA = "sera(ph=)"
SERA_ONCE = "sera(ph=), a new control"
#: By the title of its row, the input and the call.
SHOWN_COSTS = {
    "`sera(ph=)`": ("skewed", SERA),
    "`sera(ph=)`, a control used once": ("skewed", SERA_ONCE),
    "`skill`": ("skewed", "skill"),
    "`tw_mse`": ("skewed", "tw_mse"),
    "`tw_mse`, 50 control points": ("50 points", "tw_mse"),
    "`evaluate`": ("skewed", "evaluate"),
    "`evaluate`, up to 10,000 groups": ("skewed", "evaluate, 10,000 groups"),
    "`alarms`": ("skewed", "alarms"),
    "`phi`": ("skewed", "phi"),
    "`phi_control`": ("skewed", "phi_control"),
}
SHOWN_BESIDE_IRON = ("ser", "phi", "phi_control", "eval_stats", "mse")
SHOWN_BESIDE_PEERS = (SERA, "phi", "tw_mse", "medcouple", "mse", "variance")
#: `sera` meets IRon on each of these targets, since the ratio depends on the target.
TARGETS = ("skewed", "tied", "real", "normal")
TARGET_SIZES = (10**3, 10**5)
#: A full isotonic fit grows faster than its rows, so `skill` meets it at one size.
SKILL = "skill, beside a full fit"
SKILL_ROWS = 30_000
#: The sizes of each input and call on the page.
SHOWN = {
    **{(target, name): TARGET_SIZES for target in TARGETS for name in (SERA, SERA_ONCE)},
    **{("skewed", name): SIZES for name in (*SHOWN_BESIDE_IRON, *SHOWN_BESIDE_PEERS)},
    **dict.fromkeys(SHOWN_COSTS.values(), SIZES),
    ("skewed", SKILL): (SKILL_ROWS,),
}
#: All other calls are only in performance.csv, at these sizes.
MINOR_SIZES = (10**3, 10**6)
#: Seconds. A rival is left out at a size where linear growth predicts a longer call.
PATIENCE = 20
MINOR_PATIENCE = 0.5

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
    found["milliseconds"] = 1e3 * own
    found["peak MB"] = peak_bytes(ours) / 1e6
    rivals = {"IRon": partial(time_r, work.iron)} if work.iron else {}
    if work.peer:
        rivals[work.peer[0]] = partial(time_python, partial(work.peer[1], d))
    patience = PATIENCE if (variant, name) in SHOWN else MINOR_PATIENCE
    for rival, run in rivals.items():
        if pace[label, rival] * rows > patience:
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
    shown = {against: round(float(figure), 2) for against, figure in found.items()}
    print(f"{rows:>10,} {label:40} {shown}", flush=True)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def by_size(results: Results, variant: str, name: str, against: str) -> list[str]:
    return [number(results.get((variant, name, against, rows))) for rows in SIZES]


def size_header(meaning: str) -> list[str]:
    return [meaning, *(f"{rows:,} rows" for rows in SIZES)]


def cost_table(results: Results) -> str:
    lines = []
    for title, (variant, name) in SHOWN_COSTS.items():
        peak = number(results.get((variant, name, "peak MB", SIZES[-1])))
        lines.append([title, *by_size(results, variant, name, "multiple of MSE"), peak])
    return markdown_table([*size_header("times MSE's time"), "peak MB"], lines)


def sera_speed_up(results: Results, target: str, name: str, rows: int) -> float | None:
    """IRon keeps nothing between calls, so its one time serves for a reused and a new control."""
    reused = results.get((target, SERA, "speed-up on IRon", rows))
    if reused is None:
        return None
    theirs = reused * results[target, SERA, "milliseconds", rows]
    return theirs / results[target, name, "milliseconds", rows]


def target_table(results: Results) -> str:
    lines = []
    for name, use in ((SERA, "reused"), (SERA_ONCE, "used once")):
        for rows in TARGET_SIZES:
            ratios = [sera_speed_up(results, target, name, rows) for target in TARGETS]
            span = "" if None in ratios else f"**{number(min(ratios))} to {number(max(ratios))}**"
            lines.append([f"`sera`, {rows:,} rows, control {use}", span, *map(number, ratios)])
    return markdown_table(["times as fast as IRon", "lowest to highest", *TARGETS], lines)


def iron_table(results: Results) -> str:
    lines = [
        [f"`{name}`", *by_size(results, "skewed", name, "speed-up on IRon")]
        for name in SHOWN_BESIDE_IRON
    ]
    return markdown_table(size_header("times as fast as IRon"), lines)


def peer_table(results: Results) -> str:
    lines = []
    for name in SHOWN_BESIDE_PEERS:
        peer = WORKLOADS[name].peer[0]
        lines.append(
            [f"`{name}`: {peer}", *by_size(results, "skewed", name, f"speed-up on {peer}")]
        )
    return markdown_table(size_header("times as fast as the package"), lines)


def write(results: Results) -> None:
    record("benchmark", [(*key, figure) for key, figure in results.items()])
    packages = ("numpy", "scikit-learn", "imbreg", "isodistrreg", "scores", "statsmodels")
    skill = number(results["skewed", SKILL, "speed-up on isodistrreg", SKILL_ROWS])
    fill(
        speed_machine=f"{os.cpu_count()} cores ({platform.machine()} {platform.system()}); Python "
        f"{platform.python_version()}, {', '.join(f'{p} {version(p)}' for p in packages)}; "
        f"R {r.version('R')}, IRon {r.version('IRon')}.",
        speed_costs=cost_table(results),
        speed_targets=target_table(results),
        speed_iron=iron_table(results),
        speed_peers=peer_table(results),
        speed_skill=f"At {SKILL_ROWS:,} rows, `skill` is {skill} times as fast as "
        "isodistrreg's fit.",
    )


def plan(names: list[str], variant: str) -> dict[int, list[str]]:
    """The calls to time at each size, from the smallest up."""
    calls = defaultdict(list)
    for name in names:
        for rows in SHOWN.get((variant, name), MINOR_SIZES):
            calls[rows].append(name)
    return dict(sorted(calls.items()))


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
        for rows, calls in plan(names, variant).items():
            if rows <= args.max_rows:
                data = Input(variant, rows)
                send_to_r(data)
                for name in calls:
                    measure(variant, name, data, results, pace)
    if not args.only and args.max_rows >= SIZES[-1]:
        write(results)


if __name__ == "__main__":
    main()
