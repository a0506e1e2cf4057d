"""A file's text: its encoding, its lines and columns, and the faults that are found in it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, count
from json import detect_encoding
from operator import add
from typing import NamedTuple

from evallint.core.findings import Edit, Location

MARKDOWN = (".md", ".markdown")
_LINE_END = re.compile(r"\r\n?|\n")
_EXCERPT_BEFORE, _EXCERPT_LENGTH = 60, 160


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def decode(raw: bytes) -> str:
    """YAML and JSON announce their encoding in the same way, so JSON's reading of it serves both."""
    return raw.decode(detect_encoding(raw))


def encode_like(text: str, original: bytes) -> bytes:
    """Encode `text` with the encoding, byte order and byte order mark of `original`."""
    codec = detect_encoding(original)
    if codec in ("utf-16", "utf-32"):
        return ("\ufeff" + text).encode(codec + ("-le" if original.startswith(b"\xff") else "-be"))
    return text.encode(codec)


def line_end_of(text: str) -> str:
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


class Lines:
    """The lines of a text. Only LF, CRLF and CR end one."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._text = text
        if "\r" in text:
            self._starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text) + 1]
        else:
            self._starts = [0, *map(add, accumulate(map(len, text.split("\n"))), count(1))]

    def position(self, offset: int) -> tuple[int, int]:
        offset = min(offset, len(self._text))
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def span(self, line: int) -> tuple[int, int]:
        """The offsets of a line, without its line end. A line past the last is empty."""
        if line >= len(self._starts):
            return len(self._text), len(self._text)
        start = self._starts[line - 1]
        return start, start + len(self._text[start : self._starts[line]].rstrip("\r\n"))

    def locate(self, start: int, end: int) -> Location:
        line, column = self.position(start)
        first, after = self._starts[line - 1], self._starts[line]
        skipped = max(0, column - 1 - _EXCERPT_BEFORE) if after - first > _EXCERPT_LENGTH else 0
        excerpt = self._text[first + skipped : min(after, first + skipped + _EXCERPT_LENGTH)]
        return Location(self._file, line, column, *self.position(end), excerpt.rstrip("\r\n"), skipped + 1)


type Path = tuple[str | int, ...]

UNREAD = ("syntax", "limit", "unreadable")
"""The kinds of problem that leave no data for any rule."""
MAX_DEPTH = 200
MAX_ALIASED_NODES = 1_000_000


class Problem(NamedTuple):
    """A fault between two character offsets. Its kind is the `native` of the rule that reports it."""

    kind: str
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


def repeated_key(name: str, span: Sequence[int], first: Sequence[int], document: int, path: Path) -> Problem:
    message = f"the key '{name[:80]}' is repeated, so its earlier value is lost"
    related = (("first given here", first[0], first[1]),)
    return Problem("duplicate_key", message, span[0], span[1], document, path, related)
