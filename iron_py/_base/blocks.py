"""Passes over long columns, in blocks that fit the processor's cache, and on several threads.

Rows are cut into blocks, and a few consecutive blocks make a stripe, which is one thread's task.
The cuts do not depend on the number of threads, and so neither does any sum.
"""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from .types import Floats

#: The rows of a block.
BLOCK = 2**16
#: The blocks of a stripe.
STRIPE = 4
#: More threads would mostly wait for the interpreter lock, and each needs its own temporaries.
MAX_THREADS = 4
#: Threads pay only for passes of more than this many nanoseconds.
_WORTH_THREADS = 1.5e6
#: Twice this many numbers take more memory than all the temporary arrays of a block.
_ROOM = 16 * BLOCK
#: Up to this many rows, temporary arrays are so small that the allocator reuses them anyway.
_FEW_ROWS = 2048

_this_thread = threading.local()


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
    if rows > _FEW_ROWS:
        _make_allocator_reuse_memory()
    if _is_one_block(rows, length):
        return _quietly(visit, slice(0, rows))

    stripe_length = STRIPE * length

    def sum_stripe(first_row: int) -> Any:
        end = min(first_row + stripe_length, rows)
        results = []
        for start in range(first_row, end, length):
            results.append(_quietly(visit, slice(start, start + length)))
        return _quietly(combine, results)

    first_rows = range(0, rows, stripe_length)
    if rows * cost > _WORTH_THREADS:
        by_stripe = map_threads(sum_stripe, first_rows)
    else:
        by_stripe = [sum_stripe(first_row) for first_row in first_rows]
    return _quietly(combine, by_stripe)


def join_blocks(rows: int, visit: Callable[[slice], Floats], cost: float) -> Floats:
    """One vector that holds `visit(block)` for all blocks, end to end. See `sum_blocks`."""
    if _is_one_block(rows, BLOCK):
        return sum_blocks(rows, visit)
    result = np.empty(rows)

    def fill(block: slice) -> None:
        result[block] = visit(block)

    # Each block writes its own part of the result, so there is nothing to combine.
    sum_blocks(rows, fill, cost=cost, combine=lambda _: None)
    return result


def _is_one_block(rows: int, length: int) -> bool:
    """Rows that do not fill two blocks are not cut at all."""
    return rows < 2 * length


@np.errstate(all="ignore")
def _quietly(function: Callable[[Any], Any], argument: Any) -> Any:
    """`function(argument)` without NumPy's warnings, which each thread must turn off for itself."""
    return function(argument)


def _make_allocator_reuse_memory() -> None:
    """Allocate and free one large array, so that glibc keeps later blocks' memory for reuse.

    glibc hands freed memory back to the system once it exceeds twice the largest piece that has
    been freed so far. Every block would then have to ask for its temporary arrays anew.

    This exists only for speed: on 30,000 rows it makes `sera` about four times as fast, and `phi`
    seven times. The array is never written to, so it takes no real memory.
    """
    np.empty(_ROOM)


def map_threads(function: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
    """`function` of each part, in order, for work that lets go of the interpreter lock."""
    # A thread of the pool must not wait for the pool, or all of them could end up waiting.
    is_in_pool = getattr(_this_thread, "is_in_pool", False)
    threads = 1 if is_in_pool or len(parts) < 2 else thread_count()
    if threads == 1:
        return [function(part) for part in parts]
    pool = _pool(threads, os.getpid())
    return list(pool.map(function, parts))


def thread_count() -> int:
    """The threads to use. joblib and Dask limit them in their workers, by OMP_NUM_THREADS."""
    threads = min(os.process_cpu_count() or 1, MAX_THREADS)
    # The variable may list a limit for each level of nesting, and the first is the outermost.
    limits = os.environ.get("OMP_NUM_THREADS", "").split(",")
    limit = limits[0].strip()
    if limit.isdigit():
        threads = min(threads, int(limit))
    return max(threads, 1)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """The pool is kept between calls, as starting it takes as long as scoring 300,000 rows.

    `process` is part of the cache's key, because a forked process inherits no running threads.
    """
    return ThreadPoolExecutor(threads, thread_name_prefix=__name__, initializer=_enter_pool)


def _enter_pool() -> None:
    _this_thread.is_in_pool = True
