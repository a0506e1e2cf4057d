"""Standard output, report files, colour and the progress bar."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from evallint.builtin import registry
from evallint.core.files import confined, top_of_repository, write_atomically
from evallint.core.findings import EvallintError
from evallint.documents.text import is_yaml
from evallint.output.escaping import line_start

_PATIENCE = 1.0
_END_OF_A_FILE = 100_000
_VERDICT = r"(not )?(compliant|nothing to audit|(directly )?comparable|undetermined|gate (passed|failed|inconclusive))"
_OTHER_REPORTS = (
    r'\A\{\n  "version": 1,\n  "(compliant|verdict|rules|boards)": ',
    r"(?s)\A<!DOCTYPE html>.{0,400}<title>(Evaluation audit|evallint)",
    rf"\A\*\*{_VERDICT}\*\*: ",
    rf"(?s)\A(?!# ).*\n(\*\*)?{_VERDICT}(\*\*)?: [^\n]*\n\Z",
    r"\A(# Rules\n\nWritten by `evallint rules|Reading\n  YAML)",
)
"""What the reports of `audit`, `compare`, `rank` and `rules` look like."""


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def say(line: str) -> None:
    print(line_start(line))


def deliver(render: Callable[[bool], str], output: str | None) -> None:
    """Write to a file if one is named, else to standard output. `render` is told whether to colour."""
    if output in (None, "-"):
        sys.stdout.write(render(wants_colour(sys.stdout)))
    else:
        write_file(str(output), render(False).encode(errors="backslashreplace"))


def require_report(path: str) -> None:
    """--output replaces only an earlier report, or a file with nothing in it."""
    here = os.getcwd()
    if not os.path.isfile(confined(path, top_of_repository(here) or here)) or not os.path.getsize(path):
        return
    with open(path, "rb") as stream:
        ends = stream.read(_END_OF_A_FILE)
        stream.seek(max(len(ends), os.path.getsize(path) - _END_OF_A_FILE))
        text = (ends + stream.read()).decode(errors="replace").replace("\r\n", "\n")
    signatures = (*_OTHER_REPORTS, *(each.signature for each in registry().formats.values()))
    if is_yaml(path) or not any(re.search(signature, text) for signature in signatures):
        advice = "name another file, or delete this one first"
        raise EvallintError(f"the report would overwrite {path}, which is not an earlier report", help=advice)


def write_file(path: str, content: bytes) -> None:

    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe cannot be replaced.
            with open(path, "wb") as stream:
                stream.write(content)
        else:
            write_atomically(path, content)
    except OSError as error:
        raise EvallintError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def progress_bar(doing: str = "checking") -> Iterator[Callable[[int, int], None] | None]:
    """A bar appears only in a terminal, and only once a run has lasted long enough to need one."""
    due = time.monotonic() + _PATIENCE
    bar: Any = None

    def advance(done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.1
            bar = bar or _start_bar(doing)
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)

    try:
        yield advance if sys.stderr.isatty() else None
    finally:
        if bar is not None:
            bar.stop()


def _start_bar(doing: str) -> Any:
    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("")
    bar.start()
    return bar
