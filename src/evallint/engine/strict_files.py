"""Files that steer a run, such as rule packs and settings. A fault in one stops the run."""

from __future__ import annotations

from evallint.documents.nodes import Document, Node
from evallint.documents.source import Source
from evallint.errors import EvallintError
from evallint.language.schema_errors import schema_failures
from evallint.language.schema_files import Schema


def only_document(path: str, raw: bytes | OSError) -> Node:
    source = Source(path, raw).sound()
    if len(source.data) > 1:
        second = Document(source, 1, source.data[1]).root
        raise EvallintError("this file must hold one YAML document", second.locate(), "remove the `---`")
    return Document(source, 0, source.data[0] if source.data else None).root


def require_valid(schema: Schema, node: Node) -> None:
    """A misspelt key also leaves a needed one missing, so unknown keys are told first."""
    for failure in sorted(schema_failures(schema, node), key=lambda failure: not failure.on_key):
        raise EvallintError(failure.reason, failure.node.locate(on_key=failure.on_key), failure.help)
