"""What a check reports: findings, the places they point at and their edits; and the error that stops a run."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

type Level = Literal["error", "warning", "info"]
SEVERITY: dict[Level, int] = {"error": 2, "warning": 1, "info": 0}


def level_named(word: str) -> Any:
    """Packs, settings and the command line all accept `warn`."""
    return "warning" if word == "warn" else word


class Location(NamedTuple):
    """A span of text. Lines and columns count characters from 1, and the end is exclusive."""

    file: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    excerpt: str = ""
    """The span's first line, or the part of a very long one that surrounds the span."""
    excerpt_column: int = 1


class Related(NamedTuple):
    """A second place that explains a finding."""

    message: str
    location: Location


THROUGH_ALIAS = "used here, through an alias"


class Edit(NamedTuple):
    """A replacement of the characters from `start` up to `end` in the finding's file."""

    start: int
    end: int
    text: str
    safe: bool = True


class Identity(NamedTuple):
    """What a baseline of format 1 knew a fault by."""

    route: tuple[str, ...] = ()
    scalar: str | None = None
    reason: str = ""
    hidden: str = ""
    lacking: tuple[str, ...] = ()


class Finding(NamedTuple):
    """One fault: what was found, where, and how to fix it."""

    rule: str
    level: Level
    message: str
    location: Location
    path: str = "$"
    label: str = ""
    """A few words to print under the span."""
    help: str = ""
    related: tuple[Related, ...] = ()
    edits: tuple[Edit, ...] = ()
    fingerprint: str = ""
    """Identifies the fault across moved lines, reordered items and reworded messages."""
    document: int = 0
    """Which of its file's documents it is in, from 0."""
    identity: Identity = Identity()

    @property
    def file(self) -> str:
        return self.location.file

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    @property
    def end_line(self) -> int:
        return self.location.end_line

    @property
    def end_column(self) -> int:
        return self.location.end_column

    @property
    def fixable(self) -> bool:
        return bool(self.edits) and all(edit.safe for edit in self.edits)


def revive_finding(stored: Sequence[Any]) -> Finding:
    """Rebuild a finding from the nested lists that JSON makes of it."""
    if isinstance(stored, Finding):
        return stored
    finding: Any = Finding(*stored)
    route, scalar, reason, hidden, lacking = finding.identity
    return Finding(*stored)._replace(
        location=Location(*finding.location),
        related=tuple(Related(note, Location(*place)) for note, place in finding.related),
        edits=tuple(Edit(*edit) for edit in finding.edits),
        identity=Identity(tuple(route), scalar, reason, hidden, tuple(lacking)),
    )


class EvallintError(Exception):
    """The run could not be done: bad usage, or a broken rule, settings or baseline file."""

    def __init__(self, message: str, location: Location | None = None, help: str = "") -> None:
        super().__init__(message, location, help)
        self.message = message
        self.location = location
        self.help = help
        self.others: list[EvallintError] = []
        """Further mistakes that were found with this one."""

    def __str__(self) -> str:
        place = "{}:{}:{}: ".format(*self.location[:3]) if self.location else ""
        own = place + self.message + (f" ({self.help})" if self.help else "")
        return "\n".join([own, *map(str, self.others)])
