"""What a check reports: findings, the places they point at, and the edits that mend them."""

from typing import Any, Literal, NamedTuple

Level = Literal["error", "warning", "info"]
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


class Edit(NamedTuple):
    """A replacement of the characters from `start` up to `end` in the finding's file."""

    start: int
    end: int
    text: str
    safe: bool = True


class Finding(NamedTuple):
    """One fault: what was found, where, and how to mend it."""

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
    """Identifies the fault across moved lines and reordered items."""
    document: int = 0
    """Which of its file's documents it is in, from 0."""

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


def revive_finding(stored: Any) -> Finding:
    """Rebuild a finding from the nested lists that JSON makes of it."""
    rule, level, message, location, path, label, advice, related, edits, *rest = stored
    others = tuple(Related(note, Location(*place)) for note, place in related)
    changes = tuple(Edit(*edit) for edit in edits)
    return Finding(rule, level, message, Location(*location), path, label, advice, others, changes, *rest)
