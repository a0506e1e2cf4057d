"""Patterns in the syntax of `.gitignore`, relative to a folder."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any
lazy import warnings

lazy from pathspec import GitIgnoreSpec

from evallint.core.files import is_within
from evallint.core.findings import EvallintError

# With fewer, trying each is quicker than finding a path's words.
_MANY = 20
_WORD = "[A-Za-z0-9]+"
_WHOLE_WORD = f"(?<![*A-Za-z0-9]){_WORD}(?![*A-Za-z0-9])"
_WILDCARD = r"\[.*\]|\\.?|\?"


class Globs:
    """With `is_lenient`, a pattern that cannot be used matches nothing, as in git."""

    def __init__(self, folder: str, patterns: str | Iterable[str], *, is_lenient: bool = False) -> None:
        self.folder = folder
        self.lines = [patterns] if isinstance(patterns, str) else list(patterns)
        self._spec = _spec_of(self.lines, is_lenient) if self.lines else None

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """True if the last pattern that matches takes the path, False if it is a `!` one, else None."""
        if self._spec is None or not is_within(path, self.folder):
            return None
        relative = path[len(self.folder) :].lstrip(os.sep)
        return self._spec.check_file(f"{relative}/" if is_folder else relative).include

    def __contains__(self, path: str) -> bool:
        return bool(self.verdict(path))

    def __bool__(self) -> bool:
        return self._spec is not None


class GlobTable:
    """Many sets of patterns, asked all at once, so that the time for a file does not grow with their number.

    Each pattern is filed under its rarest whole word, which any path that it matches must hold.
    """

    def __init__(self, entries: Sequence[Globs]) -> None:
        self._entries = entries
        self._by_word: dict[str, set[int]] = {"": set()}
        patterns = [
            (index, re.findall(_WHOLE_WORD, re.sub(_WILDCARD, "*", line)) if len(entries) > _MANY else [])
            for index, globs in enumerate(entries)
            for line in globs.lines
        ]
        uses = Counter(word for _, words in patterns for word in words)
        for index, words in patterns:
            self._by_word.setdefault(min(words, key=uses.__getitem__, default=""), set()).add(index)

    def matching(self, path: str) -> tuple[int, ...]:
        words = re.findall(_WORD, path) if len(self._by_word) > 1 else ()
        candidates = self._by_word[""].union(*(self._by_word.get(word, ()) for word in words))
        return tuple(index for index in sorted(candidates) if path in self._entries[index])


def _spec_of(lines: list[str], is_lenient: bool) -> GitIgnoreSpec:
    patterns: list[Any] = []
    for line in lines:
        try:
            with warnings.catch_warnings(action="ignore"):
                plain = line.removeprefix(".") if line.startswith("./") else line
                patterns += GitIgnoreSpec.from_lines([plain], backend="simple").patterns
        except (ValueError, re.error) as error:
            if not is_lenient:
                raise EvallintError(f"'{line}' is not a usable file pattern: {error}") from None
    return GitIgnoreSpec(patterns, backend="simple")
