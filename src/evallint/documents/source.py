"""One file as read: its text, its documents, its faults, and the span of any path in it."""

import errno
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from evallint.core.files import MAX_BYTES
from evallint.core.findings import EvallintError, Location
from evallint.documents.builder import Builder
from evallint.documents.parsers import parse
from evallint.documents.text import MARKDOWN, Lines, Path, Problem, Unreadable, decode
lazy from evallint.documents import missing_space
lazy from evallint.documents.formats import JsonSource, MarkdownSource

# Offsets cost time for every node, so a short file is parsed again if a finding needs them.
_MARK_AT_ONCE = 64_000
_MOST_PARTS = 2_000

# Only ruamel.yaml takes these escapes, and it needs seconds for a megabyte.
_SURROGATES_IN_BRACES = rb"(?s)\s*[{\[].*?\\u[dD][89abAB]"
_ANCHOR = r"&(?<![^\s\[{,:]&)\S"

type Span = tuple[int, int]


class Place(NamedTuple):
    """Where a path's text stands. For a path that is absent, its nearest ancestor's."""

    key: Span | None
    value: Span
    data: Any
    is_exact: bool
    alias_key: Span | None = None
    """The key that leads here through an alias, if one does."""


type IsMeantAsKey = Callable[[Any, Path, bool], bool]
"""Whether `a:b` was meant as `a: b`, given the document so read, the key's path and whether it is in braces."""


class Source:
    """A file's content. A file that gives no data has no documents and one problem."""

    has_non_finite = False
    needs_yaml_1_2 = False
    """libyaml refuses its syntax or reads it in another way, or a key is a list or a mapping."""

    def __init__(
        self,
        path: str,
        raw: bytes | OSError,
        *,
        as_pyyaml: bool = False,
        is_meant_as_key: IsMeantAsKey = lambda _data, _path, in_braces: in_braces,
    ) -> None:
        self.path = path
        self._is_meant_as_key = is_meant_as_key
        self.raw = raw if isinstance(raw, bytes) else b""
        self.text = ""
        self.data: list[Any] = []
        self.problems: list[Problem] = []
        self.ambiguous: list[Problem] = []
        self.is_readable = True
        self.is_foreign = False
        """It does not parse, and nothing says that it is a config."""
        self._as_pyyaml = as_pyyaml
        self._outline: Builder | None = None
        self._parts: dict[Span, tuple[Builder, int] | None] = {}
        self._last_place: tuple[tuple[int, Path], Place] | None = None
        self._added_spaces: list[int] = []
        self._positions: dict[int, dict[str, int]] = {}
        try:
            self._read(raw)
        except Unreadable as error:
            self.problems, self.is_readable = [error.problem], False

    @property
    def as_pyyaml(self) -> Source:
        """The same file with the values that YAML 1.1 gives it."""
        return self._in_yaml_1_1 if self.ambiguous else self

    @cached_property
    def _in_yaml_1_1(self) -> Source:
        return type(self)(self.path, self.raw, as_pyyaml=True, is_meant_as_key=self._is_meant_as_key)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.path, self.text)

    def sound(self) -> Source:
        """Itself, for a command that cannot go on with a faulty file. Raises EvallintError."""
        for problem in self.problems:
            raise EvallintError(problem.message, self.locate(problem.start, problem.end), problem.help)
        return self

    def locate(self, start: int, end: int) -> Location:
        return self.lines.locate(start, end)

    def place(self, document: int, path: Path) -> Place:
        """One finding asks for its place several times."""
        if self._last_place is None or self._last_place[0] != (document, path):
            self._last_place = (document, path), self._find(document, path)
        return self._last_place[1]

    def _find(self, document: int, path: Path) -> Place:
        built, shift = self._outline or self._marked, 0
        container: Any = built.documents
        key: Span | None = None
        alias_key: Span | None = None
        last_key: Span | None = None
        value: Span = (0, 0)
        for step in (document, *path):
            if isinstance(container, dict | list) and id(container) not in built.marks:
                part = self._part(value, container)
                if part is None:
                    self._outline = None
                    return self._find(document, path)
                built, shift = part
                container = built.documents[0]
            position = self._position(container, step)
            if position is None:
                return Place(key, value, container, False, alias_key)
            marks, start = built.marks[id(container)][1], value[0]
            if isinstance(container, dict):
                key, value = (
                    self._span(marks, position * 4, shift),
                    self._span(marks, position * 4 + 2, shift),
                )
            else:
                key, value = None, self._span(marks, position * 2, shift)
            # What an alias stands for is always written before it.
            if key and key[0] >= start:
                last_key, start = key, key[0]
            if value[0] < start:
                alias_key = alias_key or last_key
            container = container[step]
        return Place(key, value, container, True, alias_key)

    def scalar_spans(self) -> list[Span]:
        """The spans of every key and scalar value, in order: text there is never a comment."""
        spans = []
        for container, marks in self._marked.marks.values():
            parts = (
                [part for entry in container.items() for part in entry]
                if isinstance(container, dict)
                else container
            )
            spans += [self._span(marks, i * 2) for i, part in enumerate(parts) if isinstance(part, str)]
        return sorted(spans)

    def _read(self, raw: bytes | OSError) -> None:
        self.text = self._decode(raw)
        self._parse(self.text)

    def _parse(self, text: str) -> None:
        self._yaml = text
        # With no anchor, any part of a long text can be parsed alone when its offsets are wanted.
        self._is_sparse = len(text) > _MARK_AT_ONCE and not re.search(_ANCHOR, text)
        built = self._parse_as_meant()
        if built.marked and not self._added_spaces:
            if self._is_sparse:
                self._outline = built
            else:
                self._marked = built
        self.data = built.documents
        self.has_non_finite = built.has_non_finite
        self.needs_yaml_1_2 = built.needs_yaml_1_2
        self.ambiguous = list(map(self._in_original, built.ambiguous))
        if built.duplicates:
            self.problems += [self._in_original(problem) for problem in self._marked.duplicates]

    def _decode(self, raw: bytes | OSError) -> str:
        if isinstance(raw, OSError):
            raise Unreadable(Problem("unreadable", f"the file cannot be read: {raw.strerror}"))
        if len(raw) > MAX_BYTES:
            raise Unreadable(Problem("limit", f"the file is larger than {MAX_BYTES // 10**6} MB"))
        try:
            return decode(raw)
        except UnicodeDecodeError as error:
            self.text = (
                error.object[: error.start].decode(error.encoding, "replace").lstrip("\ufeff") + "\ufffd"
            )
            message = f"the byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}"
            end = len(self.text)
            raise Unreadable(
                Problem("syntax", message, end - 1, end, help="save the file as UTF-8")
            ) from None

    def _parse_as_meant(self) -> Builder:
        try:
            built = parse(
                self._yaml,
                marked=len(self._yaml) > _MARK_AT_ONCE,
                as_pyyaml=self._as_pyyaml,
                sparse=self._is_sparse,
            )
        except Unreadable as error:
            if error.problem.kind == "syntax" and self._add_spaces(None, error.problem.start):
                return self._marked
            # A fault found after parsing, such as a bad merge, has a place only when offsets are kept.
            if error.problem.end == 0:
                return self._marked
            raise
        return (
            self._marked if (built.glued_colons or built.glued_values) and self._add_spaces(built) else built
        )

    def _add_spaces(self, built: Builder | None, error_offset: int = 0) -> bool:
        """Read the text with the spaces that its colons lack, where a rule looks for such a key."""
        text = self._yaml
        if built is None:
            offsets = missing_space.after_failure(text, error_offset)
        else:
            offsets = missing_space.after_success(text, built)
        if not offsets:
            return False
        spaced = parse(missing_space.with_spaces(text, offsets), marked=True, as_pyyaml=self._as_pyyaml)
        keys = missing_space.key_paths(spaced)
        meant = [
            offset
            for count, offset in enumerate(offsets)
            if (key := keys.get(offset + count - 1))
            and self._is_meant_as_key(spaced.documents[key[0]], key[1], key[2] or built is None)
        ]
        if not meant:
            return False
        # The keys of a mapping stand or fall together. So do all in a text that is no YAML without them.
        if meant != offsets:
            blocks = {
                at: (key[0], key[1][:-1]) for n, at in enumerate(offsets) if (key := keys.get(at + n - 1))
            }
            wanted = {blocks[at] for at in meant}
            fewer = [at for at in offsets if blocks.get(at) in wanted]
            try:
                spaced = parse(missing_space.with_spaces(text, fewer), marked=True, as_pyyaml=self._as_pyyaml)
                offsets = fewer
            except Unreadable:
                pass
        self._marked = spaced
        self._added_spaces = [offset + count for count, offset in enumerate(offsets)]
        self.problems += [missing_space.problem_at(text, offset) for offset in offsets]
        return True

    @cached_property
    def _marked(self) -> Builder:
        return parse(self._yaml, marked=True, as_pyyaml=self._as_pyyaml)

    def _part(self, span: Span, expected: Any) -> tuple[Builder, int] | None:
        """A container's offsets and their shift. None where a whole parse is needed or cheaper."""
        if len(self._parts) > _MOST_PARTS:
            return None
        if span not in self._parts:
            start, end = span
            indent = 0 if self.text[start] in "[{" else self.lines.position(start)[1] - 1
            try:
                built = parse(" " * indent + self.text[start:end], marked=True, as_pyyaml=self._as_pyyaml)
            except Unreadable:
                return None
            self._parts[span] = (built, start - indent) if built.documents == [expected] else None
        return self._parts[span]

    def _position(self, container: Any, step: str | int) -> int | None:
        if isinstance(container, list):
            return step if isinstance(step, int) and 0 <= step < len(container) else None
        if not isinstance(container, dict) or not isinstance(step, str):
            return None
        if id(container) not in self._positions:
            self._positions[id(container)] = {key: position for position, key in enumerate(container)}
        return self._positions[id(container)].get(step)

    def _span(self, marks: Any, index: int, shift: int = 0) -> Span:
        return self._original(marks[index] + shift), self._original(marks[index + 1] + shift)

    def _original(self, offset: int) -> int:
        return offset - bisect_left(self._added_spaces, offset)

    def _in_original(self, problem: Problem) -> Problem:
        related = tuple(
            (note, self._original(start), self._original(end)) for note, start, end in problem.related
        )
        return problem._replace(
            start=self._original(problem.start), end=self._original(problem.end), related=related
        )

    @staticmethod
    def failing(path: str, problem: Problem) -> Source:
        source = Source(path, b"")
        source.problems, source.is_readable = [problem], False
        return source


def read_source(path: str, raw: bytes | OSError, **options: Any) -> Source:
    """In the format that its name tells."""
    name = path.lower()
    if name.endswith(".toml"):
        raw = OSError(errno.EINVAL, "it is TOML, and configs are read only as YAML or JSON")
    is_escaped = isinstance(raw, bytes) and b"\\" in raw and re.match(_SURROGATES_IN_BRACES, raw)
    if not (is_escaped or name.endswith((".json", *MARKDOWN))):
        return Source(path, raw, **options)
    return (MarkdownSource if name.endswith(MARKDOWN) else JsonSource)(path, raw, **options)
