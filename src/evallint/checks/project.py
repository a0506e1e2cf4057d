"""The schemas that the settings give a file."""

from evallint.documents.nodes import Node
from evallint.language.context import Context, Failure
from evallint.language.schemas import schema


def has_schema(context: Context, root: Node) -> bool:
    return bool(context.settings.get("schemas"))


def fits_schemas(context: Context, root: Node) -> list[Failure]:
    return [
        fault for path in context.settings["schemas"] for fault in schema(context, root, root.holding(path))
    ]
