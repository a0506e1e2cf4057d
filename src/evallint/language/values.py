"""The strict types of the language: equality, order and arithmetic, and values put into words."""

import json
import operator
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any

from evallint.documents.nodes import ABSENT, Node
lazy from evallint.documents.scalars import read_plain

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
_TYPE_NAMES = {str: "string", int: "number", float: "number", list: "list", dict: "mapping"}
_NUMBERS = (int, float)
_LONGEST_SHOWN = 80
_MOST_SHOWN = 6


class EvaluationError(Exception):
    """An expression has no value here. That fails the assertion, and is distinct from false."""

    def __init__(self, message: str, node: Node | None = None, help: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.node = node
        self.help = help


class MissingField(EvaluationError):
    """What `exists` asks about."""


class UnknownField(MissingField):
    """A value that cannot be had. Unless `exists` or `??` catches this, the check does not apply."""


class Skipped(Exception):
    """The check does not apply: it read a field whose fault is already reported, or there is no base."""


class Measure:
    """A value with its own comparisons and arithmetic, such as a quantity, a date or a version.

    A subclass defines Python's operators and `__str__`, and raises EvaluationError where one makes no sense.
    """

    __slots__ = ()
    type_name = "quantity"


def is_number(value: Any) -> bool:
    return type(value) is int or type(value) is float


def type_name(value: Any) -> str:
    if name := _TYPE_NAMES.get(type(value)):
        return name
    if value is None or value is ABSENT:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, Measure):
        return value.type_name
    return next((name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind)), type(value).__name__)


def equal(left: Any, right: Any) -> bool:
    """`1 == 1.0`, but `true != 1` and `'1' != 1`, at any depth."""
    if left != right:
        return False
    if type(left) is list:
        return all(map(equal, left, right, strict=True))
    if type(left) is dict:
        return all(equal(item, right[key]) for key, item in left.items())
    return (type(left) is bool) == (type(right) is bool)


def identity(value: Any) -> Hashable:
    """Equal for two values exactly when `equal` holds, so that they can be found by hashing."""
    if type(value) is list:
        return ("list", *map(identity, value))
    if type(value) is dict:
        return frozenset((key, identity(item)) for key, item in value.items())
    hashable: Hashable = ("boolean", value) if type(value) is bool else value
    return hashable


def contains(container: Any, item: Any) -> bool:
    if isinstance(container, str) and isinstance(item, str):
        return item in container
    if type(container) is list:
        return item in container if isinstance(item, str) else any(equal(item, other) for other in container)
    if type(container) is dict:
        return isinstance(item, str) and item in container
    raise EvaluationError(f"cannot look for {describe(item)} in {describe(container)}")


def order(symbol: str, left: Any, right: Any) -> bool:
    if (type(left) in _NUMBERS and type(right) in _NUMBERS) or (
        isinstance(left, str) and isinstance(right, str)
    ):
        return ORDERINGS[symbol](left, right)
    if isinstance(left, Measure) or isinstance(right, Measure):
        try:
            return ORDERINGS[symbol](left, right)
        except TypeError:
            pass
    raise EvaluationError(
        f"cannot compare {describe(left)} with {describe(right)}", help=_unquote_advice(left, right)
    )


def calculate(symbol: str, left: Any, right: Any) -> Any:
    if (
        (type(left) in _NUMBERS and type(right) in _NUMBERS)
        or (symbol == "+" and type_name(left) == type_name(right) and isinstance(left, str | list))
        or all(is_number(side) or isinstance(side, Measure) for side in (left, right))
    ):
        try:
            return _ARITHMETIC[symbol](left, right)
        except ZeroDivisionError:
            raise EvaluationError(f"cannot divide {show(left)} by zero") from None
        except OverflowError, TypeError:
            pass
    message = f"cannot apply {symbol} to {describe(left)} and {describe(right)}"
    raise EvaluationError(message, help=_unquote_advice(left, right))


def show(value: Any, *, depth: int = 2) -> str:
    """A value for a message: quoted if it is text, and cut short if it is long."""
    if isinstance(value, str):
        return f"'{value[:_LONGEST_SHOWN]}…'" if len(value) > _LONGEST_SHOWN else f"'{value}'"
    if isinstance(value, list | dict):
        most = _MOST_SHOWN if depth else 0
        if isinstance(value, list):
            parts = [show(item, depth=depth - 1) for item in value[:most]]
        else:
            parts = [
                f"{key[:40]}: {show(item, depth=depth - 1)}" for key, item in islice(value.items(), most)
            ]
        inside = ", ".join([*parts, "…"] if len(value) > most else parts)
        return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"
    if value is ABSENT:
        return "absent"
    return str(value) if isinstance(value, Measure) else json.dumps(value)[:_LONGEST_SHOWN]


def plain(value: Any) -> str:
    """As `show`, but text goes without quotes."""
    return show(value)[1:-1] if isinstance(value, str) else show(value)


def describe(value: Any) -> str:
    """A value with its type: `the text '3'`, `the number 3`, `a list`."""
    kind = type_name(value)
    if kind in ("list", "mapping"):
        return f"a {kind}" if value else f"an empty {kind}"
    if kind in ("null", "boolean"):
        return show(value)
    return f"the {'text' if kind == 'string' else kind} {show(value)}"


def name_of(node: Node) -> str:
    """What to call a node in a sentence. It has no index, so reordering a list does not change it."""
    if isinstance(node.key, str):
        return f"'{node.key[:_LONGEST_SHOWN]}'"
    return (
        "the document"
        if node.parent is None
        else f"this item of {name_of(node.parent).removeprefix('this item of ')}"
    )


def _unquote_advice(*sides: Any) -> str:
    quoted = any(isinstance(side, str) and is_number(read_plain(side)) for side in sides)
    return "write the number without quotes" if quoted else ""
