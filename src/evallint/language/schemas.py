"""JSON Schemas on disk, with the local files that they refer to. Nothing is ever fetched."""

import json
import math
import os
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urldefrag, urljoin

from evallint.core import resources
from evallint.core.files import is_within, read_file
from evallint.core.findings import EvallintError
from evallint.documents.formats import read_source
from evallint.documents.nodes import Node
from evallint.documents.text import Path
from evallint.language.functions import compile_pattern

IsKnown = Callable[[Path, bool], bool]
"""Whether a fault needs no explaining, given its path and whether it is an unknown key."""


def nothing_known(_path: Path, _on_key: bool) -> bool:
    return False


class Schemas:
    """The schemas of one session, each read once. One that lies in the project refers to nothing outside it."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._loaded: dict[str, Schema] = {}

    def __call__(self, path: str) -> "Schema":
        if path not in self._loaded:
            self._loaded[path] = Schema(path, self._root if is_within(path, self._root) else None)
        return self._loaded[path]


@cache
def bundled_schema(name: str) -> "Schema":
    return Schema(os.path.join(resources.SCHEMAS, f"{name}.schema.json"))


class Schema:
    """jsonschema-rs screens values in microseconds, and jsonschema explains the ones that fail."""

    def __init__(self, path: str, boundary: str | None = None) -> None:
        self.path = path
        self._boundary = boundary
        self.files: dict[str, Any] = {}
        """The content of every file read so far."""
        self.contents = self._read(path)
        own_id = self.contents.get("$id") if isinstance(self.contents, dict) else None
        self.uri: str = urljoin(_file_uri(path), own_id if isinstance(own_id, str) else "")

    def retrieve(self, uri: str) -> Any:
        """A file beside this one may be named under this one's `$id`."""
        home = urljoin(self.uri, ".")
        if uri.startswith(home):
            return self._read(os.path.join(os.path.dirname(self.path), unquote(uri.removeprefix(home))))
        if uri.startswith("file:///"):
            return self._read(unquote(uri.removeprefix("file:///" if os.name == "nt" else "file://")))
        raise EvallintError(f"{uri} is not a local file, and schemas are never fetched")

    def resolve(self, reference: str, base: str) -> tuple[Any, str]:
        """What a `$ref` with a JSON pointer leads to, and the URI of its file; else an empty schema."""
        uri, pointer = (
            (base, reference[1:]) if reference.startswith("#") else urldefrag(urljoin(base, reference))
        )
        try:
            target = self.contents if uri == self.uri else self.retrieve(uri)
            for step in unquote(pointer).split("/")[1:]:
                target = target[step.replace("~1", "/").replace("~0", "~")]
        except (EvallintError, KeyError, TypeError):
            return {}, uri
        return (target if pointer[:1] in ("", "/") else {}), uri

    @cached_property
    def screen(self) -> Any:
        """Building it follows every `$ref`, so this is also what finds a broken schema."""
        import jsonschema_rs

        try:
            return jsonschema_rs.validator_for(
                self.contents,
                retriever=self.retrieve,
                base_uri=self.uri,
                validate_formats=False,
                pattern_options=jsonschema_rs.RegexOptions(),
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            reason = str(error).partition("\n")[0]
            raise EvallintError(
                f"{os.path.basename(self.path)} is not a usable JSON Schema: {reason}"
            ) from None

    def plainly_fits(self, node: Node) -> bool:
        """False leaves it open."""
        try:
            return not _is_blind(node) and bool(self.screen.is_valid(node.value))
        except ValueError:
            return False

    def errors(self, node: Node, is_known: IsKnown) -> list[Any]:
        """The faults that are not known already. jsonschema explains those that it also finds."""
        value = node.value
        try:
            faults = [] if self.screen.is_valid(value) else list(self.screen.iter_errors(value))
        except ValueError:  # It takes no subclass of str, which a tagged scalar is.
            value = json.loads(json.dumps(value))
            faults = list(self.screen.iter_errors(value))
        faults = [fault for fault in faults if not _is_all_known(fault, node, is_known)]
        is_blind = _is_blind(node)
        if not faults and not is_blind:
            return []
        try:
            explained = list(self._explainer.iter_errors(value))
        # It cannot follow all that the screen can: Python has no \p{L}, for one.
        except Exception:
            explained = []
        refused = {tuple(fault.instance_path) for fault in faults}
        kept = [
            e
            for e in explained
            if tuple(e.absolute_path) in refused or (is_blind and _is_non_finite(e.instance))
        ]
        told = {tuple(error.absolute_path) for error in kept}
        return kept + [
            Unexplained(tuple(f.instance_path), f.message)
            for f in faults
            if tuple(f.instance_path) not in told
        ]

    @cached_property
    def _explainer(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry
        from referencing.jsonschema import specification_with

        draft = validators.validator_for(self.contents, default=Draft202012Validator)
        types = draft.TYPE_CHECKER.redefine(
            "number", lambda _, value: type(value) in (int, float) and value - value == 0
        )
        keywords = {"pattern": _linear_pattern, "multipleOf": _exact_multiple}
        strict = validators.extend(draft, keywords, type_checker=types)  # type: ignore[no-untyped-call]

        def retrieve(uri: str) -> Any:
            contents = self.contents if uri == self.uri else self.retrieve(uri)
            own = validators.validator_for(contents, default=draft)
            if isinstance(contents, dict) and own is draft:
                # With `$schema` left in, jsonschema would go back to its own validator for this file.
                contents = {key: item for key, item in contents.items() if key != "$schema"}
            return specification_with(own.META_SCHEMA["$schema"]).create_resource(contents)

        return strict({"$ref": self.uri}, registry=Registry(retrieve=retrieve))  # type: ignore[call-arg]

    def _read(self, path: str) -> Any:
        path = os.path.normpath(path)
        if path not in self.files:
            if self._boundary and not is_within(os.path.realpath(path), self._boundary):
                raise EvallintError(f"the schema {os.path.basename(path)} is outside the project")
            raw = read_file(path)
            if isinstance(raw, bytes) and is_within(path, resources.SCHEMAS):
                self.files[path] = json.loads(raw)
                return self.files[path]
            source = read_source(path, raw)
            if not source.is_readable or len(source.data) != 1:
                reason = source.problems[0].message if source.problems else "it must hold one document"
                raise EvallintError(f"the schema {os.path.basename(path)} cannot be used: {reason}")
            self.files[path] = source.data[0]
        return self.files[path]


def _is_blind(node: Node) -> bool:
    """The screen takes NaN for null, or for a number."""
    return any(
        document.source.has_non_finite for document in (node.document, *node.document.origins.values())
    )


def _is_all_known(error: Any, subject: Node, is_known: IsKnown) -> bool:
    """Place the screen's error as exactly as its explanation would be, or a neighbour could hide it."""
    path, kind = (*subject.path, *error.instance_path), error.kind
    if kind.name == "required":
        return is_known((*path, kind.property), False)
    if kind.name == "additionalProperties":
        return all(is_known((*path, key), True) for key in kind.unexpected)
    may_lie_deeper = kind.name in ("anyOf", "oneOf", "propertyNames") and type(error.instance) in (dict, list)
    return not may_lie_deeper and is_known(path, False)


def _file_uri(path: str) -> str:
    return "file:///" + quote(os.fsencode(path.replace(os.sep, "/").lstrip("/")), safe="/:")


def _linear_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
    from jsonschema import ValidationError

    if isinstance(value, str) and not compile_pattern(pattern).search(str(value)):
        yield ValidationError(f"does not match {pattern}")


class Unexplained(NamedTuple):
    """A fault that only the screen sees, in the screen's own words."""

    path: Path
    message: str


def _is_non_finite(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_is_non_finite, value.values() if isinstance(value, dict) else value))
    return type(value) is float and not math.isfinite(value)


def _exact_multiple(validator: Any, step: float, value: Any, _schema: Any) -> Iterator[Any]:
    """In binary, 0.07 is no multiple of 0.01."""
    from fractions import Fraction

    from jsonschema import ValidationError

    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"is not a multiple of {step}")
