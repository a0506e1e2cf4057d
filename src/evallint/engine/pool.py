"""A pool of worker processes that ends quietly, however it ends."""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import current_process, get_context, parent_process

from evallint.engine.results import FileResult, Task
from evallint.engine.workers import Check

_MOST_IN_A_BATCH = 256
_check: Check


def in_pool(tasks: list[Task], make: Callable[[], Check], method: str, count: int) -> Iterator[FileResult]:
    """Results in order. They stop early if a worker dies or none can be started."""
    if current_process().daemon:  # Such a process may have no children.
        return
    with suppress(BrokenExecutor, OSError, NotImplementedError):
        pool = ProcessPoolExecutor(count, get_context(method), _start_worker, (make,))
        try:
            for results in pool.map(_check_batch, _batches(tasks, count)):
                yield from results
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _batches(tasks: list[Task], workers: int) -> Iterator[list[Task]]:
    """They shrink towards the end, so that the workers finish together."""
    start = 0
    while start < len(tasks):
        size = max(1, min(_MOST_IN_A_BATCH, (len(tasks) - start) // (workers * 2)))
        yield tasks[start : start + size]
        start += size


def _start_worker(make: Callable[[], Check]) -> None:
    global _check
    # Ctrl-C reaches the whole process group, and only the parent should speak of it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    # Without this, the first collection would write to every page that was inherited.
    gc.freeze()
    _check = make()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _check_batch(tasks: list[Task]) -> list[FileResult]:
    return list(_check(tasks))
