"""Files that steer a run, such as rule packs and settings. A fault in one stops the run."""

from evallint.core.findings import EvallintError
from evallint.documents.nodes import Document, Node
from evallint.documents.source import Source
from evallint.language.context import Failure
from evallint.language.schemas import Schema, schema_failures


def only_document(path: str, raw: bytes | OSError) -> Node:
    source = Source(path, raw, is_meant_as_key=lambda *_: True).sound()
    if len(source.data) > 1:
        second = Document(source, 1, source.data[1]).root
        raise EvallintError("this file must hold one YAML document", second.locate(), "remove the `---`")
    return Document(source, 0, source.data[0] if source.data else None).root


def structural_faults(schema: Schema, node: Node) -> list[Failure]:
    """A misspelt key also leaves a needed one missing, so unknown keys are told first."""
    return sorted(schema_failures(schema, node), key=lambda failure: not failure.on_key)
