"""The general functions of the language."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from evallint.documents.scalars import Tagged
from evallint.language import values
from evallint.language.patterns import compile_pattern
from evallint.language.registry import function
from evallint.language.values import EvaluationError, Measure, describe


def _need(name: str, value: Any, *kinds: str) -> Any:
    if values.type_name(value) not in kinds:
        wanted = " or ".join("text" if kind == "string" else f"a {kind}" for kind in kinds)
        raise EvaluationError(f"{name}() needs {wanted}, but found {describe(value)}")
    return value


@function()
def len_(value: Any) -> int:
    return len(value if type(value) is list else _need("len", value, "list", "mapping", "string"))


@function()
def abs_(value: Any) -> Any:
    return abs(value if isinstance(value, Measure) else _need("abs", value, "number"))  # type: ignore[arg-type]


@function()
def round_(value: Any, digits: Any = 0) -> Any:
    if type(digits) is not int or abs(digits) > 300:
        raise EvaluationError(f"round() needs a count of digits, but found {describe(digits)}")
    return round(_need("round", value, "number"), digits)


@function()
def sum_(items: Any) -> Any:
    terms = [_need("sum", item, "number", "quantity") for item in _need("sum", items, "list")]
    if terms and all(type(term) is float and math.isfinite(term) for term in terms):
        return math.fsum(terms)
    return reduce(lambda total, term: values.calculate("+", total, term), terms) if terms else 0


def _extreme(name: str, symbol: str, arguments: tuple[Any, ...]) -> Any:
    items = _need(name, arguments[0], "list") if len(arguments) == 1 else arguments
    if not items:
        raise EvaluationError(f"{name}() has no value for an empty list")
    if any(item != item for item in items):
        return math.nan
    return reduce(lambda best, item: item if values.order(symbol, item, best) else best, items)


@function()
def min_(first: Any, *others: Any) -> Any:
    return _extreme("min", "<", (first, *others))


@function()
def max_(first: Any, *others: Any) -> Any:
    return _extreme("max", ">", (first, *others))


@function()
def unique(items: Any) -> bool:
    return len(set(map(values.identity, _need("unique", items, "list")))) == len(items)


@function()
def keys(mapping: Any) -> list[str]:
    return list(_need("keys", mapping, "mapping"))


@function()
def values_(mapping: Any) -> list[Any]:
    return list(_need("values", mapping, "mapping").values())


@function(implicit_value=True)
def matches(subject: Any, pattern: Any) -> bool:
    compiled = compile_pattern(_need("matches", pattern, "string"))
    return compiled.search(str(_need("matches", subject, "string"))) is not None


@function(implicit_value=True)
def contains_any(subject: Any, wanted: Any) -> bool:
    _need("contains_any", subject, "list", "mapping", "string")
    return any(values.contains(subject, item) for item in _need("contains_any", wanted, "list"))


def _on_text(name: str, method: Callable[..., Any], *arguments: Any) -> Any:
    return method(*(_need(name, argument, "string") for argument in arguments))


@function(implicit_value=True)
def starts_with(subject: Any, prefix: Any) -> Any:
    return _on_text("starts_with", str.startswith, subject, prefix)


@function(implicit_value=True)
def ends_with(subject: Any, suffix: Any) -> Any:
    return _on_text("ends_with", str.endswith, subject, suffix)


@function()
def lower(text: Any) -> Any:
    return _on_text("lower", str.lower, text)


@function()
def upper(text: Any) -> Any:
    return _on_text("upper", str.upper, text)


@function()
def trim(text: Any) -> Any:
    return _on_text("trim", str.strip, text)


@function()
def type_(value: Any) -> str:
    return values.type_name(value)


@function()
def tag(value: Any) -> str | None:
    return value.tag if isinstance(value, Tagged) else None


@function()
def show(value: Any) -> str:
    return values.show(value)
