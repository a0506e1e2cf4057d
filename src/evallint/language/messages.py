"""A rule's `message` and `help`: text with `{expression}` fields."""

from __future__ import annotations

import re
from typing import Any

from evallint.documents.nodes import Node
from evallint.language.binding import bind
from evallint.language.compiler import Term
from evallint.language.context import Context
from evallint.language.syntax import ExpressionError
from evallint.language.values import EvaluationError, plain

Template = list[Any]
"""Pieces of text, and `[text, tree]` for each field."""

REASON = "reason"
_PIECE = r"""\{\{|\}\}|\{((?:[^{}'"]|'[^']*'|"[^"]*")+)\}|\{|[^{}]+|\}"""


def parse_template(text: str) -> Template:
    pieces: Template = []
    for piece in re.finditer(_PIECE, text):
        if piece[0] == "{":
            raise ExpressionError("this field is never closed", *piece.span(), "write {{ for a brace")
        if piece[1] is None:
            pieces.append(piece[0][0] if piece[0] in ("{{", "}}") else piece[0])
            continue
        try:
            pieces.append(list(bind(piece[1], variables=(REASON,))))
        except ExpressionError as error:
            start = piece.start(1)
            advice = error.help or "a field holds an expression; write {{ and }} for braces"
            raise ExpressionError(error.message, start + error.start, start + error.end, advice) from None
    return pieces


def template_text(template: Template) -> str:
    """The text where there is no node to fill the fields from."""
    return "".join(piece if isinstance(piece, str) else f"<{piece[0]}>" for piece in template)


class Message:
    def __init__(self, template: Template) -> None:
        self._pieces = [piece if isinstance(piece, str) else Term(*piece) for piece in template]

    def render(self, node: Node, context: Context, reason: str) -> str:
        context.variables = {REASON: node.holding(reason)}
        try:
            return "".join(p if isinstance(p, str) else _field(p, node, context) for p in self._pieces)
        finally:
            context.variables = {}


def _field(term: Term, node: Node, context: Context) -> str:
    try:
        value = term.evaluate(node, context)
    except EvaluationError:
        return "(missing)"
    return str(value) if term.kind == "variable" else plain(value)
