"""JSON Schemas on disk, the local files that they refer to, and the rule functions that apply them.

Nothing is ever fetched.
"""

import json
import os
import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote, unquote, urldefrag, urljoin

lazy import jsonschema_rs

from evallint.core import resources
from evallint.core.files import is_within, read_file
from evallint.core.findings import EvallintError
from evallint.documents.nodes import Node
from evallint.documents.source import read_source
from evallint.documents.text import Path
from evallint.language.context import Context, Failure, check
from evallint.language.values import is_number, name_of, show
lazy from evallint.language.schema_errors import explained, explainer_of

_SPLIT_NUMBER = r"[-+]?\d+(?:,\d+)+(?=\s*[,}])"
NO_COMMA = "write a decimal point, and no separator between thousands"
type IsKnown = Callable[[Path, bool], bool]
"""Whether a fault needs no explaining, given its path and whether it is an unknown key."""


def nothing_known(_path: Path, _on_key: bool) -> bool:
    return False


class Schemas:
    """The schemas of one session, each read once. One that lies in the project refers to nothing outside it."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._loaded: dict[str, Schema] = {}

    def __call__(self, path: str) -> Schema:
        if path not in self._loaded:
            self._loaded[path] = Schema(path, self._root if is_within(path, self._root) else None)
        return self._loaded[path]


@cache
def bundled_schema(name: str) -> Schema:
    return Schema(os.path.join(resources.SCHEMAS, f"{name}.schema.json"))


class Schema:
    """jsonschema-rs screens values in microseconds, and jsonschema explains the ones that fail."""

    def __init__(self, path: str, boundary: str | None = None) -> None:
        self.path = path
        self._boundary = boundary
        self.files: dict[str, Any] = {}
        """The content of every file read so far."""
        self._screens: dict[tuple[str, ...], Any] = {}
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
        except EvallintError, KeyError, TypeError:
            return {}, uri
        return (target if pointer[:1] in ("", "/") else {}), uri

    @cached_property
    def screen(self) -> Any:
        """Building it follows every `$ref`, so this is also what finds a broken schema."""
        return self._built(self.contents)

    def _built(self, contents: Any) -> Any:
        try:
            return jsonschema_rs.validator_for(
                contents,
                retriever=self.retrieve,
                base_uri=self.uri,
                validate_formats=False,
                pattern_options=jsonschema_rs.RegexOptions(),
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            reason = str(error).partition("\n")[0]
            advice = "a pattern can have no look-around or back-references" if "regex" in reason else ""
            raise EvallintError(
                f"{os.path.basename(self.path)} is not a usable JSON Schema: {reason}", help=advice
            ) from None

    def plainly_fits(self, node: Node) -> bool:
        """False leaves it open."""
        try:
            return not _is_blind(node) and bool(self._screen_for(node.value).is_valid(node.value))
        except ValueError:
            return False

    def refusals(self, node: Node) -> tuple[Any, list[Any]]:
        """The value as the screen could take it, and the screen's errors."""
        value, screen = node.value, self._screen_for(node.value)
        try:
            return value, [] if screen.is_valid(value) else list(screen.iter_errors(value))
        except ValueError:  # It takes no subclass of str, which a tagged scalar is.
            value = json.loads(json.dumps(value))
            return value, list(screen.iter_errors(value))

    @cached_property
    def explainer(self) -> Any:
        return explainer_of(self)

    def _screen_for(self, value: Any) -> Any:
        """Building a screen takes a millisecond for each file of a schema, and most configs need only one."""
        if type(value) is not dict or not self._parts:
            return self.screen
        wanted = tuple(name for name, keys in self._parts.items() if not keys.isdisjoint(value))
        if wanted not in self._screens:
            self._screens[wanted] = self._built({"allOf": [{}, *({"$ref": name} for name in wanted)]})
        return self._screens[wanted]

    @cached_property
    def _parts(self) -> dict[str, frozenset[str]]:
        """For one of ours that only joins other files, the top-level keys of which each of those speaks."""
        joined = self.contents.get("allOf", ()) if is_within(self.path, resources.SCHEMAS) else ()
        if not joined or self.contents.keys() - {"$schema", "title", "description", "allOf"}:
            return {}
        parts = {part["$ref"]: self.resolve(part["$ref"], self.uri)[0] for part in joined}
        return {
            name: frozenset([*part["properties"], *part.get("dependentSchemas", ())])
            for name, part in parts.items()
        }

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
    value, refusals = loaded.refusals(subject)
    refusals = [each for each in refusals if not _is_all_known(each, subject, is_known)]
    if not refusals and not _is_blind(subject):
        return []
    first: dict[object, Failure] = {}
    for found in explained(loaded, subject, value, refusals, is_blind=_is_blind(subject)):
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
    return Failure(node, reason, f"read as {show(node.value)}", NO_COMMA)
