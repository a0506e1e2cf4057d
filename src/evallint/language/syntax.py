"""Expression text to a syntax tree."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

lazy from lark import Lark, UnexpectedInput


class Tree(NamedTuple):
    """A part of an expression or formula, with its own text and where that stands in the whole."""

    kind: str
    text: str
    detail: Any = ""
    """A name, an operator or a literal's value."""
    parts: tuple[Tree, ...] = ()
    start: int = 0

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def word(self) -> str | None:
        """The value, if this is a text in quotes."""
        return self.detail if self.kind == "literal" and isinstance(self.detail, str) else None


def revive_tree(stored: Sequence[Any]) -> Tree:
    kind, text, detail, parts, start = stored
    return Tree(kind, text, detail, tuple(map(revive_tree, parts)), start)


QUANTIFIERS = ("all", "any", "count", "filter", "map")
SCHEMA_FUNCTIONS = ("schema", "schema_keys", "schema_values")
FACT_FUNCTIONS = ("facts", "is_unique", "resolves")
MAX_LENGTH = 10_000
MAX_DEPTH = 60
_CONSTANTS = {"true": True, "false": False, "null": None}
_TELLING = frozenset(("NAME", "NUMBER", "STRING", "COMPARATOR", "PLUS", "MINUS", "MULTIPLIER"))
"""The tokens that say more than the kind of their tree does."""
_HINTS = {
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`, or `!=`",
    "=": "write `==` to compare",
    "'": "close the quote",
    '"': "close the quote",
    "@": "the selected node is called `value`",
    "{": "there are no mapping literals",
}


class Expression(NamedTuple):
    """A checked expression. Most are never needed in a run, so the tree stays JSON until it is."""

    text: str
    encoded: str

    @property
    def tree(self) -> Tree:
        return revive_tree(json.loads(self.encoded))


class ExpressionError(Exception):
    """An expression or selector is wrong between two offsets of its text."""

    def __init__(self, message: str, start: int, end: int, help: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.start = start
        self.end = end
        self.help = help


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Tree:
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"the expression is longer than {MAX_LENGTH:,} characters", 0, 1)
    try:
        return _convert(_parser().parse(text), text, 0)
    except UnexpectedInput as error:
        raise _syntax_error(text, error) from None


def subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for part in tree.parts:
        yield from subtrees(part)


@cache
def _parser() -> Any:
    grammar = os.path.join(os.path.dirname(__file__), "grammar.lark")
    # Spans come from the tokens, since `propagate_positions` would double the time of a first run.
    return Lark.open(grammar, parser="lalr", keep_all_tokens=True)


def _outermost(parsed: Any, side: int) -> Any:
    while not isinstance(parsed, str):
        parsed = parsed.children[side]
    return parsed


def _convert(parsed: Any, whole: str, depth: int) -> Tree:
    kind, start, end = str(parsed.data), _outermost(parsed, 0).start_pos, _outermost(parsed, -1).end_pos
    if depth > MAX_DEPTH:
        raise ExpressionError(f"the expression is nested more than {MAX_DEPTH} deep", start, end)
    token = next((str(part) for part in parsed.children if getattr(part, "type", "") in _TELLING), "")
    parts = tuple(_convert(part, whole, depth + 1) for part in parsed.children if not isinstance(part, str))
    tree = Tree(kind, whole[start:end], token, parts, start)
    if kind == "group":
        return parts[0]
    if kind in _CONSTANTS:
        return tree._replace(kind="literal", detail=_CONSTANTS[kind])
    if kind == "string":
        return tree._replace(kind="literal", detail=token[1:-1].replace("\\" + token[0], token[0]))
    if kind == "number":
        if not math.isfinite(float(token)) or len(token) > 400:
            raise ExpressionError("this number is too large", start, end)
        return tree._replace(kind="literal", detail=int(token) if token.isdigit() else float(token))
    return tree


def _syntax_error(text: str, error: Any) -> ExpressionError:
    token = getattr(error, "token", None)
    if token is not None and token.type == "$END":
        end = len(text.rstrip())
        advice = (
            "close the bracket"
            if text.count("(") + text.count("[") > text.count(")") + text.count("]")
            else ""
        )
        return ExpressionError("the expression ends too early", max(0, end - 1), end, advice)
    start = error.pos_in_stream
    found = str(token) if token is not None else text[start]
    advice = _HINTS.get(found, "")
    if token is not None and token.type == "COMPARATOR":
        advice = "join two comparisons with `and`"
    return ExpressionError(f"unexpected `{found}` in the expression", start, start + len(found), advice)


type Template = Sequence[str | Expression]
"""A message's text, and an expression for each of its fields."""
REASON = "reason"


def template_text(template: Template) -> str:
    """The text where there is no node to fill the fields from."""
    return "".join(piece if isinstance(piece, str) else f"<{Expression(*piece).text}>" for piece in template)
