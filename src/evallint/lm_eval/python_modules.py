"""What a `!function` tag names. The Python file is parsed, and never run."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator

from evallint.documents.workspace import OutsideProject, Workspace
from evallint.findings import Location

_MAX_BYTES = 2_000_000
_MAKES_NAMES = re.compile(rb"\bglobals\(|\bsys\.modules\b|^def __getattr__\b", re.MULTILINE)
_MAKES_NAMES_AT_TOP = frozenset(("*", "exec", "locals", "vars"))
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Module:
    """The names at the top level of a Python file."""

    def __init__(self, path: str, raw: bytes | OSError) -> None:
        self.path = path
        self.bindings: dict[str, list[ast.stmt]] = {}
        self.is_open = True
        """Whether it may have names that cannot be seen without running it."""
        self.fault: tuple[str, Location] | None = None
        self._statements: list[ast.stmt] = []
        self._code: dict[str, str] = {}
        if isinstance(raw, bytes) and len(raw) <= _MAX_BYTES:
            self._read(raw)

    def code_of(self, name: str) -> str:
        """A definition and all in the module that it uses, without comments, docstrings or layout."""
        if name not in self._code:
            code = "\n".join(map(plain_code, self._reached_from(name)))
            self._code[name] = code if name in self.bindings else f"{name} in: {code}"
        return self._code[name]

    def _reached_from(self, name: str) -> list[ast.stmt]:
        if name not in self.bindings:
            return self._statements
        pending, reached = [name], dict[ast.stmt, None]()
        for used in pending:
            for statement in self.bindings.get(used, ()):
                if statement not in reached:
                    reached[statement] = None
                    pending += (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
        # Imports are regrouped without any change of meaning.
        return [statement for statement in reached if not isinstance(statement, ast.Import | ast.ImportFrom)]

    def _read(self, raw: bytes) -> None:
        try:
            self._statements = parse_python(raw).body
        except SyntaxError as error:
            line, column = error.lineno or 1, error.offset or 1
            excerpt = (error.text or "").rstrip()[:160]
            self.fault = error.msg, Location(self.path, line, column, line, column + 1, excerpt)
            return
        self.is_open = bool(_MAKES_NAMES.search(raw))
        for statement in self._statements:
            for name in _names_in(statement):
                if name in _MAKES_NAMES_AT_TOP:
                    self.is_open = True
                else:
                    self.bindings.setdefault(name, []).append(statement)
        if b"global " in raw:
            for node in (node for statement in self._statements for node in ast.walk(statement)):
                for name in node.names if isinstance(node, ast.Global) else ():
                    self.bindings.setdefault(name, [])


def parse_python(code: bytes | str) -> ast.Module:
    """Raises SyntaxError, also for code that is nested too deeply to parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


def plain_code(tree: ast.AST) -> str:
    """Code in one layout. Its docstrings are dropped from the tree."""
    for node in ast.walk(tree):
        if isinstance(node, _DEFINITIONS) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    try:
        return ast.unparse(tree)
    except RecursionError:  # A long chain of `+` is enough.
        return " ".join(
            ast.dump(n) if isinstance(n, ast.Constant | ast.Name) else type(n).__name__
            for n in ast.walk(tree)
        )


def local_module(name: str, beside: str, workspace: Workspace) -> Module | None:
    """The module that a dotted name means next to a YAML file, if the project has it."""

    def find() -> Module | None:
        try:
            path = workspace.resolve(name.replace(".", "/") + ".py", beside)
        except OutsideProject:
            return Module(name, OSError())
        if not workspace.is_file(path):
            return None
        return workspace.once(("python module", path), lambda: Module(path, workspace.read(path)))

    return workspace.once(("python module", os.path.dirname(beside), name), find)


def _names_in(statement: ast.stmt) -> Iterator[str]:
    """The names that a top-level statement may bind, and any sign that it binds more."""
    if isinstance(statement, _DEFINITIONS):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and (
            isinstance(node.ctx, ast.Store) or node.id in _MAKES_NAMES_AT_TOP
        ):
            yield node.id
