"""What a caller can ask of a run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evallint.documents.workspace import Overlay
from evallint.findings import Level

Progress = Callable[[int, int], None]
"""Called with the number of files done and the number in all."""


class Options(NamedTuple):
    """Paths in it are absolute, or relative to the working folder."""

    rules: Sequence[str] = ()
    builtin: bool = True
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    fail_on: Level | None = None
    config: str | None = None
    baseline: str | None = None
    use_baseline: bool = True
    changed: bool = False
    changed_since: str | None = None
    jobs: int | None = None
    cache: bool = True
    strict: bool = False
    """Every built-in rule at its own level, with no suppression: an audit cannot be opted out of."""
    overlay: Overlay = {}
    before: Overlay | None = None
    """An earlier state of the project, in place of a git revision."""
    folder: str | None = None
    """Stands for the working folder, and for the project root."""
    progress: Progress | None = None
