"""Rule functions about references to cards."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.comparability.references import find_card
from evallint.comparability.written_cards import as_name
from evallint.documents.nodes import Node
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check, function


@function(nodes=True)
def names_cards(context: Context, root: Node) -> bool:
    """Whether a document's `comparisons` or `claims` are ours. Both are everyday words."""
    keys = root.mapping
    return (
        "comparisons" in keys and any(type(c["cards"].value) is list for c in root["comparisons"].items())
    ) or ("claims" in keys and any("card" in claim.mapping for claim in root["claims"].items()))


@function(nodes=True)
def name_in(context: Context, node: Node, key: Node) -> str | None:
    """An id or a version as text, or null if there is none."""
    return as_name(node[key.value]) or None


@check()
def card_exists(context: Context, reference: Node) -> Iterator[Failure]:
    if isinstance(found := find_card(context, reference), Failure):
        yield found
