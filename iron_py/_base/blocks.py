"""Passes over long columns in cache-sized blocks, on several threads when that pays."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from threading import current_thread
from typing import Any

import numpy as np

from .types import Floats

BLOCK = 2**16
#: A thread takes this many blocks at a time. It is fixed, so no sum depends on the thread count.
STRIPE = 4
#: Past this the threads mostly wait for the interpreter lock, and each needs its own temporaries.
MAX_THREADS = 4
#: Threads pay only for passes of more than this many nanoseconds.
_WORTH_THREADS = 1.5e6
#: glibc keeps twice this many numbers for reuse, which is more than a block's temporaries take.
_ROOM = 16 * BLOCK
#: Up to this many rows, temporaries are so small that glibc keeps their memory anyway.
_SMALL = 2048


def thread_count() -> int:
    """The usable cores, within OMP_NUM_THREADS, which joblib and Dask set in their workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(1, min(cores or 1, MAX_THREADS, int(limit) if limit.isdigit() else MAX_THREADS))


def sum_blocks(
    rows: int,
    visit: Callable[[slice], Any],
    cost: float = 0.5,
    combine: Callable[[list[Any]], Any] = sum,
    length: int = BLOCK,
) -> Any:
    """Combine `visit(block)` over all blocks of `length` rows, in a fixed order.

    Floating-point warnings are off: callers look at the result, and search the input only when
    that is not finite. `cost` is about the nanoseconds that a row takes.
    """
    if rows > _SMALL:
        # glibc hands freed memory back to the system after every block, which triples the time,
        # until it has seen a larger piece freed. This one is never touched, so it costs nothing.
        np.empty(_ROOM)
    if rows < 2 * length:
        return _quietly(visit, slice(0, rows))

    def stripe(first: int) -> Any:
        starts = range(first, min(first + STRIPE * length, rows), length)
        return combine([visit(slice(start, start + length)) for start in starts])

    run = map_threads if rows * cost > _WORTH_THREADS else map
    return _quietly(combine, list(run(partial(_quietly, stripe), range(0, rows, STRIPE * length))))


@np.errstate(all="ignore")
def _quietly(function: Callable[[Any], Any], argument: Any) -> Any:
    return function(argument)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """The pool is kept between calls, as starting it takes as long as scoring 300,000 rows.

    `process` is part of the cache's key, because a forked process inherits no running threads.
    """
    return ThreadPoolExecutor(threads, thread_name_prefix=__name__)


def map_threads(function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
    """`function` of each part, in order, for work that lets go of the interpreter lock."""
    # A thread of the pool must not wait for the pool, or all of them could end up waiting.
    alone = len(parts) < 2 or current_thread().name.startswith(__name__)
    threads = 1 if alone else thread_count()
    return list((map if threads == 1 else _pool(threads, os.getpid()).map)(function, parts))


def join_blocks(rows: int, visit: Callable[[slice], Floats], cost: float) -> Floats:
    """One vector of `visit(block)` for all blocks."""
    if rows < 2 * BLOCK:
        return sum_blocks(rows, visit)
    result = np.empty(rows)

    def fill(block: slice) -> int:
        result[block] = visit(block)
        return 0

    sum_blocks(rows, fill, cost)
    return result
