"""Faults in the text of a file, found while reading it, and the limits on what is read."""

from typing import NamedTuple

from evallint.findings import Edit

Path = tuple[str | int, ...]

MAX_BYTES = 50_000_000
MAX_DEPTH = 200
MAX_ALIASED_NODES = 1_000_000


class Problem(NamedTuple):
    """A fault between two character offsets, under the `YAML.*` rule that reports it."""

    rule: str
    message: str
    start: int = 0
    end: int = 0
    document: int = 0
    path: Path = ()
    related: tuple[tuple[str, int, int], ...] = ()
    edits: tuple[Edit, ...] = ()
    help: str = ""


class Unreadable(Exception):
    """The text gives no data at all."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem
