"""JSON Schema errors as located failures in plain words, and the rule functions that report them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from evallint.core.spelling import counted, did_you_mean, listing
from evallint.documents.nodes import Node
from evallint.documents.scalars import read_plain
from evallint.documents.text import Path
from evallint.language.context import Context, Failure, check, not_among
from evallint.language.schemas import IsKnown, Schema, Unexplained, nothing_known
from evallint.language.values import describe, is_number, name_of, plain, show

_TYPES = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "null",
}
_EXPECTED = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "pattern": "text that matches {}",
    "uniqueItems": "no repeated item",
}
_SPLIT_NUMBER = r"[-+]?\d+(?:,\d+)+(?=\s*[,}])"
_NO_COMMA = "write a decimal point, and no separator between thousands"
_SIZES = {"Items": "item", "Length": "character", "Properties": "key"}


@check(implicit_value=True)
def schema(context: Context, subject: Node, file: Node) -> list[Failure]:
    return _failures(context, subject, file)


@check(implicit_value=True)
def schema_keys(context: Context, subject: Node, file: Node) -> list[Failure]:
    """Only the unknown keys, so that a rule can give them another level."""
    return _failures(context, subject, file, values=False)


@check(implicit_value=True)
def schema_values(context: Context, subject: Node, file: Node) -> list[Failure]:
    """Everything but the unknown keys."""
    return _failures(context, subject, file, keys=False)


def _failures(
    context: Context, subject: Node, file: Node, *, keys: bool = True, values: bool = True
) -> list[Failure]:
    def is_known(path: Path, on_key: bool) -> bool:
        on_key = on_key and not _split_number(subject.document.at(path))
        return not (keys if on_key else values) or context.is_invalid(subject.document.at(path))

    loaded = context.schema(file.value)
    if not (keys and values) and subject.parent is None:
        # Two rules share the faults of one schema, and most documents have none.
        key: Any = (loaded, subject.document)
        if context.once(key, lambda: loaded.plainly_fits(subject)):
            return []
    return schema_failures(loaded, subject, is_known)


def schema_failures(loaded: Schema, subject: Node, is_known: IsKnown = nothing_known) -> list[Failure]:
    """One failure a place: a value of the wrong type is not also said to be outside the enum."""
    first: dict[object, Failure] = {}
    for error in loaded.errors(subject, is_known):
        for found in _translate(error, subject):
            failure = _split_number(found.node) or found
            if not is_known(*(place := (failure.node.path, failure.on_key))):
                first.setdefault(place, failure)
    return list(first.values())


def _split_number(node: Node) -> Failure | None:
    """`{alpha: 0,05}` is alpha 0 and a key 5 with no value. `node` may be either half."""
    if node.parent is None or type(node.parent.value) is not dict:
        return None
    if node.value is None and str(node.key).isdigit():
        keys = list(node.parent.mapping)
        node = node.parent[keys[max(keys.index(str(node.key)) - 1, 0)]]
    typed = is_number(node.value) and re.compile(_SPLIT_NUMBER).match(
        node.home.source.text, node.value_span[0]
    )
    if not typed:
        return None
    reason = f"{name_of(node)} is written {typed[0]}, but inside braces a comma ends the value"
    return Failure(node, reason, f"read as {show(node.value)}", _NO_COMMA)


def _translate(error: Any, subject: Node) -> Iterator[Failure]:
    if isinstance(error, Unexplained):
        node = subject.document.at(subject.path + error.path)
        yield Failure(node, f"{name_of(node)} does not fit the schema: {error.message[:200]}")
        return
    node = subject
    for step in error.absolute_path:
        node = node[step]
    keyword, bound = error.validator, error.validator_value
    if "propertyNames" in error.absolute_schema_path and str(error.instance) in node.mapping:
        key = node[error.instance]
        yield Failure(key, f"{name_of(key)} is not allowed as a key of {name_of(node)}", on_key=True)
    elif keyword in ("anyOf", "oneOf") and error.context:
        yield from _best_alternative(error, subject, node)
    elif keyword in ("required", "dependentRequired", "dependencies") and not isinstance(bound, bool):
        needed = (
            bound
            if keyword == "required"
            else [k for given in node.mapping if type(bound.get(given)) is list for k in bound[given]]
        )
        missing = [key for key in needed if key not in node.mapping]
        keys = listing(map(show, missing))
        yield Failure(
            node[missing[0]],
            f"{name_of(node)} lacks {keys}",
            f"needs {keys}",
            f"add {keys}",
            lacking=tuple(missing),
        )
    elif keyword == "additionalProperties":
        yield from _unknown_keys(node, error.schema)
    elif keyword in ("enum", "const"):
        allowed = bound if keyword == "enum" else [bound]
        label = "expected " + ("one of: " if len(allowed) > 1 else "") + ", ".join(map(plain, allowed[:20]))
        failure = not_among(node, f"{name_of(node)} is {show(node.value)}; {label}", allowed, label)
        yield failure._replace(help=failure.help or f"write {listing(map(show, allowed), 'or')}")
    elif keyword == "type":
        yield _wrong_type(node, [bound] if isinstance(bound, str) else bound)
    else:
        label = _expectation(error)
        yield Failure(node, f"{name_of(node)} is {show(node.value)}; {label}", label)


def _expectation(error: Any) -> str:
    keyword, bound = error.validator or "", error.validator_value
    if isinstance(error.schema, dict) and isinstance(error.schema.get("x-expected"), str):
        return f"expected {error.schema['x-expected']}"
    if keyword in _EXPECTED:
        return "expected " + _EXPECTED[keyword].format(show(bound))
    if keyword[3:] in _SIZES:
        side = "least" if keyword.startswith("min") else "most"
        return f"expected at {side} {counted(bound, _SIZES[keyword[3:]])}"
    if keyword == "oneOf":
        return "it fits more than one of the schema's alternatives"
    if keyword.startswith("unevaluated"):
        return str(error.message)[:200]
    return f"the schema's `{keyword}` does not allow that" if keyword else "the schema allows nothing here"


def _wrong_type(node: Node, types: list[str]) -> Failure:
    label = "expected " + listing(dict.fromkeys(_TYPES[name] for name in types), "or")
    advice = ""
    if node.text is not None and {"number", "integer"} & set(types):
        if is_number(read_plain(node.text)):
            advice = "write the number without quotes"
        elif re.fullmatch(r"-?\d[\d,_ ]*(\.\d+)?", node.text):
            advice = _NO_COMMA
        elif re.fullmatch(r"[\d.]+ ?%", node.text):
            advice = "write a bare number: as a fraction, 5% is 0.05"
    elif "string" in types and is_number(node.value):
        advice = "put it in quotes"
    return Failure(node, f"{name_of(node)} is {describe(node.value)}; {label}", label, advice)


def _unknown_keys(node: Node, rules: dict[str, Any]) -> Iterator[Failure]:
    known, patterns = rules.get("properties", {}), rules.get("patternProperties", {})
    unused = [key for key in known if key not in node.mapping]
    for key in node.mapping:
        if key not in known and not any(re.search(pattern, key) for pattern in patterns):
            advice = did_you_mean(key, unused) or (
                f"the keys here are {listing(known, most=20)}" if known else ""
            )
            yield Failure(
                node[key], f"unknown key {show(key)} in {name_of(node)}", "unknown key", advice, on_key=True
            )


def _best_alternative(error: Any, subject: Node, node: Node) -> Iterator[Failure]:
    """Report only the alternative that the value comes closest to."""
    branches: dict[int, list[Any]] = {}
    for inner in error.context:
        if inner.relative_schema_path and inner.validator:  # Nothing comes close to `false`.
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    wrong_types = {
        branch: inner.validator_value
        for branch, errors in branches.items()
        for inner in errors
        if inner.validator == "type" and not inner.relative_path
    }
    fitting = [errors for branch, errors in branches.items() if branch not in wrong_types]
    is_shallow = not any(inner.relative_path for errors in fitting for inner in errors)
    if not branches or ("x-expected" in error.schema and is_shallow):
        label = _expectation(error)
        yield Failure(node, f"{name_of(node)} is {show(node.value)}; {label}", label)
    elif not fitting:
        types = [
            name for types in wrong_types.values() for name in ([types] if isinstance(types, str) else types)
        ]
        yield _wrong_type(node, types)
    else:
        for inner in min(fitting, key=_distance):
            yield from _translate(inner, subject)


def _distance(errors: list[Any]) -> tuple[bool, int, int]:
    """A failed `const` usually means that the value is of another alternative altogether."""
    is_other_kind = any(error.validator == "const" for error in errors)
    return is_other_kind, len(errors), -max(len(error.relative_path) for error in errors)
