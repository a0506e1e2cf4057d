"""The Python file that a `!function` tag names, and its top-level names. It is parsed, and never run."""

from __future__ import annotations

import ast
import os
import re
import symtable
import warnings
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TypeVar

from evallint.documents.workspace import OutsideProject, Workspace
from evallint.findings import Location

T = TypeVar("T")

_MAX_BYTES = 2_000_000
_MAKES_NAMES = re.compile(rb"\bglobals\(|\bsys\.modules\b|^def __getattr__\b|\bimport\s*\*", re.MULTILINE)
_MAKES_NAMES_AT_TOP = frozenset(("exec", "locals", "vars"))


class Module:
    def __init__(self, path: str, raw: bytes | OSError) -> None:
        self.path = path
        self.code: bytes | None = None
        """None if it cannot be read, or does not parse."""
        self.names: frozenset[str] = frozenset()
        self.fault: tuple[str, Location] | None = None
        self._mentioned: frozenset[str] = frozenset()
        if isinstance(raw, bytes) and len(raw) <= _MAX_BYTES:
            self._read(raw)

    def may_have(self, name: str) -> bool:
        return name in self.names or self._is_open

    @cached_property
    def _is_open(self) -> bool:
        """Whether it may have names that cannot be seen without running it."""
        if self.code is None or not _MAKES_NAMES_AT_TOP.isdisjoint(self._mentioned):
            return True
        return bool(_MAKES_NAMES.search(self.code))

    def _read(self, raw: bytes) -> None:
        try:
            self.names, self._mentioned = _top_level_names(raw)
        except SyntaxError as error:
            line, column = error.lineno or 1, error.offset or 1
            excerpt = (error.text or "").rstrip()[:160]
            self.fault = error.msg, Location(self.path, line, column, line, column + 1, excerpt)
            return
        self.code = raw


def parse_python(code: bytes | str) -> ast.Module:
    return _parsed(lambda: ast.parse(code))


def local_module(name: str, beside: str, workspace: Workspace) -> Module | None:
    """The module that a dotted name means next to a file, if the project has it."""

    def find() -> Module | None:
        try:
            path = workspace.resolve(name.replace(".", "/") + ".py", beside)
        except OutsideProject:
            return Module(name, OSError())
        if not workspace.is_file(path):
            return None
        return workspace.once(("python module", path), lambda: Module(path, workspace.read(path)))

    return workspace.once(("python module", os.path.dirname(beside), name), find)


def importable_module(name: str, beside: str, workspace: Workspace) -> Module | None:
    """A module or package next to a file, or in the working folder, which is often on Python's path."""
    places = (beside, os.path.join(workspace.root, ""))
    found = (local_module(each, place, workspace) for place in places for each in (name, f"{name}.__init__"))
    return next(filter(None, found), None)


@lru_cache(maxsize=64)
def _top_level_names(code: bytes) -> tuple[frozenset[str], frozenset[str]]:
    """Those that are bound, and all that are mentioned. Neighbouring folders often hold the same module."""
    # The compiler's own table is cheaper than a syntax tree.
    table = _parsed(lambda: symtable.symtable(code, "", "exec"))  # type: ignore[arg-type]
    bound = (s for s in table.get_symbols() if s.is_assigned() or s.is_imported() or s.is_declared_global())
    return frozenset(symbol.get_name() for symbol in bound), frozenset(table.get_identifiers())


def _parsed(parse: Callable[[], T]) -> T:
    """Raises SyntaxError, also for code that is nested too deeply to parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None
