"""Patterns in the syntax of `.gitignore`, relative to a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable

from evallint.documents.workspace import is_within
from evallint.errors import EvallintError


class Globs:
    def __init__(self, folder: str, patterns: str | Iterable[str]) -> None:
        self._folder = folder
        self._spec = None
        lines = [patterns] if isinstance(patterns, str) else list(patterns)
        if lines:
            from pathspec import GitIgnoreSpec

            try:
                self._spec = GitIgnoreSpec.from_lines(
                    line.removeprefix(".") if line.startswith("./") else line for line in lines
                )
            except ValueError as error:
                raise EvallintError(f"not a usable file pattern: {error}") from None

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """True if the last pattern that matches takes the path, False if it is a `!` one, else None."""
        if self._spec is None or not is_within(path, self._folder):
            return None
        relative = path[len(self._folder) :].lstrip(os.sep)
        return self._spec.check_file(relative + "/" * is_folder).include

    def __contains__(self, path: str) -> bool:
        return bool(self.verdict(path))

    def __bool__(self) -> bool:
        return self._spec is not None
