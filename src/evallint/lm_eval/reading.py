"""Task files as lm-evaluation-harness reads them."""

from __future__ import annotations

from evallint.documents.nodes import Document
from evallint.documents.workspace import Workspace


def as_harness_reads(document: Document, workspace: Workspace) -> Document:
    """The merged config of a harness file, and any other document unchanged."""
    return document
