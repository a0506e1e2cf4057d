"""Checking many files, in worker processes once there is enough work to pay for them."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
lazy import signal
lazy import threading
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
lazy from multiprocessing import current_process, get_context, parent_process

from evallint.engine.run.cache import FileResult, Job

type CheckFiles = Callable[[Iterable[Job]], Iterator[FileResult]]

# Starting workers costs about as much as checking this many bytes; more where they cannot be forked.
_BYTES_PER_WORKER = 200_000
_COST_OF_SPAWNING = 5
_FILE_OVERHEAD = 500


def check_all(
    jobs: list[Job], local: CheckFiles, make: Callable[[], CheckFiles], workers: int | None
) -> Iterator[FileResult]:
    """Results in the order of the jobs. `make` can be pickled, and gives a worker its own `local`."""
    method = _start_method()
    count = min(workers or _workers_worth_starting(jobs, method), len(jobs)) if method else 1
    done = 0
    if count > 1 and method:
        # What the first file imports and compiles, forked workers inherit.
        yield from local(jobs[:1])
        done = 1
        for result in _in_pool(jobs[1:], (lambda: local) if method == "fork" else make, method, count):
            done += 1
            yield result
    # Whatever a dead worker left undone is done here.
    yield from local(jobs[done:])


def _start_method() -> str | None:
    """Spawning imports the caller's main module again, which only our own command is known to survive."""
    if forced := os.environ.get("EVALLINT_START_METHOD"):
        return forced
    has_threads = "duckdb" in sys.modules or (
        "threading" in sys.modules and sys.modules["threading"].active_count() > 1
    )
    if sys.platform == "linux" and not has_threads:
        return "fork"
    return "spawn" if "evallint.cli.main" in sys.modules else None


def _workers_worth_starting(jobs: list[Job], method: str) -> int:
    cores = os.process_cpu_count() or 1
    share, size = _BYTES_PER_WORKER * (1 if method == "fork" else _COST_OF_SPAWNING), 0
    for path, _, _ in jobs:
        with suppress(OSError):
            size += os.stat(path).st_size + _FILE_OVERHEAD
        if size >= cores * share:
            break
    return min(cores, size // share)


_MOST_IN_A_BATCH = 256
_check: CheckFiles


def _in_pool(
    jobs: list[Job], make: Callable[[], CheckFiles], method: str, count: int
) -> Iterator[FileResult]:
    """Results in order. They stop early if a worker dies or none can be started."""
    if current_process().daemon:  # Such a process may have no children.
        return
    with suppress(BrokenExecutor, OSError, NotImplementedError):
        pool = ProcessPoolExecutor(count, get_context(method), _start_worker, (make,))
        try:
            for results in pool.map(_check_batch, _batches(jobs, count)):
                yield from results
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _batches(jobs: list[Job], workers: int) -> Iterator[list[Job]]:
    """They shrink towards the end, so that the workers finish together."""
    start = 0
    while start < len(jobs):
        size = max(1, min(_MOST_IN_A_BATCH, (len(jobs) - start) // (workers * 2)))
        yield jobs[start : start + size]
        start += size


def _start_worker(make: Callable[[], CheckFiles]) -> None:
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


def _check_batch(jobs: list[Job]) -> list[FileResult]:
    return list(_check(jobs))
