"""The function that a `!function` tag names: where a release finds it, how it may be called, and what it returns."""

import ast
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from evallint.adapters.lm_eval.python_code import Module, local_module, module_at, parse_python
from evallint.adapters.lm_eval.releases import Release
from evallint.adapters.lm_eval.tasks import base_of, is_function
from evallint.documents.nodes import Node
from evallint.documents.workspace import Workspace

_NEXT_STATEMENT = re.compile(rb"\n[^\s#)]")
_BOUND = re.compile(rb"(?:\n|\b(?:def|class|as|import) )(\w+)")


def module_behind(node: Node, release: Release, workspace: Workspace) -> Module | None:
    """Of a value `module.function`, if the project has it where the harness looks first."""
    name, path = node.value.rpartition(".")[0], node.home.source.path
    beside = base_of(path, release, workspace)
    if not release.has("functions by import path"):
        return module_at(name, beside, workspace) if name else None
    # Each dot becomes a slash, so a path that starts with one leaves for the root of the disk.
    return local_module(name, beside, workspace) if name and not name.startswith(".") else None


def signature_behind(node: Node, release: Release, workspace: Workspace) -> Signature | None:
    """None unless it is a plain function that its module defines once."""
    module = module_behind(node, release, workspace) if is_function(node.value) else None
    return _signature(module.code, node.value.rpartition(".")[2]) if module and module.code else None


@lru_cache(maxsize=1024)
def _signature(code: bytes, name: str) -> Signature | None:
    """Only the function's own lines are parsed, since most of a module is other code."""
    word = name.encode()
    start = (b"\n" + code).find(b"\ndef " + word + b"(")
    if start < 0 or _is_decorated(code[:start]):
        return None
    end = found.start() if (found := _NEXT_STATEMENT.search(code, start)) else len(code)
    if word in code[end:] and word in _BOUND.findall(code, end):
        return None
    try:
        # A string that runs on in the first column cuts the function short, and then this fails.
        (function,) = parse_python(code[start:end]).body
    except SyntaxError, ValueError:
        return None
    line = code.count(b"\n", 0, start) + 1
    return signature_of(function)._replace(line=line) if type(function) is ast.FunctionDef else None


def _is_decorated(before: bytes) -> bool:
    statements = (line for line in reversed(before.splitlines()) if line[:1] not in b" \t#)")
    return next(statements, b"").startswith(b"@")


_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class Signature(NamedTuple):
    parameters: ast.arguments
    line: int
    returns_nothing: bool
    keys: frozenset[str] | None
    """The keys of all the mappings that it returns, if they are all written out."""

    def takes(self, count: int, keywords: Collection[str] = ()) -> bool:
        """Whether a call with so many positional arguments, and these named ones, binds."""
        given = self.parameters
        positional = [each.arg for each in (*given.posonlyargs, *given.args)]
        named = {*positional[max(count, len(given.posonlyargs)) :], *(each.arg for each in given.kwonlyargs)}
        needed = positional[count : len(positional) - len(given.defaults)]
        needed += [
            a.arg for a, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default
        ]
        return (
            (count <= len(positional) or given.vararg is not None)
            and (named.issuperset(keywords) or given.kwarg is not None)
            and all(name in keywords for name in needed)
        )

    def __str__(self) -> str:
        given = self.parameters
        names = [each.arg for each in (*given.posonlyargs, *given.args)]
        if given.vararg or given.kwonlyargs:
            names += ["*" + (given.vararg.arg if given.vararg else ""), *(a.arg for a in given.kwonlyargs)]
        if given.kwarg:
            names.append(f"**{given.kwarg.arg}")
        return f"({', '.join(names)})"


def signature_of(function: ast.FunctionDef) -> Signature:
    own = list(_own_nodes(function))
    results = [
        node.value for node in own if type(node) is ast.Return and node.value and not _is_none(node.value)
    ]
    leaves_otherwise = type(function.body[-1]) is ast.Raise or any(
        type(node) in (ast.Yield, ast.YieldFrom) for node in own
    )
    keys = [_keys_of(result, function) for result in results]
    known = frozenset(key for each in keys for key in each or ()) if keys and None not in keys else None
    return Signature(function.args, function.lineno, not results and not leaves_otherwise, known)


def _own_nodes(function: ast.FunctionDef) -> Iterator[ast.AST]:
    """Its statements at any depth, and the value of each that may be a `yield`."""
    pending: list[ast.AST] = list(function.body)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.Expr | ast.Assign):
            yield node.value
        elif not isinstance(node, _SCOPES):
            pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))


def _is_none(value: ast.expr) -> bool:
    return type(value) is ast.Constant and value.value is None


def _keys_of(result: ast.expr, function: ast.FunctionDef) -> list[str] | None:
    if type(result) is ast.Name:
        # A variable will do if it is set once and only returned.
        name = result.id
        uses = [node for node in ast.walk(function) if type(node) is ast.Name and node.id == name]
        for statement in function.body if len(uses) == 2 else ():
            if type(statement) is ast.Assign and statement.targets[0] in uses:
                result = statement.value
    if type(result) is not ast.Dict:
        return None
    keys = [key.value for key in result.keys if type(key) is ast.Constant and type(key.value) is str]
    return keys if len(keys) == len(result.keys) else None
