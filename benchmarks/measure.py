"""Timing whole processes, in turn, and their memory."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

EVALLINT = str(Path(sys.executable).with_name("evallint"))
HERE = Path(__file__).parent


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    before: Callable[[], object] = lambda: None
    """Runs before each timing, and is not timed."""

    def output(self) -> str:
        self.before()
        done = subprocess.run(self.words, cwd=self.folder, capture_output=True, text=True, check=False)
        return done.stdout + done.stderr

    def seconds(self) -> float:
        self.before()
        start = time.perf_counter()
        self._start().wait()
        return time.perf_counter() - start

    def megabytes(self) -> float:
        """The peak over the process and its workers, with shared pages counted once. Never timed."""
        self.before()
        process, peak = self._start(), 0
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [watched, *watched.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.005)
        return peak / 1e6

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.words, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )


def medians(commands: Sequence[Command], rounds: int) -> list[float]:
    """The commands take turns, so that a drift in the machine's speed touches all alike."""
    timings = [[command.seconds() for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*timings, strict=True)]


def use_cache(folder: Path) -> None:
    os.environ["EVALLINT_CACHE_DIR"] = str(folder)


def print_header(*headings: str) -> None:
    print_row(*headings)
    print_row(*["---"] * len(headings))


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
