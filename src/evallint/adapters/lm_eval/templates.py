"""A prompt as Jinja reads it: whether it parses, its text, and the names that it uses. Nothing is rendered."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

lazy from jinja2 import Environment, TemplateSyntaxError, nodes

UNKNOWN = sentinel("UNKNOWN")
"""A value that only rendering would give."""

_PLAIN_FIELD = re.compile(
    r"(?<!\{)\{\{ *(?!not\b)([A-Za-z_]\w*(?:\.[A-Za-z_]\w*(?:\(\))?|\[\d\])*) *\}\}", re.ASCII
)
_OPENING = re.compile(r"\{[{%#]")
_NEEDS_A_LOADER = {"Include": "include", "Import": "import", "FromImport": "import", "Extends": "extends"}
_IMPLICIT_NAMES = frozenset(("loop", "caller", "varargs", "kwargs", "self"))


class Template(NamedTuple):
    literals: tuple[str, ...] = ()
    """The text outside its tags."""
    has_fields: bool = True
    printed: tuple[str, ...] = ()
    """The fields that it always prints whole."""
    fault: str = ""
    unknown: tuple[tuple[str, str], ...] = ()
    """Each filter, test, function or tag that the harness's Jinja lacks, as that word and its name."""
    quoted: tuple[str, ...] = ()
    """The text of each tag that holds nothing but a quoted string."""
    last_filter: str = ""
    """If it is one expression, the filter that gives the result."""


class Miss(NamedTuple):
    """What goes wrong when a setting is applied to one item."""

    reason: str
    help: str = ""
    stops_the_run: bool = True
    is_nested_key: bool = False
    """The loader fills such a key in if any other item has it."""


@lru_cache(maxsize=4096)
def read_template(text: str) -> Template:
    """Most prompts only name fields, and those need no parser."""
    parts = _PLAIN_FIELD.split(text)
    literals, fields = parts[::2], parts[1::2]
    if any(map(_OPENING.search, literals)):
        return parse_template(text)
    return Template(tuple(filter(None, literals)), bool(fields), tuple(filter(str.isidentifier, fields)))


def parse_template(text: str) -> Template:
    tree = syntax_tree(text)
    if isinstance(tree, str):
        return Template(fault=tree)
    parts = _all_nodes(tree)
    used = [("filter", part.name) for part in parts if type(part) is nodes.Filter]
    used += [("test", part.name) for part in parts if type(part) is nodes.Test]
    called = [part.node for part in parts if type(part) is nodes.Call]
    used += [
        ("function", f.name) for f in called if type(f) is nodes.Name and f.name not in bound_names(text)
    ]
    used += [("tag", tag) for part in parts if (tag := _NEEDS_A_LOADER.get(type(part).__name__))]
    always = [part for block in tree.body if type(block) is nodes.Output for part in block.nodes]
    return Template(
        tuple(part.data for part in parts if type(part) is nodes.TemplateData),
        any(type(part) is nodes.Name for part in parts),
        tuple(part.name for part in always if type(part) is nodes.Name),
        unknown=tuple(dict.fromkeys(use for use in used if use[1] not in jinja_names(use[0]))),
        quoted=tuple(part.value for part in always if type(part) is nodes.Const and type(part.value) is str),
        last_filter=always[0].name
        if len(tree.body) == len(always) == 1 and type(always[0]) is nodes.Filter
        else "",
    )


@lru_cache(maxsize=256)
def syntax_tree(text: str) -> nodes.Template | str:
    """The tree, or why there is none."""
    try:
        return _environment().parse(text)
    except TemplateSyntaxError as error:
        return (error.message or "").rstrip(".")
    except RecursionError, ValueError:
        return "it is too deep or too long to parse"


@lru_cache(maxsize=256)
def bound_names(text: str) -> frozenset[str]:
    """The names in a template that are not fields of an item."""
    tree = syntax_tree(text)
    parts = [] if isinstance(tree, str) else _all_nodes(tree)
    stored = {part.name for part in parts if type(part) is nodes.Name and part.ctx != "load"}
    macros = {part.name for part in parts if type(part) is nodes.Macro}
    return _IMPLICIT_NAMES | jinja_names("function") | stored | macros


@cache
def jinja_names(noun: str) -> frozenset[str]:
    jinja = _environment()
    known = {
        "filter": [*jinja.filters, "regex_replace"],
        "test": [*jinja.tests],
        "function": [*jinja.globals],
    }
    return frozenset(known.get(noun, ()))


def _all_nodes(tree: nodes.Node) -> list[nodes.Node]:
    """In order, and without recursion: a long chain of `+` makes a deep tree."""
    found, pending = [], [tree]
    while pending:
        found.append(node := pending.pop())
        pending += reversed(list(node.iter_child_nodes()))
    return found


@cache
def _environment() -> Environment:
    return Environment(keep_trailing_newline=True)
