"""Completion of keys and allowed values, from the schemas and rules that apply to a file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from evallint.core import resources
from evallint.core.files import is_within
from evallint.core.findings import Edit
from evallint.documents.edits import write_scalar
from evallint.documents.nodes import Document, Node, documents_of
from evallint.documents.source import read_source
from evallint.documents.text import Lines, Unreadable, is_yaml
from evallint.engine.session import Session
from evallint.engine.settings.files import FILE_NAMES
from evallint.language.known_keys import KnownKeys
from evallint.language.schemas import bundled_schema

_MARK = "evallintcursor"


class Suggestion(NamedTuple):
    label: str
    edit: Edit
    is_key: bool
    description: str


def suggestions(session: Session, path: str, text: str, offset: int) -> Iterator[Suggestion]:
    """A mark is put in place of the word being typed, and the parser says where in the document that is."""
    lines = Lines(path, text)
    line_start, line_end = lines.span(lines.position(offset)[0])
    start = offset - len(re.split(r"[^\w.-]", text[line_start:offset])[-1].lstrip("-"))
    end = offset + len(re.split(r"[^\w.-]", text[offset:line_end])[0])
    head, tail = text[line_start:start], text[end:line_end]
    quote = head[-1] if head.endswith(("'", '"')) else ""
    closing = "" if tail.startswith(quote) else quote
    has_colon = tail.removeprefix(quote).lstrip().startswith(":")
    is_json = path.lower().endswith(".json")

    def suggestion(value: Any, is_key: bool, description: str) -> Suggestion:
        label = value if isinstance(value, str) else json.dumps(value)
        written = label + closing if quote else write_scalar(value, '"' if is_json else "")
        needs_colon = is_key and not has_colon and (closing or not quote)
        return Suggestion(
            label, Edit(start, end, written + (": " if needs_colon else "")), is_key, description
        )

    if node := _marked(path, f"{text[:start]}{_MARK}{closing}", tail, text[line_end:]):
        is_a_value = node.value == _MARK and (isinstance(node.key, int) or ":" in head)
        place = _known_at(session, node) if is_a_value else None
        for value, description in _values(place).items() if place else ():
            yield suggestion(value, False, description)
    # On a line of its own, or after a dash, the word may as well be the start of a key.
    as_key = f"{text[:start]}{_MARK}{quote}{'' if has_colon else ': '}"
    node = _marked(path, as_key, tail.removeprefix(quote), text[line_end:])
    if node and node.key == _MARK and node.parent:
        del node.parent.value[_MARK]
        place = _known_at(session, node.parent)
        for key, inner in place.keys.items() if place else ():
            if key not in node.parent.value:
                yield suggestion(key, True, _description(inner))


def _marked(path: str, before: str, rest_of_line: str, later_lines: str) -> Node | None:
    """A bracket may be open yet, and what follows the line may not parse."""
    line = before + rest_of_line
    for text in (line + bracket + rest for rest in (later_lines, "") for bracket in ("", "}", "]", "}]")):
        source = read_source(path, text.encode(errors="replace"))
        if source.is_readable:
            pending = [document.root for document in documents_of(source)]
            for node in pending:
                if _MARK in (node.key, node.value):
                    return node
                pending += node.children()
            return None
    return None


def _known_at(session: Session, node: Node) -> KnownKeys | None:
    found = (
        place
        for known, top in _outlines(session, node.document)
        if node.path[: len(top.path)] == top.path and (place := known.find(node.path[len(top.path) :]))
    )
    place = next(found, None)
    if place:
        place.is_container()  # Reads its schemas.
    return place


def _outlines(session: Session, document: Document) -> Iterator[tuple[KnownKeys, Node]]:
    """The keys that are known in each config of a document, with the config's top."""
    path, policy, checker = document.source.path, session.policy, session.checker
    if os.path.basename(path) in FILE_NAMES:
        yield _of_schemas("settings"), document.root
        return
    if is_yaml(path) and any(is_within(path, place) for place in policy.pack_places):
        yield _of_schemas("rules"), document.root
        return
    with suppress(Unreadable):
        document = checker.reader.view(document)
    configs = checker.configs_in(document, checker.context_for(path))
    names = [document.adapter.replace(" ", "-")]
    if not (document.adapter or any(plan.is_builtin_config for _, plan in configs)):
        # A file that is just begun is of no kind yet, and may become any whose keys it has so far.
        begun = document.root.mapping.keys()
        names = [name for name in ("config", "lm-eval") if begun <= _of_schemas(name).keys.keys()]
    for top, plan in reversed(configs):
        known = checker.planner_for(path).keys_of(plan.packs)
        for file in (*map(_bundled, names), *policy.function_settings(path).get("schemas", ())):
            if top.parent is None and os.path.isfile(file):
                known.learn_schema(policy.schema(file))
        yield known, top


def _bundled(name: str) -> str:
    return os.path.join(resources.SCHEMAS, f"{name}.schema.json")


def _of_schemas(name: str) -> KnownKeys:
    known = KnownKeys()
    known.learn_schema(bundled_schema(name))
    known.is_container()
    return known


def _values(place: KnownKeys) -> dict[Any, str]:
    values: list[Any] = []
    for schema in place.schemas:
        values += (*schema.get("enum", ()), *schema.get("examples", ()))
        values += (schema[key] for key in ("const", "default") if key in schema)
        values += (True, False) if "boolean" in schema.get("type", ()) else ()
    return {value: _description(place) for value in values if isinstance(value, str | int | float)}


def _description(place: KnownKeys) -> str:
    place.is_container()
    return next(
        (str(schema["description"]) for schema in reversed(place.schemas) if "description" in schema), ""
    )
