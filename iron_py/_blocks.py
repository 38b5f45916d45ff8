"""Passes over long columns in cache-sized blocks, on several threads when that pays."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ._input import Floats

BLOCK = 2**16
#: A thread's unit of work. It is fixed, so sums do not depend on the number of threads.
STRIPE = 4 * BLOCK
#: Past this the threads mostly wait for the interpreter lock, and each needs its own scratch.
MAX_THREADS = 4


def thread_count() -> int:
    """The usable cores, within OMP_NUM_THREADS, which joblib and Dask set in their workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(1, min(cores or 1, MAX_THREADS, int(limit) if limit.isdigit() else MAX_THREADS))


def sum_blocks(rows: int, visit: Callable[[slice, Floats], Any], cost: float = 0.5) -> Any:
    """Add up `visit(block, scratch)` over all blocks, in a fixed order.

    `scratch` has four rows of the block's length. Fresh temporaries would triple the time, as
    the allocator hands them back to the system after each block. Floating-point warnings are
    off: callers look at the result, and search the input only when that is not finite.
    `cost` is about the nanoseconds that a row takes; threads pay only past some milliseconds.
    """
    if rows <= BLOCK:
        with np.errstate(all="ignore"):
            return visit(slice(0, rows), np.empty((4, rows)))

    def stripe(first: int) -> Any:
        scratch = np.empty((4, BLOCK))
        with np.errstate(all="ignore"):
            return sum(
                visit(slice(start, start + BLOCK), scratch[:, : rows - start])
                for start in range(first, min(first + STRIPE, rows), BLOCK)
            )

    firsts = range(0, rows, STRIPE)
    with np.errstate(all="ignore"):
        if len(firsts) == 1 or rows * cost < 2.5e6 or (threads := thread_count()) == 1:
            return sum(map(stripe, firsts))
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(stripe, firsts))
