"""Checking many files, in worker processes once there is enough work to pay for them."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from evallint.engine.results import FileResult, Task

Check = Callable[[Iterable[Task]], Iterator[FileResult]]

# Starting workers costs about as much as checking this many bytes; more where they cannot be forked.
_BYTES_PER_WORKER = 200_000
_COST_OF_SPAWNING = 5
_FILE_OVERHEAD = 500


def check_all(
    tasks: list[Task], local: Check, make: Callable[[], Check], jobs: int | None
) -> Iterator[FileResult]:
    """Results in the order of the tasks. `make` can be pickled, and gives a worker its own `local`."""
    method = _start_method()
    count = min(jobs or _workers_worth_starting(tasks, method), len(tasks)) if method else 1
    done = 0
    if count > 1 and method:
        from evallint.engine.pool import in_pool

        # What the first file imports and compiles, forked workers inherit.
        yield from local(tasks[:1])
        done = 1
        for result in in_pool(tasks[1:], (lambda: local) if method == "fork" else make, method, count):
            done += 1
            yield result
    # Whatever a dead worker left undone is done here.
    yield from local(tasks[done:])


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


def _workers_worth_starting(tasks: list[Task], method: str) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    share, size = _BYTES_PER_WORKER * (1 if method == "fork" else _COST_OF_SPAWNING), 0
    for path, _, _ in tasks:
        with suppress(OSError):
            size += os.stat(path).st_size + _FILE_OVERHEAD
        if size >= cores * share:
            break
    return min(cores, size // share)
