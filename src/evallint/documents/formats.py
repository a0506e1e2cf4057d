"""The formats that a file can be in besides YAML, told by its name: JSON, and Markdown's front matter."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, zip_longest
from json.decoder import WHITESPACE  # type: ignore[attr-defined]
from typing import Any, NamedTuple

lazy from markdown_it import MarkdownIt

from evallint.documents.source import Place, Source, Span
from evallint.documents.text import MAX_DEPTH, Path, Problem, Unreadable, repeated_key

_FRONT_MATTER = r"(?s)\s*---[ \t]*\r?\n.*?\n(?=(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z))"
_BEFORE_A_MARKER = r"(?<![^\r\n])(?:[ \t]*|[ \t>]*(?=<!--\s*evallint:))"
_MARKER = "(?i)" + _BEFORE_A_MARKER + r"(<!--\s*(?:/evallint\s*|evallint:((?:(?!-->)[^<]){0,2000}))-->)"


class MarkedTable(NamedTuple):
    command: str
    marker: Span
    body: Span | None
    """All between the two comments. None if the second is missing."""


class MarkdownSource(Source):
    """Its one document is the front matter, which may be empty."""

    @cached_property
    def marked_tables(self) -> list[MarkedTable]:
        """A marker in a block of code is only an example."""
        markers = list(re.finditer(_MARKER, self.text)) if "<!--" in self.text else []
        if markers and re.search(r"```|~~~|(?m:^(?: {4}|\t)\s*<!--)", self.text):
            blocks = MarkdownIt().disable("inline").parse(self.text)
            code = {n for b in blocks if b.type in ("fence", "code_block") and b.map for n in range(*b.map)}
            markers = [found for found in markers if self.locate(*found.span(1)).line - 1 not in code]
        return [
            MarkedTable(
                found[2].strip(),
                found.span(1),
                (found.end(), end.start()) if end and end[2] is None else None,
            )
            for found, end in zip_longest(markers, markers[1:])
            if found[2] is not None
        ]

    def _parse(self, text: str) -> None:
        if front := re.match(_FRONT_MATTER, text):
            super()._parse(front[0])
        else:
            self._yaml, self.data = "{}", [{}]


class JsonSource(Source):
    """With `is_strict`, a text that is no JSON is not tried as YAML."""

    def __init__(self, path: str, raw: bytes | OSError, *, is_strict: bool = False, **options: Any) -> None:
        self._is_strict = is_strict
        self._members: dict[int, dict[str | int, tuple[Span | None, Span]]] | None = None
        super().__init__(path, raw, **options)

    @cached_property
    def has_non_finite(self) -> bool:  # type: ignore[override]
        """Only schemas ask, and the search takes longer than parsing a file of numbers."""
        return bool(re.search(r"NaN|Infinity|\d[eE]\+?\d{3}", self.text))

    def scalar_spans(self) -> list[Span]:
        return super().scalar_spans() if self._members is None else [(0, len(self.text))]

    def _parse(self, text: str) -> None:
        repeats: list[object] = []

        def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            if len(built := dict(pairs)) < len(pairs):
                repeats.append(built)
            return built

        try:
            data = json.loads(text, object_pairs_hook=mapping)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            if not self._is_strict:
                return super()._parse(text)
            at, reason = getattr(error, "pos", 0), getattr(error, "msg", error)
            raise Unreadable(Problem("syntax", f"not valid JSON: {reason}", at, at + 1)) from None
        if text.count("{") + text.count("[") > MAX_DEPTH:
            _require_shallow(data)
        self.data, self._members = [data], {}
        if repeats:
            self._note_repeats(data, (), set(map(id, repeats)))
        return None

    def _note_repeats(self, value: Any, path: Path, faulty: set[int]) -> None:
        if id(value) in faulty:
            first: dict[str | int, Span] = {}
            for name, key, _ in _members(self.text, self._find(0, path).value[0]):
                if key and first.setdefault(name, key) != key:
                    self.problems.append(repeated_key(str(name), key, first[name], 0, (*path, name)))
        for step, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) in (dict, list):
                self._note_repeats(item, (*path, step), faulty)

    def _find(self, document: int, path: Path) -> Place:
        if self._members is None:
            return super()._find(document, path)
        key, value, data = None, (WHITESPACE.match(self.text).end(), len(self.text.rstrip())), self.data[0]
        for step in path:
            if value[0] not in self._members:
                found = _members(self.text, value[0]) if isinstance(data, dict | list) else ()
                self._members[value[0]] = {name: (key, span) for name, key, span in found}
            if step not in self._members[value[0]]:
                return Place(key, value, data, is_exact=False)
            (key, value), data = self._members[value[0]][step], data[step]
        return Place(key, value, data, is_exact=True)


def _members(text: str, start: int) -> Iterator[tuple[str | int, Span | None, Span]]:
    """The keys and values of the container that opens at `start`, in a text that is valid JSON."""
    read, position = json.JSONDecoder().raw_decode, 0
    at = WHITESPACE.match(text, start + 1).end()
    while text[at] not in "]}":
        name, key = position, None
        if text[start] == "{":
            name, end = read(text, at)
            key, at = (at, end), WHITESPACE.match(text, text.index(":", end) + 1).end()
        end = read(text, at)[1]
        yield name, key, (at, end)
        at = WHITESPACE.match(text, end).end()
        at, position = WHITESPACE.match(text, at + (text[at] == ",")).end(), position + 1


def _require_shallow(data: Any) -> None:
    level: list[Any] = [[data]]
    for _ in range(MAX_DEPTH + 1):
        items = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        if not (level := [item for item in items if type(item) is dict or type(item) is list]):
            return
    raise _too_deep()


def _too_deep() -> Unreadable:
    return Unreadable(Problem("limit", f"nested more than {MAX_DEPTH} levels deep", 0, 1))
