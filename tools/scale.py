"""Measure a billion rows on Dask and a ten-million-row file, for docs/performance.md."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import dask.array as da
import numpy as np
import polars as pl
from distributed import Client

import iron_py as ip

from .pages import fill, markdown_table

ROWS, CHUNK = 10**9, 4 * 10**6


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
    return {
        "billion": f"`dask.sera` took {took:.0f} s, which is {took / mse:.2f} times Dask's own MSE "
        f"of the same generated rows. No worker's resident memory passed {peak:.0f} MB.",
        "sample": f"Taking every 100th row took {sampling:.0f} s.\n\n"
        + markdown_table(
            [
                "rows in the sample",
                "seconds to fit",
                "high fence",
                "SERA of the billion, against the first row",
            ],
            [
                (f"{n:,}", f"{s:.2g}", f"{fence:.3f}", f"{score / best - 1:+.2%}")
                for n, s, fence, score, _ in fits
            ],
        ),
    }


def large_files() -> str:
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=10**7)
    table = pl.DataFrame({"y": y} | {name: y + rng.normal(size=len(y)) for name in "abc"})
    expected, rows = ip.sera(y, table.drop("y"), ph=ip.phi_control(y)), []
    writers = {
        "Parquet": table.write_parquet,
        "CSV": table.write_csv,
        "CSV with semicolons and decimal commas": lambda path: table.write_csv(
            path, separator=";", decimal_comma=True
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, write in writers.items():
            write(path := Path(folder) / "table")
            command = [sys.executable, "-m", "iron_py", "score", path, "--target", "y", "--json"]
            start = time.perf_counter()
            models = json.loads(subprocess.check_output(command))["models"]
            rows.append(
                (name, f"{path.stat().st_size / 1e6:.0f}", f"{time.perf_counter() - start:.1f}")
            )
            assert {model: scores["sera"] for model, scores in models.items()} == expected
    return markdown_table(["file", "MB", "seconds"], rows)


if __name__ == "__main__":
    sections = billion_rows() | {"files": large_files()}
    print(*sections.values(), sep="\n\n")
    fill("performance.md", **sections)
