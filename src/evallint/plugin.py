"""What a plugin package imports. See docs/write-a-plugin.md."""

from evallint.documents.nodes import Document, Node
from evallint.documents.reader import Adapter
from evallint.documents.source import Source
from evallint.documents.text import Problem, Unreadable
from evallint.documents.workspace import Workspace
from evallint.engine.plugins import Format, PackFile, Plugin
from evallint.language.context import Context, Failure, check, function
from evallint.language.values import EvaluationError
from evallint.model.card import Card, Score, Unrecorded, Verbatim
from evallint.model.field import Field, Record
from evallint.model.run import Items, Result, Run

__all__ = [
    "Adapter",
    "Card",
    "Context",
    "Document",
    "EvaluationError",
    "Failure",
    "Field",
    "Format",
    "Items",
    "Node",
    "PackFile",
    "Plugin",
    "Problem",
    "Record",
    "Result",
    "Run",
    "Score",
    "Source",
    "Unreadable",
    "Unrecorded",
    "Verbatim",
    "Workspace",
    "check",
    "function",
]
