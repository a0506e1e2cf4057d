"""Checking an expression before it runs: its functions, their arity and their literal arguments."""

from __future__ import annotations

import os
import sys

from evallint.language.patterns import compile_pattern
from evallint.language.registry import FUNCTIONS
from evallint.language.syntax import Expression, ExpressionError, Tree, parse_expression
from evallint.language.values import EvaluationError
from evallint.spelling import counted, did_you_mean

QUANTIFIERS = ("all", "any", "count", "filter", "map")
KEY_TESTS = ("has_keys", "has_key", "has_any_key")
SCHEMA_FUNCTIONS = ("schema", "schema_keys", "schema_values")
FACT_FUNCTIONS = ("facts", "is_unique", "resolves")
_FORMS = (*QUANTIFIERS, *KEY_TESTS, "exists")
_OVER_LISTS = ("sum", "min", "max", "unique")


def bind(text: str, folder: str = "", variables: tuple[str, ...] = ()) -> Expression:
    """Parse and check an expression. `folder` is where its schema files are. Raises ExpressionError."""
    return Expression(text, _bind(parse_expression(text), folder, frozenset(variables)))


def _bind(tree: Tree, folder: str, variables: frozenset[str]) -> Tree:
    kind, start, end, detail, *children = tree
    if kind == "name" and detail in variables:
        return ["variable", start, end, detail]
    if kind == "call":
        if detail in QUANTIFIERS:
            return _quantifier(tree, detail, folder, variables)
        is_quoted_key = detail == "exists" and [child[0] for child in children] == ["literal"]
        if detail in KEY_TESTS or is_quoted_key:
            return _key_test(tree, folder, variables)
        if detail in _OVER_LISTS and _has_binder(children):
            return _call([*tree[:4], _quantifier(tree, "map", folder, variables)], folder)
    bound = [kind, start, end, detail, *(_bind(child, folder, variables) for child in children)]
    return _call(bound, folder) if kind == "call" else bound


def _has_binder(arguments: list[Tree]) -> bool:
    return len(arguments) == 2 and arguments[0][0] == "membership" and arguments[0][4][0] == "name"


def _quantifier(tree: Tree, form: str, folder: str, variables: frozenset[str]) -> Tree:
    _, start, end, name, *arguments = tree
    if not _has_binder(arguments):
        example = f"write {name}(x in list, …)"
        raise ExpressionError(f"{name}() takes a variable, a list and an expression", start, end, example)
    (*_, variable, items), body = arguments
    inner = _bind(body, folder, variables | {variable[3]})
    return [form, start, end, variable[3], _bind(items, folder, variables), inner]


def _key_test(tree: Tree, folder: str, variables: frozenset[str]) -> Tree:
    """Bare words are key names, so a subject must be a variable or look like a path."""
    _, start, end, name, *arguments = tree
    subject: Tree = ["name", start, end, "value"]
    if len(arguments) > 1:
        first = _bind(arguments[0], folder, variables)
        if name == "has_key" or first[0] in ("variable", "document", "member", "index"):
            subject, arguments = first, arguments[1:]
    if not arguments or (name == "has_key" and len(arguments) > 1):
        wanted = "one key" if name == "has_key" else "at least one key"
        raise ExpressionError(f"{name}() takes {wanted}", start, end, "for example has_keys(B, alpha)")
    listed = [
        key for argument in arguments for key in (argument[4:] if argument[0] == "list" else [argument])
    ]
    keys = [
        ["literal", *key[1:]]
        if key[0] == "name" and key[3] not in variables
        else _bind(key, folder, variables)
        for key in listed
    ]
    return ["has_keys", start, end, "any" if name == "has_any_key" else "all", subject, *keys]


def _call(tree: Tree, folder: str) -> Tree:
    _, start, end, name, *arguments = tree
    if name == "exists":
        if len(arguments) != 1:
            raise ExpressionError(f"exists() takes 1 argument, not {len(arguments)}", start, end)
        return ["exists", start, end, "", *arguments]
    if name not in FUNCTIONS:
        advice = did_you_mean(name, [*FUNCTIONS, *_FORMS])
        raise ExpressionError(f"unknown function '{name}'", start, start + len(name), advice)
    function = FUNCTIONS[name]
    if function.implicit_value and len(arguments) == function.fewest - 1:
        arguments.insert(0, ["name", start, end, "value"])
    if not function.fewest <= len(arguments) <= function.most:
        fewest = function.fewest - function.implicit_value
        wanted = counted(fewest, "argument")
        if function.most != fewest:
            wanted = (
                f"at least {wanted}"
                if function.most == sys.maxsize
                else f"{fewest} to {function.most} arguments"
            )
        raise ExpressionError(f"{name}() takes {wanted}, not {len(arguments)}", start, end)
    if name == "matches" and arguments[1][0] == "literal":
        _check_pattern(arguments[1])
    if name in SCHEMA_FUNCTIONS:
        file = _literal_text(name, arguments[1], "file name")
        arguments[1] = [*arguments[1][:3], os.path.normpath(os.path.join(folder, file))]
    if name in FACT_FUNCTIONS:
        _literal_text(name, arguments[0], "name of a fact")
    return ["call", start, end, [name, function.call.__module__], *arguments]


def _literal_text(function: str, argument: Tree, meaning: str) -> str:
    if argument[0] != "literal" or not isinstance(argument[3], str):
        raise ExpressionError(f"{function}() takes the {meaning} in quotes", argument[1], argument[2])
    return argument[3]


def _check_pattern(argument: Tree) -> None:
    try:
        compile_pattern(_literal_text("matches", argument, "pattern"))
    except EvaluationError as error:
        raise ExpressionError(error.message, argument[1], argument[2], error.help) from None
