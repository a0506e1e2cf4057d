"""Formula text to a syntax tree, in the shape that expressions have."""

import os
from functools import cache, lru_cache
from typing import Any, NamedTuple

from evallint.language.syntax import Tree
from evallint.metrology.readings import remembered

MAX_LENGTH = 2_000
MAX_DEPTH = 50
_POWERS = ("power", "superscript")


class BadFormula(NamedTuple):
    reason: str
    help: str = ""


class _Refused(Exception):
    """Carries the fields of a BadFormula."""


@lru_cache(maxsize=1024)
def read_formula(text: str) -> Tree | BadFormula:
    if len(text) > MAX_LENGTH:
        return BadFormula(f"the formula is longer than {MAX_LENGTH:,} characters", "split it into steps")
    reading = remembered("formula", text, lambda: list(_parse(text)))
    return BadFormula(*reading) if len(reading) == len(BadFormula._fields) else reading


def _parse(text: str) -> Tree | BadFormula:
    from lark import UnexpectedInput

    try:
        return _convert(_parser().parse(text), 0)
    except UnexpectedInput as error:
        return _syntax_error(text, error)
    except _Refused as refusal:
        return BadFormula(*refusal.args)


@cache
def _parser() -> Any:
    from lark import Lark

    grammar = os.path.join(os.path.dirname(__file__), "formula.lark")
    return Lark.open(grammar, parser="lalr", propagate_positions=True)


def _convert(parsed: Any, depth: int) -> Tree:
    if depth > MAX_DEPTH:
        raise _Refused(f"the formula is nested more than {MAX_DEPTH} deep", "split it into steps")
    token = next((str(part) for part in parsed.children if isinstance(part, str)), "")
    children = [_convert(part, depth + 1) for part in parsed.children if not isinstance(part, str)]
    if parsed.data == "power" and children[1][0] in _POWERS:
        raise _Refused(
            "the formula has a tower of exponents", "work the exponent out, or put it in parentheses"
        )
    return [str(parsed.data), parsed.meta.start_pos, parsed.meta.end_pos, token, *children]


def _syntax_error(text: str, error: Any) -> BadFormula:
    token = getattr(error, "token", None)
    has_ended = token is not None and token.type == "$END"
    rest = "" if has_ended else text[error.pos_in_stream :]
    if text.count("(") != text.count(")"):
        advice = "the parentheses do not pair up"
    elif "∫" in text and rest[:1] in ("", ")"):
        advice = "end an integral with its variable, as in ( ∫ f d x )"
    elif rest[:1].isalnum() or rest[:1] == "(":
        advice = "write * between two factors"
    else:
        advice = "a formula has symbols, numbers, + - * / ^, functions such as sqrt, and ∫ f d x"
    if has_ended:
        return BadFormula("the formula ends too early", advice)
    return BadFormula(
        f"unexpected `{rest.split()[0][:20]}` at character {error.pos_in_stream + 1} of the formula", advice
    )
