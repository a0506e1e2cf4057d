"""The code behind a `!function`: its definition, and all of the project's code that it uses."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator

from evallint.documents.workspace import Workspace
from evallint.lm_eval.python_modules import Module, importable_module, parse_python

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
