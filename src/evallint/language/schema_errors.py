"""Why a value does not fit a JSON Schema: jsonschema's errors, as located failures in plain words."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.jsonschema import specification_with

from evallint.core.spelling import counted, did_you_mean, listing
from evallint.documents.nodes import Node
from evallint.documents.scalars import read_plain
from evallint.language.context import Failure, not_among
from evallint.language.functions import compile_pattern
from evallint.language.schemas import NO_COMMA, Schema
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
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_SIZES = {"Items": "item", "Length": "character", "Properties": "key"}


def explained(
    schema: Schema, subject: Node, value: Any, refusals: list[Any], *, is_blind: bool
) -> Iterator[Failure]:
    """The screen's refusals, in jsonschema's account where it finds them too. A blind screen may have missed NaN."""
    try:
        errors = list(schema.explainer.iter_errors(value))
    # It cannot follow all that the screen can: Python has no \p{L}, for one.
    except Exception:
        errors = []
    refused, told = {tuple(each.instance_path) for each in refusals}, set()
    for error in errors:
        if (path := tuple(error.absolute_path)) in refused or (is_blind and _is_non_finite(error.instance)):
            told.add(path)
            yield from _translate(error, subject)
    for refusal in (each for each in refusals if tuple(each.instance_path) not in told):
        node = subject.document.at((*subject.path, *refusal.instance_path))
        yield Failure(node, f"{name_of(node)} does not fit the schema: {refusal.message[:200]}")


def explainer_of(schema: Schema) -> Any:
    draft = validators.validator_for(schema.contents, default=Draft202012Validator)
    types = draft.TYPE_CHECKER.redefine(
        "number", lambda _, value: type(value) in (int, float) and value - value == 0
    )
    keywords: dict[str, Any] = {"pattern": _linear_pattern, "multipleOf": _exact_multiple}
    keywords |= {
        name: partial(_bounded, draft.VALIDATORS[name], name) for name in _BOUNDS & draft.VALIDATORS.keys()
    }
    strict = validators.extend(draft, keywords, type_checker=types)  # type: ignore[no-untyped-call]

    def retrieve(uri: str) -> Any:
        contents = schema.contents if uri == schema.uri else schema.retrieve(uri)
        own = validators.validator_for(contents, default=draft)
        if isinstance(contents, dict) and own is draft:
            # With `$schema` left in, jsonschema would go back to its own validator for this file.
            contents = {key: item for key, item in contents.items() if key != "$schema"}
        return specification_with(own.META_SCHEMA["$schema"]).create_resource(contents)

    return strict({"$ref": schema.uri}, registry=Registry(retrieve=retrieve))  # type: ignore[call-arg]


def _linear_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
    if isinstance(value, str) and not compile_pattern(pattern).search(str(value)):
        yield ValidationError(f"does not match {pattern}")


def _is_non_finite(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_is_non_finite, value.values() if isinstance(value, dict) else value))
    return type(value) is float and not math.isfinite(value)


def _bounded(usual: Any, name: str, validator: Any, bound: Any, value: Any, schema: Any) -> Iterator[Any]:
    """Infinity and NaN are not of the type `number`, so the usual check would pass over them."""
    if type(value) is not float or math.isfinite(value):
        yield from usual(validator, bound, value, schema)
    elif not (value > bound if name.endswith("inimum") else value < bound):
        yield ValidationError(f"is beyond its {name}")


def _exact_multiple(_validator: Any, step: float, value: Any, _schema: Any) -> Iterator[Any]:
    """In binary, 0.07 is no multiple of 0.01."""
    if type(value) in (int, float) and (_is_non_finite(value) or Fraction(str(value)) % Fraction(str(step))):
        yield ValidationError(f"is not a multiple of {step}")


def _translate(error: Any, subject: Node) -> Iterator[Failure]:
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
            advice = NO_COMMA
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
