"""Checking many files, in worker processes once there is enough work to pay for them."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from evallint.engine.results import FileResult

Task = tuple[str, bool, bool]
"""A file, whether to check it whole, and whether it was named outright."""
Check = Callable[[Task], FileResult]

# Starting workers costs about as much as checking this many bytes; more where they cannot be forked.
_BYTES_PER_WORKER = {"fork": 200_000, "spawn": 1_000_000}
_FILE_OVERHEAD = 500
_MOST_IN_A_BATCH = 128
_check: Check


def check_all(
    tasks: list[Task], local: Check, make: Callable[[], Check], jobs: int | None
) -> Iterator[FileResult]:
    """Results in the order of the tasks. `make` can be pickled, and gives a worker its own `local`."""
    method = _start_method()
    count = min(jobs or _workers_worth_starting(tasks, method), len(tasks)) if method else 1
    done = 0
    if count > 1 and method:
        # What the first file imports and compiles, forked workers inherit.
        yield local(tasks[0])
        done = 1
        for result in _in_pool(tasks[1:], (lambda: local) if method == "fork" else make, method, count):
            done += 1
            yield result
    # Whatever a dead worker left undone is done here.
    yield from map(local, tasks[done:])


def _start_method() -> str | None:
    """Spawning imports the caller's main module again, which only our own command is known to survive."""
    if forced := os.environ.get("EVALLINT_START_METHOD"):
        return forced
    if sys.platform == "linux" and threading.active_count() == 1 and "duckdb" not in sys.modules:
        return "fork"
    return "spawn" if "evallint.cli.main" in sys.modules else None


def _workers_worth_starting(tasks: list[Task], method: str) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share, size = _BYTES_PER_WORKER.get(method, _BYTES_PER_WORKER["spawn"]), 0
    for path, _, _ in tasks:
        with suppress(OSError):
            size += os.stat(path).st_size + _FILE_OVERHEAD
        if size >= cores * share:
            break
    return min(cores, size // share)


def _in_pool(tasks: list[Task], make: Callable[[], Check], method: str, count: int) -> Iterator[FileResult]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import current_process, get_context

    if current_process().daemon:  # Such a process may have no children.
        return
    batch = max(1, min(_MOST_IN_A_BATCH, len(tasks) // (count * 8)))
    with suppress(BrokenExecutor, OSError, NotImplementedError):
        pool = ProcessPoolExecutor(count, get_context(method), _start_worker, (make,))
        try:
            yield from pool.map(_check_in_worker, tasks, chunksize=batch)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _start_worker(make: Callable[[], Check]) -> None:
    global _check
    # Ctrl-C reaches the whole process group, and only the parent should speak of it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    _check = make()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _check_in_worker(task: Task) -> FileResult:
    return _check(task)
