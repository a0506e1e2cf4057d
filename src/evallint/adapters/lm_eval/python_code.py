"""The code behind a `!function`: its module, and all that it uses. It is parsed, and never run."""

import ast
import os
import re
import symtable
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from evallint.core.files import folder_of
from evallint.core.findings import Location
from evallint.documents.workspace import OutsideProject, Workspace

_MAX_BYTES = 2_000_000
_MAKES_NAMES = re.compile(rb"\bglobals\(|\bsys\.modules\b|^def __getattr__\b|\bimport\s*\*", re.MULTILINE)
_MAKES_NAMES_AT_TOP = frozenset(("exec", "locals", "vars"))
_MAY_LACK_BRACKETS = re.compile(rb"except\*? [^:\n(]*,")


class Module:
    def __init__(self, path: str, raw: bytes | OSError) -> None:
        self.path = path
        self.code: bytes | None = None
        """None if it cannot be read, or does not parse."""
        self.names: frozenset[str] = frozenset()
        self.fault: tuple[str, Location] | None = None
        self.unportable: tuple[str, Location] | None = None
        """A slip that some Pythons take and others refuse. The harness may run on either."""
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
            if _MAY_LACK_BRACKETS.search(raw):
                self._note_bare_exceptions(raw)
            self.code = raw
        except SyntaxError as error:
            if error.msg.startswith("Non-UTF-8") and _is_utf_8(re.sub(rb"#.*", b"", raw)):
                reason = "has a comment that is not UTF-8, which Python 3.14 and later refuse"
                self.unportable = reason, self._place_of(error)
                self._read(raw.decode(errors="replace").encode())
            else:
                self.fault = error.msg, self._place_of(error)

    def _note_bare_exceptions(self, raw: bytes) -> None:
        """`except A, b:` is more often left over from Python 2 than written for 3.14."""
        lines = raw.splitlines()
        for node in ast.walk(parse_python(raw)):
            if type(node) is ast.ExceptHandler and type(caught := node.type) is ast.Tuple:
                line, text, start = caught.lineno, lines[caught.lineno - 1], caught.col_offset
                if text[start : start + 1] != b"(":
                    end = (caught.end_lineno or line, (caught.end_col_offset or start) + 1)
                    place = Location(self.path, line, start + 1, *end, text.decode(errors="replace")[:160])
                    self.unportable = "lists exceptions without brackets, which needs Python 3.14", place

    def _place_of(self, error: SyntaxError) -> Location:
        # A fault in the encoding has the column -1.
        line, column = max(error.lineno or 1, 1), max(error.offset or 1, 1)
        return Location(self.path, line, column, line, column + 1, (error.text or "").rstrip()[:160])


def _is_utf_8(raw: bytes) -> bool:
    return raw.decode(errors="ignore").encode() == raw


def parse_python(code: bytes | str) -> ast.Module:
    return _parsed(lambda: ast.parse(code))


def local_module(name: str, beside: str, workspace: Workspace) -> Module | None:
    """The module that a dotted name means next to a file, if the project has it."""
    return module_at(name.replace(".", "/"), beside, workspace)


def module_at(name: str, beside: str, workspace: Workspace) -> Module | None:
    """The module at a relative path, which is given without its extension."""

    def find() -> Module | None:
        try:
            path = workspace.resolve(name + ".py", beside)
        except OutsideProject:
            return Module(name, OSError())
        if not workspace.is_file(path):
            return None
        return workspace.once(("python module", path), lambda: Module(path, workspace.read(path)))

    return workspace.once(("python module", folder_of(beside), name), find)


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
    own = (symbol for symbol in table.get_symbols() if not symbol.is_comp_iter())
    bound = (s for s in own if s.is_assigned() or s.is_imported() or s.is_declared_global())
    return frozenset(symbol.get_name() for symbol in bound), frozenset(table.get_identifiers())


def _parsed[T](parse: Callable[[], T]) -> T:
    """Raises SyntaxError, also for code that is nested too deeply to parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse()
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_STAR = "*"
# A change to the harness itself is no change to a task.
_HARNESS_CORE = re.compile(r"lm_eval(?!\.tasks\.)\b")


def code_of(name: str, module: Module, workspace: Workspace) -> str | None:
    """Without comments, docstrings or layout. None if some of it cannot be read."""

    def gather() -> str | None:
        pending, reached = [(module, name if name in module.names else None)], dict[ast.stmt, None]()
        for owner, wanted in pending:
            if owner.code is None:
                return None
            for statement, imports in _reached_from(wanted, _bindings(owner, workspace)):
                reached[statement] = None
                for place, used in imports:
                    other = _imported(place, owner, workspace)
                    if other and (other, used) not in pending:
                        pending.append((other, used))
        # Imports are regrouped without any change of meaning.
        kept = (statement for statement in reached if not isinstance(statement, ast.Import | ast.ImportFrom))
        code = "\n".join(map(plain_code, kept))
        return code if code and name in module.names else f"{name} in: {code}"

    return workspace.once(("python code", module.path, name), gather)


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


def _bindings(module: Module, workspace: Workspace) -> dict[str | None, list[ast.stmt]]:
    """The top-level statements that may bind each name; under None, all of them."""

    def read() -> dict[str | None, list[ast.stmt]]:
        try:
            statements = parse_python(module.code or b"").body
        except SyntaxError:  # A tree can be too deep to build, although the module compiles.
            statements = [ast.Expr(ast.Constant(module.code))]
        bindings: dict[str | None, list[ast.stmt]] = {None: statements}
        for statement in statements:
            for name in _names_bound_by(statement):
                bindings.setdefault(name, []).append(statement)
        return bindings

    return workspace.once(("python bindings", module.path), read)


def _reached_from(
    name: str | None, bindings: dict[str | None, list[ast.stmt]]
) -> Iterator[tuple[ast.stmt, list[tuple[str, str | None]]]]:
    """Each statement that a name leads to, with the modules that it imports and the name taken from each."""
    pending, reached = [name, _STAR], dict[ast.stmt, None]()
    for used in pending:
        for statement in bindings.get(used, ()):
            if statement not in reached:
                reached[statement] = None
                pending += (node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
    for statement in reached:
        is_top = isinstance(statement, ast.Import | ast.ImportFrom) and name is not None
        yield statement, list(_imports_in(statement, set(pending) if is_top else None))


def _imports_in(statement: ast.stmt, used: set[str | None] | None) -> Iterator[tuple[str, str | None]]:
    """A name of None stands for a whole module."""
    for node in ast.walk(statement):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in (alias for alias in node.names if used is None or _name_of(alias) in used):
            if isinstance(node, ast.Import):
                yield alias.name, None
                continue
            package = "." * node.level + (node.module or "")
            yield package, None if alias.name == _STAR else alias.name
            yield f"{package}{'.' * bool(node.module)}{alias.name}", None


def _imported(dotted: str, importer: Module, workspace: Workspace) -> Module | None:
    name, beside = dotted.lstrip("."), importer.path
    for _ in range(len(dotted) - len(name) - 1):
        beside = os.path.dirname(beside)
    return None if _HARNESS_CORE.match(name) else importable_module(name or "__init__", beside, workspace)


def _name_of(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _names_bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, _DEFINITIONS):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield _name_of(node)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
