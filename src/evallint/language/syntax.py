"""Expression text to a syntax tree of plain lists, which can be stored as JSON."""

import math
import os
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

Tree = list[Any]
"""`[kind, start, end, detail, *children]`, where start and end are offsets into the text."""

MAX_LENGTH = 10_000
MAX_DEPTH = 60
_CONSTANTS = {"true": True, "false": False, "null": None}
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
    text: str
    tree: Tree


class ExpressionError(Exception):
    """An expression or selector is wrong between two offsets of its text."""

    def __init__(self, message: str, start: int, end: int, help: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.start = start
        self.end = end
        self.help = help


def parse_expression(text: str) -> Tree:
    from lark import UnexpectedInput

    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"the expression is longer than {MAX_LENGTH:,} characters", 0, 1)
    try:
        return _convert(_parser().parse(text), 0)
    except UnexpectedInput as error:
        raise _syntax_error(text, error) from None


def subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for child in tree[4:]:
        yield from subtrees(child)


@cache
def _parser() -> Any:
    from lark import Lark

    grammar = os.path.join(os.path.dirname(__file__), "grammar.lark")
    return Lark.open(grammar, parser="lalr", propagate_positions=True)


def _convert(parsed: Any, depth: int) -> Tree:
    kind, start, end = str(parsed.data), parsed.meta.start_pos, parsed.meta.end_pos
    if depth > MAX_DEPTH:
        raise ExpressionError(f"the expression is nested more than {MAX_DEPTH} deep", start, end)
    token = next((str(part) for part in parsed.children if isinstance(part, str)), "")
    children = [_convert(part, depth + 1) for part in parsed.children if not isinstance(part, str)]
    if kind == "group":
        return children[0]
    if kind in _CONSTANTS:
        return ["literal", start, end, _CONSTANTS[kind]]
    if kind == "string":
        return ["literal", start, end, token[1:-1].replace("\\" + token[0], token[0])]
    if kind == "number":
        if not math.isfinite(float(token)) or len(token) > 400:
            raise ExpressionError("this number is too large", start, end)
        return ["literal", start, end, int(token) if token.isdigit() else float(token)]
    return [kind, start, end, token, *children]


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
