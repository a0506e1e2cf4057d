"""The general functions of the language."""

import math
import os
import re
from collections.abc import Callable, Iterator
from functools import cmp_to_key, lru_cache, partial, reduce
from typing import Any

lazy import re2

from evallint.core.files import MAX_BYTES
from evallint.core.spelling import Suggester, counted, listing
from evallint.documents.nodes import Node
from evallint.documents.scalars import Tagged, read_plain
from evallint.documents.workspace import OutsideProject
from evallint.language import values
from evallint.language.context import Context, Failure, check, function
from evallint.language.values import EvaluationError, Measure, describe, show


@lru_cache(maxsize=512)
def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        advice = "patterns use RE2 syntax, which has no look-around or back-references"
        raise EvaluationError(f"{show(pattern)} is not a valid pattern: {reason}", help=advice) from None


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
    return any(map(partial(values.contains, subject), _need("contains_any", wanted, "list")))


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
def show_(value: Any) -> str:
    return show(value)


@function()
def split(text: Any, separator: Any = None) -> list[str]:
    if separator == "":
        raise EvaluationError("split() needs a separator that is not empty")
    return list(_on_text("split", str.split, text, *([] if separator is None else [separator])))


@function()
def replace(text: Any, old: Any, new: Any) -> Any:
    if _on_text("replace", str.count, text, old) * len(_need("replace", new, "string")) > MAX_BYTES:
        raise EvaluationError("replace() would give too long a text")
    return text.replace(old, new)


@function()
def join(items: Any, separator: Any = ", ") -> str:
    return str(_need("join", separator, "string").join(map(text_, _need("join", items, "list"))))


@function()
def sorted_(items: Any) -> list[Any]:
    order = cmp_to_key(lambda a, b: values.order(">", a, b) - values.order("<", a, b))
    return sorted(_need("sorted", items, "list"), key=order)


@function()
def number_(value: Any) -> Any:
    found = read_plain(value.strip()) if isinstance(value, str) else value
    if not values.is_number(found) or found - found != 0:
        raise EvaluationError(f"{describe(value)} is not a number")
    return found


@function()
def text_(value: Any) -> str:
    if isinstance(value, list | dict):
        raise EvaluationError(f"text() needs a single value, but found {describe(value)}")
    return str(value) if isinstance(value, str) else show(value)


@function()
def floor(value: Any) -> int:
    finite: float = number_(_need("floor", value, "number"))
    return math.floor(finite)


@function()
def format_(value: Any, pattern: Any) -> str:
    if not re.fullmatch(r"\+?,?(?:\.\d\d?)?[efg%]?", _need("format", pattern, "string")):
        raise EvaluationError(f"format() takes a pattern such as ',', '.3g' or '.1%', not {show(pattern)}")
    try:
        return format(_need("format", value, "number"), pattern)
    except OverflowError:
        return show(value)


@function()
def listing_(items: Any, conjunction: Any = "and") -> str:
    return listing(map(text_, _need("listing", items, "list")), text_(conjunction), most=14)


@function()
def counted_(count: Any, noun: Any) -> str:
    return counted(_need("counted", count, "number"), _need("counted", noun, "string"))


@function(nodes=True)
def did_you_mean_(context: Context, word: Node, choices: Node) -> str:
    words = _need("did_you_mean", choices.value, "list", "mapping")
    # The list is kept with its suggester, so that no other can take its id.
    _, suggest = context.once(
        (Suggester, id(words)), lambda: (words, Suggester(each for each in words if isinstance(each, str)))
    )
    return suggest(word.text) if word.text else ""


@function(nodes=True)
def file_path(context: Context) -> str:
    return context.workspace.show(context.path)


@function(nodes=True)
def file_stem(context: Context) -> str:
    return os.path.splitext(os.path.basename(context.path))[0]


@check(implicit_value=True)
def file_exists(context: Context, name: Node) -> Iterator[Failure]:
    if not name.text:
        raise EvaluationError(f"file_exists() needs a file's name, but found {describe(name.value)}", name)
    workspace = context.workspace
    try:
        path = workspace.resolve(name.text, name.home.source.path)
    except OutsideProject:
        raise EvaluationError(
            f"{show(name.text)} is outside the project, so it is not looked for", name
        ) from None
    if not (workspace.is_file(path) or workspace.is_folder(path)):
        yield Failure(
            name, f"there is no file {show(name.text)}", "no such file", "the name is relative to this file"
        )


@function(nodes=True, implicit_value=True)
def absent(context: Context, block: Node, keys: Node) -> list[str]:
    """Those of the keys that a mapping lacks or leaves null. A misspelt one is not among them."""
    given = block.mapping
    lacking = [
        key for key in _need("absent", keys.value, "list") if isinstance(key, str) and given.get(key) is None
    ]
    return lacking and [
        key for key in lacking if not context.is_invalid(Node(None, key, block, block.document))
    ]
