"""Checking an expression before it runs: its names, its functions, their arity and their literal arguments."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from evallint.core.spelling import counted, did_you_mean
from evallint.language.context import arity_of, convention_of
from evallint.language.functions import compile_pattern
from evallint.language.syntax import (
    FACT_FUNCTIONS,
    MAX_DEPTH,
    QUANTIFIERS,
    REASON,
    SCHEMA_FUNCTIONS,
    Expression,
    ExpressionError,
    Template,
    Tree,
    parse_expression,
)
from evallint.language.values import EvaluationError

_KEY_TESTS = ("has_keys", "has_key", "has_any_key")
_OF_A_FIELD = ("exists", "before")
_OVER_LISTS = ("sum", "min", "max", "unique")
# A `let` may use the one before it twice, which doubles the size each time.
_MOST_PARTS = 20_000


class Scope(NamedTuple):
    """What the names in an expression can mean."""

    functions: Mapping[str, Callable[..., Any]]
    folder: str = ""
    """Where its schema files are."""
    names: Mapping[str, Tree] = frozendict()
    """The `let` values, and the variables of the loops around it."""

    def with_name(self, name: str, tree: Tree | None = None) -> Scope:
        return self._replace(names={**self.names, name: tree or Tree("variable", name, name)})


def bind(text: str, scope: Scope) -> Expression:
    """Parse and check an expression. Raises ExpressionError."""
    return _encoded(text, _bind(parse_expression(text), scope))


def bind_loop(text: str, scope: Scope) -> tuple[str, Expression]:
    """The variable and the list of `x in list`."""
    tree = parse_expression(text)
    if not _is_binder(tree):
        raise ExpressionError("expected a variable and a list", *tree.span, "write `x in list`")
    return tree.parts[0].detail, _encoded(tree.parts[1].text, _bind(tree.parts[1], scope))


def _encoded(text: str, tree: Tree) -> Expression:
    level, size = [tree], 0
    for _ in range(2 * MAX_DEPTH):
        if not level:
            break
        size += len(level)
        level = [part for each in level for part in each.parts] if size <= _MOST_PARTS else level
    if level:
        raise ExpressionError("with its `let` values written out, the expression is too large", 0, len(text))
    return Expression(text, json.dumps(tree, separators=(",", ":")))


def _bind(tree: Tree, scope: Scope) -> Tree:
    kind, _, name, parts, _ = tree
    if kind == "name":
        return scope.names.get(name, tree)
    if kind == "call":
        if name in QUANTIFIERS:
            return _quantifier(tree, name, scope)
        if name in _KEY_TESTS or (name == "exists" and [part.kind for part in parts] == ["literal"]):
            return _key_test(tree, scope)
        if name in _OVER_LISTS and len(parts) == 2 and _is_binder(parts[0]):
            return _call(tree._replace(parts=(_quantifier(tree, "map", scope),)), scope)
    bound = tree._replace(parts=tuple(_bind(part, scope) for part in parts))
    return _call(bound, scope) if kind == "call" else bound


def _is_binder(tree: Tree) -> bool:
    return tree.kind == "membership" and tree.parts[0].kind == "name"


def _quantifier(tree: Tree, form: str, scope: Scope) -> Tree:
    if len(tree.parts) != 2 or not _is_binder(tree.parts[0]):
        message = f"{tree.detail}() takes a variable, a list and an expression"
        raise ExpressionError(message, *tree.span, f"write {tree.detail}(x in list, …)")
    (variable, items), body = tree.parts[0].parts, tree.parts[1]
    parts = _bind(items, scope), _bind(body, scope.with_name(variable.detail))
    return tree._replace(kind=form, detail=variable.detail, parts=parts)


def _key_test(tree: Tree, scope: Scope) -> Tree:
    """Bare words are key names, so a subject must be a variable or look like a path."""
    name, arguments, subject = tree.detail, tree.parts, _selected(tree)
    if len(arguments) > 1:
        first = arguments[0]
        is_named = first.kind == "name" and first.detail in scope.names
        if name == "has_key" or is_named or first.kind in ("document", "member", "optional", "index"):
            subject, arguments = _bind(first, scope), arguments[1:]
    if not arguments or (name == "has_key" and len(arguments) > 1):
        wanted = "one key" if name == "has_key" else "at least one key"
        raise ExpressionError(f"{name}() takes {wanted}", *tree.span, "for example has_keys(B, alpha)")
    listed = [key for each in arguments for key in (each.parts if each.kind == "list" else [each])]
    keys = [
        key._replace(kind="literal")
        if key.kind == "name" and key.detail not in scope.names
        else _bind(key, scope)
        for key in listed
    ]
    return tree._replace(
        kind="has_keys", detail="any" if name == "has_any_key" else "all", parts=(subject, *keys)
    )


def _selected(tree: Tree) -> Tree:
    return tree._replace(kind="name", detail="value", parts=())


def _call(tree: Tree, scope: Scope) -> Tree:
    name, arguments = tree.detail, list(tree.parts)
    if name in _OF_A_FIELD:
        if len(arguments) != 1:
            raise ExpressionError(f"{name}() takes 1 argument, not {len(arguments)}", *tree.span)
        if name == "exists" and arguments[0].kind == "optional":
            arguments[0] = arguments[0]._replace(kind="member")
        return tree._replace(kind=name, parts=tuple(arguments))
    if name not in scope.functions:
        advice = did_you_mean(name, [*scope.functions, *QUANTIFIERS, *_KEY_TESTS, *_OF_A_FIELD])
        raise ExpressionError(f"unknown function '{name}'", tree.start, tree.start + len(name), advice)
    call = scope.functions[name]
    (fewest, most), has_implicit = arity_of(call), convention_of(call).implicit_value
    if has_implicit and len(arguments) == fewest - 1:
        arguments.insert(0, _selected(tree))
    if not fewest <= len(arguments) <= most:
        fewest -= has_implicit
        wanted = counted(fewest, "argument")
        if most != fewest:
            wanted = f"at least {wanted}" if most == sys.maxsize else f"{fewest} to {most} arguments"
        raise ExpressionError(f"{name}() takes {wanted}, not {len(arguments)}", *tree.span)
    if name == "matches" and arguments[1].kind == "literal":
        _check_pattern(arguments[1])
    if name in SCHEMA_FUNCTIONS:
        file = _literal_text(name, arguments[1], "file name")
        arguments[1] = arguments[1]._replace(detail=os.path.normpath(os.path.join(scope.folder, file)))
    if name in FACT_FUNCTIONS:
        _literal_text(name, arguments[0], "name of a fact")
    # With its module named, a run imports only the functions that it calls.
    return tree._replace(detail=[name, f"{call.__module__}:{call.__name__}"], parts=tuple(arguments))


def _literal_text(function: str, argument: Tree, meaning: str) -> str:
    if argument.word is None:
        raise ExpressionError(f"{function}() takes the {meaning} in quotes", *argument.span)
    return argument.word


def _check_pattern(argument: Tree) -> None:
    try:
        compile_pattern(_literal_text("matches", argument, "pattern"))
    except EvaluationError as error:
        raise ExpressionError(error.message, *argument.span, error.help) from None


def parse_template(text: str, scope: Scope) -> Template:
    pieces: list[str | Expression] = []
    for piece in re.finditer(_PIECE, text):
        if piece[0] == "{":
            raise ExpressionError("this field is never closed", *piece.span(), "write {{ for a brace")
        if piece[1] is None:
            pieces.append(piece[0][0] if piece[0] in ("{{", "}}") else piece[0])
            continue
        try:
            pieces.append(bind(piece[1], scope.with_name(REASON)))
        except ExpressionError as error:
            start = piece.start(1)
            advice = error.help or "a field holds an expression; write {{ and }} for braces"
            raise ExpressionError(error.message, start + error.start, start + error.end, advice) from None
    return pieces


_PIECE = r"""\{\{|\}\}|\{((?:[^{}'"]|'[^']*'|"[^"]*")+)\}|\{|[^{}]+|\}"""
