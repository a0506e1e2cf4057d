"""Recognising a document that names cards. Every document is asked, so this imports little."""

from __future__ import annotations

from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.registry import function


@function(nodes=True)
def names_cards(context: Context, root: Node) -> bool:
    """Whether a document's `comparisons` or `claims` are ours. Both are everyday words."""
    keys = root.mapping
    return (
        "comparisons" in keys and any(type(c["cards"].value) is list for c in root["comparisons"].items())
    ) or ("claims" in keys and any("card" in claim.mapping for claim in root["claims"].items()))
