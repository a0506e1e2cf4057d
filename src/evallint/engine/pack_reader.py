"""A rule file to a checked Pack, with each fault shown at its place in the file."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from evallint import resources
from evallint.documents.nodes import Node
from evallint.engine.rules import Bound, FactKind, Pack, Rule
from evallint.engine.strict_files import only_document, require_valid
from evallint.errors import EvallintError
from evallint.findings import Location, level_named
from evallint.language.binding import FACT_FUNCTIONS, SCHEMA_FUNCTIONS, bind
from evallint.language.messages import parse_template
from evallint.language.schema_files import bundled_schema
from evallint.language.selectors import check_selector, read_selector
from evallint.language.syntax import ExpressionError, subtrees

T = TypeVar("T")


def read_pack(path: str, raw: bytes | OSError, digest: str, *, is_builtin: bool) -> Pack:
    register_functions()
    root = only_document(path, raw)
    if not is_builtin:  # The tests validate the built-in packs, so that a first run need not.
        require_valid(bundled_schema("rules"), root)
    folder = os.path.dirname(path)
    entries = root["lint_rules"].items() + root["rules"].items()
    _refuse_repeated_ids(entries)
    rules = [_rule(entry, folder, _strings(root["unless"])) for entry in entries]
    facts = [_fact_kind(kind, folder) for kind in root["facts"].children()]
    applies = _expression(root["applies"], folder)
    expressions = [applies, *(rule.assertion for rule in rules), *(rule.fix for rule in rules)]
    schemas = {file for bound in expressions for file in _literals(bound, SCHEMA_FUNCTIONS, 1)}
    title = root["title"].text or os.path.basename(path)
    return Pack(
        path,
        digest,
        is_builtin,
        title,
        _markers(root["markers"]),
        applies,
        facts,
        rules,
        sorted(schemas),
        root["misspellings"].value is not False,
    )


@cache
def register_functions() -> None:
    """A domain adds functions by holding a module whose name ends in `_rules`."""
    for name in ("functions", "facts", "schema_errors"):
        import_module(f"evallint.language.{name}")
    resources.import_extensions("_rules")


def _refuse_repeated_ids(entries: list[Node]) -> None:
    seen: dict[str, Node] = {}
    for name in (entry["id"] for entry in entries):
        if (first := seen.setdefault(name.value, name)) is not name:
            advice = f"it is first defined on line {first.locate().line}"
            raise EvallintError(f"the rule {name.value} is defined twice", name.locate(), advice)


def _rule(entry: Node, folder: str, shared_unless: list[str]) -> Rule:
    given = entry.mapping
    fix, examples = entry["fix"], entry["examples"].mapping
    assertion = _expression(entry["assert"], folder)
    return Rule(
        id=given["id"],
        level=level_named(given["level"]),
        location=entry["id"].locate(),
        when=_selectors(entry["when"]),
        assertion=assertion,
        message=_checked(entry["message"], parse_template) if "message" in given else [],
        help=_checked(entry["help"], parse_template) if "help" in given else [],
        required=given.get("required", False),
        unless=_strings(entry["unless"]) + shared_unless,
        fix=_expression(fix["set"], folder),
        fix_is_safe=fix["safe"].value is True,
        summary=given.get("summary", "").strip(),
        why=given.get("why", "").strip(),
        see=", ".join(_strings(entry["see"])),
        passing=examples.get("pass", []),
        failing=examples.get("fail", []),
        facts=_literals(assertion, FACT_FUNCTIONS, 0),
    )


def _literals(bound: Bound | None, functions: tuple[str, ...], position: int) -> list[str]:
    """One argument of each call to these functions. Binding has made sure that it is a literal."""
    trees = subtrees(bound[1]) if bound else ()
    return [tree[4 + position][3] for tree in trees if tree[0] == "call" and tree[3][0] in functions]


def _fact_kind(kind: Node, folder: str) -> FactKind:
    key, data = (_expression(kind[part], folder) or list(bind("value")) for part in ("key", "data"))
    return FactKind(str(kind.key), _selectors(kind["when"]), key, data)


def _one_or_many(node: Node) -> list[Node]:
    return [node] if node.text is not None else node.items()


def _strings(node: Node) -> list[str]:
    return [item.value for item in _one_or_many(node)]


def _selectors(node: Node) -> list[str]:
    for selector in _one_or_many(node):
        _checked(selector, check_selector)
    return list(dict.fromkeys(_strings(node)))


def _markers(node: Node) -> list[str]:
    for marker in _one_or_many(node):
        selector = read_selector(marker.value)
        if not selector.is_plain or not selector.steps or selector.steps[-1] is None:
            raise EvallintError(
                "a marker is a path of names and wildcards that ends in a name", marker.locate()
            )
    return _selectors(node)


def _expression(node: Node, folder: str) -> Bound | None:
    return _checked(node, lambda text: list(bind(text, folder))) if node.exists else None


def _checked(node: Node, parse: Callable[[Any], T]) -> T:
    text = node.typed.strip()
    try:
        return parse(text)
    except ExpressionError as error:
        raise EvallintError(error.message, _locate_within(node, text, error), error.help) from None


def _locate_within(node: Node, text: str, error: ExpressionError) -> Location:
    """Quotes, escapes and folding only add characters, so the text is a subsequence of what was typed."""
    source = node.home.source
    at, end = node.value_span
    at += source.text[at] in "'\"|>"
    offsets = []
    for index, character in enumerate(text[: error.end]):
        if not character.isspace():
            at = source.text.find(character, at, end) + 1
            if not at:
                return node.locate()
            offsets += [at] * (index >= error.start)
    return source.locate(offsets[0] - 1, offsets[-1]) if offsets else node.locate()
