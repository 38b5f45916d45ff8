"""Measure a billion rows on Dask, a five-million-row file, and many groups, for the manual.

Name the parts to run, as in `python -m tools.scale files`. Without a name, all run.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import dask.array as da
import numpy as np
import polars as pl
from distributed import Client

import iron_py as ip

from .pages import fill, markdown_table

ROWS, CHUNK = 10**9, 4 * 10**6
FILE_ROWS, REPEATS = 5 * 10**6, 3
#: Tables by group are measured with each of these numbers of rows, groups and chunks.
GROUPED = ((2 * 10**6, 50_000, 32), (2 * 10**6, 500_000, 32), (8 * 10**6, 200_000, 64))
#: A child process prints its peak memory with this, as `getrusage` would include its parent's.
PEAK = "import sys; print(open('/proc/self/status').read(), file=sys.stderr)"


def billion_rows() -> dict[str, str]:
    rng = da.random.default_rng(0)
    y = rng.lognormal(size=ROWS, chunks=CHUNK)
    preds = y + rng.normal(size=ROWS, chunks=CHUNK)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "1GB"}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        start = time.perf_counter()
        sample = y[::100].compute()
        sampling, fits = time.perf_counter() - start, []
        for size in (10**7, 10**6, 10**5):
            start = time.perf_counter()
            ph = ip.phi_control(sample[:size])
            fitting, start = time.perf_counter() - start, time.perf_counter()
            score = ip.dask.sera(y, preds, ph=ph).compute()
            fits.append((size, fitting, ph.points[2, 0], score, time.perf_counter() - start))
        start = time.perf_counter()
        ((y - preds) ** 2).mean().compute()
        mse = time.perf_counter() - start
        # Linux counts it in kilobytes.
        peak = max(client.run(lambda: getrusage(RUSAGE_SELF).ru_maxrss).values()) / 1e3
    *_, best, took = fits[0]
    columns = ["rows in the sample", "seconds to fit", "high fence"]
    table = markdown_table(
        [*columns, "SERA of the billion, against the first row"],
        [(f"{n:,}", f"{s:.2g}", f"{at:.3f}", f"{v / best - 1:+.2%}") for n, s, at, v, _ in fits],
    )
    return {
        "scale_billion": f"`dask.sera` took {took:.0f} s, which is {took / mse:.2f} times "
        "Dask's own MSE of the same generated rows. "
        f"No worker's resident memory passed {peak:.0f} MB.",
        "scale_sample": f"Taking every 100th row took {sampling:.0f} s.\n\n{table}",
    }


def measure(code: str) -> tuple[float, float, str]:
    """A new process's median seconds and peak MB, and what it prints."""
    runs = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        command = [sys.executable, "-c", f"{code}; {PEAK}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        peak = int(re.findall(r"VmHWM:\s*(\d+)", done.stderr)[0]) / 1e3
        runs.append((time.perf_counter() - start, peak))
    return *np.median(runs, axis=0), done.stdout


def large_files() -> dict[str, str]:
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=FILE_ROWS)
    table = pl.DataFrame({"y": y} | {name: y + rng.normal(size=len(y)) for name in "abc"})
    expected, rows = ip.sera(y, table.drop("y"), ph=ip.phi_control(y)), []
    forms = {
        "CSV": ("csv", {}),
        "CSV with decimal commas": ("csv", {"separator": ";", "decimal_comma": True}),
        "Parquet": ("parquet", {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "table")
        for name, (form, options) in forms.items():
            getattr(table, f"write_{form}")(path, **options)
            line = ["score", path, "--target", "y", "--json"]
            took, peak, printed = measure(f"from iron_py.cli import main; main({line})")
            models = json.loads(printed)["models"]
            assert {model: scores["sera"] for model, scores in models.items()} == expected
            base, base_peak, _ = measure(
                f"import polars; polars.read_{form}({path!r}, **{options})"
            )
            figures = f"{took:.1f}", f"{took / base:.1f}", f"{peak:.0f}", f"{peak / base_peak:.1f}"
            rows.append((name, f"{Path(path).stat().st_size / 1e6:.0f}", *figures))
    columns = ["file", "MB", "seconds", "times Polars' time", "peak MB", "times Polars' memory"]
    shown = markdown_table(columns, rows)
    return {"scale_files": f"{shown}\n\nEach figure is the median of {REPEATS} processes."}


def memory_now(field: str) -> float:
    """This process's resident MB for "VmRSS", or their peak so far for "VmHWM"."""
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1e3


def memory_of_evaluate(rows: int, groups: int, chunks: int | None) -> float:
    """The MB that `evaluate` adds to its inputs at its peak. Without `chunks` it is eager."""
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=rows)
    preds = rng.normal(y)
    by = rng.integers(groups, size=rows)
    ph = ip.phi_control(y[:10_000])
    # These small calls load all libraries, so that those do not count.
    ip.evaluate(y[:100], preds[:100], ph, by=by[:100])
    ip.dask.evaluate(y[:100], preds[:100], ph, by=by[:100]).compute()
    if chunks is not None:
        y, preds, by = (da.from_array(column, rows // chunks) for column in (y, preds, by))

    Path("/proc/self/clear_refs").write_text("5")  # Linux then forgets this process's peak so far.
    before = memory_now("VmRSS")
    if chunks is None:
        ip.evaluate(y, preds, ph, by=by)
    else:
        ip.dask.evaluate(y, preds, ph, by=by).compute(scheduler="threads", num_workers=2)
    return memory_now("VmHWM") - before


def many_groups() -> dict[str, str]:
    """The memory of `dask.evaluate` by group over the eager call's, each in a new process."""
    lines = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for rows, groups, chunks in GROUPED:
            eager = pool.submit(memory_of_evaluate, rows, groups, None).result()
            lazy = pool.submit(memory_of_evaluate, rows, groups, chunks).result()
            figures = f"{eager:,.0f}", f"{lazy:,.0f}", f"{lazy / eager:.1f}"
            lines.append((f"{rows:,}", f"{groups:,}", chunks, *figures))
    header = ["rows", "groups", "chunks", "eager MB", "Dask MB", "Dask over eager"]
    return {"scale_groups": markdown_table(header, lines)}


#: The billion come last, as Dask leaves limits on threads and the allocator in the environment.
PARTS = {"groups": many_groups, "files": large_files, "billion": billion_rows}


def main() -> None:
    wanted = set(sys.argv[1:] or PARTS)
    if not wanted.issubset(PARTS):
        sys.exit("Usage: python -m tools.scale [groups] [files] [billion]")
    for name, part in PARTS.items():
        if name in wanted:
            sections = part()
            print(*sections.values(), sep="\n\n")
            fill(**sections)


if __name__ == "__main__":
    main()
