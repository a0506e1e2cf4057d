"""Rule functions about references to cards."""

from __future__ import annotations

from collections.abc import Iterator

from evallint.comparability.references import cards_of_file, find_card
from evallint.comparability.written_cards import as_name, card_id, version_of, version_order
from evallint.documents.nodes import Node
from evallint.documents.source import Source
from evallint.language.context import Context
from evallint.language.failures import Failure
from evallint.language.registry import check, function


@function(nodes=True)
def name_in(context: Context, node: Node, key: Node) -> str | None:
    """An id or a version as text, or null if there is none."""
    return as_name(node[key.value]) or None


@check()
def is_only_definition(context: Context, card: Node) -> Iterator[Failure]:
    """Two cards of one file may share an id only if their versions differ."""
    source = card.document.source
    firsts = context.once("first definitions", lambda: _first_definitions(context, source))
    first = firsts.get(_identity(card))
    if first is not None and (first.document.index, first.path) != (card.document.index, card.path):
        reason = f"the card '{card_id(card)}' is defined twice with the same version"
        # An id that is merged in stands in the other card's text.
        place = card if card["id"].place == first["id"].place else card["id"]
        advice = "give it its own id, or raise its version"
        yield Failure(place, reason, help=advice, related=(("first defined here", first["id"]),))


def _identity(card: Node) -> object:
    return card_id(card), version_order(version_of(card)) or version_of(card)


def _first_definitions(context: Context, source: Source) -> dict[object, Node]:
    cards = (card for same_id in cards_of_file(context, source).values() for card in reversed(same_id))
    return {_identity(card): card for card in cards}


@check()
def card_exists(context: Context, reference: Node) -> Iterator[Failure]:
    if isinstance(found := find_card(context, reference), Failure):
        yield found
